package rules

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/wire"
)

// Fact keeps a value from each call that it matches and that succeeds.
type Fact struct {
	Tool  string `json:"tool,omitempty"`
	When  string `json:"when,omitempty"`
	Value string `json:"value,omitempty"` // true by default
}

type fact struct {
	selector
	name  string
	value Expression // nil for true
}

func (b *builder) addFacts() {
	b.policy.tracking.Facts = slices.Sorted(maps.Keys(b.Facts))
	for _, name := range b.policy.tracking.Facts {
		given := b.Facts[name]
		b.place = fmt.Sprintf("facts[%q]", name)
		one := fact{selector: b.selector(given.Tool, "", given.When, Use{Condition: true, Result: true}), name: name}
		b.instantly(one.condition)
		one.value = b.instantly(b.expression(&one.selector, given.Value, Use{Result: true}))
		b.policy.facts = append(b.policy.facts, one)
	}
}

// feeds gives the facts that a call may add to.
func (p *policy) feeds(action *core.Action) (names []string) {
	for i := range p.facts {
		if named, _ := p.facts[i].named(action); named {
			names = joined(names, p.tracking.Facts[i:i+1])
		}
	}
	return names
}

// reads gives the facts that may be read for a call.
func (p *policy) reads(action *core.Action) (names []string) {
	for i := range p.readers {
		if named, _ := p.readers[i].named(action); named {
			names = joined(names, p.readers[i].facts)
		}
	}
	return names
}

// joined gives the names of both, and makes no copy while there is one list.
func joined(names, more []string) []string {
	if names == nil {
		return slices.Clip(more)
	}
	return append(names, more...)
}

var onlyTrue = []wire.JSON{"true"}

// Facts gives those that follow from a call that succeeded.
func (p *policy) Facts(action *core.Action, result wire.JSON) (facts []wire.Fact, unread error) {
	in := Input{Action: action, Result: unwrapped(result)}
	for i := range p.facts {
		f, values := &p.facts[i], onlyTrue
		matches, err := f.matches(in)
		if matches && f.value != nil {
			values, err = f.value.Values(in)
		}
		if err != nil {
			unread = errors.Join(unread, fmt.Errorf("the fact %q cannot be read from a call of tool %q: %.300s", f.name, action.Name, err))
		}
		for j := 0; j < len(values) && matches && err == nil; j++ {
			facts = append(facts, wire.Fact{Name: f.name, Value: values[j]})
		}
	}
	return facts, unread
}

// unwrapped gives the object or array that a text result holds, if it holds one. MCP servers send their JSON so.
func unwrapped(result wire.JSON) wire.JSON {
	if text := jsontext.Trim(string(result)); text[0] == '"' {
		if text = jsontext.Trim(jsontext.Unquote(text)); strings.IndexAny(text, "{[") == 0 && jsontext.Check(text) == nil {
			return wire.JSON(text)
		}
	}
	return result
}
