import contextlib
import getpass
import shlex
import signal
import sqlite3
import time
import uuid

from harness import ASK_TO_PAY, SERVER, CommandTest, await_true, script, turn

import support


class DecisionTest(CommandTest):
    def pause(self, *texts, **config):
        self.configure_tools(turn(*[("pay", text) for text in texts]), **config)
        result = self.json("run", "agent.json", "hi", "--run-id", "r", "--session", "s", status=3)
        return [call["id"] for call in result["pending"]]

    def test_approve_records_and_resume_runs(self):
        [pending] = self.pause("5")
        self.assertIn(f'{pending}  pay {{"text":"5"}} (money: it costs)', self.praxo("pending", "agent.json").stdout)
        self.assertEqual([(p["runId"], p["id"]) for p in self.json("pending", "sqlite:runs.db")], [("r", pending)])
        self.assertIn("praxo resume agent.json r", self.praxo("approve", "agent.json", "r", "--reason", "ok").stderr)
        self.assertEqual((self.calls(), self.json("pending", "agent.json", "r")), ([], []))
        self.assertIn("paused (decided)", self.praxo("runs", "agent.json").stdout)
        self.assertIn("awaits a decision", self.praxo("reject", "agent.json", "r", status=2).stderr)
        for _ in range(2):
            self.assertEqual(self.praxo("resume", "agent.json", "r").stdout, "Done.")
        self.assertEqual(self.calls(), [("pay", "5")])
        self.assertIn("RUN_FINISHED", self.praxo("approve", "agent.json", "r", status=1).stderr)
        [approval] = [record for record in self.journal("r") if record["kind"] == "approval"]
        self.assertEqual((approval["by"], approval["reason"]), (getpass.getuser(), "ok"))
        timeline = self.praxo("show", "agent.json", "r").stdout.splitlines()[1:]
        want = "prompt model ask pending pause approve resume ask call result model answer".split()
        self.assertEqual([line.split()[2] for line in timeline], want)

    def test_the_suggested_commands_work_as_printed(self):
        self.configure_tools(turn(("pay", "5")))
        advice = self.praxo("run", "agent.json", "hi", "--run-id=-it's $1", "--tenant", "a b", status=3).stderr
        approve, _, resume = [shlex.split(line.split(": ", 1)[1])[1:] for line in advice.splitlines()[-3:]]
        self.praxo(*approve)
        self.assertEqual(self.praxo(*resume).stdout, "Done.")

    def test_several_calls_are_named_or_all(self):
        first, second, third, _, _ = self.pause("1", "2", "3", "4", "5", onToolError="report")
        for words in ([], [first, "--all"], [first, "nobody"], ["--all", "--result", "1"], [first, "--arguments", ""]):
            self.praxo("approve", "agent.json", "r", *words, status=2)
        self.praxo("approve", "agent.json", "r", first, "--retry", "--result", "1", status=2)
        self.praxo("approve", "agent.json", "r", first, "--arguments", '{\n"text": "0"}', "--by", "Ada")
        self.praxo("approve", "sqlite:runs.db", "r", second, "--result", '"paid in cash"')
        self.assertEqual(len(self.json("reject", "agent.json", "r", third, "--reason", "too much")["pending"]), 2)
        self.assertEqual(self.praxo("approve", "agent.json", "r", "--all", "--resume").stdout, "Done.")
        self.assertCountEqual(self.calls(), [("pay", "0"), ("pay", "4"), ("pay", "5")])
        results = {r["call"]: r["message"]["content"] for r in self.journal("r") if r["kind"] == "result"}
        self.assertEqual(results[2], '"paid in cash"')
        self.assertIn("too much", results[3])
        self.assertIn('pay {"text":"0"} by Ada', self.praxo("show", "agent.json", "r").stdout)

    def test_an_edit_that_does_not_fit_leaves_the_run_waiting(self):
        self.pause("5")
        self.praxo("approve", "agent.json", "r", "--arguments", '{"text": 1}', "--resume", status=2)
        self.assertIn("AGENT_APPROVAL_DENIED", self.praxo("reject", "agent.json", "r", "--resume", status=5).stderr)
        self.assertEqual(self.calls(), [])

    def test_abandon_frees_the_session(self):
        self.pause("5")
        self.assertIn("SESSION_BUSY", self.praxo("run", "agent.json", "hi", "--session", "s", status=1).stderr)
        self.assertIn("RUN_NOT_FOUND", self.praxo("abandon", "agent.json", "r", "--tenant", "other", status=1).stderr)
        self.praxo("abandon", "agent.json", "r", "--reason", "stale")
        self.assertIn("RUN_ABANDONED: stale", self.praxo("show", "agent.json", "r").stdout)
        self.praxo("run", "agent.json", "hi", "--session", "s", status=3)

    def test_an_expired_run_takes_no_approval(self):
        self.pause("5", approvalTtlMs=1)
        time.sleep(0.01)
        self.assertEqual(self.json("pending", "agent.json"), [])
        self.assertIn("RUN_EXPIRED", self.praxo("approve", "agent.json", "r", status=1).stderr)

    def test_a_subagents_call_waits_too(self):
        clerk = {"model": script(turn(("pay", "5")), answer="Paid."), "mcpServers": {"tools": SERVER}}
        handover = {"toolCalls": [{"id": "c", "name": "clerk", "arguments": {"prompt": "Pay."}}]}
        self.configure(model=script(handover), subagents={"clerk": clerk}, policy=ASK_TO_PAY, store="sqlite:runs.db")
        self.praxo("run", "agent.json", "hi", "--run-id", "r", status=3)
        self.assertEqual(self.praxo("approve", "agent.json", "r", "--resume").stdout, "Done.")
        self.assertEqual(self.calls(), [("pay", "5")])
        self.assert_server_gone()

    def test_a_call_that_was_cut_off_runs_again_only_when_asked(self):
        self.configure_tools(turn(("hang", "x")))
        process = self.spawn("run", "agent.json", "hi", "--run-id", "r", "--grace", "0")
        await_true(self.calls, "the call")
        self.assertIn("RUN_BUSY", self.praxo("resume", "agent.json", "r", status=1).stderr)
        process.send_signal(signal.SIGTERM)
        self.assertEqual(process.wait(60), 143)
        self.assert_server_gone()
        (self.folder / "release").touch()
        self.assertIn("running (ownerless)", self.praxo("runs", "agent.json").stdout)
        self.assertIn("outcome unknown", self.praxo("resume", "agent.json", "r", status=3).stderr)
        self.assertIn("--retry", self.praxo("approve", "agent.json", "r", status=2).stderr)
        self.assertEqual(len(self.calls()), 1)
        self.assertEqual(self.praxo("approve", "agent.json", "r", "--retry", "--resume").stdout, "Done.")
        self.assertEqual(len(self.calls()), 2)

    def test_on_postgres(self):
        url, tenant = support.var("PRAXO_TEST_POSTGRES"), ["--tenant", uuid.uuid4().hex]
        self.configure_tools(turn(("pay", "5")), store=url)
        self.praxo("run", "agent.json", "hi", "--run-id", "r", *tenant, status=3)
        self.assertNotIn(url, self.praxo("approve", url, "r", *tenant).stderr)
        self.assertEqual(self.praxo("resume", "agent.json", "r", *tenant).stdout, "Done.")


