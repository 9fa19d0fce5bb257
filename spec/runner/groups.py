"""The groups and their operations: the keys that each knows, and how an expectation is read off a driver's report.

A driver only calls the library and reports what it gave, with `errorCode` if the call failed. Both drivers are
judged here, in the same way.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import exact
from exact import Object

View = Callable[[Any], Any]  # reads a value off a report, or off a part of one


class Vector(NamedTuple):
    """A vector or, with a `fault`, something that fails without being run."""

    id: str
    group: str = ""
    input: Any = None  # both are objects if there is no fault
    expect: Any = None
    fault: str = ""


class Operation(NamedTuple):
    name: str  # as the drivers know it
    inputs: str
    views: dict[str, View]  # for each key of `expect`, its value in a report
    prepare: Callable[[Object], Object] = dict  # spells an input out, so that the drivers need no defaults
    # Checks what holds for every vector, whatever it expects.
    broken_rules: Callable[[Object, Object], Iterable[str]] = lambda given, seen: ()


def key(name: str) -> View:
    return lambda seen: seen[name]


def each(name: str, field: str) -> View:
    return lambda seen: [item[field] for item in seen[name]]


def traced(kind: str, view: View = lambda value: value) -> View:
    return lambda seen: [view(step["value"]) for step in seen["trace"] if step["kind"] == kind]


def succeeded(seen: Object) -> bool:
    return "errorCode" not in seen


COMMON_VIEWS: dict[str, View] = {
    "ok": succeeded,
    "error": lambda seen: not succeeded(seen),
    "errorCode": lambda s: s.get("errorCode", ""),
}


def with_defaults(**defaults: object) -> Callable[[Object], Object]:
    return lambda given: defaults | {name: value for name, value in given.items() if value is not None}


# The agent loop

TOOL_ANSWERS = ("result", "error", "fail")


def prepare_run(given: Object) -> Object:
    limits = {name: given[name] for name in ("maxSteps", "maxTokens") if given.get(name) is not None}
    tools = [
        {"spec": {name: value for name, value in tool.items() if name not in TOOL_ANSWERS}}
        | {name: tool[name] for name in TOOL_ANSWERS if name in tool}
        for tool in given.get("tools") or ()
    ]
    prepared = with_defaults(prompt="", session={}, options={}, runs=1, memories=[], failOn="")(given)
    scripts = [given.get("script") or [], *given.get("fallbackScripts", ())]
    config = limits | given.get("config", {})
    if pii := config.get("pii"):
        config["pii"] = {"dialect": "contract"} | ({} if pii is True else pii)
    return prepared | {"config": config, "tools": tools, "scripts": scripts}


def broken_run_rules(given: Object, seen: Object) -> Iterator[str]:
    if not exact.same(seen["sessionBefore"], seen["sessionAfter"]):
        yield "the run changed the caller's session"
    if "result" not in seen or given.get("runs", 1) != 1:
        return
    run_id, wanted = seen["result"]["runId"], given.get("options", {}).get("runId")
    if not re.fullmatch(re.escape(wanted) if wanted else r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", run_id):
        yield f"the run's id is {run_id!r}"
    if set(traced("event", lambda e: (e["runId"], e["sessionId"]))(seen)) - {(run_id, seen["sessionBefore"]["id"])}:
        yield "an event names another run or session"


def label(step: Object) -> str:
    kind, value = step["kind"], step["value"]
    if kind == "event":
        return str(value["type"])
    if kind == "policy":
        return f"policy {value['type']}"
    return f"{kind} {value['name']}" if kind in ("tool", "approver") else str(kind)


def result(name: str) -> View:
    return lambda seen: seen["result"][name]


def repair_view(repair: Object) -> Object:
    return {"output": repair["output"], "errorPaths": each("errors", "path")(repair), "attempt": repair["attempt"]}


RUN_VIEWS: dict[str, View] = {
    "output": result("output"),
    "steps": result("steps"),
    "usage": result("usage"),
    "runId": result("runId"),
    "failure": lambda seen: re.findall('planned failure "(.*?)"', seen["result"]["error"]["message"])[0],
    "events": traced("event", key("type")),
    "eventData": traced("event", lambda event: sorted(event.get("data", ()))),
    "toolInvocations": lambda seen: len(traced("tool")(seen)),
    "invoked": traced("tool"),
    "actions": lambda seen: [action for action in traced("policy")(seen) if action["type"] == "tool.invoke"],
    "requests": traced("model", key("messages")),
    "lastRequest": lambda seen: traced("model", key("messages"))(seen)[-1],
    "advertised": traced("model", lambda request: [tool["name"] for tool in request.get("tools", ())]),
    "temperatures": traced("model", lambda request: request.get("temperature", "unset")),
    "repairs": traced("repairer", repair_view),
    "trace": lambda seen: [*map(label, seen["trace"])],
    "history": lambda seen: seen["session"].get("messages", []),
    "memory": lambda seen: [{name: record[name] for name in ("frame", "content")} for record in seen["memory"]],
}
RUN_INPUTS = (
    "prompt request script fallbackScripts tools maxSteps maxTokens config options session runs memories policy "
    "approvals repairs failOn"
)

# The other operations


def broken_call_rules(given: Object, seen: Object) -> list[str]:
    calls = seen.get("calls") or filter(None, [seen.get("call")])
    return [f"a call's id is {call['id']!r}" for call in calls if not re.fullmatch("tc-[0-9a-f]{16}", call["id"])]


def broken_memory_rules(given: Object, seen: Object) -> list[str]:
    return ["a record lacks its id or time" for r in seen.get("records", ()) if not (r["id"] and r["createdAt"])]


def without_id(call: Object) -> Object:
    return {name: value for name, value in call.items() if name != "id"}


def prepare_schema(given: Object) -> Object:
    """The vectors choose the contract's dialect; a null dialect leaves the choice to the library."""
    return {"maxRepairs": 0, "dialect": "contract", **given}


