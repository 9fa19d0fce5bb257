package toolcall_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/toolcall"
	"github.com/libpraxo/libpraxo/core/wire"
	"github.com/libpraxo/libpraxo/internal/testenv"
)

func sameJSON(a, b wire.JSON) bool {
	same, err := jsontext.Equal(string(a), string(b))
	return same && err == nil
}

func TestExtract(t *testing.T) {
	id := regexp.MustCompile(`^[A-Za-z0-9]{9}$`)
	for _, c := range allCases(t) {
		t.Run(c.ID, func(t *testing.T) {
			got, text := toolcall.Extract(c.Content, c.Tools)
			if text != strings.TrimSpace(c.Expect.Text) || len(got) != len(c.Expect.Calls) {
				t.Fatalf("got %v and %q, want %v", got, text, c.Expect)
			}
			for i, want := range c.Expect.Calls {
				if got[i].Name != want.Name || !sameJSON(got[i].Arguments, want.Arguments) {
					t.Errorf("got %v, want %v", got[i], want)
				}
				if kimi := strings.HasPrefix(c.ID, "kimi"); kimi && got[i].ID != fmt.Sprintf("functions.%s:%d", want.Name, i) || !kimi && !id.MatchString(got[i].ID) {
					t.Errorf("id %q", got[i].ID)
				}
			}
		})
	}
}

// Wherever a turn is cut, a call is either absent or the same as in the whole turn.
func TestCutOffCallsAreNeverAltered(t *testing.T) {
	for _, c := range allCases(t) {
		for cut := range len(c.Content) {
			got, _ := toolcall.Extract(c.Content[:cut], c.Tools)
			for i := range min(len(got), len(c.Expect.Calls)) {
				if want := c.Expect.Calls[i]; got[i].Name != want.Name || !sameJSON(got[i].Arguments, want.Arguments) {
					t.Errorf("%s cut at %d: got %v, want %v", c.ID, cut, got[i], want)
				}
			}
		}
	}
}

func TestContractFormats(t *testing.T) {
	const dsml = "｜｜DSML｜｜"
	id := regexp.MustCompile(`^tc-[0-9a-f]{16}$`)
	for _, c := range []struct{ markup, name, input string }{
		{`{"name":"echo","input":{"a":1},"extra":1}`, "echo", `{"a":1}`},
		{`<tool_call name="echo">{"a":1}</tool_call>`, "echo", `{"a":1}`},
		{`<tool_call name="echo"></tool_call>`, "echo", `{}`},
		{`<fs.read>{"a":"C:\Users\tom"}</fs.read>`, "fs.read", `{"a":"C:\\Users\\tom"}`},
		{`fs.read {"a":1}`, "fs.read", `{"a":1}`},
		{`<tool_call_invoke><tool_name>echo</tool_name><parameters>{"a":1}</parameters></tool_call_invoke>`, "echo", `{"a":1}`},
		{`<%tool_calls><%invoke name="echo"><%parameter name="a" string="false">1</%parameter></%invoke></%tool_calls>`, "echo", `{"a":1}`},
		{`<%tool_call name="echo">{"a":1}</%tool_call>`, "echo", `{"a":1}`},
		{`<invoke name="echo"><parameter name='a\"b'>c</parameter></invoke>`, "echo", `{"a\\\"b":"c"}`},
		{`<todo_add>{"a":1}</todo_add>`, "todo.add", `{"a":1}`},
		{`<todo_add> buy "milk" </todo_add>`, "todo.add", `{"content":"buy \"milk\""}`},
		{`<skill.install url="https://example.com/a?b=c" name="a">now</skill.install>`, "skill.install", `{"url":"https://example.com/a?b=c","name":"a"}`},
	} {
		content := "before\n\n" + strings.ReplaceAll(c.markup, "%", dsml) + "\n\nafter\n"
		if call, ok := toolcall.Parse(content); !ok || call.Name != c.name || string(call.Input) != c.input || !id.MatchString(call.ID) {
			t.Errorf("Parse(%q) = %+v", content, call)
		}
		if text := toolcall.Strip(content); text != "before\n\nafter" {
			t.Errorf("Strip(%q) = %q", content, text)
		}
	}
}

