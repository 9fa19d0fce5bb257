"""What the public headers declare, as the compiler's preprocessor sees it."""

import os
import re
import shlex
import subprocess
from collections.abc import Iterator
from pathlib import Path

CC = shlex.split(os.environ.get("CC") or "cc")
TOKEN = re.compile(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|[\w.]+|<<|>>|[-+&|#]{2}|[-+<>=!]=|->|\S""")
LINE_MARKER = re.compile(r'# \d+ "(.*)"')
DIRECTIVE = re.compile(r"#\s*(\w+) (\w+)(\([^)]*\))?(.*)")
FUNCTION = re.compile(r"^(?!typedef |static |#).*?\b((?:praxo|px)_\w+) \((?! \*)", re.MULTILINE)


class GateError(Exception):
    """A reason why the gate stays shut."""


def run(*command: str | Path, cwd: Path | None = None) -> str:
    """Give a command's output, or raise with it."""
    words = [str(word) for word in command]
    done = subprocess.run(words, cwd=cwd, capture_output=True, text=True)
    if done.returncode:
        raise GateError(f"{shlex.join(words)} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def snapshot(include: Path) -> str:
    """List each header's includes, macros and declarations, one a line, blind to comments, spacing and order."""
    lines = []
    for header in sorted(include.glob("*.h")):
        lines += [f"[{header.name}]", *sorted(set(_contents(header)))]
    return "".join(line + "\n" for line in lines)


def functions(listing: str) -> set[str]:
    """Give the functions that a snapshot expects from the library."""
    return set(FUNCTION.findall(listing))


def text_macro(listing: str, name: str) -> str:
    """Give the string that a macro of a snapshot stands for, itself or by way of another."""
    values: set[str] = set(re.findall(rf'^#define {name} (".*"|(?!{name}$)\w+)$', listing, re.MULTILINE))
    if len(values) != 1:
        raise GateError(f"the headers must define {name} as one string")
    value = values.pop()
    return value[1:-1] if value.startswith('"') else text_macro(listing, value)


def _contents(header: Path) -> Iterator[str]:
    source = [*CC, "-std=c99", "-include", header.name, "-x", "c", os.devnull]
    try:
        # A header of macros alone is an empty unit, which -pedantic refuses.
        strict = ["-Wall", "-Wextra", "-pedantic", "-Werror", "-include", "stddef.h"]
        run(*source, *strict, "-fsyntax-only", cwd=header.parent)
    except GateError as error:
        raise GateError(f"{header.name} does not compile: {error}") from error

    tokens, current = [], ""
    for line in run(*source, "-E", "-dD", "-dI", cwd=header.parent).splitlines():
        if marker := LINE_MARKER.match(line):
            current = marker[1].removeprefix("./")
        elif current != header.name:
            continue
        elif directive := DIRECTIVE.match(line):
            verb, name, parameters, body = directive.groups("")
            yield " ".join([f"#{verb}", name + parameters.replace(" ", ""), *TOKEN.findall(body)])
        elif line.startswith("#"):
            yield line.partition("/*")[0].strip()
        else:
            tokens += TOKEN.findall(line)
    yield from _declarations(tokens)


def _declarations(tokens: list[str]) -> Iterator[str]:
    """Split after each outermost semicolon, and after the body of an inline function."""
    start = depth = 0
    for index, token in enumerate(tokens):
        depth += (token == "{") - (token == "}")
        if depth == 0 and (token == ";" or (token == "}" and tokens[start] == "static")):
            yield " ".join(tokens[start : index + 1])
            start = index + 1
