"""Labels, facts, budgets and cost through the command, with an MCP server's tools."""

from harness import CommandTest, script, turn

POLICY = {
    "labels": [{"tool": "echo", "add": ["untrusted"]}],
    "facts": {"payees": {"tool": "echo", "value": "result.payee"}},
    "budgets": {"payments": {"tool": "pay", "per": "tenant", "max": 1, "hint": "Enough."}},
    "rules": [{"effect": "allow"}, {"effect": "deny", "tool": "pay", "when": "!(args.text in facts.payees)"}],
}
CALLS = turn(("echo", '{"payee": "jo"}'), ("pay", "jo"))


class GovernedTest(CommandTest):
    def test_show_gives_what_was_behind_each_decision(self):
        self.configure_tools(model=script(CALLS) | {"name": "m", "price": {"input": 3, "output": 15}}, policy=POLICY)
        for run in "ab":
            self.assertIn("cost 0.000051", self.praxo("run", "agent.json", "hi", "--run-id", run).stderr)
        self.assertEqual([name for name, _ in self.calls()], ["echo", "pay", "echo"])
        shown = self.praxo("show", "agent.json", "b").stdout
        self.assertIn("[adds: untrusted]", shown)
        self.assertIn("(script:m, 7 tokens in, 2 out, cost 0.000051)", shown)
        behind = '[labels: untrusted] [facts: payees "jo"] [sums: payments 1 + 1 of 1 per tenant]'
        self.assertIn(f"(payments: 1 more would pass the budget of 1: 1 is spent) {behind}", shown)

    def test_replay_says_what_new_labels_would_have_stopped(self):
        self.configure_tools(CALLS, policy=None)
        self.praxo("run", "agent.json", "hi", "--run-id", "r")
        rules = [{"effect": "allow"}, {"name": "wary", "effect": "ask", "when": "'untrusted' in labels"}]
        self.configure("new.json", policy=POLICY | {"rules": rules}, store="sqlite:runs.db")
        report = self.praxo("replay", "new.json", "r", status=4).stdout
        self.assertIn('would ask in step 1: pay {"text":"jo"} (wary)', report)

    def test_check_finds_a_label_that_nothing_adds(self):
        self.configure(policy=POLICY | {"rules": [{"effect": "deny", "when": "'untrustd' in labels"}]})
        self.assertIn('nothing adds the label "untrustd"', self.praxo("check", "agent.json", status=2).stderr)
