// Command capi is the C interface of include/praxo.h, built as a shared library or an archive.
// It holds handles, exports and callbacks, and no agent logic.
package main

// #cgo CFLAGS: -I${SRCDIR}/../include -Wall -Wextra -Wno-unused-parameter
import "C"

func main() {}
