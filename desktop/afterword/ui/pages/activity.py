"""What is being learned, what failed and why, and every problem."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from afterword.domain.errors import SettingsError
from afterword.domain.review import Job, JobState, Origin, Selection
from afterword.domain.time import to_local
from afterword.store.problems import Problem
from afterword.text.display import counted
from afterword.ui.curator.offers import model_offers
from afterword.ui.page import Page, button_for
from afterword.ui.parts.dialogs import confirm
from afterword.ui.parts.entries import ListEntry
from afterword.ui.parts.layout import STRETCH, holding, row
from afterword.ui.parts.lists import EntryList, ListPanel
from afterword.ui.parts.notes import EmptyState, Offer, ProgressLine
from afterword.ui.parts.statements import title_and_place, titled
from afterword.ui.parts.text import day, dotted, without_backticks
from afterword.ui.sections import PAGES, SECTIONS

_STATES = {
    JobState.LEARNING: "Learning now",
    JobState.FAILED: "Failed",
    JobState.CONSENT: "Waiting for your consent",
    JobState.QUEUED: "Waiting",
}


class ActivityPage(Page):
    summary = "What is being learned, and what holds it up."

    def build(self) -> None:
        self.jobs = EntryList("Jobs", several=True, page_size=30)
        self.progress = ProgressLine()
        self._jobs_panel = ListPanel(self.jobs, EmptyState("activity"))
        self._retry = self.command("Retry", ["R"], lambda: self.do(self._retry_jobs(self._chosen)), on=self.jobs)
        self._discard = self.command(
            "Discard…", ["Del"], lambda: self.do(self._discard_jobs(self._chosen)), on=self.jobs
        )
        self._builtin = self.command(
            "Use the built-in curator", [], lambda: self.do(self.app.queue.use_builtin(self._chosen, Origin.WINDOW))
        )
        self._builtin_button = button_for(self._builtin)
        self._bar = holding(row(button_for(self._retry), self._builtin_button, button_for(self._discard), STRETCH))
        self.jobs.offer(self._retry, self._discard)
        self.body.addWidget(self.progress)
        self.body.addWidget(self._jobs_panel, 1)
        self.body.addWidget(self._bar)
        self.first_focus = self.jobs
        self.jobs.chosen_changed.connect(self._enable)
        self.jobs.wants_more.connect(self.reload)
        self._enable()

    def begin(self, action: str) -> None:
        self.do(self._retry_jobs(None))

    def problems(self) -> Sequence[Problem]:
        return self.shell.problems

    def offers(self, problem: Problem) -> Sequence[Offer]:
        if problem.cause.startswith(("learning:", "model:")):
            return model_offers(self, problem)
        elsewhere = [page for page in PAGES if page == problem.page != self.name]
        return [
            (
                f"Open {SECTIONS[PAGES[page]][page] if page != PAGES[page] else page.title()}",
                partial(self.shell.show, page),
            )
            for page in elsewhere
        ]

    @property
    def _chosen(self) -> list[int]:
        return [entry.value.id for entry in self.jobs.chosen]

    async def refresh(self) -> None:
        if done_and_total := self.app.worker.progress:
            done, total = done_and_total
            self.progress.report(f"Learning: {done:,} of {counted(total, 'job')} done", done, total)
        else:
            self.progress.hide()
        jobs = await titled(self.app, [job for state in _STATES for job in await self._jobs_in(state)])
        self._explain_emptiness()
        self._jobs_panel.show_entries(map(_job_entry, jobs))
        self._enable()
        with suppress(SettingsError):  # shown as a problem
            self._builtin_button.setVisible(self.app.models.is_chosen())

    async def _jobs_in(self, state: JobState) -> list[Job]:
        jobs = await self.jobs.load(partial(self.app.inbox.jobs, [state]), also=state is not JobState.LEARNING)
        return sorted(jobs, key=lambda job: job.error is None)

    def _explain_emptiness(self) -> None:
        paused = self.shell.health and self.shell.health.pause
        self._jobs_panel.empty.explain(
            "Paused" if paused else "Nothing to learn right now",
            "Nothing is read or learned until you resume."
            if paused
            else "A conversation is learned once it has gone quiet.",
        )

    def _enable(self) -> None:
        chosen: list[Job] = [entry.value for entry in self.jobs.chosen]
        self._retry.setEnabled(any(job.state is JobState.FAILED or job.retry_at for job in chosen))
        self._discard.setEnabled(bool(chosen))
        self._builtin.setEnabled(any(job.state is not JobState.LEARNING for job in chosen))
        self._bar.setVisible(bool(self.jobs.entries))

    async def _retry_jobs(self, ids: Sequence[int] | None) -> None:
        await self.app.queue.retry(ids)

    async def _discard_jobs(self, ids: Sequence[int]) -> None:
        what = counted(len(ids), "job")
        text = "Its messages are erased from Afterword, and nothing is learned from them. This cannot be undone."
        if await confirm(self, f"Discard {what}?", text.replace("Its", "Their") if len(ids) > 1 else text, "Discard"):
            # One that was learned meanwhile is the inbox's to decide.
            unlearned = {job.id for job in await self.app.inbox.jobs(list(_STATES))}
            await self.app.review.reject(Selection(jobs=tuple(unlearned.intersection(ids))), Origin.WINDOW)


def _job_entry(job: Job) -> ListEntry:
    state = f"Next try at {to_local(job.retry_at):%H:%M}" if job.retry_at else _STATES[job.state]
    tries = f"tried {counted(job.attempts, 'time')}" if job.attempts > 1 else ""
    title, place = title_and_place(job.conversation)
    detail = dotted(
        place,
        counted(job.message_count, "message"),
        day(job.said_at),
        tries,
        counted(job.tokens, "token") if job.tokens else "",
    )
    return ListEntry(job.ref, title, detail, warning=without_backticks(job.error or ""), corner=state, value=job)
