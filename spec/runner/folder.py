"""Reads a folder of vectors, and finds what the contract's rules forbid in one."""

from collections.abc import Iterator
from pathlib import Path

import exact
import groups
from groups import Vector


def read(folder: Path, version: str) -> Iterator[Vector]:
    """Give every vector. A group that is missing, empty or unreadable stands as one failed vector."""
    seen_groups: set[str] = set()
    seen_ids: set[str] = set()
    for path in sorted(folder.glob("*.json")):
        try:
            file = exact.loads(path.read_bytes())
            group, listed = str(file["group"]), list(file["vectors"] or ())
        except (OSError, ValueError, KeyError, TypeError, RecursionError) as error:
            yield Vector(path.name, fault=f"this is no file of vectors: {type(error).__name__}: {error}")
            continue
        seen_groups.add(group)
        if not listed:
            yield Vector(path.name, fault=f"the group {group!r} is empty")
        for index, given in enumerate(listed):
            given = given if isinstance(given, dict) else {}
            vector = Vector(
                str(given.get("id") or f"{path.name}[{index}]"), group, given.get("input"), given.get("expect")
            )
            if group not in groups.GROUPS:
                fault = f"unknown group {group!r}"
            elif file.get("specVersion") != version:
                fault = f"version mismatch: {path.name} is for {file.get('specVersion')!r}, not {version!r}"
            elif not (given.get("id") and isinstance(vector.input, dict) and isinstance(vector.expect, dict)):
                fault = "a vector needs an id, an input and an expectation"
            else:
                fault = "repeated id" if vector.id in seen_ids else ""
            seen_ids.add(vector.id)
            yield vector._replace(fault=fault)
    for group in sorted(groups.GROUPS.keys() - seen_groups):
        yield Vector(f"{group}.json", fault=f"the group {group!r} is missing from {folder}")
