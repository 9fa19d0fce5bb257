"""Runs on asyncio: concurrency, cancellation and context."""

import asyncio
import contextvars
import sys
import threading
from unittest import mock

from fixtures import AsyncTestCase, ChatServer, add, call, calls, script

import praxo
import support

USER = contextvars.ContextVar("user")


class ConcurrencyTest(AsyncTestCase):
    async def test_the_calls_of_a_turn_overlap_and_join_in_order(self):
        arrived, everyone = [], asyncio.Event()

        async def meet(n: int):
            arrived.append(n)
            if len(arrived) == 3:
                everyone.set()
            await everyone.wait()
            return [n, USER.get()]

        USER.set("ann")
        agent = praxo.Agent(calls(*(call("meet", n=n) for n in range(3))), tools=[meet])
        self.assertEqual((await agent.arun("x")).output, '[0,"ann"] [1,"ann"] [2,"ann"]')

    async def test_blocking_functions_do_not_stall_the_loop(self):
        loop = asyncio.get_running_loop()

        def needs_the_loop():
            asyncio.run_coroutine_threadsafe(asyncio.sleep(0), loop).result(20)
            return USER.get()

        def model(request):
            needs_the_loop()
            return request.messages[-1].content if request.step > 1 else {"toolCalls": [call("needs_the_loop")]}

        USER.set("ann")
        self.assertEqual((await praxo.Agent(model, tools=[needs_the_loop]).arun("x")).output, '"ann"')

    async def test_runs_that_never_wait_let_the_loop_turn(self):
        turned = []
        asyncio.get_running_loop().call_soon(turned.append, True)
        agent = praxo.Agent(script("hi"))
        for _ in range(1_000_000):
            await agent.arun("x")
            if turned:
                return
        self.fail("the loop never turned")

    async def test_run_works_inside_a_running_loop(self):
        async def slow():
            await asyncio.sleep(0.001)
            return USER.get()

        USER.set("ann")
        self.assertEqual(praxo.Agent(calls(call("slow")), tools=[slow]).run("x").output, '"ann"')

    async def test_background_work_and_host_tools_together(self):
        store = support.folder(self) / "runs.db"
        async with praxo.Agent(calls(call("add", a=1, b=2)), tools=[add], store=store) as agent:
            results = await asyncio.gather(*(agent.arun("x") for _ in range(20)))
        self.assertEqual({result.output for result in results}, {"3"})

    async def test_a_generator_exit_from_a_tool_ends_the_run(self):
        async def leave():
            raise GeneratorExit

        with self.assertRaises(GeneratorExit):
            praxo.Agent(script([call("leave")]), [leave]).run("x")

    async def test_each_run_has_its_own_cause(self):
        async def broken(context: praxo.Context):
            await asyncio.sleep(0)
            raise context.deps

        agent = praxo.Agent(calls(call("broken")), tools=[broken])
        problems = [KeyError(n) for n in range(50)]
        errors = await asyncio.gather(*(agent.arun("x", deps=p) for p in problems), return_exceptions=True)
        self.assertEqual([error.__cause__ for error in errors], problems)

    if sys.version_info >= (3, 11):

        async def test_a_tool_may_use_timeouts_and_task_groups(self):
            async def fail():
                raise KeyError

            async def careful():
                task, survived = asyncio.current_task(), []
                try:
                    async with asyncio.timeout(0.001):
                        await asyncio.Event().wait()
                except TimeoutError:
                    survived.append("timeout")
                try:
                    async with asyncio.TaskGroup() as group:
                        group.create_task(fail())
                except Exception:
                    survived.append("group")
                return survived if task is asyncio.current_task() else None

            agent = praxo.Agent(calls(call("careful"), call("careful")), tools=[careful])
            output = (await asyncio.create_task(agent.arun("x"))).output
            self.assertEqual(output, '["timeout","group"] ["timeout","group"]')


