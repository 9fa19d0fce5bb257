package core

import (
	"cmp"
	"math"
	"slices"

	"github.com/libpraxo/libpraxo/core/compact"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/journal"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/limit"
	"github.com/libpraxo/libpraxo/core/wire"
)

// attempt is where one model call stands among the fallbacks.
type attempt struct {
	model     int
	first     *fault.Error // what the first model failed with
	firstTask uint64

	lastModel, lastSent, lastCut int // the previous request
}

// stepModel works towards the next model call: policy, context budget, call limit, call.
func (m *machine) stepModel() {
	if m.steps >= m.terms.maxSteps {
		m.fail(fault.New(fault.MaxSteps, "the model gave no answer in %d steps", m.terms.maxSteps))
		return
	}
	w := &m.window
	for ; m.shown < len(m.added); m.shown++ {
		w.seen = append(w.seen, m.lens.see(m.added[m.shown]))
	}
	var tooLarge error
	if m.plan.Context.MaxTokens > 0 && m.e.single == nil {
		tooLarge = w.fit(&m.plan.Context, m.summaryReserve())
	}
	summarize := tooLarge == nil && m.needsSummary()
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
		t.Request.Messages, t.covers = m.summaryRequest()
		m.attempt.lastSent = 0
	case m.e.single != nil:
		t.Request = *m.e.single
		t.Request.Messages = m.window.seen
	default:
		marker, moved := m.marker()
		t.Request.Messages, t.Request.ResponseFormat = m.window.messages(marker), m.terms.format
		if len(m.tools.offered.Specs) > 0 {
			t.Request.Tools = m.tools.offered
		}
		if !moved && m.attempt.lastModel == m.attempt.model && m.attempt.lastCut == m.window.cut {
			t.Kept = m.attempt.lastSent
		}
		m.attempt.lastModel, m.attempt.lastSent, m.attempt.lastCut = m.attempt.model, len(t.Request.Messages), m.window.cut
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
	m.endModelSpan(t, response, err)
	if err != nil {
		m.modelFailed(t, response.Usage, err)
		return
	}
	m.attempt.model, m.attempt.first = 0, nil
	record := journal.Record{Kind: journal.Answer, Step: m.steps + 1, Usage: response.Usage, FinishReason: response.FinishReason}
	if response.UsageMissing {
		record.Estimated = estimate(&t.Request, &response.Message)
	}
	if t.covers > 0 {
		record.Kind, record.History, record.Text = journal.Summary, t.covers, cmp.Or(textOf(&response.Message), m.summary.Text)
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
		m.delta(partText, textOf(&turn.Message))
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

// accept makes a model's turn fit for the history: its calls have distinct ids and sound arguments.
func (m *machine) accept(t *Task, response *wire.Response) *wire.Entry {
	turn := &wire.Entry{Message: response.Message}
	turn.Role, turn.Summary = wire.Assistant, nil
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
	if spent != (wire.Usage{}) {
		m.record(&journal.Record{Kind: journal.Spent, Step: m.steps + 1, Usage: spent})
	}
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
	if a.model+1 == len(m.candidates(t.covers > 0)) || err.Code == fault.InvalidUsage {
		m.failBy(a.firstTask, a.first)
		return
	}
	// The next model is another action: a policy may allow one model and not another.
	a.model, m.cleared = a.model+1, false
	m.warn("the model failed, and the next is tried: " + err.Error())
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

// estimate stands in for the usage that a server did not report.
func estimate(request *wire.Request, reply *wire.Message) int64 {
	tokens := compact.EstimateMessage(reply) + len(reply.Reasoning)/4
	for _, e := range request.Messages {
		tokens += wire.Memoize(&e.Memo, estimated{}, func() int { return compact.EstimateMessage(&e.Message) })
	}
	for _, spec := range request.Tools.List() {
		tokens += (len(spec.Name) + len(spec.Description) + len(spec.Parameters)) / 4
	}
	return int64(tokens)
}

// estimated is the Memo key of a message's estimate.
type estimated struct{}
