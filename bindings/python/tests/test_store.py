"""Stores and memory, on real databases."""

import json
import subprocess
import sys
import time
import uuid
from concurrent.futures import ThreadPoolExecutor, wait
from datetime import date, datetime, timedelta
from decimal import Decimal

from fixtures import TestCase, add, call, script

import praxo
import support


class StoreCases:
    """What holds on every database. Each test has a tenant of its own."""

    def setUp(self):
        self.config = {"url": self.url(), "key": "chain key"}
        self.store = praxo.Store(self.config)
        self.addCleanup(self.store.close)
        self.own = {"tenant_id": str(uuid.uuid4())}

    def agent(self, model=None, **config):
        model = model or script([call("add", a=1, b=2), call("add", a=3, b=4)], "done")
        agent = praxo.Agent(model, [praxo.tool(add, requires_approval=True)], store=self.config, **config)
        self.addCleanup(agent.close)
        return agent

    def pause(self, session="s", **config):
        with self.assertRaises(praxo.Paused) as paused:
            self.agent(**config).run("go", session, **self.own)
        return paused.exception

    def test_tenants_usage_and_pruning(self):
        store, price = self.store, {"input": Decimal("0.1000000000000000000001"), "output": 0}
        agent = self.agent(lambda _: {"content": "ok", "inputTokens": 1_000_000}, callback_price=price)
        for session in "aab":
            agent.run("go", session, **self.own)
        self.assertIn(self.own["tenant_id"], store.tenants())
        (row,) = store.usage(**self.own)
        self.assertEqual((row.key, row.calls, row.usage.cost), ("callback:", 3, 3 * price["input"]))
        for since in (date(2020, 1, 1), datetime(2020, 1, 1), timedelta(hours=1), "2020-01-01T00:00:00+02:00"):
            self.assertEqual(
                [(row.key, row.calls) for row in store.usage("session", since, **self.own)], [("a", 2), ("b", 1)]
            )
            self.assertEqual(store.prune(since, **self.own), {"runs": 0, "sessions": 0})
        tomorrow = datetime.now() + timedelta(days=1)
        self.assertEqual(store.usage(since=tomorrow, **self.own), [])
        for wrong in (lambda: store.usage(by="week"), lambda: store.prune("today"), lambda: store.prune(-timedelta(1))):
            with self.fails("INVALID_ARGUMENT"):
                wrong()
        with self.assertRaises(TypeError):
            store.prune(None)
        self.assertEqual(store.prune(tomorrow, **self.own), {"runs": 3, "sessions": 2})

    def test_the_messages_of_an_unfinished_run(self):
        def said(run_id):
            return [message.content or message.role for message in self.store.messages(run_id, **self.own)]

        first = self.agent(script("hello")).run("hi", "s", **self.own)
        paused = self.pause(on_prompt=lambda prompt, _: prompt.upper())
        self.assertEqual(said(first.run_id), ["hi", "hello"])
        self.assertEqual(said(paused.run_id), ["hi", "hello", "GO", "assistant"])
        result = self.agent().resume(paused.run_id, {call.id: True for call in paused.pending}, **self.own)
        self.assertEqual(self.store.messages(result.run_id, **self.own), result.session.messages)
        with self.fails("RUN_NOT_FOUND"):
            self.store.messages(result.run_id)

        seen = []
        hooks = dict.fromkeys(["on_prompt", "on_output"], lambda _, context: seen.append(said(context.run_id)))
        self.agent(script("unchecked"), **hooks).run("new", "t", **self.own)
        self.assertEqual(seen, [[], ["new"]])

    def test_decide_then_resume(self):
        store, run_id = self.store, self.pause().run_id
        first, second = store.pending(**self.own)
        self.assertEqual((first.run_id, first.session_id, first.arguments), (run_id, "s", {"a": 1, "b": 2}))
        self.assertEqual([each.id for each in store.decide(run_id, {first.id: True}, **self.own)], [second.id])
        self.assertEqual([each.id for each in store.run(run_id, **self.own).pending], [second.id])
        with self.fails("AGENT_INTERRUPT_DECISION_INVALID"):
            store.decide(run_id, {"unknown": True}, **self.own)
        self.assertEqual(store.decide(run_id, {second.id: {"decision": "respond", "result": 9}}, **self.own), [])
        self.assertEqual(store.pending(**self.own), [])

        result = self.agent().resume(run_id, **self.own)
        self.assertEqual([message.content for message in result.session.messages[2:]], ["3", "9", "done"])
        lines = [*map(json.loads, store.export_journal(run_id, **self.own).splitlines())]
        self.assertEqual(store.verify(run_id, result.head, **self.own), {"records": len(lines), "head": result.head})
        with self.fails("JOURNAL_CORRUPT"):
            store.verify(run_id, "0" * 64, **self.own)
        with self.fails("JOURNAL_CORRUPT"), praxo.Store(self.config | {"key": "another"}) as other:
            other.verify(run_id, **self.own)

    def test_list_abandon_and_delete_runs(self):
        store, old, new = self.store, self.pause("a").run_id, self.pause("b").run_id
        store.abandon(old, "too late", **self.own)

        def listed(**wanted):
            return [run.run_id for run in store.runs(**wanted, **self.own)]

        self.assertEqual(listed(), [new, old])
        self.assertEqual(
            [listed(status="failed"), listed(session_id="b"), listed(limit=1, offset=1)], [[old], [new], [old]]
        )
        for wrong in ({"status": "done"}, {"limit": -1}):
            with self.fails("INVALID_ARGUMENT"):
                listed(**wrong)
        store.delete_run(old, **self.own)
        self.assertEqual(listed(), [new])

    def test_an_expired_run_awaits_nothing(self):
        run_id, deadline = self.pause(approval_ttl_ms=1).run_id, time.monotonic() + 60
        while not self.store.run(run_id, **self.own).expired and time.monotonic() < deadline:
            time.sleep(0.005)
        self.assertEqual(self.store.pending(**self.own), [])

    def test_sessions(self):
        store, agent = (
            self.store,
            self.agent(lambda request: f"answer {request.message_count}", memory={"recall": False}),
        )
        agent.run("one", "s", **self.own)
        whole = agent.run("two", "s", **self.own).session
        self.assertEqual(store.session("s", **self.own), whole)
        self.assertEqual(store.fork_session("s", 1, "f", **self.own).messages, whole.messages[:2])
        self.assertEqual([(each.id, each.message_count) for each in store.sessions(**self.own)], [("f", 2), ("s", 4)])
        self.assertEqual([each.content for each in store.memory.search("s", "ANSWER", 1, **self.own)], ["answer 3"])

        exported = whole.to_json()
        with self.fails("SESSION_CONFLICT"):
            store.import_session(whole)
        store.delete_session("s", **self.own)
        self.assertEqual((store.runs(**self.own), store.memory.search("s", **self.own)), ([], []))
        store.import_session(praxo.Session.from_json(exported))
        self.assertEqual(agent.run("three", "s", **self.own).output, "answer 5")

    def test_a_tenant_sees_no_other(self):
        store, run_id, other = self.store, self.pause().run_id, {"tenant_id": str(uuid.uuid4())}
        store.memory.put("s", "mine\0", **self.own)
        self.assertEqual(store.memory.search("s", "e\0", **self.own)[0].content, "mine\0")
        found = [
            store.runs(**other),
            store.pending(**other),
            store.sessions(**other),
            store.memory.search("s", **other),
        ]
        self.assertEqual(found, [[]] * 4)
        for method in (store.run, store.abandon, store.export_journal, store.verify, store.delete_run):
            with self.fails("RUN_NOT_FOUND"):
                method(run_id, **other)
        with self.fails("RUN_NOT_FOUND"):
            store.decide(run_id, {}, **other)
        for method in (store.session, store.fork_session, store.delete_session):
            with self.fails("SESSION_NOT_FOUND"):
                method("s", **other)

    def test_an_agents_store_outlives_the_agent(self):
        agent = self.agent(script("done"))
        run_id, store = agent.run("go", **self.own).run_id, praxo.Store.of(agent)
        agent.close()
        self.assertEqual(store.run(run_id, **self.own).status, "completed")
        with store.memory as memory:
            store.close()
            self.assertEqual(memory.put("s", "still open", **self.own).frame, "event")
        with self.fails("INVALID_HANDLE"):
            store.runs()


