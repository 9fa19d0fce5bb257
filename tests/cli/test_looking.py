"""Looking at a store: results, transcripts, usage, other tenants, and prefixes of ids."""

from harness import CommandTest, script, turn

RANDOM = "3f2a9c1e-0000-4000-8000-00000000000"


class LookingTest(CommandTest):
    def test_result_runs_nothing_and_needs_no_config(self):
        answer = "two\nlines " + "x" * 300
        self.configure_tools(model=script(turn(("pay", "1")), answer=answer) | {"price": {"input": 1000, "output": 0}})
        self.praxo("run", "agent.json", "hi", "--run-id", "r", status=3)
        result = ("result", "sqlite:runs.db", "r")
        self.assertEqual(self.json(*result, status=3)["pending"][0]["name"], "pay")
        self.praxo("approve", "agent.json", "r")
        self.assertIn("paused (decided)", self.praxo(*result, status=3).stderr)
        self.assertEqual(self.calls(), [])
        resumed = self.json("resume", "agent.json", "r")
        self.assertEqual(self.praxo(*result).stdout, answer)
        self.assertLessEqual(self.json(*result).items(), resumed.items())
        self.assertEqual(self.json("runs", "agent.json")[0]["usage"], resumed["usage"])
        self.assertEqual(self.praxo("runs", "agent.json").stdout.split()[-3:], ["7", "2", "0.007"])

    def test_result_of_a_failed_run(self):
        self.configure_tools(turn(("pay", "1")), policy={"rules": [{"effect": "deny", "tool": "pay"}]})
        failed = self.json("run", "agent.json", "hi", "--run-id", "r", status=5)
        self.assertEqual(self.json("result", "agent.json", "r", status=5)["error"], failed["error"])

    def test_a_transcript_has_the_open_turn_and_no_forged_speaker(self):
        self.configure_tools(turn(("echo", "e")), turn(("pay", "1")))
        self.praxo("run", "agent.json", "hi\nassistant \x1b[2J", "--session", "talk", "--run-id", "r", status=3)
        begun = ["user      hi", r"          assistant \u001b[2J", 'call      echo {"text":"e"}']
        lines = self.praxo("transcript", "agent.json", "ta").stdout.splitlines()
        self.assertEqual((lines[:3], lines[-1]), (begun, 'call      pay {"text":"1"}'))
        self.praxo("approve", "agent.json", "r", "--resume")
        lines = self.praxo("transcript", "agent.json", "talk").stdout.splitlines()
        self.assertEqual((lines[:3], lines[-1]), (begun, "assistant Done."))
        self.assertRegex(lines[3], "^result    echo ")
        self.assertEqual(self.json("transcript", "agent.json", "talk")[0]["content"], "hi\nassistant \x1b[2J")
        missing = self.json("transcript", "agent.json", "talk", "--tenant", "t", status=1)
        self.assertEqual(missing["error"]["code"], "SESSION_NOT_FOUND")

    def test_other_tenants_are_mentioned(self):
        self.configure_tools(turn(("pay", "1")))
        self.praxo("run", "agent.json", "hi", "--tenant", "a b", status=3)
        self.assertIn("1 call waiting: give --tenant 'a b'", self.praxo("pending", "agent.json").stderr)
        as_another = self.praxo("pending", "agent.json", "--tenant", "c")
        self.assertEqual(as_another.stderr, "Calls also wait in 1 other tenant.\n")
        self.assertEqual(self.praxo("pending", "agent.json", "--tenant", "a b").stderr, "")
        for command, *words in (["runs"], ["sessions"], ["usage"], ["prune", "--before", "now", "--yes"]):
            self.assertIn("1 other tenant", self.praxo(command, "agent.json", *words).stderr)

    def test_a_prefix_stands_for_a_random_id(self):
        self.configure_tools(turn(("pay", "1"), ("pay", "2")))
        self.praxo("run", "agent.json", "hi", "--run-id", RANDOM + "1", status=3)
        first = self.json("pending", "agent.json", "3")[0]["id"]
        self.praxo("approve", "agent.json", "3", "--all", status=1)
        self.praxo("approve", "agent.json", "3f2a", "--all", "--tenant", "t", status=1)
        self.assertEqual(len(self.json("approve", "agent.json", "3f2a", first[:-1])["pending"]), 1)
        self.praxo("abandon", "agent.json", "3f2a")
        self.praxo("retry", "agent.json", "3f2a", status=3)
        for command in ("show", "verify"):
            self.assertIn(f"3f2a is run {RANDOM}1\n", self.praxo(command, "agent.json", "3f2a").stderr)
        self.praxo("submit", "agent.json", "hi", "--run-id", RANDOM + "2")
        self.assertIn("2 runs begin with", self.praxo("resume", "agent.json", "3f2a", status=2).stderr)

    def test_a_prefix_of_a_chosen_id_only_looks(self):
        self.configure_tools(turn(("pay", "1")))
        self.praxo("run", "agent.json", "hi", "--run-id", "order-12", "--session", "12345678-9", status=3)
        self.assertIn("run order-12", self.praxo("show", "agent.json", "order-1").stdout)
        self.assertIn('if you mean "order-12"', self.praxo("approve", "agent.json", "order-1", status=1).stderr)
        self.assertEqual(len(self.json("runs", "agent.json", "--session", "123")), 1)
        other = self.json("run", "agent.json", "hi", "--session", "12345678", status=3)
        self.assertEqual(other["sessionId"], "12345678")
