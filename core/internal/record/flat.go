package record

import (
	"cmp"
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
	return journal.Record{Kind: journal.Start, RunID: r.RunID, Session: r.Session, History: r.History, Options: r.Options, Message: r.Prompt}
}

func (r *Recall) flat() journal.Record {
	if r.Text == "" {
		return journal.Record{Kind: journal.Recall}
	}
	return journal.Record{Kind: journal.Recall, Message: &wire.Entry{Message: wire.Message{Role: wire.System, Content: r.Text}}}
}

func (r *Decision) flat() journal.Record {
	return journal.Record{Kind: journal.Decision, Step: r.Step, Call: r.Number, Name: r.Name, Arguments: r.Arguments,
		Effect: string(r.Effect), Rule: r.Rule, Reason: r.Reason, ByTool: r.ByTool}
}

func (r *Answer) flat() journal.Record {
	return journal.Record{Kind: journal.Answer, Step: r.Step, Name: r.Model, Message: r.Turn, Dropped: r.Dropped,
		Usage: r.Usage, Estimated: r.Estimated, FinishReason: r.FinishReason}
}

func (r *Spent) flat() journal.Record {
	return journal.Record{Kind: journal.Spent, Step: r.Step, Usage: r.Usage}
}

func (r *Overflow) flat() journal.Record {
	return journal.Record{Kind: journal.Overflow, Step: r.Step, MaxTokens: r.MaxTokens}
}

func (r *Summary) flat() journal.Record {
	return journal.Record{Kind: journal.Summary, Step: r.Step, History: r.Covers, Text: r.Text,
		Usage: r.Usage, Estimated: r.Estimated, FinishReason: r.FinishReason}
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
	return journal.Record{Kind: journal.Intent, Step: r.Step, Call: r.Number, Name: r.Name, Arguments: r.Arguments, Key: r.Key}
}

func (r *Result) flat() journal.Record {
	return journal.Record{Kind: journal.Result, Step: r.Step, Call: r.Number, Name: r.Name, Message: r.Message, Error: r.Fatal, Text: r.Reported}
}

func (r *Repair) flat() journal.Record {
	return journal.Record{Kind: journal.Repair, Step: r.Step, Text: r.Text, Message: r.Request}
}

func (*Pause) flat() journal.Record  { return journal.Record{Kind: journal.Pause} }
func (*Resume) flat() journal.Record { return journal.Record{Kind: journal.Resume} }

func (r *End) flat() journal.Record {
	return journal.Record{Kind: journal.End, Text: r.Output, Message: r.Partial, Error: r.Error}
}

// Read gives the record that a flat one stands for, or nil if its kind is unknown.
func Read(f *journal.Record) Record {
	call, cost := Call{f.Step, f.Call}, Cost{f.Usage, f.Estimated, f.FinishReason}
	switch f.Kind {
	case journal.Start:
		return &Start{f.RunID, f.Session, f.History, f.Options, f.Message}
	case journal.Recall:
		return &Recall{cmp.Or(f.Message, new(wire.Entry)).Content}
	case journal.Decision:
		return &Decision{call, port.Decision{Effect: port.Effect(f.Effect), Rule: f.Rule, Reason: f.Reason}, f.Name, f.Arguments, f.ByTool}
	case journal.Answer:
		return &Answer{f.Step, cost, f.Name, f.Message, f.Dropped}
	case journal.Spent:
		return &Spent{f.Step, f.Usage}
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
		return &Intent{call, f.Name, f.Arguments, f.Key}
	case journal.Result:
		return &Result{call, f.Name, f.Message, f.Error, f.Text}
	case journal.Repair:
		return &Repair{f.Step, f.Text, f.Message}
	case journal.Pause:
		return &Pause{}
	case journal.Resume:
		return &Resume{}
	case journal.End:
		return &End{f.Text, f.Message, f.Error}
	}
	return nil
}
