// Package ledger keeps the sums of budgets in memory. The caller gives it the time, and does the locking.
package ledger

import (
	"maps"
	"time"

	"github.com/libpraxo/libpraxo/core/internal/port"
	"github.com/libpraxo/libpraxo/core/journal"
	"github.com/libpraxo/libpraxo/core/wire"
)

// Ledger is a set of accounts. The zero value is empty.
type Ledger struct {
	accounts map[name]*account
	sweepAt  int // the number of accounts at which the empty ones are dropped
	swept    time.Time
}

// MaxAccounts bounds a ledger's memory. To forget a sum would let it be spent again, so a full ledger takes no new one.
const MaxAccounts = 1_000_000

type name struct {
	tenant, session string
	port.Account
}

// account is a running sum, with the charges that will leave its window, oldest first.
type account struct {
	sum     wire.Amount
	charges []charge
}

type charge struct {
	amount wire.Amount
	until  int64 // in Unix µs. A window may hold millions, and a time.Time would make each two thirds larger
}

func nameOf(session wire.SessionRef, a port.Account) name {
	if a.Per == port.PerTenant {
		session.ID = ""
	}
	return name{session.TenantID, session.ID, a}
}

func (a *account) at(now time.Time) wire.Amount {
	for len(a.charges) > 0 && a.charges[0].until <= now.UnixMicro() {
		a.sum, a.charges = a.sum.Minus(a.charges[0].amount), a.charges[1:]
	}
	return a.sum
}

// Sum gives what an account holds now.
func (l *Ledger) Sum(session wire.SessionRef, of port.Account, now time.Time) wire.Amount {
	if a := l.accounts[nameOf(session, of)]; a != nil {
		return a.at(now)
	}
	return "0"
}

// Takes reports whether the ledger has an account, or room for it.
func (l *Ledger) Takes(session wire.SessionRef, of port.Account, now time.Time) bool {
	if len(l.accounts) < MaxAccounts || l.accounts[nameOf(session, of)] != nil {
		return true
	}
	if now.Sub(l.swept) >= time.Minute {
		l.sweep(now)
	}
	return len(l.accounts) < MaxAccounts
}

// Add makes a charge, whatever its Max.
func (l *Ledger) Add(session wire.SessionRef, c port.Charge, now time.Time) {
	key := nameOf(session, c.Account)
	a := l.accounts[key]
	if a == nil {
		l.makeRoom(now)
		a = new(account)
		l.accounts[key] = a
	}
	if a.sum = a.sum.Plus(c.Amount); c.Window > 0 {
		a.charges = append(a.charges, charge{c.Amount, now.UnixMicro() + c.Window.Microseconds()})
	}
}

func (l *Ledger) makeRoom(now time.Time) {
	const fewest = 1024
	if l.accounts == nil {
		l.accounts = map[name]*account{}
	}
	if len(l.accounts) >= max(l.sweepAt, fewest) {
		l.sweep(now)
	}
}

func (l *Ledger) sweep(now time.Time) {
	maps.DeleteFunc(l.accounts, func(_ name, a *account) bool { return a.at(now) == "0" })
	l.sweepAt, l.swept = 2*len(l.accounts), now
}

// Restore makes again the charges that a run's records made to its own budgets.
func (l *Ledger) Restore(session wire.SessionRef, records []journal.Record) {
	for i := range records {
		for _, s := range records[i].Charges {
			if s.Per == port.PerRun {
				account := port.Account{Budget: s.Budget, Per: s.Per, Key: s.Key}
				l.Add(session, port.Charge{Account: account, Amount: s.Amount, Window: time.Duration(s.WindowMs) * time.Millisecond}, records[i].At)
			}
		}
	}
}
