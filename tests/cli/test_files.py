import base64

from harness import CommandTest, script


class FilesTest(CommandTest):
    def test_paths_start_at_the_users_directory(self):
        self.configure(model=script(), store="sqlite:runs.db")
        here = self.folder / "here"
        here.mkdir()
        (here / "a, b.csv").write_text("é;1\r\n", encoding="utf-16", newline="")
        (here / "bill.pdf").write_bytes(b"%PDF-1.4\n" + bytes(2000))
        flags = ["--file", "a, b.csv", "-f", "bill.pdf", "-f", "https://example.com/a.png"]
        for command in ("run", "submit"):
            self.praxo(command, "../agent.json", "Read.", "--run-id", command, *flags, cwd=here)
            table, bill, link = self.journal(command)[0]["message"]["contentBlocks"]
            self.assertEqual((table["name"], base64.b64decode(table["data"]).decode()), ("a, b.csv", "é;1\r\n"))
            self.assertEqual((bill["mimeType"], len(bill["sha256"])), ("application/pdf", 64))
            self.assertEqual(link["image_url"], "https://example.com/a.png")
        self.assertIn("bill.pdf", self.praxo("show", "agent.json", "run").stdout)

    def test_a_missing_file_is_named(self):
        self.configure(model=script())
        self.assertIn("absent.pdf", self.praxo("run", "agent.json", "Read.", "-f", "absent.pdf", status=2).stderr)
