"""Keeps the structured answer so far, from the growths that the library gives."""

from __future__ import annotations

from ctypes import byref, c_int
from typing import Any

from .._ffi import bare, call_text
from .._json import loads
from ..errors import Error
from .run import Run


class Partial:
    __slots__ = ("_growths", "_value")

    def __init__(self) -> None:
        self._growths: list[tuple[bytes, int]] = []
        self._value: Any = None

    def fetch(self, run: Run) -> None:
        """Take what is new, while the run is there to ask."""
        levels = c_int()
        try:
            text = call_text(bare.praxo_run_growth, run.handle, byref(levels))
        except Error as error:
            if error.code not in ("INVALID_HANDLE", "FORKED"):
                raise
        else:
            if text:
                self._growths.append((text, levels.value))

    def value(self) -> Any:
        while self._growths:
            text, levels = self._growths.pop(0)
            self._value = _grown(self._value, loads(text), levels)
        return self._value


def _grown(old: Any, new: Any, levels: int) -> Any:
    """Apply a growth as praxo_run_growth describes it. Only what was open is copied, so `old` stays as it is."""
    if levels == 0:
        return new
    if isinstance(new, dict):
        if levels > 1:
            key = next(iter(new))
            new[key] = _grown(old[key], new[key], levels - 1)
        return old | new
    if levels == 1:
        return old + new
    items = old.copy()
    items[-1:] = _grown(old[-1], new[0], levels - 1), *new[1:]
    return items
