from pathlib import Path

from harness import CommandTest, script

import support


class FilesystemTest(CommandTest):
    def test_an_agent_with_no_code_is_governed_on_real_files(self):
        server = Path(support.var("PRAXO_TEST_NPM")) / "node_modules/@modelcontextprotocol/server-filesystem"
        notes = self.folder / "notes"
        (notes / "drafts").mkdir(parents=True)
        original, draft = notes / "plan.txt", notes / "drafts/plan.txt"
        original.write_text("Sail at dawn.")

        def call(name, path, **arguments):
            return {"toolCalls": [{"id": "c", "name": name, "arguments": {"path": str(path), **arguments}}]}

        self.configure(
            model=script(
                call("read_text_file", original),
                call("write_file", notes / "drafts/../plan.txt", content="Stay."),
                call("write_file", draft, content="Sail at noon."),
            ),
            mcpServers={"files": {"command": support.program("node"), "args": [f"{server}/dist/index.js", "notes"]}},
            policy={
                "grants": [{"root": "notes", "access": "read"}, {"root": "notes/drafts", "access": "readwrite"}],
                "rules": [
                    {"effect": "allow", "tool": "read_*", "when": "granted(args.path, 'read')"},
                    {"effect": "ask", "tool": "write_file"},
                    {"name": "drafts", "effect": "deny", "tool": "write_file", "when": "!granted(args.path, 'write')"},
                ],
            },
            onToolError="report",
            store="sqlite:runs.db",
        )
        first = self.praxo("run", "agent.json", "Revise the plan.", "--run-id", "r", status=3)
        self.assertIn("Sail at dawn.", first.stderr)
        self.assertRegex(first.stderr, r"deny +write_file .*\(drafts\)")
        self.assertFalse(draft.exists())

        self.praxo("approve", "../agent.json", "r", cwd=notes)
        self.assertEqual(self.praxo("resume", "../agent.json", "r", cwd=notes).stdout, "Done.")
        self.assertEqual((original.read_text(), draft.read_text()), ("Sail at dawn.", "Sail at noon."))
        self.praxo("verify", "agent.json", "r")
        self.praxo("replay", "agent.json", "r")
