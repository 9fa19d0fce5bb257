package core_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/journal"
	"github.com/libpraxo/libpraxo/core/wire"
)

// withAndWithoutAStore runs a test with an archive, and with nil.
func withAndWithoutAStore(t *testing.T, test func(w *world, archive *core.Archive)) {
	t.Run("in memory", func(t *testing.T) { test(newWorld(t), nil) })
	t.Run("stored", func(t *testing.T) { test(newWorld(t), newArchive(t)) })
}

func paying(more string) []core.Policy {
	return governing(`{"budgets":{"pay":{"tool":"pay","add":"args.x",` + more + `}}}`)
}

func pay(amounts ...string) wire.Response {
	calls := make([]string, len(amounts))
	for i, amount := range amounts {
		calls[i] = `pay {"x":` + amount + `}`
	}
	return use(calls...)
}

func (w *world) paid() string {
	return strings.NewReplacer(`{"x":`, "", "}", "").Replace(sorted(w.saw("tool pay ")))
}

func TestABudgetIsExactAndARefusedCallSpendsNothing(t *testing.T) {
	withAndWithoutAStore(t, func(w *world, archive *core.Archive) {
		for _, traits := range [][]func(*core.Tool){nil, {parallel}} {
			w := newWorld(w.t)
			w.run(core.Config{Model: w.model(pay("0.1", "0.3", "-5", `"0.1"`, "null", "0.2", "1e-30", "0"), say("done")), Tools: []*core.Tool{w.tool("pay", traits...)},
				Policies: paying(`"max":0.3,"per":"session","hint":"Less."`), Archive: archive}, "")
			equal(w.t, "paid", w.paid(), "0.1, 0.2, 0")
			contains(w.t, w.lastRequest(), "0.3 more would pass the budget of 0.3: 0.1 is spent")
			contains(w.t, w.lastRequest(), "the amount is negative")
		}
	})
}

func TestEachRunSessionTenantAndKeyHasItsSum(t *testing.T) {
	for per, want := range map[string]int{`"run"`: 4, `"session"`: 3, `"tenant"`: 2, `"tenant","by":"session.id"`: 3} {
		withAndWithoutAStore(t, func(w *world, archive *core.Archive) {
			agent := w.agent(core.Config{Model: w.model(pay("6", "5"), say("done")), Tools: w.tools("pay"), Policies: paying(`"max":10,"hint":"No.","per":` + per), Archive: archive})
			for _, ref := range []wire.SessionRef{{ID: "a"}, {ID: "a"}, {ID: "b"}, {ID: "a", TenantID: "other"}} {
				w.ends("")(agent.Start(must(core.NewSession(ref, nil)), "go", nil))
			}
			equal(w.t, "calls per "+per, len(w.calls), want)
		})
	}
}

func TestAChargeLeavesItsWindow(t *testing.T) {
	w := newWorld(t)
	var minutes atomic.Int64
	agent := w.agent(core.Config{Model: w.model(pay("4"), say("done")), Tools: w.tools("pay"), Policies: paying(`"max":10,"per":"tenant","windowMs":600000`),
		Now: func() time.Time { return time.Unix(minutes.Load()*60, 0) }})
	for _, at := range []struct {
		minute int64
		code   string
	}{{0, ""}, {5, ""}, {9, fault.PolicyDenied}, {10, ""}, {14, fault.PolicyDenied}, {15, ""}} {
		minutes.Store(at.minute)
		w.ends(at.code)(agent.Start(nil, "go", nil))
	}
}

func TestRacingRunsNeverPassABudgetAndUseAllOfIt(t *testing.T) {
	withAndWithoutAStore(t, func(w *world, archive *core.Archive) {
		agent := w.agent(core.Config{Model: w.model(pay("1", "1", "1"), say("done")), Tools: []*core.Tool{w.tool("pay", parallel)},
			Policies: paying(`"max":50,"per":"tenant","hint":"No."`), Archive: archive})
		var runs sync.WaitGroup
		for i := range 40 {
			runs.Go(func() { w.ends("")(agent.Start(nil, "go", &core.Options{RunID: fmt.Sprint(i)})) })
		}
		runs.Wait()
		equal(w.t, "calls", len(w.calls), 50)
		for i := 0; i < 40 && archive != nil; i++ {
			contains(w.t, w.ends("")(agent.Replay(fmt.Sprint(i), nil)).Output, `"same":true`)
		}
	})
}

