"""Writing a memory, and saying where its quotes come from."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from typing import TypeVar

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent, QTextCursor
from PySide6.QtWidgets import QPlainTextEdit, QWidget

from afterword.app import App
from afterword.capture.agents import KNOWN
from afterword.domain.memories import Evidence, EvidenceKind, Statement
from afterword.domain.messages import Conversation
from afterword.domain.review import Job
from afterword.domain.scope import Scope
from afterword.text.display import one_line
from afterword.ui.parts.dialogs import Dialog
from afterword.ui.parts.scopes import ScopeBox
from afterword.ui.parts.text import day, dotted

Saved = TypeVar("Saved")

_SOURCE_TITLES: dict[str, str] = {
    **{name: agent.title for name, agent in KNOWN.items()},
    "aider": "Aider",
    "specstory": "SpecStory",
    "chatgpt": "ChatGPT",
    "claude-ai": "Claude.ai",
    "dotclaw": "DotClaw",
    "hybridclaw": "HybridClaw",
    "memory-files": "Memory files",
    "tidy-up": "Tidy-up",
    "plain": "Imported file",
}
_HOW_SAID = {
    EvidenceKind.SAID: "You said",
    EvidenceKind.ACCEPTED: "You agreed",
    EvidenceKind.FOUND: "The agent found",
    EvidenceKind.AGENT: "The agent’s words",
    EvidenceKind.IMPORTED: "Imported",
}


def source_title(name: str) -> str:
    agent, _, profile = name.partition(".")
    return f"{KNOWN[agent].title} ({profile})" if profile and agent in KNOWN else _SOURCE_TITLES.get(name, name)


def title_and_place(conversation: Conversation) -> tuple[str, str]:
    source, project = source_title(conversation.source), conversation.project.name if conversation.project else ""
    if conversation.title:
        return conversation.title, dotted("" if source == conversation.title else source, project)
    return f"Conversation in {project}" if project else "Conversation", source


async def titled(app: App, jobs: Sequence[Job]) -> list[Job]:
    """A conversation that its agent did not name gets the title that it has in the list."""
    known = await app.conversations.named(job.conversation.external_id for job in jobs if not job.conversation.title)
    titles = {(one.source, one.external_id): one.title for one in known}
    return [
        replace(job, conversation=replace(talk, title=titles.get((talk.source, talk.external_id), talk.title)))
        for job in jobs
        for talk in [job.conversation]
    ]


def how_said(evidence: Evidence, subject: str = "") -> str:
    """Where a history names its speakers, the words may be someone else's."""
    if evidence.kind is EvidenceKind.SAID and not evidence.source:
        return "You wrote this here"
    return "Said" if subject and evidence.kind is EvidenceKind.SAID else _HOW_SAID[evidence.kind]


def provenance(evidence: Evidence, subject: str = "") -> str:
    return dotted(how_said(evidence, subject), source_title(evidence.source), day(evidence.said_at))


def in_lines(statement: Statement) -> str:
    """For editing: each part of a lesson starts a line."""
    return "\n".join(f"{label}: {words}".removeprefix(": ") for label, words in statement.parts) or statement.text


class SentenceEdit(QPlainTextEdit):
    def __init__(self, text: str, on_enter: Callable[[], object]) -> None:
        super().__init__(text, placeholderText="One statement that stands alone", tabChangesFocus=True)
        self._on_enter = on_enter
        self.setAccessibleName("Memory")
        self.setFixedHeight(self.fontMetrics().lineSpacing() * min(12, max(4, 2 + len(text) // 36)) + 16)
        self.moveCursor(QTextCursor.MoveOperation.End)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._on_enter()
        else:
            super().keyPressEvent(event)


async def write_statement(
    app: App,
    parent: QWidget,
    title: str,
    text: str,
    scope: Scope,
    save: Callable[[str, Scope], Awaitable[Saved]],
    memory_id: str = "",
) -> Saved | None:
    """Ask for a memory's words and scope. None if they were not saved. It closes if the memory `memory_id` goes."""
    scopes, dialog = ScopeBox(await app.projects.all()), Dialog(parent, title, verb="Save")
    words = SentenceEdit(text, dialog.go.click)
    scopes.choose(scope)
    dialog.add_fields({"&Memory": words, "Sco&pe": scopes, "": scopes.audience()}, focus=words)

    async def close_if_forgotten() -> None:
        if memory_id and not await app.memories.get_many([memory_id]):
            dialog.reject()

    async with dialog.following(app.database.changed, close_if_forgotten):
        return await dialog.result_of(lambda: save(one_line(words.toPlainText()), scopes.value or scope))
