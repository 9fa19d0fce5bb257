package main

// #include "bridge.h"
import "C"

import (
	"cmp"
	"errors"
	"strings"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/wire"
)

// translate turns a host's answer into the core's. data is borrowed. An answer that does not fit its task is that
// task's failure, so a mistake is never taken for consent.
func translate(a *core.Answer, b *block, kind C.praxo_answer, data string, limits jsontext.Limits) {
	if kind == C.PRAXO_ANSWER_FAIL || kind == C.PRAXO_ANSWER_ERROR && b.kind != core.TaskTool {
		a.Err = errors.New(cmp.Or(message(data), "no reason was given"))
		return
	}
	if kind == C.PRAXO_ANSWER_TEXT {
		if b.kind == core.TaskTool { // the tool has acted, so one broken character must not lose its result
			data = strings.ToValidUTF8(data, "\uFFFD")
		}
		if err := cmp.Or(checkSize("the answer", data, limits), checkUTF8("the answer", data)); err != nil {
			a.Err = errors.New(fault.From(err, fault.InvalidReply).Message)
			return
		}
	}
	fits := true
	switch b.kind {
	case core.TaskModel:
		fits = modelAnswer(a, b, kind, data, limits)
	case core.TaskTool:
		fits = toolAnswer(a, kind, data)
	case core.TaskPolicy:
		fits = policyAnswer(a, kind, data)
	case core.TaskApproval:
		fits = approvalAnswer(a, kind, data, limits)
	case core.TaskEvent:
		fits = kind == C.PRAXO_ANSWER_NONE // a sink that says "deny" must not believe that it stopped anything
	case core.TaskRepair:
		a.Text, a.Err = strings.Clone(data), checkUTF8("the answer", data)
		fits = kind == C.PRAXO_ANSWER_NONE || kind == C.PRAXO_ANSWER_TEXT || kind == C.PRAXO_ANSWER_JSON
	}
	if !fits {
		a.Err = errors.New("that kind of answer does not fit the task")
	}
}

func message(data string) string { return strings.Clone(strings.ToValidUTF8(data, "\uFFFD")) }

func modelAnswer(a *core.Answer, b *block, kind C.praxo_answer, data string, limits jsontext.Limits) bool {
	switch kind {
	case C.PRAXO_ANSWER_JSON:
		var err error
		if a.Response, err = wire.Parse(strings.Clone(data), limits, fault.Model, (*wire.Reader).Response); err != nil {
			a.Err = err
			if fault.Code(err) != fault.InvalidUsage {
				a.Err = fault.Wrap(err, fault.Model, "the model's answer")
			}
		}
	case C.PRAXO_ANSWER_TEXT:
		a.Response.Message.Content, a.Unparsed = strings.Clone(data), true
	case C.PRAXO_ANSWER_NONE:
		if a.Unparsed = true; !b.streamed {
			a.Err = errors.New("the model gave no answer")
		}
	default:
		return false
	}
	return true
}

func toolAnswer(a *core.Answer, kind C.praxo_answer, data string) bool {
	switch kind {
	case C.PRAXO_ANSWER_JSON:
		if a.Result.Content = wire.JSON(strings.Clone(jsontext.Trim(data))); a.Result.Content == "" {
			a.Err = errors.New("its result is empty, which is no JSON")
		}
	case C.PRAXO_ANSWER_TEXT:
		a.Result.Content = wire.JSON(jsontext.Quote(data))
	case C.PRAXO_ANSWER_ERROR:
		a.Result = core.ErrorResult(data)
	case C.PRAXO_ANSWER_NONE:
	default:
		return false
	}
	return true
}

func policyAnswer(a *core.Answer, kind C.praxo_answer, data string) bool {
	switch kind {
	case C.PRAXO_ANSWER_ALLOW:
		a.Decision = core.Decision{Effect: core.Allow}
	case C.PRAXO_ANSWER_ASK:
		a.Decision = core.Decision{Effect: core.Ask, Reason: message(data)}
	case C.PRAXO_ANSWER_DENY:
		a.Decision = core.Decision{Effect: core.Deny, Reason: message(data)}
	case C.PRAXO_ANSWER_NONE:
		a.Decision = core.Decision{Effect: core.Deny, Reason: "the policy gave no answer"}
	default:
		return false
	}
	return true
}

func approvalAnswer(a *core.Answer, kind C.praxo_answer, data string, limits jsontext.Limits) bool {
	var verdict core.Verdict // without a decision, it is invalid
	switch kind {
	case C.PRAXO_ANSWER_ALLOW:
		verdict.Decision = core.Approve
	case C.PRAXO_ANSWER_DENY:
		verdict = core.Verdict{Decision: core.Reject, Reason: message(data)}
	case C.PRAXO_ANSWER_JSON:
		var err error
		if verdict, err = core.ReadVerdict(strings.Clone(data), limits); err != nil {
			a.Err = fault.Wrap(err, fault.InterruptDecisionInvalid, "its decision")
		}
	}
	a.Verdict = &verdict
	return true
}
