"""Runs that are read as they go."""

from __future__ import annotations

from _thread import RLock
from collections.abc import AsyncIterator, Awaitable, Callable, Generator, Iterator
from contextlib import suppress
from functools import partial
from sys import is_finalizing
from typing import TYPE_CHECKING, Any, Generic

from ._drive.partial import Partial
from ._drive.run import Run
from ._ffi import call, waiting
from ._ffi.waits import cancellably, interruptibly
from .errors import Error
from .parts import Batch, Part
from .result import Out, Result

if TYPE_CHECKING:
    from ._drive.scheduler import Scheduler

_ONE_READER = "a stream has one reader at a time"
_ENDED = "the stream has ended, and takes no message"


def _send(run: Run, data: bytes) -> None:
    try:
        call(waiting.praxo_run_send, run.handle, data, len(data))
    except Error as error:
        if error.code == "INVALID_HANDLE":
            raise Error("RUN_FINISHED", _ENDED) from None
        raise


class _TextOnly:
    """Picks the agent's own text from a stream. Text that turns out to begin with reasoning is discarded, and sent
    again as that reasoning and the answer so far. The reader has had that answer, so with no on_discard it goes on."""

    def __init__(self, on_discard: Callable[[], object] | None) -> None:
        self._on_discard, self._step, self._void, self._was_reasoning = on_discard, 0, "", False
        self._shown: list[str] = []

    def rest(self, answer: str) -> Iterator[str]:
        """Give the answer of a run that has streamed no text, as one that had finished before does not."""
        return iter((answer,) if answer and not self._shown else ())

    def __call__(self, batch: Batch) -> Iterator[str]:
        kind = batch.type if batch.depth == 0 else ""
        if kind == "text" and not self._void:
            if batch.step != self._step:
                self._shown, self._step = [], batch.step
            self._shown += batch.texts
            return iter(batch.texts)
        if kind == "text":
            void, self._void = self._void, ""
            if not (self._was_reasoning and void.rstrip().endswith(batch.texts[0].rstrip())):
                why = "the model starts again, and its text so far is void: give text() an on_discard to go on"
                raise Error("MODEL_STREAM", why)
            self._shown, self._step = list(batch.texts), batch.step
            return iter(batch.texts[1:])
        if kind == "reasoning" and self._void:
            self._was_reasoning = batch.texts[0].strip()[-80:] in self._void
        elif kind == "discard" and batch.step == self._step:
            self._step, self._was_reasoning = 0, False
            self._void = "" if self._on_discard else "".join(self._shown)
            if self._on_discard:
                self._on_discard()
        return iter(())


