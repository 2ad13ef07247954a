"""Changing a setting, with all that follows from it. Commands and the window both come here."""

from collections.abc import Awaitable, Callable
from typing import Any

from afterword.app import App
from afterword.domain.progress import Progress, no_progress
from afterword.domain.review import Origin
from afterword.maintenance.own_agent import note_answered
from afterword.memory.mirror import mirror_folder
from afterword.system.options import CURATOR_KIND, KEEP_CONVERSATIONS, MIRROR_FOLDER, Option
from afterword.text.display import counted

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
