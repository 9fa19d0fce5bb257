"""The kinds of task that the caller's functions do: what each function is given, and how its value is an answer."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from enum import Enum
from functools import partial
from types import MappingProxyType
from typing import Any
from weakref import ref

from .._config import decision, wire
from .._ffi import Views, header, lib, read, whole
from .._ffi.header import ANSWER_JSON, ANSWER_NONE, ANSWER_TEXT, CAction, CApproval, CHookCall, CRepair, CToolCall
from .._json import dumps, json_answer, loads, utf8
from ..errors import ToolError
from ..records import Action, Event, Pending, Record, SessionIds
from ..request import Histories, Request
from ..tools import Context, Tool, is_async, is_async_generator

Answer = tuple[int, bytes]
Function = Callable[..., Any]
Encode = Callable[[Any], Answer]
Converter = Callable[[str], Any]

NO_ANSWER: Answer = (ANSWER_NONE, b"")
_TOOL_CALLS, _ACTIONS = Views(CToolCall), Views(CAction)
_SHORT_FORM = frozenset(("content", "toolCalls", "inputTokens", "outputTokens"))
_VERDICTS = {"allow": header.ANSWER_ALLOW, "deny": header.ANSWER_DENY, "ask": header.ANSWER_ASK}


class RunData:
    """What a run has for its functions' arguments to be made from."""

    deps: Any
    cancelled_tasks: set[int]
    histories: Histories
    requests: dict[int, ref[Request] | ref[Action]]  # by task: what functions have, and may not have read whole
    output: object  # the type of the agent's answers, by which its own hooks are told from its subagents'
    convert: Converter | None  # makes the typed output
    untyped = False  # it goes on from a stored run, and its caller has named no output type
    # By the id of the run or of a subagent's. Most runs have none, so `keep` makes these.
    outputs: Mapping[bytes, tuple[str, Any]] = MappingProxyType({})  # the last answer that was converted, and its value
    chosen_models: Mapping[bytes, Function] = MappingProxyType({})  # what `on_step` has chosen

    def keep(self, table: str, key: object, value: object) -> None:
        vars(self).setdefault(table, {})[key] = value  # in one step: jobs may be on two threads at once

    def converted(self, run_id: bytes, text: str, convert: Converter) -> Any:
        """Give the value of an answer. One that was kept is given once, as its taker may change it."""
        kept = vars(self)["outputs"].pop(run_id, None) if self.outputs else None
        return kept[1] if kept is not None and kept[0] == text else convert(text)


def _encode_nothing(value: Any) -> Answer:
    return NO_ANSWER


class Kind:
    """A kind of task. `register` is the C function that adds a handler of it, and `role` names one in an error.

    `apply` passes a task's arguments to a function, and `encode` makes the answer of that function's value.
    Where the answer depends on the arguments, `encode` is None, and `apply` gives one beside the value.
    """

    def __init__(
        self,
        register: str,
        role: str,
        apply: Callable[[Function, Handler, RunData, int, int], Any],  # a task's id and its body
        encode: Encode | None,
        *,
        refusals: Mapping[type[Exception], int] | None = None,  # exceptions that are no failure, and their answers
        may_block: bool = True,  # under asyncio a plain function gets a thread, so that it cannot stall the loop
        streams: bool = False,  # a generator's items are deltas
        after_cancel: bool = False,  # a cancelled run still calls it
    ) -> None:
        self.register, self.role, self.apply, self.encode = register, role, apply, encode
        self.refusals = refusals or {}
        self.may_block, self.streams, self.after_cancel = may_block, streams, after_cancel


class Handler:
    """A function, the kind of task that it does, and where it may run."""

    def __init__(self, kind: Kind, function: Function, tool: Tool[..., Any] | None = None) -> None:
        if not callable(function):
            raise TypeError(f"{kind.role} must be a function, not {type(function).__name__}")
        self.kind, self.function, self.tool = kind, function, tool
        self.id = id(self)  # the `user` of its tasks
        if tool is not None:
            self.signature = tool._signature
        self.awaits = awaits = is_async(function)
        self.quick = not awaits and not kind.may_block  # an event loop's callback may call it
        self.inline = awaits or self.quick  # the caller's asyncio task may
        self.threaded = not self.inline and not is_async_generator(function)  # a job calls it in a thread
        self.background = awaits or (tool is not None and tool.spec["parallel"] is True)  # a blocking run needs a job


