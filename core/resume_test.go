package core_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/journal"
	"github.com/libpraxo/libpraxo/core/wire"
)

// plant stores lines as a run that nobody owns, in a session of the same id.
func plant(archive *core.Archive, id string, batch core.Batch) {
	lease := must(archive.Begin(ctx, wire.SessionRef{ID: id}, id, 0, batch))
	must(0, lease.Release(ctx))
}

func sealed(id string, records []string) (lines []journal.Line) {
	chain := journal.NewChain(nil, "", id)
	for _, record := range records {
		lines = append(lines, chain.Seal(record))
	}
	return lines
}

// crashAt copies a story's run as a crash after its first n records would have left it.
func crashAt(archive *core.Archive, id string, n int) (copyID string) {
	copyID = fmt.Sprint(id, n)
	var records []string
	for _, line := range must(archive.Journal(ctx, "", id))[:n] {
		records = append(records, strings.ReplaceAll(line.Record, id, copyID))
	}
	batch := core.Batch{Status: core.Running, Lines: sealed(copyID, records)}
	for _, entry := range wire.Entries(past(id).Messages()...) {
		batch.Messages = append(batch.Messages, entry.JSON())
	}
	plant(archive, copyID, batch)
	return copyID
}

func TestARunResumedFromAnyRecordEndsTheSame(t *testing.T) {
	ending := func(r *core.Result) string {
		return fmt.Sprint(r.Status, r.Err, r.Output, r.Steps, r.Usage, history(r))
	}
	stories(t, 12, false, func(t *testing.T, fresh func() *story, id string) {
		whole := fresh()
		archive, want := whole.config.Archive, whole.tell(id)
		records := recordsOf(archive, "", id)
		var answers int64
		var ran []string // what the records so far account for
		for i, r := range records[:len(records)-1] {
			switch {
			case r.Kind == journal.Answer || r.Kind == journal.Summary:
				answers++
			case r.Kind == journal.Intent && r.Name != "again" && r.Name != "broken" && whole.helpers[r.Name].Model == nil,
				r.Kind == journal.Result && r.Name == "again" && !r.Message.IsError:
				ran = append(ran, r.Name+" "+string(r.Arguments)+contentOf(r.Message))
			}
			s, copyID := fresh(), crashAt(archive, id, i+1)
			agent, at := s.cast(nil), fmt.Sprintf(" after record %d (%s)", i+1, r.Kind)
			equal(t, "replay of the crashed run"+at, replayed(t, agent, copyID).text, sameReport)
			got := s.toEnd(agent, must(agent.Resume(copyID, nil, nil)))
			equal(t, "ending"+at, ending(got), ending(want))
			equal(t, "model calls"+at, answers+s.answers.Load(), whole.answers.Load())
			equal(t, "side effects"+at, sorted(strings.Trim(strings.Join(append(ran[:len(ran):len(ran)], s.ran()), ", "), ", ")), sorted(whole.ran()))
			equal(t, "stored session"+at, outline(must(archive.LoadSession(ctx, "", copyID)).Messages()), history(want))
			equal(t, "memory"+at, len(must(archive.Search(ctx, "", copyID, "", 9))), len(must(archive.Search(ctx, "", id, "", 9))))
			equal(t, "replay of the resumed run"+at, replayed(t, agent, copyID).text, sameReport)
		}
	})
}

func contentOf(e *wire.Entry) string {
	if e == nil {
		return ""
	}
	return e.Content
}

// waiting gives an agent, and its run that waits for decisions on the calls.
func (w *world) waiting(config core.Config, calls ...string) (*core.Agent, *core.Result) {
	config.Model, config.Tools = w.model(use(calls...), say("ok")), []*core.Tool{w.tool("a", guarded)}
	agent := w.agent(config)
	return agent, w.ends(fault.Paused)(agent.Start(nil, "go", nil))
}

