package archive

import (
	"slices"
	"time"

	"github.com/libpraxo/libpraxo/core/internal/port"
	"github.com/libpraxo/libpraxo/core/internal/record"
	"github.com/libpraxo/libpraxo/core/internal/state"
	"github.com/libpraxo/libpraxo/core/journal"
	"github.com/libpraxo/libpraxo/core/wire"
)

// Writer collects a run's records, and seals them into batches.
type Writer struct {
	Chain   *journal.Chain
	Seed    []*wire.Entry      // messages of the caller's session that the store lacks; they go in the next batch
	Memory  *wire.MemoryRecord // goes in the batch that completes the run
	Charges []port.Charge      // go in the next batch

	key     []byte
	session wire.SessionRef
	history []*wire.Entry
	unsaved []string
	before  journal.Chain   // as it was before the last batch
	expiry  time.Time       // of the pause that the run was taken from
	waiting map[string]bool // the ids that were pending in it
}

// NewWriter makes the writer of a run that goes on from history.
func NewWriter(a *Archive, chain *journal.Chain, session wire.SessionRef, history []*wire.Entry) Writer {
	return Writer{Chain: chain, key: a.Key, session: session, history: history}
}

// Add takes a record.
func (w *Writer) Add(r record.Placed, at time.Time) {
	flat := record.Flat(r, at)
	w.unsaved = append(w.unsaved, string(flat.AppendJSON(make([]byte, 0, 512))))
}

// Unsaved reports whether there are records for a batch.
func (w *Writer) Unsaved() bool { return len(w.unsaved) > 0 }

// Discard drops them.
func (w *Writer) Discard() { w.unsaved = nil }

// KeepExpiry makes an expiry hold for as long as one of the calls that are pending now still is.
func (w *Writer) KeepExpiry(expiry time.Time, s *state.State) {
	w.expiry, w.waiting = expiry, map[string]bool{}
	for _, p := range s.Pending("", wire.SessionRef{}) {
		w.waiting[p.ID] = true
	}
}

// Batch gives the commit for the unsaved records, which s has applied. A new pause may last for ttl, or for ever if
// that is 0.
func (w *Writer) Batch(s *state.State, paused bool, ttl time.Duration) port.Batch {
	batch := port.Batch{Status: port.Running, Lines: make([]journal.Line, len(w.unsaved)), Messages: appendTexts(nil, w.Seed)}
	w.before = *w.Chain
	for i, text := range w.unsaved {
		batch.Lines[i] = w.Chain.Seal(text)
	}
	if len(w.Seed) > 0 {
		batch.Seal = seal(w.key, w.session, w.history)
	}
	switch batch.Charges, w.Charges, w.unsaved, w.Seed = w.Charges, nil, nil, nil; {
	case s.Ended():
		batch.Seal = seal(w.key, w.session, w.history, s.Added())
		if batch.Status, batch.Messages = port.Failed, appendTexts(batch.Messages, s.Added()); s.Failure() == nil {
			batch.Status, batch.Memory = port.Completed, w.Memory
		}
	case paused:
		pending := s.Pending("", wire.SessionRef{})
		if !w.expiry.IsZero() && slices.ContainsFunc(pending, func(p port.Pending) bool { return w.waiting[p.ID] }) {
			ttl = max(time.Until(w.expiry), time.Microsecond)
		}
		batch.Status, batch.Pending, batch.ExpiresIn = port.Paused, port.PendingJSON(pending), ttl
	}
	return batch
}

// Undo takes back the last batch, which the store has refused, without so many records and charges at its end.
func (w *Writer) Undo(batch *port.Batch, records, charges int) {
	var kept []string
	for _, line := range batch.Lines[:len(batch.Lines)-records] {
		kept = append(kept, line.Record)
	}
	*w.Chain, w.unsaved = w.before, append(kept, w.unsaved...)
	w.Charges = slices.Concat(batch.Charges[:len(batch.Charges)-charges], w.Charges)
}

func appendTexts(texts []wire.JSON, entries []*wire.Entry) []wire.JSON {
	for _, e := range entries {
		texts = append(texts, e.JSON())
	}
	return texts
}
