package state

import (
	"cmp"
	"slices"
	"strings"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/internal/port"
	"github.com/libpraxo/libpraxo/core/internal/record"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/media"
	"github.com/libpraxo/libpraxo/core/wire"
)

// hooked is what the hooks have said. It is nil in a run that has none.
type hooked struct {
	answers       [port.Points]int // how many have answered on the prompt, on the step that Choice is for, and on the answer
	due           [port.Points]int // how many must, on the prompt and on the answer
	choice        Choice
	stepBlocked   bool
	promptRefused bool
	// drafts are the answers that have not passed the hooks, and what the model was told of them, by their place in
	// added, where a note stands for them.
	drafts map[int]*wire.Entry
}

// Choice is what the hooks have changed for one step.
type Choice struct {
	port.StepChange
	Step   int
	secret bool // the journal lacks what its model needs
}

func (s *State) hooks() *hooked {
	if s.hooked == nil {
		s.hooked = &hooked{drafts: map[int]*wire.Entry{}}
	}
	return s.hooked
}

// Hooked gives how many hooks have answered on the prompt, on the next step or on the answer.
func (s *State) Hooked(point port.Point) int {
	if s.hooked == nil || point.BeforeStep() && s.hooked.choice.Step != s.steps+1 {
		return 0
	}
	return s.hooked.answers[point]
}

// Due reports whether the prompt or the answer was recorded for more hooks than have answered.
func (s *State) Due(point port.Point) bool {
	return s.hooked != nil && s.hooked.due[point] > s.hooked.answers[point] && (point == port.OnPrompt || s.answered)
}

// PromptRefused reports whether a hook has sent a subagent's prompt back to the model that wrote it.
func (s *State) PromptRefused() bool { return s.hooked != nil && s.hooked.promptRefused }

// Choice gives what the hooks have changed for a step, or nil.
func (s *State) Choice(step int) *Choice {
	if s.hooked == nil || s.hooked.choice.Step != step {
		return nil
	}
	return new(s.hooked.choice)
}

// Draft gives the answer if it is held back, or else nil.
func (s *State) Draft() *wire.Entry {
	if s.hooked == nil || !s.answered {
		return nil
	}
	return s.hooked.drafts[len(s.added)-1]
}

// Working gives Added as the model sees it in this run: with its own drafts.
func (s *State) Working() []*wire.Entry {
	if s.hooked == nil || len(s.hooked.drafts) == 0 {
		return s.Added()
	}
	working := slices.Clone(s.added)
	for i, draft := range s.hooked.drafts {
		working[i] = draft
	}
	return working
}

// Reworded gives an answer with another text, and with nothing else that the model wrote.
func Reworded(answer *wire.Entry, text string) *wire.Entry {
	return &wire.Entry{Message: wire.Message{Role: wire.Assistant, Content: text, Summary: answer.Summary, ContextLimit: answer.ContextLimit,
		Hidden: answer.Hidden, Final: answer.Final}}
}

// holdBack makes a draft of the answer.
func (s *State) holdBack() {
	last := len(s.added) - 1
	s.hooks().drafts[last], s.added[last] = s.added[last], Reworded(s.added[last], "[this answer was withheld]")
}

// sendBack has the model answer again. What it is told of a draft may quote that.
func (s *State) sendBack(request *wire.Entry) {
	if s.Draft() != nil {
		s.hooked.drafts[len(s.added)] = request
		request = &wire.Entry{Message: wire.Message{Role: wire.User, Synthetic: true, Content: "That answer was not accepted. Answer again."}}
	}
	s.answered, s.added = false, append(s.added, request)
}

// withholdBlockedStep takes out of the history what was new in a request that a hook has blocked.
func (s *State) withholdBlockedStep(end *fault.Error) {
	for i := len(s.added) - 1; s.hooked != nil && s.hooked.stepBlocked && end != nil && i >= 0 && s.added[i].Role == wire.Tool; i-- {
		s.added[i] = Withheld(s.added[i].ToolID, end)
	}
}

// Withheld gives the message for a call whose result had not passed the hooks when its run ended.
func Withheld(callID string, end *fault.Error) *wire.Entry {
	return port.ResultMessage(callID, port.ErrorResult("the call ran, but its result is withheld: the run ended with "+end.Code))
}

