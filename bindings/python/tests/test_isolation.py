"""What a function does stays its own, however the run is driven; and an assignment never does nothing."""

import asyncio
import contextvars
import itertools
import pickle
from unittest import mock

from fixtures import AsyncTestCase, TestCase, add, call, calls, script

import praxo
import support

OWNER = contextvars.ContextVar("owner")


async def by_run(agent):
    return agent.run("x")


async def by_arun(agent):
    return await agent.arun("x")


async def by_stream(agent):
    return agent.stream("x").result


async def by_astream(agent):
    return await agent.astream("x").wait()


DRIVERS = (by_run, by_arun, by_stream, by_astream)


def plain(effect, answer):
    def function(request=None):
        effect()
        return answer(request)

    return function


def at_once(effect, answer):
    async def function(request=None):
        effect()
        return answer(request)

    return function


def after_waiting(effect, answer):
    async def function(request=None):
        await asyncio.sleep(0.001)
        effect()
        await asyncio.sleep(0)
        return answer(request)

    return function


STYLES = (plain, at_once, after_waiting)


class ContextTest(AsyncTestCase):
    async def test_each_function_sees_the_callers_variables_and_keeps_its_own(self):
        def effect():
            seen.append(OWNER.get())
            OWNER.set("function")

        def turn(request):
            return {"toolCalls": [call("work"), call("work")]} if request.step == 1 else "not JSON"

        OWNER.set("caller")
        for drive, style in itertools.product(DRIVERS, STYLES):
            with self.subTest(drive=drive.__name__, style=style.__name__):
                seen, repair = [], style(effect, lambda _: 1)
                agent = praxo.Agent(
                    style(effect, turn),
                    [praxo.tool(style(effect, repr), name="work", requires_approval=True)],
                    policy=style(effect, lambda _: True),
                    approver=style(effect, lambda _: True),
                    sink=style(effect, repr),
                    repairer=lambda *_, repair=repair: repair(),
                    output_type=int,
                )
                self.assertEqual((await drive(agent)).output, 1)
                self.assertEqual({*seen, OWNER.get()}, {"caller"})

    async def test_a_variable_lasts_across_waits_and_yields(self):
        async def work():
            token = OWNER.set("tool")
            await asyncio.sleep(0.001)
            OWNER.reset(token)
            return OWNER.get()

        def model(request):
            token = OWNER.set("model")
            yield "a "
            yield OWNER.get()
            OWNER.reset(token)
            OWNER.set("left")

        OWNER.set("caller")
        for drive in DRIVERS:
            self.assertEqual((await drive(praxo.Agent(calls(call("work")), [work]))).output, '"caller"')
            self.assertEqual((await drive(praxo.Agent(model))).output, "a model")
            self.assertEqual(OWNER.get(), "caller")


class OwnCancellationTest(AsyncTestCase):
    async def test_it_is_the_functions_failure(self):
        def effect():
            raise asyncio.CancelledError

        async def awaits_a_cancelled_task(request=None):
            task = asyncio.create_task(asyncio.sleep(20))
            asyncio.get_running_loop().call_soon(task.cancel)
            await task

        functions = [*(style(effect, repr) for style in STYLES), awaits_a_cancelled_task]
        for drive, function in itertools.product(DRIVERS, functions):
            with self.subTest(drive=drive.__name__, function=function.__qualname__):
                model, tools = script([call("work")], "done"), [praxo.tool(function, name="work")]
                result = await drive(praxo.Agent(model, tools, on_tool_error="report"))
                self.assertEqual([type(error) for error in result.exceptions], [asyncio.CancelledError])
                for code, agent in (
                    ("TOOL_ERROR", praxo.Agent(model, tools)),
                    ("MODEL_ERROR", praxo.Agent(function)),
                    ("POLICY_ERROR", praxo.Agent(model, policy=function)),
                ):
                    with self.fails(code) as caught:
                        await drive(agent)
                    self.assertIsInstance(caught.exception.__cause__, asyncio.CancelledError)

    async def test_a_tool_that_cancels_the_caller_ends_the_run(self):
        async def stop():
            caller.cancel()
            await asyncio.sleep(20)

        caller = asyncio.create_task(praxo.Agent(calls(call("stop")), [stop], on_tool_error="report").arun("x"))
        await asyncio.wait([caller])
        self.assertTrue(caller.cancelled())


class AssignmentTest(TestCase):
    def test_what_would_have_no_effect_is_refused(self):
        contexts = []

        def look(context: praxo.Context):
            contexts.append(context)

        agent = praxo.Agent(calls(call("look")), [look])
        result = agent.run("x")
        for target, *names in (
            (agent, "model", "policy", "tools", "max_steps"),
            (praxo.tool(add), "name", "description", "function", "parameters", "requires_approval"),
            (contexts[0], "deps", "cancelled"),
            (result, "session", "usage"),
            (result.session, "messages", "id"),
            (result.usage, "input_tokens"),
            (agent.stream("x"), "kinds"),
            (agent.astream("x"), "kinds"),
            (praxo.FilterSink(print), "types"),
            (praxo.CallLimit(), "models"),
            (praxo.Store(support.folder(self) / "runs.db"), "tenant_id"),
        ):
            for name in [*names, "anything"]:
                with self.subTest(target=type(target), name=name), self.assertRaises(AttributeError):
                    setattr(target, name, None)

    def test_what_has_an_effect_is_allowed(self):
        class Desk(praxo.Agent):
            queue = None

        desk = Desk(script("hi"))
        desk.queue = "refunds"
        with mock.patch.object(desk, "run", return_value="patched"):
            self.assertEqual((desk.run("x"), desk.queue), ("patched", "refunds"))
        result = desk.run("x")
        result.output = "edited"
        self.assertEqual(pickle.loads(pickle.dumps(result)).output, "edited")
