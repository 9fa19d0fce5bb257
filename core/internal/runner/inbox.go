package runner

import (
	"slices"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/internal/machine"
)

// inbox has the messages that the run was sent in this process, until the store has them. The machine may not be
// there yet, and a new run may have to start over.
type inbox struct {
	texts []string
	given int  // how many of them the machine has
	shut  bool // the run is of a kind that takes none
}

// Send adds a user's message before the next model call, or after the last one for another turn. It never waits.
// Once the run has ended or paused, or is on its way there, it fails with RUN_FINISHED.
func (r *Run) Send(text string) (err error) {
	r.locked(func() {
		if r.done || r.closed || r.ending || r.cancelled != nil || r.stepper == &r.machine && !r.machine.Listens() {
			err = r.errTooLate()
		} else {
			err = r.accept(text)
		}
	})
	return err
}

func (r *Run) errTooLate() error {
	how := "has ended, and takes no message: make it the prompt of another run"
	if r.state.Paused() && !r.state.Ended() && r.refusal == nil {
		how = `has paused, and takes no message here: give it to a resume, as the option "send"`
	}
	err := fault.New(fault.RunFinished, "run %q %s", r.config.RunID, how)
	err.RunID = r.config.RunID
	return err
}

func (r *Run) accept(texts ...string) error {
	for _, text := range texts {
		switch {
		case r.inbox.shut:
			return fault.New(fault.InvalidArgument, "no message can be sent to a submission, a replay or a single model call")
		case text == "":
			return fault.New(fault.InvalidArgument, "the message is empty")
		}
		r.inbox.texts = append(r.inbox.texts, text)
	}
	return nil
}

// shutInbox is for a run that has no next turn. It fails if the options have sent it a message.
func (r *Run) shutInbox() error {
	r.inbox = inbox{shut: true}
	return r.accept(r.options.Send...)
}

// giveSent tells the machine of new messages. That comes before each of its moves, so it cannot end without them.
func (r *Run) giveSent() {
	b := &r.inbox
	for ; b.given < len(b.texts) && r.stepper != nil; b.given++ {
		r.step(&machine.Input{Kind: machine.Send, Data: b.texts[b.given]})
	}
	if r.commits == nil {
		b.forget(b.given)
	}
}

// forget drops the first messages, which are safe.
func (b *inbox) forget(count int) { b.texts, b.given = b.texts[count:], b.given-count }

// unanswered gives the messages that will get no answer unless they are sent again, or the run is retried.
func (r *Run) unanswered() []string {
	if r.state.Ended() && (r.commits == nil || !r.commits.closed) {
		return r.state.Unanswered()
	}
	return slices.Clone(r.inbox.texts) // a resume finds those that are stored
}
