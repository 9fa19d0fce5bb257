package core_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/wire"
)

// story is an agent that a seed decides. Its parts keep no state, so it behaves the same in any process, and every
// call has an n of its own.
type story struct {
	*world
	random  *rand.Rand
	calls   int
	racy    bool // failures and limits may meet parallel calls, so the outcome depends on timing
	answers atomic.Int64
	config  core.Config
	helpers map[string]core.Config
}

// named is a model that policies can tell from others.
type named struct {
	core.Model
	name string
}

func (n named) Describe() (string, string) { return "test", n.name }

func newStory(t testing.TB, seed uint64, racy bool, archive *core.Archive) *story {
	s := &story{world: newWorld(t), random: rand.New(rand.NewPCG(seed, 1)), racy: racy, helpers: map[string]core.Config{}}
	report := s.chance(2)
	s.config = s.part(report, true)
	s.config.Archive = archive
	s.config.Policies = effects(map[string]core.Effect{"asked": core.Ask, "denied": core.Deny})
	if s.chance(3) {
		s.config.Approver = approverFunc(func(p *core.Pending) (core.Verdict, error) { return verdictOn(*p), nil })
	}
	if s.chance(3) {
		s.config.Memory = archive.Store
		s.config.Recall = 2
	}
	if s.chance(3) {
		s.config.Context = core.ContextBudget{MaxTokens: 400, Summarize: true, Summarizer: s.counted(say("in short"))}
	}
	if racy || !report {
		// The journal does not say which of two subagents came first to the last call of a limit.
		rivals := racy && len(s.helpers) > 1
		switch n := 1 + s.random.IntN(6); s.random.IntN(8) {
		case 0:
			s.config.MaxSteps = &n
		case 1:
			if !rivals {
				s.config.ModelCallLimit = &n
			}
		case 2:
			if racy && !rivals {
				s.config.ToolCallLimit = &n
			}
		case 3:
			tokens := int64(n * 11)
			s.config.MaxTokens = &tokens
		}
	}
	return s
}

func (s *story) chance(in int) bool { return s.random.IntN(in) == 0 }

func (s *story) counted(turns ...wire.Response) core.Model {
	return modelFunc(func(_ context.Context, r *wire.Request, _ core.Stream) (*wire.Response, error) {
		s.answers.Add(1)
		return &turns[min(r.Step, len(turns))-1], nil
	})
}

// part makes the config of the root or of a subagent.
func (s *story) part(report, root bool) core.Config {
	config := core.Config{ReportToolErrors: report}
	names := []string{"plain", "plain", "quick", "quick", "again", "guarded", "asked", "broken", "denied", "missing"}
	if !report && !s.chance(3) {
		names = names[:7]
	}
	var turns []wire.Response
	for range 1 + s.random.IntN(3) {
		var calls []string
		for range 1 + s.random.IntN(3) {
			s.calls++
			n := s.calls
			switch name := names[s.random.IntN(len(names))]; {
			case root && s.chance(4):
				name = fmt.Sprint("helper", n)
				s.helpers[name] = s.part(report, false)
				calls = append(calls, name+` {"prompt":"help"}`)
			case s.chance(15):
				calls = append(calls, name+` {"n":"unfit"}`)
			default:
				calls = append(calls, fmt.Sprintf(`%s {"n":%d}`, name, n))
			}
		}
		turns = append(turns, use(calls...))
	}
	if s.chance(3) {
		turns, config.StructuredOutput = append(turns, say("no JSON")), &core.Structured{Schema: `{"type":"object"}`}
		if s.chance(2) {
			config.Repairer = repairerFunc(func(*core.Repair) (string, error) { return `{"mended":true}`, nil })
		}
	}
	config.Model = named{s.counted(append(turns, say(`{"done":true}`))...), "good"}
	if s.chance(4) {
		config.Fallbacks = []core.Model{config.Model}
		config.Model = named{modelFunc(func(context.Context, *wire.Request, core.Stream) (*wire.Response, error) { return nil, errBroken }), "down"}
	}
	together := s.together(report)
	config.Tools = []*core.Tool{
		s.tool("plain"), s.tool("quick", together), s.tool("again", idempotent, together), s.tool("guarded", guarded),
		s.tool("asked", together), s.tool("denied"), s.tool("broken", together, giving(core.ToolResult{}, errBroken)),
	}
	return config
}

func (s *story) together(report bool) func(*core.Tool) {
	return func(t *core.Tool) { t.Parallel = s.racy || report }
}

// cast makes the agent, with changes to its config.
func (s *story) cast(change func(*core.Config)) *core.Agent {
	config := s.config
	if change != nil {
		change(&config)
	}
	agent := s.quiet(config)
	for name, helper := range s.helpers {
		s.adopt(agent, name, helper, s.together(config.ReportToolErrors))
	}
	return agent
}

// verdictOn is a person who always decides the same about the same call.
func verdictOn(p core.Pending) core.Verdict {
	switch arguments := string(p.Arguments); {
	case p.Kind == core.PendingUnknown && p.Name == "broken":
		return core.Verdict{Decision: core.Retry}
	case p.Kind == core.PendingUnknown:
		return core.Verdict{Decision: core.Respond, Result: p.Arguments}
	case strings.HasSuffix(arguments, "3}"):
		return core.Verdict{Decision: core.Edit, Arguments: wire.JSON(strings.Replace(arguments, "}", "000}", 1))}
	case strings.HasSuffix(arguments, "5}"):
		return core.Verdict{Decision: core.Respond, Result: `"by hand"`}
	case strings.HasSuffix(arguments, "7}"):
		return core.Verdict{Decision: core.Reject}
	}
	return approve
}

// past is a conversation that is too long for a story's context budget.
func past(id string) *core.Session {
	var messages []wire.Message
	for range 6 {
		messages = append(messages, user(strings.Repeat("why ", 40)), assistant(strings.Repeat("so ", 40)))
	}
	return session(id, messages...)
}

// toEnd waits for a run, and resumes it with one verdict at a time until it has finished.
func (s *story) toEnd(agent *core.Agent, run *core.Run) *core.Result {
	for range 100 {
		result, err := run.Wait(ctx, nil)
		if result == nil {
			s.t.Fatal(err)
		}
		if fault.Code(err) != fault.Paused {
			wellPaired(s.t, result.Session().Messages())
			return result
		}
		first := result.Pending[0]
		run = must(agent.Resume(result.RunID, map[string]core.Verdict{first.ID: verdictOn(first)}, nil))
	}
	s.t.Fatal("the run pauses for ever")
	return nil
}

// tell runs the story to its end, as the run and session of this name.
func (s *story) tell(id string) *core.Result {
	agent := s.cast(nil)
	return s.toEnd(agent, must(agent.Start(past(id), "go", &core.Options{RunID: id})))
}

// stories runs a test for each of so many seeds, with an id for its run.
func stories(t *testing.T, seeds uint64, racy bool, test func(t *testing.T, fresh func() *story, id string)) {
	archive := newArchive(t)
	for seed := range seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			test(t, func() *story { return newStory(t, seed, racy, archive) }, fmt.Sprintf("story-%d-", seed))
		})
	}
}
