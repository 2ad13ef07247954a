"""Consent to sending: a banner in the inbox, and a dialog that shows exactly what would go, and where."""

from collections.abc import Awaitable, Callable, Sequence

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QComboBox

from afterword.domain.errors import NotFoundError
from afterword.domain.review import Job, JobState, Origin
from afterword.learning.estimates import over_days, roughly
from afterword.learning.sending import AwaitingConsent
from afterword.text.display import counted, shorten
from afterword.ui.page import Page
from afterword.ui.parts.commands import button
from afterword.ui.parts.dialogs import Dialog, text_box, update_text
from afterword.ui.parts.layout import STRETCH, row
from afterword.ui.parts.notes import Note
from afterword.ui.parts.statements import title_and_place, titled
from afterword.ui.parts.text import day, dotted

_WIDTH = 700
_TEXT_LINES = 18


async def consent_note(page: Page) -> Note | None:
    """While jobs wait for consent."""
    if not (page.app.models.is_chosen() and (pending := await page.app.sending.pending())):
        return None
    title = "Learn from earlier conversations too?" if pending.is_history else "Text waits for your consent"
    return Note(title, f"{pending} None of it has been sent.", [("Read and decide…", page.doing(_review, page))])


async def _review(page: Page) -> None:
    if pending := await page.app.sending.pending():
        waiting = set(pending.job_ids)
        if jobs := [job for job in await page.app.inbox.jobs([JobState.CONSENT]) if job.id in waiting]:
            await ConsentDialog(page, pending, await titled(page.app, jobs)).decide()


def _label(job: Job) -> str:
    return dotted(shorten(dotted(*title_and_place(job.conversation)), 80), day(job.said_at), job.ref)


class ConsentDialog(Dialog):
    """It decides the jobs that it was opened with, never one that came later."""

    def __init__(self, page: Page, pending: AwaitingConsent, jobs: Sequence[Job]) -> None:
        text = (
            "The model runs on another computer. This is exactly what Afterword would send, "
            f"about {roughly(pending.tokens)} tokens for {counted(len(jobs), 'job')}{over_days(pending.days)}."
        )
        title = f"Send this to {pending.destination}?"
        super().__init__(page, title, text, verb="Send", cancel="Not now", width=_WIDTH, wary=True)
        self._page, self._destination, self._jobs = page, pending.destination, list(jobs)
        self.chooser = QComboBox(sizeAdjustPolicy=QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.chooser.addItems([_label(job) for job in jobs])
        self.text = text_box("", "What would be sent", minimumHeight=self.fontMetrics().lineSpacing() * _TEXT_LINES)
        self._reader = page.refresher(self._show_preview)
        self._send_one = button("Send this one", page.doing(self._decide_shown, self._send))
        self._keep_one = button("Use the built-in curator for this one", page.doing(self._decide_shown, self._keep))
        self._keep_all = self.add_button("")
        self.form.addRow("&Job", self.chooser)
        self.add(self.text, row(self._send_one, self._keep_one, STRETCH))
        self.chooser.currentIndexChanged.connect(self._on_chosen)
        self._closed = False
        self._on_chosen()

    async def decide(self) -> None:
        try:
            async with self.following(self._page.app.database.changed, self._refresh):
                await self.ask(lambda: (self._send if self.pressed is self.go else self._keep)(list(self._jobs)))
        finally:
            self._closed = True

    async def _refresh(self) -> None:
        app, listed = self._page.app, {job.id for job in self._jobs}
        waiting = await titled(app, [job for job in await app.inbox.jobs([JobState.CONSENT]) if job.id in listed])
        labels = {job.id: _label(job) for job in waiting}
        with QSignalBlocker(self.chooser):
            for index, job in reversed(list(enumerate(self._jobs))):
                if job.id in labels:
                    self.chooser.setItemText(index, labels[job.id])
                else:
                    del self._jobs[index]
                    self.chooser.removeItem(index)
        if not self._jobs:
            self.reject()
        elif labels.keys() != listed:
            self._on_chosen()
        else:
            self._reader.soon()

    def _on_chosen(self) -> None:
        several = len(self._jobs) > 1
        self._shown = self._jobs[self.chooser.currentIndex()]
        self.go.setText(f"Send all {len(self._jobs):,}" if several else "Send")
        self._keep_all.setText("Use the built-in curator" + (" for these" if several else ""))
        self._send_one.setVisible(several)
        self._keep_one.setVisible(several)
        update_text(self.text, "")
        self._reader.now()

    async def _show_preview(self) -> None:
        job = self._shown
        try:
            preview = await self._page.app.sending.preview(job.id)
            where = f"This one goes to {preview.destination}. " * (preview.destination != self._destination)
            text = where + preview.text
        except NotFoundError:
            text = "This job was decided elsewhere, or the model was changed."
        if not self._closed and job is self._shown:
            update_text(self.text, text)

    async def _decide_shown(self, decide: Callable[[Sequence[Job]], Awaitable[None]]) -> None:
        if len(self._jobs) > 1:
            index = self.chooser.currentIndex()
            job = self._jobs.pop(index)
            self.chooser.removeItem(index)
            self._on_chosen()
            await decide([job])

    async def _send(self, jobs: Sequence[Job]) -> None:
        count = await self._page.app.sending.allow([job.id for job in jobs], self._destination, Origin.WINDOW)
        self._page.say(f"Sending {counted(count, 'job')} to {self._destination}.")

    async def _keep(self, jobs: Sequence[Job]) -> None:
        count = await self._page.app.queue.use_builtin([job.id for job in jobs], Origin.WINDOW)
        self._page.say(f"The built-in curator learns {counted(count, 'job')}. Nothing was sent.")
