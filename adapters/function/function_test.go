package function_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/libpraxo/libpraxo/adapters/function"
	"github.com/libpraxo/libpraxo/config"
	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
)

type booking struct {
	Seats uint8     `json:"seats" jsonschema:"How many."`
	Price float64   `json:"price,omitzero"`
	Note  string    `json:"note,omitzero"`
	At    time.Time `json:"at,omitzero"`
}

// calling makes an agent whose model calls the function once.
func calling[Out any](t *testing.T, settings, arguments string, run func(context.Context, booking) (Out, error)) *core.Agent {
	agent, err := config.New(fmt.Sprintf(`{%s "model": {"provider": "script", "responses": [
		{"toolCalls": [{"name": "book", "arguments": %s}]}, {"content": "done"}]}}`, settings, arguments), nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(agent.Close)
	tool, err := function.Tool("book", "Book seats.", run)
	if err != nil || agent.AddTool(tool) != nil {
		t.Fatal(err)
	}
	return agent
}

func TestArgumentsBecomeTheStructOrAreToldToTheModel(t *testing.T) {
	for arguments, told := range map[string]string{
		`{"seats": 2.0, "price": -1.50e1, "note": "<1.0 \"2e1\">"}`: `{"seats":2,"price":-15,"note":"<1.0 \"2e1\">"}`,
		`{"seats": "1e1", "note": null}`:                            `{"seats":10}`,
		`{"seats": 300}`:                                            "invalid arguments",
		`{"seats": 1, "at": "tomorrow"}`:                            "invalid arguments",
		`{"seats": 1, "seets": 2}`:                                  "invalid arguments",
		`{}`:                                                        "invalid arguments",
		`{"seats": 0}`:                                              "row 7: book at least 1",
	} {
		result, err := calling(t, "", arguments, func(ctx context.Context, b booking) (booking, error) {
			if b.Seats == 0 {
				return b, fmt.Errorf("row 7: %w", function.Retry("%s at least %d", function.Call(ctx).Name, 1))
			}
			return b, nil
		}).Run(t.Context(), nil, "go", nil)
		if err != nil {
			t.Fatal(err)
		}
		if got := result.Session().Messages()[2].Content; !strings.Contains(got, told) {
			t.Errorf("%s gives %s", arguments, got)
		}
	}
}

func TestOnlyAStructMakesATool(t *testing.T) {
	_, number := function.Tool("t", "", func(context.Context, int) (int, error) { return 0, nil })
	_, channel := function.Tool("t", "", func(context.Context, struct{ C chan int }) (int, error) { return 0, nil })
	if fault.Code(number) != fault.InvalidOptions || fault.Code(channel) != fault.InvalidOptions {
		t.Error(number, channel)
	}
}

type userKey struct{}

func TestTheCallersContextReachesATool(t *testing.T) {
	deadline, refused := time.Now().Add(time.Hour), errors.New("refused")
	ctx, cancel := context.WithDeadline(context.WithValue(t.Context(), userKey{}, "ann"), deadline)
	defer cancel()
	agent := calling(t, "", `{"seats": 1}`, func(ctx context.Context, _ booking) (any, error) {
		if got, _ := ctx.Deadline(); ctx.Value(userKey{}) != "ann" || !got.Equal(deadline) {
			t.Errorf("the tool has %v until %v", ctx.Value(userKey{}), got)
		}
		return nil, refused
	})
	if _, err := agent.Run(ctx, nil, "go", nil); !errors.Is(err, refused) {
		t.Error(err)
	}
	run, err := agent.Start(nil, "go", &core.Options{Context: ctx})
	if err == nil {
		_, err = run.Wait(t.Context(), nil)
	}
	if !errors.Is(err, refused) {
		t.Error(err)
	}
}

func TestEveryTimeoutIsADeadlineExceeded(t *testing.T) {
	for settings, limit := range map[string]time.Duration{`"timeoutMs": 50,`: time.Hour, `"toolTimeoutMs": 50,`: time.Hour, "": 50 * time.Millisecond} {
		ctx, cancel := context.WithTimeout(t.Context(), limit)
		_, err := calling(t, settings, `{"seats": 1}`, func(ctx context.Context, _ booking) (any, error) {
			<-ctx.Done()
			if deadline, _ := ctx.Deadline(); time.Until(deadline) > 0 || !errors.Is(ctx.Err(), context.DeadlineExceeded) {
				return nil, fmt.Errorf("ended with %v before %v", ctx.Err(), deadline) //nolint:errorlint // it must not pass for a timeout
			}
			return nil, ctx.Err()
		}).Run(ctx, nil, "go", nil)
		if cancel(); !errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled) {
			t.Errorf("with %s: %v", settings, err)
		}
	}
}

func TestACancelledContextEndsTheRunWithItsCause(t *testing.T) {
	ctx, cancel := context.WithCancelCause(t.Context())
	left, calls := errors.New("the user left"), 0
	agent := calling(t, "", `{"seats": 1}`, func(ctx context.Context, _ booking) (any, error) {
		calls++
		cancel(left)
		<-ctx.Done()
		return nil, nil
	})
	for range 2 {
		if _, err := agent.Run(ctx, nil, "go", nil); !errors.Is(err, context.Canceled) || !errors.Is(err, left) || fault.Code(err) != fault.Cancelled || calls != 1 {
			t.Errorf("after %d calls: %v", calls, err)
		}
	}
}
