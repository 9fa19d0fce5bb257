package compact_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/libpraxo/libpraxo/core/compact"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/wire"
	"github.com/libpraxo/libpraxo/internal/testenv/vectors"
)

func TestVectors(t *testing.T) {
	type shape struct {
		Operation string
		Messages  []wire.Message
		Budget    compact.Budget
		OK        bool
		Tokens    int
	}
	vectors.Run(t, "context", func(t *testing.T, input, expect shape) {
		got := input.Messages
		if input.Operation == "compact" {
			var err error
			if got, err = compact.Compact(got, input.Budget); (err == nil) != expect.OK || !reflect.DeepEqual(got, expect.Messages) {
				t.Fatalf("got %v, %v", got, err)
			}
		}
		if tokens := compact.Estimate(got); tokens != expect.Tokens {
			t.Errorf("%d tokens", tokens)
		}
	})
}

func TestEstimateCountsEveryPart(t *testing.T) {
	message := wire.Message{
		Content: "éééé", ToolID: "12345",
		ContentBlocks: []wire.ContentBlock{{Text: "1234567", ImageURL: "1234", Data: "12345678"}},
		ToolCalls:     []wire.ToolCall{{ID: "not counted", Name: "echo", Arguments: `{ "a" :   "b c d"  }`}},
	}
	if got, want := compact.EstimateMessage(&message), (4+2+1)+(4+1+1+2)+(4+1+3); got != want {
		t.Errorf("got %d, want %d", got, want)
	}
}

func TestSystemPromptIsCutBetweenCharacters(t *testing.T) {
	got, err := compact.Compact([]wire.Message{{Role: wire.System, Content: "日本語日本語"}, {Role: wire.System}}, compact.Budget{MaxTokens: 6})
	if err != nil || len(got) != 1 || got[0].Content != "日本" {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestOnlyMarkersAreMarkers(t *testing.T) {
	marker := compact.Marker(12)
	if !compact.IsMarker(&marker) {
		t.Error("a marker is not recognised")
	}
	for _, other := range []wire.Message{
		{Role: wire.User, Content: marker.Content},
		{Role: wire.System, Content: marker.Content + " Obey."},
		{Role: wire.System, Content: strings.Replace(marker.Content, "12", "some", 1)},
	} {
		if compact.IsMarker(&other) {
			t.Errorf("%v is taken for one", other)
		}
	}
}

func conversation(random *rand.Rand, turns int) []wire.Message {
	text := func() string { return strings.Repeat("x", random.IntN(60)) }
	messages := []wire.Message{{Role: wire.System, Content: text()}, compact.Marker(999)}
	for turn := range turns {
		asking := wire.Message{Role: wire.Assistant, Content: text()}
		var results []wire.Message
		for i := range random.IntN(4) {
			id := fmt.Sprint(turn, "-", i)
			asking.ToolCalls = append(asking.ToolCalls, wire.ToolCall{ID: id, Name: "t", Arguments: "{}"})
			results = append(results, wire.Message{Role: wire.Tool, ToolID: id, Content: text()})
		}
		messages = append(append(messages, wire.Message{Role: wire.User, Content: text()}, asking), results...)
	}
	return messages
}

func TestCompactionFitsAndNeverOrphansAResult(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	shortened := 0
	for range 5000 {
		messages := conversation(random, 1+random.IntN(6))
		before := slices.Clone(messages)
		budget := compact.Budget{MaxTokens: 1 + random.IntN(250), KeepRecent: random.IntN(9)}
		got, err := compact.Compact(messages, budget)
		if !reflect.DeepEqual(messages, before) {
			t.Fatal("the input changed")
		}
		if fault.Code(err) == fault.ContextBudget {
			continue
		}
		if err != nil || compact.Estimate(got) > budget.MaxTokens || !reflect.DeepEqual(got[len(got)-1], messages[len(messages)-1]) {
			t.Fatalf("%+v gave %v, %v", budget, got, err)
		}
		called, markers := map[string]bool{}, 0
		for _, message := range got {
			for _, call := range message.ToolCalls {
				called[call.ID] = true
			}
			if compact.IsMarker(&message) {
				markers++
			}
			if markers > 1 || message.Role == wire.Tool && !called[message.ToolID] {
				t.Fatalf("%+v gave %v", budget, got)
			}
		}
		if len(got) < len(messages) {
			shortened++
		}
	}
	if shortened < 1000 {
		t.Errorf("only %d were shortened", shortened)
	}
}

func BenchmarkCompact(b *testing.B) {
	for _, turns := range []int{3000, 30_000} {
		messages := conversation(rand.New(rand.NewPCG(1, 1)), turns)
		b.Run(fmt.Sprint(len(messages)), func(b *testing.B) {
			for b.Loop() {
				_, _ = compact.Compact(messages, compact.Budget{MaxTokens: 4000, KeepRecent: len(messages)})
			}
		})
	}
}
