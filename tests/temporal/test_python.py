"""What only praxo.temporal has: host functions, and the calls that submit and decide."""

import asyncio
import sys

from harness import PRIVATE, Case, script, temporal, until
from temporalio import activity
from temporalio.service import RPCError

import praxo
import support


class PythonApiTest(Case):
    def make_agent(self, *tools, calls=(), **config):
        responses = [{"toolCalls": [{"name": name, "arguments": {}} for name in calls]}] if calls else []
        model = {"provider": "script", "responses": [*responses, {"content": "done"}]}
        self.agent = praxo.Agent(model, tools, store=self.store_url(), **config)
        self.addCleanup(self.agent.close)

    def worker(self, **settings):
        return temporal.worker(self.client, self.queue, [self.agent], **settings)

    async def submit_plain(self, session=None):
        return await temporal.submit(
            self.client, self.queue, self.agent, "Hi.", session, run_id="r", tenant_id=self.tenant
        )

    async def test_options_give_deps_and_their_failure_stays_here(self):
        seen, broken = [], True

        def look(context: praxo.Context) -> None:
            seen.append(context.deps)

        def options(run):
            if broken:
                raise KeyError(PRIVATE)
            return {"deps": (run.tenant_id, run.session_id)}

        self.make_agent(look, calls=["look"])
        async with self.worker(options=options):
            with self.assertLogs("temporalio.activity") as logs:
                handle = await self.submit_plain("chat")
                failed = await self.failure(handle, "INTERNAL")
                broken = False
                self.assertEqual(await self.result(handle), "completed")
        self.assertIn(PRIVATE, "".join(logs.output))
        self.assertNotIn(PRIVATE.encode(), failed.SerializeToString())
        self.assertEqual(seen, [(self.tenant, "chat")])

    async def test_a_submission_can_be_repeated(self):
        first, second = await self.submit("r", "reserve"), await self.submit("r", "reserve")
        self.assertEqual(first.result_run_id, second.result_run_id)
        self.start("python")
        self.assertEqual(await self.result(second), "completed")
        self.assertEqual(await self.result(await self.submit("r", "reserve")), "completed")
        self.assertEqual(self.effects("r"), ["reserve"])

    async def test_a_sessions_tenant_is_the_runs(self):
        self.make_agent()
        session = praxo.Session("chat", tenant_id=self.tenant)
        async with self.worker():
            handle = await temporal.submit(self.client, self.queue, self.agent, "Hi.", session)
            self.assertEqual(await self.result(handle), "completed")
        self.assertEqual([f"{self.tenant}/{run.run_id}" for run in self.store.runs(tenant_id=self.tenant)], [handle.id])

    async def test_a_decision_waits_while_a_worker_acts_on_another(self):
        began, finish = asyncio.Event(), asyncio.Event()

        @praxo.tool(requires_approval=True)
        async def pay() -> None:
            began.set()
            await finish.wait()

        self.make_agent(pay, calls=["pay", "pay"])
        async with self.worker():
            handle = await self.submit_plain()
            one, two = await until(lambda: self.stored("r").pending)
            left = await temporal.decide(self.client, self.agent, "r", {one.id: True}, tenant_id=self.tenant)
            self.assertEqual([call.id for call in left], [two.id])
            await until(began.is_set)
            asyncio.get_running_loop().call_later(0.3, finish.set)
            self.assertEqual(
                await temporal.decide(self.client, self.agent, "r", {two.id: True}, tenant_id=self.tenant), []
            )
            self.assertEqual(await self.result(handle), "completed")

    async def test_a_decision_that_no_workflow_will_act_on_is_an_error(self):
        with self.assertRaises(praxo.Paused):
            await self.agent.arun(PRIVATE, run_id="r", tenant_id=self.tenant, model=script("r", "pay"))
        with self.assertRaises(RPCError):
            await self.decide("r")
        self.start("python")
        handle = await temporal.wake(self.client, self.queue, self.agent, "r", tenant_id=self.tenant)
        self.assertEqual((await self.result(handle), self.effects("r")), ("completed", ["pay"]))

    async def test_cancelling_a_worker_drains_it_within_the_timeout(self):
        began = asyncio.Event()

        async def stall() -> None:
            began.set()
            await asyncio.Event().wait()

        self.make_agent(stall, calls=["stall"])
        running = asyncio.create_task(self.worker(drain_timeout=0.1).run())
        handle = await self.submit_plain()
        await until(began.is_set)
        with self.assertLogs("temporalio.activity"):
            running.cancel()
            await until(running.done)
        await self.failure(handle, "AGENT_DRAINED")
        self.make_agent(stall, calls=["stall"])
        async with self.worker():
            self.assertEqual((await self.pending("r")).kind, "outcome_unknown")

    async def test_an_idle_workers_shutdown_drains_too(self):
        async with self.worker():
            self.assertEqual(await self.result(await self.submit("r")), "completed")
        with self.assertRaisesRegex(praxo.Error, "AGENT_DRAINED"):
            await self.agent.arun("Hi.")

    async def test_a_worker_takes_activities_of_the_callers(self):
        @activity.defn
        async def own() -> None: ...

        worker = self.worker(activities=[own], max_concurrent_activities=7)
        async with worker:
            self.assertEqual(await self.result(await self.submit("r")), "completed")
        self.assertIn(own, worker.config()["activities"])
        self.assertEqual(worker.config()["max_concurrent_activities"], 7)

    async def test_agents_need_a_store_and_names_of_their_own(self):
        with self.assertRaisesRegex(praxo.Error, "has no store"):
            temporal.worker(self.client, self.queue, [praxo.Agent(script("r"))])
        with self.assertRaisesRegex(praxo.Error, "two agents are named 'shop'"):
            temporal.worker(self.client, self.queue, [self.agent, praxo.Agent(name="shop", store=self.store_url())])

    def test_only_this_module_needs_the_sdk(self):
        without_packages = [sys.executable, "-S", "-c"]
        support.run(*without_packages, "from praxo import *")
        with self.assertRaisesRegex(AssertionError, 'needs the extra "temporal"'):
            support.run(*without_packages, "import praxo.temporal")
