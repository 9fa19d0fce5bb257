package mcp

import (
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/libpraxo/libpraxo/core/fault"
)

// fetch is one try at a server's listing. It goes on in the background, whatever becomes of the runs that wait.
type fetch struct {
	started time.Time
	outage  error // how the try before it failed, if that kept runs waiting

	done    chan struct{} // closed once the rest is set
	listing *listing
	err     error
}

// startFetch gives the fetch in progress for these headers, or a new one.
func (s *server) startFetch(headers map[string]string) *fetch {
	key := s.sessionKey(headers)
	s.mu.Lock()
	defer s.mu.Unlock()
	if f := s.fetches[key]; f != nil {
		return f
	}
	f := &fetch{started: time.Now(), outage: s.outages[key], done: make(chan struct{})}
	s.fetches[key] = f
	fault.Go(func() {
		defer s.endFetch(key, f)
		defer fault.Recover(&f.err)
		ctx := context.Background() // it ends with the client's sessions
		f.err = s.withSession(ctx, headers, func(session *session) (again bool, err error) {
			f.listing, err = session.list(ctx, false)
			return session.broken.Load(), err
		})
	}, nil)
	return f
}

func (s *server) endFetch(key string, f *fetch) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.fetches, key)
	delete(s.outages, key)
	if f.err != nil && time.Since(f.started) > s.probeTime() {
		if len(s.outages) >= s.MaxSessions {
			clear(s.outages)
		}
		s.outages[key] = f.err
	}
	close(f.done)
}

// await gives a fetch's result. A server that was slow to fail last time is waited for only at the fetch's start.
func (s *server) await(ctx context.Context, f *fetch) (*listing, error) {
	var giveUp <-chan time.Time
	if f.outage != nil {
		giveUp = time.After(s.probeTime() - time.Since(f.started))
	}
	select {
	case <-f.done:
	case <-giveUp:
	case <-ctx.Done():
	}
	select {
	case <-f.done:
		return f.listing, f.err
	default:
	}
	if ctx.Err() != nil {
		return nil, s.wrap(context.Cause(ctx), fault.MCP)
	}
	return nil, f.outage
}

// unavailable makes one error of those that the servers gave, if any did. failures is in the servers' order.
func (c *Client) unavailable(failures []error) error {
	var names, messages []string
	code := fault.MCP
	for i, err := range failures {
		if err != nil {
			names = append(names, strconv.Quote(c.servers[i].name))
			messages = append(messages, fault.From(err, fault.MCP).Message)
		}
		if fault.Code(err) == fault.MCPLogin {
			code = fault.MCPLogin
		}
	}
	if names == nil {
		return nil
	}
	return &fault.Error{
		Code:     code,
		Message:  strings.Join(messages, "; "),
		ForModel: "These MCP servers are unavailable, so their tools cannot be used now: " + strings.Join(names, ", ") + ".",
	}
}
