package core_test

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/wire"
)

func dataLines(name string) []string {
	lines := strings.Split(strings.TrimSpace(string(must(os.ReadFile("testdata/search/"+name)))), "\n")
	return slices.DeleteFunc(lines, func(line string) bool { return line[0] == '#' })
}

// thousandTools makes the tools of services.txt. Each service draws its own verbs and way to spell names. The names
// are by the labels that the queries use.
func thousandTools(w *world, seed uint64) (tools []*core.Tool, names map[string]string) {
	random, names := rand.New(rand.NewPCG(seed, 0)), map[string]string{}
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	var service, style string
	var verbs map[string]string
	add := func(label, name, description, subject string) {
		words := strings.Fields(service + " " + strings.ReplaceAll(name, "_", " "))
		for i := 1; i < len(words) && style == ""; i++ {
			words[i] = strings.ToUpper(words[i][:1]) + words[i][1:]
		}
		tool := w.tool(strings.Join(words, style))
		tool.Description = description
		tool.Parameters = wire.JSON(fmt.Sprintf(`{"type":"object","properties":{"id":{"type":"string","description":"The id of the %s."},`+
			`"fields":{"type":"array","items":{"type":"string"},"description":"The fields to return."}}}`, subject))
		tools, names[service+" "+label] = append(tools, tool), tool.Name
	}
	for _, line := range dataLines("services.txt") {
		name, text, _ := strings.Cut(line[2:], ": ")
		switch line[0] {
		case '=':
			service, style = name, pick("_", "_", "-", "")
			verbs = map[string]string{"create": pick("create", "create", "add"), "get": pick("get", "get", "retrieve", "fetch"), "list": "list",
				"update": pick("update", "update", "edit", "modify"), "delete": pick("delete", "delete", "remove")}
		case '-':
			add(name, name, text, "target")
		case '*':
			for _, action := range []string{"create", "get", "list", "update", "delete"} {
				verb, object := verbs[action], name
				form := map[string]string{"create": "%s a new %s: %s.", "get": "%s the details of one %s by its id: %s.", "list": "%s %s, with filters and paging. Each is %s.",
					"update": "%s the fields of an existing %s: %s.", "delete": "%s a %s permanently: %s."}[action]
				if action == "list" {
					object = strings.NewReplacer("yy", "ies", "xs", "xes", "chs", "ches").Replace(name + "s")
				}
				add(action+" "+name, verb+" "+object, fmt.Sprintf(form, strings.ToUpper(verb[:1])+verb[1:], object, text), name)
			}
		}
	}
	random.Shuffle(len(tools), func(i, j int) { tools[i], tools[j] = tools[j], tools[i] })
	return tools, names
}

func searchFor(query string) string { return `search_tools {"query":` + jsontext.Quote(query) + "}" }

// searcher makes an agent that searches for its prompt, and gives what it finds.
func (w *world) searcher(tools []*core.Tool) func(query string) []string {
	agent := w.quiet(core.Config{Tools: tools, ToolSearch: &core.ToolSearch{}, Model: modelFunc(
		func(_ context.Context, r *wire.Request, _ core.Stream) (*wire.Response, error) {
			if r.Step == 1 {
				return new(use(searchFor(r.Messages[0].Content))), nil
			}
			return new(say(r.Messages[2].Content)), nil
		})})
	return func(query string) (names []string) {
		_ = json.Unmarshal([]byte(w.ends("")(agent.Start(nil, query, nil)).Output), &names) // an error is no names
		return names
	}
}

func TestSearchFindsAToolAmongAThousand(t *testing.T) {
	for seed := range uint64(3) {
		w := newWorld(t)
		tools, names := thousandTools(w, seed)
		equal(t, "tools", len(tools), 1000)
		search := w.searcher(tools)
		for set, least := range map[string]int{"tuning.txt": 90, "held-out.txt": 80} {
			hits, lines := 0, dataLines(set)
			for _, line := range lines {
				label, query, _ := strings.Cut(line, " | ")
				if found := search(query); slices.Contains(found, names[label]) {
					hits++
				} else if names[label] == "" {
					t.Errorf("%s: there is no tool for %q", set, label)
				} else if set == "tuning.txt" {
					t.Logf("%q finds %v, not %s", query, found, names[label])
				}
			}
			if t.Logf("seed %d, %s: %d of %d", seed, set, hits, len(lines)); hits < least {
				t.Errorf("that is below %d", least)
			}
		}
	}
}

