package replay

import (
	"github.com/libpraxo/libpraxo/core/internal/machine"
	"github.com/libpraxo/libpraxo/core/internal/port"
	"github.com/libpraxo/libpraxo/core/journal"
	"github.com/libpraxo/libpraxo/core/wire"
)

// asRecorded is the price of a model that the replay does not have: its calls cost what they did.
var asRecorded = &wire.Price{Input: "1"}

// readSums gives the sums that the recorded decision read. A budget that it did not read, or that is the run's own,
// has what this pass has charged to it, at the times of the records.
func (r *Replay) readSums(e machine.Effect) (sums []wire.Amount) {
	recorded := map[port.Account]wire.Amount{}
	for _, i := range r.journal.positions[ofDecision(e)] { // the last decision stands
		r.now = r.journal.records[i].At
		for _, sum := range r.journal.records[i].Sums {
			recorded[port.Account{Budget: sum.Budget, Per: sum.Per, Key: sum.Key}] = sum.Spent.Plus(sum.Held)
		}
	}
	for _, claim := range e.Data.([]machine.Claim) {
		if spent, read := recorded[claim.Account]; read && claim.Per != port.PerRun {
			sums = append(sums, spent.Minus(claim.Held))
		} else {
			sums = append(sums, r.ledger.Sum(e.Scope.Session, claim.Account, r.now))
		}
	}
	return sums
}

// reserve charges the calls that would still run.
func (r *Replay) reserve(e machine.Effect) {
	for _, call := range e.Data.(machine.Reservation) {
		if r.observe(e.Scope, call.Intent); !r.denied[ofCall(journal.Intent, e.Scope.State, call.Intent.Number)] {
			r.charge(e.Scope, call.Claims)
		}
	}
}

func (r *Replay) charge(scope *machine.Scope, claims []machine.Claim) {
	for _, claim := range claims {
		r.ledger.Add(scope.Session, claim.Charge, r.now)
	}
}
