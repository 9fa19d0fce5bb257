package toolcall_test

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/libpraxo/libpraxo/core/wire"
)

type wantedCall struct {
	Name      string
	Arguments wire.JSON
}

type textCase struct {
	ID      string
	Tools   []wire.ToolSpec
	Content string
	Expect  struct {
		Calls []wantedCall
		Text  string
	}
}

// allCases gives the model-labelled field cases and the variants below.
func allCases(t testing.TB) []textCase {
	t.Helper()
	data, err := os.ReadFile("testdata/toolcalls.json")
	if err != nil {
		t.Fatal(err)
	}
	var file struct{ Cases []textCase }
	if err := json.Unmarshal(data, &file); err != nil || len(file.Cases) == 0 {
		t.Fatalf("no field cases: %v", err)
	}
	for _, v := range variants {
		c := textCase{ID: v.id, Tools: tools, Content: v.content}
		c.Expect.Text = v.text
		if v.calls == nil {
			c.Expect.Text = v.content
		}
		for i := 0; i < len(v.calls); i += 2 {
			c.Expect.Calls = append(c.Expect.Calls, wantedCall{v.calls[i], wire.JSON(v.calls[i+1])})
		}
		file.Cases = append(file.Cases, c)
	}
	return file.Cases
}

var tools = []wire.ToolSpec{
	{Name: "ping"},
	{Name: "fs.read", Parameters: `{"properties":{"path":{"type":"string"}},"required":["path"]}`},
	{Name: "put", Parameters: `{"type":"object","required":["s"],"properties":{
		"s":{"type":"string"},"n":{"type":"integer"},"x":{"type":"number"},"b":{"type":"boolean"},"any":{},
		"list":{"type":"array"},"opt":{"type":["string","null"]},"level":{"enum":[1,2]},
		"ref":{"$ref":"#/$defs/point"},"loop":{"$ref":"#/properties/loop"}},
		"$defs":{"point":{"allOf":[{"type":"object"}]}}}`},
}

const (
	fence   = "```"
	pingRaw = `{"name":"ping","arguments":{}}`
	ping    = "<tool_call>" + pingRaw + "</tool_call>"
)

func calls(namesAndArguments ...string) []string { return namesAndArguments }

var onePing = calls("ping", "{}")

