package core

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/internal/prompt"
	"github.com/libpraxo/libpraxo/core/journal"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/limit"
	"github.com/libpraxo/libpraxo/core/think"
	"github.com/libpraxo/libpraxo/core/wire"
)

// attempt is where one model call stands among the fallbacks.
type attempt struct {
	model     int
	first     *fault.Error // what the first model failed with
	firstTask uint64

	lastModel  int  // of the previous request
	overflowed bool // a model has found this request too long
}

// stepModel works towards the next model call: policy, context budget, call limit, call.
func (m *machine) stepModel() {
	if m.steps >= m.terms.maxSteps {
		m.fail(fault.New(fault.MaxSteps, "the model gave no answer in %d steps", m.terms.maxSteps))
		return
	}
	tooLarge := m.window.Fit(m.added, cmp.Or(m.contextLimit, m.sessionLimit))
	summarize := tooLarge == nil && m.window.NeedsSummary(m.summary)
	model := m.candidates(summarize)[m.attempt.model]
	if !m.cleared && len(m.policies) > 0 && !m.permitModel(model) {
		return
	}
	if tooLarge != nil {
		m.fail(fault.From(tooLarge, fault.ContextBudget))
		return
	}
	for a := m; a != nil; a = a.parent {
		if err := limit.Model(a.modelCalls+a.calling, a.terms.modelCallLimit); err != nil {
			m.fail(fault.From(err, fault.ModelCallLimit))
			return
		}
	}
	m.callModel(model, summarize)
}

func (m *machine) candidates(summarize bool) []Model {
	if summarize && m.plan.Context.Summarizer != nil {
		return []Model{m.plan.Context.Summarizer}
	}
	return m.models
}

func (m *machine) callModel(model Model, summarize bool) {
	t := m.ask(TaskModel, model)
	m.countCalling(+1)
	switch {
	case summarize:
		t.Request.Messages, t.covers = m.window.SummaryRequest(m.summary)
	case m.e.single != nil:
		t.Request = *m.e.single
		t.Request.Messages, _ = m.window.Messages(nil)
	default:
		t.Request.Messages, t.Kept = m.window.Messages(m.summary)
		if t.Request.ResponseFormat = m.terms.format; len(m.tools.offered.Specs) > 0 {
			if t.Request.Tools = m.tools.offered; m.repairs > 0 {
				t.Request.ToolChoice = "none" // many servers enforce a schema only where no tool can be called
			}
		}
		if m.attempt.lastModel != m.attempt.model {
			t.Kept, m.attempt.lastModel = 0, m.attempt.model
		}
	}
	t.Request.Step = m.steps + 1
	if m.e.tracer != nil {
		info := SpanInfo{Kind: SpanModel}
		if info.Provider, info.Name = describe(model); m.e.tracer.Content() {
			info.Messages = t.Request.Messages
		}
		t.span = m.startSpan(&info)
	}
}

// countCalling keeps subagents that call models at the same time within a limit that they share.
func (m *machine) countCalling(change int) {
	for ; m != nil; m = m.parent {
		m.calling += change
	}
}

func (m *machine) modelAnswered(t *Task, a *Answer) {
	m.countCalling(-1)
	response := &a.Response
	err := fault.From(a.Err, fault.Model)
	if usageErr := m.checkUsage(response.Usage); usageErr != nil {
		response.Usage, err = wire.Usage{}, usageErr
	}
	if err != nil && t.streamed > 0 && response.Usage == (wire.Usage{}) { // the server charges for what it had begun
		response.Usage = wire.Usage{InputTokens: prompt.RequestTokens(&t.Request), OutputTokens: int64(t.streamed/prompt.BytesPerToken + 1), Estimated: true}
	}
	m.endModelSpan(t, response, err)
	if err != nil {
		m.modelFailed(t, response.Usage, err)
		return
	}
	if response.Truncated {
		if limit := m.shrink(); limit > 0 {
			m.spendFailed(response.Usage)
			if t.deltas {
				m.discard()
			}
			m.overflow(limit)
			return
		}
		m.warn("the server has cut the request to its context size, and the request cannot be made shorter")
	}
	m.attempt = attempt{lastModel: m.attempt.lastModel}
	if a.Unparsed {
		m.separateReasoning(t, &response.Message)
	}
	record := journal.Record{Kind: journal.Answer, Step: m.steps + 1, Usage: response.Usage, FinishReason: response.FinishReason}
	if response.UsageMissing {
		record.Estimated = prompt.RequestTokens(&t.Request) + prompt.ReplyTokens(&response.Message)
	}
	if t.covers > 0 {
		record.Kind, record.History, record.Text = journal.Summary, t.covers, cmp.Or(response.Message.Text(), m.window.Summary(m.summary).Text)
		m.record(&record)
		return
	}
	turn := m.accept(t, response)
	record.Message = turn
	if m.e.log != nil {
		_, record.Name = describe(t.target.(Model))
	}
	for a := m; a != nil && !record.Dropped; a = a.parent {
		record.Dropped = a.overBudget(record.Usage.InputTokens + record.Usage.OutputTokens + record.Estimated)
	}
	if len(t.partial) == 0 && !record.Dropped && m.e.streams&streamMessages != 0 {
		if !t.deltas {
			m.delta(partReasoning, turn.Reasoning)
		}
		m.delta(partText, turn.Message.Text())
	}
	m.record(&record)
	if m.wants(eventModelResponse) {
		data := wire.Object(record.Usage.AppendJSON(wire.Open(nil).Int("step", int64(m.steps)).Key("usage")))
		m.emit(eventModelResponse, data.Text("finishReason", record.FinishReason).JSON())
	}
	if m.unsettled == 0 {
		m.showState()
	}
}

