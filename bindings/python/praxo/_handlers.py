"""The caller's functions: how each kind is called for a task, and how its value becomes an answer."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any
from weakref import ref

from ._abi import (
    ACTIONS,
    ANSWER_ALLOW,
    ANSWER_ASK,
    ANSWER_DENY,
    ANSWER_JSON,
    ANSWER_NONE,
    ANSWER_TEXT,
    DELTA_DISCARD,
    DELTA_REASONING,
    DELTA_TEXT,
    TOOL_CALLS,
    CAction,
    CApproval,
    CRepair,
    CTask,
    CToolCall,
    whole,
)
from ._config import wire
from ._json import dumps, json_text, loads, scan_exactly, utf8
from ._raw import lib, read
from .errors import ToolError
from .records import Action, Event, Pending, Record
from .request import Request
from .tools import Context, Tool, is_async, is_async_generator

if TYPE_CHECKING:
    from ._run import Answer, Run

Function = Callable[..., Any]


class Handler:
    """A function, and where asyncio may run it."""

    may_block = True  # a plain function of this kind gets a thread, so that it cannot stall the loop
    is_tool = False
    is_model = False

    def __init__(self, function: Function, role: str) -> None:
        if not callable(function):
            raise TypeError(f"{role} must be a function, not {type(function).__name__}")
        self.function = function
        self.awaits = is_async(function)
        self.threaded = self.may_block and not self.awaits and not is_async_generator(function)
        self.inline = self.awaits or not self.may_block
        self.background = self.awaits  # a blocking run does not call it on its own thread

    def apply(self, function: Function, run: Run, task: CTask) -> Any:
        """Call `function` with the task's arguments."""
        raise NotImplementedError

    def encode(self, value: Any) -> Answer:
        raise NotImplementedError

    def defer(self, run: Run, task: CTask) -> Callable[[], Any]:
        """Read the task now, and give the call to make later."""
        work: Callable[[], Any] = self.apply(partial(partial, self.function), run, task)
        return work


_SHORT_FORM = frozenset(("content", "toolCalls", "inputTokens", "outputTokens"))


class ModelHandler(Handler):
    is_model = True

    def apply(self, function: Function, run: Run, task: CTask) -> Any:
        request = Request(run, task)
        run.lent[task.id] = ref(request)
        return function(request)

    def encode(self, value: Any) -> Answer:
        if isinstance(value, str):
            return ANSWER_TEXT, utf8(value)
        if type(value) is dict and _SHORT_FORM.issuperset(value):
            return ANSWER_JSON, utf8(json_text(value))
        if isinstance(value, Mapping):
            return ANSWER_JSON, utf8(json_text(wire(value)))
        raise TypeError(f"a model must return a str or a dict, or yield them, not {type(value).__name__}")


def delta(item: Any) -> tuple[int, bytes] | None:
    """Give the kind and text of what a model function yielded, or None if that is its whole answer."""
    if isinstance(item, str):
        return DELTA_TEXT, utf8(item)
    if not isinstance(item, Mapping):
        raise TypeError(f"a model must yield a str or a dict, not {type(item).__name__}")
    if item.keys() == {"reasoning"}:
        return DELTA_REASONING, utf8(item["reasoning"])
    return (DELTA_DISCARD, b"") if item == {"discard": True} else None


class ToolHandler(Handler):
    is_tool = True

    def __init__(self, tool: Tool[..., Any]) -> None:
        super().__init__(tool.function, "a tool")
        self.name = tool.name
        self.background = self.awaits or tool.spec["parallel"] is True
        self._converters = tool._converters
        self._convert_other = tool._convert_other
        self._defaults = tool._defaults
        self._context = tool._context

    def apply(self, function: Function, run: Run, task: CTask) -> Any:
        call = TOOL_CALLS[task.body]
        arguments = scan_exactly(call.arguments.decode().lstrip(), 0)[0]
        converters = self._converters
        if self._convert_other is not None:
            others = arguments.keys() - {name for name, _, _ in converters}
            converters = converters + [(name, None, self._convert_other) for name in others]
        for name, exact, convert in converters:
            if name in arguments and type(arguments[name]) is not exact:
                try:
                    arguments[name] = convert(arguments[name])
                except ValueError as error:  # a refusal; anything else is a fault in the caller's code
                    raise ToolError(f"invalid argument {name}: {error}") from error
        if self._defaults:
            arguments = {name: default() for name, default in self._defaults.items()} | arguments
        if self._context:
            arguments[self._context] = Context(run, task.id, call, session_ids(call))
        return function(**arguments)

    def encode(self, value: Any) -> Answer:
        if type(value) is str:
            return ANSWER_TEXT, utf8(value)
        return ANSWER_JSON, utf8(json_text(value))


