"""What the installed libraries export, and the types behind it."""

import subprocess
import tempfile
from pathlib import Path
from xml.etree import ElementTree

from header import CC, GateError, run


def check_symbols(prefix: Path, declared: set[str]) -> None:
    """Require that both libraries export the declared functions and nothing else."""
    for name, table in (("libpraxo.so", "--dynamic"), ("libpraxo.a", "--extern-only")):
        rows = run("nm", "--portability", "--defined-only", table, prefix / "lib" / name).splitlines()
        exported = {row.split()[0] for row in rows if row and not row.endswith(":")}
        faults = [f"{name} lacks {symbol}" for symbol in sorted(declared - exported)]
        faults += [f"{name} exports {symbol}, which no header declares" for symbol in sorted(exported - declared)]
        if faults:
            raise GateError("\n".join(faults))


def describe(prefix: Path) -> str:
    """Give libabigail's description of the library. The shared one is stripped, so it is the archive's."""
    with tempfile.TemporaryDirectory() as folder:
        linked = Path(folder, "libpraxo.so")
        run(*CC, "-shared", "-Wl,--whole-archive", prefix / "lib/libpraxo.a", "-Wl,--no-whole-archive", "-o", linked)
        public = ["--exported-interfaces-only", "--drop-private-types", "--drop-undefined-syms"]
        portable = ["--no-architecture", "--no-corpus-path", "--no-comp-dir-path", "--no-elf-needed"]
        stable = ["--no-show-locs", "--short-locs", "--no-parameter-names", "--type-id-style", "hash"]
        description = run("abidw", "--headers-dir", prefix / "include", *public, *portable, *stable, linked)
    if ElementTree.fromstring(description).find(".//function-decl") is None:
        raise GateError("libpraxo.a has no debug information: build it with -g in CGO_CFLAGS")
    return description


def check_only_additions(baseline: Path, description: str) -> None:
    """Require that a program built for the baseline works with the library described."""
    old, new = ElementTree.parse(baseline).getroot(), ElementTree.fromstring(description)
    _forget_growth(old, new)
    with tempfile.NamedTemporaryFile(suffix=".abi") as current:
        current.write(ElementTree.tostring(new))
        current.flush()
        options = ["--no-added-syms", "--no-default-suppression"]
        done = subprocess.run(["abidiff", *options, baseline, current.name], capture_output=True, text=True)
    if done.returncode:
        raise GateError(f"more than additions since {baseline.parent.name}:\n{done.stdout}{done.stderr}")


def _forget_growth(old: ElementTree.Element, new: ElementTree.Element) -> None:
    """Cut each praxo_ struct back to its old members, for those may grow at the end.

    abidiff's own suppression for this would also hide any other change to a struct that grew.
    """
    before = {struct.get("name", ""): struct for struct in old.iterfind(".//class-decl[data-member]")}
    for struct in new.findall(".//class-decl[data-member]"):
        name = struct.get("name", "")
        if name.startswith("praxo_") and name in before:
            for member in struct.findall("data-member")[len(before[name].findall("data-member")) :]:
                struct.remove(member)
                struct.set("size-in-bits", before[name].attrib["size-in-bits"])
