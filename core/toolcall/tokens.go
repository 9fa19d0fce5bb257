package toolcall

import (
	"strconv"
	"strings"
)

// This file has the formats that mark a call with a model's special tokens.

// maxHeaderParts is more than any header has. It bounds what a stream holds back.
const maxHeaderParts = 16

// harmony reads a gpt-oss message's header. One with a recipient begins a call, on whichever channel;
// a message without one is reasoning or prose, whatever it holds.
func (s *scanner) harmony() {
	// The prompt ends in <|start|>assistant, so a reply may begin in the middle of a header.
	if !s.at("<|start|>") && !s.at("<|channel|>") && !s.at("to=functions.") && !s.at(" to=functions.") {
		return
	}
	var recipient string
	for parts := 0; !s.next("<|message|>"); parts++ {
		switch {
		case parts == maxHeaderParts:
			return
		case s.eat("to="):
			recipient = s.name()
		case parts > 0 && s.at("<|start|>"):
			return
		case s.eat("<|start|>", "<|channel|>", "<|constrain|>"):
		case s.name() == "":
			return
		}
	}
	name, isFunction := strings.CutPrefix(recipient, "functions.")
	// Other recipients are the roles, and built-in tools of which some take code and not JSON.
	if isFunction || s.tool(name) != nil || isDotted(name) && s.ahead(func() bool { return s.next("{") }) {
		if s.addEmpty(name, "<|call|>", ordinary) || s.addJSON(name, ordinary) {
			s.closers("<|call|>", "<|end|>", "<|return|>")
		}
	} else {
		s.region = region{closer: "<|end|>"}
	}
}

// llama reads what follows Llama 3's <|python_tag|> or Llama 4's <|python_start|>, and the like tokens of
// LFM2 and Granite 3.
func (s *scanner) llama() {
	if !s.eat("<|python_tag|>", "<|python_start|>", "<|tool_call_start|>", "<|tool_call|>") {
		return
	}
	s.list(func() { s.first(s.taggedJSON, s.pythonic, s.builtIn, s.element) })
	s.closers("<|python_end|>", "<|tool_call_end|>")
}

// builtIn reads name.call(key=value, …), in which Llama 3.1 calls the tools that it was trained on.
func (s *scanner) builtIn() {
	start := s.pos
	if name, ok := strings.CutSuffix(s.name(), ".call"); ok {
		s.addKeywords(name)
	} else {
		s.pos = start
	}
}

// mistral reads [TOOL_CALLS] and then a JSON array, or name[CALL_ID]id[ARGS]{…}. Older models write no id,
// and servers that drop special tokens leave no [ARGS].
func (s *scanner) mistral() {
	if !s.eat("[TOOL_CALLS]") {
		return
	}
	if s.space(); s.atJSON() {
		s.jsonCalls(tagged)
	} else if name := s.name(); name != "" {
		if s.eat("[CALL_ID]") {
			s.name()
		}
		if s.at("{") || s.next("[ARGS]") || s.declared(name) {
			s.addJSON(name, ordinary)
		}
	}
}

// gemma reads Gemma 4's <|tool_call>call:name{key:value,…}<tool_call|>.
func (s *scanner) gemma() {
	if !s.eat("<|tool_call>") || !s.next("call:") {
		return
	}
	name := s.name()
	if !s.at("{") {
		return
	}
	if input, ok := s.literal(gemmaSyntax); ok && s.add(Call{Name: name, Input: input}, ordinary) {
		s.closers("<tool_call|>", "<|tool_response>")
	}
}

const kimiCall = "<|tool_call_begin|>"

// KimiID gives the id under which Kimi K2 expects the nth call of a conversation, counted from 0.
// It reads a tool's name from the id, and imitates other formats if it is shown them.
func KimiID(name string, n int) string {
	return "functions." + name + ":" + strconv.Itoa(n)
}

// kimi reads the calls of Kimi K2, in their section or without it.
func (s *scanner) kimi() {
	if s.eat("<|tool_calls_section_begin|>", "<|tool_call_section_begin|>") || s.at(kimiCall) {
		s.list(s.kimiCall)
		s.closers("<|tool_calls_section_end|>", "<|tool_call_section_end|>")
	}
}

func (s *scanner) kimiCall() {
	if !s.eat(kimiCall) {
		return
	}
	name := strings.TrimPrefix(s.nextName(), "functions.")
	if colon := strings.LastIndexByte(name, ':'); colon >= 0 && strings.Trim(name[colon+1:], "0123456789") == "" {
		name = name[:colon]
	}
	s.next("<|tool_call_argument_begin|>")
	if s.addEmpty(name, "<|tool_call_end|>", kimiStyle) || s.addJSON(name, kimiStyle) {
		s.closers("<|tool_call_end|>")
	}
}

// deepSeek reads the calls of DeepSeek V3, R1 and V3.1, in their section or without it.
func (s *scanner) deepSeek() {
	// The distilled R1 models misspell the section's opener.
	if s.eat("<｜tool▁calls▁begin｜>", "<｜tool_calls_begin｜>", "<｜tool calls begin｜>", "<｜tool▁calls｜>",
		`<｜tool\_calls\_begin｜>`) || s.at(deepSeekCall) {
		s.list(s.deepSeekCall)
		s.closers("<｜tool▁calls▁end｜>")
	}
}

const deepSeekCall = "<｜tool▁call▁begin｜>"

// deepSeekCall reads function<sep>name and a JSON fence, or since V3.1 name<sep>{…}.
func (s *scanner) deepSeekCall() {
	if !s.eat(deepSeekCall) {
		return
	}
	name := s.nextName()
	if !s.next("<｜tool▁sep｜>") {
		return
	}
	if s.space(); name == "function" && !s.at("{") {
		name = s.name()
	}
	if !s.addEmpty(name, "<｜tool▁call▁end｜>", ordinary) {
		if fenced := s.next("```json", "```"); s.addJSON(name, ordinary) && fenced {
			s.extend(func() bool { return s.eat("```") })
		}
	}
	s.closers("<｜tool▁call▁end｜>")
}
