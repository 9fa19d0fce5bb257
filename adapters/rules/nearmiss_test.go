package rules_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/libpraxo/libpraxo/adapters/rules"
	"github.com/libpraxo/libpraxo/adapters/rules/cel"
	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
)

func checkTools(t testing.TB, names []string, list ...rules.Rule) error {
	t.Helper()
	policy, err := rules.New(rules.Config{Rules: append([]rules.Rule{{Effect: core.Allow}}, list...), Compile: cel.Compile})
	if err != nil {
		t.Fatal(err)
	}
	return policy.(interface{ CheckTools([]string) error }).CheckTools(names)
}

func TestANearMissNamesTheRuleAndTheTool(t *testing.T) {
	for tool, written := range map[string][]string{
		"refund": {"refunds", "refun", "refumd", "refnud", "rrefund", "defund", "Refund", "REFUND", "refund\t", "\u00a0refund\n", "refund\u200b",
			"refunds?", "refund_*", "refunds*", "refund;charge", "shop.refund", "shop_refund", "mcp__shop__refund", ".*refund.*", ".*"},
		"send_email": {"send-email", "sendEmail", "SendEmail", "sendemail", "send.email", "send__email", "sendEmails", "sned_email", "sendemal",
			"send_mail", "send_.*", "send.*", "send_.+", "Send*", "send-*", "snd_*", "*_emails", "*Email"},
		"deleteHTTPRoute":     {"delete_http_route", "delete_*"},
		"run_query":           {"run_queries", "ru_query"},
		"list_branches":       {"list_branch"},
		"pay":                 {"pays", "Pay", "pya"},
		"rm":                  {"RM", "fs.rm"},
		"crm_contacts":        {"contacts"},
		"files.delete":        {"delete", "fs.delete", "files_delete", "file.*"},
		"github_create_issue": {"create_issue", "create_issues", "gh_create_issue", "mcp__github__create_issue", "create_*", "mcp__github__*", "github.*"},
		"löschen":             {"loschen", "LÖSCHEN"},
	} {
		for _, pattern := range written {
			for _, effect := range []core.Effect{core.Ask, core.Deny} {
				err := checkTools(t, []string{"clock", tool}, rules.Rule{Name: "guard", Effect: effect, Tool: pattern})
				if fault.Code(err) != fault.InvalidOptions || !strings.Contains(err.Error(), `rules[1] ("guard")`) ||
					pattern != ".*" && !strings.Contains(err.Error(), "mean "+strconv.Quote(tool)) {
					t.Errorf("%s %q for %s: got %v", effect, pattern, tool, err)
				}
			}
		}
	}
}

func TestARuleForAnAbsentToolIsNoError(t *testing.T) {
	names := []string{"ls", "cat", "get", "hash", "get_user", "get_user_profile", "read_file", "fs.read", "lock_door", "postgres_query", "export_v1",
		"get_refund", "backup_db", "tool_a", "encrypt", "crm_list_deals", "", strings.Repeat("a_", 10_000)}
	for _, pattern := range []string{"rm", "ln", "cut", "set", "bash", "set_user", "set_*", "delete_user_profile", "write_file", "fs.write", "unlock_door",
		"post_*", "export_v2", "refund", "db_*", "tool_b", "decrypt", "crm_delete_deals", "shell.*", "*_delete", "mcp__slack__*", "-", "???????????????_x"} {
		if err := checkTools(t, names, rules.Rule{Effect: core.Deny, Tool: pattern}); err != nil {
			t.Errorf("%s: %v", pattern, err)
		}
	}
}

func TestANearMissBesideAnotherRule(t *testing.T) {
	const large = "args.cents > 100"
	rule := func(effect core.Effect, tool, when string) rules.Rule {
		return rules.Rule{Effect: effect, Tool: tool, When: when}
	}
	for _, c := range []struct {
		stray, other rules.Rule
		fails        bool
	}{
		{rule(core.Ask, "refunds", ""), rule(core.Ask, "refund", ""), false},
		{rule(core.Ask, "refunds", large), rule(core.Deny, "ref*", ""), false},
		{rule(core.Ask, "refunds", large), rule(core.Ask, "refund", large), false},
		{rule(core.Allow, "refunds", ""), rule(core.Allow, "refund", ""), false},
		{rule(core.Deny, "refunds", ""), rule(core.Ask, "refund", ""), true},
		{rule(core.Ask, "refunds", ""), rule(core.Allow, "refund", ""), true},
		{rule(core.Ask, "refunds", ""), rule(core.Deny, "", large), true},
	} {
		if err := checkTools(t, []string{"refund"}, c.stray, c.other); (err != nil) != c.fails {
			t.Errorf("%+v: got %v", c, err)
		}
	}
	for _, names := range [][]string{{"refund", "refunds"}, {"refund", core.AnyTool}, nil} {
		if err := checkTools(t, names, rule(core.Deny, "refunds", "")); err != nil {
			t.Errorf("%v: %v", names, err)
		}
	}
}

func BenchmarkCheckTools(b *testing.B) {
	var names []string
	var absent []rules.Rule
	for i := range 500 {
		names = append(names, fmt.Sprintf("crm_list_deals_%d", i))
	}
	for i := range 20 {
		absent = append(absent, rules.Rule{Effect: core.Deny, Tool: fmt.Sprintf("shop_delete_order_%d", i)})
	}
	for b.Loop() {
		if err := checkTools(b, names, absent...); err != nil {
			b.Fatal(err)
		}
	}
}

func TestANearMissOfALabelAFactOrABudgetIsFoundToo(t *testing.T) {
	if err := (rules.Restored{"post", "snd_*"}).CheckTools([]string{"send_mail"}); !strings.Contains(fmt.Sprint(err), `restore[1]: tool "snd_*"`) {
		t.Errorf("got %v", err)
	}
	for message, config := range map[string]rules.Config{
		"label is never added":  {Labels: []rules.Label{{Tool: "wbe_*", Add: []string{"x"}}}},
		"fact stays empty":      {Facts: map[string]rules.Fact{"f": {Tool: "webFetch"}}},
		"budget counts nothing": {Budgets: map[string]rules.Budget{"b": {Tool: "web_fetches", Max: "1"}}},
		"<nil>":                 {Labels: []rules.Label{{Tool: "crm_*", Add: []string{"x"}}}, Rules: []rules.Rule{{Effect: core.Deny, Model: "web_fetc*"}}},
	} {
		policy, err := rules.New(config)
		if err == nil {
			err = policy.(core.ToolChecker).CheckTools([]string{"web_fetch"})
		}
		if !strings.Contains(fmt.Sprint(err), message) {
			t.Errorf("got %v, want %s", err, message)
		}
	}
}
