// Package oauth gets the tokens for one MCP server: by a person's login, which a file keeps, or for a service.
// Discovery, registration and token exchange are the official SDK's. Its handlers are not used, since they hide what
// a later process needs for a refresh, and know no private key.
package oauth

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
)

// The ways to get a token.
const (
	GrantLogin    = "authorization_code"
	GrantService  = "client_credentials"
	GrantExchange = "token_exchange"
)

const (
	// renewalTime bounds getting a token, with the wait for another process that is doing so.
	renewalTime = 30 * time.Second
	keptSecrets = 8
)

// Config is a server's checked oauth settings.
type Config struct {
	Server *url.URL
	HTTP   http.RoundTripper

	Grant, Issuer          string
	ClientID, ClientSecret string
	PrivateKeyFile, KeyID  string
	Scopes                 []string // nil for those that the server asks for
	Redirect               *url.URL // nil for a free port
	Folder                 string   // of the token file
	Provider               IdentityProvider
}

// IdentityProvider trades a user's ID token for a grant that the server's issuer accepts.
type IdentityProvider struct {
	TokenURL, ClientID, ClientSecret, IDTokenFile string
}

// Error says why there is no token that the server takes. The server has not acted on the request.
type Error struct {
	error
	NeedsLogin bool
}

func needsLogin(format string, args ...any) error {
	return &Error{error: fmt.Errorf(format, args...), NeedsLogin: true}
}

// Client gives the tokens for one server. It may be used from many goroutines at once.
type Client struct {
	Config
	web      *http.Client
	renewing chan struct{} // holds a value while a token is being got

	mu      sync.Mutex
	service credential // that of a login is in the file
	secrets []string
}

// New does no I/O.
func New(config Config) *Client {
	return &Client{Config: config, web: newWebClient(config), renewing: make(chan struct{}, 1)}
}

// Token gives the access token to send, or "" if the server's challenge has to show the way to one.
func (c *Client) Token(ctx context.Context) (string, error) {
	held, err := c.load()
	if err != nil || !held.due() {
		return held.AccessToken, err
	}
	if token, err := c.renew(ctx, held.AccessToken, challenge{}); err == nil {
		return token, nil
	}
	return held.AccessToken, nil // it may have some time left; if not, Renew gives the reason
}

// Refuses reports whether a response asks for another token.
func (c *Client) Refuses(response *http.Response) bool {
	return response.StatusCode == http.StatusUnauthorized ||
		response.StatusCode == http.StatusForbidden && readChallenge(response).lacksScope
}

// Renew gives a token in place of one that the response refuses. After again, it gives only the reason to give up.
func (c *Client) Renew(ctx context.Context, refused string, response *http.Response, again bool) (string, error) {
	asked := readChallenge(response)
	switch {
	case asked.lacksScope && c.Scopes != nil && !within(asked.scopes, c.Scopes):
		return "", &Error{error: fmt.Errorf("it asks for the scopes %q, which oauth.scopes lacks", strings.Join(asked.scopes, " "))}
	case !again || asked.lacksScope && c.Grant == GrantLogin:
		return c.renew(ctx, refused, asked)
	}
	return "", &Error{fmt.Errorf("it refuses a new token too (HTTP %d%s)", response.StatusCode, asked.reason), c.Grant == GrantLogin}
}

// renew goes on when ctx ends: an issuer that has rotated a refresh token gives the new one only once.
func (c *Client) renew(ctx context.Context, stale string, asked challenge) (string, error) {
	select {
	case c.renewing <- struct{}{}:
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
	if ctx.Err() != nil { // so that none begins after Wait
		<-c.renewing
		return "", context.Cause(ctx)
	}
	var fresh credential
	var err error
	done := make(chan struct{})
	fault.Go(func() {
		defer func() { close(done); <-c.renewing }()
		defer fault.Recover(&err)
		ctx, cancel := context.WithTimeout(context.Background(), renewalTime)
		defer cancel()
		if c.Grant == GrantLogin {
			fresh, err = c.refresh(ctx, stale, asked)
		} else {
			fresh, err = c.renewService(ctx, stale, asked)
		}
	}, nil)
	select {
	case <-done:
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
	if _, told := err.(*Error); err != nil && !told {
		err = &Error{error: err}
	}
	return fresh.AccessToken, err
}

// Wait returns when no refresh is under way, so that the end of the process loses no login.
func (c *Client) Wait() {
	if c.Grant == GrantLogin {
		c.renewing <- struct{}{}
		<-c.renewing
	}
}

// load reads a login anew each time, so that another process's refresh, a new login and a logout hold at once.
func (c *Client) load() (credential, error) {
	if c.Grant == GrantLogin {
		held, err := c.readFile()
		c.noteSecrets(held.AccessToken, held.RefreshToken, held.Endpoint.ClientSecret)
		return held, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.service, nil
}

// Secrets gives the latest tokens, which a server may echo.
func (c *Client) Secrets() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.secrets)
}

func (c *Client) noteSecrets(values ...string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, value := range values {
		if value != "" {
			c.secrets = append(slices.DeleteFunc(c.secrets, func(known string) bool { return known == value }), value)
		}
	}
	c.secrets = slices.Delete(c.secrets, 0, max(len(c.secrets)-keptSecrets, 0))
}

// challenge is what a response's WWW-Authenticate asks for.
type challenge struct {
	metadataURL string
	scopes      []string
	lacksScope  bool
	reason      string // to end a message with
}

func readChallenge(response *http.Response) challenge {
	all, _ := oauthex.ParseWWWAuthenticate(response.Header.Values("WWW-Authenticate")) // the well-known addresses remain
	i := slices.IndexFunc(all, func(c oauthex.Challenge) bool { return c.Scheme == "bearer" })
	if i < 0 {
		return challenge{}
	}
	params := all[i].Params
	return challenge{
		metadataURL: params["resource_metadata"], scopes: strings.Fields(params["scope"]),
		lacksScope: params["error"] == "insufficient_scope", reason: reason(params["error"], params["error_description"]),
	}
}

// reason gives an OAuth error as the end of a message.
func reason(code, description string) string {
	return strings.TrimRight(": "+strings.TrimLeft(code+": "+description, ": "), ": ")
}

func within(scopes, others []string) bool {
	return !slices.ContainsFunc(scopes, func(scope string) bool { return !slices.Contains(others, scope) })
}

func union(lists ...[]string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(lists...))))
}
