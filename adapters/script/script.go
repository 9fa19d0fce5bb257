// Package script is a model that answers step N of every run with the Nth of its responses, for demos and tests.
package script

import (
	"context"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/wire"
)

type model struct {
	name      string
	responses []wire.Response
}

// New makes a model from a JSON array of responses, each in the wire's form or the short one.
func New(name string, responses wire.JSON, limits jsontext.Limits) (core.Model, error) {
	list, err := wire.Parse(string(responses), limits, fault.InvalidOptions, func(r *wire.Reader, text string) []wire.Response {
		return wire.List(r, "responses", text, (*wire.Reader).Response)
	})
	if err != nil {
		return nil, err
	}
	return &model{name, list}, nil
}

func (m *model) Generate(_ context.Context, request *wire.Request, _ core.Stream) (*wire.Response, error) {
	step := max(request.Step, 1)
	if step > len(m.responses) {
		return nil, fault.New(fault.Model, "the script has %d responses, and none for step %d", len(m.responses), step)
	}
	return &m.responses[step-1], nil
}

func (m *model) Describe() (provider, name string) { return "script", m.name }

func (m *model) Instant() bool { return true }
