package record

import (
	"cmp"
	"slices"
	"time"

	"github.com/libpraxo/libpraxo/core/internal/port"
	"github.com/libpraxo/libpraxo/core/journal"
	"github.com/libpraxo/libpraxo/core/wire"
)

// Flat gives a record's form on disk.
func Flat(r Placed, at time.Time) journal.Record {
	flat := r.flat()
	flat.Path, flat.At = r.Path, at
	return flat
}

func (r *Start) flat() journal.Record {
	return journal.Record{Kind: journal.Start, RunID: r.RunID, Session: r.Session, History: r.History, Options: r.Options, Message: r.Prompt,
		Name: r.Name, Sheds: r.Sheds, Hooks: r.Hooks}
}

func (r *Labels) flat() journal.Record {
	return journal.Record{Kind: journal.Labels, Labels: r.Labels, Basis: r.Basis, History: r.History, Salt: r.Salt}
}

func (r *Hook) flat() journal.Record {
	return journal.Record{Kind: journal.Hook, Step: r.Step, Call: r.Number, Name: port.PointNames[r.Point], Decision: r.Verdict,
		Value: r.Value, Reason: r.Reason, Model: r.Model, Secret: r.Secret, Above: r.Above, Sent: r.Sent, Error: r.Error}
}

func (r *Recall) flat() journal.Record {
	if r.Text == "" {
		return journal.Record{Kind: journal.Recall}
	}
	return journal.Record{Kind: journal.Recall, Labels: r.Labels, Message: &wire.Entry{Message: wire.Message{Role: wire.System, Content: r.Text, Hidden: r.Hidden}}}
}

func (r *Decision) flat() journal.Record {
	return journal.Record{Kind: journal.Decision, Step: r.Step, Call: r.Number, Name: r.Name, Arguments: r.Arguments,
		Effect: string(r.Effect), Rule: r.Rule, Reason: r.Reason, Hint: r.Hint, ByTool: r.ByTool,
		Model: r.Model, Risk: r.Risk, Labels: r.Labels, Facts: r.Facts, Sums: r.Sums}
}

func (c *Cost) addTo(f journal.Record) journal.Record {
	f.Model, f.Usage, f.Estimated, f.FinishReason, f.Charges = c.Model, c.Usage, c.Estimated, c.FinishReason, c.Charges
	return f
}

func (r *Answer) flat() journal.Record {
	return r.addTo(journal.Record{Kind: journal.Answer, Step: r.Step, Name: r.Name, Message: r.Turn, Dropped: r.Dropped, Held: r.Held, Hooks: r.Hooks})
}

func (r *Spent) flat() journal.Record {
	return r.addTo(journal.Record{Kind: journal.Spent, Step: r.Step})
}

func (r *Overflow) flat() journal.Record {
	return journal.Record{Kind: journal.Overflow, Step: r.Step, MaxTokens: r.MaxTokens}
}

func (r *Summary) flat() journal.Record {
	return r.addTo(journal.Record{Kind: journal.Summary, Step: r.Step, History: r.Covers, Text: r.Text})
}

func (r *Request) flat() journal.Record {
	return journal.Record{Kind: journal.Request, Step: r.Step, Call: r.Number, PendingID: r.PendingID, Unknown: r.Unknown,
		Name: r.Name, Arguments: r.Arguments, Rule: r.Rule, Reason: r.Reason, Text: r.Voided}
}

func (r *Approval) flat() journal.Record {
	return journal.Record{Kind: journal.Approval, Step: r.Step, Call: r.Number, PendingID: r.PendingID, Name: r.Name, Depth: r.Depth,
		Decision: r.Decision, Arguments: r.Arguments, Result: r.Result, By: r.By, Reason: r.Reason}
}

func (r *Intent) flat() journal.Record {
	return journal.Record{Kind: journal.Intent, Step: r.Step, Call: r.Number, Name: r.Name, Arguments: r.Arguments, Key: r.Key,
		Labels: r.Labels, Charges: r.Charges, Dropped: r.Dropped}
}

func (r *Outcome) flat() journal.Record {
	return journal.Record{Kind: journal.Outcome, Step: r.Step, Call: r.Number, Name: r.Name, Message: r.Message, Hooks: r.Hooks}
}

func (r *Result) flat() journal.Record {
	return journal.Record{Kind: journal.Result, Step: r.Step, Call: r.Number, Name: r.Name, Message: r.Message, Error: r.Fatal, Text: r.Reported,
		Facts: r.Facts, Final: r.Final, Held: r.Held}
}