def prepare_envelope(given: Object) -> Object:
    envelope = given["raw"] if "raw" in given else exact.dumps({"type": given["type"], "data": given["value"]})
    return {"registered": given.get("registered") or [], "envelope": envelope}


def prepare_manifest(given: Object) -> Object:
    return {"text": given["raw"] if "raw" in given else exact.dumps(given["manifest"]), "trust": given.get("trust")}


def prepare_compact(given: Object) -> Object:
    budget = with_defaults(maxTokens=0, keepRecent=0)(given.get("budget") or {})
    return {"messages": given.get("messages") or [], **budget}


def manifest_is_valid(seen: Object) -> bool:
    return {None: True, "PLUGIN_INVALID_MANIFEST": False}[seen.get("errorCode")]


VALUE, TEXT, OUTPUT = ({name: key(name)} for name in ("value", "text", "output"))
REGISTERED = with_defaults(registered=[], value=None)
CONTENT = with_defaults(content="")
CALL_VIEWS: dict[str, View] = {
    "nil": lambda seen: seen["call"] is None,
    "name": lambda seen: seen["call"]["name"],
    "input": lambda seen: seen["call"]["input"],
    "call": lambda seen: without_id(seen["call"]),
}

# For each group, its operations by the input's "operation" (for events, its "sink").
GROUPS: dict[str, dict[str | None, Operation]] = {
    "agent-loop": {None: Operation("run", RUN_INPUTS, RUN_VIEWS, prepare_run, broken_run_rules)},
    "checkpoint": {
        "marshal": Operation("marshal", "registered type value", {"envelope": key("envelope")}, REGISTERED),
        "unmarshal": Operation("unmarshal", "registered type value raw", VALUE, prepare_envelope),
        "roundtrip": Operation("roundtrip", "registered type value", VALUE, REGISTERED),
    },
    "context": {
        "estimate": Operation("estimate", "messages", {"tokens": key("tokens")}, with_defaults(messages=[])),
        "compact": Operation(
            "compact", "messages budget", {"tokens": key("tokens"), "messages": key("messages")}, prepare_compact
        ),
    },
    "event": {
        "filter": Operation(
            "filter", "events predicateTypes", {"delivered": each("events", "type")}, with_defaults(events=[])
        ),
        "multi": Operation(
            "multi",
            "events sinkCount failingSink",
            {"perSink": lambda seen: [[event["type"] for event in events] for events in seen["sinks"]]},
            with_defaults(events=[], sinkCount=0, failingSink=-1),
        ),
    },
    "jsonschema": {
        None: Operation(
            "validate",
            "schema data dialect",
            {"valid": lambda seen: not seen["errors"], "errorPaths": each("errors", "path")},
            prepare_schema,
        )
    },
    "memory": {
        None: Operation(
            "search",
            "puts session query limit",
            {f"{field}s": each("records", field) for field in ("id", "content", "frame")},
            with_defaults(puts=[], query="", limit=0),
            broken_memory_rules,
        )
    },
    "middleware": {
        "pii": Operation("redact-text", "text", TEXT),
        "pii-value": Operation("redact-value", "value", VALUE),
        "structured": Operation("structured", "schema output maxRepairs repairOutput dialect", OUTPUT, prepare_schema),
        "call-limit": Operation(
            "call-limit",
            "modelLimit toolLimit calls",
            {"outcomes": key("outcomes")},
            with_defaults(modelLimit=0, toolLimit=0, calls=[]),
        ),
        "tool-selection": Operation(
            "select",
            "selected tools requested",
            {"advertised": key("advertised"), "reject": key("reject")},
            with_defaults(selected=None, tools=[], requested=""),
        ),
        "fallback": Operation(
            "fallback",
            "primaryContent fallbackContent",
            OUTPUT,
            lambda given: {"answers": [given.get("primaryContent"), given.get("fallbackContent")]},
        ),
    },
    "plugin": {
        None: Operation(
            "manifest",
            "manifest raw trust",
            {"valid": manifest_is_valid, "id": lambda s: s["manifest"]["id"], "kind": lambda s: s["manifest"]["kind"]},
            prepare_manifest,
        )
    },
    "policy": {
        None: Operation(
            "grants",
            "grants makeDirs makeLinks target need textOnly",
            {"allowed": key("allowed"), "reason": key("reason")},
            with_defaults(grants=[], textOnly=False),
        )
    },
    "stream": {None: Operation("kinds", "", {"kinds": key("kinds")})},
    "toolcall": {
        "parse": Operation("parse", "content", CALL_VIEWS, CONTENT, broken_call_rules),
        "parse-all": Operation(
            "parse-all", "content", {"calls": lambda s: [*map(without_id, s["calls"])]}, CONTENT, broken_call_rules
        ),
        "strip": Operation("strip", "content", TEXT, CONTENT),
    },
}


