package toolcall

import (
	"strconv"
	"strings"
)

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
	s.space()
	name := strings.TrimPrefix(s.name(), "functions.")
	if colon := strings.LastIndexByte(name, ':'); colon >= 0 && strings.Trim(name[colon+1:], "0123456789") == "" {
		name = name[:colon]
	}
	s.next("<|tool_call_argument_begin|>")
	if s.addEmpty(name, "<|tool_call_end|>", kimiStyle) || s.addJSON(name, kimiStyle) {
		s.closers("<|tool_call_end|>")
	}
}
