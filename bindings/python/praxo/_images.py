"""Images for a prompt."""

from __future__ import annotations

import base64
import os

from .errors import Error

_SIGNATURES = {
    (0, b"\x89PNG\r\n\x1a\n"): "image/png",
    (0, b"\xff\xd8\xff"): "image/jpeg",
    (0, b"GIF8"): "image/gif",
    (8, b"WEBP"): "image/webp",
}


def block(image: str | bytes | os.PathLike[str]) -> dict[str, str]:
    """Make the content block of a URL, a file or a file's bytes."""
    if isinstance(image, str) and image[:8].lower().startswith(("http://", "https://", "data:")):
        return {"type": "image_url", "image_url": image}
    if isinstance(image, (bytes, bytearray, memoryview)):
        name, data = "an image's data", bytes(image)
    else:
        name = os.fspath(image)
        try:
            with open(name, "rb") as file:
                data = file.read()
        except OSError as error:
            raise Error("INVALID_ARGUMENT", f"cannot read the image {name}: {error.strerror}") from error
    for (offset, signature), mime_type in _SIGNATURES.items():
        if data.startswith(signature, offset):
            return {"type": "image", "data": base64.b64encode(data).decode(), "mimeType": mime_type}
    raise Error("INVALID_ARGUMENT", f"{name} is not a PNG, JPEG, GIF or WebP image")
