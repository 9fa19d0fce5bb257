package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/libpraxo/libpraxo/adapters/mcp/internal/transport"
	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/schema"
	"github.com/libpraxo/libpraxo/core/wire"
	"github.com/libpraxo/libpraxo/internal/lines"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"
)

const (
	// maxListAge bounds how long a change goes unseen on a server that does not announce it.
	maxListAge = 5 * time.Minute
	maxPages   = 1000
	// maxInstructionBytes bounds what one server adds to every request.
	maxInstructionBytes = 16 << 10
	// timeoutMarginMs lets our timeout, which can quote the server's stderr, come before the agent's.
	timeoutMarginMs = 1000
)

// listing is what a session's server offered at one time. It does not change.
type listing struct {
	tools    []*core.Tool
	warnings []string
	changes  int64     // the session's count before the first page was asked for
	begun    time.Time // when that was
	expires  time.Time
}

// definition is all of a tool that a model is told or a call depends on.
type definition struct {
	wire.ToolSpec
	outputSchema, instructions string
}

func definitionOf(tool *core.Tool) definition { return tool.Invoker.(*invoker).definition }

// freshListing gives the listing if it still holds, or else nil. One that was begun after since outlasts its ttlMs.
func (s *session) freshListing(since time.Time) *listing {
	known := s.listing.Load()
	if known == nil || s.broken.Load() || known.changes != s.changes.Load() || !time.Now().Before(known.expires) && !known.begun.After(since) {
		return nil
	}
	return known
}

