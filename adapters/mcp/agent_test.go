package mcp_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/libpraxo/libpraxo/adapters/mcp"
	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/wire"
)

// user stands for the run of a call that is made without one.
type user struct{ told []string }

func (u *user) Ask(context.Context, string, wire.JSON) (core.Verdict, error) {
	return core.Verdict{}, nil
}

func (u *user) Warn(message string) { u.told = append(u.told, message) }

type approver func(context.Context, *core.Pending) (core.Verdict, error)

func (f approver) Approve(ctx context.Context, pending *core.Pending) (core.Verdict, error) {
	return f(ctx, pending)
}

// relay is a model that makes the call in its prompt, a name and arguments, and answers with the result. To any other
// prompt it answers with its system messages.
type relay struct{}

func (relay) Generate(_ context.Context, request *wire.Request, _ core.Stream) (*wire.Response, error) {
	answer, last := wire.Message{Role: wire.Assistant}, request.Messages[len(request.Messages)-1]
	if name, arguments, isCall := strings.Cut(last.Content, " "); last.Role == wire.Tool {
		answer.Content = last.Content
	} else if isCall {
		answer.ToolCalls = []wire.ToolCall{{Name: name, Arguments: wire.JSON(arguments)}}
	} else {
		for _, message := range request.Messages[:len(request.Messages)-1] {
			answer.Content += message.Content + "|"
		}
		answer.Content += "."
	}
	return &wire.Response{Message: answer}, nil
}

func agentOf(t *testing.T, server mcp.Server, config core.Config) *core.Agent {
	config.Model, config.Sources = relay{}, []core.ToolSource{connect(t, server).client}
	agent := must(core.NewAgent(config))
	t.Cleanup(agent.Close)
	return agent
}

// askFor gives the prompt that has the fake ask for a name and a size.
func askFor(message string) string {
	return `ask {"method":"elicitation/create","params":{"message":` + quote(message) + `,"requestedSchema":{"type":"object",` +
		`"properties":{"name":{"type":"string"},"size":{"type":"integer","default":3}},"required":["name"]}}}`
}

func asking(t *testing.T, s setup) mcp.Server {
	server, _ := s.start(t, script{})
	server.Elicitation = "ask"
	return server
}

func TestTheApproverAnswersAServersQuestion(t *testing.T) {
	each(t, everySetup, func(t *testing.T, s setup) {
		agent := agentOf(t, asking(t, s), core.Config{})
		contains(t, must(agent.Run(t.Context(), nil, askFor("Who?"), nil)).Output, "cancel")
		for _, c := range []struct {
			verdict    core.Verdict
			err        error
			code, want string
		}{
			{verdict: core.Verdict{Decision: core.Respond, Result: `{"name":"Zoë"}`}, want: `\"content\":{\"name\":\"Zoë\",\"size\":3}`},
			{verdict: core.Verdict{Decision: core.Respond, Result: `{"name":"a","size":9007199254740993}`}, want: `\"size\":9007199254740993}`},
			{verdict: core.Verdict{Decision: core.Reject}, want: "decline"},
			{verdict: core.Verdict{Decision: core.Approve}, code: fault.InterruptDecisionInvalid, want: "$.name"},
			{verdict: core.Verdict{Decision: core.Respond, Result: `{"name":7}`}, code: fault.InterruptDecisionInvalid, want: "$.name"},
			{verdict: core.Verdict{Decision: core.Respond, Result: `"Zoë"`}, code: fault.InterruptDecisionInvalid, want: "must be an object"},
			{verdict: core.Verdict{Decision: core.Edit}, code: fault.InterruptDecisionInvalid, want: "respond, approve or reject"},
			{err: errors.New("no screen"), code: fault.Approver, want: "no screen"},
		} {
			agent := agentOf(t, asking(t, s), core.Config{Approver: approver(func(_ context.Context, p *core.Pending) (core.Verdict, error) {
				equal(t, "question", p.Kind+" "+p.Name+" "+p.Reason, "question ask Who?")
				contains(t, string(p.Arguments), `"required":["name"]`)
				return c.verdict, c.err
			})})
			result, err := agent.Run(t.Context(), nil, askFor("Who?"), nil)
			equal(t, c.want, fault.Code(err), c.code)
			contains(t, fmt.Sprint(result.Output, err), c.want)
		}
	})
}

