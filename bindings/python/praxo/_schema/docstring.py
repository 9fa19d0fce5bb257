"""Reads what a docstring says of a function and of its parameters, in the Google, NumPy or Sphinx style."""

from __future__ import annotations

import re

_HEADINGS = ("args", "arguments", "parameters", "params", "keyword args", "keyword arguments")


def parse(docstring: str) -> tuple[str, dict[str, str]]:
    """Split a dedented docstring into the description and the text of each parameter."""
    lines = docstring.splitlines()
    kept: list[str] = []
    parameters: dict[str, str] = {}
    at = 0
    while at < len(lines):
        line = lines[at].strip()
        is_heading = line.removesuffix(":").lower() in _HEADINGS
        if is_heading and _is_underline(lines, at + 1):
            at = _read_section(lines, at + 2, parameters, numpy=True)
        elif is_heading and line.endswith(":"):
            at = _read_section(lines, at + 1, parameters, numpy=False)
        elif line.startswith(":") and (field := re.match(r":(param|type) (?:[^:]* )?(\w+):(.*)", line)):
            text, at = _read_entry(lines, at, field[3])
            if field[1] == "param":
                parameters[field[2]] = text
        else:
            kept.append(lines[at])
            at += 1
    return "\n".join(kept).strip(), parameters


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _is_underline(lines: list[str], at: int) -> bool:
    return at < len(lines) and set(lines[at].strip()) == {"-"}


def _read_section(lines: list[str], at: int, parameters: dict[str, str], numpy: bool) -> int:
    """Read the entries from line `at` on, and give the line after them."""
    pattern = r"\s*\**(\w+)\s*(?::.*)?()" if numpy else r"\s*\**(\w+)\s*(?:\(.*?\))?\s*:(.*)"
    indent = _indent(lines[at]) if at < len(lines) else 0
    while at < len(lines):
        if not lines[at].strip():
            at += 1
            continue
        entry = re.fullmatch(pattern, lines[at])
        if entry is None or _indent(lines[at]) != indent or _is_underline(lines, at + 1):
            break
        parameters[entry[1]], at = _read_entry(lines, at, entry[2])
    return at


def _read_entry(lines: list[str], at: int, first: str) -> tuple[str, int]:
    """Join an entry's first words with the lines that are indented below it."""
    words, indent = first.split(), _indent(lines[at])
    at += 1
    while at < len(lines) and lines[at].strip() and _indent(lines[at]) > indent:
        words += lines[at].split()
        at += 1
    return " ".join(words), at
