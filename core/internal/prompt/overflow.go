package prompt

import (
	"slices"

	"github.com/libpraxo/libpraxo/core/wire"
)

const (
	// leastSummaryBudget is the smallest budget under which a summary is tried again.
	leastSummaryBudget = 256
	// limitLifetime is how many messages a session keeps a limit for. Then it is found anew, as the server may have
	// been given more room.
	limitLifetime = 64
)

// Shrink gives the limit to try after a server has found the last request too long, or 0 if no shorter request can
// be made. again says that the limit for this step was lowered before, so that it is still far off.
func (w *Window) Shrink(added []*wire.Entry, summary *wire.Summary, again bool) int {
	if w.NeedsSummary(summary) {
		if w.budget < 2*leastSummaryBudget {
			return 0
		}
		return w.budget / 2
	}
	size := w.size()
	limit := size * 3 / 4
	if again {
		limit = size / 2
	}
	if w.budget > 0 {
		limit = min(limit, w.budget*3/4)
	}
	for ; limit > 0; limit /= 2 {
		if trial := (Window{Source: w.Source}); trial.Fit(added, limit) == nil && trial.size() < size {
			return limit
		}
	}
	return 0
}

// size estimates the request without its marker.
func (w *Window) size() int { return sumTokens(w.seen) - w.droppedTokens }

// LastLimit gives the limit that a recent run of the session found for a model, if it is still kept.
func LastLimit(history []*wire.Entry) *wire.ContextLimit {
	for _, e := range slices.Backward(history[max(len(history)-limitLifetime, 0):]) {
		if e.ContextLimit != nil {
			return e.ContextLimit
		}
	}
	return nil
}