func TestEachQuestionReachesItsOwnRun(t *testing.T) {
	each(t, everySetup, func(t *testing.T, s setup) {
		agent := agentOf(t, asking(t, s), core.Config{Approver: approver(func(_ context.Context, p *core.Pending) (core.Verdict, error) {
			equal(t, "the run that is asked", p.RunID, p.Reason)
			return core.Verdict{Decision: core.Respond, Result: wire.JSON(`{"name":` + quote(p.RunID) + "}")}, nil
		})})
		var runs sync.WaitGroup
		for i := range 12 {
			runs.Go(func() {
				id := fmt.Sprintf("run-%02d", i)
				result, err := agent.Run(t.Context(), nil, askFor(id), &core.Options{RunID: id})
				equal(t, "error", err, nil)
				contains(t, result.Output, id)
			})
		}
		runs.Wait()
	})
}

func TestAPersonsTimeIsNotTheCalls(t *testing.T) {
	each(t, []setup{olderHTTP, newerHTTP}, func(t *testing.T, s setup) {
		server := asking(t, s)
		server.TimeoutMs = 1500
		agent := agentOf(t, server, core.Config{Approver: approver(func(context.Context, *core.Pending) (core.Verdict, error) {
			time.Sleep(core.Milliseconds(server.TimeoutMs + 100))
			return core.Verdict{Decision: core.Reject}, nil
		})})
		contains(t, must(agent.Run(t.Context(), nil, askFor("Who?"), nil)).Output, "decline")
		_, err := agent.Run(t.Context(), nil, "hang {}", nil)
		failsWith(t, err, "no answer within 1500 ms")
	})
}

func TestCancellingARunWithdrawsItsQuestion(t *testing.T) {
	each(t, everySetup, func(t *testing.T, s setup) {
		ctx, cancel := context.WithCancel(t.Context())
		withdrawn := make(chan struct{})
		agent := agentOf(t, asking(t, s), core.Config{Approver: approver(func(ctx context.Context, _ *core.Pending) (core.Verdict, error) {
			cancel()
			<-ctx.Done()
			close(withdrawn)
			return core.Verdict{}, ctx.Err()
		})})
		_, err := agent.Run(ctx, nil, askFor("Who?"), nil)
		equal(t, "code", fault.Code(err), fault.Cancelled)
		<-withdrawn
		equal(t, "the next run", must(agent.Run(t.Context(), nil, `big {"n":1}`, nil)).Output, `"x"`)
	})
}

func TestASubagentsQuestionGoesToTheApproverAbove(t *testing.T) {
	answer := func(name string) core.Approver {
		return approver(func(context.Context, *core.Pending) (core.Verdict, error) {
			return core.Verdict{Decision: core.Respond, Result: wire.JSON(`{"name":"` + name + `"}`)}, nil
		})
	}
	parent := must(core.NewAgent(core.Config{Model: relay{}, Approver: answer("above")}))
	defer parent.Close()
	child := agentOf(t, asking(t, newerHTTP), core.Config{Approver: answer("below")})
	equal(t, "adding it", parent.AddSubagent(core.Tool{ToolSpec: wire.ToolSpec{Name: "child"}}, child), nil)
	contains(t, must(parent.Run(t.Context(), nil, `child {"prompt":`+quote(askFor("Who?"))+"}", nil)).Output, "above")
}

func TestInstructionsFollowTheSystemPrompt(t *testing.T) {
	each(t, everySetup, func(t *testing.T, s setup) {
		server, _ := s.start(t, script{Says: " Call big first.\n"})
		server.Prefix = "p_"
		told := func(selection *[]string) string {
			agent := agentOf(t, server, core.Config{Settings: core.Settings{SystemPrompt: new("Be brief."), ToolSelection: selection}})
			return must(agent.Run(t.Context(), nil, "Hello", nil)).Output
		}
		equal(t, "with them", told(nil), `Be brief.|The MCP server "srv" says this about its own tools, whose names begin with "p_" here:`+"\nCall big first.|.")
		equal(t, "with none of its tools", told(&[]string{}), "Be brief.|.")
		server.Instructions = new(false)
		equal(t, "switched off", told(nil), "Be brief.|.")
	})
}

func TestLongInstructionsAreCut(t *testing.T) {
	server, _ := newerHTTP.start(t, script{Says: "x" + strings.Repeat("é", 10_000)})
	h := connect(t, server)
	equal(t, "characters", strings.Count(h.tool("big").Instructions, "é"), 8191)
	contains(t, strings.Join(h.warnings, "\n"), "cut to 16384 bytes")
}
