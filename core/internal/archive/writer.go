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
	Memory  *wire.MemoryRecord // goes in the batch that completes the run
	Charges []port.Charge      // go in the next batch

	archive      *Archive
	stored, next History // the session as the store has it, and as the last batch leaves it
	history      []*wire.Entry
	unsaved      []string
	files        []runFile
	before       journal.Chain   // as it was before the last batch
	expiry       time.Time       // of the pause that the run was taken from
	waiting      map[string]bool // the ids that were pending in it
}

// NewWriter makes the writer of a run that goes on from history. What the stored session lacks of that goes in the
// first batch. What it has beyond that is a failed run's, and gives way to the run's messages in the last.
func NewWriter(a *Archive, chain *journal.Chain, stored History, history []*wire.Entry) Writer {
	return Writer{Chain: chain, archive: a, stored: stored, history: history}
}

// Add takes a record.
func (w *Writer) Add(r record.Placed, at time.Time) {
	flat := record.Flat(r, at)
	w.AddFlat(&flat)
}

// AddFlat takes a record in its form on disk.
func (w *Writer) AddFlat(r *journal.Record) {
	if stored := detach(r.Message); len(stored.files) > 0 {
		r = new(*r)
		r.Message = stored.Entry
		w.addFiles(stored.files)
	}
	w.unsaved = append(w.unsaved, string(r.AppendJSON(make([]byte, 0, 512))))
}

// Rows gives how many the stored session has.
func (w *Writer) Rows() int { return w.stored.Rows }

// Saved notes that the store has taken the last batch.
func (w *Writer) Saved() {
	for i := range w.files {
		w.files[i].saved = w.files[i].sent
	}
	if w.next.Rows != w.stored.Rows {
		w.stored = w.next
		w.archive.cache.put(w.stored)
	}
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
	batch := port.Batch{Status: port.Running, Lines: make([]journal.Line, len(w.unsaved))}
	w.before = *w.Chain
	for i, text := range w.unsaved {
		batch.Lines[i] = w.Chain.Seal(text)
	}
	w.next = w.stored
	if kept := min(len(w.history), len(w.stored.Entries)); s.Ended() {
		w.next, batch.Messages = w.stored.with(w.archive.Key, kept, slices.Concat(w.history[kept:], s.Added()))
	} else if kept < len(w.history) {
		w.next, batch.Messages = w.stored.with(w.archive.Key, kept, w.history[kept:])
	}
	if batch.Files = w.batchFiles(); w.next.seal != w.stored.seal {
		batch.Seal = w.next.storedSeal()
	}
	switch batch.Charges, w.Charges, w.unsaved = w.Charges, nil, nil; {
	case s.Ended():
		if batch.Status = port.Failed; s.Failure() == nil {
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
