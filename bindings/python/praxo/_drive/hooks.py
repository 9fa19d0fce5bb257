"""Hooks: what the function at each point is given, and how its value is an answer."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from types import CoroutineType
from typing import Any
from weakref import ref

from .._config import keywords
from .._ffi import Views, header, whole
from .._ffi.header import ANSWER_ALLOW, ANSWER_DENY, ANSWER_ERROR, ANSWER_JSON, ANSWER_TEXT, CHookCall
from .._json import dumps, json_answer, loads, utf8
from ..hooks import Blocked, HookContext, Retry, ToolResult
from ..request import Request
from .handlers import (
    KINDS,
    Answer,
    Converter,
    Encode,
    Function,
    Handler,
    Kind,
    RunData,
    attributes_of,
    labels_of,
    session_ids,
)

PASS: Answer = (ANSWER_ALLOW, b"")
_HOOKS = Views(CHookCall)
_REFUSALS: dict[type[Exception], int] = {Blocked: ANSWER_DENY, Retry: ANSWER_ERROR}


class Output:
    """The type of an agent's answers: the schema that the agent has, and the function that converts a text."""

    def __init__(self, schema: Any, convert: Converter | None) -> None:
        self.schema, self.convert = schema, convert
        self.others: dict[bytes, Converter] = {}  # the types that stored runs were given, by their schemas

    def learn(self, schema: Any, convert: Converter) -> None:
        self.others[dumps(schema)] = convert

    def of_resumed(self, text: bytes) -> Converter | None:
        """Give the converter for the schema of a run whose resume has named no type."""
        schema = loads(text)
        if self.convert is not None and schema == loads(dumps(self.schema)):
            return self.convert
        return next((convert for known, convert in self.others.copy().items() if loads(known) == schema), None)


class Hook(Handler):
    """A function at a point. `output` is that of the agent that it belongs to."""

    def __init__(self, kind: Kind, function: Function, output: Output) -> None:
        super().__init__(kind, function)
        self.output = output


# Gives the value that a hook is shown, and what makes an answer of the hook's own.
Show = Callable[[Hook, RunData, int, CHookCall], tuple[Any, Encode]]


def _text(view: CHookCall) -> str:
    text: bytes = view.text
    return (text if len(text) == view.text_length else whole(view, "text")).decode()


def _wrong(point: str, wanted: str, given: Any) -> TypeError:
    return TypeError(f"{point} must return None or {wanted}, not {type(given).__name__}")


def _encode_text(point: str, shown: str, given: Any) -> Answer:
    if given is not None and not isinstance(given, str):
        raise _wrong(point, "a str", given)
    return PASS if given is None or given == shown else (ANSWER_TEXT, utf8(given))


def _show_prompt(hook: Hook, run: RunData, task_id: int, view: CHookCall) -> tuple[Any, Encode]:
    return (prompt := _text(view)), partial(_encode_text, "on_prompt", prompt)


def _show_step(hook: Hook, run: RunData, task_id: int, view: CHookCall) -> tuple[Any, Encode]:
    request, run_id = Request(view.request, hook.id, run.histories), view.run_id
    shown = run.requests[task_id] = ref(request)  # a request that is still held has to be read whole

    def encode(given: Any) -> Answer:
        is_shown = isinstance(given, Request) and given is shown()
        if is_shown and given._is_changed(run.histories):
            raise TypeError("on_step cannot change the Request: return a dict with what is to change")
        if is_shown or given is None:
            return PASS
        if not isinstance(given, Mapping):
            raise _wrong("on_step", "a dict with system_prompt, model or tool_selection", given)
        if callable(model := given.get("model")):
            run.keep("chosen_models", run_id, model)
            given = {**given, "model": "callback"}
        elif isinstance(model, Mapping):
            run.keep("chosen_configs", run_id, dict(model))  # its `api_key` may be a function that nothing else holds
        return ANSWER_JSON, dumps(keywords(given))

    return request, encode


def _show_result(hook: Hook, run: RunData, task_id: int, view: CHookCall) -> tuple[Any, Encode]:
    text = view.text
    shown = ToolResult(
        name=view.name.decode(),
        arguments=loads(view.arguments),
        result=loads(text),
        isError=bool(view.is_error),
        callId=view.call_id.decode(),
    )

    def encode(given: Any) -> Answer:
        if given is None or given is shown:
            # What a hook has changed in place counts too. == would take 1 for True.
            if not isinstance(given := shown["result"], (dict, list)) or repr(given) == repr(loads(text)):
                return PASS
        return ANSWER_JSON, json_answer(given.result if isinstance(given, ToolResult) else given)

    return shown, encode


def _converter(hook: Hook, run: RunData, view: CHookCall) -> Converter | None:
    """Give the converter of an answer: the run's own, or that of the subagent that answers."""
    own = hook.output
    if own is not run.output:
        return own.convert
    if run.untyped and run.convert is own.convert:
        run.convert = own.of_resumed(view.schema)
    return run.convert


def _convert(convert: Converter, run: RunData, run_id: bytes, text: str) -> None:
    """Keep an answer's value for the hooks and the result: a validator may be slow, or count its calls."""
    run.keep("outputs", run_id, (text, convert(text)))


