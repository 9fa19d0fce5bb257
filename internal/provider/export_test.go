package provider

import (
	"net/http"

	"github.com/libpraxo/libpraxo/core"
)

// TransportOf lets a test decide how a model's bytes arrive.
func TransportOf(m core.Model) *http.Transport {
	transport, err := m.(*model).transport()
	if err != nil {
		panic(err)
	}
	return transport
}
