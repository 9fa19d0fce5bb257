"""Agents."""

from __future__ import annotations

from _thread import RLock
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from contextvars import ContextVar
from functools import partial
from sys import is_finalizing
from types import GenericAlias
from typing import TYPE_CHECKING, Any, NamedTuple
from weakref import ref

from ._config import decisions_json, keywords, refuse_foreign_keys, wire
from ._drive import acomplete, complete, run_inline
from ._drive.hooks import POINTS, Output, input_validator
from ._drive.run import NativeAgent, Run
from ._ffi import c_text, call_text, lib, waiting
from ._ffi.header import ON_PROMPT, TASK_APPROVAL, TASK_REPAIR
from ._ffi.waits import cancellably, interruptibly
from ._json import argument, loads, loads_exactly
from ._options import (
    Converter,
    closed_output,
    opening_time,
    options_json,
    run_options,
    session_of,
    streamed,
    typed_output,
)
from ._setup import Setup, remembers
from .errors import Error
from .records import Message, Record, Sealed, Usage
from .result import Result
from .session import Session
from .streams import AsyncStream, Stream
from .tools import wire_spec

if TYPE_CHECKING:
    from ._drive.recovery import Options, Recovery
    from ._override import Override

Model = str | Mapping[str, Any] | Callable[..., Any]
Hooks = Callable[[Any, Any], Any] | Sequence[Callable[[Any, Any], Any]] | None
Messages = str | Iterable[Mapping[str, Any]]

_in_force: ContextVar[Override | None] = ContextVar("praxo.override", default=None)  # the innermost


class Subagent(NamedTuple):
    """An agent as another's tool: see `Agent.as_tool`."""

    agent: Agent
    spec: bytes
    validate: Converter | None = None  # of its input_type

    @property
    def origin(self) -> Agent:
        """The agent whose `as_tool` gave this."""
        return self.agent._origin or self.agent

    def _with(self, agent: Agent) -> Subagent:
        if agent is self.origin:
            return self
        agent = agent._with_closed_output() if loads(self.spec).get("sheds") else agent
        return self._replace(agent=agent._validating(self.validate))


