package core

import (
	"cmp"
	"context"

	"github.com/libpraxo/libpraxo/core/internal/machine"
	"github.com/libpraxo/libpraxo/core/internal/port"
	"github.com/libpraxo/libpraxo/core/internal/replay"
	"github.com/libpraxo/libpraxo/core/internal/runner"
	"github.com/libpraxo/libpraxo/core/journal"
	"github.com/libpraxo/libpraxo/core/wire"
)

// A run, and its pull interface. Their methods and fields are described in internal/runner.
type (
	Run       = runner.Run    // a run in flight
	Result    = runner.Result // how a run that started came out
	Task      = runner.Task   // one thing that a run needs from its host
	TaskKind  = machine.Kind
	Answer    = runner.Answer // the answer to a Task
	DeltaKind = runner.DeltaKind
	Queue     = runner.Queue // tells one event loop which runs have tasks ready
	Part      = port.Part    // a piece of a run's stream
	Streams   = port.Streams // a set of the kinds of Part
)

// The kinds of task that a host can be given.
const (
	TaskDone     = machine.Done // the run is over; it takes no answer
	TaskModel    = machine.CallModel
	TaskTool     = machine.CallTool
	TaskPolicy   = machine.AskPolicy
	TaskApproval = machine.AskApprover
	TaskEvent    = machine.Emit
	TaskRepair   = machine.AskRepairer
	TaskPart     = machine.SendPart
	TaskHook     = machine.CallHook
	TaskKey      = runner.TaskKey
	TaskCancel   = runner.TaskCancel // the task Cancels is no longer wanted
)

// What a model streams.
const DeltaText, DeltaReasoning, DeltaDiscard = runner.DeltaText, runner.DeltaReasoning, runner.DeltaDiscard

// DefaultStreams is what a reader gets who names no kinds.
const DefaultStreams = port.DefaultStreams

// StreamsOf gives the set of the named kinds.
func StreamsOf(kinds ...string) (Streams, error) { return port.StreamsOf(kinds...) }

// NewQueue makes a queue. signal, which may be nil, is called under the queue's lock: with true when the queue stops
// being empty, and with false when Next finds it empty again.
func NewQueue(signal func(raised bool)) *Queue { return runner.NewQueue(signal) }

// Start starts a run. session and options may be nil. It neither waits nor does I/O; the caller takes the run's
// tasks with Next or Wait, and closes it.
func (a *Agent) Start(session *Session, prompt string, options *Options) (*Run, error) {
	return runner.Start(&a.snapshot().plan, &a.holders, session, prompt, options)
}

// Run starts a run under ctx, and waits for its end. The error is the result's, if there is one.
func (a *Agent) Run(ctx context.Context, session *Session, prompt string, options *Options) (*Result, error) {
	given := *cmp.Or(options, new(Options))
	given.Context = ctx
	run, err := a.Start(session, prompt, &given)
	if err != nil {
		return nil, err
	}
	return run.Wait(ctx, nil)
}

// Generate starts a run that is one model call, under the agent's policies, redaction and fallbacks.
// Its output is the wire response.
func (a *Agent) Generate(request wire.Request, options *Options) (*Run, error) {
	return runner.Generate(&a.snapshot().plan, &a.holders, request, options)
}

// Resume goes on with a stored run that is submitted or paused, or whose owner has gone. verdicts are by pending id. A resume that
// is refused leaves the run as it was. For a finished run and no verdicts, the result is the stored one.
func (a *Agent) Resume(runID string, verdicts map[string]Verdict, options *Options) (*Run, error) {
	return runner.Resume(&a.snapshot().plan, &a.holders, runID, verdicts, options)
}

// Replay goes through a stored run again under this agent's policies, schemas and limits. The journal answers for
// models, tools and people; nothing is stored and no event is raised. The output is a report:
// {"same", "difference"?, "stopped"}.
//
// After a decision that differs, the replay follows the recorded one, so "stopped" lists every call that ran then
// and would now be denied or have to wait.
func (a *Agent) Replay(runID string, options *Options) (*Run, error) {
	return runner.Replay(&a.snapshot().plan, &a.holders, runID, options, func(config machine.Config, records []journal.Record) runner.Stepper {
		return replay.New(config, records)
	})
}