class PostgresTest(StoreCases, TestCase):
    def url(self):
        return support.var("PRAXO_TEST_POSTGRES")


class SQLiteTest(StoreCases, TestCase):
    def url(self):
        self.path = support.folder(self) / "runs.db"
        return f"sqlite:{self.path}"

    def test_opening(self):
        praxo.Store(self.path, create=False).close()
        with self.fails("STORE_ERROR"):
            praxo.Store(self.path.with_name("typo.db"), create=False)
        self.assertFalse(self.path.with_name("typo.db").exists())
        with self.fails("AGENT_INVALID_OPTIONS"):
            praxo.Store("runs.db")
        with self.fails("AGENT_INVALID_OPTIONS"):
            praxo.Store.of(praxo.Agent(script("done")))

    def test_a_backup_of_a_live_store(self):
        run_id, copy = self.pause().run_id, self.path.with_name("copy.db")
        self.store.backup(copy)
        with praxo.Store(copy, create=False) as store:
            self.assertEqual(store.run(run_id, **self.own).status, "paused")
        with self.fails("INVALID_ARGUMENT"):
            self.store.backup(copy)

    def test_other_threads_run_while_a_call_waits(self):
        holder = "import sqlite3, sys; (c := sqlite3.connect(sys.argv[1])).execute('BEGIN IMMEDIATE'); print(); input()"
        command = [sys.executable, "-u", "-c", holder, self.path]
        with (
            subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as lock,
            ThreadPoolExecutor() as pool,
        ):
            lock.stdout.readline()
            put = pool.submit(self.store.memory.put, "s", "waited")
            self.assertFalse(wait([put], timeout=0.2).done)
            lock.communicate(b"\n")
            self.assertEqual(put.result().content, "waited")


class MemoryTest(TestCase):
    def test_an_agents_own_memory(self):
        with praxo.Agent(lambda request: request.messages[0].content, memory=True) as agent:
            with praxo.Memory.of(agent) as memory:
                stored = memory.put("s", "likes tea", frame="constraint", metadata={"cups": 2**70})
                self.assertIn("likes tea", agent.run("go", "s").output)
                self.assertEqual(memory.search("s")[1:], [stored])
                self.assertEqual(stored.metadata, {"cups": 2**70})
        with self.fails("AGENT_INVALID_OPTIONS"):
            praxo.Memory.of(praxo.Agent(script("done")))
