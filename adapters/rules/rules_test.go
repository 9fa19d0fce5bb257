package rules_test

import (
	"strings"
	"testing"

	"github.com/libpraxo/libpraxo/adapters/rules"
	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/paths"
)

func check(t *testing.T, list []rules.Rule, action core.Action) core.Decision {
	t.Helper()
	policy, err := rules.New(rules.Config{Rules: list})
	if err != nil {
		t.Fatal(err)
	}
	decision, err := policy.Check(t.Context(), &action)
	if err != nil {
		t.Fatal(err)
	}
	return decision
}

func invoke(name string) core.Action { return core.Action{Type: core.ActionInvoke, Name: name} }

func TestTheStrictestWinsInAnyOrder(t *testing.T) {
	three := []rules.Rule{
		{Name: "files", Effect: core.Allow, Tool: "fs.*"},
		{Name: "changes", Effect: core.Ask, Tool: "fs.?rite*"},
		{Name: "never", Effect: core.Deny, Tool: "*_all", Reason: "too broad"},
	}
	for _, order := range [][3]int{{0, 1, 2}, {0, 2, 1}, {1, 0, 2}, {1, 2, 0}, {2, 0, 1}, {2, 1, 0}} {
		for name, want := range map[string]core.Decision{
			"fs.read/x":    {Effect: core.Allow, Rule: "files"},
			"fs.write":     {Effect: core.Ask, Rule: "changes"},
			"fs.write_all": {Effect: core.Deny, Rule: "never", Reason: "too broad"},
			"FS.read":      {Effect: core.Deny, Reason: "no rule matches"},
		} {
			if got := check(t, []rules.Rule{three[order[0]], three[order[1]], three[order[2]]}, invoke(name)); got != want {
				t.Errorf("%v, %s: got %+v", order, name, got)
			}
		}
	}
}

func TestTheFirstOfEqualRulesIsNamedByItsPlace(t *testing.T) {
	list := []rules.Rule{{Effect: core.Deny, Tool: "other"}, {Effect: core.Allow}, {Effect: core.Ask}, {Effect: core.Ask}}
	if got := check(t, list, invoke("a")); got.Rule != "rules[2]" {
		t.Errorf("got %+v", got)
	}
}

func TestAPolicyThatLooksStrictIsNotOpen(t *testing.T) {
	if got := check(t, []rules.Rule{}, invoke("a")); got.Effect != core.Deny {
		t.Errorf("with an empty list: %+v", got)
	}
	_, err := rules.New(rules.Config{Grants: []paths.Grant{{Root: "/", Access: "read"}}})
	if fault.Code(err) != fault.InvalidOptions {
		t.Errorf("grants without rules: %v", err)
	}
}

func TestWhatRulesLeaveAlone(t *testing.T) {
	if got := check(t, nil, invoke("a")); got.Effect != core.Allow {
		t.Errorf("without rules: %+v", got)
	}
	if got := check(t, []rules.Rule{{Effect: core.Deny}}, core.Action{Type: core.ActionGenerate}); got.Effect != core.Allow {
		t.Errorf("a model call: %+v", got)
	}
}

func TestAHostileNameIsDenied(t *testing.T) {
	list := []rules.Rule{{Effect: core.Allow, Tool: "*a*a*a*a*a*a*a*b*"}}
	if got := check(t, list, invoke(strings.Repeat("a", 10_000))); got.Effect != core.Deny {
		t.Errorf("got %+v", got)
	}
}

func TestBadConfigs(t *testing.T) {
	for _, c := range []struct {
		rule       rules.Rule
		code, text string
	}{
		{rules.Rule{Effect: "Allow"}, fault.InvalidOptions, "effect"},
		{rules.Rule{Effect: core.Deny, Tool: "rm|del"}, fault.InvalidOptions, "wildcards"},
		{rules.Rule{Effect: core.Deny, Name: "first"}, fault.InvalidOptions, "another rule"},
		{rules.Rule{Effect: core.Deny, When: "true"}, fault.Unavailable, "when"},
	} {
		_, err := rules.New(rules.Config{Rules: []rules.Rule{{Name: "first", Effect: core.Allow}, c.rule}})
		if fault.Code(err) != c.code || !strings.Contains(err.Error(), "rules[1]") || !strings.Contains(err.Error(), c.text) {
			t.Errorf("%+v: got %v", c.rule, err)
		}
	}
	_, err := rules.New(rules.Config{Grants: []paths.Grant{{Root: "/", Access: "all"}}})
	if fault.Code(err) != fault.InvalidOptions || !strings.Contains(err.Error(), "grants[0]") {
		t.Errorf("got %v", err)
	}
}
