"""Keeping runs alive: retry, submit, recover and drain, a session's next message, and a store that does not answer."""

import asyncio
import collections
import datetime
import pickle
import signal
import socket
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass

from fixtures import AsyncTestCase, ChatServer, TestCase, add, call, calls, eventually, python, script

import praxo
import support


@dataclass
class Note:
    text: str


@dataclass
class Due:
    day: datetime.date


def echo(request):
    return request.new_messages[-1].content


class Stored:
    def agent(self, model, tools=(), **config):
        if not hasattr(self, "path"):
            self.path = support.folder(self) / "runs.db"
        agent = praxo.Agent(model, tools, **{"store": self.path, **config})
        self.addCleanup(agent.close)
        return agent

    def store(self):
        store = praxo.Store(self.path)
        self.addCleanup(store.close)
        return store


class RetryTest(Stored, TestCase):
    def test_an_outage_after_an_approved_call_repeats_nothing(self):
        paid, outages = [], [ConnectionError("503")]

        @praxo.tool(requires_approval=True)
        def refund(context: praxo.Context):
            paid.append(context.deps)

        def model(request):
            if request.step > 1 and outages:
                raise outages.pop()
            return {"toolCalls": [call("refund")]} if request.step == 1 else '{"text": "done"}'

        agent = self.agent(model, [refund], output_type=Note)
        with self.assertRaises(praxo.Paused) as paused:
            agent.run("x", "s", run_id="r", tenant_id="t")
        with self.fails("MODEL_ERROR") as failed:
            agent.resume("r", {paused.exception.pending[0].id: True}, tenant_id="t", deps=1)
        self.assertEqual((failed.exception.run_id, failed.exception.result.error.code), ("r", "MODEL_ERROR"))
        result = agent.retry("r", tenant_id="t", deps=2)
        self.assertEqual((result.output, result.run_id, result.error, paid), (Note("done"), "r-retry-1", None, [1]))
        self.assertEqual(asyncio.run(agent.aretry("r", tenant_id="t")).run_id, "r-retry-1")

    def test_with_another_id_and_other_limits(self):
        agent = self.agent(calls(call("add", a=1, b=2)), [add])
        with self.fails("AGENT_MAX_STEPS"):
            agent.run("x", run_id="r", max_steps=1)
        result = agent.retry("r", new_id="again", max_steps=2)
        self.assertEqual((result.output, result.run_id), ("3", "again"))

    def test_a_worker_that_was_stopped_politely(self):
        agent = self.agent(lambda _: "done")
        program = """
            import asyncio, os, signal, sys, praxo
            async def model(request):
                os.kill(os.getpid(), signal.SIGTERM)
                await asyncio.Future()
            signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
            asyncio.run(praxo.Agent(model, store=sys.argv[1]).arun("go", run_id="job"))
        """
        python(program, f"sqlite:{self.path}")
        self.assertEqual(agent.retry("job").output, "done")


CRASH = """
import os, sys, praxo
def pay():
    os._exit(0)
def model(request):
    return {"toolCalls": [{"name": "pay"}]} if sys.argv[2] == "in a tool" else pay()
praxo.Agent(model, [pay], store=sys.argv[1]).run("hello", "chat", run_id="lost")
"""


class NextMessageTest(Stored, TestCase):
    def test_after_a_crash_it_goes_on(self):
        agent = self.agent(echo)
        python(CRASH, f"sqlite:{self.path}", "in the model")
        self.assertEqual(agent.run("again", "chat").output, "again")
        self.assertEqual(self.store().run("lost").status, "failed")

    def test_an_unknown_outcome_comes_with_the_error(self):
        agent = self.agent(echo, [praxo.tool(lambda: None, name="pay")])
        python(CRASH, f"sqlite:{self.path}", "in a tool")
        for attempt in (agent.run, agent.submit):
            with self.fails("SESSION_BUSY") as caught:
                attempt("again", "chat")
            error = pickle.loads(pickle.dumps(caught.exception))
            (pending,) = error.pending
            self.assertEqual((error.run_id, pending.kind, pending.name), ("lost", "outcome_unknown", "pay"))
        self.assertEqual([each.id for each in self.store().pending()], [pending.id])
        agent.resume(error.run_id, {pending.id: {"decision": "respond", "result": "paid"}})
        self.assertEqual(agent.run("again", "chat").output, "again")


