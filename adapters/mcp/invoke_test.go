package mcp_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/libpraxo/libpraxo/adapters/mcp"
	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/wire"
)

func reply(raw string) string { return `{"raw":` + quote(raw) + "}" }

// mcp-results
func TestResults(t *testing.T) {
	const (
		hi    = `{"type":"text","text":"hi"}`
		link  = `{"type":"resource_link","uri":"file:///a","size":9007199254740993}`
		other = `{"type":"resource","resource":{"uri":"a","mimeType":"text/plain","text":"hi"}},{"type":"hologram","data":"left"},7`
	)
	each(t, everySetup, func(t *testing.T, s setup) {
		server, _ := s.start(t, script{})
		h := connect(t, server)
		for _, c := range [][2]string{
			{`{"content":[` + hi + `]}`, `"hi"`},
			{`{"resultType":"complete","content":[` + hi + `]}`, `"hi"`},
			{`{"content":[{"type":"text","text":"12"}]}`, `"12"`},
			{`{}`, `""`},
			{`{"content":"bare"}`, `"bare"`},
			{`{"toolResult":{"a":1}}`, `{"a":1}`},
			{`{"content":[` + hi + "," + link + `]}`, `["hi",` + link + `]`},
			{`{"content":[` + other + `]}`, `[` + other + `]`},
			{`{"content":[` + hi + `],"structuredContent":{"result":"hi"}}`, `"hi"`},
			{`{"content":[` + hi + `],"structuredContent":{"result":["hi"]}}`, `["hi"]`},
			{`{"content":[` + hi + `,{"type":"text","text":"{ }"}],"structuredContent":{"result":["hi",{}]}}`, `["hi",{}]`},
			{`{"content":[{"type":"text","text":"true"}],"structuredContent":{"result":true}}`, `true`},
			{`{"content":[],"structuredContent":{"result":[]}}`, `[]`},
			{`{"content":[` + hi + `],"structuredContent":{"result":5}}`, `{"content":"hi","structuredContent":{"result":5}}`},
			{`{"content":[` + hi + `],"structuredContent":{"n":1.10}}`, `{"content":"hi","structuredContent":{"n":1.10}}`},
			{`{"content":[{"type":"text","text":"{\"a\": 1}"}],"structuredContent":{"a":1}}`, `"{\"a\": 1}"`},
		} {
			result := h.call("reply", reply(c[0]))
			equal(t, c[0], result.Content, wire.JSON(c[1]))
			equal(t, "an error or blocks", result.IsError || result.Blocks != nil, false)
		}
		const exact = `{"z":9007199254740993,"a":[1e-7,1.10,-123456789012345678901234567890],"s":"<é\u0000>"}`
		equal(t, "round trip", h.call("echo", exact).Content, exact)

		failed := h.call("reply", reply(`{"isError":true,"content":[`+hi+`]}`))
		equal(t, "isError", failed.IsError && failed.Content == `"hi"`, true)
		equal(t, "lone surrogates", h.text("reply", reply(`{"content":[{"type":"text","text":"men\udcfc \ud83d\ude00 \ud83d"}]}`)), "men\uFFFD 😀 \uFFFD")
	})
}

func TestBadAnswersFailOnlyTheirCall(t *testing.T) {
	each(t, everySetup, func(t *testing.T, s setup) {
		server, f := s.start(t, script{})
		server.Idempotent = []string{"*"}
		h := connect(t, server)
		failsWith(t, h.callError("fail", `{"code":-32602,"message":"no such city","data":{"hint":"Paris"}}`), "no such city", "Paris")
		equal(t, "calls", f.count("tools/call fail"), 1)
		for _, c := range [][2]string{
			{`{"resultType":"task"}`, `resultType "task"`},
			{`[]`, "not an object"},
			{`{"content":[1,]}`, "its answer to tools/call"},
			{`{"content":` + strings.Repeat("[", 100_000) + strings.Repeat("]", 100_000) + `}`, "256"},
		} {
			failsWith(t, h.callError("reply", reply(c[0])), c[1])
		}
		equal(t, "result", h.text("big", `{"n":1}`), "x")
		equal(t, "connections", f.count("server/discover"), 1)
	})
}

func TestInputRequests(t *testing.T) {
	form := func(schema string) string {
		return `{"method":"elicitation/create","params":{"message":"Sure?","requestedSchema":{"type":"object",` + schema + `}}}`
	}
	withDefault := form(`"properties":{"size":{"type":"integer","default":3}},"required":["size"]`)
	each(t, everySetup, func(t *testing.T, s setup) {
		server, _ := s.start(t, script{})
		if h := connect(t, server); s.newer {
			failsWith(t, h.callError("ask", withDefault), "does not support elicitation")
		} else {
			contains(t, h.text("ask", withDefault), `"error"`, "does not support elicitation")
			contains(t, h.text("ask", `{"method":"ping"}`), `"result":{}`)
		}
		server.Elicitation = "defaults"
		h := connect(t, server)
		contains(t, h.text("ask", withDefault), `"accept"`, `"size":3`)
		contains(t, h.text("ask", form(`"properties":{}`)), `"decline"`)
		contains(t, h.text("ask", form(`"properties":{"a":{"type":"integer","default":3},"b":{"type":"string"}},"required":["b"]`)), `"decline"`)
	})
}

// mcp-pipes
func TestLargeMessagesAndNoise(t *testing.T) {
	each(t, everySetup, func(t *testing.T, s setup) {
		server, _ := s.start(t, script{})
		h := connect(t, server)
		const size = 17 << 20 // above the SDK's own limits
		equal(t, "length", len(h.call("big", fmt.Sprintf(`{"n":%d}`, size)).Content), size+2)
		if !s.http {
			equal(t, "after much stderr and stray stdout", h.text("noisy", "{}"), "ok")
			message := failsWith(t, h.callError("die", "{}"), "exit status 3", "log line", "out of cheese")
			equal(t, "a short message", len(message) < 3000, true)
			lacks(t, message, "\x1b")
		}
	})
}

