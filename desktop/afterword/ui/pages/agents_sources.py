"""Adding and removing a source's profiles, choosing how far back it is read, and forgetting it."""

from pathlib import Path

from afterword.agents.roster import Agent
from afterword.agents.setup.service import Setup
from afterword.capture.service import SourceState
from afterword.domain.errors import UsageError
from afterword.domain.review import Origin
from afterword.privacy.erasing.targets import Target
from afterword.ui.page import Page
from afterword.ui.parts.commands import button
from afterword.ui.parts.dialogs import FOLDER, Dialog, choose_paths
from afterword.ui.parts.fields import line_edit
from afterword.ui.parts.forgetting import ask_and_forget
from afterword.ui.parts.layout import row
from afterword.ui.parts.spans import SpanBox

_TERMS = (
    "A profile has its own sign-in and conversations, such as one for work, or one in WSL. "
    "It gets its own row, and nothing is read or given until you tick it there."
)


async def add_profile(page: Page, agent: Agent) -> None:
    dialog = Dialog(page, f"Add a profile of {agent.title}", _TERMS, verb="Add")
    label, folder = line_edit("Name", "work"), line_edit("Folder", "Its folder, or another home folder")
    if found := next((one for one in page.app.capture.profiles.suggestions() if one.agent.name == agent.name), None):
        label.setText(found.name.partition(".")[2])
        folder.setText(found.path)

    async def choose() -> None:
        for path in await choose_paths(dialog, "The profile’s folder", FOLDER):
            folder.setText(str(path))

    async def add() -> None:
        if not folder.text().strip():
            raise UsageError("No folder is chosen.")
        await Setup(page.app).add_profile(agent.name, label.text(), Path(folder.text().strip()), Origin.WINDOW)

    chooser = row(folder, button("Choose…", page.doing(choose)), grow=folder)
    dialog.add_fields({"Name": label, "Folder": chooser}, focus=label)
    await dialog.ask(add)


async def remove_profile(page: Page, agent: Agent) -> None:
    text = "It is no longer read, and Afterword is taken out of its settings. What was learned from it stays."
    if await Dialog(page, f"Remove the profile {agent.title}?", text, verb="Remove").ask():
        await Setup(page.app).remove_profile(agent.name, Origin.WINDOW)


async def choose_span(page: Page, source: SourceState) -> None:
    text = "Going further back reads the older conversations. A shorter span erases nothing."
    dialog, span = Dialog(page, f"How far back to read {source.title}", text, verb="Save"), SpanBox()
    span.start_at(source.since)
    dialog.add(span)
    span.setFocus()
    if await dialog.ask(lambda: page.app.capture.limit(source.name, span.since, Origin.WINDOW)):
        page.shell.background.wake()


async def forget_source(page: Page, name: str, title: str) -> None:
    if await ask_and_forget(page.app, page, page.progress, Target(source=name), f"everything from {title}"):
        page.say(f"Forgot everything from {title}.")
