"""Streams, blocking and async."""

import asyncio
import itertools
import threading

from fixtures import AsyncTestCase, ChatServer, TestCase, add, call, script

import praxo

WORDS = ["żó", "😀", "a\0b", *map(str, range(1000))]


def says(request):
    yield {"reasoning": "hm"}
    yield from WORDS
    return {"outputTokens": 7}


async def says_async(request):
    yield {"reasoning": "hm"}
    for word in WORDS:
        yield word
    yield {"outputTokens": 7}


def starts_again(request):
    yield from ("wrong", {"discard": True}, "right")


class Endless:
    """Models that never stop talking."""

    def __init__(self):
        self.said = 0
        self.closed = threading.Event()

    def plain(self, request):
        try:
            for self.said in itertools.count(1):  # noqa: B020
                yield "word "
        finally:
            self.closed.set()

    async def awaitable(self, request):
        for word in self.plain(request):
            yield word


class StreamTest(TestCase):
    def test_one_part_for_each_delta(self):
        for model in (says, says_async):
            stream = praxo.Agent(model).stream("x", kinds=["messages"])
            parts = [(part.kind, part.type, part.text) for part in stream]
            self.assertEqual(parts, [("messages", "reasoning", "hm"), *(("messages", "text", w) for w in WORDS)])
            self.assertEqual((stream.result.output, stream.result.usage.output_tokens), ("".join(WORDS), 7))
            self.assertEqual(praxo.Agent(model).run("x").output, "".join(WORDS))

    def test_text_from_a_server(self):
        self.assertEqual(list(praxo.Agent(ChatServer(self, WORDS).model).stream("x").text()), WORDS)

    def test_tool_parts(self):
        stream = praxo.Agent(script([call("add", a=1, b=2)], "done"), [add]).stream("x", run_id="r")
        started, finished = [part for part in stream if part.kind == "tasks"]
        self.assertEqual(
            (started.type, started.data.arguments, started.run_id), ("tool.started", {"a": 1, "b": 2}, "r")
        )
        self.assertEqual((finished.data["result"], finished.step), (3, 1))

    def test_leaving_early_cancels_the_run(self):
        for name in ("plain", "awaitable"):
            model, events = Endless(), []
            stream = praxo.Agent(getattr(model, name), sink=events).stream("x")
            for _ in stream.text():
                break
            self.assertEvents(events, "run.started", "run.failed")
            self.assertTrue(model.closed.wait(20))
            self.assertTrue(stream.result.output.startswith("word "))

    def test_cancel_from_another_thread(self):
        server = ChatServer(self, hang=True)
        stream = praxo.Agent(server.model).stream("x")
        with self.fails("AGENT_CANCELLED"):
            for _ in stream.text():
                threading.Timer(0.01, stream.cancel).start()
        self.assertEqual(stream.result.output, "Hello")
        self.assertTrue(server.dropped.wait(20))

    def test_no_tool_runs_after_the_reader_has_left(self):
        ran = []

        def model(request):
            yield "I will now"
            yield {"toolCalls": [call("act")]}

        with praxo.Agent(model, [praxo.tool(lambda: ran.append(1), name="act")]).stream(
            "x", kinds="messages"
        ) as stream:
            self.assertEqual(next(stream).text, "I will now")
        self.assertEqual(ran, [])

    def test_the_text_view_never_hides_a_discard(self):
        agent, shown = praxo.Agent(starts_again), []
        for text in agent.stream("x").text(on_discard=shown.clear):
            shown.append(text)
        self.assertEqual(shown, ["right"])
        with self.fails("MODEL_STREAM"):
            list(agent.stream("x").text())

    def test_the_result_alone_reads_the_rest(self):
        self.assertEqual(praxo.Agent(says).stream("x").result.output, "".join(WORDS))


class AsyncStreamTest(AsyncTestCase):
    async def test_one_part_for_each_delta(self):
        for model in (says, says_async, ChatServer(self, WORDS).model):
            agent = praxo.Agent(model)
            stream = agent.astream("x")
            self.assertEqual([part.text async for part in stream if part.type == "text"], WORDS)
            self.assertEqual(stream.result.output, "".join(WORDS))
            self.assertEqual([text async for text in agent.astream("x").text()], WORDS)
            self.assertEqual((await agent.arun("x")).output, "".join(WORDS))

    async def test_parts_arrive_while_a_tool_waits(self):
        seen = asyncio.Event()

        async def wait():
            await seen.wait()

        stream = praxo.Agent(script([call("wait")], "done"), [wait]).astream("x")
        async for part in stream:
            if part.type == "tool.started":
                seen.set()
        self.assertEqual(stream.result.output, "done")

    async def test_a_slow_reader_slows_the_model_and_leaving_cancels_it(self):
        model, events = Endless(), []
        stream = praxo.Agent(model.awaitable, sink=events).astream("x")
        async for _ in stream.text():
            await asyncio.sleep(0.05)
            break
        self.assertLess(model.said, 1000)
        self.assertTrue((await stream.wait()).output.startswith("word "))
        self.assertEvents(events, "run.started", "run.failed")

    async def test_dropping_the_stream_closes_the_connection(self):
        server = ChatServer(self, hang=True)
        stream = praxo.Agent(server.model).astream("x", kinds=["messages"])
        self.assertEqual((await anext(stream)).text, "Hello")
        del stream
        self.assertTrue(await asyncio.to_thread(server.dropped.wait, 20))

    async def test_another_task_may_close_the_stream(self):
        stream = praxo.Agent(ChatServer(self, hang=True).model).astream("x", kinds="messages")
        await anext(stream)
        reader = asyncio.create_task(stream.wait())
        await asyncio.sleep(0)
        await stream.aclose()
        with self.fails("AGENT_CANCELLED"):
            await reader

    async def test_cancel(self):
        stream = praxo.Agent(ChatServer(self, hang=True).model).astream("x")
        with self.fails("AGENT_CANCELLED"):
            async for _ in stream.text():
                asyncio.get_running_loop().call_later(0.01, stream.cancel)
        self.assertEqual(stream.result.output, "Hello")

    async def test_a_failure_is_raised_to_the_reader(self):
        async def breaks(request):
            yield "so far"
            raise ConnectionError

        with self.fails("MODEL_ERROR") as caught:
            async with praxo.Agent(breaks).astream("x") as stream:
                await stream.wait()
        self.assertIsInstance(caught.exception.__cause__, ConnectionError)
