package sqlstore_test

import (
	"crypto/rand"
	"strings"
	"testing"

	"github.com/libpraxo/libpraxo/adapters/sqlstore"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/wire"
)

// noise gives a text without a NUL that an index cannot compress.
func noise(size int) string {
	text := make([]byte, size)
	must(rand.Read(text))
	return strings.ReplaceAll(string(text), "\x00", "0")
}

func TestASubagentsMemoryIsApartAndGoesWithItsSession(t *testing.T) {
	onBoth(t, func(t *testing.T, db database) {
		store, tenant := db.open(t), noise(sqlstore.MaxIDBytes)
		for _, session := range []string{"", "s", noise(sqlstore.MaxIDBytes)} {
			stays := map[string]bool{session: false, session + "\x00clerk": false, session + "\x00" + noise(320): false}
			if len(session) < sqlstore.MaxIDBytes {
				stays[session+"\x01"], stays[session+"2\x00clerk"] = true, true
			}
			for id := range stays {
				must(store.Put(ctx, tenant, id, wire.MemoryRecord{Content: id, CreatedAt: noise(256)}))
			}
			for id := range stays {
				equal(t, len(must(store.Search(ctx, tenant, id, "", 0))), 1)
			}
			ok(t, store.DeleteSession(ctx, tenant, session))
			for id, want := range stays {
				equal(t, len(must(store.Search(ctx, tenant, id, "", 0))) == 1, want)
			}
		}
		fails(t, errOf(store.Put(ctx, "", "s\x00"+noise(321), wire.MemoryRecord{})), fault.InvalidArgument)
	})
}
