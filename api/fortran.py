"""What the Fortran modules make public, read from their source so that the gate needs no Fortran compiler."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from header import GateError

INTERNAL = "!> Internal:"
STRING = r"""'[^'\n]*'|"[^"\n]*\""""
OPENERS = {
    "module": re.compile(r"module (?P<name>\w+)$"),
    "type": re.compile(r"type(?P<attributes>,.*)?::(?P<name>\w+)$"),
    "procedure": re.compile(
        r"(?P<prefix>[\w ()*:,=]*?) ?\b(?P<kind>function|subroutine) (?P<name>\w+)\((?P<arguments>[\w,]*)\)"
        r"(?:result\((?P<result>\w+)\))?(?:bind\(.*\))?$"
    ),
}
END = re.compile(r"end (module|type|function|subroutine)\b")


@dataclass
class Scope:
    """A module, a type or a procedure."""

    kind: str
    opening: dict[str, str]
    statements: list[str] = field(default_factory=list)
    inner: dict[str, "Scope"] = field(default_factory=dict)

    def entities(self) -> Iterator[tuple[str, list[str], str]]:
        """Give each declared name with its attributes, and with its bounds, default or target."""
        for statement in self.statements:
            attributes, declares, listed = statement.partition("::")
            for entity in _split(listed) if declares else []:
                if named := re.fullmatch(r"(\w+)(.*)", entity):
                    yield named[1], _split(attributes), named[2]


def snapshot(folder: Path) -> str:
    """List each public type, component, binding, procedure and constant, one a line, blind to comments and layout."""
    sources = [path.read_text() for path in folder.glob("*.f90")]
    parsed = [(module, source.startswith(INTERNAL)) for source in sources for module in _parse(source).inner.values()]
    internal = [module for module, is_internal in parsed if is_internal]
    public = [module for module, is_internal in parsed if not is_internal]
    lines = [f"{module.opening['name']}: {line}" for module in public for line in _public(module, internal)]
    return "".join(line + "\n" for line in sorted(lines))


def _statements(source: str) -> Iterator[str]:
    """Give the statements without comments, in lower case and with only the spaces that part words."""
    source = re.sub(rf"({STRING})|!.*", lambda found: found[1] or "", source)
    for line in re.sub(r"&\s*\n\s*&?", "", source).splitlines():
        parts = re.split(f"({STRING})", line)
        parts[::2] = [re.sub(r"\B | \B", "", " ".join(part.lower().split())) for part in parts[::2]]
        yield "".join(parts)


def _split(listed: str) -> list[str]:
    """Split at the commas that are outside brackets and strings."""
    items, depth = [""], 0
    for token in re.findall(f"{STRING}|.", listed):
        depth += (token in "([") - (token in ")]")
        if token == "," and depth == 0:
            items.append("")
        else:
            items[-1] += token
    return items


def _parse(source: str) -> Scope:
    stack = [Scope("file", {})]
    for statement in _statements(source):
        if END.match(statement):
            if len(stack) == 1:
                raise GateError(f"cannot read the Fortran that `{statement}` ends")
            stack.pop()
            continue
        for kind, opener in OPENERS.items():
            if found := opener.match(statement):
                stack[-1].inner[found["name"]] = scope = Scope(kind, found.groupdict(""))
                stack.append(scope)
                break
        else:
            stack[-1].statements.append(statement)
    return stack[0]


def _public(module: Scope, internal: list[Scope]) -> Iterator[str]:
    """Give the lines of a module, which may pass on names from the internal ones that it uses."""
    if "private" not in module.statements:
        raise GateError(f"{module.opening['name']} must be private by default")
    declared = list(module.entities())
    constants = {name: _typed(name, kind, rest) for name, kind, rest in declared if kind != ["public"]}
    used = {statement.partition(",")[0] for statement in module.statements}
    homes = [module, *(other for other in internal if f"use {other.opening['name']}" in used)]
    for name in (name for name, attributes, _ in declared if "public" in attributes):
        home = next((home for home in homes if name in home.inner), module)
        scope = home.inner.get(name)
        if scope and scope.kind == "type":
            yield from _type(home, name)
        elif scope:
            yield name + _signature(scope)
        elif name in constants:
            yield constants[name]
        else:
            raise GateError(f"{module.opening['name']} does not declare its public name {name}")


def _type(module: Scope, name: str) -> Iterator[str]:
    scope, position = module.inner[name], 0
    yield f"{name}: type{scope.opening['attributes']}"
    for member, attributes, rest in scope.entities():
        is_binding = attributes[0].startswith("procedure") and "pointer" not in attributes
        position += not is_binding  # a constructor takes the components in order
        if "private" in attributes:
            continue
        if is_binding:
            target = attributes[0].removeprefix("procedure").strip("()") or rest.removeprefix("=>") or member
            yield f"{name}%{member}{_signature(module.inner[target], *attributes[1:])}"
        else:
            yield f"{name}%{_typed(member, attributes, rest)} at {position}"


def _typed(name: str, attributes: list[str], rest: str) -> str:
    return f"{name}: {','.join([attributes[0], *sorted(attributes[1:])])}{rest and ' ' + rest}"


def _signature(procedure: Scope, *attributes: str) -> str:
    opening = procedure.opening
    declared = {name: _typed(name, kind, rest) for name, kind, rest in procedure.entities()}
    arguments = "; ".join(declared[name] for name in opening["arguments"].split(",") if name)
    words = [*attributes, *(word for word in opening["prefix"].split() if word != "recursive")]
    if result := declared.get(opening["result"] or opening["name"]):
        words.append(result.partition(": ")[2])
    return f"({arguments}): {' '.join([*words, opening['kind']])}"