// separateReasoning moves the think blocks of a host's plain text to the reasoning. A reader who has had them as
// text gets the turn again.
func (m *machine) separateReasoning(t *Task, turn *wire.Message) {
	text := cmp.Or(turn.Content, string(t.partial))
	if reasoning, answer := think.Split(text); answer != text {
		if t.deltas {
			m.discard()
		}
		turn.Reasoning, turn.Content, t.partial, t.deltas = reasoning, answer, nil, false
	}
}

// accept makes a model's turn fit for the history: its calls have distinct ids and sound arguments.
func (m *machine) accept(t *Task, response *wire.Response) *wire.Entry {
	turn := &wire.Entry{Message: response.Message}
	turn.Role, turn.Summary, turn.ContextLimit = wire.Assistant, nil, nil
	if m.overflows > 0 {
		turn.ContextLimit = &wire.ContextLimit{Model: nameOf(m.models[0]), MaxTokens: m.contextLimit}
	}
	if m.newSummary {
		turn.Summary = m.summary
	}
	if t.Host == 0 {
		turn.ToolCalls = slices.Clone(turn.ToolCalls) // a model may give the same response again
	} else if turn.Content == "" && len(turn.ContentBlocks) == 0 {
		turn.Content = string(t.partial)
	}
	var taken map[string]bool
	if len(turn.ToolCalls) > 1 {
		taken = make(map[string]bool, len(turn.ToolCalls))
	}
	for i := range turn.ToolCalls {
		c := &turn.ToolCalls[i]
		if c.ID == "" || taken[c.ID] {
			c.ID = callID(m.plan.NewID())
		}
		c.Name = cmp.Or(c.Name, "unnamed") // a history with a nameless call could not be read back
		if taken != nil {
			taken[c.ID] = true
		}
		if c.Arguments == "" {
			c.Arguments = "{}"
		} else if arguments, err := objectOf(c.Arguments, m.plan.JSON); err != nil {
			c.Arguments, c.Invalid = "{}", err.Message
		} else {
			c.Arguments = arguments
		}
	}
	return turn
}

// objectOf checks that text is a JSON object, and gives it without duplicate keys.
func objectOf(text wire.JSON, limits jsontext.Limits) (wire.JSON, *fault.Error) {
	canonical, err := limits.Canonical(string(text))
	if err != nil {
		return "", fault.From(err, fault.JSONInvalid)
	}
	if canonical = jsontext.Trim(canonical); canonical[0] != '{' {
		return "", fault.New(fault.JSONInvalid, "the arguments must be a JSON object")
	}
	return wire.JSON(canonical), nil
}

// modelFailed moves on to the next fallback, or fails with the first model's error.
func (m *machine) modelFailed(t *Task, spent wire.Usage, err *fault.Error) {
	m.spendFailed(spent)
	if m.failure != nil {
		if t.covers == 0 {
			m.partial = string(t.partial)
		}
		return
	}
	if t.deltas {
		m.discard()
	}
	a := &m.attempt
	if a.first == nil {
		a.first, a.firstTask = err, t.ID
	}
	a.overflowed = a.overflowed || err.Code == fault.ModelContextOverflow
	if a.model+1 == len(m.candidates(t.covers > 0)) || err.Code == fault.InvalidUsage {
		// The fallbacks come first: one with a larger context loses nothing.
		if a.overflowed && err.Code != fault.InvalidUsage {
			if limit := m.shrink(); limit > 0 {
				m.overflow(limit)
				return
			}
		}
		m.failBy(a.firstTask, a.first)
		return
	}
	// The next model is another action: a policy may allow one model and not another.
	a.model, m.cleared = a.model+1, false
	m.warn("the model failed, and the next is tried: " + err.Error())
}

func (m *machine) spendFailed(spent wire.Usage) {
	if spent != (wire.Usage{}) {
		m.record(&journal.Record{Kind: journal.Spent, Step: m.steps + 1, Usage: spent})
	}
}

// shrink gives the context budget to try after an overflow, or 0. The request of a single call is its caller's.
func (m *machine) shrink() int {
	if m.e.single != nil || m.failure != nil {
		return 0
	}
	return m.window.Shrink(m.added, m.summary, m.overflows > 0)
}

// overflow starts the step again from the first model, under a smaller context budget.
func (m *machine) overflow(limit int) {
	m.attempt = attempt{lastModel: m.attempt.lastModel}
	m.record(&journal.Record{Kind: journal.Overflow, Step: m.steps + 1, MaxTokens: limit})
	m.warn(fmt.Sprintf("the request was too long for the model, and is tried again within about %d tokens", limit))
}

// checkUsage refuses counts that are negative, or that the run's totals cannot hold.
func (m *machine) checkUsage(u wire.Usage) *fault.Error {
	root := &m.e.root
	room := math.MaxInt64 - root.tokens()
	switch {
	case min(u.InputTokens, u.OutputTokens, u.CachedTokens, u.CacheWriteTokens, u.ReasoningTokens) < 0:
		return fault.New(fault.InvalidUsage, "the model reported negative usage")
	case u.OutputTokens > room || u.InputTokens > room-u.OutputTokens || u.CachedTokens > math.MaxInt64-root.usage.CachedTokens:
		return fault.New(fault.InvalidUsage, "the usage that the model reported overflows the run's total")
	}
	return nil
}

func (m *machine) tokens() int64 { return m.usage.InputTokens + m.usage.OutputTokens + m.estimated }

func (m *machine) overBudget(more int64) bool {
	return m.terms.maxTokens > 0 && m.tokens()+more > m.terms.maxTokens
}
