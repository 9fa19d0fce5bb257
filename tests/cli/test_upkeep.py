"""tenants, usage, prune and backup."""

import sqlite3
from contextlib import closing

from harness import PATIENCE, CommandTest, await_true, script, turn


class UpkeepTest(CommandTest):
    def run_ids(self, *words, store="agent.json"):
        return [run["runId"] for run in self.json("runs", store, *words)]

    def table(self, *words):
        return [line.split() for line in self.praxo(*words).stdout.splitlines()[1:]]

    def test_tenants_and_usage(self):
        self.configure(model=script() | {"price": {"input": 1000, "output": 2000}}, store="sqlite:runs.db")
        for tenant, session in (("", "a"), ("", "a"), ("", "b\u202e"), ("x\u202e", "a")):
            self.praxo("run", "agent.json", "hi", "--tenant", tenant, "--session", session)
        self.assertEqual(self.json("tenants", "agent.json"), ["", "x\u202e"])
        self.assertEqual(self.table("tenants", "agent.json"), [["''"], [r"'x\u202e'"]])
        self.assertEqual(
            self.table("usage", "agent.json", "--by", "session", "--since", "yesterday"),
            [row.split() for row in ("a 2 14 0 4 0.022", r"b\u202e 1 7 0 2 0.011", "(total) 3 21 0 6 0.033")],
        )
        [row] = self.json("usage", "agent.json", "--tenant", "x\u202e")
        self.assertEqual((row["calls"], row["usage"]["cost"]), (1, 0.011))
        self.assertRegex(self.json("usage", "agent.json", "--by", "day")[0]["key"], r"^\d{4}-\d\d-\d\d$")
        self.assertEqual(self.json("usage", "agent.json", "--since", "2999-01-01"), [])
        for words in (["--by", "tool"], ["--since", "soon"], ["--since", ""]):
            self.assertIn(words[0], self.praxo("usage", "agent.json", *words, status=2).stderr)

    def test_prune_needs_a_yes_and_spares_what_is_unfinished(self):
        self.configure(model=script(), store="sqlite:runs.db")
        self.praxo("run", "agent.json", "hi", "--run-id", "done")
        self.praxo("run", "agent.json", "hi", "--run-id", "theirs", "--tenant", "t")
        self.praxo("submit", "agent.json", "hi", "--run-id", "waiting")
        prune = ("prune", "agent.json", "--before", "2999-01-01")
        self.assertIn("--yes", self.praxo(*prune, stdin=b"y\n", status=2).stderr)
        self.assertIn("--before", self.praxo("prune", "agent.json", "--yes", status=2).stderr)
        self.assertEqual(self.json("prune", "agent.json", "--before", "30d", "--yes"), {"runs": 0, "sessions": 0})
        for answer, status in (("\n", 1), ("\x04", 1), ("y\n", 0)):
            self.assertEqual(self.run_ids(), ["waiting", "done"])
            terminal = self.terminal(*prune)
            terminal.expect("before 2999-01-01 00:00:00Z")
            terminal.type(answer)
            self.assertEqual(terminal.finish(), status, terminal.screen)
        self.assertIn("Deleted 1 run and 1 session", terminal.screen)
        self.assertEqual(self.run_ids(), ["waiting"])
        self.assertEqual(self.json(*prune, "--yes", "--tenant", "t"), {"runs": 1, "sessions": 1})
        for tenant in "tu":
            self.praxo("run", "agent.json", "hi", "--tenant", tenant)
        self.praxo(*prune, "--yes", "--all-tenants", "--tenant", "t", status=2)
        self.assertEqual(self.json(*prune, "--yes", "--all-tenants"), {"runs": 2, "sessions": 2})

    def test_a_backup_goes_where_the_command_was_given(self):
        self.configure_tools(turn(("pay", "5")))
        self.praxo("run", "agent.json", "hi", "--run-id", "r", status=3)
        (here := self.folder / "here").mkdir()
        self.assertTrue((here / "copy.db").samefile(self.json("backup", "../agent.json", "copy.db", cwd=here)["path"]))
        self.assertEqual(self.run_ids(store="sqlite:here/copy.db"), ["r"])
        self.assertIn("does not exist yet", self.praxo("backup", "agent.json", "here/copy.db", status=2).stderr)
        for path in ("sqlite:copy.db", "-"):
            self.assertIn("name of a new file", self.praxo("backup", "agent.json", path, status=2).stderr)
        self.assertIn("PATH is missing", self.praxo("backup", "agent.json", status=2).stderr)
        self.assertIn("nowhere: ", self.praxo("backup", "agent.json", "nowhere/copy.db", status=1).stderr)

    def test_a_backup_that_is_stopped_leaves_nothing(self):
        self.configure(model=script(), store="sqlite:runs.db")
        self.praxo("run", "agent.json", "hi")
        with closing(sqlite3.connect(self.folder / "runs.db", isolation_level=None)) as database:
            database.execute("CREATE TABLE ballast AS SELECT zeroblob(30e6)")
        (copies := self.folder / "copies").mkdir()
        backup = self.spawn("backup", "agent.json", "copies/copy.db")
        await_true(lambda: any(copies.iterdir()), "the copy to begin")
        backup.terminate()
        backup.wait(PATIENCE)
        self.assertIn([path.name for path in copies.iterdir()], ([], ["copy.db"]))  # it may have been quicker

    def test_a_run_of_another_tenant_is_missed_with_a_hint(self):
        self.configure(model=script(), store="sqlite:runs.db")
        self.praxo("run", "agent.json", "hi", "--run-id", "r", "--tenant", "t")
        self.assertIn("give --tenant", self.praxo("show", "agent.json", "r", status=1).stderr)
        self.assertNotIn("--tenant", self.praxo("show", "agent.json", "r", "--tenant", "u", status=1).stderr)

    def test_no_store_is_created(self):
        for command, *words in (["tenants"], ["usage"], ["prune", "--before", "now", "--yes"], ["backup", "copy.db"]):
            self.assertEqual(self.json(command, "sqlite:runs.db", *words, status=1)["error"]["code"], "STORE_ERROR")
        self.assertEqual(list(self.folder.iterdir()), [])
