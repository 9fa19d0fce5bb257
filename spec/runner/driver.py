"""Performs one operation through the Python package, and reports as driver.c does."""

import json
from collections.abc import Callable
from functools import partial
from typing import Any, NoReturn

import exact
from exact import Object

import praxo

Performer = Callable[[Object, Object], None]  # takes an input, and fills a report


def perform(operation: str, given: Object) -> Object:
    seen: Object = {}
    try:
        OPERATIONS[operation](given, seen)
    except praxo.Error as error:
        seen["errorCode"] = error.code
    return seen


def fail(*_: object) -> NoReturn:
    raise RuntimeError("the vector asks for a failure")


def outcome(check: Callable[[], object], success: str) -> str:
    try:
        check()
    except praxo.Error as error:
        return error.code
    return success


class Host:
    """The functions of an agent. Each notes its call in the trace, and answers as the vector says."""

    def __init__(self, given: Object, trace: list[Object]) -> None:
        self.given, self.trace = given, trace

    def note(self, kind: str, value: object) -> int:
        """Note a call, and give how many of its kind came before it."""
        self.trace.append({"kind": kind, "value": value})
        return [step["kind"] for step in self.trace].count(kind) - 1

    def model(self, script: list[Object], request: praxo.Request) -> Object:
        self.note("model", request.to_dict())
        turn = script[request.step - 1]
        if "fail" in turn:
            raise RuntimeError(f"planned failure {json.dumps(turn['fail'])}")
        return turn

    def tool(self, tool: Object) -> Any:
        def invoke(**arguments: Any) -> Any:
            self.note("tool", {"name": tool["spec"]["name"], "arguments": arguments})
            if "error" in tool:
                raise praxo.ToolError(tool["error"])
            return fail() if "fail" in tool else tool.get("result", arguments)

        return praxo.tool(invoke, **tool["spec"])

    def policy(self, action: praxo.Action) -> Any:
        asked = {
            "type": action.type,
            "name": action.name,
            "arguments": action.arguments,
            "sessionId": action.session.id,
        }
        turn, answers = self.note("policy", asked), self.given["policy"]
        answer = answers[turn] if turn < len(answers) else "allow"
        return fail() if answer == "fail" else answer

    def approver(self, pending: praxo.Pending) -> Any:
        return self.given["approvals"][self.note("approver", {"name": pending.name, "arguments": pending.arguments})]

    def repairer(self, output: str, errors: object, attempt: int) -> Any:
        return self.given["repairs"][self.note("repairer", {"output": output, "errors": errors, "attempt": attempt})]

    def sink(self, event: praxo.Event) -> None:
        self.note("event", event)
        if event.type == self.given["failOn"]:
            fail()

    def agent(self) -> praxo.Agent:
        first, *fallbacks = (partial(self.model, script) for script in self.given["scripts"])
        more: Object = {"fallbacks": fallbacks} if fallbacks else {}
        for name, key in (("policy", "policy"), ("approver", "approvals"), ("repairer", "repairs")):
            if key in self.given:
                more[name] = getattr(self, name)
        tools = [*map(self.tool, self.given["tools"])]
        return praxo.Agent.from_config(self.given["config"], model=first, tools=tools, sink=self.sink, **more)


def run(given: Object, seen: Object) -> None:
    given = json.loads(exact.dumps(given))  # an agent writes a Decimal as a string
    session = praxo.Session.from_json(json.dumps(given["session"]))
    seen.update(trace=[], sessionBefore=json.loads(session.to_json()))
    seen["sessionAfter"] = seen["sessionBefore"]
    with Host(given, seen["trace"]).agent() as agent:
        memory = praxo.Memory.of(agent) if given["config"].get("memory") else None
        for record in given["memories"]:
            if memory is None:
                raise ValueError("memories need a config with memory")
            put(memory, session.id, record)
        result = None
        try:
            if "request" in given:
                seen["response"] = agent.generate(**given["request"])
            else:
                for _ in range(given["runs"]):
                    result = agent.run(given["prompt"], session, **given["options"])
        except praxo.Error as error:
            seen["errorCode"], result = error.code, error.result
        if result is not None:
            seen.update(result=result.to_dict(), session=json.loads(result.session.to_json()))
        if memory is not None:
            with memory:
                seen["memory"] = memory.search(session.id)
    seen["sessionAfter"] = json.loads(session.to_json())


def put(memory: praxo.Memory, session_id: str, record: Object) -> None:
    named = {"created_at" if name == "createdAt" else name: value for name, value in record.items()}
    memory.put(session_id, **named)