func TestWhatIsSpentWhileAnApproverThinksIsNotSpentTwice(t *testing.T) {
	withAndWithoutAStore(t, func(w *world, archive *core.Archive) {
		var agent *core.Agent
		var asked []string
		agent = w.agent(core.Config{Model: w.model(pay("6"), say("done")), Tools: []*core.Tool{w.tool("pay", guarded)}, Archive: archive,
			Policies: paying(`"max":10,"per":"tenant","effect":"ask"`), Approver: approverFunc(func(p *core.Pending) (core.Verdict, error) {
				if asked = append(asked, p.RunID+" "+p.Rule); len(asked) == 1 {
					w.ends("")(agent.Start(nil, "go", &core.Options{RunID: "other"}))
				}
				return approve, nil
			})})
		w.ends("")(agent.Start(nil, "go", &core.Options{RunID: "r"}))
		equal(w.t, "questions", asked, []string{"r requiresApproval", "other requiresApproval", "r pay"})
		equal(w.t, "paid", w.paid(), "6, 6")
		if archive != nil {
			equal(w.t, "sums", lastOfKind(recordsOf(archive, "", "r"), journal.Decision).Sums,
				[]journal.Sum{{Budget: "pay", Per: "tenant", Spent: "6", Amount: "6", Max: "10", Over: true}})
			_, _, err := archive.Verify(ctx, "", "r", "")
			hasCode(w.t, err, "")
		}
	})
}

func TestARunsOwnSumAndAnUnknownOutcomeOutliveACrash(t *testing.T) {
	for _, per := range []string{"run", "tenant"} {
		for trait, want := range map[*func(*core.Tool)]string{new(idempotent): "4, 6", new(parallel): "4"} {
			w := newWorld(t)
			config := core.Config{Model: w.model(pay("6"), pay("5"), pay("4"), say("done")), Tools: []*core.Tool{w.tool("pay", hosted, *trait)},
				Policies: paying(`"max":10,"hint":"No.","per":"` + per + `"`), Archive: newArchive(t), Approver: deciding(core.Verdict{Decision: core.Respond, Result: "1"})}
			run := start(t, w.quiet(config), &core.Options{RunID: "r"})
			take(t, run, core.TaskTool)
			run.Close()
			config.Tools = []*core.Tool{w.tool("pay", *trait)}
			w.ends("")(w.quiet(config).Resume("r", nil, nil))
			equal(t, "paid", w.paid(), want)
		}
	}
}

// countingStore counts the commits of its runs.
type countingStore struct {
	core.Store
	commits atomic.Int32
}

type countingLease struct {
	core.Lease
	store *countingStore
}

func (s *countingStore) Begin(c context.Context, ref wire.SessionRef, id string, stored int, first core.Batch) (core.Lease, error) {
	lease, err := s.Store.Begin(c, ref, id, stored, first)
	return countingLease{lease, s}, err
}

func (l countingLease) Commit(c context.Context, batch core.Batch) error {
	l.store.commits.Add(1)
	return l.Lease.Commit(c, batch)
}

func TestLabelsFactsAndBudgetsAddNoCommit(t *testing.T) {
	commits := func(policy string) int32 {
		w, store := newWorld(t), &countingStore{Store: newArchive(t).Store}
		model := described{w.model(use(`verify {"who":1,"ok":true}`), pay("1"), pay("1"), say("done")), "cloud", "big", nil}
		w.ends("")(w.quiet(core.Config{Model: model, Tools: w.tools("verify", "pay"), Policies: governing(policy), Archive: &core.Archive{Store: store}}).Start(nil, "go", nil))
		equal(t, "paid", w.paid(), "1, 1")
		return store.commits.Load()
	}
	equal(t, "commits", commits(`{"labels":[{"add":["x"]}],"facts":{"v":{"tool":"verify"}},"rules":[{"effect":"allow","when":"tool == 'verify' || true in facts.v"}],
		"budgets":{"pay":{"per":"tenant","max":9},"tokens":{"model":"*","add":"tokens","per":"tenant","max":999}}}`), commits(`{}`))
}

func TestCostIsExactAndAbsentWhereAPriceIs(t *testing.T) {
	w, price := newWorld(t), &wire.Price{Input: "3", Output: "15", CachedInput: "0.3", CacheWrite: "3.75"}
	turn := use("t")
	turn.Usage = wire.Usage{InputTokens: 1000, CachedTokens: 600, CacheWriteTokens: 100, OutputTokens: 7}
	config := core.Config{Model: described{w.model(turn, say("done")), "cloud", "big", price}, Tools: w.tools("t"), Archive: newArchive(t)}
	result := w.run(config, "")
	equal(t, "cost", result.Usage.Cost, "0.001605") // 900 + 180 + 375 + 105, and 30 + 15, millionths
	answer := lastOfKind(recordsOf(config.Archive, "", result.RunID), journal.Answer)
	equal(t, "the journal", answer.Model+" "+string(answer.Usage.Cost), "cloud:big 0.000045")

	parent := w.agent(core.Config{Model: w.model(use(`kid {"prompt":"x"}`), say("done"))})
	config.Archive = nil
	w.adopt(parent, "kid", config)
	equal(t, "the cost of a run with an unpriced model", w.ends("")(parent.Start(nil, "go", nil)).Usage.Cost, "")

	silent := wire.Response{Message: wire.Message{Content: "done"}, UsageMissing: true}
	usage := w.run(core.Config{Model: described{w.model(silent), "cloud", "big", price}}, "").Usage
	equal(t, "a silent server's cost is an estimate", usage.Estimated && usage.Cost.Compare("0") > 0, true)
}

