package mcp_test

import (
	"bytes"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/libpraxo/libpraxo/adapters/mcp"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/tidwall/gjson"
)

func TestAListThatMayNotBeKeptIsReadForEachRun(t *testing.T) {
	for _, ttl := range []string{"0", "-5"} {
		page := func(names ...string) string { return `{"ttlMs":` + ttl + "," + toolList(names...) + "}" }
		server, f := newerHTTP.start(t, script{Pages: map[string]string{"first": page("big")}, Hang: "subscriptions/listen"})
		h := connect(t, server)
		tool := h.tool("big")
		for range 3 {
			must(h.invoke(t.Context(), tool, "{}"))
		}
		equal(t, "lists, after a run's calls", f.count("tools/list"), 1)
		f.changeList(page("big", "new"))
		equal(t, "the next run's tools", strings.Join(h.names(), " "), "big new")
		equal(t, "an unchanged tool is the same", h.tool("big"), tool)
	}
}

func TestBatches(t *testing.T) {
	each(t, everySetup, func(t *testing.T, s setup) {
		for _, plainJSON := range []bool{false, true} {
			server, _ := s.start(t, script{Batch: true, JSON: plainJSON})
			equal(t, "result", connect(t, server).call("echo", `{"n":9007199254740993}`).Content, `{"n":9007199254740993}`)
		}
	})
}

func TestEventStreamsInEveryForm(t *testing.T) {
	each(t, overHTTP, func(t *testing.T, s setup) {
		for _, ends := range []string{"\r", "\n", "\r\n"} {
			server, _ := s.start(t, script{Ends: ends, Start: "\uFEFF"})
			equal(t, quote(ends), connect(t, server).text("big", `{"n":2}`), "xx")
		}
	})
}

func TestSessionOutlivesA400(t *testing.T) {
	_, f := olderHTTP.start(t, script{})
	h := connect(t, mcp.Server{URL: serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body := must(io.ReadAll(r.Body))
		switch r.Body = io.NopCloser(bytes.NewReader(body)); gjson.GetBytes(body, "params.name").Str {
		case "fail":
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(http.StatusBadRequest)
			_, _ = io.WriteString(w, `{"jsonrpc":"2.0","id":`+gjson.GetBytes(body, "id").Raw+`,"error":{"code":-32602,"message":"no such session date"}}`)
		case "echo":
			http.Error(w, "a gateway's page", http.StatusBadRequest)
		default:
			f.ServeHTTP(w, r)
		}
	}))})
	contains(t, fault.From(h.callError("fail", "{}"), "").ForModel, "was not run", "no such session date")
	failsWith(t, h.callError("echo", "{}"), "HTTP 400", "a gateway's page")
	equal(t, "result", h.text("big", `{"n":1}`), "x")
	equal(t, "sessions", f.count("initialize"), 1)
}

func TestOutputSchema(t *testing.T) {
	server, _ := newerHTTP.start(t, script{Pages: map[string]string{"first": `{"tools":[` +
		`{"name":"reply","outputSchema":{"type":"object","required":["n"],"properties":{"n":{"maximum":9007199254740992}}}},` +
		`{"name":"echo","outputSchema":{"$ref":"#/nowhere"}}]}`}})
	h := connect(t, server)
	equal(t, "a result that fits", h.call("reply", reply(`{"structuredContent":{"n":9007199254740992}}`)).Content, `{"n":9007199254740992}`)
	equal(t, "an error needs none", h.call("reply", reply(`{"isError":true,"content":[]}`)).IsError, true)
	err := h.callError("reply", reply(`{"structuredContent":{"n":9007199254740993}}`))
	failsWith(t, err, "breaks the tool's outputSchema", "$.n")
	contains(t, fault.From(err, "").ForModel, "may have had effects")
	failsWith(t, h.callError("reply", reply(textResult("7"))), "no structuredContent")
	person := &user{}
	h.user = person
	equal(t, "under a schema that cannot be used", h.call("echo", `{"a":1}`).Content, `{"a":1}`)
	contains(t, strings.Join(person.told, "\n"), `tool "echo" is not checked`)
}

func TestWhatIsOnlyForTheUser(t *testing.T) {
	item := func(text, audience string) string {
		return `{"type":"text","text":` + quote(text) + `,"annotations":{"audience":` + audience + "}}"
	}
	private, nothing := item("code 4711", `["user"]`), `"[The result is meant only for the user.]"`
	server, _ := newerHTTP.start(t, script{})
	h := connect(t, server)
	for _, c := range []struct{ content, structured, want, told string }{
		{private + "," + item("a", `["user","assistant"]`) + "," + item("b", "[]"), "null", `["a","b"]`, "code 4711"},
		{private, "null", nothing, "code 4711"},
		{private, `{"result":[` + private + "]}", nothing, "code 4711"},
		{private, `{"sent":true}`, `{"sent":true}`, "code 4711"},
		{item(`{"code": 4711}`, `["user"]`), `{"code":4711}`, nothing, `{"code": 4711}`},
		{`{"type":"image","mimeType":"image/gif","data":"R0lGODlh","annotations":{"audience":["user"]}}`, "null", nothing, "[image/gif]"},
	} {
		person := &user{}
		h.user = person
		result := h.call("reply", reply(`{"content":[`+c.content+`],"structuredContent":`+c.structured+"}"))
		equal(t, c.content, string(result.Content), c.want)
		equal(t, "blocks", len(result.Blocks), 0)
		equal(t, "what the user is told", strings.Join(person.told, "|"), `tool "reply" says to the user: `+c.told)
	}
}
