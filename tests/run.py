"""Run the unittest suite of a folder, or the tests in it whose names hold one of the words that follow.

Skips are listed, and are failures under PRAXO_NO_SKIP.
"""

import os
import signal
import sys
import unittest


def main(folder: str, *words: str) -> None:
    # A shell starts background jobs with Ctrl-C ignored, and the programs under test would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    loader = unittest.TestLoader()
    loader.testNamePatterns = [f"*{word}*" for word in words] or None
    result = unittest.TextTestRunner().run(loader.discover(folder))
    for test, why in result.skipped:
        print(f"SKIP {test}: {why}")
    if not result.wasSuccessful():
        sys.exit(f"{folder}: failed")
    if result.skipped and os.environ.get("PRAXO_NO_SKIP"):
        sys.exit(f"{folder}: skips are forbidden")
    if not result.testsRun and not result.skipped:
        sys.exit(f"{folder}: no test was found")


if __name__ == "__main__":
    main(*sys.argv[1:])
