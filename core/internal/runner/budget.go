package runner

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/internal/ledger"
	"github.com/libpraxo/libpraxo/core/internal/machine"
	"github.com/libpraxo/libpraxo/core/internal/port"
	"github.com/libpraxo/libpraxo/core/internal/record"
	"github.com/libpraxo/libpraxo/core/wire"
)

// ledgers guards the ledgers of all agents, since one call may be charged to an agent's and to its parent's.
var ledgers sync.Mutex

// reservation is a machine.Reservation that waits for its commit.
type reservation struct {
	effect           machine.Effect
	records, charges int // how many of the batch's are its own
}

// ledgerOf gives where a claim's sum is kept, or nil for the store.
func (r *Run) ledgerOf(c *machine.Claim) *ledger.Ledger {
	switch {
	case c.Per == port.PerRun, c.Per == port.PerSession && r.config.Single != nil:
		return &r.ledger
	case r.plan.Archive == nil:
		return c.Ledger.(*ledger.Ledger)
	}
	return nil
}

// inMemory calls visit for each claim whose sum is not in the store, and gives the charges of the others. The caller
// holds ledgers.
func (r *Run) inMemory(claims []machine.Claim, visit func(i int, l *ledger.Ledger, now time.Time)) (stored []port.Charge) {
	now := r.plan.Now()
	for i := range claims {
		if l := r.ledgerOf(&claims[i]); l != nil {
			visit(i, l, now)
		} else {
			stored = append(stored, claims[i].Charge)
		}
	}
	return stored
}

// readSums answers with the sums of claims. It commits nothing, and so adds what the next commit will charge.
func (r *Run) readSums(e machine.Effect) {
	claims, session := e.Data.([]machine.Claim), r.config.Session
	sums := make([]wire.Amount, len(claims))
	var full error
	ledgers.Lock()
	stored := r.inMemory(claims, func(i int, l *ledger.Ledger, now time.Time) {
		if sums[i] = l.Sum(session, claims[i].Account, now); !l.Takes(session, claims[i].Account, now) {
			full = fault.New(fault.Policy, "the budget %q cannot open another sum, as the agent has %d in memory: give it a store", claims[i].Budget, ledger.MaxAccounts)
		}
	})
	ledgers.Unlock()
	if stored == nil || full != nil {
		r.step(r.input(machine.Reply, &e, 0, full, sums))
		return
	}
	var read []wire.Amount
	r.useStore(func(ctx context.Context) (err error) {
		read, err = r.plan.Archive.Sums(ctx, session, stored)
		return err
	}, func(err error) {
		if err != nil {
			r.abort(fault.From(err, fault.Store))
		}
		for i := 0; i < len(claims) && err == nil; i++ {
			if sums[i] == "" {
				sums[i], read = read[0].Plus(unsaved(r.commits.Charges, claims[i].Account)), read[1:]
			}
		}
		r.step(r.input(machine.Reply, &e, 0, err, sums))
	})
	r.commits.job.asked = &e
}

func unsaved(charges []port.Charge, of port.Account) (sum wire.Amount) {
	for _, c := range charges {
		if c.Account == of {
			sum = sum.Plus(c.Amount)
		}
	}
	return sum
}

// charge makes charges that have no Max. Those in the store go with the next commit.
func (r *Run) charge(claims []machine.Claim) {
	ledgers.Lock()
	defer ledgers.Unlock()
	if stored := r.addInMemory(claims); stored != nil {
		if r.commits == nil {
			r.commits = new(committer)
		}
		r.commits.Charges = append(r.commits.Charges, stored...)
	}
}

func (r *Run) addInMemory(claims []machine.Claim) (stored []port.Charge) {
	return r.inMemory(claims, func(i int, l *ledger.Ledger, now time.Time) { l.Add(r.config.Session, claims[i].Charge, now) })
}

// saveCharges stores the charges that no commit took, and reports whether there were any. A model's server has been
// paid even if the run was closed, or is not stored.
func (r *Run) saveCharges() bool {
	if r.commits == nil || r.commits.job != nil || len(r.commits.Charges) == 0 {
		return false
	}
	charges := r.commits.Charges
	r.commits.Charges = nil
	r.useStore(func(ctx context.Context) error { return r.plan.Archive.Charge(ctx, r.config.Session, charges) }, func(err error) {
		if err != nil {
			r.abort(fault.From(err, fault.Store))
		}
	})
	return true
}

func claimsOf(e *machine.Effect) (claims []machine.Claim) {
	for _, call := range e.Data.(machine.Reservation) {
		if claims == nil {
			claims = slices.Clip(call.Claims)
		} else {
			claims = append(claims, call.Claims...)
		}
	}
	return claims
}

// reserve makes a reservation. Where the store keeps some of its sums, the next commit decides.
func (r *Run) reserve(e machine.Effect) {
	stored, fits := r.reserveInMemory(claimsOf(&e))
	calls := e.Data.(machine.Reservation)
	if fits = fits && (r.commits == nil || !r.commits.closed); fits && r.config.Journaled {
		for _, call := range calls {
			r.commits.Add(record.Placed{Path: e.Scope.State.Path(), Record: call.Intent}, r.plan.Now())
		}
	}
	if fits && stored != nil {
		r.commits.Charges = slices.Concat(r.commits.Charges, stored)
		r.commits.reservation = &reservation{e, len(calls), len(stored)}
		return
	}
	r.step(r.input(machine.Reply, &e, 0, nil, fits))
}

// reserveInMemory reports whether the claims fit the sums in memory. It charges them unless the store has a say.
func (r *Run) reserveInMemory(claims []machine.Claim) (stored []port.Charge, fits bool) {
	ledgers.Lock()
	defer ledgers.Unlock()
	fits, taken := true, map[port.Account]wire.Amount{}
	stored = r.inMemory(claims, func(i int, l *ledger.Ledger, now time.Time) {
		c, amount := &claims[i], claims[i].Amount
		if len(claims) > 1 {
			amount = taken[c.Account].Plus(amount)
			taken[c.Account] = amount
		}
		fits = fits && (c.Max == "" || l.Sum(r.config.Session, c.Account, now).Plus(amount).Compare(c.Max) <= 0)
	})
	if fits && stored == nil {
		r.addInMemory(claims)
	}
	return stored, fits
}

// answerReservation tells the machine how the commit of a reservation came out, if one waits. If another run has
// spent the budget, the rest of the batch goes back among the unsaved records, and it reports true.
func (r *Run) answerReservation(batch *port.Batch, err error) (undone bool) {
	c := r.commits
	waiting := c.reservation
	if waiting == nil {
		return false
	}
	c.reservation, undone = nil, fault.Code(err) == fault.PolicyDenied
	switch {
	case err == nil:
		ledgers.Lock()
		r.addInMemory(claimsOf(&waiting.effect))
		ledgers.Unlock()
	case undone:
		if c.Undo(batch, waiting.records, waiting.charges); c.closed {
			c.Discard()
		}
	}
	r.step(r.input(machine.Reply, &waiting.effect, 0, nil, err == nil))
	return undone
}