# The name of a C function that registers a callback; its JSON or its number, if it takes one; and the handler.
Registration = tuple[str, tuple[bytes | int | None, ...], Handler | None]


def _apply_model(function: Function, handler: Handler, run: RunData, task_id: int, body: int) -> Any:
    request = Request(body, handler.id, run.histories)
    run.requests[task_id] = ref(request)
    return function(request)


def _encode_response(value: Any) -> Answer:
    if type(value) is dict and _SHORT_FORM.issuperset(value):
        return ANSWER_JSON, json_answer(value)
    if isinstance(value, str):
        return ANSWER_TEXT, utf8(value)
    if isinstance(value, Mapping):
        return ANSWER_JSON, json_answer(wire(value))
    raise TypeError(f"a model must return a str or a dict, or yield them, not {type(value).__name__}")


def _apply_tool(function: Function, handler: Handler, run: RunData, task_id: int, body: int) -> Any:
    signature, call = handler.signature, _TOOL_CALLS[body]
    arguments = signature.scan(call.arguments.decode().lstrip(), 0)[0]
    converters = signature.converters
    if signature.convert_other is not None:
        others = arguments.keys() - {name for name, _, _ in converters}
        converters = converters + [(name, None, signature.convert_other) for name in others]
    for name, exact, convert in converters:
        if name in arguments and type(arguments[name]) is not exact:
            try:
                arguments[name] = convert(arguments[name])
            except ValueError as error:  # a refusal; anything else is a fault in the caller's code
                raise ToolError(f"invalid argument {name}: {error}") from error
    if signature.defaults:
        arguments = {name: default() for name, default in signature.defaults.items()} | arguments
    if signature.context:
        arguments[signature.context] = _context(run, task_id, call)
    return function(**arguments)


def _context(run: RunData, task_id: int, call: CToolCall) -> Context:
    context: Context = object.__new__(Context)
    fields = context._fill(run.deps, session_ids(call), call.run_id.decode(), task_id, run.cancelled_tasks)
    fields["call_id"], fields["name"] = call.id.decode(), call.name.decode()
    fields["idempotency_key"], fields["traceparent"] = call.idempotency_key.decode(), call.traceparent.decode()
    return context


def _encode_result(value: Any) -> Answer:
    if type(value) is str:
        return ANSWER_TEXT, value.encode() if value.isascii() else utf8(value)
    return ANSWER_JSON, json_answer(value)


def session_ids(view: CToolCall | CAction | CApproval | CHookCall) -> SessionIds:
    return SessionIds(
        id=view.session_id.decode(), tenantId=view.tenant_id.decode(), workspaceId=view.workspace_id.decode()
    )


def attributes_of(view: CAction | CHookCall) -> Any:
    return {} if (text := view.attributes) == b"{}" else loads(text)


def labels_of(view: CAction | CHookCall) -> Any:
    return [] if (text := view.labels) == b"[]" else loads(text)


def _apply_policy(function: Function, handler: Handler, run: RunData, task_id: int, body: int) -> Any:
    view = _ACTIONS[body]
    action = Action(
        type=view.type.decode(),
        name=view.name.decode(),
        arguments=loads(view.arguments),
        runId=view.run_id.decode(),
        session=session_ids(view),
        attributes=attributes_of(view),
        agent=view.agent.decode(),
        risk=view.risk.decode(),
        model=view.model.decode(),
        labels=labels_of(view),
    )
    if view.has_facts:
        action._facts = partial(_read_facts, body)
        run.requests[task_id] = ref(action)
    return function(action)


def _read_facts(action: int) -> Record:
    return Record(loads(read(lib.praxo_action_facts, action)))


