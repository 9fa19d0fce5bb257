package agent

// #include "agent.h"
import "C"

import (
	"cmp"
	"errors"
	"strings"

	"github.com/libpraxo/libpraxo/capi/internal/bridge"
	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/wire"
)

// hostAnswer is what a host answered to a task.
type hostAnswer struct {
	kind     C.praxo_answer
	data     string    // borrowed
	run      *core.Run // for its limits
	streamed bool      // the task has had deltas
}

// errWrongKind fails a task, so that a mistake is never taken for consent.
var errWrongKind = errors.New("that kind of answer does not fit the task")

// translate turns a host's answer to a kind of task into the core's.
func translate(a *core.Answer, task core.TaskKind, given hostAnswer) {
	if given.kind == C.PRAXO_ANSWER_FAIL || given.kind == C.PRAXO_ANSWER_ERROR && task != core.TaskTool {
		a.Err = errors.New(cmp.Or(given.message(), "no reason was given"))
		return
	}
	if given.kind == C.PRAXO_ANSWER_TEXT {
		err := bridge.CheckSize("the answer", given.data, given.run.Limits())
		if err == nil && task != core.TaskTool { // a tool has acted, so there a broken character is replaced
			err = bridge.CheckUTF8("the answer", given.data)
		}
		if err != nil {
			a.Err = errors.New(fault.From(err, fault.InvalidReply).Message)
			return
		}
	}
	taskKinds[task].translate(a, given)
}

func (h hostAnswer) message() string { return strings.Clone(strings.ToValidUTF8(h.data, "\uFFFD")) }

func modelAnswer(a *core.Answer, given hostAnswer) {
	switch given.kind {
	case C.PRAXO_ANSWER_JSON:
		a.Response, a.Err = wire.Parse(strings.Clone(given.data), given.run.Limits(), fault.Model, (*wire.Reader).Response)
		if a.Err != nil && fault.Code(a.Err) != fault.InvalidUsage {
			a.Err = fault.Wrap(a.Err, fault.Model, "the model's answer")
		}
	case C.PRAXO_ANSWER_TEXT:
		a.Response.Message.Content, a.Response.Unparsed = strings.Clone(given.data), true
	case C.PRAXO_ANSWER_NONE:
		if a.Response.Unparsed = true; !given.streamed {
			a.Err = errors.New("the model gave no answer")
		}
	default:
		a.Err = errWrongKind
	}
}

func toolAnswer(a *core.Answer, given hostAnswer) {
	switch given.kind {
	case C.PRAXO_ANSWER_JSON:
		if a.Result.Content = wire.JSON(strings.Clone(jsontext.Trim(given.data))); a.Result.Content == "" {
			a.Err = errors.New("its result is empty, which is no JSON")
		}
	case C.PRAXO_ANSWER_TEXT:
		a.Result.Content = wire.JSON(jsontext.Quote(given.data))
	case C.PRAXO_ANSWER_ERROR:
		a.Result = core.ErrorResult(given.data)
	case C.PRAXO_ANSWER_NONE:
	default:
		a.Err = errWrongKind
	}
}

func policyAnswer(a *core.Answer, given hostAnswer) {
	switch given.kind {
	case C.PRAXO_ANSWER_ALLOW:
		a.Decision = core.Decision{Effect: core.Allow}
	case C.PRAXO_ANSWER_ASK:
		a.Decision = core.Decision{Effect: core.Ask, Reason: given.message()}
	case C.PRAXO_ANSWER_DENY:
		a.Decision = core.Decision{Effect: core.Deny, Reason: given.message()}
	case C.PRAXO_ANSWER_NONE:
		a.Decision = core.Decision{Effect: core.Deny, Reason: "the policy gave no answer"}
	default:
		a.Err = errWrongKind
	}
}

func approvalAnswer(a *core.Answer, given hostAnswer) {
	a.Verdict = &core.Verdict{} // without a decision, it is invalid
	switch given.kind {
	case C.PRAXO_ANSWER_ALLOW:
		a.Verdict.Decision = core.Approve
	case C.PRAXO_ANSWER_DENY:
		a.Verdict.Decision, a.Verdict.Reason = core.Reject, given.message()
	case C.PRAXO_ANSWER_JSON:
		if *a.Verdict, a.Err = core.ReadVerdict(strings.Clone(given.data), given.run.Limits()); a.Err != nil {
			a.Err = fault.Wrap(a.Err, fault.InterruptDecisionInvalid, "its decision")
		}
	}
}

func eventAnswer(a *core.Answer, given hostAnswer) {
	if given.kind != C.PRAXO_ANSWER_NONE { // a sink that says "deny" must not believe that it stopped anything
		a.Err = errWrongKind
	}
}

func repairAnswer(a *core.Answer, given hostAnswer) {
	if given.kind != C.PRAXO_ANSWER_NONE && given.kind != C.PRAXO_ANSWER_TEXT && given.kind != C.PRAXO_ANSWER_JSON {
		a.Err = errWrongKind
		return
	}
	a.Text, a.Err = strings.Clone(given.data), bridge.CheckUTF8("the answer", given.data)
}

func ignoreAnswer(*core.Answer, hostAnswer) {}
