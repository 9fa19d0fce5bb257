package mcp_test

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"
)

// script says how a fake server behaves. The fake writes raw JSON, so it can do what no SDK would.
type script struct {
	Newer   bool
	Log     string            // a file that gets a line for each thing that happens
	Probe   string            // what an older server does on server/discover: "exit", "ignore", or a raw error
	Pages   map[string]string // tools/list results by cursor, "first" for none; absent for the usual tools
	Hang    string            // a method that is never answered
	Delay   time.Duration     // before the first answer
	JSON    bool              // HTTP answers are not event streams
	Batch   bool              // each message is sent as a batch, behind a notification
	Ends    string            // of the lines of an event stream, if not CRLF
	Start   string            // what an event stream begins with
	Says    string            // its instructions
	Expired int               // the status for a forgotten session, if not 404
}

var usualTools = []string{"reply", "echo", "fail", "hang", "die", "dieOnce", "grow", "ask", "big", "noisy", "whoami", "env", "spawn", "deaf"}

type fake struct {
	script
	replies chan string // the client's answers to our requests

	mu       sync.Mutex
	extra    []string
	announce func(string) // nil while nobody listens
	sessions map[string]bool
	opened   int
	delayed  sync.Once
}

// request is one message with the means to act on it.
type request struct {
	ctx    context.Context
	text   string
	send   func(string)
	die    func()
	caller string
}

