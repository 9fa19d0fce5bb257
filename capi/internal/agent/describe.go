package agent

// #include "agent.h"
import "C"

import (
	"cmp"

	"github.com/libpraxo/libpraxo/capi/internal/bridge"
	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/wire"
)

// describe writes a task as C structs, into the run's spare block if it fits.
func (r *runBox) describe(t *core.Task) *block {
	b := r.spare
	if r.spare = nil; b == nil {
		b = allocate(blockSize)
	}
	if r.write(b, t); b.used >= len(b.memory) {
		r.spare, b = b, allocate(b.used+1)
		r.write(b, t)
	}
	return b
}

func (r *runBox) write(b *block, t *core.Task) {
	b.used, b.taskState = C.sizeof_prx_task, taskState{id: t.ID, kind: t.Kind, host: t.Host}
	clear(b.memory[:C.sizeof_prx_task])
	head := b.head()
	head.task.id, head.task.kind = C.uint64_t(t.ID), C.praxo_task_kind(t.Kind)
	set(&head.task.run, r.handle)
	set(&head.task.as, bridge.AddressOf(&head.body))
	if t.Host != 0 {
		bound := bindingOf(t.Host)
		set(&head.task.user, bound.user)
		set(&head.fn, bound.fn)
		b.parallel = bound.fn != 0 && t.Parallel()
	}
	if t.Kind == core.TaskDone {
		r.describeOutcome(b)
		return
	}
	*body[handle](b) = r.handle // each struct starts with the run, except a cancellation, which overwrites this
	taskKinds[t.Kind].describe(b, t)
}

func (r *runBox) describeOutcome(b *block) {
	c := body[C.praxo_outcome](b)
	result, failedTask, err := r.Result()
	if result == nil {
		result = &core.Result{}
	}
	c.status, c.failed_task, c.steps = C.praxo_status(runStatus(err)), C.uint64_t(failedTask), C.int64_t(result.Steps)
	put(b, &c.run_id, result.RunID)
	c.output_length = put(b, &c.output, result.Output)
	c.input_tokens, c.output_tokens = C.int64_t(result.Usage.InputTokens), C.int64_t(result.Usage.OutputTokens)
	c.cached_tokens = C.int64_t(result.Usage.CachedTokens)
}

func describeRequest(b *block, t *core.Task) { putRequest(b, body[C.praxo_request](b), t) }

func putRequest(b *block, c *C.praxo_request, t *core.Task) {
	news := t.NewMessages()
	c.task_id, c.step = C.uint64_t(t.ID), C.int64_t(t.Request.Step)
	c.message_count, c.tool_count = C.size_t(len(t.Request.Messages)), C.size_t(len(t.Request.Tools.List()))
	c.kept_count, c.new_count = C.size_t(t.Kept), C.size_t(len(news))
	set(&c.new_messages, putMessages(b, news))
	put(b, &c.run_id, t.RunID())
}

func putSession(b *block, id, tenant, workspace **C.char, session *wire.SessionRef) {
	put(b, id, session.ID)
	put(b, tenant, session.TenantID)
	put(b, workspace, session.WorkspaceID)
}

func describeCall(b *block, t *core.Task) {
	c, call := body[C.praxo_tool_call](b), t.Call()
	put(b, &c.id, call.ID)
	put(b, &c.name, call.Name)
	c.arguments_length = put(b, &c.arguments, string(call.Arguments))
	put(b, &c.run_id, call.RunID)
	putSession(b, &c.session_id, &c.tenant_id, &c.workspace_id, &call.Session)
	put(b, &c.idempotency_key, t.AppendKey(make([]byte, 0, 96)))
	put(b, &c.traceparent, call.Traceparent)
}

func describeAction(b *block, t *core.Task) {
	c, action := body[C.praxo_action](b), t.Action()
	put(b, &c._type, action.Type)
	put(b, &c.name, action.Name)
	c.arguments_length = put(b, &c.arguments, objectText(action.Arguments))
	put(b, &c.run_id, action.RunID)
	putSession(b, &c.session_id, &c.tenant_id, &c.workspace_id, &action.Session)
	put(b, &c.attributes, objectText(action.Attributes))
	put(b, &c.agent, action.Agent)
	put(b, &c.risk, action.Risk)
	put(b, &c.model, action.Model)
	put(b, &c.labels, labelsText(action.Labels))
	c.has_facts = C.int(bridge.Truth(action.Facts != nil))
}

