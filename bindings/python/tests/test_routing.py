"""Final tools, handoffs, typed input and system prompts that are functions."""

import asyncio
import json
import sys
import tempfile
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from enum import Enum
from pathlib import Path
from typing import NamedTuple

from fixtures import AsyncTestCase, TestCase, add, call, python, script
from test_builtin_tools import SERVER

import praxo
import support


@dataclass
class Order:
    id: int
    note: str = ""


@praxo.tool(final=True)
def find(id: int) -> Order:
    if id < 0:
        raise praxo.ToolError("no such order")
    return Order(id, "é")


def shown(request):
    return " | ".join(f"{message.role}:{message.content}" for message in request.messages)


class FinalToolTest(TestCase):
    def test_the_result_has_the_runs_type_and_passes_its_hooks(self):
        model = script([call("find", id=-1)], [call("find", id=7)], "never")
        agent = praxo.Agent(
            model, [find], output_type=Order, on_output=lambda order, _: Order(order.id + 1, order.note)
        )
        result = agent.run("go")
        self.assertEqual((result.output, result.steps), (Order(8, "é"), 2))

    def test_a_value_of_the_output_type_is_read_back(self):
        class Line(NamedTuple):
            price: Decimal

        @dataclass
        class Bill:
            lines: list[Line]
            count: int = field(init=False)

            def __post_init__(self):
                self.count = len(self.lines)

        bill = Bill([Line(Decimal("0.10000000000000000001"))])
        for value in (bill, date(2027, 1, 2), Enum("State", {"PAID": "paid"}, type=str)("paid")):
            with self.subTest(value):
                give = praxo.tool(lambda: value, name="give", final=True)  # noqa: B023
                agent = praxo.Agent(script([call("give")]), [give])
                self.assertEqual(agent.run("x", output_type=type(value)).output, value)
                repaired = praxo.Agent(script("?"), output_type=type(value), repairer=lambda *_: value)  # noqa: B023
                self.assertEqual(repaired.run("x").output, value)
        value = bill
        self.assertEqual(agent.run("x").output, '{"lines":[{"price":0.10000000000000000001}],"count":1}')

    def test_the_text_is_streamed(self):
        greet = praxo.tool(lambda: "Hello.", name="greet", final=True)
        self.assertEqual([*praxo.Agent(script([call("greet")]), [greet]).stream("go").text()], ["Hello."])


