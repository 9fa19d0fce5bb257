package agent

// #include "agent.h"
import "C"

import (
	"unsafe"

	"github.com/libpraxo/libpraxo/capi/internal/bridge"
	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/wire"
)

// putList writes a struct for each item, and gives an array of pointers to them, so that the struct can gain fields.
func putList[Struct, Item any](b *block, items []Item, write func(*block, *Struct, *Item)) address {
	pointers, list := array[address](b, len(items))
	structs, start := array[Struct](b, len(items))
	for i := range items {
		pointers[i] = start + uintptr(i)*unsafe.Sizeof(structs[i])
		write(b, &structs[i], &items[i])
	}
	return list
}

func putMessages(b *block, entries []*wire.Entry) address { return putList(b, entries, putMessage) }

func putMessage(b *block, c *C.praxo_message, entry **wire.Entry) {
	e := *entry
	put(b, &c.role, e.Role)
	put(b, &c.tool_id, e.ToolID)
	c.content_length = put(b, &c.content, e.Content)
	c.block_count, c.is_error = C.size_t(len(e.ContentBlocks)), C.int(bridge.Truth(e.IsError))
	if c.call_count = C.size_t(len(e.ToolCalls)); c.call_count > 0 {
		set(&c.calls, putList(b, e.ToolCalls, putMessageCall))
	}
}

func putMessageCall(b *block, c *C.praxo_message_call, call *wire.ToolCall) {
	put(b, &c.id, call.ID)
	put(b, &c.name, call.Name)
	c.arguments_length = put(b, &c.arguments, objectText(call.Arguments))
}

// history is a request's messages in C memory. It passes from one request of a run to the next, which adds only what
// is new. One task has it at a time, as the host may still be reading a task that the run has given up.
type history struct {
	runID   string
	entries []*wire.Entry
	pieces  []piece
	list    *block // a pointer for each entry
}

// piece holds the messages that one request added.
type piece struct {
	*block
	first int
}

// messages gives all the messages of a request.
func (r *runBox) messages(b *block, t *core.Task) address {
	if b.history == nil {
		id := t.RunID()
		if b.history = r.histories[id]; b.history == nil {
			b.history = &history{runID: id, list: allocate(blockSize)}
		}
		delete(r.histories, id)
		b.history.update(t.Request.Messages)
	}
	return b.history.list.address()
}

// keepHistory takes the history of an answered task for the next request.
func (r *runBox) keepHistory(b *block) {
	if r.histories == nil {
		r.histories = map[string]*history{}
	}
	r.histories[b.history.runID].free()
	r.histories[b.history.runID], b.history = b.history, nil
}

func (h *history) update(entries []*wire.Entry) {
	kept := min(len(entries), len(h.entries))
	for i, had := range h.entries[:kept] {
		if entries[i] != had {
			kept = i
			break
		}
	}
	for len(h.entries) > kept {
		last := h.pieces[len(h.pieces)-1]
		h.entries, h.pieces = h.entries[:last.first], h.pieces[:len(h.pieces)-1]
		last.free()
	}
	kept = len(h.entries)

	const pointerSize = int(unsafe.Sizeof(address(0)))
	if size := len(entries) * pointerSize; size > len(h.list.memory) {
		longer := allocate(2 * size)
		copy(longer.memory, h.list.memory)
		h.list.free()
		h.list = longer
	}
	b := allocate(likelySize(entries[kept:]))
	b.used = 0
	if putMessages(b, entries[kept:]); b.used >= len(b.memory) {
		size := b.used + 1
		b.free()
		b = allocate(size)
		b.used = 0
		putMessages(b, entries[kept:])
	}
	copy(h.list.memory[kept*pointerSize:len(entries)*pointerSize], b.memory) // which starts with its own pointers
	h.entries, h.pieces = append(h.entries, entries[kept:]...), append(h.pieces, piece{b, kept})
}

// likelySize is the room for messages with ids of the usual length, so that a long history is written once.
func likelySize(entries []*wire.Entry) (size int) {
	const names = 96 // a pointer, a role, an id, a tool's name and padding
	for _, e := range entries {
		size += C.sizeof_praxo_message + names + len(e.Content)
		for i := range e.ToolCalls {
			size += C.sizeof_praxo_message_call + names + len(e.ToolCalls[i].Arguments)
		}
	}
	return size
}

func (h *history) free() {
	if h == nil {
		return
	}
	for _, p := range h.pieces {
		p.free()
	}
	h.list.free()
}
