package prompt

import (
	"fmt"
	"slices"
	"strings"

	"github.com/libpraxo/libpraxo/core/compact"
	"github.com/libpraxo/libpraxo/core/media"
	"github.com/libpraxo/libpraxo/core/wire"
)

// A summary may take this fraction of the context budget.
const summaryShare = 8

// summaryLabel stands between the marker and the summary.
const summaryLabel = "\nSummary of them:\n"

func (w *Window) summaryBytes() int { return w.budget / summaryShare * compact.BytesPerToken }

// Summary gives the summary in force: the run's own, which may be nil, or else the last that its session holds.
func (w *Window) Summary(own *wire.Summary) wire.Summary {
	if own != nil {
		return *own
	}
	for i, e := range slices.Backward(w.History) {
		if e.Summary != nil && e.Summary.Covers > 0 && e.Summary.Covers <= i {
			return *e.Summary
		}
	}
	return wire.Summary{}
}

// shownSummary is cut after redaction: half an address would no longer be recognised.
func (w *Window) shownSummary(own *wire.Summary) string {
	return compact.Cut(w.View.Text(w.Summary(own).Text), w.summaryBytes())
}

// NeedsSummary reports whether messages were dropped that no summary covers.
func (w *Window) NeedsSummary(own *wire.Summary) bool {
	return w.Summarize && w.dropped > 0 && w.Summary(own).Covers < w.position(w.cut)
}

// SummaryRequest asks to fold the next dropped messages into the summary, as many as fit the budget at once.
func (w *Window) SummaryRequest(own *wire.Summary) (messages []*wire.Entry, covers int) {
	var text strings.Builder
	if shown := w.shownSummary(own); shown != "" {
		fmt.Fprintf(&text, "Summary so far:\n%s\n\nWhat followed:\n", shown)
	}
	room := w.budget * 5 / 2 // five eighths of the budget, in bytes
	covers = w.Summary(own).Covers
	next := w.index(covers)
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
		max(w.summaryBytes()/7, 1))
	w.sent = 0
	return wire.Entries(wire.Message{Role: wire.System, Content: instruction}, wire.Message{Role: wire.User, Content: text.String()}),
		max(w.position(next), covers+1)
}

func transcript(message *wire.Message) string {
	parts := []string{message.Role + ":", message.Content}
	for _, block := range message.ContentBlocks {
		if content := media.Of(block); content.Kind == media.Text || content.Kind == media.TextFile {
			parts = append(parts, content.Text)
		} else {
			parts = append(parts, content.Text+content.Mention())
		}
	}
	for _, call := range message.ToolCalls {
		parts = append(parts, "calls", call.Name, string(call.Arguments))
	}
	return strings.Join(parts, " ") + "\n"
}

// newMarker gives the message that stands for the dropped ones.
func (w *Window) newMarker(own *wire.Summary) wire.Message {
	marker := compact.Marker(w.dropped)
	if !w.Summarize {
		return marker
	}
	if shown := w.shownSummary(own); shown != "" {
		marker.Content += summaryLabel + shown
	}
	return marker
}

// position gives the place of seen[i] in the session, which has no system prompt and no notes.
func (w *Window) position(i int) int {
	return i - w.first - min(max(i-w.first-len(w.History), 0), len(w.Notes))
}

// index is the inverse of position.
func (w *Window) index(position int) int {
	if position >= len(w.History) {
		position += len(w.Notes)
	}
	return position + w.first
}
