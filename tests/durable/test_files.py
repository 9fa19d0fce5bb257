"""A store keeps a file once, gives it back whole, and deletes it with its last user."""

import base64
import contextlib
import random

import case

import praxo

PDF = b"%PDF-1.4\n" + random.Random(1).randbytes(200_000)
PNG = b"\x89PNG\r\n\x1a\n" + random.Random(2).randbytes(100_000)


def files_of(messages):
    return [base64.b64decode(block["data"]) for message in messages for block in message.get("contentBlocks", ())]


def chart() -> praxo.File:
    return praxo.File(PNG, name="chart.png")


@praxo.tool(requires_approval=True)
def send() -> str:
    return "sent"


class Files:
    def agent(self, down=False, **config):
        """Give a new agent, which has nothing in memory. Its model calls the tools that the prompt names."""

        def model(request):
            self.seen = files_of(request.messages)
            if down:
                raise ConnectionError
            prompt = next(message for message in reversed(request.messages) if message.role == "user")
            names = prompt.content.split()[request.step - 1 :]
            return {"toolCalls": [{"name": names[0]}]} if names and names[0] in ("chart", "send") else "ok"

        agent = praxo.Agent(model, [chart, send], store=self.url, **config)
        self.addCleanup(agent.close)
        return agent

    def assertStored(self, *files):
        """Check that the store has these bytes, and little else."""
        total = "SELECT coalesce(sum(length({})), 0) FROM praxo_{}".format
        self.assertEqual(int(self.database.value(total("data", "files"))), sum(map(len, files)))
        for column, table in (("record", "journal"), ("message", "messages")):
            self.assertLess(int(self.database.value(total(column, table))), 50_000)

    def test_once_however_many_turns_follow(self):
        agent = self.agent(on_result=lambda result, context: None)
        agent.run("chart", "s", files=[PDF, PDF])
        for _ in range(5):
            agent.run("more", "s")
        self.agent().run("chart", "s", files=[PDF])
        self.assertEqual(self.seen, [PDF, PDF, PNG, PDF, PNG])
        self.assertStored(PDF, PNG)

    def test_a_pause_a_replay_and_a_repeated_id(self):
        with self.assertRaises(praxo.Paused) as paused:
            self.agent().run("chart send", "s", files=[PDF], run_id="r")
        self.agent().resume("r", {paused.exception.result.pending[0].id: True})
        self.assertEqual(self.seen, [PDF, PNG])
        self.assertTrue(self.agent().replay("r").same)
        self.assertEqual(self.agent().run("chart send", "s", files=[PDF], run_id="r").output, "ok")
        with self.fails("RUN_EXISTS"):
            self.agent().run("chart send", "s", files=[PDF + b"x"], run_id="r")
        self.assertStored(PDF, PNG)

    def test_a_submitted_run(self):
        self.agent().resume(self.agent().submit("read", files=[PDF]))
        self.assertEqual(self.seen, [PDF])
        self.assertStored(PDF)

    def test_a_retry_outlives_the_run_that_failed(self):
        with self.fails("MODEL_ERROR"):
            self.agent(down=True).run("read", "s", files=[PDF], run_id="r")
        retried = self.agent().retry("r")
        store = self.open_store()
        store.delete_run("r")
        store.verify(retried.run_id)
        store.delete_run(retried.run_id)
        self.assertEqual(files_of(store.session("s").messages), [PDF])
        self.assertStored(PDF)

    def test_a_fork_and_an_import_outlive_their_source(self):
        self.agent().run("chart", "s", files=[PDF])
        store = self.open_store()
        store.fork_session("s", new_id="fork")
        store.import_session(praxo.Session("copy", messages=store.session("s").messages))
        store.delete_session("s")
        for name in ("fork", "copy"):
            self.agent().run("more", name)
            self.assertEqual(self.seen, [PDF, PNG])
        self.assertStored(PDF, PNG, PDF, PNG)
        store.prune("2999-01-01T00:00:00Z")
        self.assertStored()

    def test_a_blocked_prompts_file_goes_with_its_run(self):
        def block(text, context):
            raise praxo.Blocked("no")

        for name in ("deleted", "pruned"):
            with contextlib.suppress(praxo.Error):
                self.agent(on_prompt=block).run("read", "s", files=[PDF], run_id=name)
        self.agent().submit("keeps the session", "s")
        store = self.open_store()
        store.delete_run("deleted")
        store.verify("pruned")
        store.prune("2999-01-01T00:00:00Z")
        self.assertStored()

    def test_a_changed_or_missing_file_is_found(self):
        self.agent().run("read", "s", files=[PDF], run_id="r")
        for damage in ("UPDATE praxo_files SET data = 'x'", "DELETE FROM praxo_files"):
            self.database.execute(damage)
            with self.fails("JOURNAL_CORRUPT", "missing or was changed"):
                self.open_store().verify("r")
            with self.fails("JOURNAL_CORRUPT", "missing or was changed"):
                self.agent().run("more", "s")

    def test_a_caller_cannot_name_a_stored_file(self):
        with self.assertRaisesRegex(praxo.Error, "needs its data"):
            session = praxo.Session(messages=[{"role": "user", "contentBlocks": [{"type": "file", "sha256": "00"}]}])
            self.agent().run("more", session)


class SQLiteTest(Files, case.OnSQLite):
    pass


class PostgresTest(Files, case.OnPostgres):
    pass
