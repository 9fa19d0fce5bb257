"""The activities of a run's workflow. Each takes a run's ids and gives its status; worker/activities.go is the twin."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from datetime import datetime, timedelta, timezone
from typing import Any, TypeVar

from temporalio import activity
from temporalio.exceptions import ApplicationError, ApplicationErrorCategory

from .._ffi.waits import cancellably
from ..agent import Agent
from ..errors import Error, Paused
from ..records import Record
from ..store import Store
from ._workflow import ABANDON, RESUME, WATCH, RunRef

T = TypeVar("T")
Options = Callable[[Record], Mapping[str, Any]]

HEARTBEAT = timedelta(seconds=2)
# A pause is looked at after 5 s, then half as often each time: a signal is the usual way to end it.
FIRST_LOOK, LAST_LOOK, SOONEST_LOOK = timedelta(seconds=5), timedelta(minutes=5), timedelta(seconds=1)
FINISHED = ("completed", "failed")


async def in_store(agent: Agent, work: Callable[[Store], T]) -> T:
    """Do work on an agent's store, without stalling the loop."""
    agent = agent._current()

    def do() -> T:
        with Store.of(agent) as store:
            return work(store)

    return await cancellably(do)


async def describe(agent: Agent, run: RunRef) -> Record:
    return await in_store(agent, lambda store: store.run(run["runId"], tenant_id=run["tenantId"]))


class Activities:
    def __init__(self, agents: Mapping[str, Agent], options: Options | None, drain_timeout: float) -> None:
        self.agents, self.options, self.drain_timeout = agents, options, drain_timeout
        self.draining: Awaitable[object] | None = None

    def drain(self) -> Awaitable[object]:
        """Begin to drain the agents, all at once, unless that has begun."""
        if self.draining is None:
            drains = [agent.adrain(self.drain_timeout) for agent in self.agents.values()]
            self.draining = asyncio.gather(*drains, return_exceptions=True)  # an agent may have been closed
        return self.draining

    @activity.defn(name=RESUME)
    async def resume(self, run: RunRef) -> str:
        """Take the run to its next pause or its end."""
        return await self._attempt(self._resume, run)

    @activity.defn(name=WATCH)
    async def watch(self, run: RunRef) -> str:
        """Fail, and so be tried again, for as long as the run waits for a person."""
        return await self._attempt(_watch, run)

    @activity.defn(name=ABANDON)
    async def abandon(self, run: RunRef) -> str:
        """End the run, unless it has ended."""
        return await self._attempt(_abandon, run)

    async def _attempt(self, work: Callable[[Agent, RunRef], Awaitable[str]], run: RunRef) -> str:
        """Do work under heartbeats. Of a failure, Temporal learns the code alone: a message may quote anything."""
        try:
            if run["agent"] not in self.agents:
                raise Error("AGENT_INVALID_OPTIONS", f"this worker has no agent named {run['agent']!r}")
            return await self._heartbeating(work(self.agents[run["agent"]], run))
        except _Waiting as waiting:
            code, delay = "AGENT_PAUSED", waiting.delay
        except Exception as error:
            code, delay = error.code if isinstance(error, Error) else "INTERNAL", None
            activity.logger.warning("run %r: %s", run["runId"], error, exc_info=not isinstance(error, Error))
        # Raised out here, it has no context for the SDK to send along.
        category = ApplicationErrorCategory.BENIGN if delay else ApplicationErrorCategory.UNSPECIFIED
        raise ApplicationError(
            code, type=code, non_retryable=code == "RUN_NOT_FOUND", next_retry_delay=delay, category=category
        )

    async def _heartbeating(self, work: Awaitable[str]) -> str:
        """Await work, and cancel it only if the workflow asks.

        The SDK also cancels an activity whose heartbeat came late, or whose worker stops. Neither must end a run.
        """
        task = asyncio.ensure_future(work)
        while True:
            try:
                await asyncio.wait([task], timeout=HEARTBEAT.total_seconds())
            except asyncio.CancelledError:
                details = activity.cancellation_details()
                if details and details.cancel_requested:
                    task.cancel()
            if task.done():
                return task.result()
            if activity.is_worker_shutdown():
                self.drain()
            activity.heartbeat()

    async def _resume(self, agent: Agent, run: RunRef) -> str:
        options = self.options(await describe(agent, run)) if self.options else {}
        try:
            return (await agent.aresume(run["runId"], tenant_id=run["tenantId"], **options)).status
        except Paused:
            return "paused"
        except Error as error:
            # A run that lost its store, its lease or its worker fails too. Only the store knows if it has ended.
            if error.result is not None and (status := (await describe(agent, run))["status"]) in FINISHED:
                return str(status)
            raise


class _Waiting(Exception):
    def __init__(self, delay: timedelta) -> None:
        self.delay = delay


async def _watch(agent: Agent, run: RunRef) -> str:
    found = await describe(agent, run)
    if found["status"] != "paused" or found["expired"] or not found["pending"]:
        return str(found["status"])
    delay = min(FIRST_LOOK * 2 ** min(activity.info().attempt - 1, 10), LAST_LOOK)
    if "expiresAt" in found:
        # The time is in UTC. Python 3.10 reads neither its Z nor its fraction, for which a second is added.
        expiry = datetime.fromisoformat(found["expiresAt"][:19] + "+00:00") + timedelta(seconds=1)
        delay = min(delay, max(expiry - datetime.now(timezone.utc), SOONEST_LOOK))
    raise _Waiting(delay)


async def _abandon(agent: Agent, run: RunRef) -> str:
    try:
        reason = "its workflow was cancelled"
        await in_store(agent, lambda store: store.abandon(run["runId"], reason, tenant_id=run["tenantId"]))
    except Error as error:
        if error.code != "RUN_FINISHED":
            raise
    return str((await describe(agent, run))["status"])
