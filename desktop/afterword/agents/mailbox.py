"""Mailboxes: a folder for each sandboxed agent that cannot reach our socket, in DotClaw's layout."""

import json
import logging
import re
import time
from collections import defaultdict, deque
from collections.abc import Awaitable, Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from afterword.agents.gateway import Caller
from afterword.agents.mailbox_requests import answer_request, outcome
from afterword.agents.mailbox_tasks import Tasks
from afterword.agents.tools import Tools
from afterword.app import App
from afterword.domain.errors import AfterwordError
from afterword.learning.agent_proposals import PAUSED
from afterword.store.pauses import Pause
from afterword.system.shared_folder import RefusedFileError, SharedFolder, opened
from afterword.text.display import shorten

log = logging.getLogger(__name__)

POLL_SECONDS = 0.5
MAX_FILE_BYTES = 2**18
MESSAGES_PER_MINUTE = 6

_FILES_PER_LOOK = 20
_WRITING_SECONDS = 2  # a file that is not JSON yet may still be being written
_MESSAGE_LENGTH = 500
_WITH_WORDS_TO_KEEP = ("memory_upsert", "schedule_task", "update_task")
_BAD_ID = "Refused: an id holds only letters, digits, dots, dashes and underscores."
_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,127}")

Notify = Callable[[str, str], Awaitable[bool]]  # whether it was shown
Version = tuple[str, int, int]


@dataclass(frozen=True, slots=True)
class _IncomingFile:
    name: str
    version: Version
    content: dict[str, Any]
    fault: str = ""

    @property
    def reply_name(self) -> str | None:
        """The response's file name: the request's id if that is a plain name, else the request's file name."""
        names = (self.content.get("id"), self.name.removesuffix(".json"))
        return next((f"{name}.json" for name in names if _is_id(name)), None)