def search(given: Object, seen: Object) -> None:
    memory = praxo.Memory()
    for item in given["puts"]:
        put(memory, item["session"], item["record"])
    seen["records"] = memory.search(given["session"], given["query"], given["limit"])


def marshal(given: Object, seen: Object) -> None:
    seen["envelope"] = exact.loads(praxo.Allowlist(*given["registered"]).marshal(given["type"], given["value"]))


def unmarshal(given: Object, seen: Object) -> None:
    seen["value"] = praxo.Allowlist(*given["registered"]).unmarshal(given["envelope"])


def roundtrip(given: Object, seen: Object) -> None:
    allowlist = praxo.Allowlist(*given["registered"])
    seen["value"] = allowlist.unmarshal(allowlist.marshal(given["type"], given["value"]))


def compact(given: Object, seen: Object) -> None:
    seen["messages"] = praxo.compact(given["messages"], given["maxTokens"], given["keepRecent"])
    seen["tokens"] = praxo.estimate_tokens(seen["messages"])


def emit_all(sink: praxo.FilterSink | praxo.MultiSink, given: Object) -> None:
    for name in given["events"]:
        sink.emit({"type": name, "sessionId": "s"})


def filter_events(given: Object, seen: Object) -> None:
    recording = praxo.RecordingSink()
    emit_all(praxo.FilterSink(recording, given.get("predicateTypes")), given)
    seen["events"] = recording.events


def multi(given: Object, seen: Object) -> None:
    recordings = [praxo.RecordingSink() for _ in range(given["sinkCount"])]
    targets = [fail if index == given["failingSink"] else sink for index, sink in enumerate(recordings)]
    try:
        emit_all(praxo.MultiSink(*targets), given)
    finally:
        seen["sinks"] = [sink.events for sink in recordings]


def dialect(given: Object) -> Object:
    return {} if given["dialect"] is None else {"dialect": given["dialect"]}


def structured(given: Object, seen: Object) -> None:
    repair = (lambda *_: given["repairOutput"]) if "repairOutput" in given else None
    seen["output"] = praxo.Schema(given["schema"], **dialect(given)).apply(given["output"], repair, given["maxRepairs"])


def call_limit(given: Object, seen: Object) -> None:
    limit = praxo.CallLimit(given["modelLimit"], given["toolLimit"])
    seen["outcomes"] = [outcome({"model": limit.model, "tool": limit.tool}[kind], "ok") for kind in given["calls"]]


def select(given: Object, seen: Object) -> None:
    seen["advertised"] = praxo.select_tools(given["selected"], given["tools"])
    seen["reject"] = outcome(partial(praxo.check_selected, given["selected"], given["requested"]), "")


def fallback(given: Object, seen: Object) -> None:
    seen["output"] = praxo.fallback(*(fail if text is None else partial(str, text) for text in given["answers"]))


def grants(given: Object, seen: Object) -> None:
    seen.update(praxo.Grants(given["grants"], text_only=given["textOnly"]).check(given["target"], given["need"]))


def gives(name: str, compute: Callable[[Object], object]) -> Performer:
    """Make an operation that reports one value."""
    return lambda given, seen: seen.update({name: compute(given)})


OPERATIONS: dict[str, Performer] = {
    "run": run,
    "marshal": marshal,
    "unmarshal": unmarshal,
    "roundtrip": roundtrip,
    "estimate": gives("tokens", lambda given: praxo.estimate_tokens(given["messages"])),
    "compact": compact,
    "filter": filter_events,
    "multi": multi,
    "validate": gives("errors", lambda given: praxo.validate(given["schema"], given["data"], **dialect(given))),
    "search": search,
    "redact-text": gives("text", lambda given: praxo.redact(given["text"], dialect="contract")),
    "redact-value": gives("value", lambda given: praxo.redact_value(given["value"], dialect="contract")),
    "structured": structured,
    "call-limit": call_limit,
    "select": select,
    "fallback": fallback,
    "manifest": gives("manifest", lambda given: praxo.parse_manifest(given["text"], given["trust"] or "unsigned")),
    "grants": grants,
    "kinds": gives("kinds", lambda given: praxo.stream_kinds()),
    "parse": gives("call", lambda given: praxo.parse_tool_call(given["content"])),
    "parse-all": gives("calls", lambda given: praxo.parse_tool_calls(given["content"])),
    "strip": gives("text", lambda given: praxo.strip_tool_calls(given["content"])),
}