func TestSearchMakesARequestUnderATwentiethOfTheSize(t *testing.T) {
	w := newWorld(t)
	tools, _ := thousandTools(w, 0)
	w.run(core.Config{Tools: tools, Model: w.model(say("hi"))}, "")
	without := len(w.lastRequest())
	model := w.model(use(searchFor("send email")), use(searchFor("refund"), searchFor("list issues")), say("hi"))
	w.run(core.Config{Tools: tools, ToolSearch: &core.ToolSearch{}, Model: model}, "")
	first, last := len(w.requests[1].AppendJSON(nil, 0)), len(w.lastRequest())
	if t.Logf("%d bytes without search; with it %d, and %d after three searches", without, first, last); last*20 >= without || last <= first {
		t.Fail()
	}
}

func TestSearchReadsNamesAndWordsAsTheyAreWritten(t *testing.T) {
	w, tools := newWorld(t), []*core.Tool{}
	for name, description := range map[string]string{
		"getHTTPStatus": "", "list_repositories": "", "shortenURLs": "", "fs.move-file": "", "search": "Looks on the web.", "turn_on": "", "turn_off": "",
		"tenki": "東京の天気を調べる", "wetter": "Überprüft das Wetter", "sync": "Talks to GitHub.", "search_orders": "", core.AnyTool: "Anything.",
	} {
		tools = append(tools, w.tool(name, func(tool *core.Tool) { tool.Description = description }))
	}
	tools = append(tools, w.tool("convert", func(tool *core.Tool) {
		tool.Parameters = `{"properties":{"any":true,"to":{"enum":["kelvin"],"description":"A unit of \u0074emperature."}}}`
	}))
	search := w.searcher(tools)
	for query, want := range map[string]string{
		"http status": "getHTTPStatus", "listing a repository": "list_repositories", "repo": "list_repositories", "url": "shortenURLs", "moved FILES": "fs.move-file",
		"search": "search", "search orders": "search_orders", "turn off": "turn_off", "turn on": "turn_on", "天気": "tenki", "überprüft": "wetter", "github": "sync",
		"select:fs.move-file": "fs.move-file", "kelvin": "convert", "temperature": "convert", "anything": "", "?!": "", strings.Repeat("é", 1<<16): "",
	} {
		equal(t, fmt.Sprintf("%.30s", query), append(search(query), "")[0], want)
	}
}

// offered gives the tools of each request so far, and forgets those requests.
func (w *world) offered() string {
	var lists []string
	for _, r := range w.requests {
		var names []string
		for _, spec := range r.Tools.List() {
			names = append(names, spec.Name)
		}
		lists = append(lists, strings.TrimSpace(strings.TrimPrefix(strings.Join(names, " "), "search_tools")))
	}
	w.requests = nil
	return strings.Join(lists, " | ")
}

func pinned(t *core.Tool) { t.Pinned = true }

func TestWhatIsFoundIsAppendedAndOutlastsTurnsCompactionAndResume(t *testing.T) {
	w := newWorld(t)
	source := w.tools("mcp_clock", "mcp_plum")
	config := core.Config{
		Tools: append(w.tools("apple", "pear", "fig"), w.tool("help", pinned), w.tool("quince", guarded)), Archive: newArchive(t),
		Sources: []core.ToolSource{sourceFunc(func() ([]*core.Tool, error) { return source, nil })}, ToolSearch: &core.ToolSearch{Pinned: []string{"*_clock"}},
		Model: w.model(use(searchFor("plum")), use(searchFor("quince"), searchFor("apple"), searchFor("plum help")), use("quince"), use("fig"), say("done")),
	}
	const start = "help mcp_clock"
	paused := w.ends(fault.Paused)(w.quiet(config).Start(session("s"), "go", &core.Options{RunID: "r"}))
	equal(t, "offered", w.offered(), start+" | "+start+" mcp_plum | "+start+" mcp_plum quince apple")

	agent := w.quiet(config)
	done := w.ends("")(agent.Resume("r", decideAll(paused, approve), nil))
	const all = start + " mcp_plum quince apple fig" // a tool that is called by its name joins too
	equal(t, "after a resume", w.offered(), start+" mcp_plum quince apple | "+all)
	equal(t, "ran", w.ran(), "quince, fig")
	contains(t, w.ends("")(agent.Replay("r", nil)).Output, `"same":true`)

	config.Model, config.Archive, config.Context = w.model(say("hi")), nil, core.ContextBudget{MaxTokens: 40, KeepRecent: 1}
	copied := must(core.ReadSession(string(done.Session().AppendJSON(nil)), jsontext.Limits{}))
	w.ends("")(w.quiet(config).Start(copied, "again", nil))
	equal(t, "searches in the request", strings.Contains(outline(messagesOf(&w.requests[0])), "plum"), false)
	equal(t, "after compaction", w.offered(), all)
	w.ends("")(w.quiet(config).Start(nil, "another session", nil))
	equal(t, "elsewhere", w.offered(), start)
}

