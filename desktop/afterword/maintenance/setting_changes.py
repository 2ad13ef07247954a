"""Changing a setting, with all that follows from it. Commands and the window both come here."""

from collections.abc import Awaitable, Callable
from typing import Any

from afterword.app import App
from afterword.domain.progress import Progress, no_progress
from afterword.domain.review import Origin
from afterword.memory.mirror import mirror_folder
from afterword.store import marks
from afterword.system.options import CURATOR_KIND, CURATOR_MODEL, CURATOR_URL, KEEP_CONVERSATIONS, MIRROR_FOLDER, Option
from afterword.text.display import counted

ANSWERED = "own-agent:answered"  # the mark of when the person chose any curator
Agrees = Callable[[str], Awaitable[bool]]  # is told what would be erased


async def change_setting(
    app: App,
    option: Option[Any],
    value: Any,
    origin: Origin,
    agrees: Agrees | None = None,
    progress: Progress = no_progress,
) -> None:
    """A change that would erase something is made only if the person agrees."""
    if option is KEEP_CONVERSATIONS and value is False:
        held = await app.purge.count_archived()
        what_goes = f"This erases {counted(held, 'archived message')} for good. Memories and their quotes stay."
        if not held or (agrees and await agrees(what_goes)):
            await app.purge.switch_off_archive(origin, progress)
        return
    app.settings.set(option, str(mirror_folder(app.home, value)) if option is MIRROR_FOLDER and value else value)
    if option is CURATOR_KIND:
        await note_answered(app)
    if option.key.startswith("curator."):
        await app.queue.retry()  # the change is most likely the fix for what failed


async def change_curator(app: App, kind: str, origin: Origin, url: str = "", model: str = "") -> None:
    """The server and model are replaced too, since one kind's mean nothing to another."""
    app.settings.set(CURATOR_URL, url)
    app.settings.set(CURATOR_MODEL, model)
    await change_setting(app, CURATOR_KIND, kind, origin)


async def note_answered(app: App) -> None:
    async with app.database.transaction() as tx:
        await marks.put(tx, ANSWERED)