class _Stream(Generic[Out]):
    """What the two kinds of stream share. The run starts with the first read."""

    __slots__ = (
        "__weakref__",
        "_cancelled",
        "_closed",
        "_expand",
        "_lock",
        "_options",
        "_partial",
        "_reading",
        "_ready",
        "_result",
        "_run",
        "_start",
    )

    def __init__(self, start: Callable[[dict[str, Any]], Run], options: dict[str, Any]) -> None:
        self._start, self._options = start, options
        self._lock = RLock()
        self._partial = Partial()
        self._run: Run | None = None
        self._cancelled = False
        self._closed = False
        self._reading = False
        self._result: Result[Any] | None = None
        self._ready: Iterator[Any] = iter(())
        self._expand: Callable[[Batch], Iterator[Any]] = Batch.parts

    def cancel(self) -> None:
        """Cancel the run, from any thread. Reading on raises an Error with the code AGENT_CANCELLED."""
        self._cancelled = True
        if self._run is not None:
            self._run.cancel()

    def send(self, text: str) -> None:
        """Add a user's message before the next model call, from any thread, also before the first read.

        One that comes during the last call gets another turn. In a stored run that has begun, this waits until the
        store has it. Once the run has ended or paused, this raises an Error with the code RUN_FINISHED. If the run
        fails before it answers, the text is in its result's `unanswered`.
        """
        if sending := self._sending(text):
            interruptibly(sending)

    def _sending(self, text: str) -> Callable[[], None] | None:
        """Send a message and give None, or give the call that sends it, if that has to wait for a store."""
        if not isinstance(text, str):
            raise TypeError(f"a message must be a str, not {type(text).__name__}")
        data = text.encode()
        with self._lock:
            if self._run is not None and self._run.agent.stored:
                return partial(_send, self._run, data)
            if self._run is not None:
                _send(self._run, data)
                return None
            if not text:  # it would keep the run from starting
                raise Error("INVALID_ARGUMENT", "the message is empty")
            if not (self._closed or self._cancelled):
                earlier = self._options.get("send") or ()
                self._options["send"] = [earlier, text] if isinstance(earlier, str) else [*earlier, text]
                return None
        raise Error("RUN_FINISHED", _ENDED)

    def partial(self) -> Any:
        """Give the structured answer so far as dicts, lists and so on, not yet validated, or None before there is one.

        A later value shares its finished parts with this one, so change neither.
        """
        with self._lock:
            self._keep_partial()
            return self._partial.value()

    def _keep_partial(self) -> None:
        """Take the answer so far from the run, which cannot be asked once it is freed."""
        with self._lock:
            if self._run is not None:
                self._partial.fetch(self._run)

    def _keep_to_text(self, on_discard: Callable[[], object] | None) -> None:
        if not isinstance(self._expand, _TextOnly):  # `next` may have left parts unread
            self._ready = (part.text for part in self._ready if part.type == "text" and part.depth == 0)
        self._expand = _TextOnly(on_discard)

    def _begin(self) -> Run:
        with self._lock:
            self._closed = True  # if the start fails
            run = self._run = self._start(self._options)
            self._closed = False
        if self._cancelled:
            run.cancel()
        return run

    def _finish(self, run: Run) -> None:
        self._closed = True
        self._keep_partial()
        try:
            self._result = run.finish()
        except Error as error:
            self._result = error.result
            raise
        if isinstance(self._expand, _TextOnly) and run.on_idle is not None:
            self._ready = self._expand.rest(self._result.text)

    @property
    def result(self) -> Result[Out]:
        """The run's result, once the stream is read to its end or closed. See `AsyncStream.wait`."""
        if self._result is None:
            raise Error("INVALID_ARGUMENT", "the stream has no result: its run has not started, or has not ended yet")
        return self._result


class Stream(_Stream[Out]):
    """The parts of a run, for a `for` loop. Leaving the loop early, or `close`, cancels the run."""

    __slots__ = ("_batches",)

    def __init__(self, start: Callable[[dict[str, Any]], Run], options: dict[str, Any]) -> None:
        super().__init__(start, options)
        self._batches: Generator[Batch, None, None] | None = None

    @property
    def result(self) -> Result[Out]:
        """The run's result, also after a failure or an early end. What is still unread is skipped."""
        while self._read():
            self._ready = iter(())
        return super().result

    def text(self, on_discard: Callable[[], object] | None = None) -> Iterator[str]:
        """Give only the deltas of the agent's own text.

        When a retry voids the text of the current step, `on_discard` is called. Without it, that is an Error.
        """
        self._keep_to_text(on_discard)
        return self._items()

    def __iter__(self) -> Iterator[Part]:
        return self._items()

    def _items(self) -> Iterator[Any]:
        try:
            yield from self._ready
            while self._read():
                yield from self._ready
        finally:
            self.close()

    def __next__(self) -> Part:
        while True:
            part: Part | None = next(self._ready, None)
            if part is not None:
                return part
            if not self._read():
                raise StopIteration

    def _read(self) -> bool:
        if self._closed:
            return False
        if self._batches is None:
            from ._drive.blocking import Driver

            self._batches = Driver(self._begin()).batches()
        assert self._run is not None
        try:
            if self._reading:
                raise RuntimeError(_ONE_READER)
            self._reading = True
            try:
                batch = next(self._batches, None)
            finally:
                self._reading = False
        except BaseException:
            self.close()
            raise
        if batch is None:
            self._finish(self._run)
            return True
        self._ready = self._expand(batch)
        return True

    def close(self) -> None:
        """Cancel the run if it is unfinished, and wait for it to end."""
        if self._reading:  # another thread is, and it ends the run
            return self.cancel()
        if not self._closed and self._batches is not None and self._run is not None:
            self._keep_partial()
            self._batches.close()
            self._result = self._run.finish_cancelled()
        self._closed = True
        self._ready = iter(())

    def __enter__(self) -> Stream[Out]:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __del__(self) -> None:
        if not is_finalizing():
            self.close()