func describeHook(b *block, t *core.Task) {
	c, hook := body[C.praxo_hook_call](b), t.Hook
	if hook.Point == core.OnStep {
		requests, start := array[C.praxo_request](b, 1)
		set(&c.request, start)
		set(&requests[0].run, *body[handle](b))
		putRequest(b, &requests[0], t)
	}
	c.point, c.step, b.structured = C.praxo_point(hook.Point), C.int64_t(hook.Step), hook.Schema != ""
	c.text_length = put(b, &c.text, cmp.Or(hook.Text, string(hook.Result.Content)))
	put(b, &c.schema, string(hook.Schema))
	put(b, &c.call_id, hook.Call.ID)
	put(b, &c.name, hook.Call.Name)
	c.arguments_length, c.is_error = put(b, &c.arguments, objectText(hook.Call.Arguments)), C.int(bridge.Truth(hook.Result.IsError))
	put(b, &c.run_id, hook.RunID)
	putSession(b, &c.session_id, &c.tenant_id, &c.workspace_id, &hook.Session)
	put(b, &c.attributes, objectText(hook.Attributes))
	put(b, &c.agent, hook.Agent)
	put(b, &c.labels, labelsText(hook.Labels))
}

func describeApproval(b *block, t *core.Task) {
	c, pending := body[C.praxo_approval](b), t.Pending()
	put(b, &c.id, pending.ID)
	put(b, &c.kind, pending.Kind)
	put(b, &c.name, pending.Name)
	c.arguments_length = put(b, &c.arguments, string(pending.Arguments))
	put(b, &c.rule, pending.Rule)
	put(b, &c.reason, pending.Reason)
	put(b, &c.run_id, pending.RunID)
	putSession(b, &c.session_id, &c.tenant_id, &c.workspace_id, &pending.Session)
}

func describeEvent(b *block, t *core.Task) {
	c, event := body[C.praxo_event](b), t.Event
	put(b, &c._type, event.Type)
	put(b, &c.session_id, event.SessionID)
	put(b, &c.run_id, event.RunID)
	c.data_length, c.at_unix_ns = put(b, &c.data, objectText(event.Data)), C.int64_t(event.At.UnixNano())
}

func describeRepair(b *block, t *core.Task) {
	c, repair := body[C.praxo_repair](b), t.Repair
	c.output_length, c.attempt = put(b, &c.output, repair.Output), C.int64_t(repair.Attempt)
	put(b, &c.errors, bridge.ViolationsJSON(repair.Errors))
}

func describeKeyRequest(b *block, t *core.Task) {
	put(b, &body[C.praxo_key_request](b).name, t.KeyName())
}

func describePart(b *block, t *core.Task) {
	c, part := body[C.praxo_part](b), t.Part
	lengths, start := array[C.size_t](b, len(part.Deltas))
	for i, length := range part.Deltas {
		lengths[i] = C.size_t(length)
	}
	set(&c.delta_lengths, start)
	put(b, &c.kind, part.Kind)
	put(b, &c._type, part.Type)
	put(b, &c.run_id, part.RunID)
	put(b, &c.session_id, part.SessionID)
	c.step, c.depth, c.at_unix_ns = C.int64_t(part.Step), C.int64_t(part.Depth), C.int64_t(part.At.UnixNano())
	c.text_length, c.delta_count = put(b, &c.text, part.Text), C.size_t(len(part.Deltas))
	c.data_length = put(b, &c.data, objectText(part.Data))
}

func describeCancellation(b *block, t *core.Task) {
	body[C.praxo_cancellation](b).task_id = C.uint64_t(t.Cancels)
}

func objectText(text wire.JSON) string { return string(cmp.Or(text, "{}")) }

func labelsText(labels []string) string {
	if len(labels) == 0 {
		return "[]"
	}
	return string(wire.AppendStrings(nil, labels))
}
