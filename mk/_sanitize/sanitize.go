// `make test-sanitizers` lays this file over capi.

package main

// #cgo CFLAGS: -fsanitize=address,undefined -fno-omit-frame-pointer
// #cgo LDFLAGS: -fsanitize=address,undefined
// #include "bridge.h"
//
// void prx_drop_spares(void);
// static inline void prx_at_exit(void) { PRX_VOID(prx_drop_spares()); }
// static inline void prx_await_exit(void) { atexit(prx_at_exit); }
import "C"

import "unsafe"

func init() { C.prx_await_exit() }

// The leak checker cannot see into Go's heap, and would take the blocks that are kept for reuse for lost.
//
//export prx_drop_spares
func prx_drop_spares() {
	freeBlocks.Lock()
	defer freeBlocks.Unlock()
	for _, spare := range freeBlocks.blocks {
		C.free(unsafe.Pointer(&spare.memory[0]))
	}
	freeBlocks.blocks = nil
}