class Mailboxes:
    def __init__(self, app: App, tools: Tools) -> None:
        self.notify: Notify | None = None  # until it is set, messages stay in their folder
        self._app = app
        self._tools = tools
        self._tasks = Tasks(app, tools.gateway)
        self._served: set[str] = set()
        self._seen: dict[Path, set[Version]] = defaultdict(set)  # looked at, and still in that folder
        self._unshown: set[str] = set()  # the agents whose last message the desktop did not take
        self._notified: dict[str, deque[float]] = defaultdict(lambda: deque(maxlen=MESSAGES_PER_MINUTE))

    async def step(self) -> float | None:
        """The running app's chore. It polls only while there is a mailbox, and a broken one stops no other."""
        mailboxes = {grant.agent: grant.mailbox for grant in await self._app.grants.all() if grant.mailbox}
        for agent in sorted(self._served | set(mailboxes)):
            fault = None
            try:
                if agent in mailboxes:
                    await self._serve(agent, mailboxes[agent])
            except OSError as error:
                fault = AfterwordError(
                    f"The mailbox of {agent} cannot be used: {error.strerror} ({mailboxes[agent]}).",
                    f"Put that folder right, or run `afterword agents remove {agent}`.",
                )
            if not fault and agent in mailboxes and agent in self._unshown:
                fault = AfterwordError(
                    f"Messages from {agent} wait in {mailboxes[agent] / 'messages'}, since no notification was shown.",
                    "Allow Afterword's notifications, or read and delete them there.",
                )
            self._app.problems.report(f"Mailbox of {agent}", fault)
        self._served = set(mailboxes)
        return POLL_SECONDS if mailboxes else None

    async def _serve(self, agent: str, mailbox: Path) -> None:
        with opened(mailbox, "responses") as responses:
            with opened(mailbox, "requests") as requests:
                for file in self._new_files(requests):
                    self._finish(requests, file, responses, await outcome("result", self._request(agent, file)))
            with opened(mailbox, "tasks") as tasks:
                for file in self._new_files(tasks):
                    response = await outcome("result", self._task(agent, file))
                    # Its client reads no response to a task, so a success leaves one only if an id asks for it.
                    wanted = not response["ok"] or "id" in file.content
                    self._finish(tasks, file, responses, response if wanted else None)
            if self.notify:
                with opened(mailbox, "messages") as messages:
                    await self._show_messages(agent, messages, responses, self.notify)
        await self._tasks.publish(agent, mailbox)

    async def _request(self, agent: str, file: _IncomingFile) -> object:
        if not _is_id(file.content.get("id")):
            raise AfterwordError(file.fault or _BAD_ID)
        await self._refuse_if_private(file)
        return await answer_request(self._tools, Caller(agent, "mailbox"), file.content)

    async def _task(self, agent: str, file: _IncomingFile) -> object:
        if file.fault:
            raise AfterwordError(file.fault)
        await self._refuse_if_private(file)
        return await self._tasks.answer(Caller(agent, "mailbox"), file.content)

    async def _refuse_if_private(self, file: _IncomingFile) -> None:
        """With the app closed, a file may outlast the pause in which it was written."""
        if file.content.get("type") in _WITH_WORDS_TO_KEEP:
            pauses, written_at = self._app.pauses, file.version[2] // 1_000_000
            periods = await pauses.private_periods()
            if await pauses.current() is Pause.PRIVATE or any(start <= written_at < end for start, end in periods):
                raise AfterwordError(PAUSED)

    async def _show_messages(self, agent: str, messages: SharedFolder, responses: SharedFolder, notify: Notify) -> None:
        """Show messages as notifications. Those over the rate limit, or not shown, stay in the folder."""
        if not messages.names():
            self._unshown.discard(agent)
        sent = self._notified[agent]

        def has_room() -> bool:
            return len(sent) < MESSAGES_PER_MINUTE or time.monotonic() - sent[0] >= 60

        files = self._new_files(messages)
        while has_room() and (file := next(files, None)):
            kind, text = file.content.get("type"), file.content.get("text")
            refusal = None
            if kind == "message" and isinstance(text, str) and text.strip():
                sent.append(time.monotonic())
                if not await notify(f"Message from {agent}", shorten(text, _MESSAGE_LENGTH)):
                    self._unshown.add(agent)
                    self._seen[messages.path].discard(file.version)
                    return
                self._unshown.discard(agent)
            elif kind != "message_draft":
                refusal = {"ok": False, "error": file.fault or "Refused: it is not a message with a text."}
            self._finish(messages, file, responses, refusal)

    def _new_files(self, folder: SharedFolder) -> Iterator[_IncomingFile]:
        """The files not seen before. One that cannot be deleted is returned only once."""
        names = [name for name in folder.names() if name.endswith(".json")]
        present = set(names)
        left = self._seen[folder.path] = {version for version in self._seen[folder.path] if version[0] in present}
        taken = 0
        for name in names:
            with suppress(FileNotFoundError):
                status = folder.status(name)
                version = (name, status.st_ino, status.st_mtime_ns)
                if version not in left and (file := _read(folder, version)):
                    left.add(version)
                    taken += 1
                    yield file
            if taken == _FILES_PER_LOOK:
                return

    def _finish(
        self, folder: SharedFolder, file: _IncomingFile, responses: SharedFolder, response: dict[str, object] | None
    ) -> None:
        """The response comes first: after a crash the request is answered again, which does no harm."""
        try:
            if response and file.reply_name:
                responses.write(file.reply_name, json.dumps(response).encode())
            folder.remove(file.name)
            self._seen[folder.path].discard(file.version)
        except (IsADirectoryError, PermissionError) as error:
            log.warning("a file in %s stays there: %s", folder.path, error.strerror)


def _read(folder: SharedFolder, version: Version) -> _IncomingFile | None:
    name, _, modified = version
    try:
        content = json.loads(folder.read(name, MAX_FILE_BYTES))
        if isinstance(content, dict):
            return _IncomingFile(name, version, content)
        fault = "it does not hold a JSON object"
    except RefusedFileError as error:
        fault = str(error)
    except (ValueError, RecursionError):
        if 0 <= time.time() - modified / 1e9 < _WRITING_SECONDS:
            return None
        fault = "it is not whole JSON; write NAME.json.tmp, then rename it"
    except FileNotFoundError:
        return None
    except OSError:
        fault = "it cannot be read"
    return _IncomingFile(name, version, {}, f"Refused: {fault}.")


def _is_id(value: object) -> bool:
    return isinstance(value, str) and bool(_ID.fullmatch(value))