RECOVERS = {"blocking": praxo.Agent.recover, "asyncio": lambda agent, *deps: asyncio.run(agent.arecover(*deps))}


class RecoverTest(Stored, TestCase):
    def test_submitted_runs_of_every_tenant(self):
        def whose(context: praxo.Context):
            return context.deps

        for name, recover in RECOVERS.items():
            agent, other = self.agent(calls(call("whose")), [whose], name=name), self.agent(echo, name="other")
            ids = [agent.submit("x", tenant_id=tenant) for tenant in ("", "a", "b")]
            ids.append(asyncio.run(agent.asubmit("a\0b", f"s-{name}", run_id=name)))
            other.submit("x")
            results = recover(agent, lambda run: f"<{run.tenant_id}>")
            self.assertEqual([result.run_id for result in results], ids)
            self.assertEqual([result.output for result in results], ['"<>"', '"<a>"', '"<b>"', '"<>"'])
            self.assertEqual(results[3].session.messages[0].content, "a\0b")
            self.assertEqual(recover(agent), [])

    def test_one_run_stops_no_other(self):
        def model(request):
            return {"toolCalls": [call("add", a=1, b=1)]} if echo(request) == "pause" else str(1 / len(echo(request)))

        def deps(run):
            if run.session_id.endswith("unlucky"):
                raise KeyError("no such customer")

        for name, recover in RECOVERS.items():
            agent = self.agent(model, [praxo.tool(add, requires_approval=True)], name=name)
            agent.submit("")
            agent.submit("pause")
            agent.submit("x", f"{name}-unlucky")
            agent.submit("x", mcp_headers={"tools": {"key": "secret"}})
            agent.submit("x")
            failed, paused, unlucky, keyless, completed = results = recover(agent, deps)
            self.assertEqual([each.status for each in results], ["failed", "paused", "refused", "refused", "completed"])
            self.assertEqual((failed.error.code, keyless.error.code), ("MODEL_ERROR", "AGENT_INVALID_OPTIONS"))
            self.assertEqual((type(unlucky.exceptions[0]), completed.output), (KeyError, "1.0"))
            self.store().decide(paused.run_id, {paused.pending[0].id: True})
            statuses = [each.status for each in recover(agent)]
            self.assertCountEqual(statuses, ["completed", "completed", "refused"])

    def test_a_run_gets_its_key_again(self):
        server = ChatServer(self, "hello")
        model = {**server.model, "api_key": lambda: "of-the-tenant"}
        agent = self.agent(echo, on_prompt=lambda *_: agent.drain() or None)
        with self.fails("AGENT_DRAINED"):
            agent.run("x", model=model)
        worker = self.agent(echo, on_prompt=lambda *_: None)
        self.assertEqual([each.status for each in worker.recover()], ["refused"])
        self.assertEqual([each.output for each in worker.recover(options=lambda run: {"model": model})], ["hello"])

    def test_what_no_worker_could_run_is_not_submitted(self):
        model = {"provider": "openai", "name": "m", "base_url": "http://127.0.0.1:9/v1"}
        wrapped = {**model, "text_tool_calls": True, "parallel_tool_calls": False, "price": {"input": 1, "output": 1}}
        word = [praxo.File(b"PK\x03\x04\0\0", name="a.docx")]
        with self.fails("INVALID_ARGUMENT") as caught:
            self.agent(wrapped, fallbacks=[model]).submit("x", files=word)
        self.assertIn("a.docx", caught.exception.message)
        for key in ("secret", lambda: "secret"):
            with self.fails("AGENT_INVALID_OPTIONS"):
                self.agent(echo).submit("x", model={**model, "api_key": key})
        self.assertEqual(self.store().runs(), [])
        agent = self.agent(model, fallbacks=[script("read")])
        self.assertEqual(agent.resume(agent.submit("x", files=word)).output, "read")

    def test_each_run_goes_to_one_of_those_who_recover(self):
        agents = [self.agent(echo) for _ in range(4)]
        ids = [agents[0].submit("x") for _ in range(30)]
        with ThreadPoolExecutor(4) as pool:
            recovered = [result.run_id for results in pool.map(praxo.Agent.recover, agents) for result in results]
        self.assertCountEqual(recovered, ids)

    def test_a_runs_own_type_is_kept_as_a_schema(self):
        self.agent(echo).submit("x", output_type=list[int])
        agent = self.agent(script("[1]"), output_type=Note)
        self.assertEqual([result.output for result in agent.recover()], ["[1]"])

    def test_a_runs_own_type_is_found_by_its_schema(self):
        def model(request):
            return '{"day": "2027-02-30"}' if request.step == 1 else '{"day": "2027-02-28"}'

        due = Due(datetime.date(2027, 2, 28))
        for own in (None, Note):
            agent = self.agent(model, output_type=own)
            agent.submit("x", output_type=Due)
            self.assertEqual([result.output for result in agent.recover()], [due])
        agent.submit("x", output_type=Due)
        agent.submit("x", output_type=dict[str, str])
        outputs = [result.output for result in self.agent(model).recover(output_type=Due)]
        self.assertEqual(outputs, [due, '{"day": "2027-02-30"}'])
        agent.submit("x", output_type=Due)
        self.assertEqual(asyncio.run(self.agent(model).arecover(output_type=Due))[0].output, due)

    def test_ctrl_c_leaves_the_run_to_be_recovered(self):
        def interrupt(*_):
            raise KeyboardInterrupt

        tool = praxo.tool(lambda: "paid", name="pay")
        for place in ("model", "policy", "on_result", "on_output"):
            agent = self.agent(**{"model": calls(call("pay")), "tools": [tool], place: interrupt})
            run_id = agent.submit("x")
            with self.assertRaises(KeyboardInterrupt):
                agent.recover()
            hooks = {place: lambda *_: None} if place.startswith("on_") else {}
            other, results = self.agent(calls(call("pay")), [tool], **hooks), []
            eventually(lambda: results.extend(other.recover()) or results)  # noqa: B023
            self.assertEqual([(each.run_id, each.output) for each in results], [(run_id, '"paid"')])

    def test_the_end_of_the_loop_leaves_the_runs_to_be_recovered(self):
        begun = []

        async def model(request):
            begun.append(request.run_id)
            await asyncio.Future()

        async def serve():
            self.sweeper = asyncio.create_task(agent.arecover())
            await asyncio.to_thread(eventually, lambda: len(begun) == 8)

        agent = self.agent(model)
        ids = [agent.submit("x") for _ in range(10)]
        asyncio.run(serve())
        self.assertEqual({each.run_id: each.output for each in self.agent(echo).recover()}, dict.fromkeys(ids, "x"))

    def test_mistakes(self):
        for attempt in (lambda: self.agent(echo).submit("x", deps=1), lambda: self.agent(echo).recover(deps=1)):
            with self.assertRaisesRegex(TypeError, "deps"):
                attempt()
        with self.fails("INVALID_ARGUMENT"):
            self.agent(echo).submit()
        unstored = praxo.Agent(echo)
        for attempt in (lambda: unstored.submit("x"), unstored.recover, lambda: unstored.retry("r")):
            with self.fails("AGENT_INVALID_OPTIONS"):
                attempt()