func (r *Final) flat() journal.Record {
	return journal.Record{Kind: journal.Final, Step: r.Step, Message: r.Answer, Held: r.Held, Hooks: r.Hooks}
}

func (r *Repair) flat() journal.Record {
	return journal.Record{Kind: journal.Repair, Step: r.Step, Text: r.Text, Message: r.Request}
}

func (r *Sent) flat() journal.Record {
	return journal.Record{Kind: journal.Sent, Sent: r.Number, Text: r.Text, Hooks: r.Hooks, Key: r.Key}
}

func (r *Interim) flat() journal.Record {
	return journal.Record{Kind: journal.Interim, Step: r.Step, Message: r.Message}
}

func (r *Joined) flat() journal.Record {
	return journal.Record{Kind: journal.Joined, Step: r.Step, Sent: r.Number, Text: r.Text}
}

func (*Pause) flat() journal.Record  { return journal.Record{Kind: journal.Pause} }
func (*Resume) flat() journal.Record { return journal.Record{Kind: journal.Resume} }

func (r *End) flat() journal.Record {
	return journal.Record{Kind: journal.End, Text: r.Output, Message: r.Message, Error: r.Error}
}

// Read gives the record that a flat one stands for, or nil if its kind is unknown.
func Read(f *journal.Record) Record {
	call, cost := Call{f.Step, f.Call}, Cost{f.Model, f.Usage, f.Estimated, f.FinishReason, f.Charges}
	switch f.Kind {
	case journal.Start:
		return &Start{f.RunID, f.Session, f.History, f.Options, f.Message, f.Name, f.Sheds, f.Hooks}
	case journal.Labels:
		return &Labels{f.Labels, f.Basis, f.History, f.Salt}
	case journal.Hook:
		if point := slices.Index(port.PointNames[:], f.Name); point >= 0 {
			return &Hook{call, port.Point(point), port.HookAnswer{Verdict: f.Decision, Value: f.Value, Reason: f.Reason}, f.Model, f.Secret, f.Above, f.Sent, f.Error}
		}
	case journal.Recall:
		note := cmp.Or(f.Message, new(wire.Entry))
		return &Recall{note.Content, f.Labels, note.Hidden}
	case journal.Decision:
		decision := port.Decision{Effect: port.Effect(f.Effect), Rule: f.Rule, Reason: f.Reason, Hint: f.Hint}
		return &Decision{call, decision, f.Name, f.Arguments, f.ByTool, f.Model, f.Risk, f.Labels, f.Facts, f.Sums}
	case journal.Answer:
		return &Answer{f.Step, cost, f.Name, f.Message, f.Dropped, f.Held, f.Hooks}
	case journal.Spent:
		return &Spent{f.Step, cost}
	case journal.Overflow:
		return &Overflow{f.Step, f.MaxTokens}
	case journal.Summary:
		return &Summary{f.Step, cost, wire.Summary{Covers: f.History, Text: f.Text}}
	case journal.Request:
		return &Request{call, f.PendingID, f.Unknown, f.Name, f.Arguments, f.Rule, f.Reason, f.Text}
	case journal.Approval:
		verdict := port.Verdict{Decision: f.Decision, Arguments: f.Arguments, Result: f.Result, By: f.By, Reason: f.Reason}
		return &Approval{call, verdict, f.PendingID, f.Name, f.Depth}
	case journal.Intent:
		return &Intent{call, f.Name, f.Arguments, f.Key, f.Labels, f.Charges, f.Dropped}
	case journal.Outcome:
		return &Outcome{call, f.Name, f.Message, f.Hooks}
	case journal.Result:
		return &Result{call, f.Name, f.Message, f.Error, f.Text, f.Facts, f.Final, f.Held}
	case journal.Final:
		return &Final{f.Step, f.Message, f.Held, f.Hooks}
	case journal.Repair:
		return &Repair{f.Step, f.Text, f.Message}
	case journal.Sent:
		return &Sent{f.Sent, f.Text, f.Hooks, f.Key}
	case journal.Interim:
		return &Interim{f.Step, f.Message}
	case journal.Joined:
		return &Joined{f.Sent, f.Step, f.Text}
	case journal.Pause:
		return &Pause{}
	case journal.Resume:
		return &Resume{}
	case journal.End:
		return &End{f.Text, f.Message, f.Error}
	}
	return nil
}
