package core

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"strconv"

	"github.com/libpraxo/libpraxo/core/compact"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/journal"
	"github.com/libpraxo/libpraxo/core/wire"
)

// Replay goes through a stored run again under this agent's policies, schemas and limits. The journal answers for
// models, tools and people; nothing is stored and no event is raised. The output is a report:
// {"same", "difference"?, "stopped"}.
//
// After a decision that differs, the replay follows the recorded one, so "stopped" lists every call that ran then
// and would now be denied or have to wait.
func (a *Agent) Replay(runID string, options *Options) (*Run, error) {
	return a.open(options, func(e *engine) error {
		if err := e.locate(runID); err != nil {
			return err
		}
		root := &e.root
		archive, tenant := root.plan.Archive, root.session.TenantID
		e.muted, e.tracer = true, nil
		var run *storedRun
		e.read(func(ctx context.Context) (err error) {
			run, err = archive.load(ctx, tenant, runID)
			return err
		}, func() error {
			check := engine{options: &noOptions}
			check.root.e = &check
			if err := cmp.Or(e.interrupted(), run.restore(&check.root)); err != nil {
				return err
			}
			e.log.closed, e.replay = true, newReplay(run.records)
			start := &run.records[0]
			if err := e.restoreOptions(start); err != nil {
				return err
			}
			root.session, root.base = run.session.SessionRef, run.session.entries
			e.replay.adopt(root)
			root.record(start)
			return nil
		})
		return nil
	})
}

// replay is a journal that stands in for the world.
type replay struct {
	records  map[place][]*journal.Record
	position map[*journal.Record]int
	reach    map[*journal.Record]int // for a result, the last call of its turn that had started by then
	paused   bool                    // the journal ends with a pause

	waiting []*Task // for their turn to be answered
	turn    *Task

	difference wire.JSON
	stopped    []wire.JSON
	exhausted  bool // the journal ends before the run does
}

// place says where in a run a record stands.
type place struct {
	kind       journal.Kind
	path       string
	step, call int
}

func newReplay(records []journal.Record) *replay {
	r := &replay{records: map[place][]*journal.Record{}, position: make(map[*journal.Record]int, len(records)), reach: map[*journal.Record]int{}}
	started := map[place]int{}
	for i := range records {
		record := &records[i]
		r.position[record], r.paused = i, record.Kind == journal.Pause
		at := place{journal.Approval, record.Path, record.Step, record.Call}
		if verdicts := r.records[at]; record.Kind == journal.Request && len(verdicts) > 0 {
			// An edit that was void, or a subagent's approval that had to be asked for again above it.
			if last := verdicts[len(verdicts)-1]; record.Text != "" || last.Depth > 0 && last.Decision == Approve && !record.Unknown {
				r.records[at] = verdicts[:len(verdicts)-1]
			}
		}
		switch turn := (place{path: record.Path, step: record.Step}); record.Kind {
		case journal.Intent:
			started[turn] = max(started[turn], record.Call)
		case journal.Result:
			r.reach[record] = started[turn]
		}
		at.kind = record.Kind
		if record.Kind != journal.Approval || record.Decision != Retry {
			r.records[at] = append(r.records[at], record)
		}
	}
	return r
}

// find gives the last record at a place, or nil.
func (r *replay) find(kind journal.Kind, m *machine, step, call int) *journal.Record {
	if found := r.records[place{kind, m.path, step, call}]; len(found) > 0 {
		return found[len(found)-1]
	}
	return nil
}

// take gives the first record at a place that has not been taken, or nil.
func (r *replay) take(at place) *journal.Record {
	found := r.records[at]
	if len(found) == 0 {
		return nil
	}
	r.records[at] = found[1:]
	return found[0]
}

// adopt gives a machine of the replay a model to name, if its agent has none. r may be nil.
func (r *replay) adopt(m *machine) {
	if r != nil && len(m.models) == 0 {
		m.models = []Model{Host(0)}
	}
}

func (r *replay) recall(m *machine) *journal.Record {
	return cmp.Or(r.find(journal.Recall, m, 0, 0), &journal.Record{Kind: journal.Recall})
}

// repaired reports whether a repairer mended this answer. r may be nil.
func (r *replay) repaired(m *machine) bool {
	if r == nil {
		return false
	}
	record := r.find(journal.Repair, m, m.steps, 0)
	return record != nil && record.Message == nil
}

// decided reports whether the journal has a verdict on the call, or the end of a subagent that waited for one in
// vain while its parent went on. r may be nil.
func (r *replay) decided(m *machine, c *call) bool {
	return r != nil && (r.find(journal.Approval, m, c.step, c.number) != nil ||
		m.parent != nil && m.parent.plan.ReportToolErrors && befell(r.find(journal.End, m, 0, 0)))
}