def refuses(agent):
    try:
        agent.generate("x")
    except praxo.Error as error:
        return error.code == "AGENT_DRAINED"
    return False


class DrainTest(Stored, TestCase):
    def setUp(self):
        self.entered, self.release, self.calls = threading.Event(), threading.Event(), 0
        self.addCleanup(self.release.set)

    def work(self):
        self.calls += 1
        self.entered.set()
        self.release.wait(60)
        return "worked"

    def test_a_running_tool_finishes_and_another_agent_goes_on(self):
        old, new = (self.agent(calls(call("work")), [self.work]) for _ in range(2))
        with ThreadPoolExecutor() as pool:
            running = pool.submit(old.run, "x", run_id="r")
            self.entered.wait(60)
            draining = pool.submit(old.drain)
            eventually(lambda: refuses(old))
            self.release.set()
            self.assertTrue(draining.result())
            self.assertEqual((running.exception().code, running.exception().run_id), ("AGENT_DRAINED", "r"))
        self.assertEqual(([result.output for result in new.recover()], self.calls), (['"worked"'], 1))

    def test_at_the_timeout_the_outcome_is_unknown(self):
        old, new = (self.agent(calls(call("work")), [self.work]) for _ in range(2))
        with ThreadPoolExecutor() as pool:
            pool.submit(old.run, "x")
            self.entered.wait(60)
            self.assertFalse(old.drain(0))
            results = []
            eventually(lambda: results.extend(new.recover()) or results)
            self.release.set()
        self.assertEqual(results[0].pending[0].kind, "outcome_unknown")

    def test_from_a_signal_handler_on_the_runs_own_thread(self):
        def work():
            signal.raise_signal(signal.SIGUSR1)
            eventually(lambda: refuses(agent))
            return "worked"

        agent = self.agent(calls(call("work")), [work])
        self.addCleanup(signal.signal, signal.SIGUSR1, signal.signal(signal.SIGUSR1, lambda *_: agent.drain()))
        with self.fails("AGENT_DRAINED"):
            agent.run("x", run_id="r")
        self.assertEqual(self.agent(calls(), [work]).resume("r").output, '"worked"')