class Agent(Sealed):
    """A model, its tools and the rules that govern them. Any number of threads and runs may share one.

    `model` is a config, "provider:name", or a function of a Request. `policy` is a config, a function of an
    Action, or a list of both. `approver` is a function of a Pending call, `sink` one of an Event (or a list
    to append to), and `repairer` one of the output, its errors and the attempt. Any of them may be async.
    Each hook is a function of a value and a HookContext, or a list of them: `on_prompt` of the user's text, `on_step`
    of a Request, `on_result` of a ToolResult, and `on_output` of the answer. None passes, another value replaces.
    `system_prompt` is a text, or a function of a HookContext that gives one before each step.
    The other keywords are the keys of the configuration, in snake_case.

    The library is loaded, and the configuration checked, by the first run or by `check`. An agent with labels, facts
    or budgets is checked at once, unless `check=False`.

    To a type checker it is an `Agent[Deps, Out]`, by its `deps_type` and `output_type`.
    """

    _origin: Agent | None = None  # of a twin
    _twins: tuple[ref[Agent], ...] = ()  # which close with it

    if not TYPE_CHECKING:  # they read _signatures.pyi, where each public method has its keywords
        __class_getitem__ = classmethod(GenericAlias)

    def __init__(
        self,
        model: Model | None = None,
        tools: Iterable[Callable[..., Any] | Subagent] | None = None,
        *,
        policy: Any = None,
        approver: Callable[..., Any] | None = None,
        sink: Any = None,
        repairer: Callable[..., Any] | None = None,
        fallbacks: Model | list[Model] | None = None,
        output_type: Any = None,
        deps_type: Any = None,
        on_prompt: Hooks = None,
        on_step: Hooks = None,
        on_result: Hooks = None,
        on_output: Hooks = None,
        check: bool = True,
        **config: Any,
    ) -> None:
        if isinstance(tools, Subagent) or (callable(tools) and not isinstance(tools, Iterable)):
            raise TypeError("tools must be a list, even of one tool")
        tools = tuple(tools or ())
        self._arguments = {**locals(), **config}  # for an override to make another agent from
        del self._arguments["self"], self._arguments["config"]
        self._native: NativeAgent | None = None
        setup = self._setup = Setup(config)
        setup.add_models(model, fallbacks)
        self._structured = setup.config.get("structuredOutput", {})
        self._closes = bool(on_output) or "sheds" in setup.config  # a key that a hook cannot see must not pass it
        schema, self._convert = typed_output(output_type, self._closes)
        if schema:
            setup.config["structuredOutput"] = schema | self._structured
        self._output = Output(setup.config["structuredOutput"]["schema"] if schema else None, self._convert)
        self._subagents: list[Subagent] = []
        for tool in tools:
            if isinstance(tool, Subagent):
                self._subagents.append(tool)
            else:
                setup.add_tool(tool, self._output)
        setup.add_policies(policy)
        setup.add_sinks(sink)
        for kind, function in ((TASK_APPROVAL, approver), (TASK_REPAIR, repairer)):
            if function is not None:
                setup.add(kind, function)
        hooks = {"on_prompt": on_prompt, "on_step": on_step, "on_result": on_result, "on_output": on_output}
        setup.add_hooks(self._output, hooks)
        self._config = argument(setup.config, "the configuration")
        self._closed = False
        self._opening = RLock()
        self._remembers: bool = remembers(setup.config) or any(
            child._remembers or "sheds" in loads(spec) for child, spec, _ in self._subagents
        )
        if check and self._remembers:
            self._check_without_store()

    @classmethod
    def from_config(cls, config: Mapping[str, Any], **more: Any) -> Agent:
        """Make an agent from a configuration as a JSON file has it. Keywords add to it, or replace its keys."""
        if not isinstance(config, Mapping):
            raise TypeError(f"config must be a dict, as json.load gives, not {type(config).__name__}")
        own = {name: more.pop(name) for name in ("output_type", "deps_type", *POINTS) if name in more}
        policies = [config.get("policy"), more.get("policy")]
        merged = {**wire(config), **keywords(more)}
        if None not in policies:  # a function must not replace the configured rules
            merged["policy"] = [policies[0], *(policies[1] if isinstance(policies[1], list) else policies[1:])]
        return cls(**merged, **own)

    def as_tool(self, name: str | None = None, description: str | None = None, **options: Any) -> Subagent:
        """Offer this agent to another, as a tool that takes a prompt. It obeys that agent's policies too.

        With `input_type` it takes that class's fields instead. With `history` it sees the conversation, and with
        `final` its answer is the run's: both together are a handoff.
        `sheds` lists the labels that it does not pass up. Its `output_type` must then have no room for text.
        """
        validate = None
        if (input_type := options.pop("input_type", None)) is not None:
            from ._schema import input_schema, structured_output

            if options.get("parameters") is not None:
                raise TypeError("a subagent takes input_type or parameters, not both")
            options["parameters"] = input_schema(input_type)
            validate = structured_output(input_type)[1]
        spec = {"name": name or self._setup.config.get("name"), "description": description, **options}
        agent = self._with_closed_output() if options.get("sheds") else self
        return Subagent(agent._validating(validate), argument(keywords(spec), "the subagent"), validate)

    def _validating(self, validate: Converter | None) -> Agent:
        """Give this agent, or a twin of it whose first prompt hook runs the validators of an input type."""
        if validate is None:
            return self
        twin, handler = self._twin(), input_validator(validate)
        twin._setup.registrations = [(handler.kind.register, (ON_PROMPT,), handler), *self._setup.registrations]
        return twin

    def _twin(self) -> Agent:
        from copy import copy

        twin = copy(self)
        twin._native, twin._opening, twin._setup = None, RLock(), copy(self._setup)
        origin = twin._origin = self._origin or self
        twin._twins, origin._twins = (), (*(other for other in origin._twins if other()), ref(twin))
        return twin

    def _with_closed_output(self) -> Agent:
        """Give this agent, or a twin of it, whose answers have no keys but those of its type."""
        config = self._setup.config
        if (
            self._convert is None
            or (structured := closed_output(config["structuredOutput"])) == config["structuredOutput"]
        ):
            return self
        twin = self._twin()
        twin._setup.config = config | {"structuredOutput": structured}
        twin._config = argument(twin._setup.config, "the configuration")
        return twin

    def override(self, **changes: Any) -> AbstractContextManager[None]:
        """Replace arguments of this agent within a `with` block, for a test. `deps` replaces those of its runs.

        It holds in this context and the asyncio tasks that begin in it, also where the agent is another's subagent.
        The changes win over the keywords of a run. A `model` comes without the agent's fallbacks.
        """
        from ._override import overriding

        return overriding(_in_force, self, changes, _StandIn)

    def _current(self) -> Agent:
        """Give the agent that does this one's work in this context. Ask before the work moves to another thread."""
        override = _in_force.get()
        return self if override is None or self._closed else override.stand_in(self)

    def check(self) -> None:
        """Load the library and check the configuration now. This opens the store, but calls no model."""
        self._current()._open().check()

    def _check_without_store(self) -> None:
        """Check the configuration in a way that waits for nothing, and so suits a constructor on an event loop."""
        config = self._setup.config
        if "store" not in config:
            return self._open().check()
        trial = self._make(argument({key: config[key] for key in config if key != "store"}, "the configuration"))
        try:
            trial.check()
        finally:
            trial.close()

    def close(self) -> None:
        """Stop the MCP servers, close the store and send the traces, once the runs in flight have ended."""
        self._closed = True  # first, so that a thread that is still opening the store closes it
        self._release()

    def _release(self) -> None:
        for twin in filter(None, (twin() for twin in self._twins)):
            twin._closed = self._closed
            twin._release()
        native, self._native = self._native, None
        if native is not None and "store" in self._setup.config:
            interruptibly(native.close)
        elif native is not None:
            native.close()

    def __enter__(self) -> Agent:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    async def __aenter__(self) -> Agent:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await cancellably(self.close)

    def __del__(self) -> None:
        native = getattr(self, "_native", None)  # __init__ may have refused its arguments
        if native is not None and not is_finalizing():
            native.close()

    def __repr__(self) -> str:
        model = self._setup.config.get("model", "function")
        name = f"{model.get('provider')}:{model.get('name', '')}" if isinstance(model, dict) else model
        tools = [handler.tool.name for _, _, handler in self._setup.registrations if handler and handler.tool]
        return f"Agent(model={name!r}, tools={tools!r})"

    def run(
        self,
        prompt: str | None = None,
        session: Session | str | None = None,
        *,
        deps: Any = None,
        **options: Any,
    ) -> Result[Any]:
        """Run to the end. A failure raises Error, and a pause raises Paused.

        `session` is the conversation to go on from, or its id, with `tenant_id` and `workspace_id` beside it.
        `deps` reaches the tools in their Context. The options are `files` (Files, paths, bytes or URLs),
        `output_type`, and the options of a run in snake_case.
        """
        return complete(self._current()._start(prompt, session, deps, options))

    async def arun(
        self,
        prompt: str | None = None,
        session: Session | str | None = None,
        *,
        deps: Any = None,
        **options: Any,
    ) -> Result[Any]:
        """As `run`, on asyncio. Cancelling the task cancels the run."""
        agent = self._current()
        if agent._native is None:
            await agent._aopen(options)
        # acomplete, written out: one more coroutine is a twentieth of a short run.
        run = agent._start(prompt, session, deps, options)
        if (rest := run_inline(run)) is not None:
            await rest
        return run.finish()

    def stream(
        self, prompt: str | None = None, session: Session | str | None = None, *, deps: Any = None, **options: Any
    ) -> Stream:
        """As `run`, giving its parts as they come. `kinds` lists the kinds wanted."""
        return Stream(partial(self._current()._start, prompt, session, deps), streamed(options))

    def astream(
        self, prompt: str | None = None, session: Session | str | None = None, *, deps: Any = None, **options: Any
    ) -> AsyncStream:
        """As `stream`, on asyncio."""
        agent = self._current()
        return AsyncStream(
            partial(agent._start, prompt, session, deps), streamed(options), partial(agent._aopen, options)
        )

    def resume(
        self, run_id: str, decisions: Mapping[str, Any] | None = None, *, deps: Any = None, **options: Any
    ) -> Result[Any]:
        """Go on with a paused or crashed run, in any process. Name its `tenant_id` if it has one.

        `decisions` maps pending ids to True, False or a dict such as `{"decision": "edit", "arguments": ...}`.
        """
        return complete(self._current()._resume(run_id, decisions, deps, options))

    async def aresume(
        self, run_id: str, decisions: Mapping[str, Any] | None = None, *, deps: Any = None, **options: Any
    ) -> Result[Any]:
        """As `resume`, on asyncio."""
        agent = self._current()
        await agent._aopen(options)
        return await acomplete(agent._resume(run_id, decisions, deps, options))

    def stream_resume(
        self, run_id: str, decisions: Mapping[str, Any] | None = None, *, deps: Any = None, **options: Any
    ) -> Stream:
        """As `resume`, giving its parts as they come. `kinds` lists the kinds wanted."""
        return Stream(partial(self._current()._resume, run_id, decisions, deps), streamed(options))

    def astream_resume(
        self, run_id: str, decisions: Mapping[str, Any] | None = None, *, deps: Any = None, **options: Any
    ) -> AsyncStream:
        """As `stream_resume`, on asyncio."""
        agent = self._current()
        return AsyncStream(
            partial(agent._resume, run_id, decisions, deps), streamed(options), partial(agent._aopen, options)
        )

    def retry(self, run_id: str, *, new_id: str | None = None, deps: Any = None, **options: Any) -> Result[Any]:
        """Go on, as a new run, from one that failed or was cancelled. No finished call is repeated.

        The options are those of `resume`, and other limits such as `max_steps`.
        """
        return complete(self._current()._retry(run_id, new_id, deps, options))

    async def aretry(self, run_id: str, *, new_id: str | None = None, deps: Any = None, **options: Any) -> Result[Any]:
        """As `retry`, on asyncio."""
        agent = self._current()
        await agent._aopen(options)
        return await acomplete(agent._retry(run_id, new_id, deps, options))

    def submit(self, prompt: str | None = None, session: Session | str | None = None, **options: Any) -> str:
        """Store a run without starting it, and give its id. `resume` or `recover` starts it, in any process."""
        return interruptibly(partial(self._current()._submit, prompt, session, options))

    async def asubmit(self, prompt: str | None = None, session: Session | str | None = None, **options: Any) -> str:
        """As `submit`, on asyncio."""
        return await cancellably(partial(self._current()._submit, prompt, session, options))

    def recover(
        self, deps: Callable[[Record], Any] | None = None, *, options: Options | None = None, output_type: Any = None
    ) -> list[Result[Any]]:
        """Resume, one by one and across tenants, the runs of this agent's `name` that wait for a process.

        `deps` is a function of the run as `Store.run` describes it. So is `options`, which gives the keywords of
        `resume` that hold the run's secrets. A run that fails or pauses raises nothing: see its result's `status`
        and `error`. `output_type` is for the runs that began with it in another process.
        Interrupting this drains the runs that it has taken up, so that they can be recovered again.
        """
        return self._current()._recovery(deps, options, output_type).complete()

    async def arecover(
        self, deps: Callable[[Record], Any] | None = None, *, options: Options | None = None, output_type: Any = None
    ) -> list[Result[Any]]:
        """As `recover`, on asyncio, with eight runs at a time. `deps` may be async."""
        agent = self._current()
        await agent._aopen()
        return await agent._recovery(deps, options, output_type).acomplete()

    def drain(self, timeout: float | None = None) -> bool:
        """Start nothing more, let running tools finish, and leave the stored runs to be resumed at once.

        Their callers get AGENT_DRAINED. After `timeout` seconds no tool is awaited. Say whether all stopped in time.
        On a thread that has a run in flight, as in a signal handler, this begins the drain and gives False at once.
        """
        from ._drive.recovery import drain

        return drain(self._current()._open(), timeout)

    async def adrain(self, timeout: float | None = None) -> bool:
        """As `drain`, on asyncio."""
        from ._drive.recovery import adrain

        agent = self._current()
        await agent._aopen()
        return await adrain(agent._open(), timeout)

    def replay(self, run_id: str, **options: Any) -> Record:
        """Go through a stored run again under this agent's policies and limits, with no model and no tool.

        The answer has `same`, `stopped` (what these policies would have stopped) and the first `difference`.
        """
        run = Run(self._current()._open())
        run.begin(lib.praxo_run_replay, c_text(run_id, "run_id"), options_json(keywords(options)))
        return Record({"difference": None} | loads(complete(run).text.encode()))

    def generate(self, messages: Messages, tools: Iterable[Any] = (), **request: Any) -> Record:
        """Make one model call under the agent's policies, redaction and fallbacks, and give the wire response.

        No tool runs. The keywords are the wire request's, such as `tool_choice`, and the run options `tenant_id`,
        `attributes` and `traceparent`.
        """
        return _response(complete(self._current()._generate(messages, tools, request)))

    async def agenerate(self, messages: Messages, tools: Iterable[Any] = (), **request: Any) -> Record:
        """As `generate`, on asyncio."""
        agent = self._current()
        await agent._aopen()
        return _response(await acomplete(agent._generate(messages, tools, request)))

    def _open(self, options: Mapping[str, Any] | None = None) -> NativeAgent:
        """Give the library's agent. Opening a store may wait for a server or a lock, and Ctrl-C must end that.

        So must the deadline of a run, if its options are given.
        """
        native = self._native
        if (native is None or native.closed) and "store" in self._setup.config:
            return interruptibly(self._open_here, self._opening_time(options))
        return self._open_here()

    async def _aopen(self, options: Mapping[str, Any] | None = None) -> None:
        """Open a store without stalling the loop."""
        if self._native is None and "store" in self._setup.config:
            await cancellably(self._open_here, self._opening_time(options))

    def _opening_time(self, options: Mapping[str, Any] | None) -> float | None:
        return None if options is None else opening_time(options, self._setup.config)

    def _open_here(self) -> NativeAgent:
        with self._opening:
            native = self._native
            # The interpreter's exit closes every agent, but other threads and exit hooks may still want theirs.
            if not self._closed and (native is None or native.closed):
                native = self._native = self._make(self._config)
            if self._closed or native is None:
                self.close()
                raise Error("INVALID_HANDLE", "the agent is closed")
            return native

    def _make(self, config: bytes) -> NativeAgent:
        refuse_foreign_keys(self._setup.config, "config: ")
        children = [(spec, child._open()) for child, spec, _ in self._subagents]
        return NativeAgent(config, self._setup.registrations, children, self._output, "store" in self._setup.config)

    def _start(self, prompt: str | None, session: Session | str | None, deps: Any, options: dict[str, Any]) -> Run:
        native = self._native
        if native is None or native.closed:
            native = self._open(options)
        run = Run(native, deps, self._convert)
        if type(prompt) is str and "\0" not in prompt:
            text = prompt.encode("utf-8", "surrogatepass")
        else:
            text, options = None, {**options, "prompt": prompt}
        if options or not (session is None or isinstance(session, Session)):
            session = session_of(session, options)
        try:
            run.start(session._handle if session else None, text, self._options(run, options) if options else None)
        except Error:
            if not native.closed:
                raise
            return self._start(prompt, session, deps, options)
        return run

    def _run_options(self, given: dict[str, Any]) -> tuple[dict[str, Any], Converter | None]:
        """Give a new run's options and converter. A stored run may be resumed with no type named, so its is kept."""
        options, convert = run_options(given, self._structured, self._convert, self._closes)
        if convert is not None and "store" in self._setup.config and "schema" in options.get("structuredOutput", ()):
            self._output.learn(options["structuredOutput"]["schema"], convert)
        return options, convert

    def _options(self, run: Run, given: dict[str, Any]) -> bytes:
        options, run.convert = self._run_options(given)
        run.streams(options.get("stream"))
        return options_json(options)

    def _recovery(self, deps: Callable[[Record], Any] | None, options: Options | None, output_type: Any) -> Recovery:
        from ._drive.recovery import Recovery

        structured, convert = typed_output(output_type)
        if convert is not None:
            for form in (structured, closed_output(structured)):  # whoever began the run may have had a hook, or not
                self._output.learn(form["schema"], convert)
        return Recovery(self._open(), self._convert, deps, options)

    def _submit(self, prompt: str | None, session: Session | str | None, given: dict[str, Any]) -> str:
        if given.pop("deps", None) is not None:
            raise TypeError("deps cannot be stored: give them to resume or recover")
        session = session_of(session, given)
        options = options_json(self._run_options({**given, "prompt": prompt})[0])
        # An empty prompt is one, as for a run. Without any, the options must have files.
        arguments = (self._open_here(), session._handle if session else None, None if prompt is None else b"", options)
        return call_text(waiting.praxo_agent_submit, *arguments).decode()

    def _resume(self, run_id: str, decisions: Mapping[str, Any] | None, deps: Any, options: dict[str, Any]) -> Run:
        decided = decisions_json(decisions) if decisions else None
        return self._go_on(lib.praxo_run_resume, deps, options, c_text(run_id, "run_id"), decided)

    def _retry(self, run_id: str, new_id: str | None, deps: Any, options: dict[str, Any]) -> Run:
        return self._go_on(lib.praxo_run_retry, deps, options | {"run_id": new_id}, c_text(run_id, "run_id"))

    def _go_on(self, function: Any, deps: Any, options: dict[str, Any], *arguments: bytes | None) -> Run:
        for name in ("prompt", "files", "images"):
            if options.get(name):
                raise TypeError(f"a stored run takes no new {name}: pass a text as send, or start another run")
        output_type = options.pop("output_type", None)
        run = Run(self._open(options), deps, self._convert if output_type is None else typed_output(output_type)[1])
        run.untyped = output_type is None
        run.streams(options.get("stream"))
        return run.begin(function, *arguments, options_json(keywords(options)))

    def _generate(self, messages: Messages, tools: Iterable[Any], fields: dict[str, Any]) -> Run:
        messages = [{"role": "user", "content": messages}] if isinstance(messages, str) else list(messages)
        options = {name: fields.pop(name) for name in ("tenant_id", "attributes", "traceparent") if name in fields}
        request = keywords({"messages": messages, "tools": [wire_spec(tool) for tool in tools] or None, **fields})
        return Run(self._open()).begin(
            lib.praxo_run_generate, argument(request, "the request"), options_json(keywords(options))
        )


