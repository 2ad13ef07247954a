"""Choosing how far back a source is read, and forgetting it."""

from afterword.capture.service import SourceState
from afterword.domain.review import Origin
from afterword.privacy.erasing.targets import Target
from afterword.ui.page import Page
from afterword.ui.parts.dialogs import Dialog
from afterword.ui.parts.forgetting import ask_and_forget
from afterword.ui.parts.notes import ProgressLine
from afterword.ui.parts.spans import SpanBox


async def choose_span(page: Page, source: SourceState) -> None:
    text = "Going further back reads the older conversations. A shorter span erases nothing."
    dialog, span = Dialog(page, f"How far back to read {source.title}", text, verb="Save"), SpanBox()
    span.start_at(source.since)
    dialog.body.addWidget(span)
    span.setFocus()
    if await dialog.ask(lambda: page.app.capture.limit(source.name, span.since, Origin.WINDOW)):
        page.shell.background.wake()


async def forget_source(page: Page, name: str, title: str, line: ProgressLine) -> None:
    if await ask_and_forget(page.app, page, line, Target(source=name), f"everything from {title}"):
        page.say(f"Forgot everything from {title}.")
