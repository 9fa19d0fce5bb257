package core_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/wire"
)

// readCounter counts the reads of sessions and runs, and the messages that they give.
type readCounter struct {
	core.Store
	reads, messages int
}

func (s *readCounter) SessionAfter(c context.Context, tenant, id string, incarnation int64, count int) (core.SessionInfo, []wire.JSON, error) {
	info, messages, err := s.Store.SessionAfter(c, tenant, id, incarnation, count)
	s.reads, s.messages = s.reads+1, s.messages+len(messages)
	return info, messages, err
}

func (s *readCounter) Runs(c context.Context, tenant string, filter core.RunFilter) ([]core.RunInfo, error) {
	s.reads++
	return s.Store.Runs(c, tenant, filter)
}

func TestATurnReadsOnlyWhatOthersHaveAdded(t *testing.T) {
	w, theirs := newWorld(t), newArchive(t)
	store := &readCounter{Store: theirs.Store}
	ours, other := w.agent(core.Config{Model: w.model(say("a")), Archive: &core.Archive{Store: store}}), w.agent(core.Config{Model: w.model(say("b")), Archive: theirs})
	turn := func(read int) string {
		t.Helper()
		store.reads, store.messages = 0, 0
		told := history(w.ends("")(ours.Start(session("s"), "1", &core.Options{Saved: core.Saved{Labels: []string{"seen"}}})))
		equal(t, "reads and messages", []int{store.reads, store.messages}, []int{1, read})
		equal(t, "stored session", storedHistory(theirs, "s"), told)
		return told
	}
	turn(0)
	turn(2)
	turn(0)
	w.ends("")(other.Start(session("s"), "2", nil))
	turn(2)

	// Another process makes the session anew, with as many messages and then with more.
	for _, count := range []int{10, 14} {
		hasCode(t, theirs.DeleteSession(ctx, "", "s"), "")
		hasCode(t, theirs.ImportSession(ctx, session("s", longSession(t, count).Messages()...)), "")
		equal(t, "our turns", strings.Count(turn(count), "user:1 "), 1)
	}
	hasCode(t, theirs.DeleteSession(ctx, "", "s"), "")
	equal(t, "after a deletion", turn(0), "user:1 | assistant:a")
}

func TestTheHistoriesInMemoryAreBounded(t *testing.T) {
	w, store := newWorld(t), &readCounter{Store: newArchive(t).Store}
	archive := &core.Archive{Store: store}
	agent := w.quiet(core.Config{Model: w.model(say("ok")), Archive: archive})
	read := func(id string) int {
		store.messages = 0
		w.ends("")(agent.Start(session(id), "go", nil))
		return store.messages
	}
	for _, id := range []string{"a", "b"} {
		hasCode(t, archive.ImportSession(ctx, session(id, user(strings.Repeat("x", 17<<20)))), "")
	}
	equal(t, "messages read", []int{read("a"), read("a"), read("b"), read("b"), read("a")}, []int{1, 0, 1, 0, 5})
}

// BenchmarkStoredTurn times a turn of a session that has had so many, on SQLite.
func BenchmarkStoredTurn(b *testing.B) {
	const timed = 10 // turns of one session, so that it stays about as long
	for _, kind := range []string{"plain", "labelled"} {
		for _, turns := range []int{10, 1000} {
			b.Run(fmt.Sprint(kind, "/", turns), func(b *testing.B) {
				answer, archive := say(strings.Repeat("so ", 60)), newArchive(b)
				config := core.Config{Model: modelFunc(func(context.Context, *wire.Request, core.Stream) (*wire.Response, error) { return &answer, nil })}
				options := new(core.Options)
				if kind == "labelled" {
					config.Policies, options.Labels = governing(intrigueRules), []string{"untrusted"}
				}
				past, inMemory := session("s"), newWorld(b).quiet(config)
				for range turns {
					past = must(inMemory.Run(ctx, past, "go on", options)).Session()
				}
				config.Archive = archive
				agent := newWorld(b).quiet(config)
				for i := 0; b.Loop(); i++ {
					id := fmt.Sprint(i / timed)
					if i%timed == 0 {
						b.StopTimer()
						hasCode(b, archive.ImportSession(ctx, session(id, past.Messages()...)), "")
						must(agent.Run(ctx, session(id), "go on", options))
						b.StartTimer()
					}
					must(agent.Run(ctx, session(id), "go on", options))
				}
			})
		}
	}
}
