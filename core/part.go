package core

import (
	"slices"
	"strings"
	"time"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/wire"
)

// Streams is a set of the kinds of stream part.
type Streams uint8

// In the order of wire.StreamKinds.
const (
	streamValues Streams = 1 << iota
	streamUpdates
	streamMessages
	streamTasks
	streamDebug
	streamCheckpoint

	// DefaultStreams is what a reader gets who names no kinds.
	DefaultStreams = streamMessages | streamTasks | streamDebug
)

// StreamsOf gives the set of the named kinds.
func StreamsOf(kinds ...string) (set Streams, err error) {
	known := wire.StreamKinds()
	for _, kind := range kinds {
		i := slices.Index(known, kind)
		if i < 0 {
			return 0, fault.New(fault.InvalidOptions, "there is no stream kind %.80q; there are %s", kind, strings.Join(known, ", "))
		}
		set |= 1 << i
	}
	return set, nil
}

// The types of part whose kind is wire.StreamMessages.
const (
	partText      = "text"
	partReasoning = "reasoning"
	partDiscard   = "discard"
)

// Part is a piece of a run's stream.
type Part struct {
	Kind      string
	Type      string
	RunID     string
	SessionID string
	Step      int
	Depth     int    // of the subagent that it comes from
	Text      []byte // adjacent deltas, joined
	Deltas    []int  // their lengths
	Data      wire.JSON
	At        time.Time
}

// size is what a part counts against the bound on unread parts.
func (p *Part) size() int { return 256 + len(p.Text) + 8*len(p.Deltas) + len(p.Data) }

func (m *machine) newPart(kind, name string, step int) *Part {
	return &Part{Kind: kind, Type: name, RunID: m.id, SessionID: m.session.ID, Step: step, Depth: m.depth, At: m.plan.Now().UTC()}
}

func (m *machine) send(p *Part) {
	if !m.e.muted {
		m.e.issue(TaskPart, m, nil).Part = p
	}
}

func (m *machine) part(kind, name string, data wire.JSON) {
	p := m.newPart(kind, name, m.steps)
	p.Data = data
	m.send(p)
}

func (m *machine) newDelta(name, text string) *Part {
	p := m.newPart(wire.StreamMessages, name, m.steps+1)
	p.Text, p.Deltas = []byte(text), []int{len(text)}
	return p
}

// delta sends a whole text that the model did not stream.
func (m *machine) delta(name, text string) {
	if text != "" {
		m.send(m.newDelta(name, text))
	}
}

// discard tells the reader to forget the text of the current step.
func (m *machine) discard() {
	if m.e.streams&streamMessages == 0 {
		return
	}
	step := m.steps + 1
	if m.answered {
		step--
	}
	m.send(m.newPart(wire.StreamMessages, partDiscard, step))
}

// showState reports the end of a step.
func (m *machine) showState() {
	if m.e.streams&streamValues != 0 {
		data := wire.Object(m.usage.AppendJSON(wire.Open(nil).Int("steps", int64(m.steps)).Key("usage")))
		m.part(wire.StreamValues, "state", data.Int("messageCount", int64(len(m.base)+len(m.added))).JSON())
	}
}