class AsyncTest(Stored, AsyncTestCase):
    async def test_a_drain_lets_the_loop_finish_its_tools(self):
        entered, release = asyncio.Event(), asyncio.Event()

        async def work():
            entered.set()
            await release.wait()
            return "worked"

        agent = self.agent(calls(call("work")), [work])
        running = asyncio.create_task(agent.arun("x", run_id="r"))
        await entered.wait()
        draining = asyncio.create_task(agent.adrain(60))
        await asyncio.to_thread(eventually, lambda: refuses(agent))
        release.set()
        self.assertTrue(await draining)
        with self.fails("AGENT_DRAINED"):
            await running
        entered.clear()
        self.assertEqual((await self.agent(calls(), [work]).aresume("r")).output, '"worked"')
        self.assertFalse(entered.is_set())

    async def test_a_message_after_a_disconnect_waits_for_the_cancelled_run(self):
        async def model(request):
            yield "text"
            if echo(request) == "first":
                await asyncio.Future()

        agent = self.agent(model)
        for session in "abcdefgh":
            async for _ in agent.astream("first", session):
                break
            self.assertEqual((await agent.arun("second", session)).output, "text")

    async def test_a_start_that_is_delivered_twice(self):
        agent = self.agent(script("ok"))
        starts = (agent.arun("hi", f"s{n // 2}", run_id=f"r{n // 2}") for n in range(40))
        outcomes = await asyncio.gather(*starts, return_exceptions=True)
        codes = collections.Counter(getattr(each, "code", "ok") for each in outcomes)
        self.assertLessEqual(codes.keys(), {"ok", "RUN_BUSY"})
        self.assertEqual([run.status for run in self.store().runs()], ["completed"] * 20)

    async def test_cancelling_a_recovery_leaves_its_runs(self):
        begun = []

        async def model(request):
            begun.append(request.run_id)
            await asyncio.Future()

        agent = self.agent(model)
        for _ in range(10):
            await agent.asubmit("x")
        recovering = asyncio.create_task(agent.arecover())
        await asyncio.to_thread(eventually, lambda: len(begun) == 8)
        recovering.cancel()
        with self.assertRaises(asyncio.CancelledError):
            await recovering
        self.assertEqual([result.output for result in await self.agent(echo).arecover()], ["x"] * 10)

    async def test_cancelling_a_recovery_lets_its_tools_finish_and_the_agent_go_on(self):
        entered, release, done = asyncio.Event(), asyncio.Event(), []

        async def work(context: praxo.Context):
            entered.set()
            await release.wait()
            done.append(context.cancelled)
            return "worked"

        agent = self.agent(calls(call("work")), [work])
        await agent.asubmit("x")
        recovering = asyncio.create_task(agent.arecover())
        await entered.wait()
        recovering.cancel()
        await asyncio.sleep(0)
        release.set()
        with self.assertRaises(asyncio.CancelledError):
            await recovering
        self.assertEqual(([result.output for result in await agent.arecover()], done), (['"worked"'], [False]))

    async def test_a_start_that_is_delivered_again_streams_the_answer(self):
        agent = self.agent(script("Hello"))
        for _ in range(2):
            self.assertEqual("".join([text async for text in agent.astream("x", "s", run_id="r").text()]), "Hello")
        self.assertEqual(list(agent.stream("x", "s", run_id="r").text()), ["Hello"])


