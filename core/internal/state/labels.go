package state

import (
	"cmp"
	"slices"

	"github.com/libpraxo/libpraxo/core/internal/record"
	"github.com/libpraxo/libpraxo/core/wire"
)

// tracked is what the policies remember. Only the root has more than labels, a basis and sheds.
type tracked struct {
	labels []string
	sheds  []string // labels that a subagent does not pass up
	basis  string

	history int // how many messages the session had
	facts   []wire.Fact
	salt    string
}

// Labels gives what the session, and this run or subagent, has touched. They are sorted.
func (s *State) Labels() []string { return s.tracked.labels }

// Basis names the label rules under which the calls so far were labelled.
func (s *State) Basis() string { return s.tracked.basis }

// Facts gives those that the run has added, with its subagents.
func (s *State) Facts() []wire.Fact { return s.root().tracked.facts }

// Salt gives that of the session's markers, or "".
func (s *State) Salt() string { return s.root().tracked.salt }

func (s *State) root() *State {
	for s.parent != nil {
		s = s.parent
	}
	return s
}

// label spreads labels at once, down to the subagents that are running and up as far as none sheds them. Subagents
// that run side by side may share files or memory, so what one has touched holds for the others too.
func (s *State) label(labels []string) {
	t := &s.tracked
	before := len(t.labels)
	if t.labels = wire.Union(t.labels, labels); len(t.labels) == before {
		return
	}
	for i := range s.OpenCalls() {
		if child := s.calls[i].Child; child != nil {
			child.label(labels)
		}
	}
	if s.parent != nil {
		s.parent.label(slices.DeleteFunc(slices.Clone(labels), func(label string) bool { return slices.Contains(t.sheds, label) }))
	} else { // so that a caller who drops the run's last messages keeps the labels of the rest
		s.markLast(&wire.PolicyState{Labels: t.labels})
	}
}

func (s *State) takeLabels(r *record.Labels) {
	s.label(r.Labels)
	root := &s.root().tracked
	s.tracked.basis, root.history, root.salt = r.Basis, max(root.history, r.History), cmp.Or(root.salt, r.Salt)
}

// leavePolicyState puts what the policies remember on the run's last message.
func (s *State) leavePolicyState() {
	t := &s.tracked
	if s.parent != nil || len(s.added) == 0 || len(t.labels)+len(t.facts)+len(t.basis)+len(t.salt) == 0 {
		return
	}
	s.markLast(&wire.PolicyState{Labels: t.labels, Facts: t.facts, Basis: t.basis, Covers: t.history + len(s.added), Salt: t.salt})
}

func (s *State) markLast(state *wire.PolicyState) {
	last := &wire.Entry{Message: s.added[len(s.added)-1].Message}
	last.PolicyState, s.added[len(s.added)-1] = state, last
}
