"""The vector runner fails where the contract says that it must."""

import json
import subprocess
import sys
import unittest

import support

SPEC = support.ROOT / "spec"


def one_of_each_group():
    files = {path.stem: json.loads(path.read_bytes()) for path in (SPEC / "vectors").glob("*.json")}
    return {group: file | {"vectors": file["vectors"][-1:]} for group, file in files.items()}


def vector(name, given, expect):
    return {"id": name, "input": given, "expect": expect}


class RunnerTest(unittest.TestCase):
    def run_on(self, files):
        """Give the runner's exit status, its last line, and the detail of each failure by id."""
        support.prefix()
        folder = support.folder(self)
        for name, file in files.items():
            (folder / f"{name}.json").write_text(file if isinstance(file, str) else json.dumps(file))
        done = subprocess.run([sys.executable, SPEC / "runner/run.py", folder], capture_output=True, text=True)
        self.assertEqual(done.stderr, "")
        *lines, summary = done.stdout.splitlines()
        return done.returncode, summary, dict(line[5:].split(": ", 1) for line in lines if line.startswith("FAIL "))

    def assertDetails(self, failures, wanted):
        self.assertEqual(failures.keys(), wanted.keys())
        for name, part in wanted.items():
            self.assertIn(part, failures[name])

    def test_a_sound_folder_passes(self):
        self.assertEqual(self.run_on(one_of_each_group()), (0, "11 passed, 0 failed", {}))

    def test_an_empty_folder_fails(self):
        self.assertEqual(self.run_on({})[:2], (1, "0 passed, 11 failed"))

    def test_faults_of_groups(self):
        files = one_of_each_group()
        del files["memory"]
        files["event"]["vectors"] = []
        files["stream"]["specVersion"] = "0.1.0"
        files["weather"] = files["plugin"] | {"group": "weather", "vectors": [vector("weather.rain", {}, {"ok": True})]}
        files["broken"] = "{"
        files["deep"] = "[" * 100_000
        status, summary, failures = self.run_on(files)
        self.assertEqual((status, summary), (1, "8 passed, 6 failed"))
        wanted = {
            "memory.json": "missing",
            "event.json": "empty",
            "stream.kinds-in-order": "version mismatch",
            "weather.rain": "unknown group",
            "broken.json": "no file of vectors",
            "deep.json": "no file of vectors",
        }
        self.assertDetails(failures, wanted)

    def test_faults_of_vectors(self):
        files = one_of_each_group()
        strip = {"operation": "strip", "content": "a"}
        files["toolcall"]["vectors"] += [
            vector("operation", strip | {"operation": "sing"}, {"text": "a"}),
            vector("expectation", strip, {"text": "a", "tokens": 1}),
            vector("input", strip | {"contents": "a"}, {"text": "a"}),
            vector("nothing", strip, {}),
            vector("stream.kinds-in-order", strip, {"text": "a"}),
            {"id": "shapeless"},
        ]
        files["policy"]["vectors"] += [
            vector("climbs", {"makeDirs": ["../out"], "target": "a", "need": "read"}, {"allowed": False})
        ]
        status, summary, failures = self.run_on(files)
        self.assertEqual((status, summary), (1, "11 passed, 7 failed"))
        wanted = {
            "operation": "unknown operation 'sing'",
            "expectation": "unknown expectation key 'tokens'",
            "input": "unknown input key 'contents'",
            "nothing": "expects nothing",
            "stream.kinds-in-order": "repeated id",
            "shapeless": "needs an id, an input and an expectation",
            "climbs": "outside the vector's directory",
        }
        self.assertDetails(failures, wanted)

    def test_near_misses_fail(self):
        files = one_of_each_group()
        stored = {"operation": "roundtrip", "registered": ["t"], "type": "t"}
        files["checkpoint"]["vectors"] += [
            vector("true is not 1", stored | {"value": True}, {"value": 1}),
            vector("null is no value's list", stored | {"value": []}, {"value": None}),
            vector("no error", stored | {"value": 1}, {"errorCode": "CHECKPOINT_ERROR"}),
        ]
        files["agent-loop"]["vectors"] += [vector("an error", {"script": [{"fail": True}]}, {"toolInvocations": 0})]
        files["stream"]["vectors"] += [vector("null is empty", {}, {"kinds": None})]
        wanted = {
            "true is not 1": "C: value is true, not 1; Python: value is true, not 1",
            "null is no value's list": "value is [], not null",
            "no error": 'errorCode is "", not "CHECKPOINT_ERROR"',
            "an error": "failed with MODEL_ERROR",
            "null is empty": "not null",
        }
        self.assertDetails(self.run_on(files)[2], wanted)

    def test_every_expectation_is_compared_both_ways(self):
        files, wanted = {}, {}
        for path in (SPEC / "vectors").glob("*.json"):
            file = json.loads(path.read_bytes())
            by_key = {key: each for each in file["vectors"] for key in each["expect"]}
            wrong = {f"{path.stem}/{key}": (key, each) for key, each in by_key.items()}
            vectors = [vector(name, each["input"], each["expect"] | {key: "?"}) for name, (key, each) in wrong.items()]
            files[path.stem] = file | {"vectors": vectors}
            wanted |= {name: key for name, (key, _) in wrong.items()}
        status, summary, failures = self.run_on(files)
        self.assertEqual((status, summary), (1, f"0 passed, {len(wanted)} failed"))
        for name, key in wanted.items():
            self.assertRegex(failures[name], f"C: {key} is .*Python: {key} is ")
