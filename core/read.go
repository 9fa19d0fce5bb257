package core

import (
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/wire"
)

// ReadSession makes a session from its JSON.
func ReadSession(text string, limits jsontext.Limits) (*Session, error) {
	var ref wire.SessionRef
	messages, err := wire.Parse(text, limits, fault.InvalidOptions, func(r *wire.Reader, text string) (messages []wire.Message) {
		for key, value := range jsontext.Members(r.Object("a session", text)) {
			switch key {
			case "id":
				ref.ID = r.String(key, value)
			case "tenantId":
				ref.TenantID = r.String(key, value)
			case "workspaceId":
				ref.WorkspaceID = r.String(key, value)
			case "messages":
				messages = wire.List(r, key, value, (*wire.Reader).Message)
			default:
				r.Unknown("a session", key)
			}
		}
		return messages
	})
	if err != nil {
		return nil, err
	}
	return NewSession(ref, messages)
}

// ReadTool reads a tool's spec and how to run it. parallel is what holds if the spec does not say.
func ReadTool(text string, limits jsontext.Limits, parallel bool) (Tool, error) {
	return wire.Parse(text, limits, fault.InvalidOptions, func(r *wire.Reader, text string) Tool {
		t := Tool{Parallel: parallel}
		for key, value := range jsontext.Members(r.Object("a tool", text)) {
			switch key {
			case "idempotent":
				t.Idempotent = r.Bool(key, value)
			case "requiresApproval":
				t.RequiresApproval = r.Bool(key, value)
			case "parallel":
				t.Parallel = r.Bool(key, value)
			case "maxConcurrent":
				t.MaxConcurrent = int(r.Int(key, value))
			case "timeoutMs":
				t.TimeoutMs = r.Int(key, value)
			default:
				if !r.SpecMember(&t.ToolSpec, key, value) {
					r.Unknown("a tool", key)
				}
			}
		}
		return t
	})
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
	for key, value := range jsontext.Members(r.Object("a decision", text)) {
		if seen[key] {
			r.Fail("a decision has the key %q twice", key)
		}
		switch seen[key] = true; key {
		case "decision":
			v.Decision = r.String(key, value)
		case "arguments":
			if r.Is(key, value, '{', "an object") {
				v.Arguments = wire.JSON(value)
			}
		case "result":
			v.Result = wire.JSON(value)
		case "by":
			v.By = r.String(key, value)
		case "reason":
			v.Reason = r.String(key, value)
		default:
			r.Unknown("a decision", key)
		}
	}
	return v
}
