"""The structs, constants and functions of praxo.h that agents use. A test compares them with the header."""

from __future__ import annotations

from collections.abc import Callable
from ctypes import POINTER, Structure, c_int, c_void_p, string_at
from typing import TypeVar

from ._raw import HANDLE, INT64, OUT, SIZE, STATUS, TEXT, UINT64, declare

TASK_DONE, TASK_MODEL, TASK_TOOL, TASK_POLICY, TASK_APPROVAL, TASK_EVENT, TASK_REPAIR, TASK_PART, TASK_CANCEL = range(9)
ANSWER_NONE, ANSWER_JSON, ANSWER_TEXT, ANSWER_ERROR, ANSWER_FAIL, ANSWER_ALLOW, ANSWER_DENY, ANSWER_ASK = range(8)
DELTA_TEXT, DELTA_REASONING, DELTA_DISCARD = range(3)


class CTask(Structure):
    _fields_ = (("id", UINT64), ("kind", c_int), ("run", HANDLE), ("user", HANDLE), ("body", HANDLE))


class COutcome(Structure):
    _fields_ = (
        ("status", STATUS),
        ("run_id", TEXT),
        ("output", TEXT),
        ("output_length", SIZE),
        ("steps", INT64),
        ("input_tokens", INT64),
        ("output_tokens", INT64),
        ("cached_tokens", INT64),
        ("failed_task", UINT64),
    )


class CCancellation(Structure):
    _fields_ = (("task_id", UINT64),)


class CMessage(Structure):
    _fields_ = (
        ("role", TEXT),
        ("content", TEXT),
        ("content_length", SIZE),
        ("tool_id", TEXT),
        ("block_count", SIZE),
        ("is_error", c_int),
    )


class CRequest(Structure):
    _fields_ = (
        ("run", HANDLE),
        ("task_id", UINT64),
        ("run_id", TEXT),
        ("step", INT64),
        ("message_count", SIZE),
        ("tool_count", SIZE),
        ("kept_count", SIZE),
        ("new_count", SIZE),
        ("new_messages", HANDLE),
    )


_IDS = (("run_id", TEXT), ("session_id", TEXT), ("tenant_id", TEXT), ("workspace_id", TEXT))
_CALL = (("name", TEXT), ("arguments", TEXT), ("arguments_length", SIZE))


class CToolCall(Structure):
    _fields_ = (("run", HANDLE), ("id", TEXT), *_CALL, *_IDS, ("idempotency_key", TEXT), ("traceparent", TEXT))


class CAction(Structure):
    _fields_ = (("run", HANDLE), ("type", TEXT), *_CALL, *_IDS, ("attributes", TEXT))


class CApproval(Structure):
    _fields_ = (("run", HANDLE), ("id", TEXT), ("kind", TEXT), *_CALL, ("rule", TEXT), ("reason", TEXT), *_IDS)


class CRepair(Structure):
    _fields_ = (("run", HANDLE), ("output", TEXT), ("output_length", SIZE), ("errors", TEXT), ("attempt", INT64))


class CPart(Structure):
    _fields_ = (
        ("run", HANDLE),
        ("kind", TEXT),
        ("type", TEXT),
        ("run_id", TEXT),
        ("session_id", TEXT),
        ("step", INT64),
        ("depth", INT64),
        ("text", TEXT),
        ("text_length", SIZE),
        ("delta_count", SIZE),
        ("delta_lengths", POINTER(SIZE)),
        ("data", TEXT),
        ("data_length", SIZE),
        ("at_unix_ns", INT64),
    )


S = TypeVar("S")


class Views(dict[int, S]):
    """Views of one kind of struct, by address. The library reuses its blocks, so most are made only once.

    A view owns nothing: read it only while its task is valid.
    """

    def __init__(self, struct: type[S]) -> None:
        self._view: Callable[[int], S] = struct.from_address  # type: ignore[attr-defined]

    def __missing__(self, address: int) -> S:
        if len(self) >= 4096:
            self.clear()
        view = self[address] = self._view(address)
        return view


POINTERS = Views(c_void_p)
TASKS = Views(CTask)
OUTCOMES = Views(COutcome)
MESSAGES = Views(CMessage)
REQUESTS = Views(CRequest)
TOOL_CALLS = Views(CToolCall)
ACTIONS = Views(CAction)
PARTS = Views(CPart)


def whole(view: Structure, field: str) -> bytes:
    """Read a text by its length, for when the plain field stopped at a NUL inside it."""
    pointer = HANDLE.from_buffer(view, getattr(type(view), field).offset)
    return string_at(pointer, getattr(view, f"{field}_length"))


declare("praxo_session_new", STATUS, TEXT, OUT, OUT)
declare("praxo_session_json", HANDLE, HANDLE, OUT)
declare("praxo_session_free", None, HANDLE)

declare("praxo_result_json", HANDLE, HANDLE, OUT)
declare("praxo_result_session", STATUS, HANDLE, OUT, OUT)
declare("praxo_result_free", None, HANDLE)

declare("praxo_request_json", HANDLE, HANDLE, SIZE, OUT)
declare("praxo_event_json", HANDLE, HANDLE, OUT)

_CALLBACK = (HANDLE, HANDLE, HANDLE)  # fn, user and free_user
declare("praxo_agent_new", STATUS, TEXT, OUT, OUT)
declare("praxo_agent_free", None, HANDLE)
declare("praxo_agent_add_tool", STATUS, HANDLE, TEXT, *_CALLBACK, OUT)
declare("praxo_agent_add_subagent", STATUS, HANDLE, TEXT, HANDLE, OUT)
declare("praxo_agent_set_model", STATUS, HANDLE, *_CALLBACK, OUT)
declare("praxo_agent_add_fallback", STATUS, HANDLE, TEXT, *_CALLBACK, OUT)
declare("praxo_agent_add_policy", STATUS, HANDLE, *_CALLBACK, OUT)
declare("praxo_agent_set_approver", STATUS, HANDLE, *_CALLBACK, OUT)
declare("praxo_agent_add_sink", STATUS, HANDLE, TEXT, *_CALLBACK, OUT)
declare("praxo_agent_set_repairer", STATUS, HANDLE, *_CALLBACK, OUT)

declare("praxo_run_start", STATUS, HANDLE, HANDLE, TEXT, TEXT, OUT, OUT, OUT)
declare("praxo_run_resume", STATUS, HANDLE, TEXT, TEXT, TEXT, OUT, OUT, OUT)
declare("praxo_run_replay", STATUS, HANDLE, TEXT, TEXT, OUT, OUT, OUT)
declare("praxo_run_generate", STATUS, HANDLE, TEXT, TEXT, OUT, OUT, OUT)
declare("praxo_run_next", STATUS, HANDLE, INT64, OUT, OUT)
declare("praxo_run_reply", STATUS, HANDLE, UINT64, STATUS, TEXT, SIZE, OUT, OUT)
declare("praxo_run_delta", STATUS, HANDLE, UINT64, STATUS, TEXT, SIZE, OUT, OUT)
declare("praxo_run_cancel", STATUS, HANDLE)
declare("praxo_run_result", STATUS, HANDLE, OUT, OUT)
declare("praxo_run_free", None, HANDLE)

declare("praxo_queue_new", STATUS, *_CALLBACK, OUT, OUT)
declare("praxo_queue_fd", c_int, HANDLE)
declare("praxo_queue_add", STATUS, HANDLE, HANDLE, HANDLE, OUT)
declare("praxo_queue_next", STATUS, HANDLE, INT64, OUT, OUT, OUT)
declare("praxo_queue_free", None, HANDLE)
