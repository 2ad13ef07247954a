"""On a project's page: the briefing that an agent would get there now."""

from PySide6.QtGui import QFont, QTextBlockFormat, QTextCharFormat, QTextCursor
from PySide6.QtWidgets import QTextBrowser

from afterword.domain.scope import Project
from afterword.store.grants import Grant
from afterword.text.display import counted
from afterword.ui.page import Page
from afterword.ui.parts.fields import Choice
from afterword.ui.parts.layout import GAP, PADDING, Card, Divider, column, holding, row, see_through
from afterword.ui.parts.statements import source_title
from afterword.ui.parts.text import Label, dotted, styled

_NOBODY = [("", "A new agent")]


class BriefingCard(Card):
    def __init__(self, page: Page) -> None:
        self._page = page
        self._project: Project | None = None
        self._refresher = page.refresher(self._read)
        self.agent = Choice[str]("Whose briefing", letters=1, activated=lambda: self._refresher.now())
        self._about = Label(muted=True, scale=0.92)
        self.text = QTextBrowser()
        self.text.setAccessibleName("Briefing")
        self.text.setFont(styled(page.font(), scale=0.92))
        see_through(self.text)
        self._shown = ""
        heading = column(row(Label("Briefing for", bold=True, wrap=False), self.agent, grow=self.agent), self._about)
        heading.setContentsMargins(PADDING, GAP, PADDING, GAP)
        super().__init__(holding(heading), Divider(), self.text, spacing=0, grow=self.text, padding=1)

    def follow(self, project: Project | None) -> None:
        if project != self._project:
            self._project = project
            self._show("")
            self.text.setPlaceholderText("")
        self._refresher.soon()

    async def _read(self) -> None:
        if (project := self._project) is None:
            return
        grants = {grant.agent: grant for grant in await self._page.app.grants.all()}
        self.agent.offer([(name, source_title(name)) for name in grants] or _NOBODY)
        grant = grants.get(self.agent.value, Grant(""))
        reply = await self._page.shell.background.agents.events.preview_briefing(grant, project.folder)
        if project == self._project:
            self._about.setText(
                dotted("With conversations" if grant.archive else "Memories only", counted(reply.tokens, "token"))
            )
            self.text.setPlaceholderText("It would get nothing here.")
            if reply.text != self._shown:
                self._show(reply.text)

    def _show(self, text: str) -> None:
        """Word for word, with room between its lines."""
        self._shown = text
        self.text.clear()
        self.text.document().setDocumentMargin(PADDING - 2)
        cursor = QTextCursor(self.text.document())
        for number, line in enumerate(text.split("\n")):
            block, letters = QTextBlockFormat(), QTextCharFormat()
            block.setTopMargin(PADDING if line.startswith("#") else GAP - 2)
            letters.setFontWeight(QFont.Weight.DemiBold if line.startswith("#") else QFont.Weight.Normal)
            if number:
                cursor.insertBlock(block)
            cursor.insertText(line, letters)
        self.text.moveCursor(QTextCursor.MoveOperation.Start)
