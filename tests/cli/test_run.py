import os
import re
import subprocess
import threading

from harness import CommandTest, script, turn

import support


class UsageTest(CommandTest):
    def test_every_command_has_help_and_is_in_the_manual(self):
        names = re.findall(r"^  ([a-z]+) [A-Z]", self.praxo("--help").stdout, re.M)
        self.assertEqual(len(names), 23)
        manual = (support.ROOT / "docs/cli.md").read_text(encoding="utf-8")
        for name in names:
            text = self.praxo("help", name).stdout
            self.assertIn(f"Usage: praxo {name} ", text)
            self.assertIn(f"praxo {name} ", manual)
            for flag in re.findall(r"--[a-z-]+", text):
                self.assertIn(flag, manual)

    def test_the_version_is_the_librarys(self):
        version = self.praxo("--version").stdout.split()[1]
        self.assertIn(f'#define PRAXO_VERSION "{version}"', (support.ROOT / "include/praxo.h").read_text("utf-8"))

    def test_bad_command_lines_say_what_is_wrong(self):
        self.configure(model=script())
        for words, want in [
            ([], "Usage"),
            (["walk"], 'no command "walk"'),
            (["run", "agent.json"], "usage: praxo run CONFIG PROMPT"),
            (["run", "agent.json", "two", "words"], "quotes"),
            (["run", "agent.json", "hi", "--all"], "--all"),
            (["run", "agent.json", " "], "the prompt is empty"),
            (["run", "agent.json", "hi", "--session", "s"], 'no "store"'),
            (["run", "agent.json", "hi", "--options", '{"maxstep": 1}'], '"maxSteps"'),
            (["run", "sqlite:runs.db", "hi"], "config file"),
            (["run", "absent.json", "hi"], "absent.json"),
            (["runs", "agent.json", "--status", "done"], "--status"),
        ]:
            with self.subTest(words):
                self.assertIn(want, self.praxo(*words, status=2).stderr)
        self.assertEqual(self.json("check", "absent.json", status=2)["error"]["code"], "INVALID_ARGUMENT")


class RunTest(CommandTest):
    def test_a_pipe_gets_the_exact_answer_and_nothing_else(self):
        answer = "a\x1b[2Jb\r\n\u202e\x00 "
        self.configure_tools(model=script(turn(("echo", "hello")) | {"content": "Let me see."}, answer=answer))
        done = self.praxo("run", "agent.json", "hi")
        self.assertEqual(done.stdout, answer)
        self.assertIn('allow  echo (rules[0])\ncall   echo {"text":"hello"}\nresult echo "hello"\n', done.stderr)
        self.assertIn("completed after 2 steps; 7 tokens in, 2 out", done.stderr)
        self.assert_server_gone()
        self.assertEqual(self.praxo("run", "agent.json", "hi", "-q").stderr, "")
        self.assertEqual(self.json("run", "agent.json", "hi")["output"], answer)

    def test_discarded_text_stays_out_of_a_file(self):
        self.configure(model=self.chat_server(["Wrong", False]), fallbacks=[script(answer="Right")])
        with open(self.folder / "answer", "w+") as answer:
            command = [self.program, "run", "agent.json", "hi"]
            subprocess.run(command, cwd=self.folder, stdout=answer, stderr=subprocess.DEVNULL, check=True)
        self.assertEqual((self.folder / "answer").read_text(), "Right")

    def test_a_pipe_gets_the_answer_as_it_arrives_and_never_a_wrong_one_unsaid(self):
        for rest, fallback, output, status in [
            (" two", "", b" two", 0),
            (False, "One more", b" more", 0),
            (False, "Other", b"\nOther", 1),
        ]:
            seen = threading.Event()
            self.configure(model=self.chat_server(["One", seen, rest]), fallbacks=[script(answer=fallback)])
            command = [self.program, "run", "agent.json", "hi", "-q"]
            with subprocess.Popen(command, cwd=self.folder, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as run:
                self.assertEqual(run.stdout.read(3), b"One")
                seen.set()
                self.assertEqual((run.stdout.read(), run.wait()), (output, status))

    def test_the_prompt_can_come_from_standard_input(self):
        self.configure(model=script(), store="sqlite:runs.db")
        for encoding in ("utf-8", "utf-8-sig", "utf-16"):
            self.praxo("run", "agent.json", "-", "--run-id", encoding, stdin="Grüße\n".encode(encoding))
            self.assertEqual(self.journal(encoding)[0]["message"]["content"], "Grüße\n")
        self.assertIn("not UTF-8", self.praxo("run", "agent.json", "-", stdin=b"\xfc", status=2).stderr)

    def test_a_session_goes_on_within_its_tenant(self):
        self.configure(model=script(), store="sqlite:runs.db")
        for tenant in ("a", "a", "b"):
            self.praxo("run", "agent.json", "hi", "--session", "s", "--tenant", tenant)
        for tenant, counts in {"a": [4], "b": [2], "": []}.items():
            listed = self.json("sessions", "agent.json", "--tenant", tenant)
            self.assertEqual([session["messageCount"] for session in listed], counts)
        listed = self.praxo("runs", "sqlite:runs.db", "--tenant", "a", "--limit", "1")
        self.assertEqual(len(listed.stdout.splitlines()), 2)
        self.assertIn("There are more", listed.stderr)

    def test_a_run_id_runs_once(self):
        self.configure_tools(turn(("echo", "x")))
        for _ in range(2):
            self.assertEqual(self.praxo("run", "agent.json", "hi", "--run-id", "r").stdout, "Done.")
        self.assertEqual(self.calls(), [("echo", "x")])

    def test_options_reach_the_rules_and_a_denial_has_its_status(self):
        policy = {"rules": [{"effect": "allow", "when": "attributes.role == 'admin'"}]}
        self.configure_tools(turn(("echo", "x")), policy=policy)
        done = self.praxo("run", "agent.json", "hi", "--options", '{"attributes": {"role": "guest"}}', status=5)
        self.assertIn("AGENT_POLICY_DENIED", done.stderr)
        self.assertEqual((done.stdout, self.calls()), ("", []))
        self.praxo("run", "agent.json", "hi", "--options", '{"attributes": {"role": "admin"}}')

    def test_a_failed_run_gives_its_code(self):
        self.configure_tools(turn(("echo", "x")), maxSteps=1)
        self.assertEqual(self.json("run", "agent.json", "hi", status=1)["error"]["code"], "AGENT_MAX_STEPS")

    def test_a_pipe_is_never_asked_for_approval(self):
        self.configure_tools(turn(("pay", "x")), store=None)
        self.assertIn("give the config a store", self.praxo("run", "agent.json", "hi", stdin=b"y\n", status=5).stderr)
        self.assertEqual(self.calls(), [])

    def test_an_answer_that_cannot_be_written_is_no_success(self):
        self.configure_tools(turn(("echo", "x")))
        reader, writer = os.pipe()
        os.close(reader)
        self.addCleanup(os.close, writer)
        command = [self.program, "run", "agent.json", "hi", "-q"]
        self.assertEqual(subprocess.run(command, cwd=self.folder, stdout=writer, timeout=60).returncode, 141)
        self.assert_server_gone()
