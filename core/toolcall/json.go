package toolcall

import (
	"slices"
	"strings"

	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/wire"
)

// framing says whether markup has announced a call. Without it, JSON is more likely an answer than a call.
type framing bool

const (
	tagged   framing = true
	untagged framing = false
)

// callKeys are the keys that an untagged call may have.
var callKeys = []string{
	"name", "arguments", "parameters", "input", "args", "type", "id", "index", "function", "tool_call", "tool_calls",
	"operation", "resource", "risk", "reason", "idempotency_key", "call_id",
}

// bareJSON reads {"name": …, "arguments": …}, or an array of them, with no markup around it.
func (s *scanner) bareJSON() {
	if s.atJSON() {
		s.list(s.untaggedJSON)
		// Models often leave out the opener of the section, and still close it.
		s.extend(s.eatSectionEnd)
	}
}

func (s *scanner) untaggedJSON() {
	if !s.atJSON() {
		return
	}
	// An answer in JSON can be streamed as soon as its first key gives it away.
	if !s.anyName && s.end == s.start {
		s.plain = s.ahead(func() bool {
			s.eat("[")
			s.next("{")
			s.space()
			key, ok := s.jsonString()
			return ok && !slices.Contains(callKeys, key)
		})
	}
	if s.plain {
		s.literal(jsonSyntax)
	} else {
		s.jsonCalls(untagged)
	}
}

// wholeJSON reads a JSON value, unless what follows shows that a stray brace ended it early.
func (s *scanner) wholeJSON() (wire.JSON, bool) {
	value, ok := s.literal(jsonSyntax)
	return value, ok && !s.ahead(func() bool { return s.next("}") || s.eat(",") && s.next(`"`) })
}

// atJSON reports whether an object with a key comes next, alone or first in an array.
func (s *scanner) atJSON() bool {
	return s.ahead(func() bool {
		return (s.eat("{") || s.eat("[") && s.next("{")) && s.next(`"`)
	})
}

// taggedJSON reads JSON calls that markup has announced.
func (s *scanner) taggedJSON() {
	if s.atJSON() {
		s.jsonCalls(tagged)
	}
}

// jsonCalls reads one value. If it holds several calls, all of them count or none does.
func (s *scanner) jsonCalls(framing framing) {
	value, ok := s.wholeJSON()
	calls, end := len(s.calls), s.end
	if ok && !s.addEnvelopes(string(value), framing, true) {
		s.calls, s.end = s.calls[:calls], end
	}
}

// addEnvelopes adds the call that a value is, or the calls that it lists.
func (s *scanner) addEnvelopes(value string, framing framing, outermost bool) bool {
	if value[0] != '[' {
		return s.addEnvelope(value, framing, outermost)
	}
	for element := range jsontext.Elements(value) {
		if !s.addEnvelope(element, framing, false) {
			return false
		}
	}
	return value != "[]"
}

func (s *scanner) addEnvelope(object string, framing framing, outermost bool) bool {
	e := readEnvelope(object)
	if e.Name == "" && outermost && e.calls != "" && !e.foreign {
		return s.addEnvelopes(e.calls, framing, false)
	}
	if e.Name == "" && strings.HasPrefix(e.function, "{") {
		e = readEnvelope(e.function)
	}
	// Servers for gpt-oss may leave a Harmony token on the end of a name.
	if name, _, leaked := strings.Cut(e.Name, "<|"); leaked && s.declared(name) {
		e.Name = name
	}
	if framing == untagged && !s.meantAsCall(&e) {
		return false
	}
	ok := true
	switch {
	case e.Input == "" || e.Input == "null" || e.Input == `""`:
		e.Input = "{}"
	case e.Input[0] == '"':
		e.Input, ok = wholeLiteral(jsontext.Unquote(string(e.Input)), jsonSyntax)
	}
	return ok && s.add(e.Call, ordinary)
}

// meantAsCall tells an untagged call from an answer that has a name, and from a tool's definition.
func (s *scanner) meantAsCall(e *envelope) bool {
	if !s.declared(e.Name) {
		return false
	}
	switch e.inputKey {
	case "":
		required, _ := member(s.schema(e.Name), "required").([]any)
		return !e.foreign && len(required) == 0
	case "parameters":
		return !e.foreign && (!isSchema(string(e.Input)) || s.property(e.Name, "properties") != nil)
	}
	return !e.foreign || s.anyName
}

func isSchema(value string) bool {
	var typed, described bool
	for key, value := range jsontext.Members(value) {
		typed = typed || key == "type" && value == `"object"`
		described = described || key == "properties" && value[0] == '{'
	}
	return typed && described
}

// envelope is a JSON object that may be a call.
type envelope struct {
	Call
	inputKey        string
	function, calls string // the values under which OpenAI's formats nest a call, and a list of them
	foreign         bool   // it has a key that no call has
}

func readEnvelope(object string) (e envelope) {
	for key, value := range jsontext.Members(object) {
		switch key {
		case "arguments", "parameters", "input", "args":
			e.inputKey, e.Input = key, wire.JSON(value)
		case "function":
			e.function = value
		case "tool_call", "tool_calls":
			e.calls = value
		case "name":
			e.Name = jsontext.Unquote(value)
		case "operation":
			e.Operation = jsontext.Unquote(value)
		case "resource":
			e.Resource = jsontext.Unquote(value)
		case "risk":
			e.Risk = jsontext.Unquote(value)
		case "reason":
			e.Reason = jsontext.Unquote(value)
		case "idempotency_key":
			e.IdempotencyKey = jsontext.Unquote(value)
		default:
			e.foreign = e.foreign || !slices.Contains(callKeys, key)
		}
	}
	return e
}