def _encode_verdict(value: Any) -> Answer:
    verdict, reason, hint = value, None, None
    if isinstance(value, tuple) and len(value) == 2:
        verdict, reason = value
    elif isinstance(value, dict) and value.keys() - {"reason", "hint"} in ({"effect"}, {"decision"}):
        verdict, reason, hint = value.get("effect", value.get("decision")), value.get("reason"), value.get("hint")
    if verdict is True:
        return header.ANSWER_ALLOW, b""
    if verdict is False or verdict is None:
        verdict = "deny"
    if not isinstance(verdict, str) or verdict not in _VERDICTS:
        raise TypeError(f'a policy must answer True, False, "allow", "deny" or "ask", not {value!r}')
    if hint:
        return ANSWER_JSON, json_answer({"effect": verdict, "reason": str(reason or ""), "hint": str(hint)})
    return _VERDICTS[verdict], utf8(str(reason or ""))


def _apply_approver(function: Function, handler: Handler, run: RunData, task_id: int, body: int) -> Any:
    view = CApproval.from_address(body)
    texts = {key: getattr(view, key).decode() for key in ("id", "kind", "name", "rule", "reason")}
    pending = Pending(texts, arguments=loads(view.arguments), runId=view.run_id.decode(), session=session_ids(view))
    return function(pending)


def _encode_decision(value: Any) -> Answer:
    # With a surrogate replaced, edited arguments would not be those that were approved.
    verdict = decision(value)
    return ANSWER_JSON, dumps(verdict) if "arguments" in verdict else json_answer(verdict)


def _apply_sink(function: Function, handler: Handler, run: RunData, task_id: int, body: int) -> Any:
    return function(Event(loads(read(lib.praxo_event_json, body))))


def _apply_repairer(function: Function, handler: Handler, run: RunData, task_id: int, body: int) -> Any:
    view = CRepair.from_address(body)
    return function(whole(view, "output").decode(), [*map(Record, loads(view.errors))], view.attempt)


def _encode_repair(value: Any) -> Answer:
    from .._schema.values import to_json

    is_text = isinstance(value, str) and not isinstance(value, Enum)
    return ANSWER_TEXT, b"" if value is None else utf8(value) if is_text else to_json(value)


def _apply_key_source(function: Function, handler: Handler, run: RunData, task_id: int, body: int) -> Any:
    return function(header.CKeyRequest.from_address(body).name.decode())


def _encode_key(value: Any) -> Answer:
    if not isinstance(value, str):
        raise TypeError(f"api_key must return a str, not {type(value).__name__}")
    return ANSWER_TEXT, utf8(value)


def fetch_key(name: str) -> Any:
    """The key source of every agent, since any run or hook may bring a model whose `api_key` is a function."""
    from .._keys import fetch

    return fetch(name)


KINDS = {
    header.TASK_MODEL: Kind("praxo_agent_set_model", "model", _apply_model, _encode_response, streams=True),
    header.TASK_TOOL: Kind(
        "praxo_agent_add_tool", "a tool", _apply_tool, _encode_result, refusals={ToolError: header.ANSWER_ERROR}
    ),
    header.TASK_POLICY: Kind(
        "praxo_agent_add_policy", "a policy that is no dict", _apply_policy, _encode_verdict, may_block=False
    ),
    header.TASK_APPROVAL: Kind("praxo_agent_set_approver", "approver", _apply_approver, _encode_decision),
    header.TASK_EVENT: Kind(
        "praxo_agent_add_sink", "a sink", _apply_sink, _encode_nothing, may_block=False, after_cancel=True
    ),
    header.TASK_REPAIR: Kind("praxo_agent_set_repairer", "repairer", _apply_repairer, _encode_repair),
    header.TASK_KEY: Kind("praxo_agent_set_key_source", "api_key", _apply_key_source, _encode_key),
}
# The tasks that are a handler's. `hooks` has a Kind for each point.
HANDLED = frozenset((*KINDS, header.TASK_HOOK))