def session_ids(view: CToolCall | CAction | CApproval) -> Record:
    return Record(id=view.session_id.decode(), tenantId=view.tenant_id.decode(), workspaceId=view.workspace_id.decode())


_VERDICTS = {"allow": ANSWER_ALLOW, "deny": ANSWER_DENY, "ask": ANSWER_ASK}


class PolicyHandler(Handler):
    may_block = False

    def apply(self, function: Function, run: Run, task: CTask) -> Any:
        action = ACTIONS[task.body]
        return function(
            Action(
                type=action.type.decode(),
                name=action.name.decode(),
                arguments=loads(action.arguments),
                runId=action.run_id.decode(),
                session=session_ids(action),
                attributes=loads(action.attributes),
            )
        )

    def encode(self, value: Any) -> Answer:
        verdict, reason = value, None
        if isinstance(value, tuple) and len(value) == 2:
            verdict, reason = value
        elif isinstance(value, dict) and value.keys() - {"reason"} in ({"effect"}, {"decision"}):
            verdict, reason = value.get("effect", value.get("decision")), value.get("reason")
        if verdict is True:
            return ANSWER_ALLOW, b""
        if verdict is False or verdict is None:
            verdict = "deny"
        if not isinstance(verdict, str) or verdict not in _VERDICTS:
            raise TypeError(f'a policy must answer True, False, "allow", "deny" or "ask", not {value!r}')
        return _VERDICTS[verdict], utf8(str(reason or ""))


def decision(value: Any) -> Any:
    """Spell out a decision on a pending call. What is none is left for the library to refuse."""
    if isinstance(value, Mapping):
        return value
    if isinstance(value, tuple) and len(value) == 2:
        return {**decision(value[0]), "reason": value[1]}
    if value is True or value is False:
        value = "approve" if value else "reject"
    return {
        "decision": {"allow": "approve", "deny": "reject"}.get(value, value) if isinstance(value, str) else repr(value)
    }


class ApproverHandler(Handler):
    def apply(self, function: Function, run: Run, task: CTask) -> Any:
        approval = CApproval.from_address(task.body)
        texts = {key: getattr(approval, key).decode() for key in ("id", "kind", "name", "rule", "reason")}
        return function(
            Pending(
                texts,
                arguments=loads(approval.arguments),
                runId=approval.run_id.decode(),
                session=session_ids(approval),
            )
        )

    def encode(self, value: Any) -> Answer:
        # With a surrogate replaced, edited arguments would not be those that were approved.
        verdict = decision(value)
        return ANSWER_JSON, dumps(verdict) if "arguments" in verdict else utf8(json_text(verdict))


class SinkHandler(Handler):
    may_block = False

    def apply(self, function: Function, run: Run, task: CTask) -> Any:
        return function(Event(loads(read(lib.praxo_event_json, task.body))))

    def encode(self, value: Any) -> Answer:
        return ANSWER_NONE, b""


class RepairHandler(Handler):
    def apply(self, function: Function, run: Run, task: CTask) -> Any:
        repair = CRepair.from_address(task.body)
        return function(whole(repair, "output").decode(), [*map(Record, loads(repair.errors))], repair.attempt)

    def encode(self, value: Any) -> Answer:
        if value is None:
            return ANSWER_TEXT, b""
        return ANSWER_TEXT, utf8(value) if isinstance(value, str) else utf8(json_text(value))
