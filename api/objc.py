"""What the installed Objective-C headers declare."""

import re
from pathlib import Path

from header import TOKEN

UNREAD = re.compile(r"/\*.*?\*/|//[^\n]*|^#[^\n]*|\bNS_ASSUME_NONNULL_\w+", re.DOTALL | re.MULTILINE)
ENUM = re.compile(r"(typedef NS_ENUM\s*\([^)]*\))\s*\{([^}]*)\}")
HEADERS = ("PraxoCore.h", "PraxoJSON.h", "PraxoWire.h")


def snapshot(folder: Path) -> str:
    """List each declaration and enumerator, one a line, blind to comments, spacing and order."""
    lines = set()
    for path in (folder / name for name in HEADERS if (folder / name).exists()):
        source = UNREAD.sub(" ", path.read_text())
        source = ENUM.sub(lambda enum: ";".join(f"{enum[1]} {item}" for item in _items(enum[2])), source)
        lines |= {f"{path.name}: {' '.join(tokens)}" for part in source.split(";") if (tokens := TOKEN.findall(part))}
    return "".join(line + "\n" for line in sorted(lines))


def _items(body: str) -> list[str]:
    return [item for item in body.split(",") if item.strip()]
