"""The parts of a stream."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import accumulate, pairwise, repeat
from typing import TYPE_CHECKING, Literal

from ._ffi import Views, whole
from ._ffi.header import CPart, CTask
from ._json import loads
from .records import Record

if TYPE_CHECKING:
    from .types import EventType, PartKind

    PartType = Literal[
        "text", "reasoning", "discard", "tool.started", "tool.finished", "message", "state", "commit", EventType
    ]

_PARTS = Views(CPart)


class Batch:
    """A copy of one praxo_part, in which the library may have joined many deltas."""

    __slots__ = ("at_unix_ns", "data", "depth", "kind", "run_id", "session_id", "step", "texts", "type")

    def __init__(self, task: CTask) -> None:
        part = _PARTS[task.body]
        self.kind: PartKind = part.kind.decode()
        self.type: PartType = part.type.decode()
        self.run_id: bytes = part.run_id
        self.session_id: bytes = part.session_id
        self.step: int = part.step
        self.depth: int = part.depth
        self.at_unix_ns: int = part.at_unix_ns
        self.data: bytes = part.data
        text = part.text
        if len(text) != part.text_length:
            text = whole(part, "text")
        if part.delta_count > 1:
            bounds = accumulate(part.delta_lengths[: part.delta_count], initial=0)
            self.texts: list[str] = [text[start:end].decode() for start, end in pairwise(bounds)]
        else:
            self.texts = [text.decode()]

    def parts(self) -> Iterator[Part]:
        return map(Part, repeat(self), self.texts)


class Part:
    """One piece of a stream.

    `kind` and `type` say what it is: docs/python-reference.md lists them. A "text" or "reasoning" part has one
    delta as its `text`; the others have `data`. `depth` is 0, or that of the subagent that it comes from.
    """

    __slots__ = ("_batch", "kind", "text", "type")

    def __init__(self, batch: Batch, text: str) -> None:
        self._batch = batch
        self.kind: PartKind = batch.kind
        self.type: PartType = batch.type
        self.text = text

    @property
    def data(self) -> Record:
        return Record(loads(self._batch.data or b"{}"))

    @property
    def run_id(self) -> str:
        return self._batch.run_id.decode()

    @property
    def session_id(self) -> str:
        return self._batch.session_id.decode()

    @property
    def step(self) -> int:
        return self._batch.step

    @property
    def depth(self) -> int:
        return self._batch.depth

    @property
    def at(self) -> float:
        """When it arose, as time.time() counts."""
        return self._batch.at_unix_ns / 1e9

    def __repr__(self) -> str:
        content = f"text={self.text!r}" if self.kind == "messages" else f"data={dict(self.data)!r}"
        return f"Part(kind={self.kind!r}, type={self.type!r}, step={self.step}, {content})"
