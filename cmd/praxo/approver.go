package main

import (
	"context"
	"strings"

	"github.com/libpraxo/libpraxo/core"
)

// terminalApprover asks the user at the terminal to decide on calls.
type terminalApprover struct {
	*console
	name        string
	canPostpone bool
}

// decideAll asks about each call. It leaves out those that are put off, and all of them after Ctrl-C.
func (p *terminalApprover) decideAll(ctx context.Context, pending []core.Pending) map[string]core.Verdict {
	verdicts := map[string]core.Verdict{}
	for _, call := range pending {
		verdict, decided := p.decide(ctx, call)
		if ctx.Err() != nil {
			return nil
		}
		if decided {
			verdicts[call.ID] = verdict
		}
	}
	return verdicts
}

// decide asks about one call, until it has an answer. None is assumed.
func (p *terminalApprover) decide(ctx context.Context, call core.Pending) (verdict core.Verdict, decided bool) {
	if call.Kind == core.PendingQuestion {
		return p.fillIn(ctx, call)
	}
	question, yes := "Run it? [y]es, [n]o", core.Approve
	if call.Kind == core.PendingUnknown {
		question, yes = "It may have run already. Run it again? [y]es, [n]o", core.Retry
	}
	if p.canPostpone {
		question += ", [l]ater"
	}
	p.dropTypeAhead()
	p.note("Decide on: %s", describePending(call))
	for {
		line, open := p.read(ctx, question+": ")
		word, reason, _ := strings.Cut(line, " ")
		switch word = strings.ToLower(strings.TrimRight(word, ",.:;!")); {
		case !open:
			return verdict, false
		case (word == "y" || word == "yes") && reason == "": // "yes but..." is no approval
			return core.Verdict{Decision: yes, By: p.name}, true
		case word == "n" || word == "no":
			return core.Verdict{Decision: core.Reject, By: p.name, Reason: reason}, true
		case (word == "l" || word == "later") && p.canPostpone:
			return verdict, false
		case line != "":
			p.note("Answer y alone, or n and any reason.")
		}
	}
}
