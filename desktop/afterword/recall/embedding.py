"""Turning text into vectors. The model lives in a child process: the running app's if there is one, else our own."""

from __future__ import annotations

import asyncio
import base64
import json
import re
from array import array
from collections.abc import Callable, Iterator, Sequence
from contextlib import aclosing, suppress
from dataclasses import asdict, dataclass
from typing import Any, TypeVar, TypeVarTuple

from afterword.domain.progress import Progress, no_progress
from afterword.domain.time import HOUR, SECOND, Moment, now
from afterword.recall import child_calls
from afterword.recall.download import download
from afterword.recall.model_files import ModelFiles, UnusableModelError, is_hub_name, locate
from afterword.recall.remote import AppBusyError, Handlers, ask_app
from afterword.system.child import Child, ChildError
from afterword.system.files import write_atomically
from afterword.system.options import EMBEDDING_MODEL
from afterword.system.paths import Home
from afterword.system.settings import Settings

Result = TypeVar("Result")
Arguments = TypeVarTuple("Arguments")

OFF = "off"
RETRY_AFTER = HOUR
STALL_SECONDS = 15.0
DOWNLOAD_WAIT_SECONDS = 15.0  # from a download's start: how long learning waits for it

_TURN_CHARACTERS = 2000  # about a tenth of a second, which is the longest that a query waits for the child
_APP_SECONDS = 120
_TOKEN = re.compile(r"\w{1,8}|\S")  # roughly, since only the child has the tokenizer


@dataclass(frozen=True, slots=True)
class Failure:
    """Kept in a file, so that the next command does not wait for the same failure."""

    model: str  # its name if the download failed, its identity if loading did
    reason: str
    at: Moment


@dataclass(slots=True)
class _Download:
    """One for all who need the model. It goes on when they stop waiting."""

    name: str
    task: asyncio.Task[None]
    wait_until: float  # on the loop's clock
    watchers: list[Progress]


