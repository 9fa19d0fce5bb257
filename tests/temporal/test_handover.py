"""A workflow moves between the languages in the middle of its history, which the new worker replays."""

import asyncio

from harness import Case, until


class Handover:
    async def assertMoved(self, handle, execution=0):
        """Both SDKs have worked on an execution, and neither has failed a task."""
        events = (await self.histories(handle))[execution].events
        sdks = {event.workflow_task_completed_event_attributes.sdk_metadata.sdk_name for event in events}
        self.assertEqual(sdks - {""}, {"temporal-python", "temporal-go"})
        failed = await self.events(handle, "workflow_task_failed")
        unhandled_command = 1  # the server's way to deliver an event that raced with the workflow's end
        self.assertEqual([task.failure.message for task in failed if task.cause != unhandled_command], [])

    async def test_a_paused_run(self):
        first = self.start(self.first)
        handles = {run: await self.submit(run, "reserve", "pay") for run in ("signal", "timer", "cancel", "both")}
        for handle in handles.values():
            await self.failure(handle, "AGENT_PAUSED")
        await self.drain(first)

        await self.decide("signal")
        self.store.decide("timer", {(await self.pending("timer")).id: True}, tenant_id=self.tenant)
        await handles["cancel"].cancel()
        await self.decide("both")  # the signal and the cancellation arrive in one task
        await handles["both"].cancel()
        self.start(self.second)

        ends = {run: (await self.result(handle), self.effects(run)) for run, handle in handles.items()}
        paid, cancelled = ("completed", ["reserve", "pay"]), ("cancelled", ["reserve"])
        self.assertEqual(ends, {"signal": paid, "timer": paid, "cancel": cancelled, "both": cancelled})
        for handle in handles.values():
            await self.assertMoved(handle)

    async def test_a_running_run(self):
        first = self.start(self.first)
        handle = await self.submit("r", "reserve", hold="go")
        await until(lambda: self.effects("r"))
        await self.drain_and_release(first, "go")
        self.start(self.second)
        self.assertEqual((await self.result(handle), self.effects("r")), ("completed", ["reserve"]))
        await self.assertMoved(handle)

    async def test_a_run_that_is_being_cancelled(self):
        """The run is owned here, so the workflow gets as far as trying to abandon it."""
        first = self.start(self.first)
        handle = await self.submit("r", "pay", hold="go")
        await self.failure(handle, "AGENT_PAUSED")
        run = asyncio.create_task(self.agent.aresume("r", {(await self.pending("r")).id: True}, tenant_id=self.tenant))
        await until(lambda: self.effects("r"))
        await handle.cancel()

        async def is_abandoning():
            return (await self.failure(handle, "RUN_BUSY")).activity_id == "praxo.abandon"

        await until(is_abandoning)
        await self.drain(first)
        self.release("go")
        await run
        self.start(self.second)
        self.assertEqual(await self.result(handle), "completed")  # the cancellation came too late
        await self.assertMoved(handle, -1)


class PythonToGoTest(Handover, Case):
    first, second = "python", "go"


class GoToPythonTest(Handover, Case):
    first, second = "go", "python"
