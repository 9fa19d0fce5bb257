package main

import (
	"fmt"
	"time"
	"unicode/utf8"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/wire"
)

func describeCall(name string, arguments wire.JSON) string { return name + " " + compact(arguments) }

// describeReason gives a decision's rule and reason as the end of a line, or "".
func describeReason(rule, reason string) string {
	switch {
	case rule != "" && reason != "":
		return fmt.Sprintf(" (%s: %s)", rule, reason)
	case rule != "" || reason != "":
		return fmt.Sprintf(" (%s%s)", rule, reason)
	}
	return ""
}

// describePending gives a call that awaits a decision, whole: an approval holds for all of it.
func describePending(p core.Pending) string {
	return describeCall(p.Name, p.Arguments) + describeReason(p.Rule, p.Reason)
}

func describeUsage(usage wire.Usage) string {
	text := fmt.Sprintf("%d tokens in, %d out", usage.InputTokens, usage.OutputTokens)
	if usage.CachedTokens > 0 {
		text += fmt.Sprintf(", %d cached", usage.CachedTokens)
	}
	if usage.Cost != "" {
		text += ", cost " + string(usage.Cost)
	}
	return text
}

// describeState is a run's status, told apart by what an operator would do next.
func describeState(run core.RunInfo) string {
	switch {
	case run.Submitted() && !run.Owned:
		return "running (submitted)"
	case run.Status == core.Running && !run.Owned:
		return "running (ownerless)"
	case run.Expired:
		return "paused (expired)"
	case run.Status == core.Paused && len(pendingOf(run)) == 0:
		return "paused (decided)"
	}
	return string(run.Status)
}

func describeTime(at time.Time) string { return at.UTC().Format("2006-01-02 15:04:05Z") }

func resultWord(failed bool) string {
	if failed {
		return "error"
	}
	return "result"
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// compact gives JSON without the space between its tokens, which could push the rest out of sight.
func compact(text wire.JSON) string {
	if tight, err := jsontext.Compact(string(text)); err == nil {
		return tight
	}
	return string(text)
}

// shorten cuts a long text, and says so.
func shorten(text string) string {
	const longest = 200
	if utf8.RuneCountInString(text) <= longest {
		return text
	}
	return fmt.Sprintf("%.*s… (%d bytes)", longest, text, len(text))
}