// list gives a fresh listing. Of several callers, one reads it and the others wait. A call's run has chosen its
// tools already, so only a pin makes it worth a request of its own when ttlMs has ended.
func (s *session) list(ctx context.Context, forCall bool) (*listing, error) {
	since := time.Now()
	if forCall && s.server.Pin == "" {
		since = since.Add(-maxListAge)
	}
	if known := s.freshListing(since); known != nil {
		return known, nil
	}
	ctx, cancel := within(ctx, "startupTimeoutMs", s.server.StartupTimeoutMs)
	defer cancel()
	select {
	case s.listLock <- struct{}{}:
		defer func() { <-s.listLock }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	if known := s.freshListing(since); known != nil {
		return known, nil
	}
	reader := &listReader{session: s, seen: map[string]bool{}, earlier: map[definition]*core.Tool{}}
	reader.listing = &listing{changes: s.changes.Load(), begun: time.Now(), expires: time.Now().Add(maxListAge)}
	reader.readInstructions()
	for _, earlier := range []*listing{s.server.latest.Load(), s.listing.Load()} {
		for _, tool := range cmp.Or(earlier, &noListing).tools {
			reader.earlier[definitionOf(tool)] = tool
		}
	}
	if err := s.request(ctx, reader.readPages); err != nil {
		return nil, err
	}
	if err := s.server.checkPin(reader.listing); err != nil {
		s.listing.Store(nil)
		return nil, err
	}
	reader.warnOfUnknownNames()
	s.listing.Store(reader.listing)
	s.server.latest.Store(reader.listing)
	return reader.listing, nil
}

// listReader builds a listing from the pages of tools/list.
type listReader struct {
	*listing
	session      *session
	instructions string                    // the server's
	note         string                    // the same, as the model gets them
	seen         map[string]bool           // the server's names
	earlier      map[definition]*core.Tool // handed out before; reusing one saves compiling its schemas again
}

func (r *listReader) readInstructions() {
	if wanted := r.session.server.Instructions; wanted != nil && !*wanted {
		return
	}
	r.instructions = strings.TrimSpace(r.session.conn.InitializeResult().Instructions)
	if len(r.instructions) > maxInstructionBytes {
		r.instructions = strings.ToValidUTF8(r.instructions[:maxInstructionBytes], "")
		r.warn("its instructions are cut to %d bytes", maxInstructionBytes)
	}
	if server := r.session.server; r.instructions != "" {
		r.note = fmt.Sprintf("The MCP server %q says this about its own tools", server.name)
		if server.Prefix != "" {
			r.note += fmt.Sprintf(", whose names begin with %q here", server.Prefix)
		}
		r.note += ":\n" + r.instructions
	}
}

func (r *listReader) readPages(ctx context.Context) error {
	limit := r.session.server.client.limits.MaxBytes()
	size, count, cursor := 0, 0, ""
	followed := map[string]bool{}
	for range maxPages {
		page, err := r.session.conn.ListTools(ctx, &sdk.ListToolsParams{Cursor: cursor})
		if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok {
			if cursor == "" && refusal.Code == jsonrpc.CodeMethodNotFound {
				r.warn("it has no tools")
				return nil
			}
			if cursor == transport.EmptyCursor && refusal.Code == jsonrpc.CodeInvalidParams {
				return nil // this server meant "no more" by it
			}
		}
		if err != nil {
			return err
		}
		raw := transport.RawResult(page)
		if size += len(raw); size > limit {
			return fmt.Errorf("its tool list: %w", lines.TooLong(limit))
		}
		if count += transport.CountTools(raw); count > transport.MaxTools {
			return transport.ErrTooManyTools
		}
		r.readPage(raw, page.Tools)
		next := gjson.Get(raw, "nextCursor")
		if cursor = cmp.Or(next.String(), transport.EmptyCursor); next.Type == gjson.Null || followed[cursor] {
			return nil
		}
		followed[cursor] = true
	}
	return fmt.Errorf("its tool list has more than %d pages", maxPages)
}

// readPage adds a page's tools. accepted are those whose x-mcp-header marks the SDK found valid.
func (r *listReader) readPage(page string, accepted []*sdk.Tool) {
	if ttl := gjson.Get(page, "ttlMs"); ttl.Type == gjson.Number && ttl.Num < float64(time.Until(r.expires).Milliseconds()) {
		r.expires = time.Now().Add(core.Milliseconds(int64(max(ttl.Num, 0))))
	}
	valid := make(map[string]bool, len(accepted))
	for _, tool := range accepted {
		valid[tool.Name] = true
	}
	for _, tool := range gjson.Get(page, "tools").Array() {
		name, schema := tool.Get("name").Str, tool.Get("inputSchema")
		switch {
		case name == "":
			r.warn("a tool without a name is left out")
		case r.seen[name] || !r.session.server.offers(name):
		case schema.Exists() && !schema.IsObject():
			r.warn("tool %q is left out: its inputSchema is not an object", name)
		case !valid[name]:
			r.warn("tool %q is left out: its x-mcp-header marks are invalid", name)
		case tool.Get("execution.taskSupport").Str == "required":
			r.warn("tool %q is left out: it runs only as an MCP task", name)
		default:
			r.add(name, tool.Get("description").Str, schema.Raw, tool.Get("outputSchema").Raw)
		}
		r.seen[name] = true
	}
}

func (r *listReader) add(name, description, inputSchema, outputSchema string) {
	server := r.session.server
	spec := wire.ToolSpec{Name: server.Prefix + name, Description: description, Parameters: wire.JSON(inputSchema)}
	defined := definition{spec, outputSchema, r.instructions}
	tool := r.earlier[defined]
	if tool == nil {
		// The server's own idempotentHint is not read: a wrong one would repeat a side effect.
		idempotent := names(server.Idempotent, name)
		call := &invoker{server: server, name: name, idempotent: idempotent, definition: defined}
		if present(outputSchema) {
			call.output = sync.OnceValues(func() (*schema.Schema, error) {
				return schema.Compile(outputSchema, schema.Standard, server.client.limits)
			})
		}
		tool = &core.Tool{
			ToolSpec:         spec,
			Idempotent:       idempotent,
			Final:            names(server.Final, name),
			RequiresApproval: server.asks && !names(server.approved, name),
			Parallel:         server.Parallel == nil || *server.Parallel,
			TimeoutMs:        server.TimeoutMs + timeoutMarginMs,
			Invoker:          call,
			Instructions:     r.note,
		}
		if server.Elicitation == elicitAsk { // our own timeout leaves out the time that other calls' questions take
			tool.TimeoutMs = maxTimeoutMs
		}
	}
	r.tools = append(r.tools, tool)
}

// warnOfUnknownNames catches a misspelling, which in disabledTools would leave a tool on offer.
func (r *listReader) warnOfUnknownNames() {
	server := r.session.server
	seen := slices.Collect(maps.Keys(r.seen))
	idle := slices.DeleteFunc(slices.Clone(server.DisabledTools), func(pattern string) bool {
		return slices.ContainsFunc(seen, func(name string) bool { return server.disables(pattern, name) })
	})
	for _, name := range slices.Concat(server.Tools, idle, server.Idempotent, server.Final, server.approved) {
		if name != "*" && !r.seen[name] {
			r.warn("the config names a tool %q that it does not have", name)
		}
	}
}

func (r *listReader) warn(format string, args ...any) {
	warning := r.session.scrubber().Scrub(fmt.Sprintf(format, args...))
	r.warnings = append(r.warnings, fmt.Sprintf("MCP server %q: %s", r.session.server.name, warning))
}
