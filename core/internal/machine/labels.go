package machine

import (
	"slices"

	"github.com/libpraxo/libpraxo/core/internal/port"
	"github.com/libpraxo/libpraxo/core/internal/record"
	"github.com/libpraxo/libpraxo/core/internal/state"
	"github.com/libpraxo/libpraxo/core/wire"
)

// Tracking is what an agent and all the subagents below it have the run remember.
type Tracking struct {
	Basis string   // names their label rules; empty if they have none
	Facts []string // the names of their facts
}

// hasUseForSession reports whether anything reads what inherit gives.
func (l *loop) hasUseForSession() bool {
	return l.m.root.Agent.Governed || l.m.config.Labels != nil || l.View.Restores != nil
}

// inherit gives the loop what its session and its options bring: labels, facts and the salt of markers. It reports
// whether it is done, and otherwise has asked for something.
func (l *loop) inherit() bool {
	s, config, basis := l.State, l.m.config, l.m.root.Agent.Tracking.Basis
	r := record.Labels{Labels: l.implied, Basis: basis, History: len(config.History), Salt: s.Salt()}
	if l.parent == nil {
		r.Labels = wire.Union(wire.Union(wire.Labels(config.History), config.Labels), r.Labels)
		l.m.loadFacts()
	}
	if len(l.View.Restores) > 0 && r.Salt == "" {
		if r.Salt = l.m.salt(); r.Salt == "" {
			l.ask(Effect{Kind: NewID, Blocks: true})
			return false
		}
	}
	if basis != "" && basis != s.Basis() && l.implied == nil {
		if calls := l.unlabelled(basis); calls != nil {
			l.ask(Effect{Kind: Imply, Data: calls, Blocks: true})
			return false
		}
	}
	if r.Basis != s.Basis() || r.Salt != s.Salt() || len(wire.Union(s.Labels(), r.Labels)) > len(s.Labels()) {
		commit(l, &r)
	}
	if len(l.View.Restores) > 0 {
		l.View = l.View.Salted(r.Salt)
	}
	return true
}

// salt gives the session's, or else the one that was drawn for it.
func (m *Machine) salt() string {
	for _, e := range m.config.History {
		if e.PolicyState != nil && e.PolicyState.Salt != "" {
			return e.PolicyState.Salt
		}
	}
	return m.newSalt
}

func (m *Machine) loadFacts() {
	if names := m.root.Agent.Tracking.Facts; len(names) > 0 {
		m.facts = port.NewFacts(names)
		for _, e := range m.config.History {
			if e.PolicyState != nil {
				m.facts.Add(e.PolicyState.Facts)
			}
		}
		m.facts.Add(m.root.State.Facts())
	}
}

// unlabelled gives the calls that were made under other label rules than the basis names. The history does not say
// which of them ran, so all count.
func (l *loop) unlabelled(basis string) (calls []wire.ToolCall) {
	var history []*wire.Entry
	if l.parent == nil {
		history = l.m.config.History
	}
	for i, e := range slices.Backward(history) {
		if p := e.PolicyState; p != nil && p.Basis == basis && p.Covers == i+1 {
			history = history[i+1:]
			break
		}
	}
	added := l.State.Added()
	for number := 1; number <= l.State.OpenCalls(); number++ {
		if c := l.State.Call(number); c.Started || c.Result != nil {
			calls = append(calls, c.ToolCall)
		}
	}
	var turn []wire.ToolCall
	for _, e := range slices.Concat(history, added[:len(added)-min(l.State.OpenCalls(), 1)]) {
		if e.Role != wire.Tool {
			turn, calls = e.ToolCalls, append(calls, e.ToolCalls...)
		} else if len(turn) > 0 { // results are in the order of their calls
			if e.EditedArguments != "" {
				calls = append(calls, wire.ToolCall{Name: turn[0].Name, Arguments: e.EditedArguments})
			}
			turn = turn[1:]
		}
	}
	return calls
}

// awaitsFact reports whether a call must wait for an earlier one of its group, which may add to a fact that the
// decision on it reads. A policy function and a subagent may read any fact, and a subagent may add to any.
func (l *loop) awaitsFact(c *state.Call, p *progress) bool {
	readsAny := p.tool.Child != nil || slices.ContainsFunc(l.Policies, func(policy Policy) bool { return !policy.Tracks })
	reads := l.round.tracked.Reads
	for _, earlier := range l.turn.feedersBefore(c.Place.Number) {
		switch {
		case earlier.done:
		case earlier.feedsAny():
			if len(reads) > 0 {
				return true
			}
		case readsAny && len(earlier.track().feeds) > 0 && earlier.tool != p.tool,
			slices.ContainsFunc(earlier.track().feeds, func(name string) bool { return slices.Contains(reads, name) }):
			return true
		}
	}
	return false
}

// feedsAny reports whether nothing is known of the facts that a call adds to.
func (p *progress) feedsAny() bool { return p.tool == nil || p.tool.Child != nil || !p.decided }

// feedersBefore gives, of the earlier calls of the group that may add to a fact, one for each tool.
func (t *turn) feedersBefore(number int) []*progress {
	for t.scanned = max(t.scanned, t.groupStart-1); t.scanned < number-1; t.scanned++ {
		p := &t.calls[t.scanned]
		t.feeders = slices.DeleteFunc(t.feeders, func(other *progress) bool { return other.done })
		if (p.feedsAny() || len(p.track().feeds) > 0) && !slices.ContainsFunc(t.feeders, func(other *progress) bool { return other.tool == p.tool }) {
			t.feeders = append(t.feeders, p)
		}
	}
	return t.feeders
}

// outdated reports whether the session has gained a label since a call was decided on.
func (l *loop) outdated(c *state.Call, p *progress) bool {
	return len(l.Policies) > 0 && !c.Started && len(wire.Union(p.track().seen, l.State.Labels())) > len(p.track().seen)
}

// decideAgain sends a call that has not started back to the gates.
func (t *turn) decideAgain(number int) {
	t.call(number).stale, t.gated, t.started = true, min(t.gated, number-1), min(t.started, number-1)
}

// expect works out the labels of the group anew, after a call that would have added some was rejected.
func (t *turn) expect() {
	t.expected = nil
	for number := t.groupStart; number <= len(t.calls); number++ {
		if p := t.call(number); !p.done {
			t.expected = wire.Union(t.expected, p.track().labels)
		}
	}
}
