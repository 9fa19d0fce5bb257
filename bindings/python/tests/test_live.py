"""Live runs: a resume as a stream, messages to a running agent, and an answer that is read as it grows."""

import asyncio
import json
import tempfile
import threading
from dataclasses import dataclass
from pathlib import Path

from fixtures import AsyncTestCase, ChatServer, TestCase, call, eventually, python, script

import praxo


@praxo.tool(requires_approval=True)
def refund(cents: int) -> str:
    return f"paid {cents}"


def clerk(request):
    """Asks for a refund, and then streams what came of it."""
    last = request.messages[-1]
    if last.role == "user":
        return {"toolCalls": [call("refund", cents=500)]}
    yield "I "
    yield last.content.strip('"')


def echo(request):
    yield "re: "
    yield request.messages[-1].content


def said(messages):
    return [f"{message.role}: {message.content}" for message in messages]


def guard(text, context):
    if "attack" in text:
        raise praxo.Blocked("no attacks")
    return text.replace("darn", "****")


class Stored:
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.path = Path(folder.name) / "runs.db"

    def agent(self, model, tools=(), **config):
        agent = praxo.Agent(model, tools, store=self.path, **config)
        self.addCleanup(agent.close)
        return agent

    def pause(self, agent, **options):
        with self.assertRaises(praxo.Paused) as caught:
            agent.run("Refund me.", run_id="r", **options)
        return caught.exception.pending[0].id


class StreamResumeTest(Stored, TestCase):
    def test_a_run_that_paused_in_another_process_streams_on(self):
        source = """
            import sys, praxo
            @praxo.tool(requires_approval=True)
            def refund(cents: int): ...
            model = lambda request: {"toolCalls": [{"name": "refund", "arguments": {"cents": 500}}]}
            try:
                praxo.Agent(model, [refund], store="sqlite:" + sys.argv[1]).run("Refund me.", run_id="r", tenant_id="t")
            except praxo.Paused as paused:
                print(paused.pending[0].id)
        """
        pending = python(source, str(self.path)).strip()
        agent = self.agent(clerk, [refund])
        stream = agent.stream_resume("r", {pending: True}, tenant_id="t", kinds=["messages", "tasks"])
        self.assertEqual(
            [part.text or part.type for part in stream], ["tool.started", "tool.finished", "I ", "paid 500"]
        )
        self.assertEqual(stream.result.output, "I paid 500")
        again = agent.stream_resume("r", tenant_id="t")
        self.assertEqual(list(again.text()), ["I paid 500"])

    def test_a_refused_resume_raises_at_the_first_read_and_changes_nothing(self):
        agent = self.agent(clerk, [refund])
        pending = self.pause(agent)
        with self.fails("AGENT_INTERRUPT_DECISION_INVALID"):
            next(agent.stream_resume("r", {"other": True}))
        with self.fails("RUN_NOT_FOUND"):
            list(agent.stream_resume("nobody"))
        with self.assertRaises(praxo.Paused):
            list(agent.stream_resume("r"))
        self.assertEqual("".join(agent.stream_resume("r", {pending: True}).text()), "I paid 500")


class AsyncStreamResumeTest(Stored, AsyncTestCase):
    async def test_a_new_agent_streams_on_with_an_edit(self):
        pending = self.pause(self.agent(clerk, [refund]))
        edit = {"decision": "edit", "arguments": {"cents": 3}}
        stream = self.agent(clerk, [refund]).astream_resume("r", {pending: edit})
        texts = [text async for text in stream.text()]
        self.assertEqual(texts[0], "I ")
        self.assertIn("paid 3", stream.result.output)


