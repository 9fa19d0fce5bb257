package sqlstore_test

import (
	"bytes"
	"net"
	"net/url"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// relay stands between a store and PostgreSQL, as a network that fails.
type relay struct {
	down, silent atomic.Bool
	delay        atomic.Int64 // of each request, in nanoseconds
	requests     atomic.Int64
	trap         atomic.Pointer[trap]
	open         sync.Map
}

// trap catches the next request that holds its text.
type trap struct {
	text   string
	fate   func(request []byte, client, server net.Conn)
	sprung chan struct{}
}

// loseReply delivers the request, and hangs up once the server has finished with it.
func loseReply(request []byte, client, server net.Conn) {
	_ = client.Close()
	_, _ = server.Write(request)
	time.Sleep(100 * time.Millisecond)
	_ = server.Close()
}

// stall delivers all but the request's COMMIT, so the server keeps its locks. Neither side hears of the other again.
func stall(request []byte, _, server net.Conn) {
	_, _ = server.Write(request[:len(request)-16])
}

func (r *relay) catch(text string, fate func(request []byte, client, server net.Conn)) <-chan struct{} {
	set := &trap{text, fate, make(chan struct{})}
	r.trap.Store(set)
	return set.sprung
}

func relayTo(t testing.TB, db database) (*relay, database) {
	r, listener := &relay{}, must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { _ = listener.Close(); r.cut() })
	address := must(url.Parse(string(db))).Host
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			server, err := net.Dial("tcp", address)
			if err != nil {
				_ = client.Close()
				continue
			}
			r.open.Store(client, nil)
			r.open.Store(server, nil)
			if r.down.Load() {
				r.cut()
			}
			go r.pass(client, server, true)
			go r.pass(server, client, false)
		}
	}()
	return r, db.edit(func(u *url.URL) { u.Host = listener.Addr().String() })
}

func (r *relay) pass(from, to net.Conn, isRequest bool) {
	buffer := make([]byte, 1<<20)
	for n, err := from.Read(buffer); err == nil; n, err = from.Read(buffer) {
		if isRequest {
			r.requests.Add(1)
			time.Sleep(time.Duration(r.delay.Load()))
			if set := r.trap.Load(); set != nil && bytes.Contains(buffer[:n], []byte(set.text)) && r.trap.CompareAndSwap(set, nil) {
				set.fate(buffer[:n], from, to)
				close(set.sprung)
				return
			}
		}
		if !r.silent.Load() {
			_, _ = to.Write(buffer[:n])
		}
	}
	if isRequest || !r.silent.Load() {
		_ = to.Close()
	}
}

func (r *relay) cut() {
	r.down.Store(true)
	for conn := range r.open.Range {
		_ = conn.(net.Conn).Close()
	}
}
