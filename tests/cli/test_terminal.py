import json

from harness import CommandTest, await_true, script, turn

CTRL_C, CTRL_D = "\x03", "\x04"
STEERING = "\x1b\r\x08\x07\x9b\u202e\u2066\u2028"


class ApprovalTest(CommandTest):
    def test_each_call_is_decided_with_or_without_a_store(self):
        for store in (None, "sqlite:runs.db"):
            with self.subTest(store):
                (self.folder / "calls").unlink(missing_ok=True)
                self.configure_tools(turn(("pay", "1"), ("pay", "2")), store=store, onToolError="report")
                terminal = self.terminal("run", "agent.json", "hi")
                terminal.expect('Decide on: pay {"text":"1"} (money: it costs)')
                for answer in ("\n", "yes but less\n", "y\n", "No, too much\n"):
                    terminal.expect("[n]o")
                    terminal.type(answer)
                self.assertEqual(terminal.finish(), 0, terminal.screen)
                self.assertIn("rejected: too much", terminal.screen)
                self.assertEqual(terminal.screen.count("Answer y alone"), 1)
                self.assertEqual(terminal.screen.count("Done.\n"), 1)
                self.assertEqual(self.calls(), [("pay", "1")])

    def test_what_was_typed_ahead_approves_nothing(self):
        self.configure_tools(turn(("hang", "x")), turn(("pay", "1")))
        terminal = self.terminal("run", "agent.json", "hi")
        terminal.type("y\ny\n")
        terminal.expect("y\r\ny\r\n")
        (self.folder / "release").touch()
        terminal.expect("[l]ater: ")
        terminal.type("later\n")
        self.assertEqual(terminal.finish(), 3, terminal.screen)
        self.assertEqual(self.calls(), [("hang", "x")])

    def test_leaving_the_question_runs_nothing(self):
        stored = "sqlite:runs.db"
        for store, key, status in [(None, CTRL_C, 130), (None, CTRL_D, 1), (stored, CTRL_C, 130), (stored, CTRL_D, 3)]:
            with self.subTest(store=store, key=key):
                self.configure_tools(turn(("pay", "1")), store=store, onToolError="report")
                terminal = self.terminal("run", "agent.json", "hi")
                terminal.expect("[n]o")
                terminal.type(key)
                self.assertEqual(terminal.finish(), status, terminal.screen)
                self.assertEqual(self.calls(), [])
                self.assert_server_gone()
        self.assertEqual(len(self.json("pending", "agent.json")), 2)

    def test_no_ask_pauses_and_resume_asks(self):
        self.configure_tools(turn(("pay", "1")))
        self.assertEqual(self.terminal("run", "agent.json", "hi", "--run-id", "r", "--no-ask").finish(), 3)
        terminal = self.terminal("resume", "agent.json", "r", "--by", "Ada")
        terminal.expect("[l]ater: ")
        terminal.type("Y\n")
        self.assertEqual(terminal.finish(), 0, terminal.screen)
        self.assertIn("by Ada", self.praxo("show", "agent.json", "r").stdout)

    def test_a_question_lapses_with_the_runs_time(self):
        self.configure_tools(turn(("pay", "1")), store=None, timeoutMs=1000)
        terminal = self.terminal("run", "agent.json", "hi")
        self.assertEqual(terminal.finish(), 1)
        self.assertIn("AGENT_TIMEOUT", terminal.screen)


class StreamTest(CommandTest):
    def test_text_shows_as_it_arrives_and_ctrl_c_ends_the_run(self):
        self.configure(model=self.chat_server(["So far", None]), store="sqlite:runs.db")
        terminal = self.terminal("run", "agent.json", "hi")
        terminal.expect("So far")
        terminal.type(CTRL_C)
        self.assertEqual(terminal.finish(), 130)
        self.assertIn("AGENT_CANCELLED", terminal.screen)
        self.assertEqual([run["status"] for run in self.json("runs", "agent.json")], ["failed"])

    def test_ctrl_c_in_a_tool_leaves_no_process(self):
        self.configure_tools(turn(("hang", "x")))
        terminal = self.terminal("run", "agent.json", "hi")
        await_true(self.calls, "the call")
        terminal.type(CTRL_C)
        self.assertEqual(terminal.finish(), 130)
        self.assert_server_gone()

    def test_a_drained_run_is_not_said_to_have_failed(self):
        self.configure(model=self.chat_server(["Well", None]), store="sqlite:runs.db")
        terminal = self.terminal("run", "agent.json", "hi")
        terminal.expect("Well")
        terminal.process.terminate()
        self.assertEqual(terminal.finish(), 143)
        self.assertIn("stopped after 0 steps", terminal.screen)

    def test_discarded_text_is_marked(self):
        self.configure(model=self.chat_server(["Wrong", False]), fallbacks=[script(answer="Right")])
        terminal = self.terminal("run", "agent.json", "hi")
        self.assertEqual(terminal.finish(), 0)
        self.assertRegex(terminal.screen, r"(?s)^Wrong\n.*\(the text above was discarded\)\n.*Right\ncompleted")

    def test_no_text_can_steer_the_terminal(self):
        hostile = f"a{STEERING}z"
        arguments = hostile + "\u200b\U000e0041\n" + "x" * 500 + "END"
        model = script(turn(("echo", hostile), ("pay", arguments)), answer=hostile + "\n\tشب\u200cها")
        self.configure_tools(model=model)
        terminal = self.terminal("run", "agent.json", hostile, "--run-id", "r", "--no-ask")
        self.assertEqual(terminal.finish(), 3)
        screens = [terminal.screen]
        for words in [
            ("pending", "agent.json"),
            ("pending", "agent.json", "--json"),
            ("approve", "agent.json", "r", "--by", hostile, "--reason", hostile),
            ("resume", "agent.json", "r"),
            ("show", "agent.json", "r"),
            ("show", "agent.json", "r", "--json"),
            ("check", hostile),
        ]:
            terminal = self.terminal(*words)
            terminal.finish()
            screens.append(terminal.screen)
        for screen in screens:
            self.assertIn(r"\u202e", screen)
            self.assertEqual(set(screen) & set(STEERING), set(), screen)
        shown = screens[1][screens[1].index("{") : screens[1].rindex("}") + 1]
        self.assertTrue(shown.isascii())
        self.assertEqual(json.loads(shown), {"text": arguments})
        self.assertIn("z\n\tشب\u200cها\n", screens[4])
