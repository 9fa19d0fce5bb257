package mcp_test

import (
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/libpraxo/libpraxo/adapters/mcp"
	"github.com/libpraxo/libpraxo/core/jsontext"
)

// mcp-paging
func TestPaging(t *testing.T) {
	page := func(next string, names ...string) string {
		return `{` + toolList(names...) + `,"nextCursor":` + next + `}`
	}
	each(t, everySetup, func(t *testing.T, s setup) {
		for want, pages := range map[string]map[string]string{
			"a b c":        {"first": page(`"2"`, "a"), "2": page(`"3"`, "b", "a"), "3": page("null", "c")},
			"empty more":   {"first": page(`""`, "empty"), "": page("null", "more")},
			"ever":         {"first": page(`""`, "ever"), "": page(`""`, "ever")},
			"fixed cursor": {"first": page(`"x"`, "fixed"), "x": page(`"x"`, "cursor")},
			"refused":      {"first": page(`""`, "refused")},
		} {
			server, _ := s.start(t, script{Pages: pages})
			equal(t, "tools", strings.Join(connect(t, server).names(), " "), want)
		}
		server, _ := s.start(t, script{Pages: map[string]string{"endless": "yes"}})
		failsWith(t, connect(t, server).listError(), "more than 1000 pages")
		server, _ = s.start(t, script{Pages: map[string]string{"first": page(`"lost"`, "a")}})
		failsWith(t, connect(t, server).listError(), "bad cursor")
	})
}

func TestListPastTheLimits(t *testing.T) {
	nameless := func(n int) string { return `{"nextCursor":"2","tools":[` + strings.Repeat("0,", n-1) + "0]}" }
	for _, pages := range []map[string]string{{"first": nameless(10_001)}, {"first": nameless(6000), "2": nameless(6000)}} {
		server, _ := newerHTTP.start(t, script{Pages: pages})
		failsWith(t, connect(t, server).listError(), "more than 10000 tools")
	}
	server, _ := newerHTTP.start(t, script{Pages: map[string]string{"first": nameless(300), "2": nameless(300)}})
	failsWith(t, connectAll(t, map[string]mcp.Server{"srv": server}, nil, jsontext.Limits{Bytes: 1000}).listError(), "tool list", "1000 bytes")
}

func TestOddToolsAreLeftOutWithAWarning(t *testing.T) {
	page := must(jsontext.Compact(`{"tools":[null,{"name":7},
		{"name":"plain","description":"Says hi.","annotations":5},
		{"name":"list","inputSchema":[]},
		{"name":"task","execution":{"taskSupport":"required"}},
		{"name":"mark","inputSchema":{"properties":{"a":{"type":"object","x-mcp-header":"A"}}}}]}`))
	each(t, everySetup, func(t *testing.T, s setup) {
		server, _ := s.start(t, script{Pages: map[string]string{"first": page}})
		h := connect(t, server)
		equal(t, "tools", strings.Join(h.names(), " "), "plain")
		equal(t, "description", h.tool("plain").Description, "Says hi.")
		contains(t, strings.Join(h.warnings, "\n"), `"srv"`, "without a name", `"list"`, `"task"`, `"mark" is left out: its x-mcp-header`)
	})
}

func TestToolSettings(t *testing.T) {
	server, _ := olderHTTP.start(t, script{})
	tool := connect(t, server).tool("echo")
	equal(t, "schema", tool.Parameters, `{"type":"object","properties":{"n":{"maximum":9007199254740993}}}`)
	equal(t, "parallel", tool.Parallel, true)
	equal(t, "idempotent by the server's hint", tool.Idempotent, false)
	equal(t, "timeout", tool.TimeoutMs, 61_000)

	server.Prefix, server.Parallel, server.Final = "my_", new(false), []string{"big"}
	server.Tools, server.DisabledTools, server.Idempotent = []string{"echo", "big", "die"}, []string{"die", "typo"}, []string{"echo"}
	h := connect(t, server)
	equal(t, "tools", strings.Join(h.names(), " "), "my_echo my_big")
	contains(t, strings.Join(h.warnings, "\n"), `"typo"`)
	equal(t, "parallel", h.tool("my_echo").Parallel, false)
	equal(t, "idempotent", h.tool("my_echo").Idempotent && !h.tool("my_big").Idempotent, true)
	equal(t, "final", h.tool("my_big").Final && !h.tool("my_echo").Final, true)
	equal(t, "result", h.text("my_big", `{"n":1}`), "x")

	server.Tools = []string{}
	equal(t, "tools of an empty allow-list", len(connect(t, server).tools()), 0)
}

func TestNameClash(t *testing.T) {
	first, _ := olderStdio.start(t, script{})
	second, _ := newerHTTP.start(t, script{})
	servers := map[string]mcp.Server{"srv": first, "two": second, "off": {Command: "missing", Disabled: true}}
	failsWith(t, connectAll(t, servers, nil, jsontext.Limits{}).listError(), `"two"`, `"reply"`, `"prefix"`)
	second.Prefix = "two_"
	servers["two"] = second
	equal(t, "tools", len(connectAll(t, servers, nil, jsontext.Limits{}).tools()), 2*len(usualTools))
}

func TestServersConnectSideBySide(t *testing.T) {
	var all sync.WaitGroup
	servers := map[string]mcp.Server{}
	for _, name := range []string{"a", "b", "c"} {
		all.Add(1)
		f, arrive := newFake(script{Newer: true}), sync.OnceFunc(all.Done)
		servers[name] = mcp.Server{Prefix: name, URL: serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			arrive()
			all.Wait()
			f.ServeHTTP(w, r)
		}))}
	}
	equal(t, "tools", len(connectAll(t, servers, nil, jsontext.Limits{}).tools()), 3*len(usualTools))
}

func TestListIsCachedAndFollowsChanges(t *testing.T) {
	each(t, everySetup, func(t *testing.T, s setup) {
		server, f := s.start(t, script{})
		h := connect(t, server)
		before := h.tools()
		for range 50 {
			equal(t, "the same tools", slices.Equal(h.tools(), before), true)
		}
		// A subscription that begins after the first list costs a second.
		equal(t, "at most two lists", f.count("tools/list") <= 2, true)
		h.call("grow", "{}")
		eventually(t, "the new tool is listed", func() bool { return h.has("grown") })
		equal(t, "the others are unchanged", slices.Equal(h.tools()[:len(before)], before), true)
	})
}

func TestListExpires(t *testing.T) {
	server, f := newerHTTP.start(t, script{Pages: map[string]string{"first": `{"ttlMs":1,"tools":[]}`}})
	h := connect(t, server)
	eventually(t, "the list is read again and again", func() bool { return len(h.tools()) == 0 && f.count("tools/list") > 3 })
}
