"""A type checker must flag each marked line, and no other. This is not run."""

# ruff: noqa: B018
from dataclasses import dataclass

from pydantic import BaseModel

import praxo


class Out(BaseModel):
    n: int


@dataclass
class Deps:
    user: str


@praxo.tool
def who(x: int, ctx: praxo.Context[Deps]) -> str:
    return ctx.deps.user


M = {"provider": "script", "responses": [{"content": '{"n":1}'}]}
agent = praxo.Agent(M, [who], output_type=Out, deps_type=Deps)
number: int = agent.run("x", deps=Deps("jo")).output.n
text: str = praxo.Agent(M).run("x").output
agent.run("x", deps=Deps("jo")).output.nope  # mistake
praxo.Agent(M, sytem_prompt="x")  # mistake
praxo.Agent(M, max_steps="ten")  # mistake
praxo.Agent(M, on_tool_error="ignore")  # mistake
agent.run("x", deps=42)  # mistake
agent.run("x", deps=Deps("jo"), tenant="t")  # mistake
agent.run("x", deps=Deps("jo")).usage.input_tokns  # mistake
agent.resume("r", {"id": "aprove"}, deps=Deps("jo"))  # mistake
praxo.Agent(M, policy=lambda: True)  # mistake
praxo.Agent(M, approver=lambda: True)  # mistake
who("one", None)  # mistake


@praxo.tool(requires_aproval=True)  # mistake
def f() -> None: ...


for part in agent.stream("x", deps=Deps("jo"), kinds=["mesages"]):  # mistake
    if part.type == "tool.startd":  # mistake
        print(part.data)


def pol(a: praxo.Action) -> bool:
    return bool(a.argumnts)  # mistake


typed: praxo.Agent[Deps, Out] = agent


def wants_a_name(text: str, context: praxo.HookContext[str]) -> None: ...
def wants_a_number(answer: int, context: praxo.HookContext[Deps]) -> None: ...


praxo.Agent(M, deps_type=Deps, on_prompt=wants_a_name)  # mistake
praxo.Agent(M, on_output=wants_a_number)  # mistake
praxo.Agent(M, tool_selection="who")  # mistake
praxo.Agent.from_config({}, max_step=3)  # mistake
agent.run("x", output_type=Deps).output.n  # mistake
agent.stream("x").result.output.nope  # mistake
agent.resume("r", system_prompt="too late")  # mistake
agent.submit("x", deps=Deps("jo"))  # mistake
agent.recover(lambda run: 42)  # mistake
praxo.Agent(M, deps_type=Deps, system_prompt=lambda context: context.deps.usr)  # mistake
agent.run("x", files=[7])  # mistake
agent.override(modle=M)  # mistake
agent.override(deps=42)  # mistake
agent.as_tool("a", "b", shed=["private"])  # mistake
who(1, praxo.Context(42))  # mistake
praxo.Context(Deps("jo")).session.tenant  # mistake
if agent.run("x").status == "complete":  # mistake
    pass
rule: praxo.types.RuleConfig = {"effect": "permit"}  # mistake
model: praxo.types.ModelConfig = {"provider": "openai", "base_ulr": "x"}  # mistake
