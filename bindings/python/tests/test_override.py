"""What a program's own tests use: overrides, and contexts for calling a tool or a hook directly."""

import asyncio
import gc
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from decimal import Decimal

from fixtures import AsyncTestCase, TestCase, add, call, calls, script

import praxo
import support


def whoami(context: praxo.Context):
    return context.deps


def broken(request):
    raise RuntimeError("down")


def shout(text, context):
    return text.upper()


@dataclass
class Verdict:
    safe: bool


class OverrideTest(TestCase):
    def test_it_holds_in_the_block_alone(self):
        for opened in (False, True):
            agent = praxo.Agent(script("real"), on_output=shout)
            if opened:
                agent.check()
            with self.assertRaises(KeyError), agent.override(model=lambda request: "fake"):
                self.assertEqual(agent.run("x").output, "FAKE")
                self.assertEqual("".join(agent.stream("x").text()), "FAKE")
                self.assertEqual(agent.generate("x").message.content, "fake")
                raise KeyError
            self.assertEqual(agent.run("x").output, "REAL")

    def test_the_real_model_and_store_are_not_needed(self):
        missing = {"provider": "openai", "name": "m", "api_key_env": "PRAXO_NO_SUCH_KEY"}
        agent = praxo.Agent(missing, store=support.folder(self) / "no/such/folder.db", output_type=Verdict)
        with agent.override(model=script('{"safe": true}'), store=None):
            agent.check()
            self.assertEqual(agent.run("x").output, Verdict(True))

    def test_no_fallback_and_no_keyword_of_a_run_brings_another_model(self):
        agent = praxo.Agent(script("real"), fallbacks=[script("fallback")])
        with agent.override(model=broken), self.assertRaisesRegex(praxo.Error, "down"):
            agent.run("x", model=script("the run's"))
        with agent.override(model=broken, fallbacks=[script("given")]):
            self.assertEqual(agent.run("x").output, "given")

    def test_a_fake_model_has_the_price_of_the_real_one(self):
        real = script("real") | {"price": {"input": Decimal("0.5"), "output": 2}}
        agent = praxo.Agent(real, policy={"budgets": {"spend": {"model": "*", "add": "cost", "max": 9}}})
        turn = {"content": "fake", "inputTokens": 1_000_000, "outputTokens": 1_000_000}
        for model in (lambda request: turn, {"provider": "script", "responses": [turn]}):
            with agent.override(model=model):
                self.assertEqual(agent.run("x").usage.cost, Decimal("2.5"))
        with agent.override(model=lambda request: turn, callback_price={"input": 1, "output": 0}):
            self.assertEqual(agent.run("x").usage.cost, 1)

    def test_other_tools_are_under_the_same_rules(self):
        agent = praxo.Agent(calls(call("add", a=2, b=3)), iter([add]), policy=lambda action: action.name != "whoami")
        with agent.override(tools=iter([praxo.tool(lambda a, b: a * b, name="add")])):
            self.assertEqual([agent.run("x").output for _ in "12"], ["6", "6"])
        with agent.override(max_steps=5):
            self.assertEqual(agent.run("x").output, "5")
        with agent.override(model=calls(call("whoami")), tools=[whoami]), self.fails("AGENT_POLICY_DENIED"):
            agent.run("x")

    def test_blocks_nest(self):
        agent = praxo.Agent.from_config({"model": script("real"), "systemPrompt": "a"})
        other = praxo.Agent(script("other"))
        with agent.override(model=lambda request: request.messages[0].content):
            with agent.override(system_prompt="b"), other.override(on_output=shout):
                self.assertEqual((agent.run("x").output, other.run("x").output), ("b", "OTHER"))
            self.assertEqual((agent.run("x").output, other.run("x").output), ("a", "other"))

    def test_another_thread_keeps_the_agent_as_it_is(self):
        agent = praxo.Agent(script("real"))
        with ThreadPoolExecutor(1) as pool:
            pool.submit(threading.get_ident).result()
            with agent.override(model=script("fake")):
                self.assertEqual(pool.submit(agent.run, "x").result().output, "real")
                self.assertEqual(agent.run("x").output, "fake")

    def test_a_subagent_at_any_depth(self):
        leaf = praxo.Agent(script("real"))
        middle = praxo.Agent(calls(call("leaf", prompt="x")), [leaf.as_tool("leaf", "A leaf.")])
        root = praxo.Agent(calls(call("middle", prompt="x")), [middle.as_tool("middle", "A branch.")])
        with leaf.override(model=script("fake")):
            self.assertIn("fake", root.run("x").output)
            with root.override(on_output=shout):
                self.assertIn("FAKE", root.run("x").output)
        self.assertIn("real", root.run("x").output)
        with root.override(max_steps=3):
            self.assertIn("real", root.run("x").output)
        self.assertEqual(leaf.run("x").output, "real")

    def test_a_subagent_that_sheds_labels(self):
        reader = praxo.Agent(script('{"safe": true}'), output_type=Verdict)
        policy = {"runLabels": ["untrusted"], "rules": [{"effect": "allow"}]}
        root = praxo.Agent(
            calls(call("read", prompt="x")), [reader.as_tool("read", "Reads.", sheds=["untrusted"])], policy=policy
        )
        with reader.override(model=script('{"safe": false}')):
            self.assertIn("false", root.run("x").output)
        self.assertIn("true", root.run("x").output)

    def test_an_agent_that_a_tool_runs(self):
        inner = praxo.Agent(script("real"))
        for parallel in (False, True):
            ask = praxo.tool(lambda: inner.run("x").output, name="ask", parallel=parallel)
            with inner.override(model=script("fake")):
                self.assertEqual(praxo.Agent(calls(call("ask")), [ask]).run("x").output, '"fake"')

    def test_stored_runs_and_deps(self):
        folder = support.folder(self)
        agent = praxo.Agent(broken, [praxo.tool(whoami, requires_approval=True)], name="a", store=folder / "real.db")
        with agent.override(model=calls(call("whoami")), store=folder / "test.db", deps="test"):
            with self.assertRaises(praxo.Paused) as paused:
                agent.run("x", run_id="r")
            self.assertEqual(agent.resume("r", {paused.exception.pending[0].id: True}, deps="real").output, '"test"')
            self.assertTrue(agent.replay("r").same)
            with praxo.Store.of(agent) as store:
                self.assertEqual(store.run("r").status, "completed")
            with agent.override(tools=[whoami]):
                self.assertEqual(agent.run("x", deps="real").output, '"test"')
                agent.submit("x", model=script("the run's"))
                self.assertEqual([result.output for result in agent.recover()], ['"test"'])
        self.assertEqual([path.name for path in folder.iterdir()], ["test.db"])  # closed, so it has no log

    def test_a_stream_that_is_read_after_the_block(self):
        agent = praxo.Agent(script("real"))
        with agent.override(model=script("fake")):
            agent.run("x")
            stream = agent.stream("x")
        self.assertEqual(stream.result.output, "fake")

    def test_nothing_is_kept_after_the_block(self):
        agent, model = praxo.Agent(script("real")), calls()
        with agent.override(model=model):
            agent.run("x")
        kept = weakref.ref(model)
        del model
        for _ in range(500):  # the background loop may still be in the callback that ended the run
            gc.collect()
            if kept() is None:
                break
            time.sleep(0.01)
        self.assertIsNone(kept())

    def test_bad_overrides(self):
        agent = praxo.Agent(script("real"))
        parent = praxo.Agent(script("x"), [agent.as_tool("a", "An agent.")])
        with self.assertRaisesRegex(TypeError, "a tool must be a function"), agent.override(tools=[7]):
            pass
        with self.assertRaisesRegex(TypeError, "its own subagent"), agent.override(tools=[parent.as_tool("p", "P.")]):
            pass
        with agent.override(modle="x"), self.assertRaisesRegex(praxo.Error, "modle is an unknown key"):
            agent.run("x")
        self.assertEqual(agent.run("x").output, "real")
        with agent.override(model=script("fake")), self.fails("INVALID_HANDLE"):
            agent.close()
            agent.run("x")


