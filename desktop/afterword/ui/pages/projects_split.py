"""Choosing what goes to a new project."""

from PySide6.QtWidgets import QLineEdit

from afterword.domain.review import Origin
from afterword.domain.scope import Project
from afterword.memory.project_splitting import NOTES, Split, default_name, split_options, split_project
from afterword.text.display import shorten
from afterword.ui.page import Page
from afterword.ui.parts.dialogs import Dialog
from afterword.ui.parts.lists import TickList
from afterword.ui.parts.text import Label, day, dotted

_VISIBLE_ROWS = 8


async def split_off(page: Page, project: Project) -> None:
    options = await split_options(page.app.database, project)
    suggested, earlier = options.suggested, set(options.suggested.conversations)
    name = QLineEdit(placeholderText=default_name(project, suggested.remotes))
    remotes = TickList([(remote, remote in suggested.remotes) for remote in options.remotes], _VISIBLE_ROWS)
    remotes.itemChanged.connect(lambda: name.setPlaceholderText(default_name(project, remotes.ticked(options.remotes))))
    rows = [(dotted(day(c.started_at), shorten(c.title, 100)), c in earlier) for c in options.conversations]
    conversations = TickList(rows, _VISIBLE_ROWS)
    text = "Tick what belongs to the other repository. It becomes a project of its own."
    notes = Label(" ".join(NOTES), muted=True)
    dialog = Dialog(page, f"Split {shorten(project.name, 60)}", text, notes, verb="Split", width=600)
    dialog.add_fields({"&Remotes": remotes, "&Conversations": conversations, "&Name": name})
    dialog.form.setRowVisible(remotes, bool(options.remotes))

    async def submit() -> None:
        split = Split(conversations.ticked(options.conversations), remotes.ticked(options.remotes), name.text().strip())
        new = await split_project(page.app.database, project, split, Origin.WINDOW)
        page.say(f"Split {shorten(new.name, 60)} off. Merging the two undoes it.")

    await dialog.ask(submit)
