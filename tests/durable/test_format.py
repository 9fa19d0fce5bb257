"""A store of any format so far stays usable, and one of a later format is left alone."""

import json
from pathlib import Path

import case
from make_fixture import KEY, OPTIONS, TENANT
from story import ANSWER, EFFECTS, Story

FIXTURES = Path(__file__).parent
# The effects that each run had when the fixture was made.
DONE = {
    "completed": EFFECTS,
    "paused": ["reserve", "label", "mail", "text"],
    "crashed": ["reserve", "label"],
    "subagent": EFFECTS,
}


class Format1:
    version, options = 1, {}

    def story(self, ledger):
        return Story(self.config, ledger, memory=True, **self.options)

    def setUp(self):
        super().setUp()
        self.database.restore(FIXTURES / f"format{self.version}")
        self.config = {"url": self.url, "key": KEY}
        self.journals = json.loads((FIXTURES / f"format{self.version}/journals.json").read_text())[self.database.kind]

    def test_it_opens_whole(self):
        store = self.open_store(self.config)
        runs = [(run["runId"], run["status"], run["owned"]) for run in store.runs(**TENANT)]
        statuses = {"subagent": "running", "crashed": "running", "paused": "paused", "completed": "completed"}
        self.assertEqual(runs, [(run_id, status, False) for run_id, status in statuses.items()])
        sessions = {session["id"]: session["messageCount"] for session in store.sessions(**TENANT)}
        self.assertEqual(sessions, {"chat": 13, "crashed": 0, "subagent": 0})
        (pending,) = store.pending(**TENANT)
        self.assertEqual((pending["runId"], pending["name"], pending["arguments"]), ("paused", "refund", {"order": 7}))
        self.assertEqual([memory["content"] for memory in store.memory.search("chat", **TENANT)], [ANSWER])

    def test_it_verifies_with_its_key_alone(self):
        keyed, unkeyed = self.open_store(self.config), self.open_store()
        for run_id in DONE:
            self.assertEqual(keyed.verify(run_id, self.journals[run_id]["head"], **TENANT), self.journals[run_id])
            with self.fails("JOURNAL_CORRUPT"):
                unkeyed.verify(run_id, **TENANT)

    def test_it_replays(self):
        ledger = self.new_ledger()
        with self.story(ledger) as story:
            for run_id in DONE:
                self.assertIsNone(story.agent.replay(run_id, **TENANT).difference, run_id)
        self.assertEqual(ledger.names("model") + ledger.names("effect"), [])

    def test_it_resumes(self):
        store = self.open_store(self.config)
        for run_id, done in DONE.items():
            ledger = self.new_ledger()
            for name in done:
                ledger.add("effect", name)
            with self.subTest(run=run_id), self.story(ledger) as story:
                self.assertWhole(story.finish(run_id, **TENANT), ledger)
                store.verify(run_id, self.journals[run_id]["head"], **TENANT)

    def test_it_takes_new_runs(self):
        ledger = self.new_ledger()
        with self.story(ledger) as story:
            self.assertWhole(story.start("new", "new", **TENANT), ledger)

    def test_a_newer_format_is_refused(self):
        self.database.execute("UPDATE praxo_format SET version = 3")
        ledger = self.new_ledger()
        with Story(self.config, ledger) as story, self.fails("STORE_FORMAT", "has format 3.*only formats 1 to 2"):
            story.finish("paused", **TENANT)
        with self.fails("STORE_FORMAT"):
            self.open_store()
        self.database.execute(f"UPDATE praxo_format SET version = {self.version}")
        self.assertEqual(self.open_store(self.config).verify("paused", **TENANT), self.journals["paused"])


class Format2(Format1):
    version, options = 2, OPTIONS

    def test_its_labels_are_sealed(self):
        store = self.open_store(self.config)
        self.assertEqual(store.session("chat", **TENANT).labels, ["private"])
        self.assertEqual({run["agent"] for run in store.runs(**TENANT)}, {"desk"})
        self.database.execute("UPDATE praxo_sessions SET seal = ''")
        with self.fails("JOURNAL_CORRUPT"):
            self.open_store(self.config).session("chat", **TENANT)

    def test_its_sums_count(self):
        with self.story(self.new_ledger()) as story:
            story.finish("paused", **TENANT)
            with self.fails("AGENT_POLICY_DENIED", "reservations"):
                story.start("third of its session", "chat", **TENANT)
            for run_id in ("fourth refund", "fifth refund"):
                story.start(run_id, **TENANT)
            with self.fails("AGENT_POLICY_DENIED", "refunds"):
                story.start("sixth refund", **TENANT)


class SQLite1Test(Format1, case.OnSQLite):
    pass


class Postgres1Test(Format1, case.OnPostgres):
    pass


class SQLite2Test(Format2, case.OnSQLite):
    pass


class Postgres2Test(Format2, case.OnPostgres):
    pass
