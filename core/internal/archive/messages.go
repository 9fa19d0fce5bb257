package archive

import (
	"context"
	"slices"

	"github.com/libpraxo/libpraxo/core/internal/port"
	"github.com/libpraxo/libpraxo/core/internal/state"
	"github.com/libpraxo/libpraxo/core/wire"
)

// Messages gives the conversation as far as a run has taken it. Its session has the run's own messages only once the
// run has ended, which for a paused one may be days away.
func (a *Archive) Messages(ctx context.Context, tenant, runID string) ([]*wire.Entry, error) {
	run, err := Load(ctx, a, tenant, runID)
	if err != nil {
		return nil, err
	}
	var s state.State
	if err := s.Restore(run.Records); err != nil {
		return nil, err
	}
	added := s.Added()
	switch {
	case s.Ended():
	case s.Due(port.OnPrompt):
		added = nil
	case s.Draft() != nil:
		added = added[:len(added)-1] // the note that stands for an answer until the hooks have passed it
	}
	messages := slices.Concat(run.History, added)
	for _, sent := range s.Waiting() {
		if !s.Ended() && sent.Hooked >= sent.HooksDue {
			messages = append(messages, &wire.Entry{Message: wire.Message{Role: wire.User, Content: sent.Text}})
		}
	}
	return messages, nil
}