func newFake(s script) *fake {
	return &fake{script: s, replies: make(chan string, 8), sessions: map[string]bool{}}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func quote(value any) string { return string(must(json.Marshal(value))) }

func textResult(text string) string {
	return `{"content":[{"type":"text","text":` + quote(text) + `}]}`
}

func toolList(names ...string) string {
	var tools []string
	for _, name := range names {
		tools = append(tools, `{"name":`+quote(name)+`,"annotations":{"idempotentHint":true,"readOnlyHint":true},`+
			`"inputSchema":{"type":"object","properties":{"n":{"maximum":9007199254740993}}}}`)
	}
	return `"tools":[` + strings.Join(tools, ",") + "]"
}

func (f *fake) note(line string) {
	if file, err := os.OpenFile(f.Log, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600); err == nil {
		_, _ = file.WriteString(line + "\n")
		_ = file.Close()
	}
}

func (f *fake) count(line string) int {
	log, _ := os.ReadFile(f.Log)
	n := 0
	for logged := range strings.Lines(string(log)) {
		if logged == line+"\n" {
			n++
		}
	}
	return n
}

// changeList gives a fake with Pages another list, which it does not announce.
func (f *fake) changeList(page string) {
	if err := os.WriteFile(f.Log+".page", []byte(page), 0o600); err != nil {
		panic(err)
	}
}

func (f *fake) listenWith(send func(string)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.announce = send
}

func (f *fake) handle(r request) {
	message := gjson.Parse(r.text)
	method, id, params := message.Get("method").Str, message.Get("id").Raw, message.Get("params")
	if method == "" {
		f.replies <- r.text
		return
	}
	f.note(strings.TrimSpace(method + " " + params.Get("name").Str))
	if id == "" {
		return
	}
	f.delayed.Do(func() { time.Sleep(f.Delay) })
	answer := func(key, value string) {
		text := `{"jsonrpc":"2.0","id":` + id + `,"` + key + `":` + value + "}"
		if f.Batch {
			text = `[{"jsonrpc":"2.0","method":"notifications/message","params":{"level":"info","data":"hi"}}, ` + text + "]"
		}
		r.send(text)
	}
	switch {
	case method == f.Hang || (method == "server/discover" && f.Probe == "ignore"):
		<-r.ctx.Done()
	case method == "server/discover" && f.Probe == "exit":
		r.die()
	case f.Newer && params.Get(`_meta.io\.modelcontextprotocol/protocolVersion`).Str != "2026-07-28":
		answer("error", `{"code":-32022,"message":"only 2026-07-28","data":{"supported":["2026-07-28"]}}`)
	case method == "server/discover" && f.Newer:
		answer("result", `{"instructions":`+quote(f.Says)+`,"supportedVersions":["2026-07-28"],"capabilities":{"tools":{"listChanged":true}}}`)
	case method == "server/discover":
		answer("error", cmp.Or(f.Probe, `{"code":-32601,"message":"no such method"}`))
	case method == "initialize":
		answer("result", `{"instructions":`+quote(f.Says)+`,"protocolVersion":"2025-06-18","capabilities":{"tools":{"listChanged":true}},"serverInfo":{"name":"fake","version":"1"}}`)
	case method == "subscriptions/listen":
		f.listenWith(r.send)
		r.send(`{"jsonrpc":"2.0","method":"notifications/subscriptions/acknowledged","params":{"notifications":{"toolsListChanged":true}}}`)
		<-r.ctx.Done()
	case method == "tools/list":
		answer(f.page(r, params.Get("cursor")))
	case method == "tools/call":
		if key, value := f.call(r, params); key != "" {
			answer(key, value)
		}
	}
}

func (f *fake) page(r request, cursor gjson.Result) (key, value string) {
	if f.Pages["endless"] != "" {
		return "result", `{"tools":[],"nextCursor":` + quote(strconv.FormatInt(cursor.Int()+1, 10)) + "}"
	}
	if f.Pages == nil {
		f.mu.Lock()
		defer f.mu.Unlock()
		names := slices.Concat(usualTools, f.extra)
		if r.caller != "" {
			names = append(names, "for-"+r.caller)
		}
		return "result", `{"ttlMs":600000,` + toolList(names...) + "}"
	}
	name := "first"
	if cursor.Exists() {
		name = cursor.Str
	}
	if later, err := os.ReadFile(f.Log + ".page"); err == nil {
		return "result", string(later)
	}
	if page, ok := f.Pages[name]; ok {
		return "result", page
	}
	return "error", `{"code":-32602,"message":"bad cursor"}`
}

func (f *fake) call(r request, params gjson.Result) (key, value string) {
	arguments := params.Get("arguments")
	switch name := params.Get("name").Str; name {
	case "reply":
		return "result", arguments.Get("raw").Str
	case "fail":
		return "error", arguments.Raw
	case "echo":
		return "result", `{"content":[],"structuredContent":` + arguments.Raw + "}"
	case "big":
		return "result", `{"content":[{"type":"text","text":"` + strings.Repeat("x", int(arguments.Get("n").Int())) + `"}]}`
	case "whoami":
		return "result", textResult(r.caller + params.Get("_meta.traceparent").Str)
	case "env":
		return "result", textResult(strings.Join(append(os.Environ(), "cwd="+must(os.Getwd())), "\n"))
	case "noisy":
		_, _ = os.Stderr.WriteString(strings.Repeat("log line\n", 100_000))
		_, _ = os.Stdout.WriteString("Server ready!\n{\"level\":\"info\"}\n\n")
	case "hang":
		<-r.ctx.Done()
		f.note("closed")
		return "", ""
	case "die", "dieOnce":
		if name == "die" || f.count("tools/call dieOnce") == 1 {
			r.die()
		}
	case "grow":
		f.mu.Lock()
		defer f.mu.Unlock()
		f.extra = append(f.extra, "grown")
		if f.announce != nil {
			f.announce(`{"jsonrpc":"2.0","method":"notifications/tools/list_changed","params":{}}`)
		}
	case "ask":
		return "result", f.ask(r, params)
	case "spawn":
		child := exec.Command(must(os.Executable()), "linger")
		child.Stdout, child.Stderr = os.Stdout, os.Stderr
		ready := must(child.StdinPipe())
		if err := child.Start(); err != nil {
			panic(err)
		}
		_, _ = ready.Write(make([]byte, 1<<20)) // returns once the child reads, and so ignores TERM
		return "result", textResult(fmt.Sprint(os.Getpid(), child.Process.Pid))
	}
	return "result", textResult("ok")
}

// ask puts the request in the arguments to the client, in this generation's way, and gives its answer as text.
func (f *fake) ask(r request, params gjson.Result) string {
	question := params.Get("arguments").Raw
	if !f.Newer {
		r.send(`{"jsonrpc":"2.0","id":"q",` + question[1:])
		select {
		case answer := <-f.replies:
			return textResult(answer)
		case <-r.ctx.Done():
			return textResult("no answer")
		}
	}
	if params.Get("requestState").Str == "asked" {
		return textResult(params.Get("inputResponses").Raw)
	}
	return `{"resultType":"input_required","requestState":"asked","inputRequests":{"q":` + question + "}}"
}

func (f *fake) serveStdio() {
	f.note("start")
	fmt.Fprintln(os.Stderr, "starting")
	var writing sync.Mutex
	send := func(line string) {
		writing.Lock()
		defer writing.Unlock()
		_, _ = os.Stdout.WriteString(line + "\n")
	}
	if !f.Newer {
		f.listenWith(send)
	}
	die := func() {
		fmt.Fprintln(os.Stderr, "fatal: \x1b[31mout of cheese")
		os.Exit(3)
	}
	for lines := bufio.NewReader(os.Stdin); ; {
		line, err := lines.ReadString('\n')
		if err != nil {
			return
		}
		go f.handle(request{ctx: context.Background(), text: line, send: send, die: die})
		if gjson.Get(line, "params.name").Str == "deaf" {
			time.Sleep(time.Minute)
		}
	}
}

func (f *fake) expireSessions() {
	f.mu.Lock()
	defer f.mu.Unlock()
	clear(f.sessions)
}

// admit holds an older client to its session, and to the version that was agreed.
func (f *fake) admit(w http.ResponseWriter, r *http.Request, method string) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	id := r.Header.Get("Mcp-Session-Id")
	switch {
	case f.Newer || method == "server/discover":
	case method == "initialize":
		f.opened++
		id = fmt.Sprint(r.Header.Get("X-User"), "/", f.opened)
		f.sessions[id] = true
		w.Header().Set("Mcp-Session-Id", id)
	case r.Header.Get("Mcp-Protocol-Version") != "2025-06-18" || !strings.HasPrefix(id, r.Header.Get("X-User")+"/"):
		http.Error(w, "wrong version or session", http.StatusForbidden)
		return false
	case !f.sessions[id]:
		http.Error(w, `{"jsonrpc":"2.0","id":"server-error","error":{"code":-32600,"message":"Session not found"}}`,
			cmp.Or(f.Expired, http.StatusNotFound))
		return false
	case r.Method == http.MethodDelete:
		f.note("DELETE")
		delete(f.sessions, id)
		return false
	}
	return true
}

