"""Files for a prompt or a tool's result."""

from __future__ import annotations

import os
from collections.abc import Iterable
from ctypes import c_void_p
from typing import IO, Any

from ._ffi import Handle, c_text, call, call_handle, lib
from ._json import Exact, _plain, json_answer, utf8
from .errors import Error

_READ_LIMIT = (64 << 20) + 1  # enough for the library to find a file too large


class File:
    """An image, a PDF, a text file or audio: for `files=` of a run, or for a tool to return.

    It is read at once, from a path, bytes or a binary file object. The bytes decide what it is, and `media_type`
    counts only where they do not tell. A model may be shown `name`, which for a path is its last part.
    """

    __slots__ = ("data", "media_type", "name")

    def __init__(
        self,
        path_or_bytes: str | os.PathLike[str] | bytes | bytearray | memoryview | IO[bytes],
        media_type: str | None = None,
        *,
        name: str | None = None,
    ) -> None:
        self.data, own_name = _read(path_or_bytes)
        self.media_type = media_type
        self.name = own_name if name is None else name

    def __repr__(self) -> str:
        return f"File({len(self.data)} bytes, media_type={self.media_type!r}, name={self.name!r})"

    def _open(self) -> Handle:
        """Give the library's copy."""
        name, media_type = utf8(self.name or "").replace(b"\0", b""), c_text(self.media_type or "", "media_type")
        return call_handle(lib.praxo_file_new, self.data, len(self.data), name, media_type, free=lib.praxo_file_free)


def _read(source: Any) -> tuple[bytes, str | None]:
    if isinstance(source, (bytes, bytearray, memoryview)):
        return bytes(source), None
    if isinstance(source, (str, os.PathLike)):
        path = os.fsdecode(source)
        try:
            with open(path, "rb") as file:
                return file.read(_READ_LIMIT), os.path.basename(path)
        except (OSError, ValueError) as error:
            why = error.strerror if isinstance(error, OSError) else error
            raise Error("INVALID_ARGUMENT", f"cannot read the file {path[:200]!r}: {why}") from error
    if hasattr(source, "fileno") and isinstance(data := source.read(_READ_LIMIT), bytes):
        name = getattr(source, "name", None)
        return data, os.path.basename(name) if isinstance(name, str) else None
    raise TypeError(f"a file is a path, bytes or a file opened in binary mode, not {type(source).__name__}")


class _Id(str):
    """A file's id in a run's options, which keeps the file alive for as long as they are."""

    handle: Handle


def option(files: Any, *, images: bool = False) -> list[str]:
    """Give the run option for a list of files and links, or for one. `images` refuses other files, and drops names."""
    if isinstance(files, (str, bytes, bytearray, memoryview)) or hasattr(files, "read"):
        files = [files]
    return [_reference(file, images) for file in (files if isinstance(files, Iterable) else [files])]


def _reference(file: Any, image: bool) -> str:
    if isinstance(file, str) and file[:8].lower().startswith(("http://", "https://", "data:")):
        return file
    file = file if isinstance(file, File) else File(file)
    handle = (File(file.data, "image/*") if image else file)._open()
    reference = _Id(lib.praxo_file_id(handle).decode())
    reference.handle = handle
    return reference


class WithFiles(bytes):
    """A run's options as JSON, with the ids that keep their files alive."""

    files: list[Any]


def with_files(json: bytes, files: list[Any]) -> WithFiles:
    held = WithFiles(json)
    held.files = files
    return held


def attach(run: c_void_p, task_id: int, value: Any) -> bytes:
    """Give the library the Files in a tool's result, and write that with a few words in the place of each."""
    files: list[File] = []

    def take(item: Any) -> Any:
        if isinstance(item, File):
            files.append(item)
            return f"[attached: {item.name or f'file {len(files)}'}]"
        if isinstance(item, dict):
            return {key: take(member) for key, member in item.items()}
        if isinstance(item, (list, tuple)):
            return [*map(take, item)]
        return item if item is None or isinstance(item, (str, int, float, Exact)) else take(_plain(item))

    rest = take(value)
    json = json_answer(None if isinstance(value, File) else rest)
    for file in [file._open() for file in files]:  # all first, so that one that is refused leaves none behind
        call(lib.praxo_run_attach, run, task_id, file)
    return json
