"""The account: connecting it, what it gets, and how the sync stands."""

import asyncio
from collections.abc import Iterator, Sequence

from afterword.accounts.outcomes import FAILING, PUBLISHED, REFUSED, SIGNED_OUT
from afterword.accounts.reports import AccountState
from afterword.domain.errors import AfterwordError
from afterword.domain.review import Origin
from afterword.store.accounts import AGENTS_GET
from afterword.store.problems import Problem
from afterword.text.display import counted
from afterword.ui.page import Page
from afterword.ui.pages.accounts_dialogs import change_choices, connect, reconnect
from afterword.ui.parts.commands import Offer, button
from afterword.ui.parts.dialogs import confirm
from afterword.ui.parts.layout import STRETCH, Card, Divider, column, row, scrolling
from afterword.ui.parts.notes import Banners, EmptyState, Note
from afterword.ui.parts.text import Label, day_and_time, dotted


class AccountsPage(Page):
    summary = "With an account, the memories that you share reach your other computers and tools."

    def build(self) -> None:
        self._connecting: asyncio.Task[object] | None = None
        self._empty = EmptyState(
            "accounts",
            "No account is connected",
            "Afterword works without one. Connect your own Context Use server to have the same memories "
            "on each of your computers, and to recall what is written there.",
            ("Connect…", self._connect),
        )
        self._host = Label(bold=True, selectable=True)
        self._condition, self._contents = Label(muted=True), Label(muted=True)
        self._sharing, self._agents = Label(), Label(muted=True)
        self._sync = button("Sync now", self.doing(self._sync_now))
        self._published = Banners()
        names = column(self._host, self._condition, self._contents, spacing=2)
        choices = column(self._sharing, self._agents, spacing=2)
        card = Card(
            row(names, self._sync, button("Disconnect…", self.doing(self._disconnect)), grow=names),
            self.progress,
            Divider(),
            row(choices, button("Change…", self.doing(self._change)), grow=choices),
        )
        self._details = scrolling(column(card, self._published, STRETCH, spacing=12))
        for part in (self._empty, self._details):
            self.body.addWidget(part)
            part.hide()
        self.app.cleanup.callback(self.app.accounts.progressed.connect(self._follow_sync))

    async def refresh(self) -> None:
        state = await self.app.accounts.state()
        self._empty.setVisible(state is None)
        self._details.setVisible(state is not None)
        if state:
            self._show(state, paused=await self.app.pauses.current() is not None)
        self._follow_sync()

    def begin(self, action: str) -> None:
        """Its one action is to connect."""
        self._connect()

    def problems(self) -> Sequence[Problem]:
        return [problem for problem in super().problems() if problem.cause != PUBLISHED]  # each page has its own banner

    def offers(self, problem: Problem) -> Sequence[Offer]:
        if problem.cause == SIGNED_OUT:
            return [("Reconnect", self._connect)]
        return [("Try again", self._sync.click)] if problem.cause in (FAILING, REFUSED) else []

    def _show(self, state: AccountState, *, paused: bool) -> None:
        account = state.account
        synced = f"Last synced: {day_and_time(account.synced_at)}" if account.synced_at else ""
        self._host.setText(account.host)
        self._condition.setText(dotted(state.condition.capitalize(), "Paused" if paused else "", synced))
        self._contents.setText(state.contents)
        self._sharing.setText(f"Sharing {account.choices.shared}")
        self._agents.setText(f"Agents get {AGENTS_GET[account.choices.agents]}")
        self._published.show_notes(*self._published_notes(state))

    def _published_notes(self, state: AccountState) -> Iterator[Note]:
        def answer(text: str, page: str, *, allow: bool) -> Offer:
            return text, self.doing(self.app.accounts.answer, page, Origin.WINDOW, allow=allow)

        for page in state.asking:
            yield Note(
                f"May Afterword change the published page “{page}”?",
                "Readers see the published revision until you publish it again.",
                [answer("Allow", page, allow=True), answer("Leave it alone", page, allow=False)],
            )
        for page in state.refused:
            title, detail = f"The published page “{page}” is left alone", "What you forget stays on it meanwhile."
            yield Note(title, detail, [answer("Allow changes", page, allow=True)])

    def _follow_sync(self) -> None:
        activity = self.app.accounts.activity
        self._sync.setEnabled(activity is None)
        self.progress.follow(activity)

    def _connect(self) -> None:
        if self.shell.demo:
            self.say("Connecting is switched off in the demo.")
        elif self._connecting is None or self._connecting.done():
            self._connecting = self.do(self._sign_in())

    async def _sign_in(self) -> None:
        account = await self.app.accounts.current()
        if await (reconnect(self, account) if account else connect(self)):
            self.say("Connected.")

    async def _change(self) -> None:
        if (account := await self.app.accounts.current()) and await change_choices(self, account):
            self.say("Saved.")

    async def _sync_now(self) -> None:
        self.say("")
        report = await self.app.accounts.sync()
        stored = {problem.title for problem in await self.app.problems.current()}
        if error := next((error for error in report.errors if error.title not in stored), None):
            raise error
        if not report.errors:
            self.say(report.summary)

    async def _disconnect(self) -> None:
        if (state := await self.app.accounts.state()) is None:
            return
        text = "What was sent stays on the server. The memories and pages that came from it leave this computer."
        if state.waiting:
            text += f" Not sent yet: {counted(state.waiting, 'change')}."
        if not await confirm(self, f"Disconnect from {state.account.host}?", text, "Disconnect"):
            return
        farewell = await self.app.accounts.disconnect(Origin.WINDOW)
        if farewell and not farewell.revoked:
            raise AfterwordError(
                "Afterword is disconnected, but the server could not be told.",
                "Revoke it in the server’s settings too.",
            )
        self.say("Disconnected.")
