"""A model's server that sends too much."""

import json
import zlib

import capped
from servers import DEEP, endless, event, gigabyte, serve

import praxo

JSON, EVENTS = {"Content-Type": "application/json"}, {"Content-Type": "text/event-stream"}
TEXT = "word " * 2000
# For each provider: what opens a streamed text, and an event that adds to it.
STREAMS = {
    "openai": (b"", event({"choices": [{"index": 0, "delta": {"content": TEXT}}]})),
    "openai-responses": (
        event({"type": "response.output_item.added", "output_index": 0, "item": {"type": "message", "id": "m"}}),
        event({"type": "response.output_text.delta", "output_index": 0, "item_id": "m", "delta": TEXT}),
    ),
    "anthropic": (
        event({"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}}),
        event({"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": TEXT}}),
    ),
    "gemini": (b"", event({"candidates": [{"content": {"role": "model", "parts": [{"text": TEXT}]}}]})),
}


def completion(message):
    return [json.dumps({"choices": [{"message": message, "finish_reason": "stop"}]}).encode()]


class ProviderTest(capped.Case):
    def agent(self, headers, chunks, provider="openai", status=200, model=None, **config):
        self.requests = 0

        def answer(request):
            self.requests += 1
            return status, headers, chunks

        model = {"provider": provider, "name": "m", "baseUrl": serve(self, answer), "maxRetries": 0, **(model or {})}
        agent = praxo.Agent(model, **config)
        self.addCleanup(agent.close)
        return agent

    def too_large(self, headers, chunks, provider="openai"):
        with self.fails("HTTP_BODY_TOO_LARGE", str(64 << 20)):
            self.agent(headers, chunks, provider, model={"maxRetries": 2}).run("x")
        self.assertEqual(self.requests, 1, "it was tried again")

    def test_the_cap_holds(self):
        with self.assertRaises(MemoryError):
            bytes(capped.CAP[0])

    def test_a_reply_of_a_gigabyte(self):
        for provider in STREAMS:
            with self.subTest(provider):
                self.too_large(JSON, gigabyte(b'{"text":"', b'"}'), provider)

    def test_a_gigabyte_in_gzip_is_not_unpacked(self):
        def compressed():
            packer = zlib.compressobj(1, wbits=31)
            yield from map(packer.compress, gigabyte(b'{"text":"', b'"}'))
            yield packer.flush()

        with self.fails("MODEL_STREAM"):
            self.agent(JSON | {"Content-Encoding": "gzip"}, compressed()).run("x")

    def test_an_endless_text(self):
        for provider, (start, piece) in STREAMS.items():
            with self.subTest(provider):
                self.too_large(EVENTS, endless(piece, start), provider)

    def test_an_endless_text_that_is_read(self):
        agent = self.agent(EVENTS, endless(STREAMS["openai"][1]), model={"textToolCalls": True})
        with self.fails("HTTP_BODY_TOO_LARGE"):
            for text in agent.stream("x").text(on_discard=lambda: None):
                self.assertIn(text[:4], TEXT)

    def test_an_endless_stream_that_says_nothing(self):
        for name, piece in {"comments": b": " + b"alive " * 20 + b"\n\n", "spaces": b" "}.items():
            with self.subTest(name):
                self.too_large(EVENTS, endless(piece))

    def test_an_endless_line_or_event(self):
        self.too_large(EVENTS, endless(b"x", b'data: {"choices":"'))
        self.too_large(EVENTS, endless(b"data: " + b"x" * 100 + b"\n"))

    def test_endless_arguments(self):
        call = {"index": 0, "function": {"arguments": TEXT}}
        self.too_large(EVENTS, endless(event({"choices": [{"delta": {"tool_calls": [call]}}]})))

    def test_endless_calls(self):
        def calls():
            for first in range(0, 1 << 60, 1000):
                more = [{"index": n, "id": f"c{n}", "function": {"name": "f"}} for n in range(first, first + 1000)]
                yield event({"choices": [{"delta": {"tool_calls": more}}]})

        self.too_large(EVENTS, calls())

    def test_an_endless_error(self):
        with self.fails("MODEL_ERROR", "400"):
            self.agent(JSON, endless(b"x"), status=400).run("x")

    def test_huge_headers(self):
        with self.fails("MODEL_ERROR", "headers exceeded"):
            self.agent({"Padding": "x" * (16 << 20)}, []).run("x")

    def test_a_deep_reply_or_event(self):
        for provider in STREAMS:
            with self.subTest(provider):
                with self.fails("MODEL_STREAM", "not JSON"):
                    self.agent(JSON, [b'{"a":', DEEP, b"}"], provider).run("x")
                with self.fails("MODEL_STREAM", "not JSON"):
                    self.agent(EVENTS, [b'data: {"a":', DEEP, b"}\n\n"], provider).run("x")

    def test_deep_arguments_reach_no_tool(self):
        call = {"id": "c", "type": "function", "function": {"name": "f", "arguments": capped.DEEP_OBJECT}}
        tool = praxo.tool(lambda **arguments: self.fail("it ran"), name="f")
        with self.fails("AGENT_MAX_STEPS") as caught:
            self.agent(JSON, completion({"tool_calls": [call]}), tools=[tool], max_steps=1).run("x")
        self.assertRegex(caught.exception.result.session.messages[-1].content, "invalid arguments.*256")

    def test_a_deep_call_in_text_reaches_no_tool(self):
        tool = praxo.tool(lambda **arguments: self.fail("it ran"), name="f")
        text = f'<tool_call>{{"name":"f","arguments":{capped.DEEP_OBJECT}}}</tool_call>'
        agent = self.agent(JSON, completion({"content": text}), model={"textToolCalls": True}, tools=[tool])
        self.assertTrue(agent.run("x").output == text)