def _show_output(hook: Hook, run: RunData, task_id: int, view: CHookCall) -> tuple[Any, Encode]:
    text, run_id = _text(view), view.run_id
    if (convert := _converter(hook, run, view) if view.schema else None) is None:
        return text, partial(_encode_json if view.schema else partial(_encode_text, "on_output"), text)
    from .._schema.values import to_json

    shown = run.converted(run_id, text, convert)
    before = to_json(shown)

    def encode(given: Any) -> Answer:
        replacement = to_json(shown if given is None else given)  # what a hook has changed in place counts too
        if replacement != before:
            _convert(convert, run, run_id, replacement.decode())
            return ANSWER_JSON, replacement
        if given is None or given is shown:
            run.keep("outputs", run_id, (text, shown))
        return PASS

    return shown, encode


def _encode_json(shown: str, given: Any) -> Answer:
    """Answer about a structured answer that has no type. Its text is its JSON, as in `Result.output`."""
    if given is None or isinstance(given, str):
        return _encode_text("on_output", shown, given)
    return ANSWER_JSON, json_answer(given)


def _apply(show: Show, function: Function, hook: Any, run: RunData, task_id: int, body: int) -> tuple[Any, Encode]:
    view = _HOOKS[body]
    value, encode = show(hook, run, task_id, view)

    def encode_any(given: Any) -> Answer:
        if isinstance(given, BaseException):
            raise given
        if type(given) is CoroutineType:
            given.close()
            raise TypeError("a hook returned a coroutine: await it")
        return encode(given)

    return function(value, _context(run, task_id, view)), encode_any


def _context(run: RunData, task_id: int, view: CHookCall) -> HookContext:
    context: HookContext = object.__new__(HookContext)
    fields = context._fill(run.deps, session_ids(view), view.run_id.decode(), task_id, run.cancelled_tasks)
    fields["step"], fields["agent"] = view.step, view.agent.decode()
    fields["labels"], fields["attributes"] = labels_of(view), attributes_of(view)
    return context


def _kind(name: str, show: Show) -> Kind:
    return Kind("praxo_agent_add_hook", name, partial(_apply, show), None, refusals=_REFUSALS)


# By the keyword of an agent: the point's number, and the kind of its handlers.
POINTS = {
    name: (point, _kind(name, show))
    for name, point, show in (
        ("on_prompt", header.ON_PROMPT, _show_prompt),
        ("on_step", header.ON_STEP, _show_step),
        ("on_result", header.ON_RESULT, _show_result),
        ("on_output", header.ON_OUTPUT, _show_output),
    )
}


def _apply_system_prompt(function: Function, hook: Handler, run: RunData, task_id: int, body: int) -> Any:
    return function(_context(run, task_id, _HOOKS[body]))


def _encode_system_prompt(given: Any) -> Answer:
    if isinstance(given, str):
        return ANSWER_TEXT, utf8(given)
    if isinstance(given, BaseException):
        raise given
    if type(given) is CoroutineType:
        given.close()
    raise TypeError(f"system_prompt must return a str, not {type(given).__name__}")


SYSTEM_PROMPT = Kind(
    "praxo_agent_add_hook", "system_prompt", _apply_system_prompt, _encode_system_prompt, refusals=_REFUSALS
)


def _apply_validator(function: Function, hook: Any, run: RunData, task_id: int, body: int) -> Any:
    view = _HOOKS[body]
    if (convert := _converter(hook, run, view)) is not None:
        function(convert, run, view.run_id, _text(view))


_VALIDATE = Kind(
    "praxo_agent_add_hook",
    "",
    _apply_validator,
    lambda _: PASS,
    may_block=False,
    refusals={ValueError: ANSWER_ERROR, **_REFUSALS},
)


def validator(output: Output) -> Hook:
    """Make the hook that converts an answer to its type while the model can still repair it."""
    return Hook(_VALIDATE, _convert, output)


def _apply_input_validator(function: Function, handler: Handler, run: RunData, task_id: int, body: int) -> Answer:
    from .._exact import loads as loads_exactly
    from .._schema.values import to_json

    view = _HOOKS[body]
    prompt, converted = loads_exactly(_text(view).encode()), to_json(function(view.arguments.decode()))
    wanted = _keeping_markers(prompt, loads_exactly(view.arguments), loads_exactly(converted))
    return PASS if wanted == prompt else (ANSWER_TEXT, to_json(wanted))


def _keeping_markers(written: Any, given: Any, converted: Any) -> Any:
    """Give the converted arguments, but keep each marker: a validator may have disguised the value behind it."""
    if written == given:
        return converted
    if not all(isinstance(value, dict) for value in (written, given, converted)):
        return written
    return {key: _keeping_markers(written.get(key), given.get(key), value) for key, value in converted.items()}


def input_validator(convert: Converter) -> Handler:
    """Make the prompt hook that converts a subagent's arguments to its type, or sends them back to the model."""
    kind = Kind(
        _VALIDATE.register, "input_type", _apply_input_validator, lambda answer: answer, refusals=_VALIDATE.refusals
    )
    return Handler(kind, convert)


def _apply_chosen(function: Function, handler: Handler, run: RunData, task_id: int, body: int) -> Any:
    request = Request(body, handler.id, run.histories)
    run.requests[task_id] = ref(request)
    if (model := run.chosen_models.get(request.run_id.encode())) is None:
        raise TypeError('on_step gave the model "callback": give the function itself')
    return function(model, request)


_CHOSEN = Kind("praxo_agent_set_hook_model", "", _apply_chosen, KINDS[header.TASK_MODEL].encode, streams=True)


def chosen_model() -> Handler:
    """Make the model that stands for whichever function `on_step` has chosen."""
    return Handler(_CHOSEN, lambda model, request: model(request))
