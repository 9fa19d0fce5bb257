package main

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/journal"
	"github.com/libpraxo/libpraxo/core/wire"
)

func (a *app) show(arguments []string) error {
	return a.withRun(arguments[0], toLook, func(ctx context.Context, archive *core.Archive, runID string) error {
		if a.json {
			text, err := archive.ExportJournal(ctx, a.tenant, runID)
			a.print(string(text))
			return err
		}
		run, err := archive.Run(ctx, a.tenant, runID)
		if err != nil {
			return err
		}
		lines, err := archive.Journal(ctx, a.tenant, runID)
		if err != nil {
			return err
		}
		records, err := journal.Decode(lines)
		if err != nil {
			return err
		}
		a.printLine("run %s, session %s: %s, begun %s", run.RunID, run.SessionID, describeState(run), describeTime(run.CreatedAt))
		for i := range records {
			if label, text := a.describeRecord(&records[i]); label != "" {
				indent := strings.Repeat("  ", strings.Count(records[i].Path, "/"))
				a.printLine("%s", strings.TrimRight(fmt.Sprintf("%s  %s%-8s %s", describeTime(records[i].At), indent, label, text), " "))
			}
		}
		// What was shown is worth nothing if it was changed.
		return journal.NewChain(archive.Key, a.tenant, runID).Follow(lines)
	})
}

// describeRecord gives a record's line of the timeline. One that says nothing new has no label.
func (a *app) describeRecord(r *journal.Record) (label, text string) {
	brief := shorten
	if a.full {
		brief = func(text string) string { return text }
	}
	message := &cmp.Or(r.Message, new(wire.Entry)).Message
	switch r.Kind {
	case journal.Start:
		if r.Origin != "" {
			return "retry", "of " + r.Origin + ": " + brief(message.Content)
		}
		return "prompt", brief(message.Content) + describeList("files", fileNames(message))
	case journal.Recall, journal.Summary, journal.Repair, journal.Final:
		if text = cmp.Or(r.Text, message.Content); text == "" {
			return "", ""
		}
		return string(r.Kind), brief(text)
	case journal.Sent:
		return "sent", brief(r.Text)
	case journal.Joined:
		return "prompt", brief(r.Text)
	case journal.Answer:
		words := []string{fmt.Sprintf("step %d (%s)", r.Step, describeCost(r))}
		if message.Content != "" {
			words = append(words, brief(message.Content))
		}
		for _, call := range message.ToolCalls {
			words = append(words, "["+call.Name+"]")
		}
		return "model", strings.Join(words, " ")
	case journal.Spent:
		return "model", fmt.Sprintf("failed (%s)", describeCost(r))
	case journal.Overflow:
		return "overflow", fmt.Sprintf("the request is fitted to %d tokens", r.MaxTokens)
	case journal.Decision:
		if r.Call == 0 && r.Effect == string(core.Allow) && len(r.Sums) == 0 {
			return "", ""
		}
		return r.Effect, cmp.Or(r.Model, brief(describeCall(r.Name, r.Arguments))) + describeReason(r.Rule, r.Reason) + describeRead(r, brief)
	case journal.Labels:
		if len(r.Labels) == 0 {
			return "", ""
		}
		return "labels", strings.Join(r.Labels, ", ")
	case journal.Hook:
		if r.Decision == core.Pass {
			return "", ""
		}
		return "hook", strings.TrimSpace(r.Name+": "+r.Decision+" "+brief(compact(r.Value))) + describeReason("", r.Reason)
	case journal.Outcome:
		return "", ""
	case journal.Request:
		if label = "pending"; r.Unknown {
			label = "unknown"
		}
		return label, r.PendingID + " " + describeCall(r.Name, r.Arguments)
	case journal.Approval:
		text = strings.TrimSpace(describeCall(r.Name, cmp.Or(r.Arguments, r.Result)))
		return r.Decision, text + " by " + cmp.Or(r.By, "someone unnamed") + describeReason("", r.Reason)
	case journal.Intent:
		if r.Dropped {
			return "not run", brief(describeCall(r.Name, r.Arguments)) + describeList("adds", r.Labels)
		}
		return "call", brief(describeCall(r.Name, r.Arguments)) + describeList("adds", r.Labels)
	case journal.Result:
		return resultWord(message.IsError), r.Name + " " + brief(cmp.Or(r.Text, compact(wire.JSON(message.Content)))) + describeList("facts", describeFacts(r.Facts, brief))
	case journal.End:
		if r.Error != nil {
			return "failed", r.Error.Error()
		}
		return "answer", brief(r.Text)
	}
	return string(r.Kind), ""
}

func describeCost(r *journal.Record) string {
	if r.Model == "" { // format 1
		return describeUsage(r.Usage)
	}
	return strings.TrimSuffix(r.Model, ":") + ", " + describeUsage(r.Usage)
}

// describeRead gives the labels, facts and sums behind a decision.
func describeRead(r *journal.Record, brief func(string) string) string {
	sums := make([]string, len(r.Sums))
	for i, sum := range r.Sums {
		sums[i] = fmt.Sprintf("%s %s", strings.TrimSpace(sum.Budget+" "+brief(string(sum.Key))), sum.Spent.Plus(sum.Held))
		if sum.Amount != "" {
			sums[i] += " + " + string(sum.Amount)
		}
		sums[i] += fmt.Sprintf(" of %s per %s", sum.Max, sum.Per)
	}
	return describeList("labels", r.Labels) + describeList("facts", describeFacts(r.Facts, brief)) + describeList("sums", sums)
}

func describeFacts(facts []wire.Fact, brief func(string) string) (texts []string) {
	for _, fact := range facts {
		texts = append(texts, fact.Name+" "+cmp.Or(brief(string(fact.Value)), "not found"))
	}
	return texts
}

func describeList(what string, items []string) string {
	if len(items) == 0 {
		return ""
	}
	return " [" + what + ": " + strings.Join(items, ", ") + "]"
}
