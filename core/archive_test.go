package core_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/journal"
	"github.com/libpraxo/libpraxo/core/wire"
)

func verify(archive *core.Archive, runID, head string) error {
	_, _, err := archive.Verify(ctx, "", runID, head)
	return err
}

func TestVerify(t *testing.T) {
	w, archive := newWorld(t), newArchive(t)
	config := core.Config{Model: w.model(use(`a {"n":1}`), say("ok")), Tools: w.tools("a"), Archive: archive}
	head := w.ends("")(w.quiet(config).Start(nil, "go", &core.Options{RunID: "r"})).Head
	lines := must(archive.Journal(ctx, "", "r"))
	edited, swapped := slices.Clone(lines), slices.Clone(lines)
	edited[2].Record = strings.Replace(edited[2].Record, `"n":1`, `"n":2`, 1)
	swapped[2].Seq, swapped[3].Seq = swapped[3].Seq, swapped[2].Seq
	var records []string
	for _, line := range edited {
		records = append(records, line.Record)
	}
	const corrupt = fault.JournalCorrupt
	for name, c := range map[string]struct {
		id            string
		status        core.Status
		lines         []journal.Line
		alone, headed string
	}{
		"intact":          {"r", core.Completed, lines, "", ""},
		"edited":          {"r", core.Completed, edited, corrupt, corrupt},
		"removed":         {"r", core.Completed, slices.Delete(slices.Clone(lines), 2, 3), corrupt, corrupt},
		"reordered":       {"r", core.Completed, swapped, corrupt, corrupt},
		"cut":             {"r", core.Completed, lines[:len(lines)-1], corrupt, corrupt},
		"emptied":         {"r", core.Completed, nil, corrupt, corrupt},
		"moved":           {"other", core.Completed, lines, corrupt, corrupt},
		"cut and running": {"r", core.Running, lines[:3], "", corrupt},
		"sealed anew":     {"r", core.Completed, sealed("r", records), "", corrupt},
	} {
		t.Run(name, func(t *testing.T) {
			other := newArchive(t)
			plant(other, c.id, core.Batch{Status: c.status, Lines: c.lines})
			hasCode(t, verify(other, c.id, ""), c.alone)
			hasCode(t, verify(other, c.id, head), c.headed)
			newWorld(t).ends(c.alone)(w.quiet(core.Config{Archive: other}).Replay(c.id, nil))
		})
	}

	config.Archive = &core.Archive{Store: archive.Store, Key: []byte("key")}
	keyed := w.run(config, "")
	hasCode(t, verify(config.Archive, keyed.RunID, keyed.Head), "")
	hasCode(t, verify(config.Archive, "r", ""), corrupt)
	hasCode(t, verify(archive, keyed.RunID, ""), corrupt)
}

func TestARunIdIsRunOnce(t *testing.T) {
	w := newWorld(t)
	agent := w.agent(core.Config{Model: w.model(use("a"), say("ok")), Tools: w.tools("a"), Archive: newArchive(t)})
	options := &core.Options{RunID: "r"}
	first := w.ends("")(agent.Start(session("s"), "go", options))
	again := w.ends("")(agent.Start(session("s"), "go", options))
	equal(t, "result", string(again.AppendJSON(nil))+history(again), string(first.AppendJSON(nil))+history(first))
	w.ends(fault.RunExists)(agent.Start(session("s"), "stop", options))
	w.ends(fault.RunExists)(agent.Start(session("other"), "go", options))
	equal(t, "tools", w.ran(), "a")
	equal(t, "events", w.saw("event run."), "started, completed")
}

func TestStoredSessions(t *testing.T) {
	w, archive := newWorld(t), newArchive(t)
	agent := w.agent(core.Config{Model: w.model(say("ok")), Archive: archive})
	stored := func(id string) string { return outline(must(archive.LoadSession(ctx, "", id)).Messages()) }
	hasCode(t, archive.ImportSession(ctx, session("s", user("1"), assistant("a"))), "")
	hasCode(t, archive.ImportSession(ctx, session("s")), fault.SessionConflict)
	w.ends("")(agent.Start(session("s"), "2", nil))
	w.ends("")(agent.Start(session("s", user("1")), "3", nil))
	w.ends(fault.SessionConflict)(agent.Start(session("s", user("other")), "4", nil))
	const all = "user:1 | assistant:a | user:2 | assistant:ok | user:3 | assistant:ok"
	equal(t, "session", stored("s"), all)

	for turns, want := range map[int]string{0: "", 1: "user:1 | assistant:a", 3: all, -1: all} {
		equal(t, "fork", stored(must(archive.Fork(ctx, "", "s", turns, "")).ID), want)
	}
	_, err := archive.Fork(ctx, "", "s", 4, "")
	hasCode(t, err, fault.InvalidArgument)
	_, err = archive.Fork(ctx, "", "s", 1, "s")
	hasCode(t, err, fault.SessionConflict)

	_, paused := w.waiting(core.Config{Archive: archive}, "a")
	w.ends(fault.SessionBusy)(agent.Start(paused.Session(), "more", nil))
	hasCode(t, archive.Abandon(ctx, "", paused.RunID, ""), "")
	w.ends("")(agent.Start(paused.Session(), "more", nil))
}

func TestATenantSeesNoOthersRuns(t *testing.T) {
	w, archive := newWorld(t), newArchive(t)
	agent := w.agent(core.Config{Model: w.model(use("a"), say("ok")), Tools: []*core.Tool{w.tool("a", guarded)}, Archive: archive})
	theirs := must(core.NewSession(wire.SessionRef{ID: "s", TenantID: "t"}, []wire.Message{user("private")}))
	verdicts := decideAll(w.ends(fault.Paused)(agent.Start(theirs, "go", &core.Options{RunID: "r"})), approve)
	w.ends(fault.RunNotFound)(agent.Resume("r", verdicts, nil))
	w.ends(fault.RunNotFound)(agent.Replay("r", nil))
	hasCode(t, verify(archive, "r", ""), fault.RunNotFound)
	_, err := archive.Fork(ctx, "", "s", -1, "")
	hasCode(t, err, fault.SessionNotFound)

	ours := w.ends(fault.Paused)(agent.Start(session("s"), "go", &core.Options{RunID: "r"}))
	equal(t, "history", history(ours), "user:go")
	w.ends(fault.InterruptDecisionInvalid)(agent.Resume("r", verdicts, nil))
	w.ends("")(agent.Resume("r", verdicts, &core.Options{TenantID: "t"}))
}
