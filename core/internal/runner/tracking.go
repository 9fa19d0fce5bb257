package runner

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/internal/machine"
	"github.com/libpraxo/libpraxo/core/internal/port"
	"github.com/libpraxo/libpraxo/core/wire"
)

func trackersOf(policies []machine.Policy) (trackers []port.Tracker) {
	for _, policy := range policies {
		if policy.Tracks {
			trackers = append(trackers, policy.Port.(port.Tracker))
		}
	}
	return trackers
}

// Prepare works out what the plan's agent needs to know of its subagents, and finds the mistakes that only all of them
// together show.
func (p *Plan) Prepare() {
	var rules string
	var labels []string
	a := &p.Agent
	a.ListsAtOnce = true
	for _, member := range p.family() {
		m := &member.Agent
		if member != p {
			a.Below.Redactors = append(a.Below.Redactors, m.View.Redactors...)
		}
		a.ListsAtOnce = a.ListsAtOnce && !m.HasSources
		a.Governed = a.Governed || len(m.Policies) > 0 || m.Memory != nil || slices.ContainsFunc(m.Hooks[:], func(hooks []any) bool { return hooks != nil })
		for _, tracker := range trackersOf(m.Policies) {
			t := tracker.Tracking()
			rules, labels, a.Tracking.Facts = rules+t.LabelRules, wire.Union(labels, t.Labels), wire.Union(a.Tracking.Facts, t.Facts)
		}
	}
	if rules != "" {
		sum := sha256.Sum256([]byte(rules))
		a.Tracking.Basis = hex.EncodeToString(sum[:8])
	}
	p.labels, p.Mistake, p.lacksStore = labels, p.check(nil, labels, a.Tracking.Facts), p.checkStores()
}

// checkStores fails if a subagent's sums are meant for its store, which its parent's run would not use.
func (p *Plan) checkStores() error {
	for _, member := range p.family() {
		for _, tracker := range trackersOf(member.Agent.Policies) {
			if budget := tracker.Tracking().Lasting; budget != "" && member.Archive != nil && p.Archive == nil {
				return fault.New(fault.InvalidOptions, "a subagent keeps the budget %q in a store, but a run uses only that of the top agent: give it the store too", budget)
			}
		}
	}
	return nil
}

// checkLabels fails if one of a run's labels is unknown to the policies, and a slip away from one that is known.
func (p *Plan) checkLabels(given []string) error {
	const shortest = 5 // of a word in which one edit is more likely a slip than another word
	for _, label := range given {
		for i := 0; i < len(p.labels) && !slices.Contains(p.labels, label); i++ {
			meant := p.labels[i]
			edits := levenshtein.ComputeDistance(strings.ToLower(strings.TrimSpace(label[:min(len(label), 2*len(meant))])), strings.ToLower(meant))
			if edits == 0 || edits == 1 && len(meant) >= shortest && !strings.ContainsAny(meant, "0123456789") {
				return fault.New(fault.InvalidOptions, "no policy knows the label %.80q; did you mean %q? If not, list it in runLabels", label, meant)
			}
		}
	}
	return nil
}

