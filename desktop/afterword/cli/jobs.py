"""learn, jobs, approve, reject, allow, retry."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import click

from afterword.app import App
from afterword.cli.attachments import described, its_message, secrets_waiting
from afterword.cli.commands import Command, options, origin, wants_json
from afterword.cli.json_output import job_json
from afterword.cli.reports import Report, Table, progress, say
from afterword.domain.errors import UsageError
from afterword.domain.memories import EvidenceKind
from afterword.domain.review import Change, ChangeKind, Job, JobState, Selection
from afterword.domain.time import day_label, to_local
from afterword.text.display import counted, shorten

_WHOSE = {
    EvidenceKind.SAID: "",
    EvidenceKind.ACCEPTED: "You agreed: ",
    EvidenceKind.FOUND: "The agent found: ",
    EvidenceKind.AGENT: "The agent’s words: ",
    EvidenceKind.IMPORTED: "Imported: ",
}
_RECHECK = "An earlier version may have proposed things that this one would not. `afterword recheck` lists them."


@click.command(cls=Command)
@click.option("--approve", is_flag=True, help="Then approve all changes. Attachments and requests to forget wait.")
async def learn(app: App, approve: bool) -> Report:
    """Work the queue now, without waiting for quiet."""
    if await app.pauses.current():
        say("Afterword is paused, so nothing is learned. Run `afterword resume`.")
    elif (estimate := await app.sending.estimate()) and estimate.is_large:
        say(str(estimate))
    await app.remasking.step()
    await app.embedder.prepare(progress)
    result = await app.worker.work_now(progress)
    changes = await app.inbox.all_changes() if approve else ()
    approved = await app.review.approve(Selection(changes=changes), origin(), progress)
    await app.attachment_reader.catch_up(progress)
    await app.indexer.catch_up(progress)
    await app.summarising.catch_up(progress)
    health = await app.health()
    unlearned = health.jobs[JobState.QUEUED] + health.jobs[JobState.FAILED]
    if result.failed or unlearned:
        reasons = [f"{problem.title} {problem.action}" for problem in health.problems]
        for reason in filter(None, dict.fromkeys([*reasons, *map(str, result.holds.values())])):
            say(reason)
    stopped = result.held is not None and result.held.until is None
    waiting, to_allow = health.waiting.total, health.waiting.sending
    return Report(
        {state.value: count for state, count in health.jobs.items()}
        | {"learned": result.learned, "failed_attempts": result.failed, "approved": len(approved.changes)}
        | {"held": str(result.held) if result.held else None},
        f"Learned from {counted(result.learned, 'job')}."
        + (f" {counted(result.failed, 'attempt')} failed." if result.failed else "")
        + (f" Not learned yet: {counted(unlearned, 'job')}." if unlearned else "")
        + (f" Approved {counted(len(approved.changes), 'change')}." if approve else "")
        + (f" {counted(waiting, 'item')} to review: run `afterword jobs`." if waiting else ""),
        await _consent_hint(app) if to_allow else "",
        failed=bool(result.failed) or stopped,
    )


@click.command(cls=Command)
async def jobs(app: App) -> Report:
    """List what waits for you, and what is being learned."""
    found = await app.inbox.jobs()
    data = {"jobs": [job_json(job) for job in found]}
    offer = _RECHECK if not wants_json() and await app.recheck.is_open() else ""
    if not found:
        return Report(data, "Nothing is waiting.", offer)
    rows = [row for job in found for row in _rows(job)]
    deciding = any(job.changes or job.attachments for job in found)
    return Report(
        data,
        Table(("Id", "What", "Scope", "Quote"), rows, wrap=("What", "Quote")),
        "\nDecide with `afterword approve ID…` or `afterword reject ID…`." if deciding else "",
        await _consent_hint(app) if any(job.state is JobState.CONSENT for job in found) else "",
        offer,
    )


_selection_options = options(
    click.argument("ids", nargs=-1),
    click.option("--all", "everything", is_flag=True, help="Every waiting change but requests to forget."),
    click.option("--attachments", is_flag=True, help="Include the jobs' attachments."),
)


@click.command(cls=Command)
@_selection_options
async def approve(app: App, ids: tuple[str, ...], everything: bool, attachments: bool) -> Report:
    """Keep jobs' changes, single changes or attachments.

    A request to forget is approved only by its own id. That erases what it covers, with no undo. An
    attachment that shows a secret needs its own id too.
    """
    selection = await _selection(app, ids, everything, attachments)
    covered = await app.attachments.get_many(selection.attachments)
    warned = {one.id for one in covered if one.shows_secret and one.ref in ids}
    if covered:
        await app.attachment_reader.catch_up(progress, only=selection.attachments)
    held = {one.id for one in await app.attachments.get_many(selection.attachments) if one.shows_secret} - warned
    safe = tuple(one for one in selection.attachments if one not in held)
    decided = await app.review.approve(replace(selection, attachments=safe), origin(), progress)
    return await _decided(app, "Approved", decided)


@click.command(cls=Command)
@_selection_options
async def reject(app: App, ids: tuple[str, ...], everything: bool, attachments: bool) -> Report:
    """Refuse jobs' changes, single changes or attachments.

    A rejected change is never proposed again. A job that has not been learned is discarded, with its text.
    """
    selection = await _selection(app, ids, everything, attachments)
    decided = await app.review.reject(selection, origin(), progress)
    await app.review.delete_rejected_files(origin())
    if decided.attachments:
        await app.purge.resume()  # gets their text out of the database's files
    return await _decided(app, "Rejected", decided)


@click.command(cls=Command)
@click.argument("ids", nargs=-1)
@click.option("--all", "everything", is_flag=True, help="Every job that waits for consent.")
@click.option("--show", is_flag=True, help="Only print exactly what would be sent, and where.")
async def allow(app: App, ids: tuple[str, ...], everything: bool, show: bool) -> Report:
    """Consent to sending jobs' text to the model on another computer.

    It holds for that destination alone, and approves nothing that the model proposes.
    """
    named, pending = _job_ids(ids, everything), await app.sending.pending()
    job_ids = named or (pending.job_ids if pending else ())
    if show:
        return await _previews(app, job_ids)
    destination = app.models.destination()
    count = await app.sending.allow(job_ids, destination, origin())
    return Report(
        {"allowed": count, "destination": destination},
        f"{counted(count, 'job')} will be sent to {destination} by the app, or by `afterword learn`."
        if count
        else "Nothing there waits for consent. `afterword learn` finds what does.",
    )


@click.command(cls=Command)
@click.argument("ids", nargs=-1)
@click.option("--all", "everything", is_flag=True, help="Every job that failed or waits for a retry.")
@click.option("--builtin", is_flag=True, help="Use the built-in curator for these. --all is then every unlearned job.")
async def retry(app: App, ids: tuple[str, ...], everything: bool, builtin: bool) -> Report:
    """Make waiting or failed jobs due now."""
    job_ids = _job_ids(ids, everything)
    count = await (app.queue.use_builtin(job_ids, origin()) if builtin else app.queue.retry(job_ids))
    how = "tried again" + (" with the built-in curator," if builtin else "")
    return Report(
        {"retried": count},
        f"{counted(count, 'job')} will be {how} by the app, or by `afterword learn`." if count else "Nothing to retry.",
    )


async def _previews(app: App, job_ids: Sequence[int]) -> Report:
    previews = {f"j{job_id}": await app.sending.preview(job_id) for job_id in job_ids}
    listed = [
        {
            "id": ref,
            "destination": preview.destination,
            "model": preview.model or None,
            "requests": [{"instructions": request.system_prompt, "text": request.text} for request in preview.requests],
            "additions": preview.additions or None,
        }
        for ref, preview in previews.items()
    ]
    texts = [f"{ref} would go to {preview.destination}.\n{preview.text}" for ref, preview in previews.items()]
    return Report({"jobs": listed}, "\n\n".join(texts) or "Nothing waits for consent.")


async def _consent_hint(app: App) -> str:
    pending = await app.sending.pending()
    if pending is None:
        return ""
    return (
        f"Waiting for your consent: {pending}\n"
        "Read them with `afterword allow --all --show`. Then `afterword allow --all` sends them, "
        "and `afterword retry --all --builtin` learns them here instead."
    )


def _job_ids(ids: tuple[str, ...], everything: bool) -> tuple[int, ...] | None:
    """None for all."""
    selection = _parse(ids, everything)
    if selection.changes or selection.attachments:
        raise UsageError("This command takes only jobs.", "Their ids start with j.")
    return None if everything else selection.jobs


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
    requests = [f"c{change_id}" for change_id in await app.inbox.requests_to_forget()]
    left = (await app.inbox.waiting()).attachments
    return Report(
        {"jobs": len(decided.jobs), "changes": len(decided.changes), "attachments": len(decided.attachments)},
        f"{verb} {decided.summary}." if decided else "Nothing there was waiting for a decision.",
        f"Still waiting: {counted(left, 'attachment')}. Name them, or add --attachments." if left else "",
        await secrets_waiting(app),
        f"Still waiting: {counted(len(requests), 'request')} to forget. Name each: {', '.join(requests)}."
        if requests
        else "",
    )


def _rows(job: Job) -> Iterator[tuple[str, str, str, str]]:
    conversation = job.conversation
    where = conversation.source + (f" · {conversation.project.name}" if conversation.project else "")
    notes = [f"{where} · {day_label(job.said_at)}" + ("" if job.state is JobState.REVIEW else f" · {job.state}")]
    if job.error:
        notes.append(job.error)
    if job.destination:
        notes.append(f"Would go to {job.destination}")
    if job.builtin_reason:
        notes.append(f"Left to the built-in curator. {job.builtin_reason}")
    if job.tokens:
        notes.append(f"{counted(job.tokens, 'token')} used")
    if job.retry_at:
        notes.append(f"Next try at {to_local(job.retry_at):%H:%M:%S}.")
    if job.shared_changes:
        notes.append("Also behind " + ", ".join(change.ref for change in job.shared_changes))
    if job.state is JobState.REVIEW and not (job.changes or job.attachments or job.shared_changes):
        notes.append("Waits for an attachment that is listed under another job")
    yield job.ref, "\n".join(notes), "", ""
    for change in job.changes:
        text = ("Forget: " if change.kind is ChangeKind.FORGET else "") + change.statement.text
        replaces = "".join(f"\n{verb}: {old}" for verb, old in change.effects)
        yield f"  {change.ref}", text + replaces, change.scope.label, quotes_behind(change)
    for attachment in job.attachments:
        yield f"  {attachment.ref}", described(attachment), attachment.scope.label, its_message(attachment)


def quotes_behind(change: Change) -> str:
    shown = change.main_evidence
    labels = [_WHOSE[evidence.kind] for evidence in shown]
    if change.is_exchange and shown[0].kind is EvidenceKind.ACCEPTED:
        labels[0] = "Suggested: "
    return "\n".join(f"{label}“{shorten(evidence.quote, 300)}”" for label, evidence in zip(labels, shown, strict=True))
