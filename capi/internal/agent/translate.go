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
	kind C.praxo_answer
	data string    // borrowed
	run  *core.Run // for its limits
	task *taskState
}

// wrongKind fails a task, so that a mistake is never taken for consent.
func wrongKind(takes string) error {
	return errors.New("that kind of answer does not fit the task, which takes " + takes)
}

// translate turns a host's answer to a kind of task into the core's.
func translate(a *core.Answer, given hostAnswer) {
	task := given.task.kind
	a.Interrupted = given.kind == C.PRAXO_ANSWER_INTERRUPTED
	if a.Interrupted || given.kind == C.PRAXO_ANSWER_FAIL || given.kind == C.PRAXO_ANSWER_ERROR && task != core.TaskTool && task != core.TaskHook {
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
		if a.Response.Unparsed = true; !given.task.streamed {
			a.Err = errors.New("the model gave no answer")
		}
	default:
		a.Err = wrongKind("text or JSON")
	}
}

func toolAnswer(a *core.Answer, given hostAnswer) {
	switch given.kind {
	case C.PRAXO_ANSWER_JSON:
		if a.Result.Content = wire.JSON(strings.Clone(jsontext.Trim(given.data))); a.Result.Content == "" {
			a.Err = errors.New("its result is empty, which is no JSON")
		}
	case C.PRAXO_ANSWER_TEXT:
		a.Result.Content, a.Quoted = wire.JSON(jsontext.Quote(given.data)), true
	case C.PRAXO_ANSWER_ERROR:
		a.Result = core.ErrorResult(given.data)
	case C.PRAXO_ANSWER_NONE:
	default:
		a.Err = wrongKind("JSON, text or an error")
	}
	a.Result.Blocks = given.task.files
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
	case C.PRAXO_ANSWER_JSON:
		if a.Decision, a.Err = wire.Parse(strings.Clone(given.data), given.run.Limits(), fault.Policy, readDecision); a.Err != nil {
			a.Err = fault.Wrap(a.Err, fault.Policy, "its answer")
		}
	default:
		a.Err = wrongKind("allow, deny, ask or JSON")
	}
}

// readDecision refuses a key that comes twice, so that no "allow" can follow a "deny".
func readDecision(r *wire.Reader, text string) (d core.Decision) {
	var effect string
	unread := map[string]*string{"effect": &effect, "reason": &d.Reason, "hint": &d.Hint}
	for key, value := range jsontext.Members(r.Object("a decision", text)) {
		if unread[key] == nil {
			r.Fail("a decision has effect, reason and hint once at most, and no %.80q", key)
			break
		}
		*unread[key], unread[key] = r.String(key, value), nil
	}
	if d.Effect = core.Effect(effect); d.Effect != core.Allow && d.Effect != core.Ask && d.Effect != core.Deny {
		r.Fail(`the effect must be "allow", "ask" or "deny"`)
	}
	return d
}

func hookAnswer(a *core.Answer, given hostAnswer) {
	switch given.kind {
	case C.PRAXO_ANSWER_ALLOW:
		a.Hook.Verdict = core.Pass
	case C.PRAXO_ANSWER_DENY:
		a.Hook = core.HookAnswer{Verdict: core.Block, Reason: given.message()}
	case C.PRAXO_ANSWER_ERROR:
		a.Hook = core.HookAnswer{Verdict: core.Again, Reason: given.message()}
	case C.PRAXO_ANSWER_JSON, C.PRAXO_ANSWER_TEXT:
		a.Hook = core.HookAnswer{Verdict: core.Replace, Value: wire.JSON(strings.Clone(given.data))}
		if given.kind == C.PRAXO_ANSWER_TEXT && !given.task.structured { // the text of a structured answer is its JSON
			a.Hook.Value = wire.JSON(jsontext.Quote(given.data))
		}
	case C.PRAXO_ANSWER_NONE: // a guard with a path that forgets to answer must not let everything through
		a.Err = errors.New("it gave no answer: allow is what passes a value")
	default:
		a.Err = wrongKind("allow, deny, text, JSON or an error")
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
		a.Err = wrongKind("no answer")
	}
}

func repairAnswer(a *core.Answer, given hostAnswer) {
	if given.kind != C.PRAXO_ANSWER_NONE && given.kind != C.PRAXO_ANSWER_TEXT && given.kind != C.PRAXO_ANSWER_JSON {
		a.Err = wrongKind("text or JSON")
		return
	}
	a.Text, a.Err = strings.Clone(given.data), bridge.CheckUTF8("the answer", given.data)
}

func keyAnswer(a *core.Answer, given hostAnswer) {
	if a.Text = strings.Clone(given.data); given.kind != C.PRAXO_ANSWER_NONE && given.kind != C.PRAXO_ANSWER_TEXT {
		a.Err = wrongKind("text")
	}
}

func ignoreAnswer(*core.Answer, hostAnswer) {}