class AuditTest(CommandTest):
    def test_verify_finds_a_change_a_cut_and_another_key(self):
        self.configure_tools(turn(("echo", "hello")), store={"url": "sqlite:runs.db", "keyEnv": "CHAIN"})
        env = {"CHAIN": "k1"}
        self.assertIn("keyEnv", self.praxo("run", "agent.json", "hi", status=2).stderr)
        head = self.json("run", "agent.json", "hi", "--run-id", "r", env=env)["head"]
        self.assertEqual(self.json("verify", "agent.json", "r", "--head", head, env=env)["head"], head)
        self.praxo("verify", "sqlite:runs.db", "r", "--key-env", "CHAIN", env=env)
        self.praxo("verify", "agent.json", "r", env={"CHAIN": "k2"}, status=4)
        with contextlib.closing(sqlite3.connect(self.folder / "runs.db", isolation_level=None)) as db:
            db.execute("DELETE FROM praxo_journal WHERE seq > 5")
            self.praxo("verify", "agent.json", "r", "--head", head, env=env, status=4)
            db.execute("UPDATE praxo_journal SET record = CAST(replace(record, 'hello', 'jello') AS BLOB)")
        for command in ("verify", "show"):
            self.assertIn("record 2", self.praxo(command, "agent.json", "r", env=env, status=4).stderr)

    def test_replay_says_what_new_rules_would_stop(self):
        self.configure_tools(turn(("echo", "a"), ("echo", "b")))
        self.praxo("run", "agent.json", "hi", "--run-id", "r")
        self.assertIn("same", self.praxo("replay", "agent.json", "r").stdout)
        rules = [{"effect": "allow"}, {"name": "no-b", "effect": "deny", "when": "args.text == 'b'"}]
        self.configure("strict.json", policy={"rules": rules}, store="sqlite:runs.db")
        report = self.praxo("replay", "strict.json", "r", status=4).stdout
        self.assertIn('would deny in step 1: echo {"text":"b"} (no-b)', report)
        self.assertEqual(len(self.json("replay", "strict.json", "r", status=4)["stopped"]), 1)
        self.assertEqual(len(self.calls()), 2)

    def test_no_store_is_created_by_looking(self):
        self.configure_tools()
        self.praxo("runs", "sqlite:runs.db", status=1)
        for command in ("show", "resume", "replay", "approve"):
            self.assertIn("runs.db", self.praxo(command, "agent.json", "r", status=1).stderr)
        self.assertFalse((self.folder / "runs.db").exists())
        self.praxo("run", "agent.json", "hi")
        self.assertIn("put sqlite: before", self.praxo("runs", "runs.db", status=2).stderr)
