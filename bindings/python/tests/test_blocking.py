"""Async functions under a blocking run, and what a model reads of its request."""

import asyncio
import contextvars
import threading
import time

from fixtures import TestCase

import praxo

WHO = contextvars.ContextVar("who", default="nobody")


def asks_for(*names):
    async def model(request):
        if request.step > len(names):
            return "done"
        return {"toolCalls": [{"name": names[request.step - 1]}]}

    return model


class AsyncUnderRunTest(TestCase):
    def test_each_function_keeps_its_thread_and_its_own_variables(self):
        seen = []

        def note():
            seen.append((threading.current_thread().name, WHO.get()))
            WHO.set("a tool")

        async def at_once():
            assert asyncio.current_task() is not None
            note()

        async def waits():
            await asyncio.sleep(0.001)
            note()

        async def blocks():
            time.sleep(0.02)
            note()

        def plain():
            note()

        names = ["at_once", "at_once", "plain", "at_once", "blocks", "at_once", "waits", "at_once", "plain"]
        self.addCleanup(WHO.reset, WHO.set("the caller"))
        result = praxo.Agent(asks_for(*names), [at_once, waits, blocks, plain], max_steps=20).run("x")
        here = threading.current_thread().name
        self.assertEqual((result.output, result.exceptions), ("done", ()))
        self.assertEqual(seen, [(here if name == "plain" else "praxo-async", "the caller") for name in names])

    def test_a_timeout_holds_for_a_function_that_blocks_the_loop(self):
        release = threading.Event()
        self.addCleanup(release.set)

        async def stuck():
            release.wait()

        with self.fails("TOOL_TIMEOUT"):
            praxo.Agent(asks_for("stuck"), [praxo.tool(stuck, timeout_ms=100)]).run("x")

    def test_an_exit_reaches_the_caller_and_spares_the_loop(self):
        async def leaves():
            raise SystemExit(3)

        with self.assertRaises(SystemExit):
            praxo.Agent(asks_for("leaves"), [leaves]).run("x")
        self.assertEqual(praxo.Agent(asks_for()).run("x").output, "done")


class KeptRequestTest(TestCase):
    def test_it_is_whole_whatever_was_read_in_time(self):
        kept = []

        def echo() -> str:
            return "東京\0\n" * 3

        def model(request):
            kept.append(request)
            if request.step == 2:
                self.assertEqual(len(request.messages), 3)
            return {"toolCalls": [{"name": "echo"}]} if request.step < 3 else "done"

        result = praxo.Agent(model, [echo]).run("x")
        for request in kept:
            self.assertEqual(request.messages, result.session.messages[: request.message_count])
            self.assertEqual(request.new_messages, request.messages[-1:])
            self.assertEqual((request.tools[0].name, request.run_id), ("echo", result.run_id))
