package core

import (
	"context"
	"slices"
	"strings"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/internal/prompt"
	"github.com/libpraxo/libpraxo/core/journal"
	"github.com/libpraxo/libpraxo/core/memory"
	"github.com/libpraxo/libpraxo/core/wire"
)

// prepare gathers what the first request needs.
func (m *machine) prepare() {
	switch {
	case m.tools == nil:
		m.findTools(func(err error) { m.fail(fault.From(err, fault.MCP)) })
	case m.tools.missing != "" && m.outage == "" && m.e.replay == nil:
		m.fail(fault.New(fault.ToolNotFound, "the selection names %s, but there is no such tool", m.tools.missing))
	case m.e.replay != nil && !m.recalled:
		m.record(m.e.replay.recall(m))
	case m.plan.Memory != nil && m.plan.Recall > 0 && !m.recalled && m.steps == 0:
		m.recallMemory()
	default:
		m.prepared = true
		m.openWindow()
	}
}

// findTools asks the sources for their tools, and tells done how that went.
func (m *machine) findTools(done func(error)) {
	var set *toolset
	var warnings, outages []string
	p, headers := m.plan, m.e.options.MCPHeaders
	m.ask(taskJob, nil).job = &job{
		instant: !slices.ContainsFunc(p.family(), func(member *plan) bool { return len(member.Sources) > 0 }),
		work: func(ctx context.Context) (err error) {
			warn := func(text string) { warnings = append(warnings, text) }
			var sourced []*Tool
			for _, source := range p.Sources {
				tools, err := source.Tools(ctx, headers, warn)
				if failure := fault.From(err, fault.MCP); failure != nil {
					if !p.ReportToolErrors || failure.ForModel == "" {
						return err
					}
					warn(failure.Error())
					outages = append(outages, failure.ForModel)
				}
				sourced = append(sourced, tools...)
			}
			if set, err = p.including(sourced, warn); err == nil && outages == nil && !p.checked.Load() {
				err = p.checkTools(ctx, headers)
			}
			return err
		},
		done: func(err error) {
			if err == nil {
				m.useTools(set)
				m.outage = strings.Join(outages, " ")
				for _, text := range warnings {
					m.warn(text)
				}
			}
			done(err)
		},
	}
}

// useTools takes a set that was made under the agent's selection.
func (m *machine) useTools(set *toolset) {
	m.tools = set
	if own, agents := m.terms.selection, m.plan.terms.selection; set != nil && (own == nil != (agents == nil) || !slices.Equal(own, agents)) {
		m.tools = set.selecting(own)
	}
}

func (m *machine) recallMemory() {
	var records []wire.MemoryRecord
	m.useMemory(func(ctx context.Context, store Memory) (err error) {
		records, err = store.Search(ctx, m.session.TenantID, m.memoryID(), "", m.plan.Recall)
		return err
	}, func() {
		record := journal.Record{Kind: journal.Recall}
		if len(records) > 0 {
			var text strings.Builder
			text.WriteString("Recalled memory, newest first:")
			for _, r := range records {
				text.WriteString("\n- [" + r.Frame + "] " + r.Content)
			}
			record.Message = &wire.Entry{Message: wire.Message{Role: wire.System, Content: text.String()}}
		}
		m.record(&record)
	})
}

func (m *machine) useMemory(work func(context.Context, Memory) error, then func()) {
	store := m.plan.Memory
	_, inProcess := store.(*memory.Store)
	m.ask(taskJob, nil).job = &job{
		instant: inProcess,
		work:    func(ctx context.Context) error { return work(ctx, store) },
		done: func(err error) {
			if err == nil {
				then()
			} else if m.e.log != nil && m.failure == nil {
				m.e.abort(within(err, fault.Store, "memory"))
			} else {
				m.fail(within(err, fault.Store, "memory"))
			}
		},
	}
}

func (m *machine) openWindow() {
	budget := &m.plan.Context
	m.window.Source = prompt.Source{
		View: m.view, System: m.terms.system, History: m.base,
		MaxTokens: max(budget.MaxTokens, 0), KeepRecent: budget.KeepRecent, Summarize: budget.Summarize,
	}
	if m.recall != nil {
		m.window.Notes = append(m.window.Notes, m.recall)
	}
	if m.outage != "" {
		m.window.Notes = append(m.window.Notes, &wire.Entry{Message: wire.Message{Role: wire.System, Content: m.outage}})
	}
	if limit := prompt.LastLimit(m.base); limit != nil && limit.Model == nameOf(m.models[0]) {
		m.sessionLimit = limit.MaxTokens
	}
}

// memoryID gives the session that the machine's memory is kept under. A store is shared, so there a subagent has a
// session of its own, behind a NUL that no caller's id can hold.
func (m *machine) memoryID() string {
	if _, shared := m.plan.Memory.(Store); shared {
		return m.session.ID + m.memoryKey
	}
	return m.session.ID
}
