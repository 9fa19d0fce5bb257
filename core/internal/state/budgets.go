package state

import (
	"slices"

	"github.com/libpraxo/libpraxo/core/journal"
)

// overdrawn is the budgets that a call would pass, and those of them that the last request told of. It never changes.
type overdrawn struct{ over, shown []string }

// told gives what holds once a request has told of them all.
func (o *overdrawn) told() *overdrawn {
	if o == nil {
		return nil
	}
	return &overdrawn{o.over, o.over}
}

// takeSums notes what a decision read. An approval does not reach to a budget that nobody was told of.
func (c *Call) takeSums(sums []journal.Sum) {
	var now overdrawn
	if c.budgets != nil {
		now.shown = c.budgets.shown
	}
	for _, sum := range sums {
		if sum.Over {
			now.over, c.Approved = append(now.over, sum.Budget), c.Approved && slices.Contains(now.shown, sum.Budget)
		}
	}
	if now.over != nil || c.budgets != nil {
		c.budgets = new(now)
	}
	if c.PendingID != "" {
		c.budgets = c.budgets.told()
	}
}
