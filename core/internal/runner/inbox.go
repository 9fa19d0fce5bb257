package runner

import (
	"cmp"
	"slices"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/internal/machine"
	"github.com/libpraxo/libpraxo/core/internal/record"
	"github.com/libpraxo/libpraxo/core/journal"
)

// inbox has the messages that the run was sent in this process, until the store has them. The machine may not be
// there yet, and a new run may have to start over.
type inbox struct {
	messages []message
	given    int  // how many of them the machine has
	shut     bool // the run is of a kind that takes none
	started  bool // the options are those of a start
}

type message struct {
	text    string     // "" once its sender has been told that it was not stored
	receipt chan error // with room for the one answer; nil if nobody waits
	option  bool       // it came with the options
	id      string     // their sendId
}

// Send adds a user's message before the next model call, or after the last one for another turn. In a stored run it
// waits until the store has the message, which never depends on the host's answering a task of this run. Once the run
// has ended or paused, or is on its way there, it fails with RUN_FINISHED.
func (r *Run) Send(text string) error { return <-r.Post(text) }

// Post is Send without the wait. The channel gets what Send would give.
func (r *Run) Post(text string) <-chan error {
	receipt := make(chan error, 1)
	r.locked(func() {
		switch err := r.inbox.check(text); {
		case r.done || r.closed || r.ending || r.cancelled != nil || r.stepper == &r.machine && !r.machine.Listens():
			receipt <- r.errTooLate()
		case err != nil:
			receipt <- err
		case r.commits == nil:
			r.inbox.messages = append(r.inbox.messages, message{text: text})
			receipt <- nil
		default:
			r.inbox.messages = append(r.inbox.messages, message{text: text, receipt: receipt})
		}
	})
	return receipt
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

func (b *inbox) check(text string) error {
	switch {
	case b.shut:
		return fault.New(fault.InvalidArgument, "no message can be sent to a submission, a replay or a single model call")
	case text == "":
		return fault.New(fault.InvalidArgument, "the message is empty")
	}
	return nil
}

// acceptOptions takes the messages of the option "send".
func (r *Run) acceptOptions() error {
	for _, text := range r.options.Send {
		if err := r.inbox.check(text); err != nil {
			return err
		}
		r.inbox.messages = append(r.inbox.messages, message{text: text, option: true, id: r.options.SendID})
	}
	return nil
}

// shutInbox is for a run that has no next turn. It fails if the options have sent it a message.
func (r *Run) shutInbox() error {
	r.inbox = inbox{shut: true}
	return r.acceptOptions()
}

// dropRepeats leaves out the options' messages that an earlier try of the same call has stored.
func (r *Run) dropRepeats(records []journal.Record) {
	if len(r.options.Send) == 0 {
		return
	}
	stored := map[string]int{}
	for _, sent := range earlierTry(records, r.options.SendID, r.inbox.started) {
		stored[sent.Text]++
	}
	r.inbox.messages = slices.DeleteFunc(r.inbox.messages, func(m message) bool {
		if !m.option {
			return false
		}
		stored[m.text]--
		return stored[m.text] >= 0
	})
}

// earlierTry gives the messages that the caller may have sent already. An id settles that, and so does the run's id for
// a start. Otherwise they are those of whose fate no caller can have heard, by a pause or by an answer that others followed.
func earlierTry(records []journal.Record, id string, isStart bool) (sent []*journal.Record) {
	joined := 0
	for i := range records {
		switch r := &records[i]; {
		case r.Kind == journal.Sent && r.Key == id:
			sent = append(sent, r)
		case id != "" || isStart:
		case r.Kind == journal.Pause:
			sent = nil
		case r.Kind == journal.Joined:
			joined = r.Sent
		case r.Kind == journal.Interim:
			sent = slices.DeleteFunc(sent, func(s *journal.Record) bool { return s.Sent <= joined })
		}
	}
	return sent
}

// giveSent tells the machine of new messages. That comes before each of its moves, so it cannot end without them.
func (r *Run) giveSent() {
	b := &r.inbox
	for ; b.given < len(b.messages) && r.stepper != nil; b.given++ {
		if m := &b.messages[b.given]; m.text != "" {
			r.step(&machine.Input{Kind: machine.Send, Data: &record.Sent{Text: m.text, Key: m.id}})
		}
	}
	if r.commits == nil {
		b.forget(b.given)
	}
}

// forget drops the first messages, which are safe.
func (b *inbox) forget(count int) {
	for _, m := range b.messages[:count] {
		if m.receipt != nil {
			m.receipt <- nil
		}
	}
	b.messages, b.given = b.messages[count:], b.given-count
}

// releaseSenders answers those who wait for a commit, once none can be counted on. That cannot be left to the end of the
// run, which may wait for the tool that is sending.
func (r *Run) releaseSenders() {
	c := r.commits
	if !r.done && !c.detached && (!c.closed || c.job != nil) {
		return
	}
	for i := range r.inbox.messages {
		switch m := &r.inbox.messages[i]; {
		case m.receipt == nil:
		case c.detached && !c.closed: // the cancelled run gives it back, as unanswered
			m.receipt <- nil
			m.receipt = nil
		default:
			m.receipt <- r.errUnstored()
			*m = message{} // its sender still has it
		}
	}
}

func (r *Run) errUnstored() error {
	if why := cmp.Or(r.refusal, r.cancelled); why != nil {
		return why
	}
	return r.errTooLate()
}

// unanswered gives the messages that will get no answer unless they are sent again, or the run is retried.
func (r *Run) unanswered() (texts []string) {
	if r.state.Ended() && (r.commits == nil || !r.commits.closed) {
		return r.state.Unanswered()
	}
	if r.commits != nil {
		r.releaseSenders()
	}
	for _, m := range r.inbox.messages { // a resume finds those that are stored
		if m.text != "" {
			texts = append(texts, m.text)
		}
	}
	return texts
}
