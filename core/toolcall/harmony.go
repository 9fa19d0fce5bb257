package toolcall

import "strings"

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
