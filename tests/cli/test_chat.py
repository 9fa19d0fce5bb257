"""praxo chat, from a pipe and at a terminal."""

import json
import signal
import subprocess
import sys

from harness import PATIENCE, CommandTest, await_true, turn

import support

CTRL_C, CTRL_D = "\x03", "\x04"
STORES = ({}, {"store": "sqlite:runs.db"})


class ChatTest(CommandTest):
    def last_sent(self):
        return [message["content"] for message in self.requests[-1]["messages"]]

    def say(self, terminal, text):
        terminal.expect("> ")
        terminal.type(text)

    def test_each_line_of_a_pipe_is_a_turn_that_sees_the_last(self):
        long = "é" * 100_000
        for store in STORES:
            for encoding in ("utf-8", "utf-8-sig", "utf-16"):
                with self.subTest(store=store, encoding=encoding):
                    self.configure(model=self.chat_server(["A"], ["B"]), **store)
                    done = self.praxo("chat", "agent.json", stdin=f"a\r\n \r\n{long}".encode(encoding))
                    self.assertEqual(done.stdout, "A\nB\n")
                    self.assertEqual(self.last_sent(), ["a", "A", long])

    def test_a_program_gets_each_answer_before_it_writes_on(self):
        self.configure(model=self.chat_server(["A"], ["B"]))
        words = [self.program, "chat", "agent.json", "--json", "-q"]
        with subprocess.Popen(words, cwd=self.folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as chat:
            for answer in "AB":
                chat.stdin.write(b"a\n")
                self.assertEqual(json.loads(chat.stdout.readline())["output"], answer)
            chat.send_signal(signal.SIGTERM)
            self.assertEqual(chat.wait(PATIENCE), 143)

    def test_a_pipe_stops_at_a_failure(self):
        self.configure(model=self.chat_server(["A"], [False], ["C"]))
        done = self.praxo("chat", "agent.json", stdin=b"a\nb\nc\n", status=1)
        self.assertEqual((done.stdout, self.replies_left()), ("A\n", 1))
        self.assertIn("stopped at line 2", done.stderr)
        self.assertIn("line 2 is not UTF-8", self.praxo("chat", "agent.json", stdin=b"\nb\xff\n", status=2).stderr)
        unmarked = "a\n".encode("utf-16-le")
        self.assertIn("line 1 is not UTF-8", self.praxo("chat", "agent.json", stdin=unmarked, status=2).stderr)
        self.assertIn("a NUL byte", self.praxo("run", "agent.json", "-", stdin=unmarked, status=2).stderr)

    def test_a_pipe_is_told_that_a_paused_session_took_no_line(self):
        self.configure_tools(turn(("pay", "5")))
        self.praxo("run", "agent.json", "hi", "--session", "s", status=3)
        done = self.praxo("chat", "agent.json", "--session", "s", stdin=b"a\n", status=3)
        self.assertIn("No line was sent.", done.stderr)

    def test_a_stored_session_goes_on_and_a_file_is_sent_once(self):
        self.configure(model=self.chat_server(["A"], ["B"], ["C"]), store="sqlite:runs.db")
        (self.folder / "note.txt").write_text("the note")
        done = self.praxo("chat", "agent.json", "--tenant", "t", "--file", "note.txt", stdin=b"a\nb\n")
        [session] = [session["id"] for session in self.json("sessions", "agent.json", "--tenant", "t")]
        self.assertIn(f"praxo chat agent.json --session {session} --tenant t", done.stderr)
        self.praxo("chat", "agent.json", "--tenant", "t", "--session", session[:8], stdin=b"c\n")
        self.assertEqual(self.last_sent()[1:], ["A", "b", "B", "c"])
        self.assertEqual(str(self.last_sent()).count("the note"), 1)

    def test_a_line_of_a_pipe_approves_nothing_and_the_paused_turn_goes_on_later(self):
        self.configure_tools(turn(("pay", "1")))
        chat = ("chat", "agent.json", "--session", "s")
        for _ in range(2):
            self.assertIn("praxo approve", self.praxo(*chat, stdin=b"hi\ny\n", status=3).stderr)
        self.assertEqual(self.calls(), [])
        terminal = self.terminal(*chat)
        terminal.expect("[l]ater: ")
        terminal.type("y\n")
        terminal.expect("Done.")
        self.say(terminal, CTRL_D)
        self.assertEqual(terminal.finish(), 0, terminal.screen)
        self.assertEqual(self.calls(), [("pay", "1")])

    def test_a_terminal_goes_on_after_ctrl_c_and_after_a_failure(self):
        for store in STORES:
            with self.subTest(store):
                self.configure(model=self.chat_server(["A\x1b[2J"], ["So far", None], [False], ["D"]), **store)
                terminal = self.terminal("chat", "agent.json")
                self.say(terminal, "one\npasted\n")
                self.say(terminal, "two\n")
                terminal.expect("So far")
                terminal.type(CTRL_C)
                terminal.expect("AGENT_CANCELLED")
                self.say(terminal, "three\n")
                terminal.expect("praxo: MODEL_")
                self.say(terminal, "never sent" + CTRL_C)
                terminal.expect("Ctrl-C again")
                self.say(terminal, "four\n")
                terminal.expect("completed")
                self.say(terminal, CTRL_C)
                self.say(terminal, CTRL_C)
                self.assertEqual(terminal.finish(), 130, terminal.screen)
                self.assertEqual(self.last_sent()[:2], ["one\npasted", "A\x1b[2J"])
                self.assertEqual(self.last_sent()[-1], "four")
                self.assertNotIn("\x1b", terminal.screen)

    def test_a_slow_tool_is_named_and_its_server_outlives_ctrl_c(self):
        self.configure_tools(turn(("hang", "x")), turn(("pay", "1")), store=None)
        terminal = self.terminal("chat", "agent.json", term="xterm")
        self.say(terminal, "one\n")
        await_true(self.calls, "the call")
        terminal.expect("\rrunning hang... ")
        terminal.type(CTRL_C)
        terminal.expect("AGENT_CANCELLED")
        (self.folder / "release").touch()
        self.say(terminal, "two\n")
        terminal.expect("[n]o: ")
        terminal.type("y\n")
        terminal.expect("Done.")
        self.say(terminal, CTRL_D)
        self.assertEqual(terminal.finish(), 0, terminal.screen)
        self.assertEqual(self.calls()[-1], ("pay", "1"))
        self.assert_server_gone()

    def test_a_line_that_the_terminal_has_cut_is_not_sent(self):
        if sys.platform != "linux":
            support.skip("needs Linux's terminal")
        self.configure(model=self.chat_server(["A"]))
        terminal = self.terminal("chat", "agent.json")
        self.say(terminal, "x" * 5000 + "\n")
        terminal.expect("was not sent")
        self.say(terminal, CTRL_D)
        self.assertEqual((terminal.finish(), self.requests), (0, []))

    def test_a_turn_that_a_crash_cut_off_is_finished_first(self):
        self.configure(model=self.chat_server(["So far", None], ["A"], ["B"]), store="sqlite:runs.db")
        terminal = self.terminal("chat", "agent.json", "--session", "s")
        self.say(terminal, "a\n")
        terminal.expect("So far")
        chat = ("chat", "agent.json", "--session", "s")
        self.assertIn("RUN_BUSY", self.praxo(*chat, stdin=b"b\n", status=1).stderr)
        terminal.process.kill()
        terminal.finish()
        self.assertEqual(self.praxo(*chat, stdin=b"b\n").stdout, "A\nB\n")
        self.assertEqual(self.last_sent(), ["a", "A", "b"])

    def test_ctrl_c_at_a_question_leaves_a_stored_turn_paused(self):
        self.configure_tools(turn(("pay", "1")))
        terminal = self.terminal("chat", "agent.json")
        self.say(terminal, "a\n")
        terminal.expect("[l]ater: ")
        terminal.type(CTRL_C)
        self.assertEqual(terminal.finish(), 130, terminal.screen)
        self.assertIn("To chat on: ", terminal.screen)
        self.assertEqual((len(self.json("pending", "agent.json")), self.calls()), (1, []))
