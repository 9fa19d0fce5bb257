// Package mcp offers the tools of Model Context Protocol servers, over stdio and streamable HTTP.
//
// A Client has servers, and a server has one session for each set of run headers. A session is the
// official SDK's, on a connection from internal/transport, which keeps results as the JSON that the server sent.
package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/libpraxo/libpraxo/adapters/mcp/internal/oauth"
	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"golang.org/x/net/http/httpproxy"
)

var errClosed = errors.New("the client is closed")

// Client is a core.ToolSource for a set of servers. It may be used from many goroutines at once.
type Client struct {
	servers   []*server // in the order of their names
	limits    jsontext.Limits
	transport *http.Transport
	life      context.Context
	end       context.CancelCauseFunc
	sessions  sync.WaitGroup
	latest    atomic.Pointer[catalog]
}

// catalog is the tools of all servers, with the listings that it was made from.
type catalog struct {
	listings []*listing
	tools    []*core.Tool
}

// New checks the servers' settings, and does no I/O. env stands in for the process's environment.
func New(servers map[string]Server, env map[string]string, limits jsontext.Limits) (*Client, error) {
	host := newEnvironment(env)
	c := &Client{limits: limits, transport: newHTTPTransport(host)}
	for _, name := range slices.Sorted(maps.Keys(servers)) {
		if servers[name].Disabled {
			continue
		}
		settings, err := newSettings(servers[name], host)
		if err != nil {
			return nil, fault.Wrap(err, fault.InvalidOptions, "mcpServers.%s", name)
		}
		s := &server{
			settings: settings, name: name, client: c,
			sessions: map[string]*session{}, fetches: map[string]*fetch{}, outages: map[string]error{},
		}
		if s.vacancy.L = &s.mu; s.oauth != nil {
			s.oauth.HTTP = c.transport
			s.tokens = oauth.New(*s.oauth)
		}
		c.servers = append(c.servers, s)
	}
	c.life, c.end = context.WithCancelCause(context.Background())
	return c, nil
}

// Tools gives the tools that the servers offer to a run with these headers. It connects to the servers
// that have no session yet, and otherwise does I/O only for a list that has changed or expired.
// If some servers are down, it gives the others' tools with an error whose ForModel names them.
func (c *Client) Tools(ctx context.Context, headers map[string]map[string]string, warn func(string)) ([]*core.Tool, error) {
	listings, failures := c.listings(ctx, headers)
	for _, err := range failures {
		if err != nil && (fault.Code(err) != fault.MCP && fault.Code(err) != fault.MCPLogin || ctx.Err() != nil) { // not the server's failure
			return nil, err
		}
	}
	if warn != nil {
		c.report(listings, headers, warn)
	}
	known := c.latest.Load()
	if known == nil || !slices.Equal(known.listings, listings) {
		var err error
		if known, err = c.merge(listings); err != nil {
			return nil, err
		}
		c.latest.Store(known)
	}
	return slices.Clone(known.tools), c.unavailable(failures)
}

// noListing stands for the listing of a server that is down.
var noListing listing

// listings gives each server's listing or failure, and fetches the missing ones side by side.
func (c *Client) listings(ctx context.Context, headers map[string]map[string]string) ([]*listing, []error) {
	listings := make([]*listing, len(c.servers))
	for i, server := range c.servers {
		listings[i] = server.cachedListing(headers[server.name])
	}
	if !slices.Contains(listings, nil) {
		return listings, nil
	}
	fetches, failures := make([]*fetch, len(c.servers)), make([]error, len(c.servers))
	for i, server := range c.servers {
		if listings[i] == nil {
			fetches[i] = server.startFetch(maps.Clone(headers[server.name]))
		}
	}
	for i, server := range c.servers {
		if listings[i] == nil {
			if listings[i], failures[i] = server.await(ctx, fetches[i]); failures[i] != nil {
				listings[i] = &noListing
			}
		}
	}
	return listings, failures
}

func (c *Client) report(listings []*listing, headers map[string]map[string]string, warn func(string)) {
	for _, listing := range listings {
		for _, warning := range listing.warnings {
			warn(warning)
		}
	}
	for name := range headers {
		if !slices.ContainsFunc(c.servers, func(s *server) bool { return s.name == name && s.URL != "" }) {
			warn(fmt.Sprintf("the run's headers for %q go nowhere: no MCP server of that name has a url", name))
		}
	}
}

func (c *Client) merge(listings []*listing) (*catalog, error) {
	merged := &catalog{listings: listings}
	owners := map[string]string{}
	for i, listing := range listings {
		for _, tool := range listing.tools {
			if owner, taken := owners[tool.Name]; taken {
				return nil, fault.New(fault.MCP, `MCP servers %q and %q both have a tool %q: give one of them a "prefix"`,
					owner, c.servers[i].name, tool.Name)
			}
			owners[tool.Name] = c.servers[i].name
			merged.tools = append(merged.tools, tool)
		}
	}
	return merged, nil
}

// Close fails the calls in progress, ends every session, and returns when the servers' processes are gone.
// A second Close is harmless.
func (c *Client) Close() {
	c.end(errClosed)
	for _, server := range c.servers {
		server.forgetSessions()
	}
	c.sessions.Wait()
	for _, server := range c.servers {
		if server.tokens != nil {
			server.tokens.Wait()
		}
	}
	c.transport.CloseIdleConnections()
}

func newHTTPTransport(env environment) *http.Transport {
	either := func(name string) string { return cmp.Or(env[name], env[strings.ToLower(name)]) }
	proxies := httpproxy.Config{HTTPProxy: either("HTTP_PROXY"), HTTPSProxy: either("HTTPS_PROXY"), NoProxy: either("NO_PROXY")}
	proxy := proxies.ProxyFunc()
	return &http.Transport{
		Proxy:               func(request *http.Request) (*url.URL, error) { return proxy(request.URL) },
		DialContext:         (&net.Dialer{Timeout: 30 * time.Second}).DialContext,
		TLSHandshakeTimeout: 30 * time.Second,
		IdleConnTimeout:     90 * time.Second,
		MaxIdleConnsPerHost: defaultMaxSessions,
		ForceAttemptHTTP2:   true,
	}
}
