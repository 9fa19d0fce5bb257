package oauth

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

const (
	windows      = runtime.GOOS == "windows"
	lockInterval = 10 * time.Millisecond
)

// File gives the path of the token file. The name is a hash of the server's whole address, so a token is found for
// no other server, and a key in the address does not show.
func (c *Client) File() string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q", c.Server, c.ClientID))
	return filepath.Join(c.Folder, fmt.Sprintf("%x.json", sum[:16]))
}

// readFile gives the login, or an empty one if there is none.
func (c *Client) readFile() (held credential, err error) {
	content, err := readPrivate(c.File())
	if windows && err != nil && !errors.Is(err, fs.ErrNotExist) { // it cannot be opened while it is being replaced
		time.Sleep(5 * lockInterval)
		content, err = readPrivate(c.File())
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return held, nil
	case err != nil:
		return held, needsLogin("its token file: %v", err)
	case json.Unmarshal(content, &held) != nil:
		return credential{}, needsLogin("its token file %s is damaged", c.File())
	case c.Issuer != "" && !sameIssuer(c.Issuer, held.Endpoint.Issuer):
		return credential{}, nil
	}
	return held, nil
}

func readPrivate(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	if info, err := file.Stat(); err != nil || !windows && info.Mode().Perm()&0o077 != 0 {
		return nil, cmp.Or(err, fmt.Errorf("%s is open to other users", path))
	}
	return io.ReadAll(file)
}

// update replaces the login, whole or not at all, by what change gives. No other process changes it meanwhile.
// change is called only once the new file is there, so a folder that cannot be written costs no refresh token.
func (c *Client) update(ctx context.Context, change func() (*credential, error)) error {
	if err := os.MkdirAll(c.Folder, 0o700); err != nil {
		return fmt.Errorf("its token file: %w", err)
	}
	lock := flock.New(strings.TrimSuffix(c.File(), ".json")+".lock", flock.SetPermissions(0o600))
	if _, err := lock.TryLockContext(ctx, lockInterval); err != nil {
		return fmt.Errorf("locking its token file: %w", err)
	}
	defer func() { _ = lock.Unlock() }() // it also ends with the process
	next, err := os.CreateTemp(c.Folder, "new-*")
	if err != nil {
		return fmt.Errorf("its token file: %w", err)
	}
	defer func() { _, _ = next.Close(), os.Remove(next.Name()) }() // both fail once it is in place
	changed, failure := change()
	if changed == nil {
		return failure
	}
	if err := cmp.Or(json.NewEncoder(next).Encode(changed), next.Sync(), next.Close()); err != nil {
		return fmt.Errorf("its token file: %w", err)
	}
	if err := replace(next.Name(), c.File()); err != nil {
		return fmt.Errorf("its token file: %w", err)
	}
	return failure
}

// replace renames a file. Windows refuses that while someone reads the old one.
func replace(from, to string) (err error) {
	for range 100 {
		if err = os.Rename(from, to); err == nil || !windows {
			break
		}
		time.Sleep(lockInterval)
	}
	return err
}

// refresh gets the login's next token, unless another process has: a refresh token that is spent twice may end it.
func (c *Client) refresh(ctx context.Context, stale string, asked challenge) (held credential, err error) {
	if held, err = c.load(); err != nil || held.AccessToken == "" {
		return held, cmp.Or(err, needsLogin("nobody has logged in"))
	}
	if held.AccessToken == stale && held.RefreshToken == "" && !asked.lacksScope {
		return held, needsLogin("the login has expired")
	}
	err = c.update(ctx, func() (*credential, error) {
		switch held, err = c.load(); {
		case err != nil || held.AccessToken == "":
			return nil, cmp.Or(err, needsLogin("nobody has logged in"))
		case asked.lacksScope:
			held.Scopes = union(held.Scopes, asked.scopes)
			return &held, needsLogin("the login lacks the scopes %q", strings.Join(asked.scopes, " "))
		case held.AccessToken != stale:
			return nil, nil
		case held.RefreshToken == "":
			return nil, needsLogin("the login has expired")
		}
		fresh, err := c.redeem(ctx, held, url.Values{"grant_type": {"refresh_token"}, "refresh_token": {held.RefreshToken}})
		if refused, ok := errors.AsType[refusal](err); ok && refused.final() {
			if refused.ErrorCode == "invalid_grant" { // after any other, a corrected config may still use it
				held.RefreshToken = ""
			}
			return &held, needsLogin("the login has ended: %v", err)
		} else if err != nil {
			return nil, err
		}
		held = fresh
		return &held, nil
	})
	return held, err
}
