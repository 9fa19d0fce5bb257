package state

import (
	"cmp"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/internal/port"
	"github.com/libpraxo/libpraxo/core/internal/record"
	"github.com/libpraxo/libpraxo/core/wire"
)

// finalNote stands in the history for a result that is the answer. The answer follows it as the assistant's message,
// so a model reads it once, and only as the hooks on the output have left it.
const finalNote = `"Done. The result is the answer that follows."`

// Final is a result that is to be the answer, once the other calls of its turn have ended.
type Final struct {
	Result   *wire.Entry
	Subagent bool // one wrote it

	number int
	held   bool
	author author
}

// author is what is kept of a subagent that has answered.
type author struct {
	step                int // of its answer; 0 if there is none
	model, finishReason string
}

// Final gives the result that is to be the answer, or nil.
func (s *State) Final() *Final { return s.final }

// AnswerStep gives the step under which the answer is streamed. A final tool's comes after the step of its call.
func (s *State) AnswerStep() int {
	if s.added[len(s.added)-1].Final {
		return s.finalStep
	}
	return s.steps
}

// FinalNote gives what stands for a result that is the answer.
func FinalNote(result *wire.Entry) *wire.Entry {
	note := &wire.Entry{Message: result.Message}
	note.Content = finalNote
	return note
}

// IsFinalNote reports whether a message is a FinalNote with nothing else to show.
func IsFinalNote(e *wire.Entry) bool {
	return e.Role == wire.Tool && e.Content == finalNote && len(e.ContentBlocks) == 0
}

// noteAuthor tells the call of a subagent that has answered.
func (s *State) noteAuthor() {
	for i := range s.parent.calls {
		if c := &s.parent.calls[i]; c.Child == s {
			c.author = author{s.AnswerStep(), s.model, s.finishReason}
		}
	}
}

// keepFinal gives the message for a call's result, and keeps a result that is to be the answer.
func (s *State) keepFinal(c *Call, r *record.Result) *wire.Entry {
	if !r.Answers() {
		return r.Message
	}
	s.final = &Final{Result: r.Message, Subagent: c.author.step > 0, number: r.Number, held: r.Held, author: c.author}
	return FinalNote(r.Message)
}

func (s *State) takeFinal(r *record.Final) {
	by := s.final.author
	s.final, s.model, s.finalStep = nil, cmp.Or(by.model, s.model), s.steps+max(by.step, 1)
	if s.openTurn(r.Answer, cmp.Or(by.finishReason, wire.FinishStop)); r.Held {
		s.holdBack()
		s.hooked.due[port.OnOutput] = r.Hooks
	}
}

// dropFinal gives a call its result back, as the run has ended before that became the answer.
func (s *State) dropFinal(end *fault.Error) {
	if f := s.final; f != nil && end != nil {
		at := len(s.added) - len(s.calls) + f.number - 1
		if s.final, s.added[at] = nil, f.Result; f.held {
			s.added[at] = Withheld(f.Result.ToolID, end)
		}
	}
}
