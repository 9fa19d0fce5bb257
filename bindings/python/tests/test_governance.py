"""Policies, approvers, sinks, pauses and replays."""

import asyncio
import json
import pickle

from fixtures import TestCase, add, call, script

import praxo
import support

ADDING = script([call("add", a=2, b=3)], "done")


class PolicyTest(TestCase):
    def attempts(self, policy):
        """Run by each driver, with a policy as it is and as an async one."""

        async def later(action):
            await asyncio.sleep(0)
            return policy(action)

        def add(a: int, b: int):
            self.ran += 1

        self.ran = 0
        for function in (policy, later, lambda action: later(action)):
            agent = praxo.Agent(ADDING, tools=[add], policy=function)
            yield lambda agent=agent: agent.run("x")
            yield lambda agent=agent: asyncio.run(agent.arun("x"))

    def test_only_an_allow_allows(self):
        for answer in (True, "allow", ("allow", "fine"), {"effect": "allow"}):
            for attempt in self.attempts(lambda action, answer=answer: answer):
                attempt()
            self.assertEqual(self.ran, 6)
        refusals = {
            "AGENT_POLICY_DENIED": (False, None, "deny", (False, "no"), {"decision": "deny", "reason": "no"}),
            "AGENT_INTERRUPT_UNHANDLED": ("ask", ("ask", "why")),
            "POLICY_ERROR": (
                1,
                "yes",
                "Allow",
                [True],
                object(),
                {"allow": True},
                (1, ""),
                {"effect": "allow", "x": 1},
            ),
        }
        for code, answers in refusals.items():
            for answer in answers:
                for attempt in self.attempts(lambda action, a=answer: action.type == "model.generate" or a):
                    with self.subTest(answer=answer), self.fails(code):
                        attempt()
                self.assertEqual(self.ran, 0)

    def test_an_exception_never_allows(self):
        for attempt in self.attempts(lambda action: action.type == "model.generate" or 1 / 0):
            with self.fails("POLICY_ERROR") as caught:
                attempt()
            self.assertIsInstance(caught.exception.__cause__, ZeroDivisionError)
        self.assertEqual(self.ran, 0)

    def test_what_a_policy_sees_and_says(self):
        seen = []

        def policy(action):
            seen.append(action)
            return action.type == "model.generate" or ("deny", "too much")

        rules = {"rules": [{"effect": "allow", "tool": "*"}]}
        with self.assertRaisesRegex(praxo.Error, "too much"):
            praxo.Agent(ADDING, [add], policy=[rules, policy]).run("x", praxo.Session("s", tenant_id="t"), run_id="r")
        action = seen[-1]
        self.assertEqual((action.name, action.arguments, action["runId"]), ("add", {"a": 2, "b": 3}, "r"))
        self.assertEqual((action.session.id, action.session.tenant_id, action["session"]["tenantId"]), ("s", "t", "t"))


class ApprovalTest(TestCase):
    guarded = praxo.tool(add, requires_approval=True)

    def agent(self, **more):
        agent = praxo.Agent(ADDING, tools=[ApprovalTest.guarded], **more)
        self.addCleanup(agent.close)
        return agent

    def test_an_approvers_answers(self):
        for answer, result in (
            (True, "5"),
            ("approve", "5"),
            ({"decision": "edit", "arguments": {"a": 1, "b": 1}}, "2"),
            ({"decision": "respond", "result": 9}, "9"),
        ):
            session = self.agent(approver=lambda pending, a=answer: pending.name == "add" and a).run("x").session
            self.assertEqual(session.messages[2].content, result)
        for answer in (False, "deny", ("reject", "no")):
            with self.fails("AGENT_APPROVAL_DENIED"):
                self.agent(approver=lambda pending, a=answer: a).run("x")
        for answer in (None, 1, "yes", object()):
            with self.fails("AGENT_INTERRUPT_DECISION_INVALID"):
                self.agent(approver=lambda pending, a=answer: a).run("x")

    def test_pause_resume_and_replay(self):
        store = support.folder(self) / "runs.db"
        with self.assertRaises(praxo.Paused) as caught:
            self.agent(store=store).run("x", tenant_id="t")
        paused = pickle.loads(pickle.dumps(caught.exception))
        (pending,) = paused.pending
        self.assertEqual((paused.code, pending.name, pending["arguments"]), ("AGENT_PAUSED", "add", {"a": 2, "b": 3}))

        agent = self.agent(store=store)
        with self.fails("RUN_NOT_FOUND"):
            agent.resume(paused.run_id, {pending.id: True})
        with self.assertRaises(praxo.Paused):
            agent.resume(paused.run_id, tenant_id="t")
        decisions = {pending.id: {"decision": "approve", "by": "ann"}}
        self.assertEqual(asyncio.run(agent.aresume(paused.run_id, decisions, tenant_id="t")).output, "done")

        self.assertTrue(agent.replay(paused.run_id, tenant_id="t").same)
        strict = self.agent(store=store, policy=lambda action: action.name != "add")
        self.assertTrue(strict.replay(paused.run_id, tenant_id="t").stopped)


class SinkTest(TestCase):
    def test_the_kinds_of_sink(self):
        class Results:
            types = ["tool.result"]

            def emit(self, event):
                by_object.append(event)

        by_list, by_function, by_object, everything = [], [], [], []
        sinks = [by_list, by_function.append, Results(), praxo.Sink(everything, ["*"])]
        praxo.Agent(ADDING, [add], sink=sinks).run("x", run_id="r")
        self.assertEvents(by_list, "run.started", "tool.call", "run.completed")
        self.assertEqual(by_function, by_list)
        self.assertEvents(by_object, "tool.result")
        self.assertIn("model.response", [event.type for event in everything])
        event = by_list[1]
        self.assertEqual((event.run_id, event["runId"], event.data["name"]), ("r", "r", "add"))
        self.assertEqual(json.loads(json.dumps(event))["type"], "tool.call")

        praxo.Agent(ADDING, [add], sink=by_list).run("x")
        self.assertEqual(len(by_list), 6)

    def test_a_failing_sink_fails_the_run(self):
        with self.fails("SINK_ERROR") as caught:
            praxo.Agent(ADDING, [add], sink=lambda event: 1 / 0).run("x")
        self.assertIsInstance(caught.exception.__cause__, ZeroDivisionError)
