package runner

import (
	"github.com/libpraxo/libpraxo/core/internal/port"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/structured"
)

// partial is the structured answer so far. It is made of the text that the host has been handed, so it has nothing
// that the hooks hold back.
type partial struct {
	structured.Partial
	step  int  // that the text is of
	ended bool // Growth has given the run's output
}

// follow takes note of a part that the host is handed.
func (r *Run) follow(t *Task) {
	part, wanted := t.Part, t.effect.Scope.Agent.Settings.Format
	if wanted == nil || part.Depth > 0 || part.Type != port.PartText && part.Type != port.PartDiscard {
		return
	}
	if r.partial == nil {
		r.partial = new(partial)
	}
	p := r.partial
	if part.Step != p.step || part.Type == port.PartDiscard {
		p.Begin(string(wanted.Schema), r.Limits())
	}
	p.step = part.Step
	p.Write(part.Text)
}

// Partial gives the structured answer so far as JSON, not yet validated. It is null before there is one, and the
// output itself once the run has completed.
func (r *Run) Partial() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case r.hasStructuredOutput():
		return r.result.Output
	case r.partial == nil:
		return "null"
	}
	return r.partial.JSON()
}

// Growth gives what Partial has gained since the last Growth, in the form of jsontext.Prefix.
func (r *Run) Growth() (json string, levels int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case r.partial != nil && r.partial.ended:
	case r.hasStructuredOutput():
		r.partial, json = &partial{ended: true}, r.result.Output
	case r.partial != nil:
		return r.partial.Growth()
	}
	return json, 0
}

func (r *Run) hasStructuredOutput() bool {
	return r.over && r.result != nil && r.result.Err == nil && (r.partial != nil || r.config.Agent.Settings.Format != nil) &&
		jsontext.Check(r.result.Output) == nil
}
