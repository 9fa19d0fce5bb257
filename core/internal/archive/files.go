package archive

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"maps"
	"slices"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/internal/port"
	"github.com/libpraxo/libpraxo/core/journal"
	"github.com/libpraxo/libpraxo/core/wire"
)

// A file's bytes are stored apart, once. The records and the session's rows that hold it have its digest instead, by
// which the hash chain covers it too.

// leastApartBytes leaves a file in its message where a row of its own would save little.
const leastApartBytes = 1024

// fileSet holds files by their digests.
type fileSet map[string]string

// detached is a message as it is stored, and the files that were taken out of it.
type detached struct {
	*wire.Entry
	files fileSet
}

// detachedKey is the Memo key of a message's stored form.
type detachedKey struct{}

func digestOf(data string) string {
	sum := sha256.Sum256([]byte(data))
	return hex.EncodeToString(sum[:])
}

func detach(e *wire.Entry) detached {
	if e == nil || len(e.ContentBlocks) == 0 {
		return detached{Entry: e}
	}
	return wire.Memoize(&e.Memo, detachedKey{}, func() detached {
		d := detached{&wire.Entry{Message: e.Message}, fileSet{}}
		d.ContentBlocks = slices.Clone(e.ContentBlocks)
		for i := range d.ContentBlocks {
			block := &d.ContentBlocks[i]
			if data := bytesOf(block); len(data) >= leastApartBytes {
				block.Data, block.Bytes, block.Digest = "", "", digestOf(data)
				d.files[block.Digest] = data
			}
		}
		return d
	})
}

// bytesOf gives a block's file, unless its Base64 would not be written the same again.
func bytesOf(block *wire.ContentBlock) string {
	if block.Data == "" {
		return block.Bytes
	}
	data, err := base64.StdEncoding.Strict().DecodeString(block.Data)
	if err != nil || base64.StdEncoding.EncodedLen(len(data)) != len(block.Data) {
		return ""
	}
	return string(data)
}

// attach gives a message that has just been read its files: from known, or else from the store and into known.
func (a *Archive) attach(ctx context.Context, session wire.SessionRef, m *wire.Message, known fileSet) error {
	for i := range m.ContentBlocks {
		block := &m.ContentBlocks[i]
		if block.Digest == "" {
			continue
		}
		if known[block.Digest] == "" {
			data, err := a.File(ctx, session.TenantID, session.ID, block.Digest)
			if err != nil {
				return err
			}
			if digestOf(data) != block.Digest {
				return fault.New(fault.JournalCorrupt, "the file %.64s of session %q is missing or was changed", block.Digest, session.ID)
			}
			known[block.Digest] = data
		}
		block.Bytes, block.Digest = known[block.Digest], ""
	}
	return nil
}

// attachAll gives a run's records their files. kept are those that its session is known to have.
func (a *Archive) attachAll(ctx context.Context, session wire.SessionRef, records []journal.Record, kept fileSet) error {
	var known fileSet
	for i := range records {
		e := records[i].Message
		if e == nil || len(e.ContentBlocks) == 0 {
			continue
		}
		if known == nil {
			known = kept.clone()
		}
		if err := a.attach(ctx, session, &e.Message, known); err != nil {
			return err
		}
	}
	return nil
}

func (s fileSet) clone() fileSet {
	cloned := make(fileSet, len(s))
	maps.Copy(cloned, s)
	return cloned
}

// ownFiles gives the extension's files to add to. Until then they are shared with the History that it extends.
func (x *extension) ownFiles() fileSet {
	if !x.hasOwnFiles {
		x.files, x.hasOwnFiles = x.files.clone(), true
	}
	return x.files
}

// keep notes the files of a message that joins the session.
func (x *extension) keep(files fileSet) {
	for digest, data := range files {
		if x.files[digest] == "" {
			x.ownFiles()[digest] = data
		}
	}
}

// beyond gives the files that an earlier state of the session lacks, as a store is to keep them.
func (h History) beyond(earlier History) (files []port.StoredFile) {
	if len(h.files) == len(earlier.files) {
		return nil
	}
	for _, digest := range slices.Sorted(maps.Keys(h.files)) {
		if earlier.files[digest] == "" {
			files = append(files, port.StoredFile{Digest: digest, Data: h.files[digest], Kept: true})
		}
	}
	return files
}

// runFile is a file that a run's records name, and that its session did not have.
type runFile struct {
	digest, data string
	sent, saved  bool
}

// addFiles takes the files of a record.
func (w *Writer) addFiles(files fileSet) {
	for _, digest := range slices.Sorted(maps.Keys(files)) {
		if w.stored.files[digest] == "" && w.findFile(digest) == nil {
			w.files = append(w.files, runFile{digest: digest, data: files[digest]})
		}
	}
}

func (w *Writer) findFile(digest string) *runFile {
	if i := slices.IndexFunc(w.files, func(f runFile) bool { return f.digest == digest }); i >= 0 {
		return &w.files[i]
	}
	return nil
}

// batchFiles gives the files that join the session with the next batch, and those that only its records name.
func (w *Writer) batchFiles() []port.StoredFile {
	files := w.next.beyond(w.stored)
	for i := range files {
		if f := w.findFile(files[i].Digest); f != nil && f.saved {
			files[i].Data = ""
		}
	}
	for i := range w.files {
		if f := &w.files[i]; !f.saved && w.next.files[f.digest] == "" {
			f.sent, files = true, append(files, port.StoredFile{Digest: f.digest, Data: f.data})
		}
	}
	return files
}
