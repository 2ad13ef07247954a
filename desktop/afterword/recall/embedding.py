"""Turning text into vectors. The model lives in a child process: the running app's if there is one, else our own."""

import asyncio
import base64
import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import aclosing, suppress
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any, TypeVar, TypeVarTuple

from afterword.domain.progress import Progress, no_progress
from afterword.domain.time import HOUR, Moment, now
from afterword.recall import child_calls
from afterword.recall.download import download
from afterword.recall.model_files import ModelFiles, UnusableModelError, is_hub_name, locate
from afterword.recall.probes import Likeness, Probe
from afterword.system import channel
from afterword.system.channel_server import Handler
from afterword.system.child import Child, ChildError
from afterword.system.files import write_atomically
from afterword.system.options import EMBEDDING_MODEL
from afterword.system.paths import Home
from afterword.system.settings import Settings
from afterword.system.threads import in_daemon_thread

Result = TypeVar("Result")
Arguments = TypeVarTuple("Arguments")

OFF = "off"
RETRY_AFTER = HOUR
STALL_SECONDS = 15.0
HOOK_SECONDS = 0.3

_TURN_CHARACTERS = 2000  # about a tenth of a second, which is the longest that a query waits for the child
_SEARCH_SECONDS, _EMBED_SECONDS = 20, 120  # that the running app gets
_TOKEN = re.compile(r"\w{1,8}|\S")  # roughly, since only the child has the tokenizer


@dataclass(frozen=True, slots=True)
class Failure:
    """Kept in a file, so that the next command does not wait for the same failure."""

    model: str  # its name if the download failed, its identity if loading did
    reason: str
    at: Moment


class Embedder:
    def __init__(self, home: Home, settings: Settings, child: Child) -> None:
        self._home = home
        self._settings = settings
        self._child = child
        self._unsaved_failure: Failure | None = None  # the disk may be what failed
        self._loaded: ModelFiles | None = None
        self._calls: set[asyncio.Task[Any]] = set()
        self._in_app = False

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

    async def prepare(self, progress: Progress = no_progress) -> ModelFiles | None:
        """Download the model if it is missing. After a failure it is left alone for an hour."""
        name = self.model_name
        if is_hub_name(name) and not locate(name) and not self.failure():
            await self._download(name, progress)
        return self.files()

    async def embed(self, files: ModelFiles, texts: Sequence[str]) -> dict[str, bytes] | None:
        """Each text's vector in the form that is stored, or None if the model will not load."""
        found: dict[str, bytes] = {}
        for turn in _turns(texts):
            rows = None
            with suppress(TimeoutError):
                rows = await self._ask_app("embed", {"model": files.identity, "texts": turn}, _EMBED_SECONDS)
            vectors = map(base64.b64decode, rows) if rows else await self.run(child_calls.embed, files, turn)
            if vectors is None:
                return None
            found.update(zip(turn, vectors, strict=True))
        return found

    async def search(self, probe: Probe) -> dict[int, Likeness]:
        """It finds nothing while the app hangs."""
        try:
            found = await self._ask_app("nearest", probe._asdict(), _SEARCH_SECONDS)
        except TimeoutError:
            return {}
        return await self.nearest(probe) if found is None else {item: Likeness(*alike) for item, alike in found}

    async def search_at_once(self, probe: Probe) -> dict[int, Likeness]:
        """A hook waits neither for the model to load nor for a busy child."""
        if self.is_warm:
            with suppress(TimeoutError):
                async with asyncio.timeout(HOOK_SECONDS):
                    return await self.nearest(probe)
        self.warm_up()
        return {}

    async def nearest(self, probe: Probe) -> dict[int, Likeness]:
        """From our own child."""
        if files := self.files():
            with suppress(ChildError):
                return await self.run(child_calls.nearest, files, self._home.database, probe) or {}
        return {}

    async def run(
        self, task: Callable[[ModelFiles, *Arguments], Result], files: ModelFiles, *arguments: *Arguments
    ) -> Result | None:
        """Run a task in our own child, or return None if the model will not load. Cancelling leaves the child be."""
        return await asyncio.shield(self._start(task, files, *arguments))

    def warm_up(self) -> None:
        """In the app, start loading the model and the vectors for a query that may follow."""
        if self._in_app and not (self._calls or self.is_warm) and (files := self.files()):
            self._start(child_calls.nearest, files, self._home.database, Probe("", (), 0, 0))

    def handlers(self) -> dict[str, Handler]:
        """For the app's socket. The process that asks for them is the app, and uses its own child from then on."""
        self._in_app = True
        return {"embed": self._on_embed, "nearest": self._on_nearest}

    async def close(self) -> None:
        """End the work that nobody waits for, which would otherwise start the child again."""
        for task in self._calls:
            task.cancel()
        await asyncio.gather(*self._calls, return_exceptions=True)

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

    async def _ask_app(self, verb: str, arguments: dict[str, Any], seconds: float) -> Any:
        """The result, or None when no other app runs or it could not do this. Raises TimeoutError if it hangs."""
        if self._in_app or not channel.address(self._home).exists():
            return None
        request = partial(channel.request_if_awake, self._home, verb, arguments, timeout=seconds)
        try:
            return (await in_daemon_thread(request)).get("result")
        except TimeoutError:
            raise
        except (OSError, ValueError):
            return None

    async def _on_embed(self, request: dict[str, Any]) -> list[str] | None:
        if not (files := self.files()) or files.identity != request["model"]:
            return None
        vectors = await self.run(child_calls.embed, files, request["texts"])
        return [base64.b64encode(vector).decode() for vector in vectors or ()]

    async def _on_nearest(self, request: dict[str, Any]) -> list[tuple[int, Likeness]]:
        return list((await self.nearest(Probe(**request))).items())

    async def _download(self, name: str, progress: Progress) -> None:
        clock, received = asyncio.get_running_loop().time, 0
        try:
            async with asyncio.timeout(STALL_SECONDS) as limit, aclosing(self._child.stream(download, name)) as counts:
                async for done, total in counts:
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
            failure = self._unsaved_failure or Failure(**json.loads(self._home.model_failure.read_bytes()))
            return failure if failure.model == model and 0 <= now() - failure.at < RETRY_AFTER else None
        except (OSError, ValueError, TypeError):
            return None

    def _note_failure(self, model: str, reason: str) -> None:
        self._unsaved_failure = Failure(model, reason, now())
        with suppress(OSError):
            write_atomically(self._home.model_failure, json.dumps(asdict(self._unsaved_failure)).encode())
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