class CancellationTest(AsyncTestCase):
    async def cancel(self, run, once):
        task = asyncio.create_task(run)
        await once
        task.cancel()
        with self.assertRaises(asyncio.CancelledError):
            await task

    async def test_cancelling_the_task_cancels_every_tool(self):
        events, stopped, both = [], [], asyncio.Event()

        async def hang(n: int):
            if n:
                both.set()
            try:
                await asyncio.Event().wait()
            finally:
                await asyncio.sleep(0)
                stopped.append(n)

        agent = praxo.Agent(calls(call("hang", n=0), call("hang", n=1)), tools=[hang], sink=events)
        await self.cancel(agent.arun("x"), both.wait())
        self.assertEqual(sorted(stopped), [0, 1])
        self.assertEvents(events, "run.started", "tool.call", "tool.call", "run.failed")

    async def test_cancelling_closes_the_models_connection(self):
        server = ChatServer(self, hang=True)
        await self.cancel(praxo.Agent(server.model).arun("x"), asyncio.to_thread(server.asked.wait, 20))
        self.assertTrue(await asyncio.to_thread(server.dropped.wait, 20))

    if sys.version_info >= (3, 11):

        async def test_a_tool_cannot_swallow_the_cancellation_and_its_result_is_recorded(self):
            events, started = [], asyncio.Event()

            async def stubborn():
                started.set()
                try:
                    await asyncio.Event().wait()
                except asyncio.CancelledError:
                    return "half"

            agent = praxo.Agent(
                calls(call("stubborn")), [stubborn], sink=praxo.Sink(events, ["tool.result", "run.failed"])
            )
            await self.cancel(agent.arun("x"), started.wait())
            self.assertEqual(events[-1].type, "run.failed")
            self.assertIn("half", repr(events))

    async def test_a_thread_does_not_hold_up_the_cancellation(self):
        started, release, ended, told = threading.Event(), threading.Event(), asyncio.Event(), []

        def slow(context: praxo.Context):
            started.set()
            release.wait(20)
            told.append(context.cancelled)

        sink = praxo.Sink(lambda event: ended.set(), ["run.failed"])
        await self.cancel(
            praxo.Agent(calls(call("slow")), [slow], sink=sink).arun("x"), asyncio.to_thread(started.wait)
        )
        self.assertFalse(ended.is_set())
        release.set()
        await ended.wait()
        self.assertEqual(told, [True])

    async def test_a_tools_timeout_cancels_the_tool_and_not_the_caller(self):
        release = threading.Event()
        self.addCleanup(release.set)

        async def hang():
            await asyncio.Event().wait()

        def block():
            release.wait(20)

        for tool in (hang, block):
            model = calls(call(tool.__name__), call(tool.__name__))
            with self.fails("TOOL_TIMEOUT"):
                await praxo.Agent(model, [tool], tool_timeout_ms=20).arun("x")
            result = await praxo.Agent(model, [tool], tool_timeout_ms=20, on_tool_error="report").arun("x")
            self.assertEqual(
                [message.is_error for message in result.session.messages], [False, False, True, True, False]
            )
        release.set()
        with self.fails("TOOL_TIMEOUT"):
            praxo.Agent(calls(call("hang")), [hang], tool_timeout_ms=20).run("x")

    async def test_the_runs_deadline_cancels_a_model(self):
        kept = []

        async def hang(request):
            kept.append(request)
            await asyncio.Event().wait()

        with self.fails("AGENT_TIMEOUT"):
            await praxo.Agent(hang).arun("x", timeout_ms=50)
        self.assertEqual(kept[0].messages[0].content, "x")

    async def test_a_cancellation_while_the_run_gives_way_loses_no_event(self):
        events = []
        with mock.patch("praxo._drive.inline._due", 0.0):  # the time budget is spent
            await self.cancel(praxo.Agent(script("hi"), sink=events).arun("x"), asyncio.sleep(0))
        self.assertEvents(events, "run.started", "run.failed")

    async def test_a_cancellation_at_any_turn_of_the_loop_ends_the_run_once(self):
        async def pause(*arguments):
            await asyncio.sleep(0)
            return True

        async def work():
            await pause()

        async def sink(event):
            events.append(event.type)

        agent = praxo.Agent(calls(call("work"), call("work")), [work], policy=pause, sink=sink)
        for turns in range(1, 30):
            events = []
            task = asyncio.create_task(agent.arun("x"))
            for _ in range(turns):
                await asyncio.sleep(0)
            task.cancel()
            await asyncio.wait([task])
            self.assertEqual(events.count("run.completed") + events.count("run.failed"), 1, (turns, events))
        self.assertEqual(events[-1], "run.completed")