class AsyncStream(_Stream[Out]):
    """The parts of a run, for an `async for` loop. Leaving the loop early, or `aclose`, cancels the run."""

    __slots__ = ("_prepare", "_scheduler")

    def __init__(
        self, start: Callable[[dict[str, Any]], Run], options: dict[str, Any], prepare: Callable[[], Awaitable[None]]
    ) -> None:
        super().__init__(start, options)
        self._prepare = prepare
        self._scheduler: Scheduler | None = None

    async def asend(self, text: str) -> None:
        """As `send`, without stalling the event loop while the store takes the message."""
        if sending := self._sending(text):
            await cancellably(sending)

    async def wait(self) -> Result[Out]:
        """Skip what is still unread, and give the run's result, also after an early end."""
        with suppress(StopAsyncIteration):
            while True:
                self._ready = iter(())
                await self.__anext__()
        await self.aclose()
        return self.result

    def text(self, on_discard: Callable[[], object] | None = None) -> AsyncIterator[str]:
        """As `Stream.text`."""
        self._keep_to_text(on_discard)
        return _Reader(self)

    def __aiter__(self) -> AsyncIterator[Part]:
        return _Reader(self)

    async def __anext__(self) -> Part:
        while (part := next(self._ready, None)) is None:
            if self._scheduler is None and not self._closed:
                await self._prepare()
            if self._closed:
                raise StopAsyncIteration
            if self._scheduler is None:
                from ._drive.scheduler import Scheduler

                self._scheduler = Scheduler(self._begin())
            try:
                if self._reading:
                    raise RuntimeError(_ONE_READER)
                self._reading = True  # a context manager would be a tenth of a part's cost
                try:
                    batch = await self._scheduler.advance()
                finally:
                    self._reading = False
                if batch is not None:
                    self._ready = self._expand(batch)
                    continue
            except GeneratorExit:
                self._close_in_background()
                raise
            except BaseException:
                await self.aclose()
                raise
            self._finish(self._scheduler.run)
        return part  # type: ignore[no-any-return]

    async def aclose(self) -> None:
        """Cancel the run if it is unfinished, and wait for it to end."""
        if self._reading:  # another task is, and it ends the run
            return self.cancel()
        self._closed = True
        self._ready = iter(())
        if self._scheduler is not None and self._result is None:
            self._keep_partial()
            self._result = await self._scheduler.cancel_and_wait()

    def _close_in_background(self) -> None:
        if not self._closed and not self._reading and self._scheduler is not None:
            self._closed = True
            self._ready = iter(())
            self._keep_partial()
            self._scheduler.cancel_in_background()

    __del__ = _close_in_background

    async def __aenter__(self) -> AsyncStream[Out]:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.aclose()


class _Reader:
    """The iterator of one `async for`. It dies at a `break`, where an async generator would be closed only later."""

    def __init__(self, stream: AsyncStream) -> None:
        self._stream = stream

    def __aiter__(self) -> _Reader:
        return self

    def __anext__(self) -> Awaitable[Any]:
        return self._stream.__anext__()

    async def aclose(self) -> None:
        await self._stream.aclose()

    def __del__(self) -> None:
        self._stream._close_in_background()
