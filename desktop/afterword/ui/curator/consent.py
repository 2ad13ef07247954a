"""Consent to sending: a banner in the inbox, and a dialog that shows exactly what would go, and where."""

from collections.abc import Sequence

from PySide6.QtWidgets import QComboBox

from afterword.domain.errors import NotFoundError
from afterword.domain.review import Job, JobState, Origin
from afterword.learning.estimates import over_days, roughly
from afterword.learning.sending import AwaitingConsent
from afterword.text.display import counted, shorten
from afterword.ui.page import Page
from afterword.ui.parts.dialogs import Dialog, text_box
from afterword.ui.parts.layout import STRETCH, button, row
from afterword.ui.parts.notes import Banner
from afterword.ui.parts.statements import conversation_title, titled
from afterword.ui.parts.tasks import Refresher
from afterword.ui.parts.text import day, dotted

_WAITS = "Text waits for your consent"
_WIDTH = 700
_TEXT_LINES = 18


class ConsentBanner(Banner):
    """Shows only while jobs wait for consent."""

    def __init__(self, page: Page) -> None:
        super().__init__(_WAITS, " ", ("Read and decide…", lambda: page.do(self._review())))
        self._page = page
        self.hide()

    async def refresh(self) -> None:
        app = self._page.app
        pending = await app.sending.pending() if app.models.is_chosen() else None
        if pending:
            self.title.setText("Learn from earlier conversations too?" if pending.is_history else _WAITS)
            self.detail.setText(f"{pending} None of it has been sent.")
        self.setVisible(pending is not None)

    async def _review(self) -> None:
        app = self._page.app
        if pending := await app.sending.pending():
            waiting = set(pending.job_ids)
            if jobs := [job for job in await app.inbox.jobs([JobState.CONSENT]) if job.id in waiting]:
                await ConsentDialog(self._page, pending, await titled(app, jobs)).decide()


class ConsentDialog(Dialog):
    """It decides the jobs that it was opened with, never one that came later."""

    def __init__(self, page: Page, pending: AwaitingConsent, jobs: Sequence[Job]) -> None:
        super().__init__(
            page,
            f"Send this to {pending.destination}?",
            "The model runs on another computer. This is exactly what Afterword would send, "
            f"about {roughly(pending.tokens)} tokens for {counted(len(jobs), 'job')}{over_days(pending.days)}.",
            verb="Send",
            cancel="Not now",
            width=_WIDTH,
        )
        self._page, self._destination, self._jobs = page, pending.destination, list(jobs)
        self.chooser = QComboBox()
        self.chooser.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.chooser.addItems(
            [dotted(shorten(conversation_title(j.conversation), 80), day(j.said_at), j.ref) for j in jobs]
        )
        self.text = text_box("", "What would be sent")
        self.text.setMinimumHeight(self.text.fontMetrics().lineSpacing() * _TEXT_LINES)
        self._reader = Refresher(page.shell.tasks, self._show_preview, page.show_error)
        self._send_one = button("Send this one", lambda: page.do(self._decide_shown(send=True)))
        self._keep_one = button(
            "Use the built-in curator for this one", lambda: page.do(self._decide_shown(send=False))
        )
        self._keep_all = self.add_button("")
        self.form.addRow("&Job", self.chooser)
        self.add(self.text, row(self._send_one, self._keep_one, STRETCH), grow=self.text)
        self.chooser.currentIndexChanged.connect(self._on_chosen)
        self.make_cancel_default()
        self._closed = False
        self._on_chosen()

    async def decide(self) -> None:
        try:
            await self.ask(lambda: (self._send if self.pressed is self.go else self._keep)(self._jobs))
        finally:
            self._closed = True

    def _on_chosen(self) -> None:
        several = len(self._jobs) > 1
        self.go.setText(f"Send all {len(self._jobs):,}" if several else "Send")
        self._keep_all.setText("Use the built-in curator" + (" for these" if several else ""))
        self._send_one.setVisible(several)
        self._keep_one.setVisible(several)
        self.text.clear()
        self._reader.now()

    async def _show_preview(self) -> None:
        if self._closed or (job := self._shown) is None:
            return
        try:
            preview = await self._page.app.sending.preview(job.id)
            where = f"This one goes to {preview.destination}. " * (preview.destination != self._destination)
            text = where + preview.text
        except NotFoundError:
            text = "This job was decided elsewhere, or the model was changed."
        if not self._closed and job is self._shown:
            self.text.setPlainText(text)

    @property
    def _shown(self) -> Job | None:
        return self._jobs[self.chooser.currentIndex()] if self._jobs else None

    async def _decide_shown(self, *, send: bool) -> None:
        if len(self._jobs) > 1:
            index = self.chooser.currentIndex()
            job = self._jobs.pop(index)
            self.chooser.removeItem(index)
            self._on_chosen()
            await (self._send([job]) if send else self._keep([job]))

    async def _send(self, jobs: Sequence[Job]) -> None:
        count = await self._page.app.sending.allow([job.id for job in jobs], self._destination, Origin.WINDOW)
        self._page.say(f"Sending {counted(count, 'job')} to {self._destination}.")

    async def _keep(self, jobs: Sequence[Job]) -> None:
        count = await self._page.app.queue.use_builtin([job.id for job in jobs], Origin.WINDOW)
        self._page.say(f"The built-in curator learns {counted(count, 'job')}. Nothing was sent.")
