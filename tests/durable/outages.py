"""What must hold whichever way a store fails. A test says how, in `break_store`, `mend_store` and `cause`."""

import random

from story import PROMPT, Story

import praxo

# Too long for the room that is left in a database's pages, and too random to compress.
PADDING = random.Random(1).randbytes(100_000).hex()


class Outages:
    def fail_at(self, where):
        """Break the store at a point of the story, and mend it once the run has failed. Give the story."""
        points = []

        def reach(point):
            points.append(point)
            if point == where and points.count(where) == 1:
                self.break_store()

        story = Story(self.url, self.new_ledger(), reach, PADDING)
        self.addCleanup(story.agent.close)
        with self.fails("STORE_ERROR", self.cause):
            story.start("run")
        self.assertEqual([point for point in points[points.index(where) :] if point.startswith("before")], [])
        self.assertEqual(points[-1], "event run.failed")
        self.mend_store()
        return story

    def test_no_tool_runs_and_the_same_agent_resumes(self):
        story = self.fail_at("model desk 2")
        self.assertEqual(story.ledger.names("effect"), ["label", "reserve"])
        self.assertWhole(story.finish("run"), story.ledger)
        self.assertEqual(story.ledger.names("outcome_unknown"), [])

    def test_another_agent_resumes(self):
        ledger = self.fail_at("model auditor 1").ledger
        with Story(self.url, ledger) as story:
            result = story.finish("run")
        self.assertWhole(result, ledger)
        self.open_store().verify("run", result.head)

    def test_a_result_that_was_not_stored_is_an_unknown_outcome(self):
        ledger = self.new_ledger()

        def pay():
            ledger.add("effect", "pay")
            self.break_store()
            return PADDING

        responses = [{"toolCalls": [{"name": "pay", "arguments": {}}]}, {"content": "paid"}]
        with praxo.Agent({"provider": "script", "responses": responses}, [pay], store=self.url) as agent:
            with self.fails("STORE_ERROR", self.cause):
                agent.run("Pay.", run_id="run")
            self.mend_store()
            with self.assertRaises(praxo.Paused) as paused:
                agent.resume("run")
            (pending,) = paused.exception.pending
            self.assertEqual((pending.kind, pending.name), ("outcome_unknown", "pay"))
            self.assertEqual(agent.resume("run", {pending.id: {"decision": "respond", "result": 1}}).output, "paid")
        self.assertEqual(ledger.names("effect"), ["pay"])

    def test_an_approval_that_was_not_stored_runs_nothing(self):
        ledger = self.new_ledger()
        with Story(self.url, ledger) as story:
            with self.assertRaises(praxo.Paused) as paused:
                story.agent.run(PROMPT, run_id="run")
            self.break_store()
            decisions = {paused.exception.pending[0].id: {"decision": "approve", "reason": PADDING}}
            with self.fails("STORE_ERROR", self.cause):
                story.agent.resume("run", decisions)
            self.assertNotIn("refund", ledger.names("effect"))
            self.mend_store()
            self.assertWhole(story.finish("run", paused.exception.pending), ledger)

    def test_no_run_starts(self):
        ledger = self.new_ledger()
        with Story(self.url, ledger) as story:
            story.agent.check()
            self.break_store()
            with self.fails("STORE_ERROR", self.cause):
                story.agent.run(PADDING, run_id="run")
            self.assertEqual(ledger.names("model"), [])
            self.mend_store()
            self.assertWhole(story.start("run"), ledger)
