import signal
import time
import uuid

from harness import CommandTest, await_true, script, turn

import support


class RecoveryTest(CommandTest):
    def states(self, *words):
        rows = self.praxo("runs", "agent.json", *words).stdout.splitlines()[1:]
        return {row.split()[0]: row.split("  ", 1)[1].strip().split("  ")[0] for row in rows}

    def hanging(self, *words):
        process = self.spawn(*words)
        await_true(self.calls, "the call")
        return process

    def stop_politely(self, process, how):
        process.send_signal(how)
        time.sleep(0.005)  # or the kernel would join the two
        process.send_signal(how)  # as timeout(1) does
        time.sleep(0.5)  # nothing shows that the signal has arrived
        self.assertIsNone(process.poll())
        (self.folder / "release").touch()
        self.assertEqual(process.wait(60), 128 + how)
        self.assert_server_gone()

    def test_retry_goes_on_after_an_outage_as_it_is_suggested(self):
        self.configure(model=self.chat_server([False], [False], ["Back."]), store="sqlite:runs.db")
        failed = self.praxo("run", "agent.json", "hi", "--run-id", "r", "--session", "s", status=1)
        self.assertIn("praxo retry agent.json r\n", failed.stderr)
        self.assertEqual(self.json("retry", "agent.json", "r", status=1)["runId"], "r-retry-1")
        for _ in range(2):
            self.assertEqual(self.praxo("retry", "agent.json", "r").stdout, "Back.")
        self.assertEqual(self.states(), {"r": "failed", "r-retry-1": "failed", "r-retry-2": "completed"})
        self.assertEqual(self.json("sessions", "agent.json")[0]["messageCount"], 2)
        self.praxo("verify", "agent.json", "r-retry-2")
        self.praxo("replay", "agent.json", "r-retry-2")

    def test_a_retry_may_have_a_higher_limit(self):
        self.configure_tools(turn(("echo", "1")), turn(("echo", "2")), maxSteps=1)
        self.praxo("run", "agent.json", "hi", "--run-id", "r", status=1)
        self.assertEqual(self.praxo("retry", "agent.json", "r", "--options", '{"maxSteps": 3}').stdout, "Done.")
        self.assertEqual(self.calls(), [("echo", "1"), ("echo", "2")])

    def test_recover_takes_what_waits_for_this_agent(self):
        self.configure_tools(turn(("pay", "5")), name="clerk")
        self.configure("other.json", model=script(), name="other", store="sqlite:runs.db")
        self.assertEqual(self.praxo("submit", "agent.json", "hi", "--run-id", "a").stdout, "a\n")
        self.assertEqual(self.json("submit", "agent.json", "hi", "--run-id", "a"), {"runId": "a"})
        self.praxo("submit", "agent.json", "hi", "--run-id", "b", "--tenant", "t")
        self.praxo("submit", "other.json", "hi", "--run-id", "c")
        self.assertEqual(self.states(), {"a": "running (submitted)", "c": "running (submitted)"})
        got = [(r["runId"], r.get("tenantId"), r["status"]) for r in self.json("recover", "agent.json")]
        self.assertEqual(got, [("a", None, "paused"), ("b", "t", "paused")])
        self.assertEqual(self.json("recover", "agent.json"), [])
        self.praxo("approve", "agent.json", "b", "--tenant", "t")
        self.assertRegex(self.praxo("recover", "agent.json").stdout, r"\nb +t +completed +Done\.\n$")
        self.assertEqual(self.calls(), [("pay", "5")])

    def test_recover_reports_a_run_that_it_cannot_take_and_goes_on(self):
        self.configure_tools(turn(("echo", "1")))
        self.praxo("submit", "agent.json", "hi", "--options", '{"mcpHeaders": {"tools": {"key": "secret"}}}')
        self.praxo("submit", "agent.json", "hi")
        refused, done = self.json("recover", "agent.json", status=1)
        self.assertEqual((refused["error"]["code"], done["output"]), ("AGENT_INVALID_OPTIONS", "Done."))

    def test_submit_needs_a_store(self):
        self.configure(model=script())
        self.assertIn("store", self.praxo("submit", "agent.json", "hi", status=2).stderr)

    def test_sigterm_lets_the_running_tool_finish(self):
        self.configure_tools(turn(("hang", "1")), turn(("echo", "2")))
        self.stop_politely(self.hanging("run", "agent.json", "hi", "--run-id", "r"), signal.SIGTERM)
        self.assertEqual(self.calls(), [("hang", "1")])
        self.assertEqual([r["output"] for r in self.json("recover", "agent.json")], ["Done."])
        self.assertEqual(self.calls(), [("hang", "1"), ("echo", "2")])

    def test_ctrl_c_drains_a_recovery(self):
        self.configure_tools(turn(("hang", "1")))
        self.praxo("submit", "agent.json", "hi", "--run-id", "r")
        self.stop_politely(self.hanging("recover", "agent.json"), signal.SIGINT)
        self.assertEqual(self.praxo("resume", "agent.json", "r").stdout, "Done.")
        self.assertEqual(self.calls(), [("hang", "1")])

    def test_the_message_after_a_kill_in_a_call_is_told_of_that_call(self):
        self.configure_tools(turn(("hang", "x")))
        process = self.hanging("run", "agent.json", "hi", "--run-id", "r", "--session", "s")
        process.kill()
        process.wait(60)
        (self.folder / "release").touch()
        error = self.json("run", "agent.json", "hello?", "--session", "s", status=1)["error"]
        self.assertEqual((error["code"], error["runId"]), ("SESSION_BUSY", "r"))
        [listed] = self.json("pending", "agent.json")
        self.assertEqual([call | {"runId": "r"} for call in error["pending"]], [listed])
        self.assertEqual((listed["kind"], listed["name"]), ("outcome_unknown", "hang"))
        advice = self.praxo("run", "agent.json", "hello?", "--session", "s", status=1).stderr
        self.assertIn("praxo approve agent.json r", advice)
        self.praxo("approve", "agent.json", "r", "--result", '"it ran"', "--resume")
        self.assertEqual(len(self.calls()), 1)
        self.praxo("run", "agent.json", "hello?", "--session", "s")

    def test_the_message_after_a_kill_between_calls_goes_on(self):
        self.configure(model=self.chat_server([None], ["Here."]), store="sqlite:runs.db")
        self.praxo("submit", "agent.json", "hi", "--run-id", "r", "--session", "s")
        self.assertIn("is submitted", self.praxo("run", "agent.json", "hello?", "--session", "s", status=1).stderr)
        process = self.spawn("resume", "agent.json", "r")
        await_true(lambda: self.replies_left() == 1, "the model call")
        process.kill()
        process.wait(60)
        self.assertEqual(self.praxo("run", "agent.json", "hello?", "--session", "s").stdout, "Here.")
        self.assertEqual(self.journal("r")[-1]["error"]["code"], "RUN_ABANDONED")

    def test_on_postgres(self):
        unique = uuid.uuid4().hex
        self.configure_tools(turn(("pay", "5")), store=support.var("PRAXO_TEST_POSTGRES"), name=unique)
        run = ["agent.json", "r", "--tenant", unique]
        self.praxo("submit", "agent.json", "hi", "--run-id", *run[1:])
        self.assertEqual([r["status"] for r in self.json("recover", "agent.json")], ["paused"])
        self.praxo("reject", *run, "--resume", status=5)
        self.praxo("retry", *run, status=3)
        self.praxo("approve", "agent.json", "r-retry-1", *run[2:])
        self.assertEqual([r["output"] for r in self.json("recover", "agent.json")], ["Done."])
        self.assertEqual(self.json("sessions", "agent.json", *run[2:])[0]["messageCount"], 4)
