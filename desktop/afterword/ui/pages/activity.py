"""What is being learned, what failed and why, and what was decided where."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from afterword.domain.errors import SettingsError
from afterword.domain.review import Job, JobState, Origin, Selection
from afterword.domain.time import to_datetime
from afterword.store.decisions import Decision, past_decisions
from afterword.store.problems import Problem
from afterword.text.display import counted
from afterword.ui.curator.offers import model_offers
from afterword.ui.page import Page, button_for
from afterword.ui.pages import PAGES
from afterword.ui.pages.activity_trends import Trends
from afterword.ui.parts.dialogs import confirm
from afterword.ui.parts.entries import ListEntry
from afterword.ui.parts.layout import STRETCH, holding, row
from afterword.ui.parts.lists import EntryList, ListPanel
from afterword.ui.parts.notes import EmptyState, Offer, ProgressLine
from afterword.ui.parts.statements import title_and_place
from afterword.ui.parts.tabs import Tabs
from afterword.ui.parts.text import day, day_and_time, dotted

_DECISIONS, _TRENDS = 1, 2  # tabs
_STATES = {
    JobState.LEARNING: "Learning now",
    JobState.FAILED: "Failed",
    JobState.CONSENT: "Waiting for your consent",
    JobState.QUEUED: "Waiting",
}
_ORIGINS = {
    Origin.WINDOW: "in this window",
    Origin.TERMINAL: "in a terminal",
    Origin.SCRIPT: "by a script",
    Origin.RULE: "by a standing rule",
}


class ActivityPage(Page):
    summary = "What is being learned, and what was decided where."

    def build(self) -> None:
        self.tabs = Tabs("What to show", "Learning", "Decisions", "Over time")
        self.jobs = EntryList("Jobs", several=True, page_size=50)
        self.decisions = EntryList("Decisions")
        self.progress = ProgressLine()
        self.trends = Trends(self.app.database)
        self._jobs_panel = ListPanel(self.jobs, EmptyState("activity"))
        nothing_decided = EmptyState(
            "activity", "No decisions yet", "Each approval, rejection and edit is listed here, with where it was made."
        )
        self._decisions_panel = ListPanel(self.decisions, nothing_decided)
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
        self.body.addLayout(row(self.tabs, STRETCH, self.trends.span))
        self.body.addWidget(self.progress)
        self.body.addWidget(self._jobs_panel, 1)
        self.body.addWidget(self._decisions_panel, 1)
        self.body.addWidget(self.trends, 1)
        self.body.addWidget(self._bar)
        self.first_focus = self.tabs
        self.tabs.currentChanged.connect(self._on_tab)
        self.jobs.chosen_changed.connect(self._enable)
        self.jobs.wants_more.connect(self.reload)
        self.decisions.wants_more.connect(self.reload)
        self.trends.span.activated.connect(lambda: self.reload())
        self._on_tab()

    def begin(self, action: str) -> None:
        self.tabs.setCurrentIndex(0)
        self.do(self._retry_jobs(None))

    def problems(self) -> Sequence[Problem]:
        return self.shell.problems

    def offers(self, problem: Problem) -> Sequence[Offer]:
        if problem.cause.startswith(("learning:", "model:")):
            return model_offers(self, problem)
        elsewhere = [page for page in PAGES if page == problem.page != self.name]
        return [(f"Open {page.title()}", partial(self.shell.show, page)) for page in elsewhere]

    @property
    def _chosen(self) -> list[int]:
        return [entry.value.id for entry in self.jobs.chosen]

    async def refresh(self) -> None:
        if done_and_total := self.app.worker.progress:
            done, total = done_and_total
            self.progress.report(f"Learning: {done:,} of {counted(total, 'job')} done", done, total)
        else:
            self.progress.hide()
        if self.tabs.currentIndex() == _TRENDS:
            await self.trends.refresh()
            return
        if self.tabs.currentIndex() == _DECISIONS:
            decisions = await self.decisions.load(partial(past_decisions, self.app.database))
            self._decisions_panel.show_entries(_decision_entries(decisions))
            return
        jobs = [job for state in _STATES for job in await self._jobs_in(state)]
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

    def _on_tab(self) -> None:
        for tab, panel in enumerate((self._jobs_panel, self._decisions_panel, self.trends)):
            panel.setVisible(tab == self.tabs.currentIndex())
        self.trends.span.setVisible(self.tabs.currentIndex() == _TRENDS)
        self._enable()
        self.reload()

    def _enable(self) -> None:
        chosen: list[Job] = [entry.value for entry in self.jobs.chosen]
        self._retry.setEnabled(any(job.state is JobState.FAILED or job.retry_at for job in chosen))
        self._discard.setEnabled(bool(chosen))
        self._builtin.setEnabled(any(job.state is not JobState.LEARNING for job in chosen))
        self._bar.setVisible(bool(self.jobs.entries) and not self.tabs.currentIndex())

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
    state = f"Next try at {to_datetime(job.retry_at).astimezone():%H:%M}" if job.retry_at else _STATES[job.state]
    tries = f"tried {counted(job.attempts, 'time')}" if job.attempts > 1 else ""
    title, place = title_and_place(job.conversation)
    detail = dotted(
        place,
        counted(job.message_count, "message"),
        day(job.said_at),
        tries,
        counted(job.tokens, "token") if job.tokens else "",
    )
    return ListEntry(job.ref, title, detail, warning=job.error or "", corner=state, value=job)


def _decision_entries(decisions: Sequence[Decision]) -> list[ListEntry]:
    entries: dict[str, ListEntry] = {}
    for decision in reversed(decisions):
        key = f"{decision.at} {decision.verb} {decision.about}"
        while key in entries:
            key += "+"
        how = f"{decision.verb.capitalize()} {_ORIGINS[decision.origin]}"
        scripted = decision.origin is Origin.SCRIPT
        about = decision.about[:1].upper() + decision.about[1:] if decision.verb.endswith("rule") else decision.about
        entries[key] = ListEntry(
            key,
            about or "Something that has since been erased",
            detail="" if scripted else how,
            warning=how if scripted else "",
            corner=day_and_time(decision.at),
            lines=2,
        )
    return list(reversed(entries.values()))
