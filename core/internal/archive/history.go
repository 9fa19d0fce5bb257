package archive

import (
	"context"
	"crypto/hmac"
	"slices"
	"strconv"
	"strings"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/internal/port"
	"github.com/libpraxo/libpraxo/core/journal"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/wire"
)

// History is a session as the store had it at one time. With only a Ref, it is one that the store does not have.
//
// The store only appends rows. A row is a message, or else a cut, by which a retry takes back the messages that
// closed the failed run.
type History struct {
	Ref     wire.SessionRef
	Entries []*wire.Entry
	Rows    int

	incarnation int64
	bytes       int     // of the rows
	files       fileSet // of all rows, also those that were cut
	// seal is the head of a hash chain over the cuts and the messages' policy states, or "" if there are none. Labels
	// and facts outlive the journals that recorded them, in forks and imports too, so they need their own.
	seal string
}

const cutPrefix = `{"cut":`

// storedSeal gives the seal as the store keeps it. After a cut it also says how many rows are no messages, so that a
// listing can count those without reading them.
func (h History) storedSeal() string {
	if surplus := h.Rows - len(h.Entries); surplus > 0 {
		return h.seal + " " + strconv.Itoa(surplus)
	}
	return h.seal
}

// Sessions lists sessions, the last changed first.
func (a *Archive) Sessions(ctx context.Context, tenant string, page port.Page) ([]port.SessionInfo, error) {
	sessions, err := a.Store.Sessions(ctx, tenant, page)
	for i := range sessions {
		_, text, _ := strings.Cut(sessions[i].Seal, " ")
		surplus, _ := strconv.Atoi(text) // 0 if there is none
		sessions[i].MessageCount -= surplus
	}
	return sessions, err
}

// extension adds rows to a copy of a History.
type extension struct {
	History
	key   []byte
	chain *journal.Chain
	rows  []wire.JSON

	hasOwnFiles bool
}

func (h History) extend(key []byte) *extension {
	h.Entries = slices.Clip(h.Entries)
	return &extension{History: h, key: key}
}

func (x *extension) add(row wire.JSON, e *wire.Entry) {
	if x.Entries = append(x.Entries, e); e.PolicyState != nil {
		x.protect(string(e.PolicyState.AppendJSON(strconv.AppendInt(nil, int64(len(x.Entries)), 10))))
	}
	x.count(row)
}

// cut keeps the first n messages.
func (x *extension) cut(n int) {
	row := cutPrefix + strconv.Itoa(n) + "}"
	x.Entries = x.Entries[:n:n]
	x.protect(row)
	x.count(wire.JSON(row))
}

func (x *extension) count(row wire.JSON) {
	x.rows, x.Rows, x.bytes = append(x.rows, row), x.Rows+1, x.bytes+len(row)
}

func (x *extension) protect(text string) {
	if x.chain == nil {
		if x.chain = journal.NewChain(x.key, x.Ref.TenantID, "\x00"+x.Ref.ID); x.seal != "" { // no run has such an id
			x.chain.Head = x.seal
		}
	}
	x.seal = x.chain.Seal(text).Hash
}

func (x *extension) read(ctx context.Context, a *Archive, row wire.JSON) error {
	if rest, isCut := strings.CutPrefix(string(row), cutPrefix); isCut {
		if n, err := strconv.Atoi(strings.TrimSuffix(rest, "}")); err == nil && n >= 0 && n <= len(x.Entries) {
			x.cut(n)
			return nil
		}
	}
	message, err := wire.Parse(string(row), journal.Stored, fault.Store, func(r *wire.Reader, text string) wire.Message {
		r.Stored = true
		return r.Message(text)
	})
	if err != nil {
		return fault.Wrap(err, fault.Store, "stored message %d", x.Rows+1)
	}
	if len(message.ContentBlocks) > 0 {
		if err := a.attach(ctx, x.Ref, &message, x.ownFiles()); err != nil {
			return err
		}
	}
	x.add(row, &wire.Entry{Message: message})
	return nil
}

// with gives the history that has these messages after its first n, and the rows that make it so.
func (h History) with(key []byte, n int, messages []*wire.Entry) (History, []wire.JSON) {
	x, same := h.extend(key), agreeing(h.Entries[n:], messages)
	if n+same < len(h.Entries) {
		x.cut(n + same)
	}
	for _, e := range messages[same:] {
		stored := detach(e)
		x.keep(stored.files)
		x.add(stored.JSON(), e)
	}
	return x.History, x.rows
}

// agreeing gives how many messages two lists begin with alike.
func agreeing(a, b []*wire.Entry) (n int) {
	for n < min(len(a), len(b)) && (a[n] == b[n] || sameJSON(detach(a[n]).JSON(), detach(b[n]).JSON())) {
		n++
	}
	return n
}

// sameJSON compares by value, since a text may have been through another JSON encoder.
func sameJSON(a, b wire.JSON) bool {
	if a == b {
		return true
	}
	equal, err := jsontext.Equal(string(a), string(b))
	return equal && err == nil
}

// refresh reads what the store has added to a history, or all of it if the session is another by now.
func (a *Archive) refresh(ctx context.Context, h History) (History, error) {
	info, rows, err := a.SessionAfter(ctx, h.Ref.TenantID, h.Ref.ID, h.incarnation, h.Rows)
	if err != nil {
		return History{}, err
	}
	if len(rows) == info.MessageCount {
		h = History{Ref: info.SessionRef, incarnation: info.Incarnation}
	}
	x := h.extend(a.Key)
	for _, row := range rows {
		if err := x.read(ctx, a, row); err != nil {
			return History{}, err
		}
	}
	if !hmac.Equal([]byte(info.Seal), []byte(x.storedSeal())) {
		return History{}, fault.New(fault.JournalCorrupt, "the labels and facts of session %q do not match their hash: they were changed, or the key is another", info.ID)
	}
	return x.History, nil
}

// history gives a stored session, and reads only what is not in the cache.
func (a *Archive) history(ctx context.Context, ref wire.SessionRef) (History, error) {
	h, err := a.refresh(ctx, a.cache.get(ref))
	if err != nil {
		a.cache.drop(ref)
		return h, err
	}
	a.cache.put(h)
	return h, nil
}

// Continue gives the stored session that a new run continues, and the conversation before its prompt. The caller's
// copy may be behind the store's or ahead of it, but must not differ from it.
func Continue(ctx context.Context, a *Archive, ref wire.SessionRef, given []*wire.Entry) (History, []*wire.Entry, error) {
	stored, err := a.history(ctx, ref)
	switch same := agreeing(given, stored.Entries); {
	case fault.Code(err) == fault.SessionNotFound:
		return History{Ref: ref}, given, nil
	case err != nil:
		return stored, nil, err
	case ref.WorkspaceID != "" && ref.WorkspaceID != stored.Ref.WorkspaceID:
		return stored, nil, fault.New(fault.SessionConflict, "the stored session %q belongs to workspace %q", ref.ID, stored.Ref.WorkspaceID)
	case same == len(given):
		return stored, slices.Clip(stored.Entries), nil
	case same == len(stored.Entries):
		return stored, given, nil
	default:
		return stored, nil, fault.New(fault.SessionConflict,
			"message %d differs from the stored session %q: give only the id to continue it, or another id to branch", same+1, ref.ID)
	}
}
