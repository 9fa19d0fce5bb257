"""JSON to and from the library: UTF-8 bytes, exact integers, no NaN."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Callable, Mapping, Set
from typing import Any

from .errors import Error


def _plain(value: Any) -> Any:
    """Give a value that JSON has no form for in terms of those it has."""
    import dataclasses
    import datetime
    import decimal
    import enum
    import uuid

    if isinstance(value, enum.Enum):
        return value.value
    if dataclasses.is_dataclass(type(value)):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if hasattr(type(value), "model_dump"):
        try:
            return value.model_dump(mode="json", by_alias=True)
        except UnicodeEncodeError:  # pydantic's JSON mode refuses a lone surrogate in a key
            return value.model_dump(by_alias=True)
    if isinstance(value, (datetime.date, datetime.time)):
        return value.isoformat()
    if isinstance(value, (decimal.Decimal, uuid.UUID)):
        return str(value)
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Set):
        return sorted(value, key=lambda item: (0, item) if isinstance(item, (int, float)) else (1, str(item)))
    if hasattr(value, "get_secret_value"):  # pydantic would write its mask, which is no key
        raise TypeError(f"a {type(value).__name__} cannot be written as JSON: pass its get_secret_value()")
    if type(value).__module__.startswith("pydantic") and hasattr(value, "__get_pydantic_core_schema__"):  # as a URL
        return sys.modules["pydantic"].TypeAdapter(type(value)).dump_python(value, mode="json")
    raise TypeError(f"a {type(value).__name__} cannot be written as JSON")


class Exact:
    """A Decimal that is to be written as a number, with all its digits. Any other becomes a string."""

    def __init__(self, number: object) -> None:
        self.number = number


class Digits(str):
    """A number's text. The encoder has no hook for numbers, so it passes as a string that gets no quotes."""


def encode_string(text: str) -> str:
    return text if type(text) is Digits else json.encoder.encode_basestring(text)


# json.dumps and json.loads set these up anew for each call, which costs more than a small text does.
_write = json.encoder.c_make_encoder(  # type: ignore[attr-defined]
    None, _plain, json.encoder.encode_basestring, None, ":", ",", False, False, False
)
_write_digits = json.encoder.c_make_encoder(  # type: ignore[attr-defined]
    None, _plain, encode_string, None, ":", ",", False, False, False
)
_scan: Callable[[str, int], tuple[Any, int]] = json.JSONDecoder().scan_once  # type: ignore[attr-defined]


class LongNumber(float):
    """A number that a float may have rounded, with its text for an int or a Decimal to be made from."""

    text: str


def _number(text: str) -> float:
    if len(text) <= 15 and "e" not in text and "E" not in text:
        return float(text)
    number = LongNumber(text)
    number.text = text
    return number


def with_plain_floats(value: Any) -> Any:
    """Make a float of each LongNumber, for a value that has no type. Writers of YAML and the like refuse a subclass."""
    kind = type(value)
    if kind is dict:
        return {key: with_plain_floats(item) for key, item in value.items()}
    if kind is list:
        return [*map(with_plain_floats, value)]
    return float(value) if kind is LongNumber else value


# Reads the value at an index of a text, for conversion to the caller's types.
scan_exactly: Callable[[str, int], tuple[Any, int]]
scan_exactly = json.JSONDecoder(parse_float=_number).scan_once  # type: ignore[attr-defined]


_DIGITS_AS_ZEROS = bytes.maketrans(b"123456789+E", b"0000000000e")


def may_overflow(text: bytes) -> bool:
    """Say whether JSON may have a number beyond a float's range, which a reader would take for infinity."""
    shapes = text.translate(_DIGITS_AS_ZEROS)
    return b"0e000" in shapes or b"0" * 200 in shapes


def utf8(text: str) -> bytes:
    """Encode what a function gave, with U+FFFD for a lone surrogate, such as os.listdir makes of a stray byte."""
    try:
        return text.encode()
    except UnicodeEncodeError:
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").encode()


def dumps(value: Any) -> bytes:
    """Write JSON, or raise TypeError or ValueError. A lone surrogate is left for the library to refuse."""
    try:
        chunks = _write(value, 0)
    except TypeError:
        chunks = _write_digits(_with_plain_keys(value), 0)
    return "".join(chunks).encode("utf-8", "surrogatepass")


def json_answer(value: Any) -> bytes:
    """As `dumps`, for what a function gave: a lone surrogate is replaced, as in `utf8`."""
    try:
        return "".join(_write(value, 0)).encode()
    except (TypeError, UnicodeEncodeError):
        return utf8(dumps(value).decode("utf-8", "surrogatepass"))


def _with_plain_keys(value: Any) -> Any:
    """Do what the encoder leaves to us: an Exact, and enums, dates and the like where they are keys."""
    if type(value) is Exact:
        return Digits(value.number)
    if value is None or isinstance(value, (str, int, float)):
        return value
    if isinstance(value, dict):
        plain = {_plain_key(key): _with_plain_keys(item) for key, item in value.items()}
        if len(plain) != len(value):
            raise ValueError("two keys of a dict are the same in JSON")
        return plain
    if isinstance(value, (list, tuple)):
        return [*map(_with_plain_keys, value)]
    return _with_plain_keys(_plain(value))


def _plain_key(key: Any) -> Any:
    if isinstance(plain := _with_plain_keys(key), (dict, list)):
        raise ValueError(f"a {type(key).__name__} cannot be a key in JSON")
    return plain


def with_exact_numbers(value: Any) -> Any:
    """Have each Decimal in dicts and lists written as a number."""
    if isinstance(value, dict):
        return {key: with_exact_numbers(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [*map(with_exact_numbers, value)]
    return Exact(value) if type(value).__name__ == "Decimal" else value  # importing the class is slow


def argument(value: Any, name: str, write: Callable[[Any], bytes] = dumps) -> bytes:
    """Write a caller's argument as JSON, or raise an Error that names it."""
    try:
        return write(value)
    except (TypeError, ValueError, RecursionError) as error:
        raise Error("INVALID_ARGUMENT", f"{name}: {error}") from error


def loads_exactly(text: bytes) -> Any:
    """As `loads`, but a number that a float may round keeps its text."""
    return scan_exactly(text.decode().lstrip(), 0)[0]


def loads(text: bytes) -> Any:
    """Read JSON that the library wrote or checked."""
    return _scan(text.decode().lstrip(), 0)[0]
