"""What a type checker must accept, and the types that it must infer. This is not run."""

from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any, Literal

from typing_extensions import assert_type

import praxo
from praxo.types import ModelConfig


@dataclass
class Deps:
    user: str


@dataclass
class Ticket:
    title: str


@dataclass
class Refusal:
    why: str


def whoami(context: praxo.Context[Deps]) -> str:
    return context.deps.user


async def judge(action: praxo.Action) -> str:
    return "allow" if action.session.tenant_id else "deny"


def review(ticket: Ticket, context: praxo.HookContext[Deps]) -> None: ...


model: ModelConfig = {"provider": "openai", "name": "m", "price": {"input": Decimal("0.1"), "output": 2}}
servers = {"files": {"command": "serve", "args": ["."]}}
events: list[praxo.Event] = []
agent = praxo.Agent(
    model,
    [whoami, praxo.Agent("openai:m").as_tool("helper", "Helps.")],
    deps_type=Deps,
    output_type=Ticket,
    fallbacks=[model, "openai:other", lambda request: request.messages[0].content],
    policy=[{"effect": "allow"}, judge, lambda action: ("deny", action.name)],
    approver=lambda call: {"decision": "edit", "arguments": call.arguments},
    on_output=[review],
    on_prompt=lambda text, context: text.strip() + context.deps.user,
    sink=events,
    mcp_servers=servers,
    context={"maxTokens": 1000},
    store=Path("runs.db"),
    max_steps=None,
)
assert_type(agent, praxo.Agent[Deps, Ticket])
assert_type(praxo.Agent(model), praxo.Agent[Any, str])
assert_type(praxo.Agent(model, deps_type=Deps), praxo.Agent[Deps, str])
assert_type(praxo.Agent(model, output_type=list[Ticket]).run("x", deps=object()).output, list[Ticket])
assert_type(praxo.Agent.from_config({}, tools=[whoami], deps_type=Deps, output_type=Ticket), praxo.Agent[Deps, Ticket])
assert_type(agent.run("x", output_type=Refusal, labels={"vip"}, tool_selection=("a",)).output, Refusal)
assert_type(agent.resume("r", {"1": True, "2": ("reject", "no"), "3": {"decision": "approve"}}).output, Ticket)
assert_type(agent.stream_resume("r", kinds=["tasks"]).result.output, Ticket)
assert_type(agent.retry("r", new_id="s", max_steps=20).output, Ticket)

# An annotation says what a checker cannot tell from a value.
listed: praxo.Agent[None, Ticket | Refusal] = praxo.Agent(model, output_type=[Ticket, Refusal])
union: praxo.Agent[None, Ticket | Refusal] = praxo.Agent(model, output_type=Ticket | Refusal)
word: Literal["yes", "no"] = agent.run("x", output_type=Literal["yes", "no"]).output
score: int = agent.run("x", output_type=Annotated[int, {"minimum": 1}]).output
assert_type(praxo.Agent[Deps, str](model).run("x", deps=Deps("jo")).output, str)
any_agents: list[praxo.Agent] = [agent, listed]


class Desk(praxo.Agent[Deps, Ticket]):
    def __init__(self) -> None:
        super().__init__(model, deps_type=Deps, output_type=Ticket)

    def title(self) -> str:
        return self.run("x", deps=Deps("jo")).output.title


async def serve() -> None:
    async with agent as entered:
        assert_type((await entered.arun("x", "chat", tenant_id="acme")).output, Ticket)
    async with agent.astream("x") as stream:
        assert_type((await stream.wait()).output, Ticket)


with agent.override(model=lambda request: "{}", tools=[], deps=Deps("jo"), store=None):
    whoami(praxo.Context(Deps("jo"), tenant_id="acme"))
    review(Ticket("a"), praxo.HookContext(Deps("jo"), labels=["private"]))
praxo.Store.of(agent).decide("r", {"1": "approve"})
