package core

import (
	"fmt"
	"slices"
	"strings"

	"github.com/libpraxo/libpraxo/core/compact"
	"github.com/libpraxo/libpraxo/core/wire"
)

// A summary may take this fraction of the context budget.
const summaryShare = 8

// summaryLabel stands between the marker and the summary.
const summaryLabel = "\nSummary of them:\n"

func (m *machine) summaryReserve() int {
	if !m.plan.Context.Summarize {
		return 0
	}
	return m.plan.Context.MaxTokens/summaryShare + len(summaryLabel)/4 + 2
}

func (m *machine) summaryBytes() int { return m.plan.Context.MaxTokens / summaryShare * 4 }

// shownSummary is cut after redaction: half an address would no longer be recognised.
func (m *machine) shownSummary() string {
	return compact.Cut(m.lens.text(m.summary.Text), m.summaryBytes())
}

// needsSummary reports whether messages were dropped that no summary covers.
func (m *machine) needsSummary() bool {
	if !m.plan.Context.Summarize || m.window.dropped == 0 {
		return false
	}
	if m.summary == nil {
		m.summary = &wire.Summary{}
		for i, e := range slices.Backward(m.base) {
			if e.Summary != nil && e.Summary.Covers > 0 && e.Summary.Covers <= i {
				m.summary = e.Summary
				break
			}
		}
	}
	return m.summary.Covers < m.window.position(m.window.cut)
}

// summaryRequest asks to fold the next dropped messages into the summary, as many as fit the budget at once.
func (m *machine) summaryRequest() (messages []*wire.Entry, covers int) {
	w := &m.window
	var text strings.Builder
	if m.summary.Text != "" {
		fmt.Fprintf(&text, "Summary so far:\n%s\n\nWhat followed:\n", m.shownSummary())
	}
	room := m.plan.Context.MaxTokens * 5 / 2 // five eighths of the budget, in bytes
	next := w.index(m.summary.Covers)
	for start := next; next < w.cut; next++ {
		line := transcript(&w.seen[next].Message)
		if len(line) > room && next > start {
			break
		}
		line = compact.Cut(line, room)
		room -= len(line)
		text.WriteString(line)
	}
	instruction := fmt.Sprintf("Summarise this conversation in at most %d words. Keep goals, facts, names, numbers and decisions.",
		max(m.summaryBytes()/7, 1))
	return wire.Entries(wire.Message{Role: wire.System, Content: instruction}, wire.Message{Role: wire.User, Content: text.String()}),
		max(w.position(next), m.summary.Covers+1)
}

func transcript(message *wire.Message) string {
	parts := []string{message.Role + ":", textOf(message)}
	for _, call := range message.ToolCalls {
		parts = append(parts, "calls", call.Name, string(call.Arguments))
	}
	return strings.Join(parts, " ") + "\n"
}

// marker gives the message that stands for the dropped ones, and whether it differs from the last request's.
func (m *machine) marker() (*wire.Entry, bool) {
	if m.window.dropped == 0 {
		return nil, false
	}
	message := compact.Marker(m.window.dropped)
	if m.plan.Context.Summarize && m.summary.Text != "" {
		message.Content += summaryLabel + m.shownSummary()
	}
	changed := m.lastMarker == nil || m.lastMarker.Content != message.Content
	if changed {
		m.lastMarker = &wire.Entry{Message: message}
	}
	return m.lastMarker, changed
}

// textOf gives a message's content, or else the text of its blocks.
func textOf(message *wire.Message) string {
	if message.Content != "" || len(message.ContentBlocks) == 0 {
		return message.Content
	}
	var text strings.Builder
	for _, block := range message.ContentBlocks {
		text.WriteString(block.Text)
	}
	return text.String()
}
