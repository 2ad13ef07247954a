"""What is being learned, what failed and why, and every problem."""

from collections.abc import Sequence
from functools import partial

from afterword.domain.review import Job, JobState, Origin, Selection
from afterword.domain.time import to_local
from afterword.store.problems import Problem
from afterword.text.display import counted
from afterword.ui.curator.offers import model_offers
from afterword.ui.list_page import ListPage
from afterword.ui.parts.commands import Offer
from afterword.ui.parts.dialogs import confirm
from afterword.ui.parts.entries import ListEntry
from afterword.ui.parts.lists import EntryList
from afterword.ui.parts.notes import EmptyState
from afterword.ui.parts.statements import title_and_place, titled
from afterword.ui.parts.text import day, dotted, without_backticks
from afterword.ui.sections import PAGES, SECTIONS

_STATES = {
    JobState.LEARNING: "Learning now",
    JobState.FAILED: "Failed",
    JobState.CONSENT: "Waiting for your consent",
    JobState.QUEUED: "Waiting",
}


class ActivityPage(ListPage):
    summary = "What is being learned, and what holds it up."

    def build(self) -> None:
        self.body.addWidget(self.progress)
        self.add_list(EntryList("Jobs", several=True, page_size=30), EmptyState("activity"))
        queue = self.app.queue
        self.add_action("Retry", ["R"], lambda _: queue.retry(self._chosen), _has_failed)
        self._builtin = self.add_action(
            "Use the built-in curator", [], lambda _: queue.use_builtin(self._chosen, Origin.WINDOW), _waits
        )
        self.add_action("Discard…", ["Del"], lambda _: self._discard_jobs(self._chosen))

    def begin(self, action: str) -> None:
        self.do(self.app.queue.retry())

    def problems(self) -> Sequence[Problem]:
        return self.shell.problems

    def offers(self, problem: Problem) -> Sequence[Offer]:
        if problem.cause.startswith(("learning:", "model:")):
            return model_offers(self, problem)
        if (page := problem.page) == self.name or page not in PAGES:
            return ()
        title = page.title() if page in SECTIONS else SECTIONS[PAGES[page]][page]
        return [(f"Open {title}", partial(self.shell.show, page))]

    @property
    def _chosen(self) -> list[int]:
        return [entry.value.id for entry in self.list.chosen]

    async def refresh(self) -> None:
        done, total = self.app.worker.progress or (0, 0)
        self.progress.follow((f"Learning: {done:,} of {counted(total, 'job')} done", done, total) if total else None)
        jobs = await titled(self.app, [job for state in _STATES for job in await self._jobs_in(state)])
        if self.shell.health and self.shell.health.pause:
            self.panel.empty.explain("Paused", "Nothing is read or learned until you resume.")
        else:
            self.panel.empty.explain("Nothing to learn right now", "A conversation is learned once it has gone quiet.")
        self.panel.show_entries(map(_job_entry, jobs))
        self._builtin.setVisible(self.app.models.is_chosen())

    async def _jobs_in(self, state: JobState) -> list[Job]:
        jobs = await self.list.load(partial(self.app.inbox.jobs, [state]), also=state is not JobState.LEARNING)
        return sorted(jobs, key=lambda job: job.error is None)

    async def _discard_jobs(self, ids: Sequence[int]) -> None:
        what = counted(len(ids), "job")
        text = "Its messages are erased from Afterword, and nothing is learned from them. This cannot be undone."
        if await confirm(self, f"Discard {what}?", text.replace("Its", "Their") if len(ids) > 1 else text, "Discard"):
            # One that was learned meanwhile is the inbox's to decide.
            unlearned = {job.id for job in await self.app.inbox.jobs(list(_STATES))}
            await self.app.review.reject(Selection(jobs=tuple(unlearned.intersection(ids))), Origin.WINDOW)


def _has_failed(job: Job) -> bool:
    return job.state is JobState.FAILED or bool(job.retry_at)


def _waits(job: Job) -> bool:
    return job.state is not JobState.LEARNING


def _job_entry(job: Job) -> ListEntry:
    state = f"Next try at {to_local(job.retry_at):%H:%M}" if job.retry_at else _STATES[job.state]
    tries = f"tried {counted(job.attempts, 'time')}" if job.attempts > 1 else ""
    title, place = title_and_place(job.conversation)
    tokens = counted(job.tokens, "token") if job.tokens else ""
    detail = dotted(place, counted(job.message_count, "message"), day(job.said_at), tries, tokens)
    return ListEntry(job.ref, title, detail, warning=without_backticks(job.error or ""), corner=state, value=job)
