package runner

import (
	"context"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/internal/machine"
	"github.com/libpraxo/libpraxo/core/internal/port"
	"github.com/libpraxo/libpraxo/core/internal/record"
	"github.com/libpraxo/libpraxo/core/wire"
)

// pump lets the machine move, and sends each task where it belongs, until nothing more can happen.
func (r *Run) pump() {
	for again := true; again && !r.done; {
		if r.halted() {
			r.withdrawTools()
		}
		r.advance()
		for again = false; r.outbox.len() > 0; {
			again = r.dispatch(r.outbox.pop()) || again
		}
		if r.cancelling {
			r.cancelling, again = false, true
			r.cancelTasks()
		}
	}
	if r.commits != nil {
		r.watchStore()
	}
}

// advance lets the machine make every move that waits for nothing, and then has its records stored. It does not
// move during a commit, so that the replies that come meanwhile share the next one.
func (r *Run) advance() {
	for !r.done && (r.commits == nil || !r.commits.busy()) {
		if r.tracer.failure != nil {
			r.warn(nil, "the tracer failed: "+r.tracer.failure.Error())
			r.tracer.failure = nil
		}
		if len(r.inbox.messages) > 0 {
			r.giveSent()
		}
		if !r.halted() {
			r.step(&proceed)
		}
		switch {
		case r.immediate.Blocks:
			r.answerAtOnce()
		case r.commit():
			return
		case r.handOver():
		case !r.ending, r.saveCharges(), r.releaseLease():
			return
		case r.stepper == nil:
			r.finish(nil)
		default:
			r.ending = false
			r.endScope(r.machine.Root(), r.rootErr)
			r.step(&machine.Input{Kind: machine.Reply, To: machine.Effect{Kind: machine.End, Blocks: true}})
		}
	}
}

var proceed = machine.Input{Kind: machine.Proceed}

// input gives the run's one Input, so that none is allocated.
func (r *Run) input(kind machine.InputKind, to *machine.Effect, task uint64, err error, data any) *machine.Input {
	in := &r.scratch.input
	in.Kind, in.To, in.Task, in.Err, in.Data = kind, *to, task, err, data
	return in
}

// step gives the machine an input, and takes its effects in order.
func (r *Run) step(in *machine.Input) {
	if r.stepper == nil {
		return
	}
	effects := r.stepper.Step(in)
	for i := range effects {
		switch e := &effects[i]; e.Kind {
		case machine.Commit:
			if !r.commits.closed {
				r.commits.Add(*e.Data.(*record.Placed), r.plan.Now())
			}
		case machine.Charge:
			r.charge(e.Data.([]machine.Claim))
		case machine.Begin:
			r.beginScope(e.Scope)
		case machine.SetTimer:
			r.setTimer(e.Scope, e.Data.(*machine.Timer))
		case machine.End:
			if e.Blocks {
				r.ending, r.rootErr = true, e.Data.(*fault.Error)
			} else {
				r.endScope(e.Scope, e.Data.(*fault.Error))
			}
		case machine.CancelTasks:
			r.markCancelled(e.Scope, e.Data.(*machine.Cancellation))
		case machine.Refuse:
			r.refuse(e.Data.(*fault.Error))
		case machine.Done:
			r.finish(e.Data.(*machine.Outcome))
		default:
			if e.Blocks && e.Kind != machine.Emit {
				r.immediate = *e
			} else {
				r.issue(e)
			}
		}
	}
}

func (r *Run) warn(scope *machine.Scope, message string) {
	r.step(&machine.Input{Kind: machine.Warn, To: machine.Effect{Scope: scope}, Data: message})
}

// answerAtOnce answers an effect that neither waits nor acts, and so need not follow a commit.
func (r *Run) answerAtOnce() {
	in := r.input(machine.Reply, &r.immediate, 0, nil, nil)
	switch r.immediate.Blocks = false; in.To.Kind {
	case machine.AskPolicy:
		r.scratch.decision, in.Err = check(r.base(), in.To.Port.(port.Policy), in.To.Data.(*port.Action))
		in.Data = &r.scratch.decision
	case machine.NewID:
		in.Data = planOf(in.To.Scope.Agent).NewID()
	case machine.Remember:
		r.commits.Memory = new(in.To.Data.(wire.MemoryRecord))
	case machine.ListTools:
		in.Data, in.Err = planOf(in.To.Scope.Agent).listTools(context.Background(), nil)
	case machine.Imply:
		in.Data, in.Err = imply(in.To.Scope, in.To.Data.([]wire.ToolCall))
	case machine.Derive:
		in.Data, in.Err = derive(in.To.Scope, in.To.Data.(*machine.Derivation))
	case machine.OpenModel:
		in.Data, _, _, in.Err = planOf(in.To.Scope.Agent).chosenModel(in.To.Data.(wire.JSON))
	case machine.ReadSums:
		r.readSums(in.To)
		return
	case machine.Reserve:
		r.reserve(in.To)
		return
	}
	r.step(in)
}

func check(ctx context.Context, policy port.Policy, action *port.Action) (decision port.Decision, err error) {
	defer fault.Recover(&err)
	return policy.Check(ctx, action)
}

// issue makes the task for an effect. In a stored run it is held back until the records before it are committed.
func (r *Run) issue(e *machine.Effect) {
	t := r.newTask(e.Kind, e.Scope)
	t.effect = *e
	t.Host, t.hosted = e.Port.(port.Host)
	switch data := e.Data.(type) {
	case *machine.ModelCall:
		t.Request, t.Kept = data.Request, data.Kept
	case *machine.ToolCall:
		t.call = *data
		if binder, ok := e.Port.(machine.Binder); ok {
			t.effect.Port = binder.Bind(e.Scope)
		}
	case *port.Repair:
		t.Repair = data
	case *port.HookCall:
		t.Hook, t.Request = data, data.Request
	case *wire.Event:
		if t.Event = data; data.At.IsZero() { // the next sink gets the same time
			data.At = planOf(e.Scope.Agent).Now().UTC()
		}
	case *port.Part:
		t.Part, data.At = data, planOf(e.Scope.Agent).Now().UTC()
	}
	if r.commits != nil && r.commits.dirty() {
		r.commits.held = append(r.commits.held, t)
	} else {
		r.outbox.push(t)
	}
}

func (r *Run) newTask(kind machine.Kind, scope *machine.Scope) *Task {
	t := r.spare
	if r.spare = nil; t == nil {
		t = new(Task)
	}
	r.lastID++
	t.ID, t.Kind, t.effect.Scope, t.options = r.lastID, kind, scope, r.options
	return t
}

// recycle takes back a task that nothing refers to any more.
func (r *Run) recycle(t *Task) {
	*t = Task{}
	r.spare = t
}
