package limit_test

import (
	"cmp"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/limit"
	"github.com/libpraxo/libpraxo/internal/testenv/vectors"
)

func itself(name string) string { return name }

func TestCallLimitVector(t *testing.T) {
	type given struct {
		Operation             string
		ModelLimit, ToolLimit int
		Calls                 []string
	}
	vectors.Run(t, "middleware.call-limit", func(t *testing.T, input given, expect struct{ Outcomes []string }) {
		calls := limit.Calls{ModelLimit: input.ModelLimit, ToolLimit: input.ToolLimit}
		count := map[string]func() error{"model": calls.Model, "tool": calls.Tool}
		for i, kind := range input.Calls {
			if got := cmp.Or(fault.Code(count[kind]()), "ok"); got != expect.Outcomes[i] {
				t.Errorf("call %d: %s", i, got)
			}
		}
	})
}

func TestSelectionVector(t *testing.T) {
	type shape struct {
		Operation, Requested, Reject string
		Selected, Tools, Advertised  []string
	}
	vectors.Run(t, "middleware.tool-selection", func(t *testing.T, input, expect shape) {
		got, err := limit.Select(input.Selected, input.Tools, itself), limit.Check(input.Selected, input.Requested)
		if !slices.Equal(got, expect.Advertised) || fault.Code(err) != expect.Reject {
			t.Errorf("got %v, %v", got, err)
		}
	})
}

func answer(text string) (string, error) {
	if text[0] == '!' {
		return "", errors.New(text)
	}
	return text, nil
}

func TestFallbackVector(t *testing.T) {
	type shape struct{ Operation, FallbackContent, Output string }
	vectors.Run(t, "middleware.fallback", func(t *testing.T, input, expect shape) {
		if got, err := limit.Fallback([]string{"!down", input.FallbackContent, "unused"}, answer); got != expect.Output || err != nil {
			t.Errorf("got %q, %v", got, err)
		}
	})
}

func TestFallbackReportsTheFirstError(t *testing.T) {
	if _, err := limit.Fallback([]string{"!first", "!second"}, answer); err == nil || err.Error() != "!first" {
		t.Errorf("got %v", err)
	}
	if _, err := limit.Fallback(nil, answer); fault.Code(err) != fault.InvalidOptions {
		t.Errorf("got %v", err)
	}
}

func TestNoSelectionPermitsAllAndAnEmptyOneNone(t *testing.T) {
	tools := []string{"a", "b"}
	if !slices.Equal(limit.Select(nil, tools, itself), tools) || limit.Check(nil, "a") != nil {
		t.Error("no selection refuses")
	}
	if len(limit.Select([]string{}, tools, itself)) != 0 || limit.Check([]string{}, "a") == nil {
		t.Error("an empty selection permits")
	}
}

func TestRacingCallsStayWithinTheLimit(t *testing.T) {
	calls := limit.Calls{ToolLimit: 1000}
	var permitted atomic.Int64
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			for calls.Tool() == nil {
				permitted.Add(1)
			}
		})
	}
	group.Wait()
	if models, tools := calls.Used(); permitted.Load() != 1000 || models != 0 || tools != 1000 || fault.Code(calls.Tool()) != fault.ToolCallLimit {
		t.Errorf("%d permitted, %d and %d counted", permitted.Load(), models, tools)
	}
}
