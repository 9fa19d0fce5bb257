package openai

import (
	"cmp"
	"strings"

	"github.com/libpraxo/libpraxo/core/wire"
	"github.com/libpraxo/libpraxo/internal/provider"
)

// callJoiner works out which call each fragment of a stream belongs to. Neither index nor id can be
// trusted: servers leave them out, repeat them across calls, and change them within one.
type callJoiner struct {
	turn  *provider.Turn
	whole bool // the reply is not streamed, so each fragment is a call

	calls map[callKey]*provider.Call // the latest with an index, and with an index and id
	last  *provider.Call
	// renamed is a finished call whose name came again alone. The next arguments tell whether that began a call.
	renamed   *provider.Call
	renamedID string
}

type callKey struct {
	index provider.Value
	id    string
}

// fragment is an element of "tool_calls".
type fragment struct {
	callKey
	name             string
	arguments, extra provider.Value
}

// text gives the fragment's arguments, whether they came as a string or as a value.
func (f fragment) text() string { return cmp.Or(f.arguments.Text(), string(f.arguments)) }

func (j *callJoiner) add(element provider.Fields) {
	f, function := fragment{extra: element.Get("extra_content")}, element.Get("function")
	f.index, f.id = element.Get("index"), element.Get("id").Text()
	f.name, f.arguments = function.Get("name").Text(), function.Get("arguments")
	if f.arguments == `""` {
		f.arguments = ""
	}
	if f.id == "" && f.name == "" && f.arguments == "" && f.extra == "" {
		return
	}
	call := j.find(f)
	switch {
	case call == nil || j.begins(call, f):
		if call != nil {
			f.name = cmp.Or(f.name, call.Name)
		}
		call = j.open(f)
	case f.name == call.Name && f.arguments == "" && call.Finished():
		j.renamed, j.renamedID = call, f.id
	case call.Finished() && provider.StartsObject(f.arguments) && call.Text() == f.text():
		f.arguments = "" // the whole call, sent once more
	case f.name != call.Name:
		call.Name += f.name
		j.turn.Charge(len(f.name))
	}
	call.ID = cmp.Or(call.ID, f.id)
	j.turn.AddArguments(call, f.arguments)
	if f.extra != "" {
		call.Extra = wire.JSON(`{"extra_content":` + f.extra + "}")
		j.turn.Charge(len(f.extra))
	}
	j.last = call
}

// find gives the call that a fragment may continue, or nil.
func (j *callJoiner) find(f fragment) *provider.Call {
	if j.whole {
		return nil
	}
	if call := j.calls[f.callKey]; call != nil && f.callKey != (callKey{}) {
		return call
	}
	if f.index == "" {
		return j.last
	}
	if call := j.calls[callKey{index: f.index}]; call != nil {
		return call
	}
	if j.last != nil && f.name == "" && (f.id == "" || f.id == j.last.ID) && !j.last.Finished() { // the index counts fragments
		return j.last
	}
	return nil
}

// begins reports whether a fragment begins a call of its own, although it has the place of another.
func (j *callJoiner) begins(call *provider.Call, f fragment) bool {
	if f.name == "" && call == j.renamed {
		f.name, f.id = call.Name, j.renamedID
	}
	restarts := provider.StartsObject(f.arguments)
	switch {
	case f.name == "" || call.Name == "":
		return false
	case f.id == "" || call.ID == "" || f.id == call.ID:
		if f.name != call.Name { // it may be the rest of the name
			return call.Text() != "" || j.turn.Declared(call.Name) && !j.turn.Declared(call.Name+f.name)
		}
		return call.Finished() && restarts && (f.id == "" || call.Text() != "{}" && call.Text() != f.text())
	case f.name != call.Name || f.arguments == "" || call.Finished() || restarts && f.index == "":
		return true
	}
	// Only the id is new. That is another call if it comes whole, after one that needed no arguments.
	return !call.Unfinished() && restarts && strings.HasSuffix(f.text(), "}")
}

func (j *callJoiner) open(f fragment) *provider.Call {
	call := j.turn.OpenCall(f.id, f.name)
	if !j.whole {
		if j.calls == nil {
			j.calls = map[callKey]*provider.Call{}
		}
		j.calls[f.callKey], j.calls[callKey{index: f.index}], j.calls[callKey{id: f.id}] = call, call, call
		j.turn.Charge(len(f.index))
	}
	return call
}
