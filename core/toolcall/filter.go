package toolcall

import (
	"strings"

	"github.com/libpraxo/libpraxo/core/wire"
)

// rescanFactor bounds the cost of undecided text: it is read again only once it has grown by this fraction.
// Up to this many bytes are thus read again on every delta, and the total stays linear.
const rescanFactor = 32

// Filter keeps the markup of calls out of one streamed turn. However the turn is split, what Write and
// Finish give is, joined and trimmed, the text that Extract gives.
//
// Prose passes at once, unless it could be the start of a call. Whatever follows a call waits for the end of
// the turn, because a lone </think> could still make that call a draft, which belongs in the text.
type Filter struct {
	scanner  scanner
	text     strings.Builder
	released int
}

// NewFilter makes a filter for a turn that may call the tools.
func NewFilter(tools []wire.ToolSpec) *Filter {
	return &Filter{scanner: scanner{tools: tools, partial: true}}
}

// Write takes the next delta, and gives the text that is now known to be no markup.
func (f *Filter) Write(delta string) string {
	s := &f.scanner
	f.text.WriteString(delta)
	if grown, undecided := f.text.Len()-len(s.text), len(s.text)-s.pos; grown < undecided/rescanFactor {
		return ""
	}
	s.text = f.text.String()
	decided := s.scan()
	if len(s.markup) > 0 {
		decided = s.markup[0].start
	}
	from := f.released
	f.released = max(from, decided)
	return s.text[from:f.released]
}

// Held gives all that Write has held back, markup included. It stands in for Finish when a turn is to stay as it is.
func (f *Filter) Held() string { return f.text.String()[f.released:] }

// Finish ends the turn, and gives what was held back but is no call.
func (f *Filter) Finish() string {
	s := &f.scanner
	s.text, s.partial = f.text.String(), false
	s.scan()
	return s.prose(f.released)
}
