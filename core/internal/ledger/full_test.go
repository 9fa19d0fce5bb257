package ledger_test

import (
	"strconv"
	"testing"
	"time"

	"github.com/libpraxo/libpraxo/core/internal/ledger"
	"github.com/libpraxo/libpraxo/core/internal/port"
	"github.com/libpraxo/libpraxo/core/wire"
)

func TestAFullLedgerKeepsItsSumsAndTakesNoMoreUntilOneIsEmpty(t *testing.T) {
	var l ledger.Ledger
	now, c := time.Now(), port.Charge{Account: port.Account{Budget: "b", Per: port.PerSession}, Amount: "1", Window: time.Hour}
	for i := range ledger.MaxAccounts {
		l.Add(wire.SessionRef{ID: strconv.Itoa(i)}, c, now)
		c.Window = 0
	}
	known, other := wire.SessionRef{ID: "7"}, wire.SessionRef{ID: "other"}
	if !l.Takes(known, c.Account, now) || l.Takes(other, c.Account, now) {
		t.Error("a full ledger must take the accounts that it has, and no other")
	}
	if later := now.Add(time.Hour); !l.Takes(other, c.Account, later) || l.Sum(known, c.Account, later) != "1" {
		t.Error("the empty account must make room, and no other")
	}
}
