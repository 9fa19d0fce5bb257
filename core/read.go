package core

import (
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/wire"
)

// ReadSession makes a session from its JSON.
func ReadSession(text string, limits jsontext.Limits) (*Session, error) {
	var read struct {
		wire.SessionRef
		Messages []wire.Message `json:"messages"`
	}
	if err := decode("session", text, limits, &read); err != nil {
		return nil, err
	}
	return NewSession(read.SessionRef, read.Messages)
}

// ReadTool reads a tool's spec and how to run it. parallel is what holds if the spec does not say.
func ReadTool(text string, limits jsontext.Limits, parallel bool) (Tool, error) {
	t := Tool{Parallel: parallel}
	err := decode("tool", text, limits, &t)
	return t, err
}

func decode(what, text string, limits jsontext.Limits, target any) error {
	_, err := wire.Parse(text, limits, fault.InvalidOptions, func(r *wire.Reader, text string) any {
		r.Decode(what, text, target)
		return nil
	})
	return err
}

// ReadVerdict reads one decision.
func ReadVerdict(text string, limits jsontext.Limits) (Verdict, error) {
	return wire.Parse(text, limits, fault.InterruptDecisionInvalid, readVerdict)
}

// ReadVerdicts reads decisions by pending id.
func ReadVerdicts(text string, limits jsontext.Limits) (map[string]Verdict, error) {
	return wire.Parse(text, limits, fault.InterruptDecisionInvalid, func(r *wire.Reader, text string) map[string]Verdict {
		verdicts := map[string]Verdict{}
		for id, value := range jsontext.Members(r.Object("the decisions", text)) {
			if _, twice := verdicts[id]; twice {
				r.Fail("there are two decisions on %.80q", id)
			}
			verdicts[id] = readVerdict(r, value)
		}
		return verdicts
	})
}

func readVerdict(r *wire.Reader, text string) (v Verdict) {
	if text[0] == '"' {
		return Verdict{Decision: r.String("a decision", text)}
	}
	seen := map[string]bool{}
	for key := range jsontext.Members(r.Object("a decision", text)) {
		if seen[key] {
			r.Fail("a decision has the key %q twice", key)
		}
		seen[key] = true
	}
	r.Decode("decision", text, &v)
	return v
}
