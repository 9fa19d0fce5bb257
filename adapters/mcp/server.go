package mcp

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/libpraxo/libpraxo/adapters/mcp/internal/oauth"
	"github.com/libpraxo/libpraxo/core/fault"
)

// server keeps the sessions of one configured server. Runs share a session only if their headers are equal.
type server struct {
	*settings
	name   string
	client *Client
	tokens *oauth.Client // nil without the oauth key

	skipProbe atomic.Bool             // see transport.Dialer
	latest    atomic.Pointer[listing] // a new session reuses its unchanged tools

	mu       sync.Mutex
	sessions map[string]*session // by sessionKey
	fetches  map[string]*fetch   // those in progress, by sessionKey
	outages  map[string]error    // how the last fetch failed, if it was slow to, by sessionKey
	vacancy  sync.Cond           // on mu: a session has become idle
}

// sessionKey is the same for two runs only if their headers are. A process has no headers, so all share it.
func (s *server) sessionKey(headers map[string]string) string {
	if s.URL == "" || len(headers) == 0 {
		return ""
	}
	var key []byte
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		key = strconv.AppendQuote(strconv.AppendQuote(key, name), headers[name])
	}
	return string(key)
}

// cachedListing gives the listing for these headers, or nil if that would take I/O.
func (s *server) cachedListing(headers map[string]string) *listing {
	key := s.sessionKey(headers)
	s.mu.Lock()
	defer s.mu.Unlock()
	session := s.sessions[key]
	if session == nil {
		return nil
	}
	session.lastUsed = time.Now()
	return session.freshListing(session.lastUsed)
}

// withSession does work on the session for these headers. If the work fails and asks for it, it is done once
// more, on a new session if the first has broken.
func (s *server) withSession(ctx context.Context, headers map[string]string, work func(*session) (again bool, err error)) error {
	attempt := func() (bool, error) {
		session, err := s.acquire(ctx, headers)
		if err != nil {
			return false, err
		}
		defer s.release(session)
		if err := session.await(ctx); err != nil {
			return false, session.failure(ctx, err)
		}
		again, err := work(session)
		if err != nil {
			return again && ctx.Err() == nil, session.failure(ctx, err)
		}
		return false, nil
	}
	again, err := attempt()
	if again {
		_, err = attempt()
	}
	return err
}

// acquire gives a session that stays open until it is released. It waits while all that are allowed are busy.
func (s *server) acquire(ctx context.Context, headers map[string]string) (*session, error) {
	key := s.sessionKey(headers)
	if key == "" {
		headers = nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for ctx.Err() == nil && s.client.life.Err() == nil {
		session := s.sessions[key]
		if session == nil || session.broken.Load() {
			header, err := checkHeaders(headers)
			if err != nil {
				return nil, s.wrap(err, fault.InvalidOptions)
			}
			if session == nil && len(s.sessions) >= s.MaxSessions && !s.evict() {
				s.awaitVacancy(ctx)
				continue
			}
			session = startSession(s, header)
			s.sessions[key] = session
		}
		session.users++
		return session, nil
	}
	return nil, s.wrap(cmp.Or(context.Cause(ctx), errClosed), fault.MCP)
}

// awaitVacancy gives up the lock until there may be room, or ctx ends.
func (s *server) awaitVacancy(ctx context.Context) {
	defer context.AfterFunc(ctx, func() {
		s.mu.Lock() // or the wake-up could come before the wait
		defer s.mu.Unlock()
		s.vacancy.Broadcast()
	})()
	s.vacancy.Wait()
}

// evict ends the session that has been idle longest, if any is idle.
func (s *server) evict() bool {
	var oldest *session
	var oldestKey string
	for key, session := range s.sessions {
		if session.users == 0 && (oldest == nil || session.lastUsed.Before(oldest.lastUsed)) {
			oldest, oldestKey = session, key
		}
	}
	if oldest != nil {
		delete(s.sessions, oldestKey)
		oldest.end(errClosed)
	}
	return oldest != nil
}

func (s *server) release(session *session) {
	s.mu.Lock()
	defer s.mu.Unlock()
	session.lastUsed = time.Now()
	if session.users--; session.users > 0 {
		return
	}
	if session.broken.Load() {
		session.end(errClosed)
	}
	s.vacancy.Broadcast()
}

// retire keeps later calls from a session, and ends it once the calls that it has are over.
func (s *server) retire(session *session) {
	s.mu.Lock()
	defer s.mu.Unlock()
	session.broken.Store(true)
	if session.users == 0 {
		session.end(errClosed)
	}
}

// forgetSessions is called once the client is closed. No session starts after it has returned.
func (s *server) forgetSessions() {
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.sessions)
}

// wrap names the server in an error that holds no secret.
func (s *server) wrap(err error, code string) *fault.Error {
	return fault.Wrap(err, code, "MCP server %q", s.name)
}
