package archive

import (
	"crypto/hmac"
	"strconv"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/internal/port"
	"github.com/libpraxo/libpraxo/core/journal"
	"github.com/libpraxo/libpraxo/core/wire"
)

// seal gives the head of a hash chain over the policy states that a session's messages carry, or "" if there are
// none. Labels and facts outlive the journals that recorded them, in forks and imports too, so they need their own.
func seal(key []byte, ref wire.SessionRef, parts ...[]*wire.Entry) (head string) {
	var chain *journal.Chain
	position := 0
	for _, entries := range parts {
		for _, e := range entries {
			if position++; e.PolicyState == nil {
				continue
			}
			if chain == nil {
				chain = journal.NewChain(key, ref.TenantID, "\x00"+ref.ID) // no run has such an id
			}
			head = chain.Seal(string(e.PolicyState.AppendJSON(strconv.AppendInt(nil, int64(position), 10)))).Hash
		}
	}
	return head
}

// checkSeal fails if the labels or facts of a stored session, whose messages are given, were changed.
func (a *Archive) checkSeal(info *port.SessionInfo, entries []*wire.Entry) error {
	if !hmac.Equal([]byte(info.Seal), []byte(seal(a.Key, info.SessionRef, entries))) {
		return fault.New(fault.JournalCorrupt, "the labels and facts of session %q do not match their hash: they were changed, or the key is another", info.ID)
	}
	return nil
}