class Embedder:
    def __init__(self, home: Home, settings: Settings, child: Child) -> None:
        self._home = home
        self._settings = settings
        self._child = child
        self._failure_file = home.model_failure
        self._unsaved_failure: Failure | None = None  # the disk may be what failed
        self._download: _Download | None = None
        self._loaded: ModelFiles | None = None
        self._calls: set[asyncio.Task[Any]] = set()
        self.in_app = False

    @property
    def model_name(self) -> str:
        """The setting as it stands: a Hugging Face name, a folder, or `off`."""
        name = self._settings.get(EMBEDDING_MODEL).strip()
        return OFF if name.lower() in (OFF, "") else name

    @property
    def is_warm(self) -> bool:
        return self._child.running and self._loaded is not None and self._loaded == self.files()

    def files(self) -> ModelFiles | None:
        """The model, if it is on this computer and not known to be broken."""
        found = None if self.model_name == OFF else locate(self.model_name)
        return None if found and self._failure_of(found.identity) else found

    def failure(self) -> Failure | None:
        """Why there is no model, if we have tried lately."""
        found = locate(self.model_name)
        return self._failure_of(found.identity if found else self.model_name)

    def seconds_until_retry(self) -> float | None:
        failure = self.failure()
        return max(1, (failure.at + RETRY_AFTER - now()) / SECOND) if failure else None

    async def prepare(self, progress: Progress = no_progress) -> ModelFiles | None:
        """Download the model if it is missing. After a failure it is left alone for an hour."""
        while under_way := self._needed_download():
            under_way.watchers.append(progress)
            try:
                await asyncio.shield(under_way.task)
            finally:
                under_way.watchers.remove(progress)
            if under_way.name == self.model_name:
                break
        return self.files()

    async def embed(self, texts: Sequence[str]) -> list[array[float]] | None:
        """Unit vectors, or None with no model. It waits for no slow download, and keeps numpy out of the app."""
        if under_way := self._needed_download():
            timeout = under_way.wait_until - asyncio.get_running_loop().time()
            if (await asyncio.wait([under_way.task], timeout=max(0, timeout)))[1]:
                return None
        rows = await self.embed_bytes(texts)
        return None if rows is None else [array("f", row) for row in rows]

    async def embed_bytes(self, texts: Sequence[str], *, compact: bool = False) -> list[bytes] | None:
        """As `child_calls.embed` gives them, all from one model."""
        if not (files := await self.prepare()):
            return None
        found: dict[str, bytes] = {}
        for turn in _turns(texts):
            rows = await self._from_app(files, turn, compact) or await self.run(child_calls.embed, files, turn, compact)
            if rows is None:
                return None
            found.update(zip(turn, rows, strict=True))
        return [found[text] for text in texts]

    async def run(
        self, task: Callable[[ModelFiles, *Arguments], Result], files: ModelFiles, *arguments: *Arguments
    ) -> Result | None:
        """Run a task in our own child, or return None if the model will not load. Cancelling leaves the child be."""
        return await asyncio.shield(self._start(task, files, *arguments))

    def warm_up(self, task: Callable[[ModelFiles, *Arguments], object], *arguments: *Arguments) -> None:
        """Start a task that loads the model, and do not wait for it."""
        if not self._calls and (files := self.files()):
            self._start(task, files, *arguments)

    def handlers(self) -> Handlers:
        """For the app's socket. The process that asks for them is the app, and uses its own child from then on."""
        self.in_app = True
        return {"embed": self._on_embed}

    async def close(self) -> None:
        """End the work that nobody waits for, which would otherwise start the child again."""
        work = [*self._calls, *([self._download.task] if self._download else [])]
        for task in work:
            task.cancel()
        await asyncio.gather(*work, return_exceptions=True)

    def _start(
        self, task: Callable[[ModelFiles, *Arguments], Result], files: ModelFiles, *arguments: *Arguments
    ) -> asyncio.Task[Result | None]:
        async def call() -> Result | None:
            if not self._child.running:
                self._loaded = None
            try:
                result = await self._child.call(task, files, *arguments)
            except UnusableModelError as error:
                self._note_failure(files.identity, error.title)
                return None
            self._loaded = files
            return result

        self._calls.add(started := asyncio.create_task(call()))
        started.add_done_callback(self._calls.discard)
        started.add_done_callback(_let_pass)
        return started

    async def _from_app(self, files: ModelFiles, texts: list[str], compact: bool) -> list[bytes] | None:
        if not self.in_app:
            with suppress(AppBusyError):
                request = {"model": files.identity, "texts": texts, "compact": compact}
                if rows := await ask_app(self._home, "embed", request, _APP_SECONDS):
                    return [base64.b64decode(row) for row in rows]
        return None

    async def _on_embed(self, request: dict[str, Any]) -> list[str] | None:
        if not (files := self.files()) or files.identity != request["model"]:
            return None
        rows = await self.embed_bytes(request["texts"], compact=request["compact"])
        return None if rows is None else [base64.b64encode(row).decode() for row in rows]

    def _needed_download(self) -> _Download | None:
        """The one that is under way, or a new one if the model is missing."""
        if self._download is None or self._download.task.done():
            name, self._download = self.model_name, None
            if is_hub_name(name) and not locate(name) and not self.failure():
                watchers: list[Progress] = []
                task = asyncio.create_task(self._fetch(name, watchers))
                task.add_done_callback(_let_pass)
                self._download = _Download(name, task, task.get_loop().time() + DOWNLOAD_WAIT_SECONDS, watchers)
        return self._download

    async def _fetch(self, name: str, watchers: list[Progress]) -> None:
        clock, received = asyncio.get_running_loop().time, 0
        try:
            async with asyncio.timeout(STALL_SECONDS) as limit, aclosing(self._child.stream(download, name)) as counts:
                async for done, total in counts:
                    for progress in watchers:
                        progress("Downloading the search model", done, total or None)
                    if done > received:
                        received = done
                        limit.reschedule(clock() + STALL_SECONDS)
        except UnusableModelError as error:
            self._note_failure(name, error.title)
        except (TimeoutError, ChildError):
            self._note_failure(name, f"{name} could not be downloaded.")
        await self._child.close()  # it need not keep the download's libraries

    def _failure_of(self, model: str) -> Failure | None:
        try:
            failure = self._unsaved_failure or Failure(**json.loads(self._failure_file.read_bytes()))
            return failure if failure.model == model and 0 <= now() - failure.at < RETRY_AFTER else None
        except (OSError, ValueError, TypeError):
            return None

    def _note_failure(self, model: str, reason: str) -> None:
        self._unsaved_failure = Failure(model, reason, now())
        with suppress(OSError):
            write_atomically(self._failure_file, json.dumps(asdict(self._unsaved_failure)).encode())
            self._unsaved_failure = None


def _let_pass(done: asyncio.Task[Any]) -> None:
    """Whoever still waits gets its error. Nobody else need hear."""
    _ = done.cancelled() or done.exception()


def _turns(texts: Sequence[str]) -> Iterator[list[str]]:
    """Small lots of distinct texts, alike in length, between which the child is free for a query."""
    turn: list[str] = []
    size = 0
    for text in sorted(dict.fromkeys(texts), key=lambda text: len(_TOKEN.findall(text))):
        if turn and size + len(text) > _TURN_CHARACTERS:
            yield turn
            turn, size = [], 0
        turn.append(text)
        size += len(text) + 10
    if turn:
        yield turn
