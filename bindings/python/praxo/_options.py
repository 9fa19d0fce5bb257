"""Turns the keywords of a run into its session, its options and the converter of its answer."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

from ._config import keywords, refuse_foreign_keys, refuse_functions
from ._json import argument, dumps, with_exact_numbers
from .errors import Error
from .files import option, with_files
from .session import Session

Converter = Callable[[str], Any]


def run_options(
    given: dict[str, Any], structured: dict[str, Any], convert: Converter | None, closed: bool
) -> tuple[dict[str, Any], Converter | None]:
    """Give the options of a new run, and its converter. The other arguments are the agent's."""
    options = keywords(given)
    if "files" in options or "images" in options:
        options["files"] = option(options.pop("images", ()), images=True) + option(options.get("files", ()))
    output_type = options.pop("outputType", None)
    schema, own = typed_output(output_type, closed)
    if output_type is str and (convert is not None or "schema" in structured):  # only a schema replaces the agent's
        schema, own = _typed_output(str, closed, "")
    if schema:
        options["structuredOutput"] = structured | schema | options.get("structuredOutput", {})
    return options, own if output_type is not None or "schema" in options.get("structuredOutput", ()) else convert


def typed_output(output_type: Any, closed: bool = False) -> tuple[dict[str, Any], Converter | None]:
    """Give a type's structuredOutput, which others share, and its converter.

    A closed one takes no key that the value would lack.
    """
    if output_type is None or output_type is str:
        return {}, None
    if isinstance(output_type, list):
        output_type = tuple(output_type)
    try:
        hash(output_type)
    except TypeError:  # as for an Annotated with a dict
        return _typed_output.__wrapped__(output_type, closed, "")
    return _typed_output(output_type, closed, repr(output_type))


@lru_cache(maxsize=256)
def _typed_output(output_type: Any, closed: bool, spelling: str) -> tuple[dict[str, Any], Converter]:
    """`spelling` keeps apart types that compare equal, as `A | B` and `B | A` do."""
    from ._schema import structured_output

    structured, convert = structured_output(output_type)
    return closed_output(structured) if closed else structured, convert


def closed_output(structured: dict[str, Any]) -> dict[str, Any]:
    from ._schema.union_schemas import closed

    return structured | {"schema": closed(structured["schema"])}


def options_json(options: dict[str, Any]) -> bytes:
    refuse_functions(options, "give functions to the agent")
    refuse_foreign_keys(options, "options: ")
    json = argument(options, "the options", _with_exact_attributes if "attributes" in options else dumps)
    return with_files(json, options["files"]) if "files" in options else json


def _with_exact_attributes(options: dict[str, Any]) -> bytes:
    """A rule can compare an amount only with a number."""
    return dumps(options | {"attributes": with_exact_numbers(options["attributes"])})


def opening_time(options: Mapping[str, Any], config: Mapping[str, Any]) -> float | None:
    """Give the seconds that a run may wait for its agent's store to open: its timeout, and the library's grace."""
    given = (options.get("timeout_ms"), options.get("timeoutMs"), config.get("timeoutMs"))
    timeout = next(filter(None, given), None)
    return min(timeout, 1e12) / 1000 + 0.5 if isinstance(timeout, (int, float)) and timeout > 0 else None


def streamed(options: dict[str, Any]) -> dict[str, Any]:
    kinds = options.pop("kinds", None)
    return {"stream": True if kinds is None else [kinds] if isinstance(kinds, str) else list(kinds), **options}


def session_of(session: Session | str | None, options: dict[str, Any]) -> Session | None:
    """Give a run's session, taking the ids that belong to it out of the options."""
    if session is None and "workspace_id" not in options:
        return None  # one made here would have a new id each time, and a repeated `run_id` would get RUN_EXISTS
    ids = {name: value for name in ("tenant_id", "workspace_id") if (value := options.pop(name, None)) is not None}
    if isinstance(session, Session):
        if any(getattr(session, name) != value for name, value in ids.items()):
            raise Error("INVALID_ARGUMENT", "the session belongs to another tenant or workspace than the one given")
        return session
    if session is not None and not isinstance(session, str):
        raise TypeError(f"session must be a Session or an id, not {type(session).__name__}")
    return Session(session, **ids) if ids or session is not None else None
