package toolcall

// mistral reads [TOOL_CALLS] and then a JSON array, or name[CALL_ID]id[ARGS]{…}. Older models write no id,
// and servers that drop special tokens leave no [ARGS].
func (s *scanner) mistral() {
	if !s.eat("[TOOL_CALLS]") {
		return
	}
	s.space()
	s.first(s.taggedJSON, func() {
		name := s.name()
		if name == "" {
			return
		}
		if s.eat("[CALL_ID]") {
			s.name()
		}
		if s.at("{") || s.next("[ARGS]") || s.declared(name) {
			s.addJSON(name, ordinary)
		}
	})
}
