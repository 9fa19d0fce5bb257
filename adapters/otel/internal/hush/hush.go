// Package hush mutes the standard logger while OpenTelemetry's packages are initialised. One of them,
// go.opentelemetry.io/auto/sdk, would warn on the host's stderr about a malformed OTEL_*_LIMIT variable
// as the library loads, whether or not telemetry is configured.
//
// Go initialises packages that are ready in the order of their import paths, so this one goes first
// as long as it imports nothing that the other does not.
package hush

import (
	"io"
	"log"
)

var previous = log.Writer()

func init() { log.SetOutput(io.Discard) }

// End gives the logger back, unless another package has redirected it meanwhile.
func End() {
	if log.Writer() == io.Discard {
		log.SetOutput(previous)
	}
}