class SendTest(Stored, TestCase):
    def read(self, stream, *messages):
        """Give the text of a stream, and send the messages at its first delta."""
        texts = []
        for text in stream.text():
            for message in () if texts else messages:
                stream.send(message)
            texts.append(text)
        return "".join(texts)

    def test_a_message_during_the_last_call_gets_another_turn_and_a_later_one_is_an_error(self):
        stream = praxo.Agent(echo).stream("one")
        self.assertEqual(self.read(stream, "two", "thr\0ée"), "re: onere: thr\0ée")
        for _ in range(2):  # before and after the result has let go of the run
            with self.fails("RUN_FINISHED"):
                stream.send("late")
            self.assertEqual((stream.result.steps, stream.result.unanswered), (2, []))
        self.assertEqual(
            said(stream.result.session.messages)[1:4], ["assistant: re: one", "user: two", "user: thr\0ée"]
        )

    def test_a_message_before_the_first_read_follows_the_prompt(self):
        stream = praxo.Agent(script("done")).stream("one", send="two")
        stream.send("three")
        with self.fails("INVALID_ARGUMENT"):
            stream.send("")
        self.assertRaises(TypeError, stream.send, b"bytes")
        self.assertEqual(
            said(stream.result.session.messages), ["user: one", "user: two", "user: three", "assistant: done"]
        )

    def test_a_closed_stream_and_a_run_without_a_next_turn_take_none(self):
        agent = self.agent(echo)
        with agent.stream("one") as stream:
            pass
        with self.fails("RUN_FINISHED"):
            stream.send("two")
        agent.run("one", run_id="r")
        with self.fails("RUN_FINISHED"):
            agent.resume("r", send="two")
        with self.fails("INVALID_ARGUMENT"):
            agent.submit("one", send="two")
        with self.fails("INVALID_ARGUMENT"):
            agent.replay("r", send="two")

    def test_a_message_is_hooked_and_redacted_like_a_prompt(self):
        agent = self.agent(echo, on_prompt=guard, pii=True)
        stream = agent.stream("one", run_id="r")
        self.assertEqual(self.read(stream, "darn, ann@example.com"), "re: onere: ****, [REDACTED:email]")
        self.assertEqual(stream.result.session.messages[2].content, "****, ann@example.com")
        self.assertTrue(agent.replay("r").same)

    def test_a_blocked_message_ends_the_run_and_joins_no_session(self):
        agent = self.agent(echo, on_prompt=guard, on_output=lambda answer, context: answer.upper())
        stream = agent.stream("one", "s", run_id="r", kinds=["messages", "tasks", "debug"])
        texts = []
        with self.fails("AGENT_BLOCKED"):
            for part in stream:
                if part.type == "model.response":
                    stream.send("attack")
                    stream.send("harmless")
                texts.append(part.text)
        self.assertEqual(("".join(texts), stream.result.unanswered), ("RE: ONE", ["harmless"]))
        self.assertEqual(
            said(agent.run("next", "s").session.messages)[:3], ["user: one", "assistant: RE: ONE", "user: next"]
        )
        self.assertTrue(agent.replay("r").same)

    def test_a_limit_gives_the_message_back_and_a_retry_answers_it(self):
        agent = self.agent(echo)
        stream = agent.stream("one", run_id="r", max_steps=1)
        with self.fails("AGENT_MAX_STEPS"):
            self.read(stream, "two")
        self.assertEqual(stream.result.unanswered, ["two"])
        self.assertEqual(said(stream.result.session.messages), ["user: one", "assistant: re: one"])
        self.assertTrue(agent.replay("r").same)
        self.assertEqual(agent.retry("r", max_steps=2).output, "re: two")

    def test_a_message_outlives_a_crash_and_no_agent_without_the_hook_takes_it(self):
        source = """
            import sys, praxo
            url = "sqlite:" + sys.argv[1]
            def model(request):
                stream.send("darn")
                os._exit(0)
            agent = praxo.Agent(model, store={"url": url, "lease_ms": 300}, on_prompt=lambda *_: None)
            stream = agent.stream("one", run_id="r")
            list(stream)
        """
        python(source, str(self.path))
        agent = self.agent(echo, on_prompt=guard)
        with praxo.Store(self.path) as store:
            eventually(lambda: not store.run("r").get("owned"))
        with self.fails("AGENT_INVALID_OPTIONS"):
            self.agent(echo).resume("r")
        self.assertEqual(agent.resume("r").output, "re: ****")

    def test_a_start_that_is_repeated_sends_its_messages_once(self):
        agent = self.agent(script([call("refund", cents=500)], "done"), [refund])
        pending = self.pause(agent, send=["a", "a"])
        self.assertEqual(self.pause(agent, send=["a", "a"]), pending)
        agent.resume("r", {pending: True})
        messages = agent.run("Refund me.", run_id="r", send=["a", "a"]).session.messages
        self.assertEqual(said(messages).count("user: a"), 2)

    def test_a_resume_or_retry_that_is_repeated_after_a_crash_or_failure_sends_once(self):
        source = """
            import sys, praxo
            store = {"url": "sqlite:" + sys.argv[1], "lease_ms": 300}
            praxo.Agent(lambda request: os._exit(0), store=store).resume("r", send="two")
        """
        agent = self.agent(echo)
        agent.submit("one", run_id="r")
        python(source, str(self.path))
        with praxo.Store(self.path) as store:
            eventually(lambda: not store.run("r").get("owned"))
        for _ in range(2):
            with self.fails("MODEL_ERROR") as failed:
                self.agent(lambda request: 1 / 0).resume("r", send="two")
            self.assertEqual(failed.exception.result.unanswered, ["two"])
        for _ in range(2):
            result = agent.retry("r", send=["two", "three"])
            self.assertEqual(said(result.session.messages)[:-1], ["user: one", "user: two", "user: three"])

    def test_a_text_counts_again_after_a_pause_unless_its_id_is_the_same(self):
        agent = self.agent(script([call("refund", cents=500)], "done"), [refund])
        pending = self.pause(agent)
        for options in ({}, {}, {"send_id": "1"}, {"send_id": "2"}, {"send_id": "1"}):
            self.assertRaises(praxo.Paused, agent.resume, "r", send="one more", **options)
        agent.resume("r", {pending: True})
        result = agent.resume("r", send="one more", send_id="2")
        self.assertEqual(said(result.session.messages).count("user: one more"), 4)

    def test_a_user_writes_while_an_approval_is_pending(self):
        agent = self.agent(script([call("refund", cents=500)], "done"), [refund], on_prompt=guard)
        pending = self.pause(agent, session="s")
        with self.fails("SESSION_BUSY") as busy:
            agent.run("darn slow", "s")
        with self.assertRaises(praxo.Paused) as again:
            agent.resume(busy.exception.run_id, send="darn slow")
        self.assertEqual(
            ([item.id for item in again.exception.pending], again.exception.result.unanswered), ([pending], [])
        )
        with praxo.Store(self.path) as store:
            self.assertEqual(said(store.messages("r"))[-1], "user: **** slow")
        result = self.agent(script([], "done"), [refund]).resume("r", {pending: True})
        self.assertEqual(said(result.session.messages)[2:], ['tool: "paid 500"', "user: **** slow", "assistant: done"])
        self.assertTrue(agent.replay("r").same)

    def test_a_paused_stream_says_where_a_message_goes_and_an_abandoned_run_gives_it_back(self):
        agent = self.agent(clerk, [refund])
        stream = agent.stream("Refund me.", run_id="r", send="please")
        with self.assertRaises(praxo.Paused):
            list(stream.text())
        with self.fails("RUN_FINISHED"):
            stream.send("hello?")
        with self.assertRaises(praxo.Paused):
            agent.resume("r", send="hello?")
        with praxo.Store(self.path) as store:
            store.abandon("r")
        with self.fails("RUN_ABANDONED") as caught:
            agent.resume("r")
        self.assertEqual(caught.exception.result.unanswered, ["hello?"])

    def test_a_message_during_a_handoff_gets_a_turn_under_a_new_step(self):
        expert = praxo.Agent(lambda request: (yield "expert")).as_tool("expert", history=True, final=True)
        stream = praxo.Agent(script([call("expert", prompt="go")], "triage"), [expert]).stream("one", kinds="messages")
        parts = []
        for part in stream:
            if not parts:
                stream.send("two")
            parts.append((part.step, part.text))
        self.assertEqual(parts, [(2, "expert"), (3, "triage")])

    def test_another_thread_sends_while_a_tool_runs(self):
        def wait() -> str:
            sender = threading.Thread(target=stream.send, args=["two"])
            sender.start()
            sender.join()
            return "waited"

        stream = praxo.Agent(script([call("wait")], "done"), [wait]).stream("one")
        self.assertEqual(said(stream.result.session.messages)[2:], ['tool: "waited"', "user: two", "assistant: done"])