class Queueing(ThreadPoolExecutor):
    """An executor whose work waits for a thread until `free` is set."""

    def __init__(self):
        super().__init__(1)
        self.free, self.queued = threading.Event(), asyncio.Event()
        super().submit(self.free.wait, 60)

    def submit(self, *work):
        self.queued.set()
        return super().submit(*work)


class WaitingToolTest(Stored, AsyncTestCase):
    """A call that has its intent, and no thread yet."""

    async def queue(self, begin):
        self.executor = Queueing()
        self.addCleanup(self.executor.free.set)
        asyncio.get_running_loop().set_default_executor(self.executor)
        running = asyncio.create_task(begin)
        await self.executor.queued.wait()
        return running

    def free(self):
        self.executor.free.set()
        self.executor.shutdown()

    def payer(self, model=None, **options):
        self.paid = getattr(self, "paid", [])
        pay = praxo.tool(lambda: self.paid.append(1) or "paid", name="pay", **options)
        budgets = {"once": {"tool": "pay", "max": 1}}
        return self.agent(model or calls(call("pay")), [pay], policy={"budgets": budgets})

    async def test_a_drain_gives_it_back_with_its_approval_and_its_charge(self):
        for timeout in (None, 0):
            old, run_id = self.payer(requires_approval=True), f"r{timeout}"
            with self.assertRaises(praxo.Paused) as paused:
                await old.arun("x", run_id=run_id)
            running = await self.queue(old.aresume(run_id, {paused.exception.pending[0].id: True}))
            await old.adrain(timeout)
            with self.fails("AGENT_DRAINED"):
                await running
            self.free()
            self.assertEqual(self.paid, [])
            new = self.payer(requires_approval=True)
            self.assertEqual((new.resume(run_id).output, self.paid.pop(), self.paid), ('"paid"', 1, []))
            self.assertTrue(new.replay(run_id).same)

    async def test_a_retry_after_a_drain(self):
        old = self.payer()
        running = await self.queue(old.arun("x", run_id="r"))
        self.assertTrue(await old.adrain())
        with self.fails("AGENT_DRAINED"):
            await running
        self.free()
        with self.fails("MODEL_ERROR"):
            self.payer(lambda _: 1 / 0).resume("r")
        self.assertEqual((self.payer().retry("r").output, self.paid), ('"paid"', [1]))

    async def test_a_cancellation_gives_it_back(self):
        agent = self.payer()
        running = await self.queue(agent.arun("x", run_id="r"))
        running.cancel()
        with self.assertRaises(asyncio.CancelledError):
            await running
        while self.store().run("r").status != "failed":
            await asyncio.sleep(0.01)
        self.free()
        self.assertEqual(self.paid, [])
        self.assertEqual((agent.retry("r").output, self.paid), ('"paid"', [1]))


