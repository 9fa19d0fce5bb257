"""A governed LLM agent loop: the Python binding of libpraxo."""

from ._setup import Sink, Subagent
from .agent import Agent, agenerate, generate
from .errors import Error, Paused, ToolError
from .parts import Part
from .records import Action, Event, Message, Pending, Record, Usage
from .request import Request
from .result import Result
from .session import Session
from .streams import AsyncStream, Stream
from .tools import Context, Tool, tool

__version__ = "1.0.0"

__all__ = [
    "Action",
    "Agent",
    "AsyncStream",
    "Context",
    "Error",
    "Event",
    "Message",
    "Part",
    "Paused",
    "Pending",
    "Record",
    "Request",
    "Result",
    "Session",
    "Sink",
    "Stream",
    "Subagent",
    "Tool",
    "ToolError",
    "Usage",
    "agenerate",
    "generate",
    "tool",
]
