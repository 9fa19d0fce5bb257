"""A million levels of nesting in every JSON input of the C interface. The installed headers give the list."""

import ctypes
import json
import re
import subprocess
from ctypes import byref, c_char_p, c_int64, c_void_p

import capped

import support

DEEP = (capped.DEEP_ARRAY.encode(), capped.DEEP_OBJECT.encode(), b"[" * capped.MILLION)
CAUSE = "nest|deeper"
# Parameters that take JSON, and do not say so by their names.
UNNAMED = {
    "praxo_json_equal": ("a", "b"),
    "praxo_plugin_validate": ("text",),
    "praxo_structured_extract": ("text",),
    "praxo_structured_apply": ("text",),
}
# The contract, or the header, gives these a code of their own for any bad text.
CODES = {
    "praxo_checkpoint_marshal": "CHECKPOINT_ERROR",
    "praxo_checkpoint_unmarshal": "CHECKPOINT_ERROR",
    "praxo_plugin_validate": "PLUGIN_INVALID_MANIFEST",
}
# A sound value for each text parameter that is not under test and cannot be NULL.
SOUND = {
    "a": b"1",
    "b": b"1",
    "content": b"x",
    "name": b"x",
    "pointer": b"/0/a",
    "prompt": b"x",
    "request_json": b'{"messages":[{"role":"user","content":"x"}]}',
    "run_id": b"run",
    "schema_json": b"{}",
    "session_id": b"session",
    "tools_json": b"[]",
    "type": b"state",
    "decisions_json": b"{}",
}


def prototypes():
    """Give each function's parameters as (type, name)."""
    text = "".join(path.read_text() for path in (support.prefix() / "include").glob("praxo*.h"))
    found = re.findall(r"^praxo_status (praxo_\w+)\(([^)]*)\)", text, re.MULTILINE)
    return {name: re.findall(r"\s*([^,]*?)\s*(\w+)\s*(?:,|$)", parameters) for name, parameters in found}


class Case(capped.Case):
    def setUp(self):
        self.lib = ctypes.CDLL(support.var("PRAXO_LIBRARY"))
        self.lib.praxo_error_code.restype = self.lib.praxo_error_message.restype = c_char_p

    def make(self, function, *arguments):
        handle, error = c_void_p(), c_void_p()
        self.assertEqual(getattr(self.lib, function)(*arguments, byref(handle), byref(error)), 0, self.read(error))
        return handle

    def read(self, error):
        return self.lib.praxo_error_code(error).decode(), self.lib.praxo_error_message(error).decode()

    def assertRefused(self, error, code):
        found, message = self.read(error)
        self.assertRegex(message, CAUSE)
        self.assertEqual(found, code, message)
        self.assertLess(len(message), 10_000, "the message repeats the input")


class ParameterTest(Case):
    def handles(self):
        store = f"sqlite:{support.folder(self)}/runs.db"
        agent = self.make("praxo_agent_new", json.dumps({"model": capped.calling(), "store": store}).encode())
        allowlist = self.make("praxo_allowlist_new")
        self.lib.praxo_allowlist_register(allowlist, SOUND["type"], None)
        return {
            "agent": agent,
            "child": self.make("praxo_agent_new", b"{}"),
            "allowlist": allowlist,
            "memory": self.make("praxo_memory_new", 0),
            "schema": self.make("praxo_schema_new", b"{}", None, None),
            "sink": self.make("praxo_sink_new_recording"),
            "target": self.make("praxo_sink_new_recording"),
            "store": self.make("praxo_agent_store", agent),
        }

    def arguments(self, parameters, given, error):
        """Fill a call's parameters: with what is given by name, else with a place for an output, else with 0."""
        last_text = b""
        for kind, name in parameters:
            if name == "error":
                yield byref(error)
            elif kind == "const char *":
                yield (last_text := given.get(name))
            elif kind == "size_t":
                yield c_int64(len(last_text or b""))
            elif kind.endswith("**") or re.fullmatch(r"(int|int64_t|double|size_t) \*", kind):
                yield byref(c_void_p())
            else:
                yield given.get(name, c_void_p())

    def test_every_parameter(self):
        sound, tried = SOUND | self.handles(), set()
        for function, parameters in prototypes().items():
            inputs = [name for kind, name in parameters if kind == "const char *" and name.endswith("json")]
            if function.startswith("praxo_reply_"):
                continue  # ReplyTest
            for name in (*inputs, *UNNAMED.get(function, ())):
                tried.add(function)
                for text in DEEP:
                    with self.subTest(function=function, parameter=name, text=text[:5] + text[-5:]):
                        error = c_void_p()
                        status = getattr(self.lib, function)(*self.arguments(parameters, sound | {name: text}, error))
                        self.assertNotEqual(status, 0)
                        if parameters[-1][1] == "error":
                            self.assertRefused(error, CODES.get(function, "JSON_CAPACITY"))
        self.assertLessEqual({"praxo_agent_new", "praxo_json_int", "praxo_store_decide", *UNNAMED, *CODES}, tried)


class ReplyTest(Case):
    def test_the_callbacks_that_answer_in_json(self):
        @ctypes.CFUNCTYPE(ctypes.c_int, c_void_p, c_void_p, c_void_p)
        def deep(user, request, reply):
            return self.lib.praxo_reply_json(c_void_p(reply), DEEP[1])

        guarded = b'{"name":"f","requiresApproval":true}'
        registrations = {
            "MODEL_ERROR": [("set_model",)],
            "TOOL_ERROR": [("add_tool", b'{"name":"f"}')],
            "AGENT_INTERRUPT_DECISION_INVALID": [("add_tool", guarded), ("set_approver",)],
        }
        for code, functions in registrations.items():
            with self.subTest(code):
                agent = self.make("praxo_agent_new", json.dumps({"model": capped.calling(("f", {}))}).encode())
                for name, *spec in functions:
                    self.assertEqual(getattr(self.lib, f"praxo_agent_{name}")(agent, *spec, deep, None, None, None), 0)
                error = c_void_p()
                self.lib.praxo_agent_run(agent, None, b"x", None, byref(c_void_p()), byref(error))
                self.assertRefused(error, code)


class OtherInputTest(Case):
    def test_the_drop_in_parser(self):
        self.lib.px_parse.restype = c_void_p
        arena = (c_void_p * 16)()  # room for a PxArena
        self.lib.px_arena_init(arena)
        self.assertIsNotNone(self.lib.px_parse(arena, b"[" * 10_000 + b"]" * 10_000))
        for text in (b"[" * 10_001 + b"]" * 10_001, *DEEP):
            self.assertIsNone(self.lib.px_parse(arena, text))

    def test_the_commands_config_file(self):
        config = support.folder(self) / "agent.json"
        for text in (*DEEP, b"[" * 100_000 + b"]" * 100_000):
            config.write_bytes(text)
            done = subprocess.run([support.prefix() / "bin/praxo", "check", config], capture_output=True, text=True)
            self.assertEqual(done.returncode, 2)
            self.assertRegex(done.stderr, f"opening brackets|{CAUSE}")
