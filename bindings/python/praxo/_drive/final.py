"""A final tool, whose result is read again as the run's answer."""

from __future__ import annotations

from functools import partial
from typing import Any

from .._ffi.header import TASK_TOOL
from .._schema.values import as_answer
from .handlers import KINDS, Answer, Encode, Function, Handler, Kind, RunData, _encode_result
from .hooks import Output

_TOOL = KINDS[TASK_TOOL]


def _encode(typed: bool, value: Any) -> Answer:
    return _encode_result(as_answer(value, typed))


def final_tool(output: Output) -> Kind:
    """Make the kind of an agent's final tools. `output` is that agent's."""

    def apply(function: Function, handler: Handler, run: RunData, task_id: int, body: int) -> tuple[Any, Encode]:
        typed = (run.convert if output is run.output else output.convert) is not None
        return _TOOL.apply(function, handler, run, task_id, body), partial(_encode, typed)

    return Kind(_TOOL.register, _TOOL.role, apply, None, refusals=_TOOL.refusals)
