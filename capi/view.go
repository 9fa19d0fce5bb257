package main

// #include "bridge.h"
import "C"

import (
	"cmp"
	"unsafe"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/schema"
	"github.com/libpraxo/libpraxo/core/wire"
)

// view writes a task as C structs, into the run's spare block if it fits.
func (r *runBox) view(t *core.Task) *block {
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
	*b = block{memory: b.memory, used: C.sizeof_prx_task, id: t.ID, kind: t.Kind, host: t.Host}
	clear(b.memory[:C.sizeof_prx_task])
	head := b.head()
	head.task.id, head.task.kind = C.uint64_t(t.ID), C.praxo_task_kind(t.Kind)
	set(&head.task.run, r.handle)
	set(&head.task.as, addressOf(&head.body))
	if t.Host != 0 {
		bound := bindingOf(t.Host)
		set(&head.task.user, bound.user)
		set(&head.fn, bound.fn)
		b.parallel = bound.fn != 0 && t.Parallel()
	}
	if t.Kind != core.TaskDone && t.Kind != core.TaskCancel {
		*body[handle](b) = r.handle // each of the other structs starts with the run
	}
	switch t.Kind {
	case core.TaskDone:
		r.writeOutcome(b)
	case core.TaskModel:
		writeRequest(b, t)
	case core.TaskTool:
		writeCall(b, t)
	case core.TaskPolicy:
		writeAction(b, t.Action())
	case core.TaskApproval:
		writeApproval(b, t.Pending())
	case core.TaskEvent:
		writeEvent(b, t.Event)
	case core.TaskRepair:
		writeRepair(b, t.Repair)
	case core.TaskPart:
		writePart(b, t.Part)
	case core.TaskCancel:
		body[C.praxo_cancellation](b).task_id = C.uint64_t(t.Cancels)
	}
}

func (r *runBox) writeOutcome(b *block) {
	c := body[C.praxo_outcome](b)
	result, failedTask, err := r.Result()
	if result == nil {
		result = &core.Result{}
	}
	c.status, c.failed_task, c.steps = runStatus(err), C.uint64_t(failedTask), C.int64_t(result.Steps)
	put(b, &c.run_id, result.RunID)
	c.output_length = put(b, &c.output, result.Output)
	c.input_tokens, c.output_tokens = C.int64_t(result.Usage.InputTokens), C.int64_t(result.Usage.OutputTokens)
	c.cached_tokens = C.int64_t(result.Usage.CachedTokens)
}

func writeRequest(b *block, t *core.Task) {
	c, news := body[C.praxo_request](b), t.NewMessages()
	c.task_id, c.step = C.uint64_t(t.ID), C.int64_t(t.Request.Step)
	c.message_count, c.tool_count = C.size_t(len(t.Request.Messages)), C.size_t(len(t.Request.Tools.List()))
	c.kept_count, c.new_count = C.size_t(t.Kept), C.size_t(len(news))
	pointers, first := array[C.prx_address](b, len(news))
	messages, start := array[C.praxo_message](b, len(news))
	set(&c.new_messages, first)
	for i, e := range news {
		m := &messages[i]
		pointers[i] = start + C.prx_address(uintptr(i)*unsafe.Sizeof(*m))
		put(b, &m.role, e.Role)
		put(b, &m.tool_id, e.ToolID)
		m.content_length = put(b, &m.content, e.Content)
		m.block_count, m.is_error = C.size_t(len(e.ContentBlocks)), truth(e.IsError)
	}
	put(b, &c.run_id, t.RunID())
}

func putSession(b *block, id, tenant, workspace **C.char, session *wire.SessionRef) {
	put(b, id, session.ID)
	put(b, tenant, session.TenantID)
	put(b, workspace, session.WorkspaceID)
}

func writeCall(b *block, t *core.Task) {
	c, call := body[C.praxo_tool_call](b), t.Call()
	put(b, &c.id, call.ID)
	put(b, &c.name, call.Name)
	c.arguments_length = put(b, &c.arguments, string(call.Arguments))
	put(b, &c.run_id, call.RunID)
	putSession(b, &c.session_id, &c.tenant_id, &c.workspace_id, &call.Session)
	put(b, &c.idempotency_key, t.AppendKey(make([]byte, 0, 96)))
	put(b, &c.traceparent, call.Traceparent)
}

func writeAction(b *block, action core.Action) {
	c := body[C.praxo_action](b)
	put(b, &c._type, action.Type)
	put(b, &c.name, action.Name)
	c.arguments_length = put(b, &c.arguments, objectText(action.Arguments))
	put(b, &c.run_id, action.RunID)
	putSession(b, &c.session_id, &c.tenant_id, &c.workspace_id, &action.Session)
	put(b, &c.attributes, objectText(action.Attributes))
}

func writeApproval(b *block, pending core.Pending) {
	c := body[C.praxo_approval](b)
	put(b, &c.id, pending.ID)
	put(b, &c.kind, pending.Kind)
	put(b, &c.name, pending.Name)
	c.arguments_length = put(b, &c.arguments, string(pending.Arguments))
	put(b, &c.rule, pending.Rule)
	put(b, &c.reason, pending.Reason)
	put(b, &c.run_id, pending.RunID)
	putSession(b, &c.session_id, &c.tenant_id, &c.workspace_id, &pending.Session)
}

func writeEvent(b *block, event *wire.Event) {
	c := body[C.praxo_event](b)
	put(b, &c._type, event.Type)
	put(b, &c.session_id, event.SessionID)
	put(b, &c.run_id, event.RunID)
	c.data_length, c.at_unix_ns = put(b, &c.data, objectText(event.Data)), C.int64_t(event.At.UnixNano())
}

func writeRepair(b *block, repair *core.Repair) {
	c := body[C.praxo_repair](b)
	c.output_length, c.attempt = put(b, &c.output, repair.Output), C.int64_t(repair.Attempt)
	put(b, &c.errors, violationsJSON(repair.Errors))
}

func violationsJSON(violations []schema.Violation) []byte {
	return wire.AppendList(nil, violations, func(v schema.Violation, dst []byte) []byte {
		return wire.Open(dst).String("path", v.Path).String("message", v.Message).Close()
	})
}

func writePart(b *block, part *core.Part) {
	c := body[C.praxo_part](b)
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

func objectText(text wire.JSON) string { return string(cmp.Or(text, "{}")) }

// onDemand is the body of an export that builds a text for a task that the host holds. of is the task's struct.
func onDemand(h handle, of C.prx_address, length *C.size_t, build func(*core.Task) []byte) C.prx_address {
	return get(h, func(r *runBox) (text C.prx_address) {
		r.mu.Lock()
		defer r.mu.Unlock()
		for _, b := range r.held {
			if addressOf(&b.head().body) == of {
				r.Inspect(b.id, func(t *core.Task, _ bool) { text = b.extra(build(t), length) })
			}
		}
		return text
	})
}

//export prx_request_json
func prx_request_json(h handle, of C.prx_address, skip C.size_t, length *C.size_t) C.prx_address {
	return onDemand(h, of, length, func(t *core.Task) []byte {
		return t.Request.AppendJSON(nil, int(min(skip, C.size_t(len(t.Request.Messages)))))
	})
}

//export prx_event_json
func prx_event_json(h handle, of C.prx_address, length *C.size_t) C.prx_address {
	return onDemand(h, of, length, func(t *core.Task) []byte { return t.Event.AppendJSON(nil) })
}
