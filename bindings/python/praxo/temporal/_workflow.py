"""A run's workflow. worker/workflow.go is its twin: on the same history, both must give the same commands.

So each activity has a fixed id, and there is no workflow timer, as the SDKs number both in ways of their own. The
timer of a pause is the retry timer of `praxo.watch`, which also adds nothing to the history however often it fires.
"""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from datetime import timedelta
from typing import TypedDict

from temporalio import workflow
from temporalio.common import RetryPolicy
from temporalio.workflow import ActivityCancellationType, ActivityHandle

WORKFLOW, WAKE = "praxo.run", "praxo.wake"
RESUME, WATCH, ABANDON = "praxo.resume", "praxo.watch", "praxo.abandon"

HEARTBEAT_TIMEOUT = timedelta(seconds=10)
UNBOUNDED = timedelta(days=3650)  # Temporal wants a limit, but a run has its own
RETRY = RetryPolicy(initial_interval=timedelta(seconds=1), maximum_interval=timedelta(seconds=15))


class RunRef(TypedDict):
    """The argument of the workflow and of each activity."""

    runId: str
    tenantId: str
    agent: str


def workflow_id(run: RunRef) -> str:
    """Give "RUN" or "TENANT/RUN". Two tenants may use one run id, and either id may hold a slash."""
    ids = (run["tenantId"], run["runId"])
    return "/".join(part.replace("%", "%25").replace("/", "%2F") for part in ids if part)


# The sandbox would import the package again for each workflow, to guard code that touches nothing outside this file.
@workflow.defn(name=WORKFLOW, sandboxed=False)
class RunWorkflow:
    """Takes a run to its next pause, waits there, and continues as new, so that no history grows."""

    def __init__(self) -> None:
        self.woken = False

    @workflow.signal(name=WAKE)
    def wake(self) -> None:
        self.woken = True

    @workflow.run
    async def run(self, run: RunRef) -> str:
        if not _cancelled():
            resume = await _perform(RESUME, run, _cancelled, ActivityCancellationType.WAIT_CANCELLATION_COMPLETED)
            if not _cancelled() and resume.result() != "paused":
                return resume.result()
        if not (_cancelled() or self.woken):
            await _perform(WATCH, run, lambda: _cancelled() or self.woken)
        if not _cancelled():
            workflow.continue_as_new(run)
        status = (await _perform(ABANDON, run, lambda: False)).result()
        if status != "completed":
            raise asyncio.CancelledError
        return status


def _cancelled() -> bool:
    return workflow.cancellation_reason() is not None


async def _perform(
    name: str,
    run: RunRef,
    unwanted: Callable[[], bool],
    cancellation: ActivityCancellationType = ActivityCancellationType.TRY_CANCEL,
) -> ActivityHandle[str]:
    """Run an activity to its end, and cancel it if it becomes unwanted before that."""
    activity: ActivityHandle[str] = workflow.start_activity(
        name,
        run,
        activity_id=name,
        start_to_close_timeout=UNBOUNDED,
        heartbeat_timeout=HEARTBEAT_TIMEOUT,
        retry_policy=RETRY,
        cancellation_type=cancellation,
    )
    await _until(lambda: activity.done() or unwanted())
    if not activity.done():
        activity.cancel()
        # The SDK delivers a signal before a cancellation that came with it. This wait lets that in too.
        await _until(activity.done)
    if not activity.cancelled():
        activity.exception()  # or asyncio logs a failure that nobody needed
    return activity


async def _until(condition: Callable[[], bool]) -> None:
    """Wait for a condition, also through the workflow's cancellation."""
    while not condition():
        try:
            await workflow.wait_condition(condition)
        except asyncio.CancelledError:
            if not _cancelled():
                raise
