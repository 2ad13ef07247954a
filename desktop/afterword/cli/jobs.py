"""learn, jobs, approve, reject, retry."""

from collections.abc import Callable, Iterator
from typing import Any

import click

from afterword.app import App
from afterword.cli.commands import origin, with_app
from afterword.cli.reports import Report, Table, progress_bar, say
from afterword.cli.shapes import job_json
from afterword.domain.errors import UsageError
from afterword.domain.review import ChangeKind, Job, JobState, Selection
from afterword.domain.text import counted, file_size, shorten
from afterword.domain.time import day_label, to_datetime


@click.command()
@click.option("--approve", is_flag=True, help="Then approve all waiting changes. Attachments still wait.")
@with_app
async def learn(app: App, approve: bool) -> Report:
    """Work the queue now, without waiting for quiet."""
    if await app.pauses.current():
        say("Afterword is paused, so nothing is learned. Run `afterword resume`.")
    with progress_bar() as progress:
        await app.embedder.prepare(progress)
        tally = await app.worker.work_now(progress)
        changes = await app.inbox.all_changes() if approve else ()
        approved = await app.review.approve(Selection(changes=changes), origin(), progress)
        await app.recall.catch_up(progress)
    health = await app.health()
    if tally.failed:
        for problem in health.problems:
            say(f"{problem.title} {problem.action}")
    waiting = health.waiting.total
    return Report(
        {state.value: count for state, count in health.jobs.items()}
        | {"learned": tally.learned, "failed_attempts": tally.failed, "approved": len(approved.changes)},
        f"Learned from {counted(tally.learned, 'job')}."
        + (f" {counted(tally.failed, 'attempt')} failed." if tally.failed else "")
        + (f" Approved {counted(len(approved.changes), 'change')}." if approve else "")
        + (f" {counted(waiting, 'item')} to review: run `afterword jobs`." if waiting else ""),
        failed=bool(tally.failed),
    )


@click.command()
@with_app
async def jobs(app: App) -> Report:
    """List what waits for you, and what is being learned."""
    found = await app.inbox.jobs()
    data = {"jobs": [job_json(job) for job in found]}
    if not found:
        return Report(data, "Nothing is waiting.")
    rows = [row for job in found for row in _rows(job)]
    deciding = any(job.changes or job.attachments for job in found)
    return Report(
        data,
        Table(("Id", "What", "Scope", "Your words"), rows, wrap=("What", "Your words")),
        "\nDecide with `afterword approve ID…` or `afterword reject ID…`." if deciding else "",
    )


def _deciding(command: Callable[..., None]) -> Callable[..., Any]:
    ids = click.argument("ids", nargs=-1)
    everything = click.option("--all", "everything", is_flag=True, help="Every waiting change.")
    attachments = click.option("--attachments", is_flag=True, help="Include the jobs' attachments.")
    return ids(everything(attachments(command)))


@click.command()
@_deciding
@with_app
async def approve(app: App, ids: tuple[str, ...], everything: bool, attachments: bool) -> Report:
    """Keep jobs' changes, single changes or attachments."""
    selection = await _selection(app, ids, everything, attachments)
    with progress_bar() as progress:
        decided = await app.review.approve(selection, origin(), progress)
    return await _decided(app, "Approved", decided)


@click.command()
@_deciding
@with_app
async def reject(app: App, ids: tuple[str, ...], everything: bool, attachments: bool) -> Report:
    """Refuse jobs' changes, single changes or attachments.

    A rejected change is never proposed again. A job that has not been learned is discarded, with its text.
    """
    selection = await _selection(app, ids, everything, attachments)
    with progress_bar() as progress:
        decided = await app.review.reject(selection, origin(), progress)
    await app.review.delete_rejected_files(origin())
    return await _decided(app, "Rejected", decided)


@click.command()
@click.argument("ids", nargs=-1)
@click.option("--all", "everything", is_flag=True, help="Every job that failed or waits for a retry.")
@with_app
async def retry(app: App, ids: tuple[str, ...], everything: bool) -> Report:
    """Make waiting or failed jobs due now."""
    selection = _parse(ids, everything)
    if selection.changes or selection.attachments:
        raise UsageError("Only jobs can be retried.", "Their ids start with j.")
    count = await app.queue.retry(None if everything else selection.jobs)
    return Report(
        {"retried": count},
        f"{counted(count, 'job')} will be tried again by the app, or by `afterword learn`."
        if count
        else "Nothing to retry.",
    )


def _parse(ids: tuple[str, ...], everything: bool) -> Selection:
    if bool(ids) == everything:
        raise UsageError("Give either ids or --all.", "Run `afterword jobs` to see the ids.")
    return Selection.parse(ids)


async def _selection(app: App, ids: tuple[str, ...], everything: bool, attachments: bool) -> Selection:
    selection = _parse(ids, everything)
    if everything:
        return Selection((), await app.inbox.all_changes(), await app.inbox.all_attachments() if attachments else ())
    return await app.inbox.with_attachments(selection) if attachments else selection


async def _decided(app: App, verb: str, decided: Selection) -> Report:
    counts = {"job": len(decided.jobs), "change": len(decided.changes), "attachment": len(decided.attachments)}
    summary = " and ".join(counted(count, noun) for noun, count in counts.items() if count)
    left = (await app.inbox.waiting()).attachments
    return Report(
        {f"{noun}s": count for noun, count in counts.items()},
        f"{verb} {summary}." if summary else "Nothing there was waiting for a decision.",
        f"Still waiting: {counted(left, 'attachment')}. Name them, or add --attachments." if left else "",
    )


def _rows(job: Job) -> Iterator[tuple[str, str, str, str]]:
    conversation = job.conversation
    where = conversation.source + (f" · {conversation.project.name}" if conversation.project else "")
    notes = [f"{where} · {day_label(job.said_at)}" + ("" if job.state is JobState.REVIEW else f" · {job.state}")]
    if job.error:
        notes.append(job.error)
    if job.retry_at:
        notes.append(f"Next try at {to_datetime(job.retry_at).astimezone():%H:%M:%S}.")
    if job.shared_changes:
        notes.append("Also behind " + ", ".join(change.ref for change in job.shared_changes))
    yield job.ref, "\n".join(notes), "", ""
    for change in job.changes:
        text = ("Forget: " if change.kind is ChangeKind.FORGET else "") + change.statement.text
        replaces = "".join(f"\nReplaces: {old}" for old in change.replaces)
        yield f"  {change.ref}", text + replaces, change.scope.label, f"“{shorten(change.evidence[0].quote, 300)}”"
    for attachment in job.attachments:
        yield f"  {attachment.ref}", f"{attachment.name} ({file_size(attachment.size)})", attachment.scope.label, ""
