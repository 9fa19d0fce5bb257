"""Run a `go test` command and list its skips, which Go hides. They are failures under PRAXO_NO_SKIP."""

import collections
import json
import os
import subprocess
import sys


def main(command: list[str]) -> None:
    output: dict[tuple[str, str], list[str]] = collections.defaultdict(list)
    counts: collections.Counter[str] = collections.Counter()
    with subprocess.Popen([*command, "-json"], stdout=subprocess.PIPE) as go:
        for line in go.stdout or ():
            event = json.loads(line)
            action, package, test = event["Action"], event.get("Package", ""), event.get("Test", "")
            if action == "build-output":
                print(event["Output"], end="")
            elif action == "output":
                output[package, test].append(event["Output"])
            elif action in ("pass", "fail", "skip"):
                lines = output.pop((package, test), [])
                if test:
                    counts[action] += 1
                if action == "fail" or (test and action == "skip"):
                    print("".join(lines), end="", flush=True)
                elif action == "pass" and not test:
                    print(lines[-1], end="", flush=True)
    # A test that crashed or timed out has output but no verdict.
    print("".join(line for lines in output.values() for line in lines), end="")
    print(f"go: {counts['pass']} passed, {counts['fail']} failed, {counts['skip']} skipped")
    if counts["skip"] and os.environ.get("PRAXO_NO_SKIP"):
        sys.exit("skips are forbidden")
    sys.exit(go.returncode)


if __name__ == "__main__":
    main(sys.argv[1:])