class AsyncSendTest(Stored, AsyncTestCase):
    async def test_another_task_sends_while_the_reader_waits(self):
        running, seen = asyncio.Event(), asyncio.Event()

        async def wait() -> str:
            running.set()
            await seen.wait()
            return "waited"

        async def on_prompt(text, context):
            if text == "two":
                seen.set()

        stream = self.agent(script([call("wait")], "done"), [wait], on_prompt=on_prompt).astream("one", run_id="r")
        reader = asyncio.ensure_future(stream.wait())
        await running.wait()
        await stream.asend("two")
        with praxo.Store(self.path) as store:
            self.assertIn('"kind":"sent"', store.export_journal("r"))
        self.assertEqual(said((await reader).session.messages)[3:], ["user: two", "assistant: done"])


@dataclass
class Plan:
    title: str
    steps: list[str]


def writes(*answers):
    return lambda request: (yield from answers[request.step - 1])


def values(stream):
    """Give each value that `partial` takes, in order."""
    seen = [stream.partial()]
    for _ in stream:
        if (value := stream.partial()) != seen[-1]:
            seen.append(value)
    return seen


class PartialTest(Stored, TestCase):
    def test_the_answer_grows_and_earlier_values_stay_as_they_were(self):
        model = writes(["Sure:\n```json\n", '{"title": "Te', 'a", "ste', 'ps": ["bo', 'il", "p', 'our"]}', "\n```"])
        stream = praxo.Agent(model, output_type=Plan).stream("go")
        steps = [{"title": "Tea", "steps": steps} for steps in (["bo"], ["boil", "p"], ["boil", "pour"])]
        self.assertEqual(values(stream), [None, {"title": "Te"}, {"title": "Tea"}, *steps])
        self.assertEqual((stream.result.steps, stream.partial()), (1, steps[-1]))

    def test_a_reader_who_leaves_early_has_what_had_come(self):
        async def model(request):
            yield '{"title": "Te'
            await asyncio.Event().wait()

        async def read():
            async with agent.astream("go") as stream:
                await anext(texts := stream.text())
            await texts.aclose()
            return stream.partial()

        agent = praxo.Agent(model, output_type=Plan)
        stream = agent.stream("go")
        for _ in stream.text():
            break
        self.assertEqual([stream.partial(), asyncio.run(read())], [{"title": "Te"}] * 2)

    def test_any_value_comes_out_whole_letter_by_letter(self):
        value = {"a": [[], [1, [2.5, None]], {"b": {"c": 'q"\n😀'}, "": True}], "n": 10**30}
        for answer in (json.dumps(value), json.dumps(value, indent=1, ensure_ascii=False)):
            stream = praxo.Agent(writes(answer), structured_output={"schema": {"type": "object"}}).stream(
                "go", kinds="messages"
            )
            self.assertEqual(values(stream)[-1], value)

    def test_a_repair_starts_again_and_the_end_gives_the_output(self):
        model = writes(['{"title": 1, '], ['{"title": "a"', ', "steps": []}'])
        whole = {"title": "a", "steps": []}
        stream = praxo.Agent(model, output_type=Plan).stream("go")
        self.assertEqual(values(stream), [None, {"title": 1}, None, {"title": "a"}, whole])
        stream = praxo.Agent(model, output_type=Plan, repairer=lambda *_: json.dumps(whole)).stream("go")
        self.assertEqual((values(stream), stream.partial()), ([None, {"title": 1}], whole))

    def test_nothing_that_a_hook_holds_back_is_shown(self):
        def hide(plan, context):
            self.assertIsNone(stream.partial())
            return Plan("hidden", plan.steps)

        stream = praxo.Agent(writes('{"title": "secret", "steps": []}'), output_type=Plan, on_output=hide).stream("go")
        self.assertEqual(values(stream), [None, {"title": "hidden", "steps": []}])

    def test_a_subagents_answer_and_a_plain_one_are_not_shown(self):
        helper = praxo.Agent(writes('{"title": "sub", "steps": []}'), output_type=Plan).as_tool("helper")
        stream = praxo.Agent(script([call("helper", prompt="go")], '{"a": 1}'), [helper]).stream("go")
        self.assertEqual((values(stream), stream.partial()), ([None], None))

    def test_a_provider_streams_it_and_a_finished_run_has_it_whole(self):
        server = ChatServer(self, ['{"title": "a",', ' "steps": []}'])
        agent = self.agent(server.model)
        whole = {"title": "a", "steps": []}
        self.assertEqual(values(agent.stream("go", run_id="r", output_type=Plan))[-1], whole)
        stream = agent.stream_resume("r")
        self.assertEqual((stream.result.steps, stream.partial()), (1, whole))