def operation_of(vector: Vector) -> Operation:
    """Give a vector's operation, or raise ValueError for anything in it that would go unread."""
    selector = "sink" if vector.group == "event" else "operation"
    named = vector.input.get(selector)
    operation = GROUPS[vector.group].get(named) if isinstance(named, str | None) else None
    if operation is None:
        raise ValueError(f"unknown operation {named!r}")
    if unknown := vector.input.keys() - {selector, *operation.inputs.split()}:
        raise ValueError(f"unknown input key {min(unknown)!r}")
    if unknown := vector.expect.keys() - operation.views.keys() - COMMON_VIEWS.keys():
        raise ValueError(f"unknown expectation key {min(unknown)!r}")
    if not vector.expect:
        raise ValueError("the vector expects nothing")
    return operation


def as_meant(name: str, expected: Any, got: object) -> object:
    """Read an expectation as the contract does: a null list is an empty one, and paths are in no order."""
    if name == "value" or not isinstance(got, list):
        return expected
    if name == "perSink" and expected:
        return [events or [] for events in expected]
    if name == "errorPaths" and sorted(expected or ()) == sorted(got):
        return got
    return [] if expected is None else expected


def differences(operation: Operation, vector: Vector, seen: Object) -> Iterator[str]:
    """Give the ways in which a driver's report is not what the vector expects."""
    if not succeeded(seen) and not (vector.expect.keys() & COMMON_VIEWS or vector.group == "plugin"):
        yield f"it failed with {seen['errorCode']}"
        return
    yield from operation.broken_rules(vector.input, seen)
    for name, expected in vector.expect.items():
        try:
            got = (COMMON_VIEWS | operation.views)[name](seen)
        except (LookupError, TypeError):
            yield f"there is no {name}" + ("" if succeeded(seen) else f", but {seen['errorCode']}")
            continue
        if not exact.same(as_meant(name, expected, got), got):
            yield f"{name} is {exact.dumps(got)}, not {exact.dumps(expected)}"
