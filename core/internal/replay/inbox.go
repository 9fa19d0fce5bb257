package replay

import (
	"github.com/libpraxo/libpraxo/core/internal/machine"
	"github.com/libpraxo/libpraxo/core/internal/record"
	"github.com/libpraxo/libpraxo/core/journal"
)

// send gives the machine the messages that joined the history after the last step, as the hooks had left them. When
// in that step they came makes no difference to the run.
func (r *Replay) send() {
	s := r.config.State
	for joined := ofCall(journal.Joined, s, 0); r.journal.next(joined) >= 0; {
		r.step(&machine.Input{Kind: machine.Send, Data: &record.Sent{Text: r.journal.take(joined).Text}})
	}
	if r.journal.take(ofCall(journal.Interim, s, 0)) != nil && len(s.Waiting()) == 0 {
		r.step(&machine.Input{Kind: machine.Send, Data: &record.Sent{Text: "[a message that the run did not come to]"}})
	}
}
