package agent

// #include "agent.h"
import "C"

import (
	"cmp"
	"unsafe"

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

func describeRequest(b *block, t *core.Task) {
	c, news := body[C.praxo_request](b), t.NewMessages()
	c.task_id, c.step = C.uint64_t(t.ID), C.int64_t(t.Request.Step)
	c.message_count, c.tool_count = C.size_t(len(t.Request.Messages)), C.size_t(len(t.Request.Tools.List()))
	c.kept_count, c.new_count = C.size_t(t.Kept), C.size_t(len(news))
	pointers, first := array[address](b, len(news))
	messages, start := array[C.praxo_message](b, len(news))
	set(&c.new_messages, first)
	for i, e := range news {
		m := &messages[i]
		pointers[i] = start + address(uintptr(i)*unsafe.Sizeof(*m))
		put(b, &m.role, e.Role)
		put(b, &m.tool_id, e.ToolID)
		m.content_length = put(b, &m.content, e.Content)
		m.block_count, m.is_error = C.size_t(len(e.ContentBlocks)), C.int(bridge.Truth(e.IsError))
	}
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

// onDemand is the body of an export that builds a text for a task that the host holds. of is the task's struct.
func onDemand(h handle, of address, length *uintptr, build func(*core.Task) []byte) address {
	return bridge.Get(h, func(r *runBox) (text address) {
		r.mu.Lock()
		defer r.mu.Unlock()
		for _, b := range r.held {
			if bridge.AddressOf(&b.head().body) == of {
				r.Inspect(b.id, func(t *core.Task, _ bool) { text = b.extra(build(t), length) })
			}
		}
		return text
	})
}

//export prx_request_json
func prx_request_json(h handle, of address, skip C.size_t, length *uintptr) address {
	return onDemand(h, of, length, func(t *core.Task) []byte {
		return t.Request.AppendJSON(nil, int(min(skip, C.size_t(len(t.Request.Messages)))))
	})
}

//export prx_event_json
func prx_event_json(h handle, of address, length *uintptr) address {
	return onDemand(h, of, length, func(t *core.Task) []byte { return t.Event.AppendJSON(nil) })
}
