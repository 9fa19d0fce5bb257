// Package prompt turns a history into a model's request: it redacts, fits the context budget, and asks for summaries.
package prompt

import (
	"fmt"
	"slices"

	"github.com/libpraxo/libpraxo/core/compact"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/media"
	"github.com/libpraxo/libpraxo/core/pii"
	"github.com/libpraxo/libpraxo/core/wire"
)

// View turns a message of the history into the one that a model sees.
type View struct {
	Redactors []*pii.Redactor
	MaxResult int        // bytes; a longer result is cut
	Bookmarks bool       // the note on a cut result says where to read on
	Restores  []*Restore // of those redactors that give each value its own marker

	salted salted
	made   any // of a subagent's or a session's view: what from
}

// under names a view that is made anew for each run: another view's key, with a parent's key or a salt.
type under struct{ view, with any }

// key names the view in a message's memo. Later runs of the session share it.
func (v *View) key() any {
	if v.made != nil {
		return v.made
	}
	return v
}

// Under gives the view of a subagent, which hides what its parent's does too.
func (v *View) Under(parent *View) *View {
	if len(parent.Redactors) == 0 {
		return v
	}
	if len(v.Redactors) == 0 && v.MaxResult == parent.MaxResult && v.Bookmarks == parent.Bookmarks {
		return parent.unsalted()
	}
	return &View{Redactors: slices.Concat(parent.Redactors, v.Redactors), MaxResult: v.MaxResult, Restores: slices.Concat(parent.Restores, v.Restores),
		Bookmarks: v.Bookmarks, made: under{v.key(), parent.unsalted().key()}}
}

// Entry gives a message as a model sees it. That is worked out once.
func (v *View) Entry(e *wire.Entry) *wire.Entry {
	if len(v.Redactors) == 0 && (!isResult(&e.Message) || len(e.Content) <= v.MaxResult && e.EditedArguments == "") {
		return e
	}
	return wire.Memoize(&e.Memo, v.key(), func() *wire.Entry { return v.shorten(v.Redact(e.Message), v.MaxResult) })
}

// isResult reports whether a message has what a tool gave, as its result or as the answer.
func isResult(m *wire.Message) bool {
	return m.Role == wire.Tool || m.Role == wire.Assistant && m.Final
}

// shorten cuts a result to limit bytes, and says in it what an approver changed. The message is redacted already:
// half an address would no longer be recognised.
func (v *View) shorten(m wire.Message, limit int) *wire.Entry {
	if isResult(&m) && len(m.Content) > limit {
		m.Content = v.cutResult(&m, limit)
	}
	if m.Role == wire.Tool && m.EditedArguments != "" {
		if jsontext.Check(m.Content) != nil {
			m.Content = jsontext.Quote(m.Content)
		}
		m.Content = string(wire.Open(nil).String("note", "an approver replaced the arguments of this call with these").
			Raw("arguments", m.EditedArguments).Raw("result", wire.JSON(m.Content)).JSON())
	}
	m.EditedArguments = ""
	return &wire.Entry{Message: m}
}

// Redact hides personal data in all that a model can read of a message.
func (v *View) Redact(m wire.Message) wire.Message {
	if v.salted.salt == "" {
		return v.redact(m)
	}
	hidden := slices.Clip(m.Hidden)
	m = v.unique(func(marker, value string) { hidden = append(hidden, wire.Hidden{Marker: marker, Value: value}) }).redact(m)
	m.Hidden = hidden
	return m
}

func (v *View) redact(m wire.Message) wire.Message {
	if len(v.Redactors) > 0 {
		m.Content, m.EditedArguments = Hide(m.Content, m.Hidden), wire.JSON(Hide(string(m.EditedArguments), m.Hidden))
	}
	if m.Role == wire.Tool {
		m.Content = v.JSON(m.Content)
	} else {
		m.Content = v.Text(m.Content)
	}
	// A provider keeps what is signed in its own data. A host may have signed the reasoning itself.
	if m.Provider == nil || m.Provider.Origin != wire.HostOrigin {
		m.Reasoning = v.Text(m.Reasoning)
	}
	m.Summary = nil // a model sees it in the marker, redacted
	m.EditedArguments = wire.JSON(v.JSON(string(m.EditedArguments)))
	m.ContentBlocks = slices.Clone(m.ContentBlocks)
	for i, block := range m.ContentBlocks {
		m.ContentBlocks[i] = v.block(block, m.Hidden)
	}
	m.ToolCalls = slices.Clone(m.ToolCalls)
	for i := range m.ToolCalls {
		call := &m.ToolCalls[i]
		call.Arguments, call.Invalid = wire.JSON(v.JSON(string(call.Arguments))), v.Text(call.Invalid)
	}
	return m
}

// block redacts a block's text and name. A text file becomes its text, since Base64 would hide it from the rules.
func (v *View) block(block wire.ContentBlock, hidden []wire.Hidden) wire.ContentBlock {
	if len(v.Redactors) == 0 {
		return block
	}
	if content := media.Of(block); content.Kind == media.TextFile {
		block = wire.ContentBlock{Type: "text", Text: content.Text}
	}
	block.Text, block.Name = v.Text(Hide(block.Text, hidden)), v.Text(Hide(block.Name, hidden))
	return block
}

// Text redacts plain text.
func (v *View) Text(text string) string {
	if v.salted.salt != "" {
		v = v.unique(nil)
	}
	for _, r := range v.Redactors {
		text = r.Text(text)
	}
	return text
}

// JSON redacts JSON text. A session from elsewhere may hold a result that is plain text.
func (v *View) JSON(text string) string {
	if v.salted.salt != "" {
		v = v.unique(nil)
	}
	for _, r := range v.Redactors {
		if text == "" {
			break
		}
		if redacted, err := r.JSON(text); err == nil {
			text = redacted
		} else {
			text = r.Text(text)
		}
	}
	return text
}

// Marker gives a redaction marker that a call's arguments hold, or "".
func (v *View) Marker(arguments wire.JSON) string {
	for _, r := range v.Redactors {
		if marker := r.Marker(string(arguments)); marker != "" {
			return marker
		}
	}
	return ""
}

// cutResult gives the start of a result as a JSON string, with a note that says so.
func (v *View) cutResult(m *wire.Message, limit int) string {
	text, marked := ResultText(m.Content), v.Bookmarks && m.Role == wire.Tool
	if len(text) <= limit || marked && len(text)-longestNote <= limit { // so a part that was read on, with its note, stays whole
		return m.Content
	}
	shown, then := compact.Cut(text, limit), ""
	if marked {
		then = "; " + Bookmark{Checksum(m.ToolID), Checksum(text), len(shown)}.Invitation()
	}
	return jsontext.Quote(fmt.Sprintf("%s\n[result truncated: %d of %d bytes shown%s]", shown, len(shown), len(text), then))
}