func TestFieldsPassThrough(t *testing.T) {
	const fields = `"name":"a","input":{},"operation":"o","resource":"r","risk":"low","reason":"why","idempotency_key":"k"}`
	call, _ := toolcall.Parse("{" + fields)
	if got, err := json.Marshal(call); err != nil || !strings.HasSuffix(string(got), fields) {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestSeveralCalls(t *testing.T) {
	content := `<a.b>{}</a.b> <tool_call name="c">{}</tool_call> <todo_add>x</todo_add>`
	if call, _ := toolcall.Parse(content); call.Name != "c" {
		t.Errorf("Parse chose %s", call.Name)
	}
	if all := toolcall.ParseAll(content); len(all) != 3 || all[0].Name != "a.b" || all[2].Name != "todo.add" || all[0].ID == all[1].ID {
		t.Errorf("ParseAll gave %v", all)
	}
}

func TestStripBrokenBlocks(t *testing.T) {
	for content, want := range map[string]string{
		`a<tool_call name="x">{"b":`:                     "a",
		`a<tool_call name="x`:                            "a",
		`a<tool_call name="x">nonsense</tool_call>b`:     "ab",
		`a<tool_call name="x">{} nonsense</tool_call>b`:  "ab",
		`a<fs.read>{"b`:                                  "a",
		`a<todo_add>milk`:                                "a",
		`a<tool_call_invoke><tool_name>x`:                "a",
		`a<｜｜DSML｜｜tool_calls><｜｜DSML｜｜invoke name="x">`: "a",
		"see <example.com> and {\"name\":\"A B\"}":       "see <example.com> and {\"name\":\"A B\"}",
	} {
		if got := toolcall.Strip(content); got != want {
			t.Errorf("Strip(%q) = %q, want %q", content, got, want)
		}
	}
}

func TestPublishedVectors(t *testing.T) {
	data, err := os.ReadFile(testenv.Shared(t, "contract/vectors/toolcall.json"))
	if err != nil {
		t.Fatal(err)
	}
	var file struct {
		Vectors []struct {
			ID     string
			Input  struct{ Operation, Content string }
			Expect struct {
				Name, Text string
				Input      wire.JSON
				Nil        bool
			}
		}
	}
	if err := json.Unmarshal(data, &file); err != nil || len(file.Vectors) == 0 {
		t.Fatalf("no vectors: %v", err)
	}
	for _, v := range file.Vectors {
		if v.Input.Operation == "strip" {
			if got := toolcall.Strip(v.Input.Content); got != v.Expect.Text {
				t.Errorf("%s: got %q", v.ID, got)
			}
		} else if call, ok := toolcall.Parse(v.Input.Content); ok == v.Expect.Nil || ok && (call.Name != v.Expect.Name || !sameJSON(call.Input, v.Expect.Input)) {
			t.Errorf("%s: got %+v", v.ID, call)
		}
	}
}

// filtered streams content in pieces of the sizes that size gives.
func filtered(content string, tools []wire.ToolSpec, size func() int) string {
	filter := toolcall.NewFilter(tools)
	var out strings.Builder
	for content != "" {
		n := min(size(), len(content))
		out.WriteString(filter.Write(content[:n]))
		content = content[n:]
	}
	return out.String() + filter.Finish()
}

func checkFilter(t *testing.T, content string, tools []wire.ToolSpec, size func() int) {
	t.Helper()
	_, want := toolcall.Extract(content, tools)
	if got := strings.TrimSpace(filtered(content, tools, size)); got != want {
		t.Fatalf("%q: streamed %q, extracted %q", content, got, want)
	}
}

func TestFilterAgreesWithExtract(t *testing.T) {
	cases := allCases(t)
	for _, c := range cases {
		checkFilter(t, c.Content, c.Tools, func() int { return 1 })
		for split := 1; split < len(c.Content); split++ {
			checkFilter(t, c.Content, c.Tools, func() int { return split })
			checkFilter(t, c.Content[:split], c.Tools, func() int { return 7 })
		}
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		var content string
		var tools []wire.ToolSpec
		for range 3 {
			c := cases[random.IntN(len(cases))]
			from, to := random.IntN(2)*random.IntN(len(c.Content)), len(c.Content)
			to -= random.IntN(2) * random.IntN(to-from)
			content, tools = content+c.Content[from:to], append(tools, c.Tools...)
		}
		checkFilter(t, content, tools, func() int { return 1 + random.IntN(6) })
	}
}

func TestProseIsNotHeldBack(t *testing.T) {
	for _, c := range []struct {
		content string
		most    int
	}{
		{"Plain words.\nMore of them, über 3 lines.\nEnd", 0},
		{"If a < b, see [1], {x} or <b>this</b> and `code`.", 8},
		{"<think>I could send " + ping + "</think>", 8},
		{fence + "go\nfunc main() { a[0] = b < c }\n" + fence + "\n", 8},
		{`{"answer":"` + strings.Repeat("word ", 60) + `"}`, 12},
		{fence + "json\n" + `{"answer":"` + strings.Repeat("word ", 60) + `"}`, 20},
	} {
		filter, held := toolcall.NewFilter(tools[:1]), 0
		for i := range len(c.content) {
			if held += 1 - len(filter.Write(c.content[i:i+1])); held > c.most {
				t.Fatalf("%d bytes held after %q", held, c.content[:i+1])
			}
		}
	}
}

// hostile are texts that, repeated, make a scanner that goes back take quadratic time.
var hostile = []string{
	"<", "[", "{", "`", "~", " ", "\n", "a.", `{"a":`, `{"name":[`, `[{"`, "[ping(", "[put(s='''", "[put(list=[", "` `` ``` ````\n", "`<\n",
	"```json\n", "<think>", "</think>", "<tool_call>", `<tool_call>{"name":"`, "<tool_call " + `a="b" `, "<function=put><parameter=s>",
	`<invoke name="put"><parameter name="s"></parameter> x`, "<tool_call>put<arg_key>s</arg_key><arg_value>", "<todo_add>",
	`<skill.install url="a">`, "<a.b>{", "[TOOL_CALLS]", "<|channel|>", "<|tool_call_begin|>", "<|python_tag|>", "<function_calls>",
	"<tool_call>" + pingRaw + "<function=put><parameter=s>", ping, pingRaw + ";",
	`<|tool_call>call:put{s:<|"|>`, "<|tool_call>call:put{a:{", "[put(s='\n", "<function=put><parameter=zz></think>", "<function=put>\n<parameter=s></think>",
}

func repeated(unit string, size int) string { return strings.Repeat(unit, size/len(unit)) }

// The benchmarks show the cost. Here it is enough that large hostile texts come out right.
func TestHostileInput(t *testing.T) {
	for _, unit := range hostile {
		content := repeated(unit, 32<<10)
		checkFilter(t, content, tools, func() int { return 64 })
		if len(toolcall.Strip(content)) > len(content) {
			t.Errorf("Strip grew %q", unit)
		}
	}
}

func FuzzScanner(f *testing.F) {
	for _, c := range allCases(f) {
		f.Add(c.Content, uint8(0))
	}
	f.Fuzz(func(t *testing.T, content string, size uint8) {
		checkFilter(t, content, tools, func() int { return 1 + int(size) })
		got, text := toolcall.Extract(content, tools)
		if len(got) == 0 && text != strings.TrimSpace(content) {
			t.Errorf("text without calls became %q", text)
		}
		for _, call := range toolcall.ParseAll(content) {
			got = append(got, wire.ToolCall{Name: call.Name, Arguments: call.Input})
		}
		for _, call := range got {
			if call.Name == "" || !json.Valid([]byte(call.Arguments)) || call.Arguments[0] != '{' {
				t.Errorf("bad call %v", call)
			}
		}
		if stripped := toolcall.Strip(content); len(stripped) > len(content) || strings.Contains(stripped, "\n\n\n") {
			t.Errorf("Strip gave %q", stripped)
		}
	})
}

func benchmark(b *testing.B, run func(content string)) {
	for _, size := range []int{100_000, 1_000_000} {
		var attacks []string
		for _, unit := range hostile {
			attacks = append(attacks, repeated(unit, size))
		}
		for _, load := range []struct {
			name  string
			texts []string
		}{
			{"prose", []string{repeated("Some prose with `code`, a [link](x) and a < b, as models write it.\n", size)}},
			{"calls", []string{repeated(ping+"\n", size)}},
			{"argument", []string{`<tool_call>{"name":"put","arguments":{"s":"` + repeated(`a line of a file\n`, size) + `"}}`}},
			{"hostile", attacks},
		} {
			b.Run(fmt.Sprintf("%s/%d", load.name, size), func(b *testing.B) {
				b.SetBytes(int64(size * len(load.texts)))
				b.ReportAllocs()
				for b.Loop() {
					for _, text := range load.texts {
						run(text)
					}
				}
			})
		}
	}
}

func BenchmarkExtract(b *testing.B) {
	benchmark(b, func(content string) { toolcall.Extract(content, tools) })
}

func BenchmarkStrip(b *testing.B) {
	benchmark(b, func(content string) { toolcall.Strip(content) })
}

func BenchmarkFilter(b *testing.B) {
	benchmark(b, func(content string) { filtered(content, tools, func() int { return 16 }) })
}
