"""The installed praxo-bridge, as a shell would call it."""

import json
import os
import subprocess
import unittest

import praxo
import support

MANIFEST = {
    "schemaVersion": 1,
    "id": "org.acme.search",
    "version": "1.0.0",
    "kind": "tool.provider.v1",
    "protocol": "jsonrpc-2",
    "entrypoint": {"type": "wasm", "module": "search.wasm"},
    "isolation": "wasm",
    "capabilities": [],
    "permissions": {},
    "limits": {},
    "health": {},
}


def start(command, **streams):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **streams}
    return subprocess.run([support.prefix() / "bin/praxo-bridge", *command.split()], timeout=60, **streams)


class BridgeTest(unittest.TestCase):
    def ask(self, command, request):
        done = start(command, input=json.dumps(request).encode())
        self.assertEqual((done.returncode, done.stderr, done.stdout.count(b"\n")), (0, b"", 1))
        return json.loads(done.stdout)

    def assertFails(self, done, status, code):
        error = json.loads(done.stdout)["error"]
        self.assertEqual((done.returncode, error["code"], sorted(error)), (status, code, ["code", "message"]))
        self.assertIn(code.encode(), done.stderr)

    def test_version(self):
        contract = (support.ROOT / "spec/SPEC_VERSION").read_text().strip()
        self.assertEqual(self.ask("version", {}), {"sdkVersion": praxo.__version__, "specVersion": contract})

    def test_tool_calls(self):
        content = 'a\0<tool_call name="find">{\n"n": 18446744073709551617}</tool_call>b'
        call = {"name": "find", "input": {"n": 2**64 + 1}}
        self.assertEqual(self.ask("toolcall parse", {"content": content}), {"call": call})
        self.assertEqual(self.ask("toolcall parse", {"content": "prose"}), {"call": None})
        self.assertEqual(self.ask("toolcall strip", {"content": content}), {"text": "a\0b"})

    def test_schemas_are_in_the_contracts_dialect(self):
        schema = {"type": "object", "required": ["a"], "properties": {"n": {"minimum": 0}}}
        for data, paths in [({"a": 1, "n": -5}, []), ({}, ["$.a"]), (None, ["$"])]:
            answer = self.ask("jsonschema validate", {"schema": schema, "data": data})
            self.assertEqual(answer, {"valid": not paths, "errorPaths": paths})

    def test_manifests(self):
        text = json.dumps(MANIFEST)
        for request in [{"manifest": MANIFEST}, {"raw": text}, {"raw": "", "manifest": MANIFEST}]:
            answer = self.ask("plugin validate", request)
            self.assertEqual(answer, {"valid": True, "id": "org.acme.search", "kind": "tool.provider.v1"})
        answer = self.ask("plugin validate", {"manifest": MANIFEST | {"protocol": "grpc"}})
        self.assertEqual((answer["valid"], "protocol" in answer["error"]), (False, True))
        self.assertIs(self.ask("plugin validate", {"raw": text + "{}"})["valid"], False)

    def test_wrong_usage(self):
        for command in ["", "toolcall", "toolcall run", "version now"]:
            with self.subTest(command):
                self.assertFails(start(command, input=b"{}"), 2, "BRIDGE_USAGE")
        self.assertIn(b"jsonschema validate", start("--help").stdout)

    def test_bad_requests(self):
        for request in [b"", b"[]", b"{", b"{}", b'{"content":1}', b'{"content":"\xff"}', b'{"content":""} {}']:
            for command in ["toolcall parse", "toolcall strip", "jsonschema validate", "plugin validate"]:
                with self.subTest(command, request=request):
                    self.assertFails(start(command, input=request), 1, "BRIDGE_JSON")

    def test_a_contract_error(self):
        done = start("jsonschema validate", input=b'{"schema":{"pattern":"(?=a)"},"data":"a"}')
        self.assertFails(done, 1, "SCHEMA_PATTERN_UNSUPPORTED")

    def test_input_that_cannot_be_read(self):
        directory = os.open(support.folder(self), os.O_RDONLY)
        self.addCleanup(os.close, directory)
        self.assertFails(start("toolcall parse", stdin=directory), 1, "BRIDGE_IO")

    def test_output_that_cannot_be_written(self):
        with open(__file__, "rb") as read_only:
            done = start("version", stdout=read_only)
        self.assertEqual((done.returncode, b"BRIDGE_IO" in done.stderr), (1, True))

    def test_the_published_vectors(self):
        ran = 0
        for group in ["toolcall", "jsonschema", "plugin"]:
            for vector in json.loads(support.shared(f"contract/vectors/{group}.json").read_bytes())["vectors"]:
                with self.subTest(vector["id"]):
                    answer = self.ask(f"{group} {vector['input'].pop('operation', 'validate')}", vector["input"])
                    if "call" in answer:
                        answer = answer["call"] or {"nil": True}
                    self.assertEqual({key: answer.get(key) for key in vector["expect"]}, vector["expect"])
                    ran += 1
        self.assertEqual(ran, 24)

    def test_it_links_no_adapter(self):
        packages = support.run(support.program("go"), "list", "-deps", "./cmd/praxo-bridge", cwd=support.ROOT).split()
        self.assertEqual([name for name in packages if "/adapters/" in name or name in ("net", "database/sql")], [])
