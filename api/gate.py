"""The ABI gate: holds the headers and the installed libraries to the baselines in api/VERSION/."""

import argparse
import difflib
import os
import shutil
import sys
from pathlib import Path

import binary
import fortran
import header
import objc
from header import GateError

CONTRACT_MACROS = ("PRAXO_SPEC_VERSION", "PRAXO_SDK_VERSION", "PRAXO_CORE_VERSION")


class Gate:
    """A source tree, and the prefix that it was installed in."""

    def __init__(self, root: Path, prefix: Path) -> None:
        self.api = root / "api"
        self.prefix = prefix
        listing = header.snapshot(root / "include")
        self.version = header.text_macro(listing, "PRAXO_VERSION")
        self.baseline = self.api / self.version
        self.functions = header.functions(listing)
        self.texts = {"header.txt": listing, "symbols.txt": "".join(f"{name}\n" for name in sorted(self.functions))}
        # The bindings that are installed as source. Each line of a listing is a promise.
        self.bindings = {
            "fortran.txt": fortran.snapshot(prefix / "share/praxo/fortran"),
            "objc.txt": objc.snapshot(prefix / "share/praxo/objc"),
        }
        self.texts |= self.bindings

        spec = (root / "spec/SPEC_VERSION").read_text().strip()
        for macro in CONTRACT_MACROS:
            if (value := header.text_macro(listing, macro)) != spec:
                raise GateError(f"{macro} is {value}, but spec/SPEC_VERSION is {spec}")

    def check(self) -> None:
        """Compare with the baselines. It writes nothing."""
        self._check_texts()
        self._check_bindings(self._baselines())
        binary.check_symbols(self.prefix, self.functions)
        if shutil.which("abidiff"):
            self._check_types(binary.describe(self.prefix), self._baselines())
        elif os.environ.get("PRAXO_NO_SKIP"):
            raise GateError("skips are forbidden: needs abidiff")
        else:
            print("ABI gate: skipped the comparison of types: needs abidiff")

    def record(self) -> None:
        """Make this version's baseline. One that exists is only checked, unless api/UNRELEASED names it."""
        unreleased = self.api / "UNRELEASED"
        if self.baseline.exists() and not (unreleased.exists() and unreleased.read_text().strip() == self.version):
            self.check()
            return
        self._check_bindings(self._baselines() - {self.baseline})
        binary.check_symbols(self.prefix, self.functions)
        description = binary.describe(self.prefix)
        self._check_types(description, self._baselines() - {self.baseline})
        self.baseline.mkdir(parents=True, exist_ok=True)
        for name, text in (self.texts | {"library.abi": description}).items():
            (self.baseline / name).write_text(text)

    def _baselines(self) -> set[Path]:
        """Give the baselines that share this version's soname."""
        return set(self.api.glob(self.version.partition(".")[0] + ".*"))

    def _check_texts(self) -> None:
        for name, text in self.texts.items():
            recorded = _existing(self.baseline / name).read_text()
            if recorded != text:
                lines = difflib.unified_diff(recorded.splitlines(), text.splitlines(), name, "now", n=0, lineterm="")
                advice = "raise PRAXO_VERSION unless it is unreleased, then run `make baseline`"
                raise GateError("\n".join([f"the interface of {self.version} has changed: {advice}", *lines]))

    def _check_bindings(self, baselines: set[Path]) -> None:
        for name, text in self.bindings.items():
            for path in sorted(baseline / name for baseline in baselines if (baseline / name).exists()):
                if lost := sorted(set(path.read_text().splitlines()) - set(text.splitlines())):
                    raise GateError("\n-".join([f"{name} has more than additions since {path.parent.name}:", *lost]))

    def _check_types(self, description: str, baselines: set[Path]) -> None:
        for baseline in sorted(baselines):
            binary.check_only_additions(_existing(baseline / "library.abi"), description)


def _existing(path: Path) -> Path:
    if not path.is_file():
        raise GateError(f"api/{path.parent.name}/{path.name} is missing: `make baseline` records a new version")
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["check", "record"])
    parser.add_argument("prefix", type=Path)
    parser.add_argument("--root", type=Path, default=Path(__file__).resolve().parents[1])
    arguments = parser.parse_args()
    try:
        gate = Gate(arguments.root, arguments.prefix)
        if arguments.action == "record":
            gate.record()
        else:
            gate.check()
    except (GateError, OSError) as error:
        sys.exit(f"ABI gate: {error}")
    print(f"ABI gate: {len(gate.functions)} functions match api/{gate.version}")


if __name__ == "__main__":
    main()
