package guest

import (
	"syscall"
	"unsafe"
)

const (
	// initHeap is about what the packages that are initialised after this one allocate, nearly all of it for the JSON
	// Schema library's metaschemas.
	initHeap = 1792 << 10
	// largeObject is the least size that Go takes from the unused end of its heap, not from a span in use.
	largeObject = 32<<10 + 1

	madvPopulateWrite = 23 // from Linux 5.14
)

// heapEnd keeps the object that marks that end off the stack.
var heapEnd *[largeObject]byte

// One request for those pages costs less than a fault for each, by 4% of the load. It changes no byte, so nothing is
// lost if the kernel refuses, or if the heap grows elsewhere.
func init() {
	heapEnd = new([largeObject]byte)
	page := uintptr(unsafe.Pointer(heapEnd)) &^ uintptr(syscall.Getpagesize()-1)
	heapEnd = nil
	_, _, _ = syscall.RawSyscall(syscall.SYS_MADVISE, page, initHeap, madvPopulateWrite)
}