func TestAModelsBudgetIsCheckedBeforeAndChargedAfter(t *testing.T) {
	withAndWithoutAStore(t, func(w *world, archive *core.Archive) {
		config := core.Config{
			Model: described{w.model(use("t"), say("paid")), "cloud", "big", &wire.Price{Input: "100000", Output: "0"}}, Tools: w.tools("t"), Archive: archive,
			Fallbacks: []core.Model{described{w.model(say("free")), "home", "small", &wire.Price{Input: "0", Output: "0"}}},
			Policies:  governing(`{"budgets":{"spend":{"model":"*","add":"cost","per":"tenant","max":3.5}}}`),
		}
		agent := w.agent(config)
		equal(w.t, "output", w.ends("")(agent.Start(nil, "go", nil)).Output, "paid")
		w.ends("")(agent.Generate(wire.Request{Messages: wire.Entries(user("go"))}, nil))
		result := w.ends("")(agent.Start(nil, "go", nil))
		equal(w.t, "output and cost", result.Output+" "+string(result.Usage.Cost), "free 1")

		config.Fallbacks = []core.Model{w.model(say("unpriced"))}
		contains(w.t, fmt.Sprint(w.agent(config).Check()), `budget "spend" counts the cost of model "callback:"`)
	})
}

func TestABudgetThatAParentSharesWithItsSubagentCountsOnce(t *testing.T) {
	w := newWorld(t)
	parent := w.agent(core.Config{Model: w.model(pay("3"), use(`kid {"prompt":"x"}`), say("done")), Tools: w.tools("pay"), Policies: paying(`"max":10,"hint":"No."`)})
	w.adopt(parent, "kid", core.Config{Model: w.model(pay("4", "4", "3"), say("done")), Tools: w.tools("pay"), Policies: paying(`"max":10,"hint":"No."`)})
	w.ends("")(parent.Start(nil, "go", nil))
	equal(t, "paid", w.paid(), "3, 3, 4")
	w.adopt(parent, "other", core.Config{Policies: paying(`"max":11`)})
	w.ends(fault.InvalidOptions)(parent.Start(nil, "go", nil))
}

func TestAModelByCallbackThatReportsNothingIsChargedAnEstimate(t *testing.T) {
	w := newWorld(t)
	agent := w.quiet(core.Config{Model: host, CallbackPrice: &wire.Price{Input: "1", Output: "1"},
		Policies: governing(`{"budgets":{"b":{"model":"*","add":"cost","per":"tenant","max":0.000001}}}`)})
	run := start(t, agent, nil)
	reply(t, run, take(t, run, core.TaskModel), core.Answer{Response: wire.Response{Message: assistant("an answer of some length")}})
	equal(t, "estimated", w.ends("")(run, nil).Usage.Estimated, true)
	w.ends(fault.PolicyDenied)(agent.Start(nil, "go", nil))
}

func TestASubagentsStoredBudgetNeedsItsParentsStore(t *testing.T) {
	w := newWorld(t)
	parent := w.quiet(core.Config{Model: w.model(say("hi"))})
	w.adopt(parent, "kid", core.Config{Model: w.model(say("hi")), Policies: paying(`"max":1,"per":"tenant"`), Archive: newArchive(t)})
	_, err := parent.Start(nil, "go", nil)
	contains(t, fmt.Sprint(err), "give it the store too")
}

// Quotients add up to a fraction that outgrows any number that a user may give.
func TestAJournalWithALongSumCanBeReadAgain(t *testing.T) {
	w, archive := newWorld(t), newArchive(t)
	var calls []string
	for i := range 12 {
		calls = append(calls, fmt.Sprintf(`t {"rate":1%0300d}`, i))
	}
	agent := w.quiet(core.Config{Model: w.model(use(calls...), say("ok")), Tools: w.tools("t"), Archive: archive,
		Policies: governing(`{"budgets": {"euros": {"add": "1.0 / args.rate", "per": "tenant", "max": 1}}}`)})
	result := w.ends("")(agent.Start(nil, "go", nil))
	sum := lastOfKind(recordsOf(archive, "", w.ends("")(agent.Start(nil, "go", nil)).RunID), journal.Intent).Charges[0]
	equal(t, "the last charge", sum.Amount, wire.Amount(fmt.Sprintf("1/1%0300d", 11)))
	equal(t, "the replay", replayed(t, agent, result.RunID).text, sameReport)
}
