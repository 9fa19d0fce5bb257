package provider

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/internal/secret"
)

const (
	longestKey = 64 << 10
	// hostPatience is how long calls wait for the key that another run's host was asked for. That host may be held up
	// by one of the waiting runs, or by a reader who has stopped reading.
	hostPatience = 5 * time.Second
)

// credential is a key as requests carry it.
type credential struct {
	key     string
	header  http.Header     // shared by requests, and so never written
	secrets secret.Scrubber // of a fetched key
}

// expiringKey keeps a fetched key until a server refuses it. The calls that need one at the same time share a fetch.
type expiringKey struct {
	fetch    func(ctx context.Context) (*credential, error)
	patience time.Duration // after which one of the waiting calls fetches for itself; 0 for never

	mu      sync.Mutex
	current *credential
	flight  *keyFetch // the latest, while it lasts
}

// keyFetch is one try to get a key.
type keyFetch struct {
	over chan struct{} // closed when it has ended, or is no longer waited for
	err  error         // which the waiting calls fail with too
}

// get gives the current key, and fetches one if there is none or it is the refused one.
func (k *expiringKey) get(ctx context.Context, refused *credential) (*credential, error) {
	for ctx.Err() == nil {
		current, flight, leads := k.join(refused)
		switch {
		case current != nil:
			return current, nil
		case leads:
			return k.lead(ctx, flight)
		}
		select {
		case <-flight.over:
			if flight.err != nil {
				return nil, flight.err
			}
		case <-ctx.Done():
		}
	}
	return nil, ctx.Err()
}

func (k *expiringKey) join(refused *credential) (current *credential, flight *keyFetch, leads bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.current == refused {
		k.current = nil
	}
	if leads = k.current == nil && k.flight == nil; leads {
		k.flight = &keyFetch{over: make(chan struct{})}
	}
	return k.current, k.flight, leads
}

func (k *expiringKey) lead(ctx context.Context, flight *keyFetch) (fetched *credential, err error) {
	if k.patience > 0 {
		defer time.AfterFunc(k.patience, func() { k.end(flight, nil, nil) }).Stop()
	}
	defer func() {
		if ctx.Err() != nil || fault.Code(err) == fault.Cancelled { // the next in line takes over
			k.end(flight, fetched, nil)
		} else {
			k.end(flight, fetched, err)
		}
	}()
	defer fault.Recover(&err)
	return k.fetch(ctx)
}

// end wakes the calls that wait for flight. With a key, it also wakes those that wait for a later one.
func (k *expiringKey) end(flight *keyFetch, fetched *credential, err error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if fetched != nil {
		k.current = fetched
	}
	if k.flight == flight || k.flight != nil && fetched != nil {
		k.flight.err = err
		close(k.flight.over)
		k.flight = nil
	}
}

// planKeys makes the model's expiringKey, if its configuration asks for one.
func (m *model) planKeys(env map[string]string) {
	cfg := &m.config
	switch {
	case cfg.APIKeyCommand != nil:
		command := newKeyCommand(cfg, env)
		m.expiring = &expiringKey{fetch: m.fetcher("apiKeyCommand", command.run)}
	case cfg.APIKeyFunction != "":
		ask := func(ctx context.Context) (string, error) { return core.AskKey(ctx, cfg.APIKeyFunction) }
		m.expiring = &expiringKey{fetch: m.fetcher("the key function", ask), patience: hostPatience}
	}
}

// fetcher gives what makes a credential of a source's text.
func (m *model) fetcher(name string, source func(context.Context) (string, error)) func(context.Context) (*credential, error) {
	secrets := secret.Scrubber{Mask: m.secrets.Mask} // of the last key, which a source's failure may quote
	var mu sync.Mutex
	return func(ctx context.Context) (*credential, error) {
		key, err := source(ctx)
		if err == nil {
			key, err = readKey(key)
		}
		mu.Lock()
		defer mu.Unlock()
		if fault.Code(err) == fault.Cancelled {
			return nil, err
		} else if err != nil {
			return nil, &failure{code: fault.ModelAuth, message: name + " failed: " + secrets.Scrub(fault.From(err, fault.ModelAuth).Message)}
		}
		secrets = secret.Scrubber{Mask: secrets.Mask}
		secrets.Add(key)
		return &credential{key, m.headerWith(key), secrets}, nil
	}
}

// readKey takes the key from what a command or a function gave. Its errors never quote the text.
func readKey(text string) (string, error) {
	key := strings.TrimPrefix(strings.TrimSpace(strings.TrimPrefix(text, byteOrderMark)), "Bearer ")
	switch {
	case key == "":
		return "", errors.New("it gave no key")
	case len(text) > longestKey:
		return "", errors.New("it gave more than 64 KiB")
	case strings.ContainsAny(key[:1], `"{[`):
		return "", errors.New("it gave JSON, where the key alone is needed, without quotes")
	case strings.ContainsFunc(key, func(c rune) bool { return c <= ' ' || c > '~' }):
		return "", errors.New("it gave more than the key, which is one word of ASCII")
	}
	return key, nil
}

// credential gives what a request is to carry. refused, unless nil, is what a server has just refused.
func (m *model) credential(ctx context.Context, refused *credential) (*credential, error) {
	if m.expiring == nil {
		return &m.fixed, nil
	}
	return m.expiring.get(ctx, refused)
}

// refusesKey reports whether another key may help. Not every server answers an expired one with 401.
func (f *failure) refusesKey() bool {
	return f.code == fault.ModelAuth && f.status != http.StatusProxyAuthRequired
}
