"""Live runs: a resume as a stream, messages to a running agent, and an answer that is read as it grows."""

import tempfile
from pathlib import Path

from fixtures import AsyncTestCase, TestCase, call, python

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
