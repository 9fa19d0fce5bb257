"""Stored runs on Temporal, which owns the queue, the timers and the watch on workers.

The journal stays in the agent's store. Only ids, statuses and error codes pass through Temporal.
"""

from __future__ import annotations

import asyncio
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

try:
    from temporalio.client import Client, WorkflowHandle
except ModuleNotFoundError as error:
    raise ModuleNotFoundError('praxo.temporal needs the extra "temporal": the package temporalio') from error
from temporalio.common import WorkflowIDConflictPolicy
from temporalio.service import RPCError, RPCStatusCode
from temporalio.worker import PollerBehaviorSimpleMaximum, Worker

from ..agent import Agent
from ..errors import Error
from ..records import Pending
from ..session import Session
from ._activities import FINISHED, HEARTBEAT, Activities, Options, describe, in_store
from ._workflow import WAKE, WORKFLOW, RunRef, RunWorkflow, workflow_id

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from .._keywords import Decisions, SubmitKeywords

__all__ = ["decide", "submit", "wake", "worker"]

_BUSY_WAITS = (0.05, 0.1, 0.25, 0.5, *[1] * 30)  # seconds between the tries of a decision


def worker(
    client: Client,
    task_queue: str,
    agents: Iterable[Agent],
    *,
    options: Options | None = None,
    drain_timeout: float = 25,
    **settings: Any,
) -> Worker:
    """Make a worker for the runs of these agents, which are told apart by `name`. Its shutdown drains them.

    `options` is a function of a run, as `Store.run` describes it. It gives the keywords of `Agent.resume` that the
    store does not keep, such as `deps`. The other keywords are those of a temporalio Worker.
    """
    by_name: dict[str, Agent] = {}
    for agent in agents:
        if "store" not in agent._setup.config:
            raise Error("AGENT_INVALID_OPTIONS", f"the agent {_name(agent)!r} has no store")
        if by_name.setdefault(_name(agent), agent) is not agent:
            raise Error("AGENT_INVALID_OPTIONS", f"two agents are named {_name(agent)!r}")
    activities = Activities(by_name, options, drain_timeout)
    settings = {
        "max_heartbeat_throttle_interval": HEARTBEAT,  # a cancellation arrives in a heartbeat's reply
        # Each start and each pause begins an execution, whose first task comes on the shared queue. By default a worker
        # has one poll open there.
        "workflow_task_poller_behavior": PollerBehaviorSimpleMaximum(16),
        "nonsticky_to_sticky_poll_ratio": 0.5,
        **settings,
        "workflows": [RunWorkflow, *settings.get("workflows", ())],
        "activities": [activities.resume, activities.watch, activities.abandon, *settings.get("activities", ())],
    }

    class DrainingWorker(Worker):
        async def run(self) -> None:
            try:
                await super().run()
            finally:  # the activities have begun it, if there were any
                await activities.drain()

    return DrainingWorker(client, task_queue=task_queue, **settings)


async def submit(
    client: Client,
    task_queue: str,
    agent: Agent,
    prompt: str | None = None,
    session: Session | str | None = None,
    **options: Unpack[SubmitKeywords],
) -> WorkflowHandle[Any, str]:
    """Store a run as `Agent.submit` does, and start its workflow, whose result is the run's last status.

    With a `run_id`, this can be repeated after any failure: there is still one run.
    """
    tenant_id = session.tenant_id if isinstance(session, Session) else options.get("tenant_id")
    run_id = await agent.asubmit(prompt, session, **options)
    return await _start(client, task_queue, _ref(agent, run_id, tenant_id or ""), None)


async def wake(
    client: Client, task_queue: str, agent: Agent, run_id: str, *, tenant_id: str = ""
) -> WorkflowHandle[Any, str]:
    """Have a worker resume a stored run now. Its workflow is started if it has none."""
    run = _ref(agent, run_id, tenant_id)
    await describe(agent, run)  # a mistyped id fails here, and not in a workflow
    return await _start(client, task_queue, run, WAKE)


async def decide(
    client: Client, agent: Agent, run_id: str, decisions: Decisions, *, tenant_id: str = ""
) -> list[Pending]:
    """Record decisions as `Store.decide` does, and wake the run's workflow. Give the calls still undecided."""
    run = _ref(agent, run_id, tenant_id)
    undecided = await _record(agent, run, decisions)
    try:
        await client.get_workflow_handle(workflow_id(run)).signal(WAKE)
    except RPCError as error:
        # The workflow may have found the decisions by itself, and ended.
        if error.status != RPCStatusCode.NOT_FOUND or (await describe(agent, run))["status"] not in FINISHED:
            raise
    return undecided


async def _record(agent: Agent, run: RunRef, decisions: Decisions) -> list[Pending]:
    """Record decisions. A worker may hold the run just now, to act on an earlier one."""
    waits = iter(_BUSY_WAITS)
    while True:
        try:
            return await in_store(agent, lambda store: store.decide(run["runId"], decisions, tenant_id=run["tenantId"]))
        except Error as error:
            if error.code != "RUN_BUSY" or (wait := next(waits, None)) is None:
                raise
        await asyncio.sleep(wait)


async def _start(client: Client, task_queue: str, run: RunRef, signal: str | None) -> WorkflowHandle[Any, str]:
    return await client.start_workflow(
        WORKFLOW,
        run,
        id=workflow_id(run),
        task_queue=task_queue,
        id_conflict_policy=WorkflowIDConflictPolicy.USE_EXISTING,
        start_signal=signal,
    )


def _name(agent: Agent) -> str:
    return str(agent._setup.config.get("name", ""))


def _ref(agent: Agent, run_id: str, tenant_id: str) -> RunRef:
    return {"runId": run_id, "tenantId": tenant_id, "agent": _name(agent)}