class LoopEndTest(Stored, TestCase):
    def test_a_tool_that_outlasts_its_loops_tasks_has_its_result_recorded(self):
        async def main(cancel):
            async def outlive():
                try:
                    await asyncio.Future()
                finally:
                    asyncio.get_running_loop().call_later(0.01, release.set)
                    await asyncio.to_thread(release.wait, 60)

            self.tasks = [asyncio.create_task(agent.arun("x", run_id=str(cancel))), asyncio.create_task(outlive())]
            await asyncio.to_thread(entered.wait, 60)
            if cancel:
                self.tasks[0].cancel()
                await asyncio.wait(self.tasks[:1])

        def pay():
            entered.set()
            release.wait(60)
            paid.append(1)
            return "receipt"

        agent = self.agent(calls(call("pay")), [pay], sink=[])
        for cancel in (True, False):
            entered, release, paid = threading.Event(), threading.Event(), []
            asyncio.run(main(cancel))
            self.assertEqual((agent.retry(str(cancel)).output, paid), ('"receipt"', [1]))


class SilentServerTest(TestCase):
    def test_a_deadline_ends_the_wait_for_the_store_to_open(self):
        with socket.create_server(("127.0.0.1", 0)) as server:
            url = f"postgres://u@127.0.0.1:{server.getsockname()[1]}/d?sslmode=disable"
            store = {"url": url, "timeout_ms": 3_600_000}
            with praxo.Agent(echo, store=store) as agent, praxo.Agent(echo, store=store, timeout_ms=1) as limited:
                for attempt in (
                    lambda: agent.run("x", timeout_ms=1),
                    lambda: asyncio.run(agent.arun("x", timeout_ms=1)),
                    lambda: asyncio.run(agent.astream("x", timeout_ms=1).wait()),
                    lambda: limited.resume("r"),
                ):
                    with self.fails("AGENT_TIMEOUT"):
                        attempt()


class LockedStoreTest(Stored, TestCase):
    """The lock outlasts each call, and the store's own timeout is an hour. So a call that waited would never end."""

    @contextmanager
    def locked(self):
        self.agent(echo).run("x", "s")
        agent = self.agent(echo, store={"url": f"sqlite:{self.path}", "timeout_ms": 3_600_000}, memory=True)
        agent.check()
        with closing(sqlite3.connect(self.path)) as holder:
            holder.execute("begin immediate")
            yield agent

    def test_asyncio_cancellation(self):
        async def read(stream):
            return [part async for part in stream]

        with self.locked() as agent:
            for begin in (agent.arun, agent.asubmit, lambda text: read(agent.astream(text))):
                with self.assertRaises(asyncio.TimeoutError):
                    asyncio.run(asyncio.wait_for(begin("x"), 0.05))

    def test_a_deadline(self):
        with self.locked() as agent, self.fails("AGENT_TIMEOUT"):
            agent.run("x", timeout_ms=50)

    def test_ctrl_c(self):
        self.addCleanup(signal.signal, signal.SIGALRM, signal.signal(signal.SIGALRM, signal.default_int_handler))
        with self.locked() as agent, praxo.Store.of(agent) as store, store.memory as memory:
            for attempt in (agent.run, agent.submit, store.delete_session, lambda text: memory.put(text, text)):
                with self.assertRaises(KeyboardInterrupt):
                    signal.setitimer(signal.ITIMER_REAL, 0.05)
                    attempt("s")
