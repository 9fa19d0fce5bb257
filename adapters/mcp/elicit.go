package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/schema"
	"github.com/libpraxo/libpraxo/core/wire"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	elicitAsk      = "ask"
	elicitDefaults = "defaults"

	maxQuestions = 100 // in one call
)

// acceptDefaults fills in a form with its own defaults. It declines one that needs more, or has none to give:
// accepting a form without fields would be saying yes to its question.
func acceptDefaults(_ context.Context, request *sdk.ElicitRequest) (*sdk.ElicitResult, error) {
	form, _ := request.Params.RequestedSchema.(map[string]any)
	required, _ := form["required"].([]any)
	answers := defaults(form)
	complete := len(answers) > 0
	for _, name := range required {
		name, _ := name.(string)
		complete = complete && answers[name] != nil
	}
	if !complete {
		return &sdk.ElicitResult{Action: "decline"}, nil
	}
	return &sdk.ElicitResult{Action: "accept", Content: answers}, nil
}

func defaults(form map[string]any) map[string]any {
	fields, _ := form["properties"].(map[string]any)
	answers := map[string]any{}
	for name, field := range fields {
		if field, _ := field.(map[string]any); field["default"] != nil {
			answers[name] = field["default"]
		}
	}
	return answers
}

// interview is one call's questions to its user. It also keeps the call's time, which stands still meanwhile.
type interview struct {
	server  *server
	user    core.User
	ctx     context.Context // the call's
	cancel  context.CancelCauseFunc
	failure atomic.Pointer[fault.Error] // of the approver, which fails the call whatever the server makes of it

	mu       sync.Mutex // held while the time stands still, so questions come one by one
	timer    *time.Timer
	deadline time.Time
	asked    int
}

type interviewKey struct{}

// beginCall bounds ctx by timeoutMs. The interview must be ended.
func (s *server) beginCall(ctx context.Context, call *core.Call) (context.Context, *interview) {
	timeout := core.Milliseconds(s.TimeoutMs)
	in := &interview{server: s, user: call.User, deadline: time.Now().Add(timeout)}
	in.ctx, in.cancel = context.WithCancelCause(context.WithValue(ctx, interviewKey{}, in))
	in.timer = time.AfterFunc(timeout, func() { in.cancel(noAnswer{"timeoutMs", s.TimeoutMs}) })
	return in.ctx, in
}

func (in *interview) end() {
	in.cancel(nil)
	in.mu.Lock()
	defer in.mu.Unlock()
	in.timer.Stop()
}

// pause stops the call's time until resume is called.
func (in *interview) pause() (resume func()) {
	in.mu.Lock()
	running, left := in.timer.Stop(), time.Until(in.deadline)
	return func() {
		defer in.mu.Unlock()
		if in.deadline = time.Now().Add(left); running {
			in.timer.Reset(left)
		}
	}
}

// awaitTurn lets one call at a time through to an older server that may ask. Its questions do not say which call
// they are about, and must not reach another run's user.
func (s *session) awaitTurn(ctx context.Context, in *interview) (done func(), err error) {
	if s.server.Elicitation != elicitAsk || !s.conn.IsOlder() {
		return func() {}, nil
	}
	defer in.pause()()
	select {
	case s.turn <- struct{}{}:
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	if s.broken.Load() {
		<-s.turn
		return nil, errors.New("its session has ended")
	}
	s.caller.Store(in)
	return func() {
		if s.caller.Store(nil); ctx.Err() != nil { // the server may go on with this call, and ask during the next
			s.server.retire(s)
		}
		<-s.turn
	}, nil
}

// askUser puts a form to the user of the call that it belongs to.
func (s *session) askUser(ctx context.Context, request *sdk.ElicitRequest) (*sdk.ElicitResult, error) {
	in, _ := ctx.Value(interviewKey{}).(*interview)
	if in == nil {
		in = s.caller.Load()
	}
	switch {
	case request.Params.URL != "":
		return nil, errors.New("the client takes only forms")
	case in == nil || in.user == nil:
		return &sdk.ElicitResult{Action: "cancel"}, nil
	}
	defer in.pause()()
	if in.asked++; in.asked > maxQuestions {
		in.cancel(fmt.Errorf("it asks more than %d questions in one call", maxQuestions))
		return nil, context.Cause(in.ctx)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(in.ctx, cancel)()
	defer context.AfterFunc(s.life, cancel)()
	result, err := in.ask(ctx, request.Params)
	if failure, ours := errors.AsType[*fault.Error](err); ours {
		if ctx.Err() == nil {
			in.failure.CompareAndSwap(nil, failure)
			in.cancel(failure)
		}
		return &sdk.ElicitResult{Action: "cancel"}, nil // its text is not for the server
	}
	return result, err
}

// ask gives a *fault.Error for what went wrong on the user's side, and any other error for the server's mistake.
func (in *interview) ask(ctx context.Context, question *sdk.ElicitParams) (*sdk.ElicitResult, error) {
	form, _ := question.RequestedSchema.(map[string]any)
	if form == nil {
		form = map[string]any{"type": "object", "properties": map[string]any{}}
	}
	limits := in.server.client.limits
	text, _ := json.Marshal(form) // it was decoded from JSON
	check, err := schema.Compile(string(text), schema.Standard, limits)
	if err != nil {
		return nil, fmt.Errorf("the form's schema: %s", fault.From(err, fault.MCP).Message)
	}
	verdict, err := in.user.Ask(ctx, question.Message, wire.JSON(text))
	if err != nil {
		return nil, fault.From(err, fault.Approver)
	}
	answers := defaults(form)
	switch verdict.Decision {
	case "":
		return &sdk.ElicitResult{Action: "cancel"}, nil
	case core.Reject:
		return &sdk.ElicitResult{Action: "decline"}, nil
	case core.Respond:
		var given map[string]any
		if json.Unmarshal([]byte(verdict.Result), &given) != nil || given == nil {
			return nil, in.badAnswer("its result must be an object with the form's fields")
		}
		for name, value := range jsontext.Members(jsontext.Trim(string(verdict.Result))) {
			if whole, err := strconv.ParseInt(value, 10, 64); err == nil { // a float64 would round a long id
				answers[name] = whole
			} else if given[name] != nil {
				answers[name] = given[name]
			}
		}
	}
	text, _ = json.Marshal(answers)
	if violations, err := check.Validate(string(text)); err != nil {
		return nil, in.badAnswer(err.Error())
	} else if len(violations) > 0 {
		return nil, in.badAnswer(schema.Describe(violations))
	}
	return &sdk.ElicitResult{Action: "accept", Content: answers}, nil
}

func (in *interview) badAnswer(problem string) error {
	return fault.New(fault.InterruptDecisionInvalid, "the approver's answer does not fit the form of MCP server %q: %s", in.server.name, problem)
}
