package sink_test

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/libpraxo/libpraxo/core/sink"
	"github.com/libpraxo/libpraxo/core/wire"
	"github.com/libpraxo/libpraxo/internal/testenv/vectors"
)

func recorded(recorder *sink.Recorder) (types []string) {
	for _, event := range recorder.Events() {
		types = append(types, event.Type)
	}
	return types
}

func TestVectors(t *testing.T) {
	type shape struct {
		Sink                              string
		SinkCount                         int
		Events, PredicateTypes, Delivered []string
		PerSink                           [][]string
	}
	vectors.Run(t, "event", func(t *testing.T, input, expect shape) {
		var multi sink.Multi
		for range max(input.SinkCount, 1) {
			multi = append(multi, &sink.Recorder{})
		}
		var front sink.Sink = multi
		if input.Sink == "filter" {
			front, expect.PerSink = sink.Filter{Target: multi[0], Types: input.PredicateTypes}, [][]string{expect.Delivered}
		}
		for _, kind := range input.Events {
			if err := front.Emit(t.Context(), wire.Event{Type: kind}); err != nil {
				t.Fatal(err)
			}
		}
		for i, each := range multi {
			if got := recorded(each.(*sink.Recorder)); !slices.Equal(got, expect.PerSink[i]) {
				t.Errorf("sink %d got %v", i, got)
			}
		}
	})
}

type failing struct{}

func (failing) Emit(context.Context, wire.Event) error { return errors.ErrUnsupported }

func TestMultiStopsAtTheFirstError(t *testing.T) {
	var before, after sink.Recorder
	err := sink.Multi{&before, failing{}, &after}.Emit(t.Context(), wire.Event{})
	if !errors.Is(err, errors.ErrUnsupported) || len(before.Events()) != 1 || len(after.Events()) != 0 {
		t.Errorf("got %v, %v, %v", err, before.Events(), after.Events())
	}
}

func TestEmptyFilterForwardsNothing(t *testing.T) {
	if err := (sink.Filter{Target: failing{}, Types: []string{}}).Emit(t.Context(), wire.Event{Type: wire.RunStarted}); err != nil {
		t.Error(err)
	}
}