// check finds a mistake in the plan or below it, given the trackers above it and all labels and facts.
func (p *Plan) check(above []port.Tracker, labels, facts []string) error {
	trackers := slices.Clone(above)
	for _, tracker := range trackersOf(p.Agent.Policies) {
		t := tracker.Tracking()
		for _, label := range slices.Sorted(maps.Keys(t.ReadsLabels)) {
			if !slices.Contains(labels, label) {
				return fault.New(fault.InvalidOptions, "policy: %s: nothing adds the label %q%s; if it comes from a run's options or from another agent, list it in runLabels",
					t.ReadsLabels[label], label, known(labels))
			}
		}
		for _, fact := range slices.Sorted(maps.Keys(t.ReadsFacts)) {
			if !slices.Contains(facts, fact) {
				return fault.New(fault.InvalidOptions, "policy: %s: there is no fact %q%s", t.ReadsFacts[fact], fact, known(facts))
			}
		}
		for _, other := range trackers {
			for name, source := range other.Tracking().Budgets {
				if own, shared := t.Budgets[name]; shared && own != source {
					return fault.New(fault.InvalidOptions, "policy: two different budgets are named %q", name)
				}
			}
		}
		var models []string
		for _, member := range p.family() {
			for _, model := range slices.Concat(member.Agent.Models, member.Agent.Summarizer) {
				models = append(models, model.ID)
			}
		}
		if err := tracker.CheckModels(models); err != nil {
			return err
		}
		trackers = append(trackers, tracker)
	}
	// A hook may never choose the HookModel. If it does, the budget refuses a call that has no price.
	if err := checkPrices(trackers, slices.Concat(p.Agent.Models, p.Agent.Summarizer)); err != nil {
		return err
	}
	for _, t := range p.Agent.Tools.All {
		if t.Child == nil {
			continue
		}
		if i := slices.IndexFunc(t.Sheds, func(label string) bool { return !slices.Contains(labels, label) }); i >= 0 {
			return fault.New(fault.InvalidOptions, "subagent %q sheds the label %q, which nothing adds%s", t.Name, t.Sheds[i], known(labels))
		}
		if err := planOf(t.Child).check(trackers, labels, facts); err != nil {
			return fault.Within(err, fault.InvalidOptions, "subagent %q", t.Name)
		}
	}
	return nil
}

func known(names []string) string {
	if len(names) == 0 {
		return ""
	}
	return " (there are: " + strings.Join(names, ", ") + ")"
}

func checkPrices(trackers []port.Tracker, models []machine.Model) error {
	for _, tracker := range trackers {
		for i := range models {
			if budget := tracker.CostBudget(models[i].ID); budget != "" && models[i].Price == nil {
				key := "a price"
				if _, hosted := models[i].Port.(port.Host); hosted {
					key = "callbackPrice"
				}
				return fault.New(fault.InvalidOptions, "policy: budget %q counts the cost of model %q, which needs %s", budget, models[i].ID, key)
			}
		}
	}
	return nil
}

// imply gives the labels that earlier calls add. A subagent's own calls are not known, so all that it could make count.
func imply(scope *machine.Scope, calls []wire.ToolCall) (labels []string, err error) {
	defer fault.Recover(&err)
	trackers, subagents := trackersOf(scope.Policies), map[string]*machine.Tool{}
	for _, t := range scope.Agent.Tools.All {
		if t.Child != nil {
			subagents[t.Name] = t
		}
	}
	for _, call := range calls {
		for _, tracker := range trackers {
			labels = wire.Union(labels, tracker.Labels(&port.Action{Type: port.ActionInvoke, Name: call.Name, Arguments: call.Arguments, Session: scope.Session}))
		}
		if t := subagents[call.Name]; t != nil {
			labels = wire.Union(labels, mayPassUp(t, trackers))
			delete(subagents, call.Name)
		}
	}
	return labels, nil
}

func mayPassUp(subagent *machine.Tool, above []port.Tracker) (labels []string) {
	trackers := slices.Concat(above, trackersOf(subagent.Child.Policies))
	for _, t := range subagent.Child.Tools.All {
		if t.Child != nil {
			labels = wire.Union(labels, mayPassUp(t, trackers))
		}
	}
	for _, tracker := range trackers {
		for _, t := range subagent.Child.Tools.All {
			if labels = wire.Union(labels, tracker.Labels(&port.Action{Name: t.Name})); t.Name == machine.AnyTool {
				labels = wire.Union(labels, tracker.Labels(new(port.Action)))
			}
		}
		if subagent.Child.HasSources {
			labels = wire.Union(labels, tracker.Labels(new(port.Action)))
		}
	}
	return slices.DeleteFunc(slices.Clone(labels), func(label string) bool { return slices.Contains(subagent.Sheds, label) })
}

// derive gives the facts that follow from a result.
func derive(scope *machine.Scope, d *machine.Derivation) (facts []wire.Fact, err error) {
	defer fault.Recover(&err)
	for _, tracker := range trackersOf(scope.Policies) {
		found, unread := tracker.Facts(&d.Action, d.Result)
		facts, err = append(facts, found...), errors.Join(err, unread)
	}
	return facts, err
}
