package port

import (
	"context"

	"github.com/libpraxo/libpraxo/core/wire"
)

// Action types.
const (
	ActionGenerate = "model.generate"
	ActionInvoke   = "tool.invoke"
)

// Action is what a policy is asked about.
type Action struct {
	Type       string
	Name       string    // of the tool or the model
	Arguments  wire.JSON // a tool's; absent for a model
	Session    wire.SessionRef
	RunID      string
	Attributes wire.JSON // the run's; an object, or absent

	Model  string   // for a model call, "provider:name"
	Agent  string   // the name of the agent or subagent that acts
	Risk   string   // the tool's
	Labels []string // the session's, as the call will find them; sorted
	Facts  *Facts
}

// Effect is a policy's verdict. Anything but Allow and Ask denies.
type Effect string

// The effects, from the mildest to the strictest.
const (
	Allow Effect = "allow"
	Ask   Effect = "ask"
	Deny  Effect = "deny"
)

// Decision is a policy's answer.
type Decision struct {
	Effect Effect
	Rule   string // which rule decided, if the policy has rules
	Reason string
	Hint   string // with one, the model is told of a denial or a rejection, and the run goes on

	Tracked *Tracked // a Tracker's; may be nil
}

// Policy decides whether an action may happen. An error fails the run.
type Policy interface {
	Check(ctx context.Context, action *Action) (Decision, error)
}

// ToolPolicy is a Policy that is asked about tool calls alone.
type ToolPolicy interface {
	Policy
	ToolsOnly()
}

// ToolChecker is a Policy, or another part of a config, that names tools, and can find a name that was mistyped.
type ToolChecker interface {
	// CheckTools gets the names of the agent's tools and of its subagents'. An error fails the run before it acts.
	CheckTools(names []string) error
}

// Tracker is a Policy that has the run keep labels, facts and sums for it. Its own methods never wait.
type Tracker interface {
	Policy
	Tracking() *Tracking
	// Labels gives those that a tool call adds. Without arguments it gives all that the tool may add, and without a
	// name all that any tool may.
	Labels(action *Action) []string
	// Facts gives those that follow from a call that succeeded. With an error it gives the ones that it could read.
	Facts(action *Action, result wire.JSON) ([]wire.Fact, error)
	// CostBudget gives the name of a budget on the cost of a model, or "".
	CostBudget(model string) string
	// CheckModels gets the models that it governs, and fails if it names one of them wrongly.
	CheckModels(models []string) error
}

// Tracking is what a Tracker defines and reads.
type Tracking struct {
	LabelRules    string            // their source; sessions that were labelled under other rules are labelled again
	Labels, Facts []string          // the names that it defines
	Budgets       map[string]string // their sources, by name
	Lasting       string            // the name of a budget that outlives a run, if there is one
	// The names that it reads, each with a place where it does.
	ReadsLabels, ReadsFacts map[string]string
}

// Tracked is what a Tracker says of one action, beside its verdict.
type Tracked struct {
	Labels       []string    // that the call adds when it starts
	Feeds, Reads []string    // the facts that its result may add to, and those that the verdict depends on
	Found        []wire.Fact // the values that were read; one is absent if a search found nothing
	Claims       []Claim
}

// What a model's budget may count, beside calls.
const (
	UnitCost   = "cost"
	UnitTokens = "tokens"
)

// Claim is what an action would take of a budget.
type Claim struct {
	Charge
	Unit string   // unless empty, the Amount is known only after the model call
	Over Decision // what the action gets if it would pass Max
}
