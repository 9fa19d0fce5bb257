"""Runs the agent apart from any request, so that a closed tab cancels nothing, and tells the open pages what happens.

A customer has one chat: the session whose id is their name, in their tenant.
"""

import asyncio
import logging
from collections import defaultdict
from collections.abc import AsyncIterator
from typing import Any

from shop import Customer

import praxo

Event = dict[str, Any]
STAFF = ""  # in place of a customer's name: the pages of the tenant's staff
log = logging.getLogger("support")


class Chats:
    def __init__(self, agent: praxo.Agent[Customer, str], store: praxo.Store, shop: str) -> None:
        self.agent, self.store, self.shop = agent, store, shop
        self.pages: dict[tuple[str, str], set[asyncio.Queue[Event]]] = defaultdict(set)
        self.streams: dict[Customer, praxo.AsyncStream[str]] = {}
        self.tasks: set[asyncio.Task[None]] = set()
        self.closed = False

    async def write(self, tenant: str, name: str, text: str, files: list[praxo.File]) -> None:
        """Add a message to the run at work, or else store a new run and start it."""
        customer = Customer(self.shop, tenant, name)
        if not files and (stream := self.streams.get(customer)):
            self.tell(tenant, name, {"type": "queued"})
            try:
                return await stream.asend(text)
            except praxo.Error as error:
                if error.code != "RUN_FINISHED":
                    raise
        self.start(customer, await self.agent.asubmit(text, name, tenant_id=tenant, files=files))

    async def decide(self, tenant: str, run_id: str, pending_id: str, decision: dict[str, str]) -> None:
        """Store a decision, and go on with the run if it was the last one."""
        run = await asyncio.to_thread(self.store.run, run_id, tenant_id=tenant)
        undecided = await asyncio.to_thread(self.store.decide, run_id, {pending_id: decision}, tenant_id=tenant)
        self.changed(tenant, run.session_id)
        if not undecided:
            self.start(Customer(self.shop, tenant, run.session_id), run_id)

    def start(self, customer: Customer, run_id: str) -> None:
        task = asyncio.create_task(self.run(customer, run_id))
        self.tasks.add(task)
        task.add_done_callback(self.tasks.discard)

    async def run(self, customer: Customer, run_id: str) -> None:
        stream = self.agent.astream_resume(
            run_id, deps=customer, tenant_id=customer.tenant, kinds=["messages", "tasks", "updates"]
        )
        try:
            async for part in stream:
                self.streams[customer] = stream
                if part.type in ("text", "discard"):
                    self.tell(customer.tenant, customer.name, {"type": part.type, "text": part.text})
                elif part.type == "tool.started":
                    self.tell(customer.tenant, customer.name, {"type": "tool", "name": part.data.name})
                elif part.type == "message" and part.depth == 0:
                    for message in shown([praxo.Message(part.data)]):
                        self.tell(customer.tenant, customer.name, {"type": "message", **message})
        except praxo.Error as error:
            self.report(customer.tenant, customer.name, error.code, error.message)
        finally:
            if self.streams.get(customer) is stream:
                del self.streams[customer]
            self.changed(customer.tenant, customer.name)

    async def recover(self) -> None:
        """Finish the runs that a crash or a restart has left, now and for as long as the server lives."""
        while True:
            try:
                for result in await self.agent.arecover(lambda run: Customer(self.shop, run.tenant_id, run.session_id)):
                    if result.error:
                        self.report(result.session.tenant_id, result.session.id, **result.error)
                    self.changed(result.session.tenant_id, result.session.id)
            except praxo.Error as error:
                log.warning("recovery: %s", error)
            await asyncio.sleep(10)

    def report(self, tenant: str, name: str, code: str, message: str) -> None:
        if code == "AGENT_BLOCKED":
            self.tell(tenant, name, {"type": "notice", "text": message})
        elif code not in ("AGENT_PAUSED", "AGENT_DRAINED", "RUN_BUSY"):  # those runs go on, later or elsewhere
            log.warning("%s, %s: %s: %s", tenant, name, code, message)
            self.tell(tenant, name, {"type": "notice", "text": "Sorry, we could not answer that. Please try again."})

    def changed(self, tenant: str, name: str) -> None:
        for reader in (name, STAFF):
            self.tell(tenant, reader, {"type": "changed"})

    def tell(self, tenant: str, name: str, event: Event) -> None:
        for page in self.pages[tenant, name]:
            page.put_nowait(event)

    def close_pages(self) -> None:
        """End every `watch`. The pages connect again by themselves, to the next server."""
        self.closed = True
        for tenant, name in self.pages:
            self.tell(tenant, name, {"type": "closed"})

    async def watch(self, tenant: str, name: str) -> AsyncIterator[Event]:
        """Give what the store has for a page, and then what happens."""
        page: asyncio.Queue[Event] = asyncio.Queue()
        page.put_nowait({"type": "changed"})
        self.pages[tenant, name].add(page)
        try:
            while not self.closed and (event := await page.get())["type"] != "closed":
                if event["type"] != "changed":
                    yield event
                elif name == STAFF:
                    yield await asyncio.to_thread(self.desk, tenant)
                else:
                    yield await asyncio.to_thread(self.chat, tenant, name)
        finally:
            self.pages[tenant, name].discard(page)

    def chat(self, tenant: str, name: str) -> Event:
        for run in self.store.runs(session_id=name, limit=1, tenant_id=tenant):
            messages = shown(self.store.messages(run.run_id, tenant_id=tenant))
            return {"type": "chat", "messages": messages, "waiting": bool(run.pending) and not run.expired}
        return {"type": "chat", "messages": [], "waiting": False}

    def desk(self, tenant: str) -> Event:
        cost = sum(row.usage.cost or 0 for row in self.store.usage(tenant_id=tenant))
        return {
            "type": "desk",
            "tenant": tenant,
            "pending": self.store.pending(tenant_id=tenant),
            "cost": f"{cost:.4f}",
        }


def shown(messages: list[praxo.Message]) -> list[Event]:
    """Leave out what the agents said to their tools and to each other."""
    return [
        {"role": message.role, "text": message.content, "files": len(message.content_blocks)}
        for message in messages
        if (message.role == "user" and not message.synthetic)
        or (message.role == "assistant" and not message.tool_calls)
    ]
