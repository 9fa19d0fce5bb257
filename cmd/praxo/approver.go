package main

import (
	"bufio"
	"context"
	"os"
	"strings"
	"time"

	"github.com/libpraxo/libpraxo/core"
)

// typeAheadWait is how long the lines that were typed before a question get to arrive and be dropped.
const typeAheadWait = 50 * time.Millisecond

// terminalApprover asks the user at the terminal to decide on calls.
type terminalApprover struct {
	*console
	name        string
	canPostpone bool
	lines       chan string // nil until the first question, as a job in the background may not read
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
		switch word = strings.ToLower(word); {
		case !open:
			return verdict, false
		case (word == "y" || word == "yes") && reason == "": // "yes but..." is no approval
			return core.Verdict{Decision: yes, By: p.name}, true
		case word == "n" || word == "no":
			return core.Verdict{Decision: core.Reject, By: p.name, Reason: reason}, true
		case (word == "l" || word == "later") && p.canPostpone:
			return verdict, false
		}
	}
}

// read gives the line that is typed after a prompt, unless the input or ctx ends first.
func (p *terminalApprover) read(ctx context.Context, prompt string) (line string, open bool) {
	p.ask(prompt)
	select {
	case line, open = <-p.lines:
	case <-ctx.Done():
	}
	if !open {
		p.ask("\n")
	}
	return strings.ToValidUTF8(strings.TrimSpace(line), "\uFFFD"), open
}

// confirm asks a question, to which anything but yes is no.
func (p *terminalApprover) confirm(question string) bool {
	p.dropTypeAhead()
	line, _ := p.read(context.Background(), oneLine(question)+" [y/N]: ")
	line = strings.ToLower(line)
	return line == "y" || line == "yes"
}

// dropTypeAhead keeps what was typed before a call was shown from approving it.
func (p *terminalApprover) dropTypeAhead() {
	if p.lines == nil {
		p.lines = make(chan string)
		go func() {
			defer close(p.lines)
			for input := bufio.NewScanner(os.Stdin); input.Scan(); {
				p.lines <- input.Text()
			}
		}()
	}
	for open := true; open; {
		select {
		case _, open = <-p.lines:
		case <-time.After(typeAheadWait):
			return
		}
	}
}