class AsyncOverrideTest(AsyncTestCase):
    async def test_each_task_has_its_own(self):
        agent, entered, everyone = praxo.Agent(script("real"), store=support.folder(self) / "a.db"), [], asyncio.Event()

        async def ask(word):
            with agent.override(model=script(word)):
                entered.append(word)
                await everyone.wait()
                streamed = "".join([text async for text in agent.astream("x").text()])
                return (await asyncio.create_task(agent.arun("x"))).output, streamed

        tasks = asyncio.gather(*map(ask, "abc"))
        while len(entered) < 3:
            await asyncio.sleep(0)
        self.assertEqual((await agent.arun("x")).output, "real")
        everyone.set()
        self.assertEqual(await tasks, [("a", "a"), ("b", "b"), ("c", "c")])
        agent.close()


class ContextTest(TestCase):
    def public(self, context):
        return {name: getattr(context, name) for name in dir(context) if not name.startswith("_")}

    def test_a_made_context_is_like_that_of_a_run(self):
        seen = []

        def look(context: praxo.Context):
            seen.append(context)

        agent = praxo.Agent(
            script([{"id": "c1", "name": "look"}], "done"), [look], name="desk", on_prompt=lambda _, c: seen.append(c)
        )
        common = {"session": "chat", "tenant_id": "acme", "workspace_id": "w", "run_id": "r"}
        agent.run("x", deps=7, attributes={"a": 1}, labels=["b", "a"], **common)
        hook, tool = seen
        made = praxo.Context(7, call_id="c1", name="look", idempotency_key=tool.idempotency_key, **common)
        self.assertEqual(self.public(made), self.public(tool))
        made = praxo.HookContext(7, step=hook.step, agent="desk", attributes={"a": 1}, labels=["b", "a"], **common)
        self.assertEqual(self.public(made), self.public(hook))

    def test_defaults(self):
        self.assertEqual(praxo.tool(whoami)(praxo.Context[str]("jo")), "jo")
        self.assertNotEqual(praxo.Context().idempotency_key, praxo.Context().idempotency_key)
        self.assertEqual((praxo.Context().cancelled, praxo.Context(cancelled=True).cancelled), (False, True))
        self.assertEqual(praxo.HookContext().session.tenant_id, "")
