package state

import (
	"slices"
	"sort"

	"github.com/libpraxo/libpraxo/core/internal/port"
	"github.com/libpraxo/libpraxo/core/internal/record"
	"github.com/libpraxo/libpraxo/core/journal"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/wire"
)

// inbox has the messages that were sent to a running agent, until a turn of the model has followed them. It is nil
// in a run that was sent none.
type inbox struct {
	count   int      // of all that were sent
	waiting []Sent   // to join the history, in order
	joined  []string // as they were sent; they are the last of the added messages
	shift   int      // see StepShift
}

// Sent is a message that has yet to join the history.
type Sent struct {
	Number   int
	Text     string // as the hooks have left it so far
	Hooked   int    // how many have answered on it
	HooksDue int    // and how many must
	original string
}

// SentCount gives how many messages the run was sent.
func (s *State) SentCount() int {
	if s.inbox == nil {
		return 0
	}
	return s.inbox.count
}

// Waiting gives the messages that have yet to join the history. The caller must not change them.
func (s *State) Waiting() []Sent {
	if s.inbox == nil {
		return nil
	}
	return s.inbox.waiting
}

// Joined gives how many sent messages have joined the history since the model's last turn.
func (s *State) Joined() int {
	if s.inbox == nil {
		return 0
	}
	return len(s.inbox.joined)
}

// Unhooked gives the first waiting message that fewer than so many hooks have passed, or nil.
func (s *State) Unhooked(hooks int) *Sent {
	waiting := s.Waiting() // they meet the hooks in order, so none has passed more than one before it
	if i := sort.Search(len(waiting), func(i int) bool { return waiting[i].Hooked < hooks }); i < len(waiting) {
		return new(waiting[i])
	}
	return nil
}

// Unanswered gives, as they were sent, the messages that no turn has followed and no hook has blocked.
func (s *State) Unanswered() []string {
	if s.inbox == nil {
		return nil
	}
	texts := slices.Clone(s.inbox.joined)
	for _, sent := range s.inbox.waiting {
		texts = append(texts, sent.original)
	}
	return texts
}

// StepShift gives how many steps the text of final tools has been streamed under, where the run went on after them.
func (s *State) StepShift() int {
	if s.inbox == nil {
		return 0
	}
	return s.inbox.shift
}

func (s *State) takeSent(r *record.Sent) {
	if s.inbox == nil {
		s.inbox = new(inbox)
	}
	s.inbox.count++
	s.inbox.waiting = append(s.inbox.waiting, Sent{Number: r.Number, Text: r.Text, HooksDue: r.Hooks, original: r.Text})
}

func (b *inbox) find(number int) (int, bool) {
	return slices.BinarySearchFunc(b.waiting, number, func(sent Sent, number int) int { return sent.Number - number })
}

func (b *inbox) takeHook(r *record.Hook) {
	i, _ := b.find(r.Sent)
	switch b.waiting[i].Hooked++; r.Verdict {
	case port.Block:
		b.waiting = slices.Delete(b.waiting, i, i+1)
	case port.Replace:
		b.waiting[i].Text = jsontext.Unquote(string(r.Value))
	}
}

// takeInterim leaves an answer in the history as it passed, so that the next one starts afresh.
func (s *State) takeInterim(r *record.Interim) {
	s.inbox.shift, s.finalStep = s.inbox.shift+s.AnswerStep()-s.steps, s.steps
	last := len(s.added) - 1
	if r.Message != nil {
		s.added[last] = r.Message
	}
	if h := s.hooked; h != nil {
		delete(h.drafts, last)
		h.answers[port.OnOutput], h.answers[port.OnValidate], h.due[port.OnOutput] = 0, 0, 0
	}
	s.answered, s.output, s.repairs = false, "", 0
}

func (s *State) takeJoined(r *record.Joined) {
	b := s.inbox
	b.joined, b.waiting = append(b.joined, b.waiting[0].original), b.waiting[1:]
	s.added = append(s.added, &wire.Entry{Message: wire.Message{Role: wire.User, Content: r.Text}})
}

// answerJoined notes that the model has written something after the messages that have joined.
func (s *State) answerJoined() {
	if s.inbox != nil {
		s.inbox.joined = nil
	}
}

// dropJoined takes the messages that got no turn out of the history of a run that has ended. As with a prompt, one
// that the model refused must not end every later run.
func (s *State) dropJoined() {
	if s.inbox != nil {
		s.added = s.added[:len(s.added)-len(s.inbox.joined)]
	}
}

func (s *State) expectsSent(r *journal.Record) bool {
	waiting := s.Waiting()
	switch r.Kind {
	case journal.Sent:
		return s.parent == nil && r.Sent == s.SentCount()+1
	case journal.Interim:
		return s.answered && len(waiting) > 0
	case journal.Joined:
		return len(waiting) > 0 && waiting[0].Number == r.Sent && s.unfinished == 0 && !s.answered && s.final == nil
	}
	if len(waiting) == 0 {
		return false
	}
	_, waits := s.inbox.find(r.Sent)
	return waits
}
