package provider_test

import (
	"strings"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/wire"
)

// piece is a chunk with a fragment of a call: its other members, its name and its arguments.
func piece(members, name, arguments string) string {
	return delta(`"tool_calls":[{` + members + `"function":{"name":"` + name + `","arguments":` + jsontext.Quote(arguments) + `}}]`)
}

func add(id string, arguments wire.JSON) wire.ToolCall {
	return wire.ToolCall{ID: id, Name: "add", Arguments: arguments}
}

func calls(list ...wire.ToolCall) expectation { return expectation{Calls: list} }

func chatCases() []streamCase {
	const first, second = `"index":0,"id":"a",`, `"index":1,"id":"b",`
	stop, hello := finish("stop"), delta(`"content":"hi"`)
	invalid := calls(wire.ToolCall{ID: "a", Name: "add", Arguments: "{}", Invalid: "some reason"})
	text := func(text string) string { return delta(`"content":` + jsontext.Quote(text)) }
	cases := []streamCase{
		{ID: "surrogates apart", Body: events(delta(`"content":"a\ud83c"`), delta(`"content":"\udf0ab"`), stop), Expect: expectation{Text: "a🌊b"}},
		{ID: "bytes apart", Body: events(delta("\"content\":\"\xf0\x9f\""), delta("\"content\":\"\x8c\""), delta("\"content\":\"\x8a\""), stop), Expect: expectation{Text: "🌊"}},
		{ID: "lone halves", Body: events(delta("\"content\":\"\\udf0a \xff \\ud83c\""), stop), Expect: expectation{Text: "\uFFFD \uFFFD \uFFFD"}},
		{ID: "escaped backslash", Body: events(delta(`"content":"\\ud83c"`), stop), Expect: expectation{Text: `\ud83c`}},
		{ID: "byte order mark", Body: "\uFEFF" + events(hello, stop), Expect: expectation{Text: "hi"}},
		{ID: "no blank lines", Body: "data: " + hello + "\ndata: " + stop, Expect: expectation{Text: "hi"}},
		{ID: "data on two lines", Body: "data: {\"choices\":\ndata: [{\"delta\":{\"content\":\"hi\"}}]}\n\n" + events(stop), Expect: expectation{Text: "hi"}},
		{ID: "keep-alive words", Body: "event: ping\ndata: ping\n\nid: 1\nretry: 5\n\n" + events("null", hello, stop), Expect: expectation{Text: "hi"}},
		{ID: "both reasoning names", Body: events(delta(`"reasoning":"r","reasoning_content":"r"`), hello, stop), Expect: expectation{Text: "hi", Reasoning: "r"}},
		{ID: "reasoning only in details", Body: events(delta(`"reasoning_details":[{"type":"reasoning.text","text":"r"}]`), hello, stop, stop), Expect: expectation{Text: "hi", Reasoning: "r"}},
		{ID: "same call twice without ids", Body: events(piece(`"index":0,`, "add", `{"a":1}`), piece(`"index":0,`, "add", `{"a":1}`), stop), Expect: calls(add("", `{"a":1}`), add("", `{"a":1}`))},
		{ID: "inner object in its own piece", Body: events(piece(first, "add", `{"a":`), piece(first, "add", "{}"), piece(first, "add", "}"), stop), Expect: calls(add("a", `{"a":{}}`))},
		{ID: "second choice", Body: events(`{"choices":[{"delta":{"content":"no"},"index":1}]}`, hello, stop), Expect: expectation{Text: "hi"}},
		{ID: "usage at groq", Body: events(hello, stop, `{"x_groq":{"usage":{"prompt_tokens":3,"completion_tokens":2}}}`), Expect: expectation{Text: "hi", Usage: &wire.Usage{InputTokens: 3, OutputTokens: 2}}},
		{ID: "reasoning only in the total", Body: events(hello, stop, `{"usage":{"prompt_tokens":3,"completion_tokens":2,"total_tokens":9}}`), Expect: expectation{Text: "hi", Usage: &wire.Usage{InputTokens: 3, OutputTokens: 6}}},
		{ID: "junk after the end", Body: events(hello, stop, "[DONE]", "{oops"), Expect: expectation{Text: "hi"}},
		{ID: "interleaved", Body: events(piece(first, "add", `{"a":`), piece(second, "add", `{"a":`), piece(`"index":0,`, "", "1}"), piece(`"index":1,`, "", "2}"), stop), Expect: calls(add("a", `{"a":1}`), add("b", `{"a":2}`))},
		{ID: "interleaved by id", Body: events(piece(`"id":"a",`, "add", `{"a":`), piece(`"id":"b",`, "add", `{"a":`), piece(`"id":"a",`, "", "1}"), piece(`"id":"b",`, "", "2}"), stop), Expect: calls(add("a", `{"a":1}`), add("b", `{"a":2}`))},
		{ID: "index counts fragments", Body: events(piece(first, "add", `{"a":`), piece(`"index":1,`, "", "1}"), stop), Expect: calls(add("a", `{"a":1}`))},
		{ID: "id changes with the name repeated", Body: events(piece(first, "add", ""), piece(`"index":0,"id":"x",`, "add", `{"a":`), piece(`"index":0,"id":"y",`, "add", "1}"), stop), Expect: calls(add("a", `{"a":1}`))},
		{ID: "whole call after an empty one", Body: events(piece(first, "add", ""), piece(`"index":0,"id":"x",`, "add", `{"a":1}`), stop), Expect: calls(add("a", "{}"), add("x", `{"a":1}`))},
		{ID: "name in pieces", Body: events(piece(first, "add", ""), piece(`"index":0,`, "_all", ""), piece(`"index":0,`, "", "{}"), stop), Expect: calls(wire.ToolCall{ID: "a", Name: "add_all", Arguments: "{}"})},
		{ID: "name last", Body: events(piece(first, "", `{"a":1}`), piece(`"index":0,`, "add", ""), stop), Expect: calls(add("a", `{"a":1}`))},
		{ID: "name first twice without ids", Body: events(piece("", "add", ""), piece("", "", `{"a":1}`), piece("", "add", ""), piece("", "", `{"a":1}`), stop), Expect: calls(add("", `{"a":1}`), add("", `{"a":1}`))},
		{ID: "name first twice with one id", Body: events(piece(first, "add", ""), piece("", "", `{"a":1}`), piece(first, "add", ""), piece("", "", `{"a":2}`), stop), Expect: calls(add("a", `{"a":1}`), add("", `{"a":2}`))},
		{ID: "name once more at the end", Body: events(piece(first, "add", `{"a":1}`), piece(`"index":0,`, "add", ""), stop), Expect: calls(add("a", `{"a":1}`))},
		{ID: "two calls without arguments", Body: events(piece(`"index":0,`, "add", ""), piece(`"index":0,`, "now", ""), stop), Expect: calls(add("", "{}"), wire.ToolCall{Name: "now", Arguments: "{}"})},
		{ID: "call sent again", Body: events(piece(first, "add", `{"a":`), piece(`"index":0,`, "", "1}"), piece(first, "add", `{"a":1}`), stop), Expect: calls(add("a", `{"a":1}`))},
		{ID: "placeholder arguments", Body: events(piece(first, "add", "{}"), piece(`"index":0,`, "", `{"a":1}`), stop), Expect: calls(add("a", `{"a":1}`))},
		{ID: "placeholder after arguments", Body: events(piece(first, "add", `{"a":1}`), piece(`"index":0,`, "", "{}"), stop), Expect: calls(add("a", `{"a":1}`))},
		{ID: "arguments encoded twice", Body: events(piece(first, "add", `"{\"a\":1}"`), stop), Expect: calls(add("a", `{"a":1}`))},
		{ID: "brackets in strings", Body: events(piece(first, "add", `{"a":"{\`), piece(first, "add", `"["}`), stop), Expect: calls(add("a", `{"a":"{\"["}`))},
		{ID: "legacy function call", Body: events(delta(`"function_call":{"name":"add","arguments":"{"}`), delta(`"function_call":{"arguments":"}"}`), finish("function_call")), Expect: calls(add("", "{}"))},
		{ID: "name only in a kimi id", Body: events(piece(`"id":"functions.add:0",`, "", "{}"), stop), Expect: calls(add("functions.add:0", "{}"))},
		{ID: "unreadable arguments", Body: events(piece(first, "add", `{a:1,}`), stop), Expect: invalid},
		{ID: "arguments not an object", Body: events(piece(first, "add", `[1]`), stop), Expect: invalid},
		{ID: "lone surrogate in arguments", Body: events(piece(first, "add", `{"a":"\ud83c"}`), stop), Expect: invalid},
		{ID: "bad bytes in arguments", Body: events(delta("\"tool_calls\":[{\"id\":\"a\",\"function\":{\"name\":\"add\",\"arguments\":\"{\\\"a\\\":\\\"\xff\\\"}\"}}]"), stop), Expect: invalid},
		{ID: "length before arguments", Body: events(piece(first, "add", ""), finish("length")), Expect: expectation{Code: fault.ModelStream}},
		{ID: "length in reasoning", Body: events(delta(`"reasoning":"r"`), finish("length")), Expect: expectation{Code: fault.Model}},
		{ID: "done without finish", Body: events(hello, "[DONE]"), Expect: expectation{Code: fault.ModelStream}},
		{ID: "mangled event", Body: events(hello, `{"choices":[{"del`, stop), Expect: expectation{Code: fault.ModelStream}},
		{ID: "error event in words", Body: events(hello) + "event: error\ndata: gone\n\n" + events(stop), Expect: expectation{Code: fault.Model}},
		{ID: "error after the finish", Body: events(hello, stop, `{"error":"gone"}`), Expect: expectation{Code: fault.Model}},
		{ID: "error as finish", Body: events(hello, finish("error")), Expect: expectation{Code: fault.ModelStream}},
		{ID: "filtered", Body: events(hello, finish("content_filter")), Expect: expectation{Code: fault.ModelRefusal}},
		{ID: "refusal", Body: events(delta(`"refusal":"No."`), stop), Expect: expectation{Code: fault.ModelRefusal}},
		{ID: "think block", Body: events(text("<th"), text("ink>\nr\n</thi"), text("nk>\n\nh"), text("i"), stop), Expect: expectation{Text: "hi", Reasoning: "r"}},
		{ID: "think block that the template opened", Body: events(text("r.</th"), text("ink>hi"), stop), Expect: expectation{Text: "hi", Reasoning: "r."}},
		{ID: "think block on lines of its own", Body: events(text("r\n</think>"), text("\n\n"), text("h"), text("i"), stop), Expect: expectation{Text: "hi", Reasoning: "r"}},
		{ID: "think block after reasoning", Body: events(delta(`"reasoning":"q"`), text("<think>r</think>hi"), stop), Expect: expectation{Text: "hi", Reasoning: "q\n\nr"}},
		{ID: "think block never closed", Body: events(text("<think>{}"), stop), Expect: expectation{Code: fault.ModelStream}},
		{ID: "think block cut by the limit", Body: events(text("<think>{}"), finish("length")), Expect: expectation{Code: fault.Model}},
		{ID: "think tag mentioned", Body: events(text("Use `</think>`.\n"), text("Bye"), stop), Expect: expectation{Text: "Use `</think>`.\nBye"}},
		{ID: "half a think tag", Body: events(text("<thi"), stop), Expect: expectation{Text: "<thi"}},
		{ID: "counts in place of a finish", Body: events(delta(`"reasoning_details":[{"type":"reasoning.text","text":"r"}]`), hello, `{"choices":[],"usage":{"prompt_tokens":3,"completion_tokens":2}}`, "[DONE]"), Expect: expectation{Text: "hi", Reasoning: "r", Usage: &wire.Usage{InputTokens: 3, OutputTokens: 2}}},
		{ID: "context full", Body: events(hello, finish("model_length")), Expect: expectation{Code: fault.ModelContextOverflow}},
		{ID: "overflow in the stream", Body: events(`{"error":{"message":"Context size has been exceeded."}}`), Expect: expectation{Code: fault.ModelContextOverflow}},
		{ID: "a web page", Body: "<html>Sign in</html>\n", Expect: expectation{Code: fault.ModelStream}},
	}
	for i := range cases {
		cases[i].Provider = "openai"
	}
	return cases
}

func otherCases() []streamCase {
	const (
		call      = `{"type":"function_call","id":"fc1","call_id":"a","name":"add","arguments":"{\"a\":1}"}`
		twin      = `{"type":"function_call","id":"fc2","call_id":"a","name":"add","arguments":"{\"a\":2}"}`
		message   = `{"type":"message","id":"m1","content":[{"type":"output_text","text":"hi"}]}`
		textDelta = `{"type":"response.output_text.delta","output_index":0,"item_id":"m1","delta":"hi"}`
		bareDelta = `{"type":"response.output_text.delta","delta":"hi"}`
		use       = `{"type":"content_block_start","index":0,"content_block":{"type":"tool_use","id":"a","name":"add","input":{}}}`
		said      = `{"candidates":[{"content":{"parts":[{"text":"hi"}]}}]}`
	)
	done := func(index, item string) string {
		return `{"type":"response.output_item.done",` + index + `"item":` + item + "}"
	}
	end := func(kind, members string) string {
		return `{"type":"response.` + kind + `","response":{` + members + "}}"
	}
	stop := func(reason string) string { return `{"type":"message_delta","delta":{"stop_reason":"` + reason + `"}}` }
	ended := func(reason string) string { return `{"candidates":[{"finishReason":"` + reason + `"}]}` }
	summary := func(index string) string {
		return `{"type":"response.reasoning_summary_text.delta","output_index":5,"summary_index":` + index + `,"delta":"r"}`
	}
	both := expectation{Text: "hi", Calls: []wire.ToolCall{add("a", `{"a":1}`)}}
	return []streamCase{
		{"told three times", "openai-responses", events(textDelta, done(`"output_index":0,`, message), done(`"output_index":1,`, call), end("completed", `"output":[`+message+","+call+"]")), both},
		{"told with no index", "openai-responses", events(bareDelta, done("", message), done("", call), end("completed", `"output":[`+message+","+call+"]")), both},
		{"final output empty", "openai-responses", events(textDelta, done(`"output_index":1,`, call), end("completed", `"output":[]`)), both},
		{"final output shorter", "openai-responses", events(textDelta, done(`"output_index":1,`, call), end("completed", `"output":[`+call+"]")), both},
		{"final output alone", "openai-responses", events(end("completed", `"output":[`+message+","+call+"]")), both},
		{"calls share an id", "openai-responses", events(done(`"output_index":0,`, call), done(`"output_index":1,`, twin), end("completed", `"output":[`+call+","+twin+"]")), calls(add("a", `{"a":1}`), add("", `{"a":2}`))},
		{"two messages", "openai-responses", events(textDelta, done(`"output_index":1,`, strings.Replace(message, "m1", "m2", 1)), end("completed", "")), expectation{Text: "hi\n\nhi"}},
		{"two summaries", "openai-responses", events(summary("0"), summary("0"), summary("1"), done("", message), end("completed", "")), expectation{Text: "hi", Reasoning: "rr\n\nr"}},
		{"incomplete text", "openai-responses", events(textDelta, end("incomplete", `"incomplete_details":{"reason":"max_output_tokens"}`)), expectation{Text: "hi"}},
		{"incomplete call", "openai-responses", events(end("incomplete", `"output":[{"type":"function_call","name":"add","status":"incomplete","arguments":"{}"}]`)), expectation{Code: fault.ModelStream}},
		{"never completed", "openai-responses", events(done(`"output_index":0,`, call)), expectation{Code: fault.ModelStream}},
		{"failed", "openai-responses", events(textDelta, end("failed", `"error":{"code":"rate_limit_exceeded","message":"Slow down."}`)), expectation{Code: fault.ModelRateLimit}},
		{"flat error", "openai-responses", events(`{"type":"error","code":"context_length_exceeded","message":"Too long."}`), expectation{Code: fault.ModelContextOverflow}},
		{"refusal item", "openai-responses", events(end("completed", `"output":[{"type":"message","content":[{"type":"refusal","refusal":"No."}]}]`)), expectation{Code: fault.ModelRefusal}},
		{"call without input", "anthropic", events(use, stop("tool_use")), calls(add("a", "{}"))},
		{"cut before input", "anthropic", events(use, stop("max_tokens")), expectation{Code: fault.ModelStream}},
		{"cut in a whole reply", "anthropic", `{"content":[{"type":"tool_use","id":"a","name":"add","input":{"a":1}}],"stop_reason":"max_tokens"}`, expectation{Code: fault.ModelStream}},
		{"stop without reason", "anthropic", events(use, `{"type":"message_stop"}`), expectation{Code: fault.ModelStream}},
		{"refusal reason", "anthropic", events(use, stop("refusal")), expectation{Code: fault.ModelRefusal}},
		{"all input cached after all", "anthropic", events(`{"type":"message_start","message":{"usage":{"input_tokens":15}}}`, use,
			`{"type":"message_delta","delta":{"stop_reason":"tool_use"},"usage":{"input_tokens":0,"cache_read_input_tokens":15,"output_tokens":7}}`),
			expectation{Calls: []wire.ToolCall{add("a", "{}")}, Usage: &wire.Usage{InputTokens: 15, OutputTokens: 7}}},
		{"paused", "anthropic", `{"content":[{"type":"text","text":"Searching."}],"stop_reason":"pause_turn"}`, expectation{Code: fault.ModelStream}},
		{"window full", "anthropic", events(use, stop("model_context_window_exceeded")), expectation{Code: fault.ModelContextOverflow}},
		{"to be continued", "gemini", events(said, ended("CONTINUATION")), expectation{Text: "hi"}},
		{"escalation", "gemini", events(said, ended("ESCALATION")), expectation{Code: fault.ModelRefusal}},
		{"max tokens", "gemini", events(said, ended("MAX_TOKENS")), expectation{Text: "hi"}},
		{"safety", "gemini", events(said, ended("SAFETY")), expectation{Code: fault.ModelRefusal}},
		{"bare error", "gemini", events(said) + `{"error":{"code":429,"message":"Slow down."}}` + "\n", expectation{Code: fault.ModelRateLimit}},
		{"bare error on many lines", "gemini", events(said) + "{\n  \"error\": {\n    \"code\": 429,\n    \"message\": \"Slow down.\"\n  }\n}\n", expectation{Code: fault.ModelRateLimit}},
		{"no finish", "gemini", events(said), expectation{Code: fault.ModelStream}},
	}
}
