"""The installed Objective-C layer, on clang and GNUstep's Foundation."""

import re
import shlex
import sys
import tempfile
import unittest
from pathlib import Path

import support

sys.path.insert(0, str(support.ROOT / "spec/runner"))

import exact
import folder as vector_folder
import groups

HERE = Path(__file__).resolve().parent
EXAMPLE = support.ROOT / "examples/objc/orders.m"
EXPECTED = """find 7 for [REDACTED:email]
  calls find
  status: shipped, says [REDACTED:email]
cancel 7
  failed: TOOL_NOT_FOUND
find 8
  calls find
  failed: NO_SUCH_ORDER
"""

# What the Objective-C Core's interface has no way to give or to show.
ABSENT_INPUTS = {"policy", "approvals", "repairs", "failOn", "options", "runs", "memories", "request"}
ABSENT_INPUTS |= {"fallbackScripts", "failingSink", "dialect", "trust", "makeLinks"}
ABSENT_VIEWS = {"history", "memory", "failure", "calls", "frames"}
TURN = {"content", "toolCalls", "inputTokens", "outputTokens"}


def fits(vector):
    """Whether the vector asks only what that interface can say."""
    given, expect = vector.input, vector.expect
    if given.keys() & ABSENT_INPUTS or expect.keys() & ABSENT_VIEWS:
        return False
    if vector.group == "agent-loop":
        return (
            given.get("config", {}).keys() <= {"systemPrompt", "maxSteps", "maxTokens"}
            and all(tool.keys() <= {"name", "description", "result", "fail"} for tool in given.get("tools", ()))
            and all(turn.keys() <= TURN for turn in given["script"])
            and not ("errorCode" in expect and expect.keys() & {"steps", "usage", "output"})  # a failure has no result
        )
    return not (
        given.get("predicateTypes") == []  # forwards everything there
        or (given.get("operation") == "tool-selection" and given.get("selected") is None)
        or (vector.group == "memory" and "errorCode" in expect)  # a frame is any text there
    )


def gnustep(option):
    return shlex.split(support.run(support.program("gnustep-config"), option))


class LayerTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        tree = support.prefix()
        scratch = tempfile.TemporaryDirectory(prefix="praxo-")
        cls.addClassCleanup(scratch.cleanup)
        cls.folder, cls.layer = Path(scratch.name), tree / "share/praxo/objc"
        cls.sources = sorted(cls.layer.glob("*.m"))
        # As system headers, GNUstep's own are spared the warnings.
        flags = ["-isystem" + flag[2:] if flag.startswith("-I") else flag for flag in gnustep("--objc-flags")]
        runtime = support.run(*gnustep("--variable=CC"), "-print-file-name=include").strip()
        cls.clang = [support.program("clang"), *flags, "-O0", "-fblocks", "-Wextra", "-Werror", f"-I{cls.layer}"]
        cls.clang += [f"-I{tree}/include", "-isystem", HERE / "gcc-runtime", "-idirafter", runtime]
        cls.libraries = [f"-L{tree}/lib", f"-Wl,-rpath,{tree}/lib", "-lpraxo", "-lBlocksRuntime"]
        cls.libraries += ["-Wl,--wrap=main,--wrap=_Block_object_assign,--wrap=_Block_object_dispose"]
        cls.libraries += gnustep("--base-libs")
        try:
            cls.compile("-c", HERE / "gcc-runtime/blocks.m")
        except AssertionError as error:
            support.skip(f"needs Foundation and the blocks runtime: {error}")
        cls.compile("-c", *cls.sources)

    @classmethod
    def compile(cls, *arguments):
        support.run(*cls.clang, "-fobjc-runtime=gcc", *arguments, cwd=cls.folder)

    def build(self, source):
        program = self.folder / source.stem
        lenient = ["-Wno-nonnull", "-Wno-unused-parameter", "-Wno-objc-circular-container"]
        self.compile(*lenient, source, *self.folder.glob("*.o"), "-o", program, *self.libraries)
        return program

    def start(self, *command, **options):
        # A message to a freed object aborts.
        env = {"HOME": self.folder, "NSZombieEnabled": "YES", "CRASH_ON_ZOMBIE": "YES"}
        return support.run(*command, env=env, timeout=60, **options)

    def test_every_name_behaves(self):
        self.assertEqual(self.start(self.build(HERE / "names.m")), "")

    def test_no_name_is_missed(self):
        def names(*paths):
            code = re.sub(r"/\*.*?\*/", "", "".join(path.read_text() for path in paths), flags=re.DOTALL)
            return set(re.findall(r"\bPXR\w+", code))

        self.assertEqual(names(*self.layer.glob("*.h")), names(HERE / "names.m"))
        symbols = support.run("nm", "--defined-only", "-g", *self.folder.glob("Praxo*.o"))
        self.assertEqual(len(re.findall(r" T PXR", symbols)), 70)

    def test_it_compiles_under_arc(self):
        # Debian has no runtime with ARC. So this checks only what the compiler can.
        arc = ["-fobjc-arc", "-fobjc-runtime=gnustep-2.0", "-include", HERE / "gcc-runtime/arc.h", "-fsyntax-only"]
        support.run(*self.clang, *arc, *self.sources, EXAMPLE, cwd=self.folder)

    def test_example(self):
        self.assertEqual(self.start(self.build(EXAMPLE)), EXPECTED)

    def run_vectors(self, vectors):
        program = self.build(HERE / "vectors.m")
        for vector in vectors:
            with self.subTest(vector.id):
                self.assertEqual(vector.fault, "")
                operation = groups.operation_of(vector)
                if vector.group in ("agent-loop", "toolcall"):  # their rules are about a session handle and call ids
                    operation = operation._replace(broken_rules=lambda given, seen: ())
                given = exact.dumps(operation.prepare(vector.input))
                seen = exact.loads(self.start(program, operation.name, input=given))
                self.assertEqual([*groups.differences(operation, vector, seen)], [])

    def test_published_vectors(self):
        self.run_vectors([*vector_folder.read(support.shared("contract/vectors"), "0.2.0")])

    def test_our_vectors(self):
        vectors = [*filter(fits, vector_folder.read(support.ROOT / "spec/vectors", "0.2.0"))]
        self.assertEqual({vector.group for vector in vectors}, set(groups.GROUPS))
        self.run_vectors(vectors)
