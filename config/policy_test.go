package config_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/libpraxo/libpraxo/config"
	"github.com/libpraxo/libpraxo/core/fault"
)

func TestAMistakeInWhatRulesRememberIsFoundWhenTheAgentIsMade(t *testing.T) {
	const (
		model   = `"model":{"provider":"script","name":"m","responses":[]}`
		defined = `"labels":[{"tool":"web","add":["untrusted"]}],"runLabels":["vip"],"facts":{"verified":{"tool":"verify"}}`
	)
	when := func(condition string) string {
		return fmt.Sprintf(`"policy":{%s,"rules":[{"effect":"deny","when":%q}]}`, defined, condition)
	}
	budget := func(text string) string { return `"policy":{"budgets":{"b":{` + text + `}}}` }
	for part, message := range map[string]string{
		when(`'untrusted' in labels && 'vip' in labels && args.a in facts.verified && size(facts['verified']) > 0`): "",
		when(`args.labels.all(labels, 'x' in labels) && args.all.all(result, result > 1) && 'x' in args.labels`):    "",
		when(`'untrustd' in labels`):                                  `rules[0]: nothing adds the label "untrustd" (there are: untrusted, vip)`,
		when(`['vip', 'Untrusted'].exists(l, l in labels)`):           `"Untrusted"`,
		when(`labels.exists(l, l == 'x' || l in ['vip'])`):            `"x"`,
		when(`labels == ['y']`):                                       `"y"`,
		when(`args.a in facts.verifed`):                               `there is no fact "verifed" (there are: verified)`,
		when(`has(facts.verified)`):                                   "size(facts.NAME) > 0",
		when(`facts.verified`):                                        "not true or false",
		when(`model == 'gpt-4o'`):                                     "never",
		budget(`"max":1,"model":"script:M"`):                          `did you mean "script:m"`,
		when(`result.ok`):                                             "only a fact can read",
		`"policy":{"labels":[{"add":[]}]}`:                            "labels[0]: add needs",
		`"policy":{"facts":{"f":{"value":"args."}}}`:                  `facts["f"]`,
		`"policy":{"rules":[{"effect":"ask","model":"*"}]}`:           "only a tool call can wait",
		`"policy":{"rules":[{"effect":"allow","hint":"x"}]}`:          "a hint",
		`"policy":{"rules":[{"effect":"deny","model":"claude*"}]}`:    `is not "provider:name"`,
		`"policy":{"rules":[{"effect":"deny","model":"openai"}]}`:     `is not "provider:name"`,
		`"policy":{"rules":[{"effect":"deny","model":"antropic:*"}]}`: "one of: ",
		`"policy":{"rules":[{"effect":"deny","model":"openai*"},{"effect":"deny","model":"*:gpt-?"}]}`: "",
		budget(`"max":1,"tool":"a","model":"*"`):                                                       "not both",
		budget(`"max":1,"add":"cost"`):                                                                 `give "model"`,
		budget(`"max":1,"add":-1`):                                                                     "negative",
		budget(`"max":1,"add":"tool"`):                                                                 "not a number",
		budget(`"max":-1`):                                                                             "negative",
		budget(`"add":1`):                                                                              `needs the key "max"`,
		budget(`"max":1,"add":"cost","model":"anthropic:*"`):                                           "",
		budget(`"max":1,"add":"cost","model":"*"`):                                                     `the cost of model "script:m", which needs a price`,
		budget(`"max":1,"add":"cost","model":"*:n"`) + `,"subagents":{"k":{"model":{"provider":"script","name":"n","responses":[]}}}`: `subagent "k"`,
		`"subagents":{"k":{"sheds":["x"],"structuredOutput":{"schema":{"type":"boolean"}}}}`:                                          `sheds the label "x", which nothing adds`,
		when(`'x' in labels`) + `,"subagents":{"k":{"policy":{"labels":[{"when":"'vip' in labels","add":["x"]}]}}}`:                   "",
		`"pii":{"dialect":"contract","restore":["a"]}`:                                                                                "cannot be restored",
	} {
		err := config.Check("{"+model+","+part+"}", nil)
		if fault.Code(err) == fault.Unavailable {
			continue // a build without conditions
		}
		if (err == nil) != (message == "") || err != nil && (fault.Code(err) != fault.InvalidOptions || !strings.Contains(err.Error(), message)) {
			t.Errorf("%s:\n got %v\nwant %s", part, err, message)
		}
	}
}
