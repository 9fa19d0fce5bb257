package core

import (
	"fmt"
	"slices"

	"github.com/libpraxo/libpraxo/core/compact"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/pii"
	"github.com/libpraxo/libpraxo/core/wire"
)

// lens turns a message of the history into the one that a model sees: redacted, and cut if it is a huge result.
type lens struct {
	redactors []*pii.Redactor
	maxResult int
}

// under gives the lens of a subagent, which hides what its parent's does too.
func (l *lens) under(parent *lens) *lens {
	if len(parent.redactors) == 0 {
		return l
	}
	return &lens{slices.Concat(parent.redactors, l.redactors), l.maxResult}
}

func (l *lens) see(e *wire.Entry) *wire.Entry {
	if len(l.redactors) == 0 && (len(e.Content) <= l.maxResult || e.Role != wire.Tool) {
		return e
	}
	return wire.Memoize(&e.Memo, l, func() *wire.Entry {
		seen := l.redact(e.Message)
		// Cut after redaction: half an address would no longer be recognised.
		if seen.Role == wire.Tool && len(seen.Content) > l.maxResult {
			seen.Content = cutResult(seen.Content, l.maxResult)
		}
		return &wire.Entry{Message: seen}
	})
}

func (l *lens) redact(m wire.Message) wire.Message {
	if m.Role == wire.Tool {
		m.Content = l.json(m.Content)
	} else {
		m.Content = l.text(m.Content)
	}
	// A provider keeps what is signed in its own data. A host may have signed the reasoning itself.
	if m.Provider == nil || m.Provider.Origin != wire.HostOrigin {
		m.Reasoning = l.text(m.Reasoning)
	}
	m.Summary = nil // a model sees it in the marker, redacted
	m.ContentBlocks = slices.Clone(m.ContentBlocks)
	for i := range m.ContentBlocks {
		m.ContentBlocks[i].Text = l.text(m.ContentBlocks[i].Text)
	}
	m.ToolCalls = slices.Clone(m.ToolCalls)
	for i := range m.ToolCalls {
		call := &m.ToolCalls[i]
		call.Arguments, call.Invalid = wire.JSON(l.json(string(call.Arguments))), l.text(call.Invalid)
	}
	return m
}

func (l *lens) text(text string) string {
	for _, r := range l.redactors {
		text = r.Text(text)
	}
	return text
}

// json redacts JSON text. A session from elsewhere may hold a result that is plain text.
func (l *lens) json(text string) string {
	for _, r := range l.redactors {
		if redacted, err := r.JSON(text); err == nil {
			text = redacted
		} else {
			text = r.Text(text)
		}
	}
	return text
}

// cutResult gives the start of a result as a JSON string, with a note that says so.
func cutResult(content string, limit int) string {
	if content[0] == '"' && jsontext.Check(content) == nil {
		if text := jsontext.Unquote(jsontext.Trim(content)); len(text) > limit {
			content = text
		} else {
			return content
		}
	}
	shown := compact.Cut(content, limit)
	return jsontext.Quote(fmt.Sprintf("%s\n[result truncated: %d of %d bytes shown]", shown, len(shown), len(content)))
}
