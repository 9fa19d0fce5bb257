"""The Objective-C example, on GNUstep's Foundation and the installed prefix."""

import shlex
import unittest

import support

EXPECTED = r"""find 7 for ann@example.com
  model, offered find: find 7 for \[REDACTED:email\]
  model, offered find: \{"note": ?"shipped, says \[REDACTED:email\]"\}
  model, offered find: .*Schema.*
  status: shipped
cancel 7
  model, offered find: cancel 7
  failed: AGENT_TOOL_NOT_SELECTED
find 8
  model, offered find: find 8
  failed: TOOL_ERROR
find 7 in one model call
  model, offered find: find 7 in one model call
  failed: AGENT_MODEL_CALL_LIMIT
"""


def gnustep(option):
    return shlex.split(support.run(support.program("gnustep-config"), option))


class ExampleTest(unittest.TestCase):
    def test_selection_redaction_structured_output_and_limits(self):
        tree, folder = support.prefix(), support.folder(self)
        # As system headers, GNUstep's own are spared the warnings.
        flags = ["-isystem" + flag[2:] if flag.startswith("-I") else flag for flag in gnustep("--objc-flags")]
        compiler = [*gnustep("--variable=CC"), *flags, "-std=gnu11", "-Wall", "-Wextra", "-Werror"]
        try:
            probe = "#import <Foundation/Foundation.h>"
            support.run(*compiler, "-fsyntax-only", "-x", "objective-c", "-", input=probe, cwd=folder)
        except AssertionError as error:
            support.skip(f"needs an Objective-C compiler and Foundation: {error}")
        libraries = [f"-L{tree}/lib", f"-Wl,-rpath,{tree}/lib", "-lpraxo", *gnustep("--base-libs")]
        source = support.ROOT / "examples/objc/orders.m"
        support.run(*compiler, f"-I{tree}/include", source, "-o", "orders", *libraries, cwd=folder)
        self.assertRegex(support.run(folder / "orders", env={"HOME": folder}), rf"\A{EXPECTED}\Z")
