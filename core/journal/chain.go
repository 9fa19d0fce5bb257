// Package journal holds the records of a run and the hash chain that binds them.
package journal

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"hash"
	"io"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/wire"
)

// Line is a record as it is stored.
type Line struct {
	Seq    int    // from 1, without gaps
	Record string // JSON; the hash covers exactly these bytes
	Hash   string // hex; covers this record and every one before it
}

// Chain seals the records of one run. A line's hash is SHA-256, or HMAC-SHA-256 under a key, of the previous
// hash in hex followed by the record. Before the first line stands the hash of the JSON array [tenant,runId],
// so a journal does not verify under another name.
type Chain struct {
	Seq  int    // of the last line
	Head string // its hash

	hash hash.Hash
}

// NewChain starts the chain of a run. key may be empty.
func NewChain(key []byte, tenant, runID string) *Chain {
	c := &Chain{hash: sha256.New()}
	if len(key) > 0 {
		c.hash = hmac.New(sha256.New, key)
	}
	c.link("[" + jsontext.Quote(tenant) + "," + jsontext.Quote(runID) + "]")
	return c
}

func (c *Chain) link(text string) {
	c.hash.Reset()
	_, _ = io.WriteString(c.hash, c.Head) // a hash never fails to write
	_, _ = io.WriteString(c.hash, text)
	c.Head = hex.EncodeToString(c.hash.Sum(make([]byte, 0, sha256.Size)))
}

// Seal gives the next line.
func (c *Chain) Seal(record string) Line {
	c.link(record)
	c.Seq++
	return Line{Seq: c.Seq, Record: record, Hash: c.Head}
}

// Follow checks stored lines and moves the chain to their end. It fails with JOURNAL_CORRUPT at the first line
// that was edited, removed or moved.
func (c *Chain) Follow(lines []Line) error {
	if len(lines) == 0 {
		return fault.New(fault.JournalCorrupt, "the journal has no records")
	}
	for _, line := range lines {
		switch want := c.Seal(line.Record); {
		case line.Seq != want.Seq:
			return fault.New(fault.JournalCorrupt, "record %d is missing or out of place", want.Seq)
		case !hmac.Equal([]byte(line.Hash), []byte(want.Hash)):
			return fault.New(fault.JournalCorrupt, "record %d does not match its hash: it was changed or moved, or the key is another", want.Seq)
		}
	}
	return nil
}

// AppendJSON appends the line as {"seq", "hash", "record"}.
func (l Line) AppendJSON(dst []byte) []byte {
	o := wire.Open(dst).Int("seq", int64(l.Seq)).String("hash", l.Hash)
	if Stored.Check(l.Record) != nil { // a damaged record is shown, but cannot pass for further lines
		return o.String("record", l.Record).Close()
	}
	return o.Raw("record", wire.JSON(l.Record)).Close()
}
