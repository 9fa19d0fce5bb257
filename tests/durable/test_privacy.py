"""What other tenants and other users can see of a store."""

import os
import stat

import case
from story import ANSWER, PROMPT, Story

import praxo

STRANGERS = ("", "Acme", "acme ", "%", "acme' OR '1'='1")


class Tenants:
    def test_a_stranger_finds_and_changes_nothing(self):
        store, ledger = self.open_store(), self.new_ledger()
        with Story(self.url, ledger, memory=True) as story:
            with self.assertRaises(praxo.Paused) as paused:
                story.agent.run(PROMPT, "chat", run_id="run", tenant_id="acme")
            approval = {paused.exception.pending[0].id: {"decision": "approve"}}
            journal = store.export_journal("run", tenant_id="acme")
            attempts = (story.agent.replay, store.export_journal, store.verify, store.abandon, store.delete_run)
            for stranger in STRANGERS:
                with self.subTest(tenant=stranger):
                    for attempt in attempts:
                        with self.fails("RUN_NOT_FOUND"):
                            attempt("run", tenant_id=stranger)
                    for attempt in (story.agent.resume, store.decide):
                        with self.fails("RUN_NOT_FOUND"):
                            attempt("run", approval, tenant_id=stranger)
                    with self.fails("SESSION_NOT_FOUND"):
                        store.delete_session("chat", tenant_id=stranger)
                    for listing in (store.runs, store.sessions, store.pending):
                        self.assertEqual(listing(tenant_id=stranger), [])
            self.assertEqual(store.export_journal("run", tenant_id="acme"), journal)
            self.assertWhole(story.finish("run", tenant_id="acme"), ledger)

    def test_the_same_ids_are_other_runs_sessions_and_memories(self):
        store, keys = self.open_store(), set()
        for tenant in ("acme", "globex"):
            ledger = self.new_ledger()
            with Story(self.url, ledger, memory=True) as story:
                result = story.start("run", "chat", tenant_id=tenant)
            self.assertWhole(result, ledger)
            self.assertEqual([message.role for message in result.session.messages].count("user"), 1)
            own_keys = {key for _, key in ledger.entries("effect")}
            self.assertEqual(keys & own_keys, set(), "a shared service would take one tenant's call for another's")
            keys |= own_keys

        store.delete_session("chat", tenant_id="acme")
        self.assertEqual((store.runs(tenant_id="acme"), store.memory.search("chat", tenant_id="acme")), ([], []))
        self.assertEqual([memory["content"] for memory in store.memory.search("chat", tenant_id="globex")], [ANSWER])
        store.verify("run", result.head, tenant_id="globex")


class SQLiteTest(Tenants, case.OnSQLite):
    def test_every_file_is_private_under_any_umask(self):
        ledger, modes = self.new_ledger(), {}

        def look(point):
            if point == "before reserve":
                for path in self.folder.glob("runs.db*"):
                    modes[path.name.rstrip("0123456789")] = stat.S_IMODE(path.stat().st_mode)

        self.addCleanup(os.umask, os.umask(0))
        with Story(self.url, ledger, look) as story:
            story.start("run")
        self.assertEqual(modes, dict.fromkeys(("runs.db", "runs.db-wal", "runs.db-shm", "runs.db-owner-"), 0o600))
        self.assertEqual(list(self.folder.glob("runs.db*")), [self.database.path])


class PostgresTest(Tenants, case.OnPostgres):
    def test_no_error_shows_the_password(self):
        password = self.database.cluster.password
        for url in (self.url.replace(password, password + "x"), self.url.replace(self.database.name, "absent")):
            with self.fails("STORE_ERROR") as caught:
                self.open_store(url)
            self.assertNotIn(password, str(caught.exception))
