// Command capi is the C interface of include/, built as a shared library or an archive. The exports are in the
// packages below it, which translate and hold no agent logic. Here is only what the load does to the process.
package main

// #cgo CFLAGS: -I${SRCDIR}/../include -Wall -Wextra -Wno-unused-parameter
import "C"

import (
	"io"
	"log"

	_ "github.com/libpraxo/libpraxo/capi/internal/agent"
	_ "github.com/libpraxo/libpraxo/capi/internal/dropin"
	_ "github.com/libpraxo/libpraxo/capi/internal/guest"
	_ "github.com/libpraxo/libpraxo/capi/internal/ops"
	_ "github.com/libpraxo/libpraxo/capi/internal/store"
)

// net/http reports a misbehaving server to the standard logger, which writes to the host's stderr. This package is
// initialised last, so no other can undo this.
func init() { log.SetOutput(io.Discard) }

func main() {}
