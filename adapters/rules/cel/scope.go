package cel

import (
	"slices"
	"sync"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/interpreter"

	"github.com/libpraxo/libpraxo/adapters/rules"
	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/jsontext"
)

var sessionFields = [...]string{"id", "tenantId", "workspaceId"}

// scope holds the variables of one evaluation. Nothing is decoded until the condition reads it.
type scope struct {
	in                               rules.Input
	factNames                        []string
	args, attributes, session, facts object
	factLists                        []factList
	labels                           labelList
	result                           ref.Val
	// unreadable is a value that could not be decoded. It fails the evaluation, because the library's
	// comparisons of lists and maps would pass over an error among their items.
	unreadable error
	// values is how many more items and members may be listed, which bounds the memory.
	values uint64
}

var scopes = sync.Pool{New: func() any { return new(scope) }}

func newScope(in rules.Input, e *expression) *scope {
	s := scopes.Get().(*scope)
	s.in, s.factNames, s.values = in, e.facts, e.costLimit
	s.args.scope, s.args.raw = s, string(in.Arguments)
	s.attributes.scope, s.attributes.raw = s, string(in.Attributes)
	return s
}

func (s *scope) release() {
	s.args.reset()
	s.attributes.reset()
	s.session.reset()
	s.facts.reset()
	clear(s.factLists)
	s.in, s.result, s.unreadable, s.factLists = rules.Input{}, nil, nil, s.factLists[:0]
	scopes.Put(s)
}

// ResolveName implements interpreter.Activation.
func (s *scope) ResolveName(name string) (any, bool) {
	switch name {
	case "args":
		return &s.args, true
	case "attributes":
		return &s.attributes, true
	case "tool":
		if s.in.Type == core.ActionGenerate {
			return types.String(""), true
		}
		return types.String(s.in.Name), true
	case "model":
		return types.String(s.in.Model), true
	case "agent":
		return types.String(s.in.Agent), true
	case "risk":
		return types.String(s.in.Risk), true
	case "labels":
		if s.labels.Lister == nil || !slices.Equal(s.labels.labels, s.in.Labels) { // they seldom change, so the next evaluation may use them
			s.labels = labelList{types.NewStringList(types.DefaultTypeAdapter, s.in.Labels), s.in.Labels}
		}
		return &s.labels, true
	case "facts":
		if !s.facts.listed {
			s.facts.listed, s.factLists = true, slices.Grow(s.factLists, len(s.factNames))[:len(s.factNames)]
			for i, name := range s.factNames {
				s.factLists[i] = factList{scope: s, name: name}
				s.facts.add(member{key: name, value: &s.factLists[i]})
			}
		}
		return &s.facts, true
	case "result":
		if s.result == nil {
			s.result = s.decode(jsontext.Trim(string(s.in.Result)))
		}
		return s.result, true
	case "session":
		if session := s.in.Session; !s.session.listed {
			s.session.listed = true
			for i, value := range [...]string{session.ID, session.TenantID, session.WorkspaceID} {
				s.session.add(member{key: sessionFields[i], value: types.String(value)})
			}
		}
		return &s.session, true
	}
	return nil, false
}

// Parent implements interpreter.Activation.
func (*scope) Parent() interpreter.Activation { return nil }

// decode turns checked JSON into a value, leaving the members of its objects for later.
func (s *scope) decode(raw string) ref.Val {
	switch raw[0] {
	case '{':
		return &object{scope: s, raw: raw}
	case '[':
		var items []ref.Val
		for item := range jsontext.Elements(raw) {
			s.count()
			items = append(items, s.decode(item))
		}
		return types.NewRefValList(types.DefaultTypeAdapter, items)
	case '"':
		return types.String(jsontext.Unquote(raw))
	case 't', 'f':
		return types.Bool(raw == "true")
	case 'n':
		return types.NullValue
	}
	number, err := parseNumber(raw)
	if err != nil {
		s.unreadable = err
		return types.WrapErr(err)
	}
	return number
}

// count takes note of one more item or member.
func (s *scope) count() {
	if s.values == 0 {
		abort()
	}
	s.values--
}