class _StandIn(Agent):
    """An agent as an override has changed it."""

    def __init__(self, arguments: dict[str, Any], changes: Mapping[str, Any]) -> None:
        super().__init__(**{name: value for name, value in arguments.items() if name != "deps"})
        self._changes = changes

    def _unchanged(self, options: dict[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in options.items() if name not in self._changes}

    def _start(self, prompt: str | None, session: Session | str | None, deps: Any, options: dict[str, Any]) -> Run:
        return super()._start(prompt, session, self._changes.get("deps", deps), self._unchanged(options))

    def _go_on(self, function: Any, deps: Any, options: dict[str, Any], *arguments: bytes | None) -> Run:
        return super()._go_on(function, self._changes.get("deps", deps), self._unchanged(options), *arguments)

    def _submit(self, prompt: str | None, session: Session | str | None, given: dict[str, Any]) -> str:
        return super()._submit(prompt, session, self._unchanged(given))

    def _recovery(self, deps: Callable[[Record], Any] | None, options: Options | None, output_type: Any) -> Recovery:
        deps = (lambda _: self._changes["deps"]) if "deps" in self._changes else deps
        unchanged = None if options is None else lambda run: self._unchanged(dict(options(run)))
        return super()._recovery(deps, unchanged, output_type)


def generate(model: Model, messages: Messages, tools: Iterable[Any] = (), **request: Any) -> Record:
    """Make one model call, and give the wire response: `message`, `usage` and `finishReason`."""
    with Agent(model) as agent:
        return agent.generate(messages, tools, **request)


async def agenerate(model: Model, messages: Messages, tools: Iterable[Any] = (), **request: Any) -> Record:
    """As `generate`, on asyncio."""
    with Agent(model) as agent:
        return await agent.agenerate(messages, tools, **request)


def _response(result: Result[Any]) -> Record:
    response = loads_exactly(result.text.encode())
    return Record(response, message=Message(response["message"]), usage=Usage(response.get("usage", ())))
