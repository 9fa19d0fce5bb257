"""The HTTP side: who is asking, and three endpoints. README.md says how to run it."""

import asyncio
import json
import os
import signal
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from secrets import compare_digest
from types import FrameType
from typing import Annotated, Literal

from agents import make_desk
from chats import STAFF, Chats, Event
from fastapi import Body, Depends, FastAPI, Form, HTTPException, Request, UploadFile
from fastapi.responses import JSONResponse
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from fastapi.sse import EventSourceResponse
from fastapi.staticfiles import StaticFiles

import praxo

settings = json.loads(Path(os.environ["SUPPORT_SETTINGS"]).read_bytes())
agent = make_desk(settings["model"], settings["store"])
chats = Chats(agent, praxo.Store.of(agent), settings["shop"])


def close_pages_on(number: signal.Signals) -> None:
    """End the event streams when uvicorn is told to stop, since it waits for every open response."""
    loop, stop_uvicorn = asyncio.get_running_loop(), signal.getsignal(number)

    def stop(number: int, frame: FrameType | None) -> None:
        loop.call_soon_threadsafe(chats.close_pages)
        if callable(stop_uvicorn):
            stop_uvicorn(number, frame)

    signal.signal(number, stop)


@asynccontextmanager
async def lifespan(app: FastAPI) -> AsyncIterator[None]:
    if threading.current_thread() is threading.main_thread():  # a test client's thread gets no signals
        close_pages_on(signal.SIGINT)
        close_pages_on(signal.SIGTERM)
    recovery = asyncio.create_task(chats.recover())
    yield
    await agent.adrain(timeout=20)
    recovery.cancel()


app = FastAPI(lifespan=lifespan, max_body_size=10 << 20, openapi_url=None)


@dataclass
class User:
    tenant: str
    name: str
    staff: bool = False


def signed_in(bearer: Annotated[HTTPAuthorizationCredentials, Depends(HTTPBearer())]) -> User:
    """Stand for your own sign-in. The tenant comes from here alone, and never from what a request says."""
    for token, user in settings["users"].items():
        if compare_digest(token.encode(), bearer.credentials.encode()):
            return User(**user)
    raise HTTPException(401, "This link is not valid.")


SignedIn = Annotated[User, Depends(signed_in)]


@app.get("/events", response_class=EventSourceResponse)
async def events(user: SignedIn) -> AsyncIterator[Event]:
    async for event in chats.watch(user.tenant, STAFF if user.staff else user.name):
        yield event


@app.post("/messages", status_code=202)
async def write(
    user: SignedIn, text: Annotated[str, Form(pattern=r"\S", max_length=10_000)], file: UploadFile | None = None
) -> None:
    if user.staff:
        raise HTTPException(403, "Only customers have a chat.")
    files = [praxo.File(await file.read(), name=file.filename)] if file else []
    try:
        await chats.write(user.tenant, user.name, text, files)
    except praxo.Error as error:
        if files and error.code == "INVALID_ARGUMENT":
            raise HTTPException(400, "We cannot read that file. Send a PDF, a photo or text.") from error
        raise


@app.post("/runs/{run_id}/pending/{pending_id}", status_code=202)
async def decide(
    user: SignedIn, run_id: str, pending_id: str, decision: Annotated[Literal["approve", "reject"], Body(embed=True)]
) -> None:
    if not user.staff:
        raise HTTPException(403, "Only staff decide.")
    await chats.decide(user.tenant, run_id, pending_id, {"decision": decision, "by": user.name})


@app.exception_handler(praxo.Error)
def refuse(request: Request, error: praxo.Error) -> JSONResponse:
    match error.code:
        case "INVALID_ARGUMENT":
            status, detail = 400, error.message
        case "RUN_NOT_FOUND":
            status, detail = 404, "There is no such run."
        case "SESSION_BUSY":
            status, detail = 409, "We are still working on your last message. Please send this one afterwards."
        case "RUN_BUSY" | "RUN_FINISHED" | "RUN_EXPIRED" | "AGENT_INTERRUPT_DECISION_INVALID":
            status, detail = 409, "That call no longer waits for a decision."
        case _:
            raise error
    return JSONResponse({"detail": detail}, status)


app.mount("/", StaticFiles(directory=Path(__file__).with_name("page"), html=True))
