package agent

// #include "agent.h"
import "C"

import (
	"sync"
	"unsafe"

	"github.com/libpraxo/libpraxo/capi/internal/bridge"
	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/wire"
)

// blockSize is enough for most tasks. Such blocks are reused.
const blockSize = 2048

// block is the C memory of one task: a prx_task, then its texts.
type block struct {
	memory []byte
	used   int
	extras []unsafe.Pointer // texts made on demand
	answer core.Answer      // zero between replies; a local one would escape to the heap through taskKinds
	taskState
}

type taskState struct {
	id       uint64
	kind     core.TaskKind
	host     core.Host
	parallel bool
	assigned bool // its callback answers it, and nobody else may
	deferred bool // so its callback must not be called unasked
	streamed bool // it has had deltas
	later    bool // its callback has put the answer off
	early    *earlyAnswer

	structured bool // a hook is shown an answer that is JSON

	files   []wire.ContentBlock // that go with a tool's result
	history *history            // a request's messages, once the host has asked for them
}

var freeBlocks struct {
	sync.Mutex
	blocks []*block
	large  *block
}

// One large block is kept too, in the last of prx_spare_blocks. malloc would give its pages back to the system, and
// faulting them in again takes longer than filling them.
const (
	largeSpare    = C.PRX_SPARE_BLOCKS - 1
	maxLargeSpare = 1 << 20
)

func allocate(size int) *block {
	freeBlocks.Lock()
	defer freeBlocks.Unlock()
	if size <= blockSize {
		size = blockSize
		if n := len(freeBlocks.blocks) - 1; n >= 0 {
			b := freeBlocks.blocks[n]
			freeBlocks.blocks, C.prx_spare_blocks[n] = freeBlocks.blocks[:n], 0
			return b
		}
	} else if b := freeBlocks.large; b != nil && size <= len(b.memory) && size > len(b.memory)/2 {
		freeBlocks.large, C.prx_spare_blocks[largeSpare] = nil, 0
		return b
	}
	return &block{memory: unsafe.Slice((*byte)(C.malloc(C.size_t(size))), size)}
}

func (b *block) dropExtras() {
	for _, extra := range b.extras {
		C.free(extra)
	}
	b.extras = nil
}

func (b *block) free() {
	b.dropExtras()
	b.history.free()
	b.history = nil
	freeBlocks.Lock()
	defer freeBlocks.Unlock()
	if len(b.memory) == blockSize && len(freeBlocks.blocks) < largeSpare {
		C.prx_spare_blocks[len(freeBlocks.blocks)] = C.prx_address(b.address())
		freeBlocks.blocks = append(freeBlocks.blocks, b)
		return
	}
	if len(b.memory) > blockSize && len(b.memory) <= maxLargeSpare {
		C.prx_spare_blocks[largeSpare] = C.prx_address(b.address())
		b, freeBlocks.large = freeBlocks.large, b
	}
	if b != nil {
		C.free(unsafe.Pointer(&b.memory[0]))
	}
}

func (b *block) head() *C.prx_task { return (*C.prx_task)(unsafe.Pointer(&b.memory[0])) }

func (b *block) address() address { return bridge.AddressOf(&b.memory[0]) }

// body gives the task's own struct.
func body[T any](b *block) *T { return (*T)(unsafe.Pointer(&b.head().body)) }

// set writes a pointer in C memory as the number that it is, out of sight of Go's collector.
func set[F any](field *F, value address) { *(*address)(unsafe.Pointer(field)) = value }

// put copies a text into the block, and points a field at it. Past the block's end it only counts.
func put[T string | []byte](b *block, field **C.char, text T) C.size_t {
	end := b.used + len(text)
	if end < len(b.memory) {
		copy(b.memory[b.used:], text)
		b.memory[end] = 0
		set(field, bridge.AddressOf(&b.memory[b.used]))
	}
	b.used = end + 1
	return C.size_t(len(text))
}

// array makes room for n values in the block. Past the block's end it only counts, and gives Go's memory to write on.
func array[T any](b *block, n int) ([]T, address) {
	var item T
	start := (b.used + 7) &^ 7
	if b.used = start + n*int(unsafe.Sizeof(item)); b.used >= len(b.memory) {
		return make([]T, n), 0
	}
	clear(b.memory[start:b.used])
	return unsafe.Slice((*T)(unsafe.Pointer(&b.memory[start])), n), bridge.AddressOf(&b.memory[start])
}

// extra keeps a text until the task is answered.
func (b *block) extra(text []byte, length *uintptr) address {
	if length != nil {
		*length = uintptr(len(text))
	}
	data := C.CBytes(append(text, 0))
	b.extras = append(b.extras, data)
	return bridge.AddressOf((*byte)(data))
}
