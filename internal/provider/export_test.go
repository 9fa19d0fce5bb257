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

// LosePatience makes a model's calls wait next to no time for the key that another was to fetch.
func LosePatience(m core.Model) { m.(*model).expiring.patience = 1 }