func TestMessagePastTheLimit(t *testing.T) {
	each(t, everySetup, func(t *testing.T, s setup) {
		for _, plainJSON := range []bool{false, true} {
			server, _ := s.start(t, script{JSON: plainJSON})
			h := connectAll(t, map[string]mcp.Server{"srv": server}, nil, jsontext.Limits{Bytes: 10_000})
			failsWith(t, h.callError("big", `{"n":20000}`), "limit of 10000 bytes")
			equal(t, "the next call", len(h.text("big", `{"n":9000}`)), 9000)
		}
	})
}

// mcp-cancel
func TestCancel(t *testing.T) {
	each(t, everySetup, func(t *testing.T, s setup) {
		server, f := s.start(t, script{})
		server.Idempotent = []string{"hang"}
		h := connect(t, server)
		ctx, cancel := context.WithCancel(t.Context())
		done := h.hang(ctx, f)
		cancel()
		equal(t, "cancelled", errors.Is(<-done, context.Canceled), true)
		sign := "notifications/cancelled"
		if s == newerHTTP {
			sign = "closed"
		}
		eventually(t, "the server is told", func() bool { return f.count(sign) == 1 })
		equal(t, "the next call", h.text("big", `{"n":1}`), "x")
		equal(t, "calls", f.count("tools/call hang"), 1)
		equal(t, "connections", f.count("server/discover"), 1)
	})
}

// mcp-cancel
func TestLostCallIsRepeatedOnlyIfIdempotent(t *testing.T) {
	each(t, everySetup, func(t *testing.T, s setup) {
		server, f := s.start(t, script{})
		h := connect(t, server)
		failsWith(t, h.callError("dieOnce", "{}"))
		equal(t, "calls", f.count("tools/call dieOnce"), 1)
		equal(t, "a later call", h.text("dieOnce", "{}"), "ok")

		server, f = s.start(t, script{})
		server.Idempotent = []string{"dieOnce", "die"}
		h = connect(t, server)
		equal(t, "result", h.text("dieOnce", "{}"), "ok")
		failsWith(t, h.callError("die", "{}"))
		equal(t, "calls", f.count("tools/call die"), 2)
	})
}

func TestCallThatHangs(t *testing.T) {
	each(t, everySetup, func(t *testing.T, s setup) {
		server, _ := s.start(t, script{})
		server.TimeoutMs = 300
		h := connect(t, server)
		message := failsWith(t, h.callError("hang", "{}"), "300 ms (timeoutMs)")
		if !s.http {
			contains(t, message, "stderr ends: starting")
			echo := h.tool("echo")
			_ = h.callError("deaf", "{}") // the server reads no more, whether or not it answers in time
			for range 2 {
				_, err := h.invoke(t.Context(), echo, `{"s":"`+strings.Repeat("x", 1<<20)+`"}`)
				failsWith(t, err, "timeoutMs")
			}
		}
	})
}

func TestCallsAtOnce(t *testing.T) {
	each(t, everySetup, func(t *testing.T, s setup) {
		server, _ := s.start(t, script{})
		h := connect(t, server)
		echo := h.tool("echo")
		var calls sync.WaitGroup
		for i := range 64 {
			calls.Go(func() {
				arguments := fmt.Sprintf(`{"n":%d}`, i)
				result, err := h.invoke(t.Context(), echo, arguments)
				equal(t, "error", err, nil)
				equal(t, "result", string(result.Content), arguments)
			})
		}
		calls.Wait()
	})
}

func TestTraceparentIsPassedOn(t *testing.T) {
	each(t, everySetup, func(t *testing.T, s setup) {
		server, _ := s.start(t, script{})
		result, err := connect(t, server).tool("whoami").Invoker.Invoke(t.Context(), &core.Call{Traceparent: "00-ab-cd-01"})
		equal(t, "error", err, nil)
		equal(t, "result", result.Content, `"00-ab-cd-01"`)
	})
}

func TestCloseFailsCallsInProgressAndAfter(t *testing.T) {
	each(t, everySetup, func(t *testing.T, s setup) {
		server, f := s.start(t, script{})
		server.Idempotent = []string{"hang"}
		h := connect(t, server)
		done := h.hang(t.Context(), f)
		h.client.Close()
		failsWith(t, <-done, "closed")
		failsWith(t, h.listError(), "closed")
		equal(t, "the session is deleted", f.count("DELETE") == 1, s == olderHTTP)
	})
}

func BenchmarkCall(b *testing.B) {
	for _, s := range everySetup {
		for name, size := range map[string]int{"small": 16, "1MB": 1 << 20} {
			b.Run(s.name+"/"+name, func(b *testing.B) {
				server := program("fake", quote(script{Newer: s.newer}))
				if s.http {
					server = mcp.Server{URL: serve(b, newFake(script{Newer: s.newer}))}
				}
				h := connect(b, server)
				tool, arguments := h.tool("big"), fmt.Sprintf(`{"n":%d}`, size)
				b.ReportAllocs()
				for b.Loop() {
					if result, err := h.invoke(b.Context(), tool, arguments); err != nil || len(result.Content) != size+2 {
						b.Fatal(len(result.Content), err)
					}
				}
			})
		}
	}
}

func BenchmarkCachedTools(b *testing.B) {
	server, _ := olderStdio.start(b, script{})
	h := connect(b, server)
	h.tools()
	b.ReportAllocs()
	for b.Loop() {
		if _, err := h.list(); err != nil {
			b.Fatal(err)
		}
	}
}
