"""What the person is offered when the database is damaged. The app's services are closed meanwhile."""

from collections.abc import Awaitable, Callable
from pathlib import Path

from PySide6.QtWidgets import QRadioButton

from afterword.backups import restoring
from afterword.backups.restoring import Restored
from afterword.domain.review import Origin
from afterword.system.paths import Home
from afterword.ui.parts.dialogs import Dialog, choose_backup, tell
from afterword.ui.parts.layout import column
from afterword.ui.parts.text import day_and_time
from afterword.ui.style import use_roomy_style


async def offer_recovery(home: Home) -> bool:
    """Whether there is a database to start with now."""
    use_roomy_style()
    last = await restoring.last_good_backup(home)
    text = (
        f"{home.database} is damaged or gone. What is left of it is set aside, not overwritten. "
        "Conversations that your agents still have are read again."
    )
    dialog = Dialog(None, "Afterword’s data needs restoring", text, verb="Continue", cancel="Quit")

    async def restore(path: Path | None = None) -> Restored:
        path = path or await choose_backup(dialog)
        with dialog.progress.showing("Checking") as progress:
            return await restoring.restore(home, path, Origin.WINDOW, progress=progress)

    ways: dict[str, Callable[[], Awaitable[Restored]]] = {}
    if last:
        ways[f"Restore the last backup ({day_and_time(last.made_at)})"] = lambda: restore(last.path)
    ways["Restore a backup from a file…"] = restore
    ways["Begin with an empty memory"] = lambda: restoring.begin_anew(home, Origin.WINDOW)
    choices = {QRadioButton(text): way for text, way in ways.items()}
    next(iter(choices)).setChecked(True)
    dialog.add(column(*choices))
    done = await dialog.result_of(lambda: next(way for choice, way in choices.items() if choice.isChecked())())
    if done and (remarks := done.remarks):
        await tell(None, "Afterword can start again", "\n\n".join(remarks), verb="Start")
    return done is not None