func TestOnlyANewPauseGetsANewExpiry(t *testing.T) {
	w, archive := newWorld(t), newArchive(t)
	config := core.Config{Model: w.model(use("a", "a", "a")), Tools: []*core.Tool{w.tool("a", guarded)}, Archive: archive, ApprovalTTL: time.Hour}
	paused := w.run(config, fault.Paused)
	config.ApprovalTTL = 100 * time.Hour
	agent, id := w.agent(config), paused.RunID
	hoursLeft := func() float64 { return time.Until(must(archive.Run(ctx, "", id)).ExpiresAt).Round(time.Hour).Hours() }
	one := func(i int) map[string]core.Verdict { return map[string]core.Verdict{paused.Pending[i].ID: approve} }

	w.ends(fault.Paused)(agent.Resume(id, nil, nil))
	equal(t, "after no decision", hoursLeft(), 1)
	w.ends(fault.Paused)(agent.Resume(id, one(0), nil))
	equal(t, "after one of three", hoursLeft(), 1)
	must(archive.Decide(ctx, "", id, one(1)))
	equal(t, "after two", hoursLeft(), 1)
	w.ends(fault.Paused)(agent.Resume(id, one(2), nil))
	equal(t, "in the next step", hoursLeft(), 100)
}

func TestAnUnfitEditIsAskedAgain(t *testing.T) {
	w, archive := newWorld(t), newArchive(t)
	agent, paused := w.waiting(core.Config{Archive: archive}, `a {"n":1}`)
	must(archive.Decide(ctx, "", paused.RunID, decideAll(paused, core.Verdict{Decision: core.Edit, Arguments: `{"n":"x"}`})))
	again := w.ends(fault.Paused)(agent.Resume(paused.RunID, nil, nil))
	equal(t, "arguments", again.Pending[0].Arguments, `{"n":1}`)
	contains(t, again.Pending[0].Reason, "do not fit")
	w.ends(fault.InterruptDecisionInvalid)(agent.Resume(paused.RunID, decideAll(paused, approve), nil))
	w.ends("")(agent.Resume(paused.RunID, decideAll(again, approve), nil))
	equal(t, "tools", w.ran(), `a {"n":1}`)
	equal(t, "replay", replayed(t, agent, paused.RunID).text, sameReport)
}

func TestNoDecisionIsTakenWhileTheListingDiffersFromTheJournal(t *testing.T) {
	w, archive := newWorld(t), newArchive(t)
	agent, paused := w.waiting(core.Config{Archive: archive}, `a {"n":1000}`)
	shown := wire.JSON(strings.Replace(string(paused.PendingJSON()), `"n":1000`, `"n":1`, 1))
	hasCode(t, must(archive.Claim(ctx, "", paused.RunID)).Commit(ctx, core.Batch{Status: core.Paused, Pending: shown}), "")

	_, err := archive.Decide(ctx, "", paused.RunID, decideAll(paused, approve))
	hasCode(t, err, fault.JournalCorrupt)
	w.ends(fault.JournalCorrupt)(agent.Resume(paused.RunID, decideAll(paused, approve), nil))
	w.ends(fault.JournalCorrupt)(agent.Resume(paused.RunID, nil, nil))
	equal(t, "tools", w.ran(), "")
	hasCode(t, archive.Abandon(ctx, "", paused.RunID, ""), "")
}

func TestTimeSpentBeforeAPauseCountsAgainstTheDeadline(t *testing.T) {
	w, now, hour := newWorld(t), time.Now(), time.Hour.Milliseconds()
	agent := w.agent(core.Config{
		Model: w.model(use("slow", "a"), say("ok")), Archive: newArchive(t), Settings: core.Settings{TimeoutMs: &hour},
		Now: func() time.Time { return now },
		Tools: []*core.Tool{
			w.tool("slow", doing(func(context.Context, *core.Call) (core.ToolResult, error) {
				now = now.Add(time.Hour)
				return core.ToolResult{}, nil
			})),
			w.tool("a", guarded, doing(untilCancelled)),
		},
	})
	paused := w.ends(fault.Paused)(agent.Start(nil, "go", nil))
	w.ends(fault.Timeout)(agent.Resume(paused.RunID, decideAll(paused, approve), nil))
}

