"""Handoffs, sent messages, files, typed input and verdicts, where they meet."""

import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from fixtures import TestCase, call, script

import praxo


@dataclass
class Refund:
    cents: int

    def __post_init__(self):
        if self.cents < 0:
            raise ValueError("cents must be positive")


class TogetherTest(TestCase):
    def stored(self, *arguments, **config):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        agent = praxo.Agent(*arguments, store=Path(folder.name) / "runs.db", **config)
        self.addCleanup(agent.close)
        return agent

    def test_a_blocked_message_lets_a_handoff_finish_its_answer(self):
        def desk(request):
            yield "It is "
            stream.send("attack")
            yield from ("on ", "its ", "way.")

        def guard(text, context):
            if text == "attack":
                raise praxo.Blocked("no")

        handoff = praxo.Agent(desk).as_tool("desk", history=True, final=True)
        stream = praxo.Agent(script([call("desk")]), [handoff], on_prompt=guard).stream("Where?")
        with self.assertRaises(praxo.Error) as caught:
            list(stream.text())
        self.assertEqual(caught.exception.code, "AGENT_BLOCKED")
        answer = caught.exception.result.session.messages[-1]
        self.assertEqual((answer.content, answer.final, answer.synthetic), ("It is on its way.", True, False))

    def test_a_sent_message_does_not_excuse_a_prompts_file(self):
        agent = praxo.Agent({"provider": "openai", "name": "m", "baseUrl": "http://127.0.0.1:1/v1", "apiKey": "k"})
        with self.assertRaisesRegex(praxo.Error, "the prompt has a file"):
            agent.run("Read it.", files=[praxo.File(b"PK\3\4\0\0\xff", name="a.docx")], send=["Now.", "Please."])

    def test_the_validators_of_an_input_type_send_the_model_back(self):
        clerk = praxo.Agent(lambda request: request.messages[-1].content).as_tool(
            "clerk", input_type=Refund, final=True
        )
        result = self.stored(script([call("clerk", cents=-1)], [call("clerk", cents=5)]), [clerk]).run("go")
        self.assertRegex(result.session.messages[2].content, "invalid arguments: .*cents must be positive")
        self.assertRegex(result.output, '"cents": ?5')

    def test_the_owner_of_a_paused_run_is_waited_for(self):
        pay = praxo.tool(lambda: "paid", name="pay", requires_approval=True)
        agent = self.stored(lambda request: "done" if request.step > 1 else {"toolCalls": [call("pay")]}, [pay])
        with self.assertRaises(praxo.Paused) as caught:
            agent.run("go", run_id="r")
        verdicts, together = {caught.exception.pending[0].id: True}, threading.Barrier(6)

        def decide(_):
            together.wait()
            store.decide("r", verdicts)

        with praxo.Store.of(agent) as store, ThreadPoolExecutor(6) as pool:
            list(pool.map(decide, range(6)))  # none of them gets RUN_BUSY
        self.assertEqual(agent.resume("r").output, "done")