// standIn gives a tool for a call that the recorded run had one for, since a replay needs none of its own.
func (r *replay) standIn(m *machine, c *call) *tool {
	decision, result := r.find(journal.Decision, m, c.step, c.number), r.find(journal.Result, m, c.step, c.number)
	if decision == nil && result != nil && result.Error != nil && result.Error.Code == fault.ToolNotFound {
		return nil
	}
	m.batch.end = max(m.batch.end, r.reach[result]) // calls that ran side by side do so again
	t := &tool{Tool: Tool{Invoker: Host(0), RequiresApproval: decision != nil && decision.ByTool}}
	if decision != nil { // as the schema read them
		c.Arguments = r.records[place{journal.Decision, m.path, c.step, c.number}][0].Arguments
	}
	if decision == nil && result != nil && result.Error == nil {
		c.Invalid = "refused when the run was recorded" // by a schema that is not at hand
	}
	if r.find(journal.Start, m.newChild(c), 0, 0) != nil {
		unlimited := math.MaxInt
		t.child, _ = NewAgent(Config{Settings: Settings{MaxSteps: &unlimited}, ReportToolErrors: m.plan.ReportToolErrors}) // it has nothing to refuse
	}
	return t
}

func (r *replay) differ(m *machine, step int, c *call, recorded, replayed string) {
	if r.difference != "" {
		return
	}
	o := wire.Open(nil).Text("path", m.path).Int("step", int64(step))
	if c != nil {
		o = o.String("name", c.Name).Raw("arguments", c.Arguments)
	}
	r.difference = o.String("recorded", recorded).String("replayed", replayed).JSON()
}

// stop notes a call that ran then and would not simply run now.
func (r *replay) stop(m *machine, c *call, effect, rule, reason string) {
	if intent := r.find(journal.Intent, m, c.step, c.number); intent != nil && intent.Arguments == c.Arguments {
		r.stopped = append(r.stopped, callData(c).Text("path", m.path).Int("step", int64(c.step)).
			String("effect", effect).Text("rule", rule).Text("reason", reason).JSON())
	}
}

// compare sets a new decision beside the recorded one, and makes the run follow the recorded one.
func (r *replay) compare(m *machine, now *journal.Record) {
	var c *call
	then := &journal.Record{Effect: string(Allow)} // a model call that no policy was asked about
	if now.Call > 0 {
		c, then = &m.calls[now.Call-1], now
	}
	// The last decision stands, and of those on a step's models, the last on this one.
	named := false
	for _, record := range r.records[place{journal.Decision, m.path, now.Step, now.Call}] {
		if record.Arguments == now.Arguments && (record.Name == now.Name || !named) {
			then, named = record, record.Name == now.Name
		}
	}
	if then.Effect == now.Effect {
		return
	}
	r.differ(m, now.Step, c, then.Effect, now.Effect)
	if c != nil && Effect(now.Effect) != Allow {
		r.stop(m, c, now.Effect, now.Rule, now.Reason)
	}
	now.Effect, now.Rule, now.Reason = then.Effect, then.Rule, then.Reason
}

// withheld notes a call that the gates stopped, if it ran then. If it did not, it keeps its recorded result, whose
// length counts against the context budget.
func (r *replay) withheld(m *machine, c *call, result *wire.Entry) {
	if r.find(journal.Intent, m, c.step, c.number) != nil {
		r.differ(m, c.step, c, "the call ran", "the call is refused: "+result.Content)
		r.stop(m, c, string(Deny), "", result.Content)
	} else if recorded := r.find(journal.Result, m, c.step, c.number); recorded != nil {
		result.Message = recorded.Message.Message
	}
}

// befell reports whether an end, which may be nil, was the world's doing, such as a model's failure or a cancellation.
func befell(end *journal.Record) bool {
	return end != nil && end.Error != nil && !ruling(end.Error.Code)
}

// behind reports whether the journal has a model's answer that the replay did not come to.
func (r *replay) behind() bool {
	for at, left := range r.records {
		if at.kind == journal.Answer && len(left) > 0 {
			return true
		}
	}
	return false
}

// ruling reports whether a code is one that the loop decides on its own, and so a replay must reach again.
func ruling(code string) bool {
	switch code {
	case fault.MaxSteps, fault.MaxTokens, fault.ContextBudget, fault.ModelCallLimit, fault.ToolCallLimit,
		fault.ToolNotSelected, fault.PolicyDenied:
		return true
	}
	return false
}

func outcome(output string, err *fault.Error) string {
	if err != nil {
		return "failed with " + err.Code
	}
	return fmt.Sprintf("completed with %s", strconv.Quote(compact.Cut(output, 200)))
}

func (r *replay) report(root *machine) string {
	end := r.find(journal.End, root, 0, 0)
	switch {
	case r.exhausted:
	case end == nil:
		// After a crash or a recorded verdict, the run may have been about to fail in the same way.
		if root.failure != nil && (r.paused || r.behind()) {
			r.differ(root, root.steps, nil, "unfinished", outcome("", root.failure))
		}
	case befell(end) && end.Error.Code != fault.StructuredOutput && (root.failure == nil || !r.behind()):
		// The world ended it before it came to the end that the replay finds.
	case root.e.paused:
		r.differ(root, root.steps, nil, outcome(end.Text, end.Error), "the run waits for a decision")
	case (root.failure == nil) != (end.Error == nil), end.Error == nil && end.Text != root.output,
		end.Error != nil && end.Error.Code != root.failure.Code:
		r.differ(root, root.steps, nil, outcome(end.Text, end.Error), outcome(root.output, root.failure))
	}
	o := wire.Open(nil).Bool("same", r.difference == "").Raw("difference", r.difference)
	return string(wire.Object(wire.AppendList(o.Key("stopped"), r.stopped, func(item wire.JSON, dst []byte) []byte {
		return append(dst, item...)
	})).Close())
}
