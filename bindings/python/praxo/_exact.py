"""JSON for the contract's operations, in which no number is rounded on the way in or out."""

from __future__ import annotations

import json
from decimal import Decimal
from typing import Any

from ._json import Digits, _plain, argument, encode_string
from .errors import Error


def _default(value: Any) -> Any:
    return Digits(value) if isinstance(value, Decimal) else _plain(value)


def _number(text: str) -> float | Decimal:
    rounded = float(text)
    shortest = repr(rounded)
    return rounded if shortest == text or Decimal(shortest) == Decimal(text) else Decimal(text)


_write = json.encoder.c_make_encoder(  # type: ignore[attr-defined]
    None, _default, encode_string, None, ":", ",", False, False, False
)
_read = json.JSONDecoder(parse_float=_number).decode


def dumps(value: Any, name: str) -> bytes:
    """Write a caller's argument as JSON, a Decimal as a number, or raise an Error that names it."""
    return argument(value, name, lambda value: "".join(_write(value, 0)).encode("utf-8", "surrogatepass"))


def loads(text: bytes) -> Any:
    """Read JSON that the library wrote or checked. A number that a float would round becomes a Decimal."""
    try:
        return _read(text.decode())
    except (ValueError, ArithmeticError) as error:
        raise Error("JSON_CAPACITY", f"a number is too large for Python: {error}") from error