// PromptText gives all the text of a prompt, with that of its text files.
func PromptText(prompt *wire.Entry) string {
	text := prompt.Content
	for _, block := range prompt.ContentBlocks {
		more := media.Of(block).Text
		if text != "" && more != "" {
			text += "\n"
		}
		text += more
	}
	return text
}

func (s *State) takeHook(r *record.Hook) {
	h := s.hooks()
	if r.Sent != 0 {
		s.inbox.takeHook(r)
	}
	if r.Verdict == port.Block {
		h.stepBlocked = r.Point == port.OnStep
		for owner, above := s, 0; owner != nil && above <= r.Above; owner, above = owner.parent, above+1 {
			owner.failure = cmp.Or(owner.failure, r.Error)
		}
		return
	}
	switch replaced := r.Verdict == port.Replace; {
	case r.Point == port.OnPrompt && r.Verdict == port.Again:
		s.failure, h.promptRefused = cmp.Or(s.failure, r.Error), true
		return
	case r.Sent != 0:
		return
	case r.Point == port.OnResult:
		s.calls[r.Number-1].takeHook(r)
		return
	case r.Point.BeforeStep():
		if h.choice.Step != r.Step {
			h.choice, h.answers[port.OnStep], h.answers[port.OnSystem] = Choice{Step: r.Step}, 0, 0
		}
		h.choice.take(r)
	case r.Point == port.OnPrompt && replaced:
		prompt := &wire.Entry{Message: s.added[0].Message}
		prompt.ContentBlocks = slices.DeleteFunc(slices.Clone(prompt.ContentBlocks), func(b wire.ContentBlock) bool { return media.Of(b).Text != "" })
		prompt.Content, s.added[0] = jsontext.Unquote(string(r.Value)), prompt
	case replaced:
		if s.output = jsontext.Unquote(string(r.Value)); s.Draft() == nil {
			s.holdBack()
		}
		h.drafts[len(s.added)-1] = Reworded(s.Draft(), s.output)
	}
	h.answers[r.Point]++
}

func (c *Call) takeHook(r *record.Hook) {
	hidden := c.Outcome.Hidden
	switch c.Hooked++; r.Verdict {
	case port.Replace:
		c.Outcome = port.ResultMessage(c.ID, port.ToolResult{Content: r.Value, IsError: c.Outcome.IsError})
		c.Outcome.Hidden = hidden
	case port.Again:
		c.Outcome = port.ResultMessage(c.ID, port.ErrorResult(r.Reason))
	}
}

func (c *Choice) take(r *record.Hook) {
	if r.Point == port.OnSystem {
		if r.Verdict == port.Replace {
			c.SystemPrompt = new(jsontext.Unquote(string(r.Value)))
		}
		return
	}
	change, _ := port.ReadStepChange(cmp.Or(r.Value, "{}")) // it was checked when the hook gave it
	c.SystemPrompt, c.ToolSelection = cmp.Or(change.SystemPrompt, c.SystemPrompt), cmp.Or(change.ToolSelection, c.ToolSelection)
	if change.Model != "" {
		c.Model, c.secret = change.Model, r.Secret
	}
}

// forgetSecrets has the hooks of the next step asked again if the journal cannot make the model that they chose.
func (s *State) forgetSecrets() {
	if choice := s.Choice(s.steps + 1); choice != nil && choice.secret {
		s.hooked.choice = Choice{}
	}
}

func (s *State) expectsHook(r *record.Hook, onCall bool) bool {
	switch hasText := r.Verdict != port.Replace || strings.HasPrefix(string(r.Value), `"`); r.Point {
	case port.OnPrompt:
		return hasText && (s.steps == 0 || r.Sent != 0) && (r.Verdict != port.Again || s.parent != nil && r.Error != nil)
	case port.OnStep:
		return r.Step == s.steps+1
	case port.OnSystem:
		return hasText && r.Step == s.steps+1
	case port.OnResult:
		return onCall && s.calls[r.Number-1].Outcome != nil
	default:
		return hasText && s.answered
	}
}
