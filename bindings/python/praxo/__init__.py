"""A governed LLM agent loop: the Python binding of libpraxo."""

from .errors import Error, Paused, ToolError

__version__ = "1.0.0"

__all__ = [
    "Error",
    "Paused",
    "ToolError",
]
