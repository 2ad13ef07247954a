"""Every kept conversation, the one search, and the reader beside them."""

import asyncio
from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QSplitter, QStackedWidget

from afterword.conversations.listing import Filter, Overview
from afterword.conversations.search import Hit, marker_for
from afterword.domain.errors import NotFoundError
from afterword.domain.memories import Evidence
from afterword.system.options import KEEP_CONVERSATIONS
from afterword.ui.list_page import ListPage
from afterword.ui.parts.attachment_preview import preview
from afterword.ui.parts.commands import Offer
from afterword.ui.parts.fields import SearchBox
from afterword.ui.parts.layout import Card, add, row
from afterword.ui.parts.lists import EntryList
from afterword.ui.parts.notes import EmptyState
from afterword.ui.reader.filters import Filters
from afterword.ui.reader.reader import Reader
from afterword.ui.reader.rows import PAGE_SIZE, conversation_entry, hit_entry
from afterword.ui.sections import Search

_TYPING_SECONDS = 0.15
_PATIENCE_SECONDS = 0.4  # for the model, after which what the words find is shown meanwhile
_NARROWEST_LIST = 210
_GONE = "That conversation is no longer kept"
_SEARCH = "Search conversations, memories and attachments"


class ConversationsPage(ListPage):
    summary = "All that you and your agents have said, and what was learned from it."

    def build(self) -> None:
        self.use_list(EntryList("Conversations", page_size=PAGE_SIZE))
        self.search = SearchBox(_SEARCH, textChanged=self.ask_again, to_results=self.list.setFocus)
        self.filters = Filters(self.shell, self.ask_again)
        self.list.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)  # so its rows are laid out once
        self._left = Card(self.list, padding=1)
        self._left.setMinimumWidth(_NARROWEST_LIST)
        self.reader = Reader(self)
        self.aside = EmptyState("conversations")
        self._right = QStackedWidget()
        self._right.addWidget(Card(self.aside))
        self._right.addWidget(self.reader)
        both = QSplitter(childrenCollapsible=False, handleWidth=12)
        both.addWidget(self._left)
        both.addWidget(self._right)
        both.setStretchFactor(1, 1)
        both.setSizes([280, 520])
        add(self.body, row(self.search, self.filters, grow=self.search), both, grow=both)
        self.title_row.addWidget(self.feedback, 100)  # below, it would move the buttons that caused it
        self.feedback.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.first_focus = self.search
        self._choose_next = ()
        self._opened: tuple[str, str] | None = None  # the row that the reader shows, and the query
        self._answered: tuple[str, Filter] | None = None
        self._opening = self.refresher(self._open_chosen)
        self.action("Open", ["Return", "Enter"], self._enter)
        self.command("Read", ["Right"], self.reader.transcript.setFocus, on=self.list)
        self._to_memory = self.action("Show in Memories", ["M"], lambda hit: self.shell.show("memories", hit.memory))
        self.reader.left.connect(self.list.setFocus)
        self.reader.transcript.emptied.connect(self._on_emptied)

    def follow_choice(self) -> None:
        super().follow_choice()
        self._to_memory.setVisible(isinstance(hit := self.chosen, Hit) and hit.memory is not None)
        self._opening.now()

    def begin(self, action: str | Search | Overview | Evidence | int) -> None:
        """Go to the search box, search, or read at a conversation, a quote or the message with this id."""
        if isinstance(action, str):
            self.search.selectAll()
        elif isinstance(action, Search):
            self._look_for(*action)
        else:
            self.do(self._read(action))

    def _look_for(self, phrase: str, key: str = "") -> None:
        self.search.setText(phrase)
        self.filters.reset()
        self._choose_next, self._opened = [key], None

    async def _read(self, what: Overview | Evidence | int) -> None:
        service, quote, message_id = self.app.conversations, "", None
        self._look_for("")
        self._choose_next = None
        self.list.clearSelection()
        if isinstance(what, Evidence):
            conversation, quote, message_id = await service.of_evidence(what), what.quote, what.message_id
        elif isinstance(what, int):
            conversation, message_id = (await service.of_messages([what])).get(what), what
        else:
            conversation = what
        if conversation is None:
            self._choose_next = ()
            raise NotFoundError("That conversation is not kept.", "It was erased, or only its memories were imported.")
        self._opened = conversation.key, ""
        self._choose_next = [conversation.key]
        await self.reader.open(conversation, message_id, quote=quote)
        self._right.setCurrentWidget(self.reader)
        self.reader.transcript.setFocus()

    def hideEvent(self, event: QHideEvent) -> None:
        """Drop the words. They may be forgotten before it shows again, and a search can take seconds."""
        super().hideEvent(event)
        self._answered = None
        if event.spontaneous():
            return
        self.reader.title.clear()
        if self.search.query:
            self._choose_next = self._choose_next or [entry.key for entry in self.list.chosen]
            self.list.show_entries([])
            if not self.reader.transcript.conversation:
                self._opened = None
                self._set_aside("", "")

    @property
    def _question(self) -> tuple[str, Filter]:
        return self.search.query, self.filters.value

    async def refresh(self) -> None:
        self.filters.list_choices(await self.app.conversations.sources(), await self.app.projects.all())
        await self.reader.describe()
        query, only = question = self._question
        if query:
            await self._search(question)
        else:
            self._show(question, await self.app.conversations.page(only, limit=self.list.wanted))

    async def _search(self, question: tuple[str, Filter]) -> None:
        is_new = question != self._answered
        await asyncio.sleep(_TYPING_SECONDS * is_new)
        if question != self._question:
            return
        finding = asyncio.ensure_future(self.app.search.find(*question))
        try:
            if is_new and not (await asyncio.wait([finding], timeout=_PATIENCE_SECONDS))[0]:
                by_words = await self.app.search.find(*question, by_meaning=False)
                if by_words and not finding.done():
                    wanted = self._choose_next
                    self._show(question, by_words)
                    await asyncio.wait([finding])
                    if self.search.hasFocus() and question == self._question:  # they have not begun to read
                        self._choose_next = wanted
            self._show(question, await finding)
        finally:
            finding.cancel()

    def _show(self, question: tuple[str, Filter], found: Sequence[Hit | Overview]) -> None:
        if question != self._question:
            return
        self._answered = query, only = question
        entries = [
            hit_entry(one) if isinstance(one, Hit) else conversation_entry(one) for one in self.list.first_of(found)
        ]
        self.list.show_entries(entries)
        self._left.setVisible(bool(entries or query or only != Filter()))
        if self._choose_next is not None and entries:
            # One that another page opened stays in the reader, even if the list lacks it.
            is_open = any(self._opened == (key, "") for key in self._choose_next)
            fallback = [] if is_open else [entries[0].key]
            self.list.choose(*self._choose_next, *fallback)
            self._choose_next = None
        if not entries:
            self._explain_emptiness(narrowed=only != Filter(), searched=bool(query))
        elif not (self.list.chosen or self.reader.transcript.conversation or self.aside.title.text() == _GONE):
            self._set_aside("Choose one to read it", "")
        self._opening.now()

    def _explain_emptiness(self, *, narrowed: bool, searched: bool) -> None:
        self._opened, explain = None, self._set_aside
        if narrowed:
            explain("Nothing matches", "Try another agent, project or date.", ("Clear the filters", self.filters.reset))
        elif searched:
            explain("Nothing matches", "Try other words.")
        elif not self.app.settings.get(KEEP_CONVERSATIONS):
            offer = ("Open Settings", partial(self.shell.show, "settings"))
            explain("The archive is off", "Conversations are erased once you have decided on them.", offer)
        else:
            offer = ("Choose what to read", partial(self.shell.show, "agents"))
            explain("No conversations yet", "Those of the agents that you turn on are kept here.", offer)

    def _on_emptied(self) -> None:
        self._opened = None
        self._set_aside(_GONE, "")

    async def _open_chosen(self) -> None:
        query = self._answered[0] if self._answered else ""
        for entry in self.list.chosen:
            if self._answered is None or (entry.key, query) == self._opened:
                return
            self._opened, hit = (entry.key, query), entry.value
            if isinstance(hit, Overview):
                await self.reader.open(hit)
            elif hit.conversation:
                marker = marker_for(query) if hit.marked and not hit.memory else None
                await self.reader.open(hit.conversation, hit.message_id, quote=hit.quote, marker=marker)
            else:
                self._show_without_conversation(hit)
                return
            self._right.setCurrentWidget(self.reader)

    def _show_without_conversation(self, hit: Hit) -> None:
        if hit.memory:
            self._set_aside(hit.text, "No kept conversation is behind this memory.", self._offer(hit))
        elif hit.attachment:
            self._set_aside(hit.attachment.name, "Its conversation is not kept.", self._offer(hit))
        else:
            self._set_aside(hit.speaker, hit.text)

    def _offer(self, hit: Hit) -> Offer | None:
        if hit.attachment:
            return "Preview…", self.doing(preview, self.app, self, hit.attachment)
        return ("Show in Memories", partial(self.shell.show, "memories", hit.memory)) if hit.memory else None

    def _set_aside(self, title: str, detail: str, offer: Offer | None = None) -> None:
        if self.reader.transcript.conversation:
            self.reader.transcript.clear()
        self.aside.explain(title, detail, offer)
        self._right.setCurrentIndex(0)

    def _enter(self, hit: Hit | Overview) -> None:
        if isinstance(hit, Hit) and (hit.attachment or not hit.conversation) and (offer := self._offer(hit)):
            offer[1]()
        else:
            self.reader.transcript.setFocus()
