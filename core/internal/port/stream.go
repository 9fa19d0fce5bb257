package port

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
	StreamValues Streams = 1 << iota
	StreamUpdates
	StreamMessages
	StreamTasks
	StreamDebug
	StreamCheckpoint

	// DefaultStreams is what a reader gets who names no kinds.
	DefaultStreams = StreamMessages | StreamTasks | StreamDebug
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
	PartText      = "text"
	PartReasoning = "reasoning"
	PartDiscard   = "discard"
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