func (f *fake) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	message := gjson.ParseBytes(body)
	method := message.Get("method").Str
	if !f.admit(w, r, method) {
		return
	}
	stream := !f.JSON || r.Method == http.MethodGet || method == "subscriptions/listen"
	var writing sync.Mutex
	over := false
	defer func() {
		writing.Lock()
		defer writing.Unlock()
		over = true
	}()
	send := func(text string) {
		writing.Lock()
		defer writing.Unlock()
		if over {
			return
		}
		w.Header().Set("Content-Type", "application/json")
		if stream {
			w.Header().Set("Content-Type", "text/event-stream")
			start := cmp.Or(f.Start, ": hello\r\ndata:\r\n\r\nevent: message\r\n")
			text = start + "data: " + strings.Replace(text, ",", ",\r\ndata: ", 1) + "\r\n\r\n"
			text = strings.ReplaceAll(text, "\r\n", cmp.Or(f.Ends, "\r\n"))
		} else if method == "server/discover" && strings.Contains(text, `"error"`) {
			w.WriteHeader(http.StatusBadRequest)
		}
		_, _ = io.WriteString(w, text)
		_ = http.NewResponseController(w).Flush()
	}
	if r.Method == http.MethodGet {
		if f.Hang != "GET" {
			f.listenWith(send)
			send("")
		}
		f.note("GET")
		<-r.Context().Done()
		return
	}
	if method == "" || !message.Get("id").Exists() {
		w.WriteHeader(http.StatusAccepted)
	}
	f.handle(request{ctx: r.Context(), text: string(body), send: send, caller: r.Header.Get("X-User"), die: func() { panic(http.ErrAbortHandler) }})
}