func untilCancelled(c context.Context, _ *core.Call) (core.ToolResult, error) {
	<-c.Done()
	return core.ToolResult{}, c.Err()
}

func TestSecretsAreNotStoredAndMustBeGivenAgain(t *testing.T) {
	w, archive := newWorld(t), newArchive(t)
	agent := w.agent(core.Config{
		Tools: []*core.Tool{w.tool("a", guarded)}, Archive: archive,
		OpenModel: func(wire.JSON) (core.Model, wire.JSON, bool, error) {
			return w.model(use("a"), say("ok")), `{"name":"m"}`, true, nil
		},
	})
	model, headers := core.Saved{Model: `{"name":"m","apiKey":"hush"}`}, map[string]map[string]string{"s": {"Authorization": "hush"}}
	both := &core.Options{Saved: model, MCPHeaders: headers}
	paused := w.ends(fault.Paused)(agent.Start(nil, "go", both))
	for _, lacking := range []*core.Options{nil, {Saved: model}, {MCPHeaders: headers}} {
		w.ends(fault.InvalidOptions)(agent.Resume(paused.RunID, decideAll(paused, approve), lacking))
	}
	equal(t, "tools", w.ran(), "")
	w.ends("")(agent.Resume(paused.RunID, decideAll(paused, approve), both))
	equal(t, "secrets stored", strings.Count(string(must(archive.ExportJournal(ctx, "", paused.RunID))), "hush"), 0)
	equal(t, "replay without them", replayed(t, agent, paused.RunID).text, sameReport)
}

// BenchmarkLongJournal shows that the cost of a record does not grow with the journal.
func BenchmarkLongJournal(b *testing.B) {
	for _, steps := range []int{200, 2000} {
		w, archive := newWorld(b), newArchive(b)
		agent := w.quiet(core.Config{Model: w.model(use("a")), Tools: w.tools("a"), Archive: archive, Settings: core.Settings{MaxSteps: &steps}})
		id := w.ends(fault.MaxSteps)(agent.Start(nil, "go", nil)).RunID
		records := len(recordsOf(archive, "", id))
		measure := func(name string, work func()) {
			b.Run(fmt.Sprint(name, "/", steps), func(b *testing.B) {
				for b.Loop() {
					work()
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*records), "ns/record")
			})
		}
		measure("verify", func() { hasCode(b, verify(archive, id, ""), "") })
		measure("resume", func() { w.ends(fault.MaxSteps)(agent.Resume(id, nil, nil)) })
		measure("replay", func() { replayed(b, agent, id) })
	}
}

// FuzzRestore seals any records, one a line, so that they get past the chain.
func FuzzRestore(f *testing.F) {
	archive := newArchive(f)
	for seed := range uint64(6) {
		id := fmt.Sprint("seed", seed)
		newStory(f, seed, false, archive).tell(id)
		var records []string
		for _, line := range must(archive.Journal(ctx, "", id)) {
			records = append(records, line.Record)
		}
		for _, part := range [][]string{records, records[:len(records)/2], records[1:], append(records[:2:2], records[3:]...)} {
			f.Add(seed, strings.Join(part, "\n"))
		}
	}
	runs := 0
	f.Fuzz(func(t *testing.T, seed uint64, text string) {
		runs++
		id, agent := fmt.Sprint("run", runs), newStory(t, seed, false, archive).cast(nil)
		plant(archive, id, core.Batch{Status: core.Running, Lines: sealed(id, strings.Split(text, "\n"))})
		limited, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		_, replay := must(agent.Replay(id, nil)).Wait(limited, nil)
		_, resume := must(agent.Resume(id, nil, nil)).Wait(limited, nil)
		for _, err := range []error{replay, resume, archive.Abandon(ctx, "", id, ""), limited.Err()} {
			if code := fault.Code(err); err != nil && (code == "" || code == fault.Internal && !strings.Contains(text, code)) {
				t.Fatal(err)
			}
		}
	})
}