func TestSearchShowsNothingThatTheSelectionHides(t *testing.T) {
	w := newWorld(t)
	config := core.Config{Tools: append(w.tools("red_a", "red_b", "red_c"), w.tool("red_d", pinned)), ToolSearch: &core.ToolSearch{},
		Model: w.model(use(searchFor("red red_c")), say("done"))}
	selecting := func(past *core.Session, names ...string) *core.Result {
		options := new(core.Options)
		if names != nil {
			options.ToolSelection = &names
		}
		return w.ends("")(w.quiet(config).Start(past, "go", options))
	}
	contains(t, history(selecting(nil, "search_tools", "red_a", "red_b")), `tool:["red_a","red_b"]`)
	equal(t, "offered", w.offered(), " | red_a red_b")

	past := selecting(nil).Session()
	w.offered()
	selecting(past, "search_tools", "red_b")
	equal(t, "of what was found before", w.offered(), "red_b | red_b")

	config.Hooks[core.OnStep] = []core.Hook{rewriting(func(call *core.HookCall) wire.JSON {
		return map[int]wire.JSON{1: `{"toolSelection":["search_tools","red_b"]}`}[call.Step]
	})}
	selecting(nil)
	equal(t, "under a step's selection", w.offered(), " | red_d red_b")

	config.Model, config.Hooks[core.OnStep] = w.model(say("done")), nil
	selecting(nil, "red_a", "red_c")
	equal(t, "where nothing could be found", w.offered(), "red_a red_c")
}

// rewriting is a hook that gives a replacement, or "" to pass.
type rewriting func(*core.HookCall) wire.JSON

func (f rewriting) Inspect(_ context.Context, call *core.HookCall) (core.HookAnswer, error) {
	if value := f(call); value != "" {
		return core.HookAnswer{Verdict: core.Replace, Value: value}, nil
	}
	return core.HookAnswer{Verdict: core.Pass}, nil
}

func TestASearchPassesThePolicyAndTheHooks(t *testing.T) {
	w := newWorld(t)
	config := core.Config{Tools: w.tools("red_a", "red_b"), ToolSearch: &core.ToolSearch{}, ReportToolErrors: true, Model: w.model(use(searchFor("red")), say("done"))}
	for replacement, want := range map[wire.JSON]string{`["red_b"]`: " | red_b", `"<data>['red_a', \"red_b\"]</data>"`: " | red_a red_b", `"nothing"`: " | "} {
		config.Hooks[core.OnResult] = []core.Hook{rewriting(func(*core.HookCall) wire.JSON { return replacement })}
		w.run(config, "")
		equal(t, string(replacement), w.offered(), want)
	}
	config.Policies = denying("search_tools")
	contains(t, history(w.run(config, "")), "the policy denied")
	equal(t, "denied", w.offered(), " | ")
}

func TestALongSessionKeepsTheToolsThatItUsedLast(t *testing.T) {
	w, names, calls := newWorld(t), []string{}, []string{}
	for i := range 120 {
		names = append(names, fmt.Sprint("t", i))
		calls = append(calls, searchFor(names[i]), "t0")
	}
	w.run(core.Config{Tools: w.tools(names...), ToolSearch: &core.ToolSearch{}, Model: w.model(use(calls...), say("done"))}, "")
	equal(t, "offered", w.offered(), " | t0 "+strings.Join(names[51:], " "))
}

func TestASubagentSearchesItsOwnTools(t *testing.T) {
	w := newWorld(t)
	parent := w.quiet(core.Config{Tools: w.tools("red_a"), ToolSearch: &core.ToolSearch{}, Model: w.model(use(searchFor("helper")), use(`helper {"prompt":"x"}`), say("done"))})
	w.adopt(parent, "helper", core.Config{Tools: w.tools("red_b"), ToolSearch: &core.ToolSearch{}, Model: w.model(use(searchFor("red")), say("found"))})
	w.ends("")(parent.Start(nil, "go", nil))
	equal(t, "offered", w.offered(), " | helper |  | red_b | helper")
}

func TestAReplayEstimatesOnlyTheToolsThatWereOffered(t *testing.T) {
	w, search, answer := newWorld(t), use(searchFor("refund")), say("done")
	search.UsageMissing, answer.UsageMissing = true, true
	tools, _ := thousandTools(w, 0)
	config := core.Config{Tools: tools, ToolSearch: &core.ToolSearch{}, Archive: newArchive(t), Model: w.model(search, answer)}
	config.MaxTokens = new(int64(2000))
	agent := w.quiet(config)
	contains(t, w.ends("")(agent.Replay(w.ends("")(agent.Start(nil, "go", nil)).RunID, nil)).Output, `"same":true`)
}

func BenchmarkSearch(b *testing.B) {
	w := newWorld(b)
	tools, _ := thousandTools(w, 0)
	search := w.searcher(tools)
	search("makes the index")
	for b.Loop() {
		search("create a new issue in a github repository")
	}
}
