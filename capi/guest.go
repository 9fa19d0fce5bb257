package main

import (
	"io"
	"log"

	_ "github.com/libpraxo/libpraxo/capi/internal/guest" // tunes the runtime
)

// net/http reports a misbehaving server to the standard logger. This package is initialised last, so no other can
// point that back at the host's stderr.
func init() { log.SetOutput(io.Discard) }
