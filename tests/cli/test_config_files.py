import json

from harness import SERVER, CommandTest, script, turn

SAVED = """// An agent.
{
  /* offline,
     für Tests */
  "model": {"provider": "script", "responses": [{"content": "Grüße // 😀"},],},
  "maxSteps": 3,
} // the end"""


class ConfigFileTest(CommandTest):
    def save(self, text, encoding="utf-8"):
        (self.folder / "agent.json").write_bytes(text.encode(encoding))

    def test_files_as_editors_save_them(self):
        for encoding, mark in [("utf-8", ""), ("utf-8", "\ufeff"), ("utf-16-le", "\ufeff"), ("utf-16-be", "\ufeff")]:
            for newline in ("\n", "\r\n"):
                with self.subTest(encoding=encoding, mark=mark, newline=newline):
                    text = mark + SAVED.replace("\n", newline)
                    self.save(text, encoding)
                    self.assertEqual(self.praxo("run", "agent.json", "hi").stdout, "Grüße // 😀")
                    self.save(text.replace("maxSteps", "max_steps"), encoding)
                    want = 'agent.json: line 6: max_steps is an unknown key; the nearest known one is "maxSteps"'
                    self.assertIn(want, self.praxo("check", "agent.json", status=2).stderr)

    def test_a_mistake_says_nothing_of_python(self):
        self.configure(maxStep=1)
        self.assertIn('one is "maxSteps"\n', self.praxo("check", "agent.json", status=2).stderr)

    def test_a_mistake_gives_its_line_and_no_secret(self):
        for text, want in [
            ('{\n"model": {"provider": "openai",\n"apiKey": sk-SECRET}}', "line 3"),
            ('{\n"model": {"provider": "openai",\n"apiKey": ["sk-SECRET"]}}', "line 3: model.apiKey must be a string"),
            ('{\n"store": "sqlite:C:\\SECRET\\runs.db"}', "line 2"),
            ('{\n"store": "mysql://me:SECRET@db"}', "store: the URL"),
            ('{"pii": true\n"memory": true}', "line 2"),
            ('{"pii": true,\n\n"pii": false}', "line 3: pii is given twice"),
            ('{"policy": {"rules": [\n{"effect": "ask"},\n{"tool": "x"}]}}', "line 3: policy.rules[1] needs"),
            ('{"policy": {"rules": [{"effect": "ask", "when": "args.a >"}]}}', "rules[0]"),
            ("{\n“pii”: true}", "line 2"),
            ("[]", "line 1: must be an object"),
            ("{}", 'no "model"'),
            ("", "agent.json: the file is empty"),
            ("[" * 5_000_000, "JSON_CAPACITY"),
        ]:
            with self.subTest(text[:60]):
                self.save(text)
                message = self.praxo("check", "agent.json", status=2).stderr
                self.assertIn(want, message)
                self.assertNotIn("SECRET", message)

    def test_another_encoding_is_refused_not_misread(self):
        self.save('{\n"systemPrompt": "Grüße"}', "cp1252")
        self.assertRegex(self.praxo("run", "agent.json", "hi", status=2).stderr, "agent.json.*line 2")

    def test_relative_paths_start_at_the_files_folder(self):
        notes = self.folder / "notes"
        notes.mkdir()
        (self.folder / "elsewhere").mkdir()
        policy = {
            "grants": [{"root": "notes", "access": "write"}],
            "rules": [{"effect": "allow", "when": "granted(args.text, 'write')"}],
        }
        servers = {"tools": SERVER | {"cwd": "notes"}}
        self.configure_tools(turn(("echo", str(notes / "a"))), policy=policy, mcpServers=servers)
        self.praxo("run", "../agent.json", "hi", cwd=self.folder / "elsewhere")
        self.assertTrue((notes / "calls").exists())
        self.assertEqual(len(self.json("runs", "sqlite:runs.db")), 1)
        self.assertEqual(list((self.folder / "elsewhere").iterdir()), [])

    def test_a_config_can_come_through_a_pipe(self):
        config = json.dumps({"model": script(), "store": "sqlite:runs.db"}).encode()
        self.assertEqual(self.praxo("run", "/dev/stdin", "hi", stdin=config).stdout, "Done.")
        self.assertTrue((self.folder / "runs.db").exists())

    def test_check_starts_and_creates_nothing_unless_asked(self):
        self.configure_tools()
        self.assertEqual(self.praxo("check", "agent.json").stdout, "agent.json: ok\n")
        self.assertEqual([path.name for path in self.folder.iterdir()], ["agent.json"])
        self.assertCountEqual(self.json("check", "agent.json", "--connect")["tools"], ["echo", "pay", "hang"])
        self.assert_server_gone()
        servers = json.loads((self.folder / "agent.json").read_text())["mcpServers"]
        self.configure_tools(subagents={"desk": {"mcpServers": servers}})
        pins = self.json("check", "agent.json", "--connect")["pins"]
        self.assertEqual(pins["desk/tools"], pins["tools"])
        self.configure_tools(mcpServers={"broken": {"command": "./absent"}})
        self.assertIn("broken", self.praxo("check", "agent.json", "--connect", status=1).stderr)
