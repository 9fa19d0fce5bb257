package machine

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/internal/port"
	"github.com/libpraxo/libpraxo/core/internal/record"
	"github.com/libpraxo/libpraxo/core/journal"
	"github.com/libpraxo/libpraxo/core/wire"
)

// Claim is a claim on a budget, with the policy that makes it.
type Claim struct {
	port.Claim
	Ledger any         // that of the policy's agent, for a run without a store
	Held   wire.Amount // of its account, by the earlier calls of its group
	by     int         // the policy's place, from 1
}

// Reservation asks to make the charges of calls that are about to start, and to record their intents, all or nothing.
// The machine gives out no Commit for those intents.
type Reservation []Reserved

// Reserved is one call's part of a Reservation.
type Reserved struct {
	Intent *record.Intent
	Claims []Claim
}

// weigh sets a decision against the budgets that its action claims. It reports whether it is done, and otherwise has
// asked for their sums. model is nil for a tool call.
func (l *loop) weigh(d *record.Decision, model *Model) bool {
	r := l.round
	if d.Effect == port.Deny || len(r.claims) == 0 {
		return true
	}
	if r.sums == nil {
		for i := range r.claims {
			if held := l.turn.held[r.claims[i].Account]; held != "0" {
				r.claims[i].Held = held
			}
		}
		l.ask(Effect{Kind: ReadSums, Call: d.Number, Data: r.claims, Blocks: true})
		return false
	}
	byBudget := false
	for i := range r.claims {
		claim, spent := &r.claims[i], r.sums[i]
		if claim.Held != "" {
			spent = spent.Plus(claim.Held)
		}
		why := overdraft(claim, spent, model)
		if why != "" || l.m.config.Journaled || l.wants(eventDecision) { // otherwise nobody reads it
			sum := claim.sum(claim.Amount)
			sum.Spent, sum.Held, sum.Max, sum.Over = r.sums[i], claim.Held, claim.Max, why != ""
			d.Sums = append(d.Sums, sum)
		}
		if why == "" || d.Effect == port.Deny {
			continue
		}
		if claim.Over.Effect == port.Deny || !byBudget {
			asked := d.Effect == port.Ask && claim.Over.Effect == port.Ask
			if why = cmp.Or(claim.Over.Reason, why); asked {
				why += "; " + cmp.Or(d.Rule, "a policy") + " asks too"
			}
			d.Decision, d.Reason, byBudget = claim.Over, why, true
			if !asked {
				r.by = claim.by
			}
		}
		r.by = min(r.by, claim.by)
	}
	return true
}

// overdraft says why a claim does not fit a budget of which so much is spent, or gives "".
func overdraft(claim *Claim, spent wire.Amount, model *Model) string {
	switch {
	case claim.Unit == port.UnitCost && model.Price == nil:
		return "the model has no price"
	case claim.Unit == port.UnitCost && model.isFree(), claim.Amount == "0":
	case claim.Unit != "" && spent.Compare(claim.Max) >= 0:
		return fmt.Sprintf("the budget of %s is used up: %s is spent", claim.Max, spent)
	case spent.Plus(claim.Amount).Compare(claim.Max) > 0:
		return fmt.Sprintf("%s more would pass the budget of %s: %s is spent", claim.Amount, claim.Max, spent)
	}
	return ""
}

func (m *Model) isFree() bool {
	return !slices.ContainsFunc([]wire.Amount{m.Price.Input, m.Price.Output, m.Price.CachedInput, m.Price.CacheWrite},
		func(price wire.Amount) bool { return price != "" && price != "0" })
}

func (c *Claim) sum(amount wire.Amount) journal.Sum {
	return journal.Sum{Budget: c.Budget, Per: c.Per, Key: c.Key, WindowMs: c.Window.Milliseconds(), Amount: amount}
}

// hold sets aside what a call will be charged, so that the later calls of its group are judged with it. A budget that
// an approver lets it pass no longer bounds it.
func (t *turn) hold(p *progress, claims []Claim, sums []journal.Sum) {
	if t.held == nil && len(t.calls) > 1 && len(claims) > 0 {
		t.held = map[port.Account]wire.Amount{}
	}
	p.tracked.claims = slices.DeleteFunc(claims, func(claim Claim) bool { return claim.Amount == "0" })
	for i := range p.tracked.claims {
		claim := &p.tracked.claims[i]
		if slices.ContainsFunc(sums, func(s journal.Sum) bool { return s.Over && s.Budget == claim.Budget }) {
			claim.Max = ""
		}
		if t.held != nil {
			t.held[claim.Account] = t.held[claim.Account].Plus(claim.Amount)
		}
	}
}

// release undoes hold.
func (t *turn) release(p *progress) {
	for _, claim := range p.track().claims {
		if p.tracked.claims = nil; t.held != nil {
			t.held[claim.Account] = t.held[claim.Account].Minus(claim.Amount)
		}
	}
}

// reserve asks for the charges of the calls that wait only for those.
func (l *loop) reserve() {
	reservation := make(Reservation, len(l.turn.reserving))
	for i, number := range l.turn.reserving {
		p := l.turn.call(number)
		reservation[i] = Reserved{new(record.Intent), p.tracked.claims}
		l.fillIntent(reservation[i].Intent, new(l.State.Call(number)), p)
		for _, claim := range p.track().claims {
			if l.m.config.Journaled {
				reservation[i].Intent.Charges = append(reservation[i].Intent.Charges, claim.sum(claim.Amount))
			}
		}
	}
	l.turn.reserving = nil
	l.ask(Effect{Kind: Reserve, Data: reservation, Blocks: true})
}

// reserved starts the calls of a reservation. If another run has spent what they were counting on, they are decided
// on again.
func (l *loop) reserved(in *Input) {
	made := in.Err == nil && in.Data.(bool)
	if in.Err != nil {
		l.fail(fault.From(in.Err, fault.Store), 0)
	}
	for _, r := range in.To.Data.(Reservation) {
		number := r.Intent.Number
		p := l.turn.call(number)
		if l.turn.release(p); made {
			c := l.State.Call(number)
			l.m.config.State.Apply(l.path, r.Intent)
			l.launch(&c, p)
			continue
		}
		p.launched = false
		l.turn.leave(number)
		l.turn.decideAgain(number)
	}
}

// charge has the budgets charged for a model call that is over.
func (l *loop) charge(cost *record.Cost) {
	var due []Claim
	for _, claim := range l.model.claims {
		switch claim.Max = ""; claim.Unit {
		case port.UnitCost:
			claim.Amount = cost.Usage.Cost
		case port.UnitTokens:
			claim.Amount = wire.CountOf(cost.Usage.InputTokens + cost.Usage.OutputTokens + cost.Estimated)
		}
		if claim.Amount != "" && claim.Amount != "0" {
			due, cost.Charges = append(due, claim), append(cost.Charges, claim.sum(claim.Amount))
		}
	}
	if due != nil {
		l.m.root.begun = true // the runner may have to store them at the end
		l.m.give(Effect{Kind: Charge, Scope: &l.Scope, Data: due})
	}
}
