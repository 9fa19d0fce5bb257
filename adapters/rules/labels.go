package rules

import (
	"fmt"
	"slices"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/wire"
)

// Label adds labels to the session of a call that starts.
type Label struct {
	Tool string   `json:"tool,omitempty"`
	When string   `json:"when,omitempty"`
	Add  []string `json:"add"`
}

type label struct {
	selector
	add []string // sorted
}

func (b *builder) addLabels() {
	t := &b.policy.tracking
	t.Labels = wire.Union(nil, b.RunLabels)
	for i, given := range b.Labels {
		if b.place = fmt.Sprintf("labels[%d]", i); len(given.Add) == 0 || slices.Contains(given.Add, "") {
			b.fail("add needs the name of a label")
		}
		one := label{b.selector(given.Tool, "", given.When, Condition), wire.Union(nil, given.Add)}
		b.instantly(one.condition)
		b.policy.labels, t.Labels = append(b.policy.labels, one), wire.Union(t.Labels, one.add)
		t.LabelRules += fmt.Sprintf("%q %q %q\n", one.pattern, one.when, one.add)
	}
}

// Labels gives those that an earlier call adds.
func (p *policy) Labels(action *core.Action) (labels []string) {
	if action.Arguments != "" {
		return p.labelsOf(Input{Action: action})
	}
	for i := range p.labels {
		if action.Name == "" || p.labels[i].names(action.Name) {
			labels = wire.Union(labels, p.labels[i].add)
		}
	}
	return labels
}

// labelsOf adds a label whose condition cannot be evaluated, as that is the safe side.
func (p *policy) labelsOf(in Input) (labels []string) {
	for i := range p.labels {
		if matches, err := p.labels[i].matches(in); (matches || err != nil) && labels == nil {
			labels = p.labels[i].add
		} else if matches || err != nil {
			labels = wire.Union(labels, p.labels[i].add)
		}
	}
	return labels
}
