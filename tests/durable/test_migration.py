"""A store of format 1 is read as it is, and migrates whole on its first write."""

import json
import signal

import case
import databases
import processes
from make_fixture import KEY, TENANT
from story import Story
from test_format import FIXTURES

import praxo

FIXTURE = FIXTURES / "format1"


def write(config, run_id):
    with praxo.Agent({"provider": "script", "responses": [{"content": "ok"}]}, store=config) as agent:
        agent.run("hi", run_id=run_id, **TENANT)


class Migration:
    def setUp(self):
        super().setUp()
        self.database.restore(FIXTURE)
        self.config = {"url": self.url, "key": KEY}
        self.journals = json.loads((FIXTURE / "journals.json").read_text())[self.database.kind]

    def assertFormat(self, version, store):
        for run_id, journal in self.journals.items():
            self.assertEqual(store.verify(run_id, **TENANT), journal)
        self.assertEqual(self.database.value("SELECT version FROM praxo_format"), str(version))

    def test_reading_does_not_migrate_and_goes_on_after_another_has(self):
        store = self.open_store(self.config)

        def read():
            with Story(self.config, self.new_ledger(), memory=True) as story:
                self.assertTrue(story.agent.replay("paused", **TENANT).same)
                output = story.agent.resume("completed", **TENANT).output
            listed = store.sessions(**TENANT)[-3:], store.runs(**TENANT)[-4:], store.pending(**TENANT)
            return output, listed, store.memory.search("chat", **TENANT)

        before = read()
        self.assertFormat(1, store)
        self.assertEqual(processes.wait(processes.start(write, self.config, "new")), 0)
        self.assertFormat(2, store)
        self.assertEqual(read(), before)

    def test_racing_writers_all_succeed(self):
        racers = [processes.start(write, self.config, f"new {i}") for i in range(8)]
        self.assertEqual([processes.wait(racer) for racer in racers], [0] * 8)
        store = self.open_store(self.config)
        self.assertFormat(2, store)
        self.assertEqual(len(store.runs(**TENANT)), 12)

    def test_a_kill_leaves_format_1_whole(self):
        self.database.execute(self.slow_down)  # at the migration's last statement
        migrator = processes.start(write, self.config, "killed")
        databases.until(self.is_slowed)
        migrator.kill()
        self.assertEqual(processes.wait(migrator), -signal.SIGKILL)
        self.database.execute(self.speed_up)
        store = self.open_store(self.config)
        self.assertFormat(1, store)
        write(self.config, "new")  # fails if any of the new tables or columns has stayed
        self.assertFormat(2, store)


class SQLiteTest(Migration, case.OnSQLite):
    # It writes more than the cache holds, so that the log has part of the transaction, and then counts for ever.
    slow_down = """CREATE TABLE ballast (b);
        CREATE TRIGGER slow AFTER UPDATE ON praxo_format BEGIN
            INSERT INTO ballast VALUES (randomblob(8000000));
            SELECT count(*) FROM (WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n);
        END"""
    speed_up = "DROP TRIGGER slow"

    def is_slowed(self):
        log = self.folder / "runs.db-wal"
        return log.exists() and log.stat().st_size > 4_000_000


class PostgresTest(Migration, case.OnPostgres):
    slow_down = """CREATE FUNCTION slow() RETURNS trigger LANGUAGE plpgsql AS
            'BEGIN PERFORM pg_sleep(3); RETURN NULL; END';
        CREATE TRIGGER slow AFTER UPDATE ON praxo_format EXECUTE FUNCTION slow()"""
    speed_up = "DROP TRIGGER slow ON praxo_format"

    def is_slowed(self):
        return self.database.value("SELECT pid FROM pg_stat_activity WHERE wait_event = 'PgSleep'")