class SubagentTest(TestCase):
    def test_typed_input_is_checked_and_is_the_prompt(self):
        child = praxo.Agent(lambda request: request.messages[-1].content)
        model = script([call("clerk", id="seven")], [call("clerk", id=7)])
        result = praxo.Agent(model, [child.as_tool("clerk", input_type=Order, final=True)]).run("go")
        self.assertEqual(json.loads(result.output), {"id": 7, "note": ""})
        self.assertIn("invalid arguments", result.session.messages[2].content)

    def test_the_prompt_has_what_the_validators_made_but_no_hidden_value(self):
        @dataclass
        class Letter:
            to: str
            subject: str
            fee: Decimal = Decimal("0.10000000000000000001")

            def __post_init__(self):
                self.to, self.subject = self.to.replace("@", " at "), self.subject.strip().upper()

        def desk(request):
            return {"toolCalls": [call("clerk", to=request.messages[0].content, subject=" hi ")]}

        def clerk(request):
            prompts.append(request.messages[0].content)
            return "sent" if request.step > 1 else {"toolCalls": [call("send", to=json.loads(prompts[0])["to"])]}

        def send(to: str) -> None:
            sent.append(to)

        prompts, sent = [], []
        tool = praxo.Agent(clerk, [send]).as_tool("clerk", input_type=Letter, final=True)
        praxo.Agent(desk, [tool], pii={"restore": ["clerk", "send"]}).run("ann@example.com")
        self.assertRegex(prompts[0], r'^{"to":"\[.*\]","subject":"HI","fee":0.10000000000000000001}$')
        self.assertEqual(sent, ["ann@example.com"])

    def test_closing_a_typed_subagent_stops_its_servers(self):
        log = support.folder(self) / "log"
        program = f"{SERVER}\nwith open({str(log)!r}, 'a') as file: file.write('stopped')"
        server = {"command": sys.executable, "args": ["-c", program], "protocol": "2025-06-18"}
        with (
            praxo.Agent(script("ok"), mcp_servers={"s": server}) as child,
            praxo.Agent(script([call("c", id=1)]), [child.as_tool("c", input_type=Order, final=True)]) as parent,
        ):
            parent.run("go")
        self.assertEqual(log.read_text(), "stopped")

    def test_an_input_type_has_fields(self):
        child = praxo.Agent(script("ok"))
        with self.assertRaisesRegex(TypeError, "input_type must be a class with fields"):
            child.as_tool("clerk", input_type=list[int])
        with self.assertRaisesRegex(TypeError, "input_type or parameters"):
            child.as_tool("clerk", input_type=Order, parameters={})

    def test_a_handoff_streams_delta_by_delta_in_every_turn(self):
        def expert(request):
            yield "I see "
            yield shown(request)

        agent = praxo.Agent(script([call("expert")]), [praxo.Agent(expert).as_tool("expert", history=True, final=True)])
        first = agent.stream("a")
        self.assertEqual([*first.text()], ["I see ", "user:a"])
        self.assertEqual(agent.run("b", first.result.session).output, "I see user:a | assistant:I see user:a | user:b")

    def test_a_handoff_answers_in_the_runs_type(self):
        child = praxo.Agent(script("{}", '{"id": 3}'))
        agent = praxo.Agent(script([call("clerk")]), [child.as_tool("clerk", history=True, final=True)])
        self.assertEqual(agent.run("go", output_type=Order).output, Order(3))

    def test_a_handoff_in_a_configuration(self):
        clerk = {"model": script("Done."), "final": True, "history": True, "parameters": {"required": ["order_id"]}}
        agent = praxo.Agent(script([call("clerk")], [call("clerk", order_id=1)]), subagents={"clerk": clerk})
        result = agent.run("go")
        self.assertEqual((result.output, result.steps), ("Done.", 2))
        with self.fails("AGENT_INVALID_OPTIONS"):
            praxo.Agent(script("ok"), final=True).check()

    def test_a_handoff_pauses_and_streams_on_in_another_process(self):
        program = """
            import sys, praxo

            def refund(amount: int) -> str:
                return "paid"

            def billing(request):
                if request.messages[-1].role != "tool":
                    return {"toolCalls": [{"name": "refund", "arguments": {"amount": 5}}]}
                return " ".join(message.content for message in request.messages if message.content)

            child = praxo.Agent(billing, [refund], system_prompt=lambda context: context.deps)
            agent = praxo.Agent(
                {"provider": "script", "responses": [{"toolCalls": [{"name": "billing", "arguments": {}}]}]},
                [child.as_tool("billing", history=True, final=True)],
                policy=[{"effect": "allow"}, {"effect": "ask", "tool": "refund"}],
                store="sqlite:" + sys.argv[1],
            )
            if sys.argv[2:]:
                print(*agent.stream_resume("r", {sys.argv[2]: True}, deps="second").text())
                assert agent.replay("r").same
            else:
                try:
                    agent.run("please", run_id="r", deps="first")
                except praxo.Paused as paused:
                    print(paused.result.pending[0].id)
        """
        with tempfile.TemporaryDirectory() as folder:
            store = str(Path(folder, "runs.db"))
            self.assertEqual(python(program, store, python(program, store).strip()), 'second please "paid"\n')


class SystemPromptTest(AsyncTestCase):
    async def test_a_function_is_asked_at_each_step(self):
        async def later(context):
            await asyncio.sleep(0)
            return f"{context.deps} {context.step}"

        def model(request):
            prompts.append(request.messages[0].content)
            return "ok" if request.messages[-1].role == "tool" else {"toolCalls": [call("add", a=1, b=2)]}

        for function in (later, lambda context: f"{context.deps} {context.step}"):
            prompts = []
            agent = praxo.Agent(model, [add], system_prompt=function)
            await agent.arun("go", deps="Ann")
            await asyncio.to_thread(agent.run, "go", deps="Bob")
            await agent.arun("go", system_prompt="own")
            self.assertEqual(prompts, ["Ann 1", "Ann 2", "Bob 1", "Bob 2", "own", "own"])

    async def test_its_text_is_redacted_and_shown_to_the_step_hook(self):
        seen = []
        agent = praxo.Agent.from_config(
            {"pii": True, "systemPrompt": "unused"},
            model=shown,
            system_prompt=lambda _: "Serve ann@example.com",
            on_step=lambda request, _: seen.append(shown(request)),
        )
        output = (await agent.arun("go")).output
        self.assertEqual([output], seen)
        self.assertRegex(output, r"^system:Serve \[\w+.*\] \| user:go$")

    async def test_a_function_that_gives_no_text_fails_the_run(self):
        with self.fails("HOOK_ERROR") as caught:
            await praxo.Agent(shown, system_prompt=lambda _: None).arun("go")
        self.assertIn("system_prompt must return a str, not NoneType", str(caught.exception))