// A variant without calls must come back as it is.
var variants = []struct {
	id, content string
	calls       []string
	text        string
}{
	{"end-of-turn", ping + "\n<|im_end|>", onePing, ""},
	{"hermes-array", "<tool_call>[" + pingRaw + "," + pingRaw + "]</tool_call>", calls("ping", "{}", "ping", "{}"), ""},
	{"hermes-no-closers", "<tool_call>" + pingRaw + "\n<tool_call>" + pingRaw, calls("ping", "{}", "ping", "{}"), ""},
	{"hermes-fenced", "<tool_call>\n" + fence + "json\n" + pingRaw + "\n" + fence + "\n</tool_call>", onePing, ""},
	{"hermes-markup-in-string", `<tool_call>{"name":"put","arguments":{"s":"</tool_call></think>` + fence + `}"}}</tool_call>`, calls("put", `{"s":"</tool_call></think>`+fence+`}"}`), ""},
	{"hermes-null-arguments", `<tool_call>{"name":"ping","arguments":null}</tool_call>`, onePing, ""},
	{"hermes-leaked-token", `<tool_call>{"name":"ping<|channel|>commentary"}</tool_call>`, onePing, ""},
	{"hermes-broken-then-good", "<tool_call>{\"name\": ping}</tool_call>\n" + ping, onePing, `<tool_call>{"name": ping}</tool_call>`},
	{"hermes-good-then-cut", ping + `<tool_call>{"name":"put","arg`, onePing, `<tool_call>{"name":"put","arg`},
	{"hermes-array-arguments", `<tool_call>{"name":"put","arguments":[1]}</tool_call>`, nil, ""},
	{"hermes-early-brace", `<tool_call>{"name":"put","arguments":{"s":"a"}}, "n":1}}</tool_call>`, nil, ""},
	{"duplicate-key", `<tool_call>{"name":"put","arguments":{"n":1,"n":2}}</tool_call>`, calls("put", `{"n":2}`), ""},
	{"escapes", `<tool_call>{"name":"put","arguments":{"s":"\ud83d\ude00\u0000\n\/\\"}}`, calls("put", `{"s":"😀\u0000\n/\\"}`), ""},
	{"lone-surrogate", `<tool_call>{"name":"put","arguments":{"s":"\ud83d"}}`, nil, ""},
	{"windows-path", `<tool_call name="put">{"s":"C:\Users\new\table 1\"}</tool_call>`, calls("put", `{"s":"C:\\Users\\new\\table 1\\"}`), ""},
	{"windows-share", `<fs.read>{"path":"\\host\users\temp"}</fs.read>`, calls("fs.read", `{"path":"\\\\host\\users\\temp"}`), ""},
	{"stray-backslash", `<tool_call name="put">{"s":"match \d+\nthen stop"}</tool_call>`, calls("put", `{"s":"match \\d+\nthen stop"}`), ""},

	{"hermes-opener-absent", pingRaw + "\n</tool_call>", onePing, ""},
	{"separator-then-end", pingRaw + ";<|eom_id|>", onePing, ""},
	{"fence-then-end", fence + "json\n" + pingRaw + "\n" + fence + "<end_of_turn>", onePing, ""},
	{"lfm", "<|tool_call_start|>[put(s='a\nb')]<|tool_call_end|><|im_end|>", calls("put", `{"s":"a\nb"}`), ""},
	{"granite", "<|tool_call|>[" + pingRaw + "]<|end_of_text|>", onePing, ""},
	{"harmony-built-in", `<|channel|>commentary to=browser.search <|constrain|>json<|message|>{"q":"x"}<|call|>`, calls("browser.search", `{"q":"x"}`), ""},
	{"gemma", `<|tool_call>call:put{any:{k:[-1.5,true,<|"|>}<|"|>]},n:7310448173306551237,s:<|"|>"a"\n<|"|>}<tool_call|><|tool_call>call:ping{}<tool_call|><|tool_response>`,
		calls("put", `{"any":{"k":[-1.5,true,"}"]},"n":7310448173306551237,"s":"\"a\"\\n"}`, "ping", "{}"), ""},
	{"gemma-json", `<|tool_call>call:put{"s":"a"}`, calls("put", `{"s":"a"}`), ""},
	{"gemma-thought", "<|channel>thought\n<|tool_call>call:ping{}<tool_call|><channel|>No.", nil, ""},
	{"qwen-draft-left-open", "<function=put>\n<parameter=n>\nno\n</think>\n<function=put>\n<parameter=s>\na\n</parameter>\n</function>",
		calls("put", `{"s":"a"}`), "<function=put>\n<parameter=n>\nno\n</think>"},
	{"qwen-tag-mentioned", "<function=put>\n<parameter=s>\nUse <parameter=n> here.\n</parameter>\n</function>", calls("put", `{"s":"Use <parameter=n> here."}`), ""},
	{"qwen-call-in-value", "<function=put>\n<parameter=s>\nSay\n<function=fs.read>\n<parameter=path>\nx\n</parameter>\n</function>\n</parameter>\n</function>", nil, ""},

	{"lone-think-closer", "Maybe " + ping + " no.</think>Done." + ping, onePing, "Maybe " + ping + " no.</think>Done."},
	{"think-unclosed", "<think>" + ping, nil, ""},
	{"think-closer-in-code", ping + "Mind `</think>`.", onePing, "Mind `</think>`."},
	{"inline-code", "Write `" + ping + "` or ``" + pingRaw + "``.", nil, ""},
	{"inline-code-lines", "Write `<tool_call>\n" + pingRaw + "\n</tool_call>` there.", nil, ""},
	{"stray-backtick", "It`s time.\n<tool_call>{\"name\":\"put\",\"arguments\":{\"s\":\"`\"}}", calls("put", "{\"s\":\"`\"}"), "It`s time."},
	{"fence-unlabelled-markup", fence + "\n" + ping + "\n" + fence, nil, ""},
	{"fence-python", fence + "python\n[ping()]\n" + pingRaw + "\n" + fence, nil, ""},
	{"fence-tildes", "~~~xml\n" + ping + "\n~~~", nil, ""},
	{"fence-nested", "````md\n" + fence + "json\n" + pingRaw + "\n" + fence + "\n````", nil, ""},
	{"fence-then-call", fence + "sh\nls\n" + fence + "\n" + ping, onePing, fence + "sh\nls\n" + fence},
	{"fence-answer-then-call", fence + "json\n{\"a\":1}\n" + fence + "\n" + ping, onePing, fence + "json\n{\"a\":1}\n" + fence},
	{"fence-unclosed", fence + "JSON\r\n" + pingRaw + "\r\n", onePing, ""},
	{"fence-one-line", "So " + fence + "json " + pingRaw + fence, onePing, "So"},
	{"fence-with-more", fence + "json\n" + pingRaw + "\n// an example\n" + fence, nil, ""},
	{"fence-mentioned", "Type " + fence + " to open one. " + ping, onePing, "Type " + fence + " to open one."},

	{"bare-after-prose", "Sure: " + pingRaw + "<|eot_id|>", onePing, "Sure:"},
	{"bare-openai", `{"tool_calls":[{"id":"a","type":"function","function":{"name":"put","arguments":"{\"n\":1}"}}]}`, calls("put", `{"n":1}`), ""},
	{"bare-nested", `{"example":` + pingRaw + `}`, nil, ""},
	{"bare-name-only", `{"name":"put"}`, nil, ""},
	{"bare-record", `{"name":"ping","calls":3}`, nil, ""},
	{"bare-mixed-array", `[` + pingRaw + `,{"name":"other","arguments":{}}]`, nil, ""},
	{"bare-definition", `{"type":"function","function":{"name":"put","parameters":{"type":"object","properties":{}}}}`, nil, ""},
	{"bare-cut-array", `[` + pingRaw + `,{"name":"pi`, nil, ""},

	{"qwen-types", "<function=put><parameter=n>7310448173306551237</parameter><parameter=x>1e3</parameter><parameter=b>FALSE</parameter>" +
		"<parameter=list>['a', None]</parameter><parameter=opt>null</parameter><parameter=level>2</parameter><parameter=ref>{\"a\":1}</parameter>" +
		"<parameter=any>[1]</parameter><parameter=s>null</parameter><parameter=other>1</parameter><parameter=loop>a</parameter></function>",
		calls("put", `{"n":7310448173306551237,"x":1e3,"b":false,"list":["a",null],"opt":null,"level":2,"ref":{"a":1},"any":[1],"s":"null","other":"1","loop":"a"}`), ""},
	{"qwen-misfits", "<function=put><parameter=n>2.5</parameter><parameter=x>007</parameter><parameter=b>1</parameter><parameter=list>{}</parameter><parameter=level>None</parameter></function>",
		calls("put", `{"n":"2.5","x":"007","b":"1","list":"{}","level":"None"}`), ""},
	{"qwen-last-unclosed", "<tool_call>\n<function=put>\n<parameter=s>\na\n</function>\n</tool_call>", calls("put", `{"s":"a"}`), ""},
	{"qwen-closers-in-value", "<function=put>\n<parameter=s>\nuse </function> and </parameter> here\n</parameter>\n</function>", calls("put", `{"s":"use </function> and </parameter> here"}`), ""},
	{"qwen-empty", "<tool_call>\n<function=put>\n<parameter=s>\n\n</parameter>\n</function>\n<function=ping>\n</function>\n</tool_call>", calls("put", `{"s":""}`, "ping", "{}"), ""},
	{"qwen-crlf", "<function=put>\r\n<parameter=s>\r\na\r\n</parameter>\r\n</function>", calls("put", `{"s":"a"}`), ""},
	{"qwen-cut-between", "<tool_call>\n<function=put>\n<parameter=s>\na\n</parameter>", nil, ""},
	{"qwen-cut-quoting-call", "<function=put>\n<parameter=s>\n" + ping, nil, ""},

	{"llama-function-tag", `<function=put>{"n":1}</function><|eom_id|>`, calls("put", `{"n":1}`), ""},
	{"llama-built-in", `<|python_tag|>brave_search.call(query="tides")<|eom_id|>`, calls("brave_search", `{"query":"tides"}`), ""},
	{"llama-code", "<|python_tag|>import math", nil, ""},
	{"python-strings", `[put(s='it\'s ), \x41\101\d', opt="""a` + "\n" + `"b" """, any=r'\n'),]`, calls("put", `{"s":"it's ), AA\\d","opt":"a\n\"b\" ","any":"\\n"}`), ""},
	{"python-numbers", "[\n put(n = 1_000, x=-.5, list=(+1, 2.,), any={1: True},)\n]", calls("put", `{"n":1000,"x":-0.5,"list":[1,2.0],"any":{"1":true}}`), ""},
	{"python-positional", "[put('a')]", nil, ""},
	{"python-expression", "[put(n=1+2)]", nil, ""},
	{"python-mixed", "[ping(), other()]", nil, ""},
	{"python-link", "See [ping()](https://example.com).", nil, ""},

	{"mistral-no-args-token", `[TOOL_CALLS]put{"n":1}</s>`, calls("put", `{"n":1}`), ""},
	{"mistral-spaced", "[TOOL_CALLS] [" + pingRaw + "] Wait.", onePing, "Wait."},
	{"mistral-cut", "[TOOL_CALLS]ping[ARGS]", nil, ""},
	{"deepseek-cut-second", "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>ping<｜tool▁sep｜>{}<｜tool▁call▁end｜><｜tool▁call▁begin｜>put<｜tool▁sep｜>{", onePing, "<｜tool▁call▁begin｜>put<｜tool▁sep｜>{"},
	{"deepseek-tool-named-function", "<｜tool▁call▁begin｜>function<｜tool▁sep｜>{}<｜tool▁call▁end｜>", calls("function", "{}"), ""},
	{"dsml-ascii-bars", `<|DSML|tool_calls><|DSML|invoke name="put"><|DSML|parameter string="false" name="s">"a"</|DSML|parameter><|DSML|parameter name="n" string="true">1</|DSML|parameter></|DSML|invoke>`, calls("put", `{"s":"a","n":"1"}`), ""},
	{"dsml-quoting-xml", `<｜DSML｜invoke name="put"><｜DSML｜parameter name="s" string="true"></parameter></invoke></｜DSML｜parameter></｜DSML｜invoke>`, calls("put", `{"s":"</parameter></invoke>"}`), ""},
	{"dsml-misspelled-closer", `<｜DSML｜invoke name="put"><｜DSML｜parameter name="s">a</｜DSML｜param><｜DSML｜parameter name="n">1</｜DSML｜parameter></｜DSML｜invoke>`, nil, ""},
	{"invoke-closers-absent", `<function_calls><invoke name="put"><parameter name="n">1</parameter><invoke name="put"><parameter name="n">2</parameter></function_calls>`, calls("put", `{"n":1}`, "put", `{"n":2}`), ""},
	{"invoke-stray-text", `<invoke name="put"><parameter name="s">a</parameter> and <parameter name="n">1</parameter></invoke>`, nil, ""},
	{"invoke-closer-in-value", `<invoke name="put"><parameter name="s">a </parameter> b</parameter></invoke>`, calls("put", `{"s":"a </parameter> b"}`), ""},
	{"invoke-alone", `<invoke name='ping'/> and <invoke name=ping></invoke></function_calls>`, calls("ping", "{}", "ping", "{}"), "and"},
	{"invoke-cut", `<function_calls><invoke name="put"><parameter name="s">a</parameter>`, nil, ""},
	{"glm-one-line", "<tool_call>put<arg_key>n</arg_key><arg_value>1</arg_value></tool_call><|observation|>", calls("put", `{"n":1}`), ""},
	{"glm-cut", "<tool_call>put<arg_key>n</arg_key><arg_value>1</arg_value>", nil, ""},
	{"glm-prose", "Use <tool_call> and </tool_call>, as in <tool_call>...</tool_call>.", nil, ""},
	{"kimi-dotted", `<|tool_calls_section_begin|><|tool_call_begin|>functions.fs.read:12<|tool_call_argument_begin|>{"path":"a"}`, calls("fs.read", `{"path":"a"}`), ""},
	{"kimi-no-prefix", `<|tool_call_begin|>ping:0<|tool_call_argument_begin|><|tool_call_end|>`, onePing, ""},
	{"harmony-analysis-channel", "<|channel|>analysis to=functions.ping code<|message|>{}<|call|>", onePing, ""},
	{"harmony-channel-twice", "<|channel|>commentary to=functions.ping<|channel|>commentary<|message|>{}<|call|>", onePing, ""},
	{"harmony-mid-header", " to=functions.ping<|channel|>commentary json<|message|>{}", onePing, ""},
	{"harmony-draft", "<|channel|>analysis<|message|>" + ping + "<|end|>", nil, ""},
	{"harmony-final", "<|channel|>final<|message|>" + pingRaw + "<|return|>", nil, ""},

	{"dotted-line", "Reading.\nfs.read {\"path\":\"a\"}\nfs.write {}", calls("fs.read", `{"path":"a"}`), "Reading.\n\nfs.write {}"},
	{"todo-closer-absent", `<todo_add>{"a":1}`, calls("todo.add", `{"a":1}`), ""},
	{"ordinary-markup", "a < b, <b>x</b>, <example.com>, <https://a.b/c>, [1], {x}, <function>, ~5", nil, ""},
}
