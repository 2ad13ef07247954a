"""imports."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

import click

from afterword.app import App
from afterword.capture.report import CaptureReport
from afterword.cli.commands import confirm, origin, wants_json, with_app, yes_option
from afterword.cli.forget import listed
from afterword.cli.reports import Report, Table, progress_bar, say
from afterword.domain.errors import AfterwordError
from afterword.domain.review import Origin, Selection
from afterword.domain.time import day_label, to_iso
from afterword.learning.imports import Import
from afterword.privacy.erasing.taking_back import Loss
from afterword.text.display import counted, shorten

_id_argument = click.argument("ref", metavar="ID")


@click.group(invoke_without_command=True)
@with_app
async def imports(app: App) -> Report:
    """List imports, or review, cancel or take back one as a whole."""
    batches = await app.imports.all()
    rows = [(b.ref, day_label(b.started_at), b.name, b.contents, b.status) for b in batches]
    return Report(
        {"imports": list(map(_json, batches))},
        Table(("Id", "Day", "Files", "Holds", "State"), rows, wrap=("Files", "Holds", "State"))
        if rows
        else "Nothing is imported. Bring a file with `afterword import PATH`.",
    )


@imports.command()
@_id_argument
@with_app
async def review(app: App, ref: str) -> Report:
    """Show all that an import proposes, each statement once."""
    batch = await app.imports.get(ref)
    changes = await app.imports.proposals(batch)
    rows = [
        (
            change.ref,
            "\n".join([change.statement.text, *(f"Replaces: {text}" for text in change.replaces)]),
            change.scope.label,
            f"“{shorten(change.evidence[-1].quote, 200)}”",
            day_label(change.evidence[-1].said_at),
        )
        for change in changes
    ]
    records = [
        {"id": c.ref, "kind": c.kind, "text": c.statement.text, "quotes": [quote.quote for quote in c.evidence]}
        for c in changes
    ]
    return Report(
        {"import": _json(batch), "changes": records},
        Table(("Id", "Memory", "Scope", "Quote", "Said"), rows, wrap=("Memory", "Quote")) if rows else "Nothing waits.",
        f"Drop some with `afterword reject ID…`, and keep the rest with `afterword imports approve {ref}`."
        if rows
        else "",
        f"{counted(batch.unlearned, 'message')} still to learn: run `afterword learn`." if batch.unlearned else "",
    )


@imports.command()
@_id_argument
@with_app
async def approve(app: App, ref: str) -> Report:
    """Approve all that an import proposes. Its attachments still wait."""
    with progress_bar() as progress:
        decided = await app.review.approve(await _waiting(app, ref), origin(), progress)
    return Report({"approved": len(decided.changes)}, f"Approved {counted(len(decided.changes), 'change')}.")


@imports.command()
@_id_argument
@with_app
async def reject(app: App, ref: str) -> Report:
    """Reject all that an import proposes."""
    with progress_bar() as progress:
        decided = await app.review.reject(await _waiting(app, ref), origin(), progress)
    return Report({"rejected": len(decided.changes)}, f"Rejected {counted(len(decided.changes), 'change')}.")


@imports.command()
@_id_argument
@with_app
async def cancel(app: App, ref: str) -> Report:
    """Stop learning from an import. What is learned stays, and importing it again brings the rest."""
    with progress_bar() as progress:
        gone = await app.imports.cancel(await app.imports.get(ref), origin(), progress)
    return Report(
        {"messages": gone}, f"Removed {counted(gone, 'unlearned message')}." if gone else "Nothing was left to learn."
    )


@imports.command("take-back")
@_id_argument
@yes_option
@with_app
async def take_back(app: App, ref: str, yes: bool) -> Report:
    """Remove what only this import brought, and restore what it replaced.

    Unlike `forget`, it lets you import the same file again.
    """
    batch = await app.imports.get(ref)
    if not yes:
        confirm(_described(await app.imports.loss(batch)), "Take it back?", yes=False)
    with progress_bar() as progress:
        loss = await app.imports.take_back(batch, origin(), progress)
    return Report(
        {
            "messages": loss.messages,
            "memories": len(loss.memories),
            "changes": loss.changes,
            "attachments": loss.attachments,
            "restored": len(loss.restored),
        },
        f"Took back {', '.join(loss.lines())}." if loss.lines() else "Other imports hold all of it, so it all stays.",
        *_listed("Current again", loss.restored),
    )


async def run_import(app: App, paths: Sequence[Path]) -> tuple[CaptureReport, str | None]:
    """Also returns the import's id, if it brought anything. Only a person at a terminal is asked about a large one."""
    with ExitStack() as bar:
        async with app.imports.importing(paths, origin(), bar.enter_context(progress_bar())) as result:
            bar.close()
            if estimate := await app.import_estimate(result.batch):
                say(str(estimate))
                asks = origin() is Origin.TERMINAL and not wants_json()
                if asks and not click.confirm("Learn from it? No takes it back.", default=True, err=True):
                    with progress_bar() as progress:
                        await app.imports.take_back(estimate.batch, origin(), progress)
                    raise AfterwordError("The import was taken back.")
                say(f"It is import {estimate.batch.ref}. `afterword imports` reviews, cancels or takes it back.")
    return result.report, result.batch.ref if result.batch else None


async def _waiting(app: App, ref: str) -> Selection:
    return Selection(changes=tuple(change.id for change in await app.imports.proposals(await app.imports.get(ref))))


def _described(loss: Loss) -> str:
    removed = f"This removes {', '.join(loss.lines()) or 'nothing that no other import holds'}."
    return "\n".join([removed, *_listed("Memories", loss.memories), *_listed("Current again", loss.restored)])


def _listed(title: str, texts: Sequence[str]) -> list[str]:
    return listed(title, [shorten(text, 150) for text in texts])


def _json(batch: Import) -> dict[str, object]:
    return {
        "id": batch.ref,
        "name": batch.name,
        "imported_at": to_iso(batch.started_at),
        "state": batch.state,
        "conversations": batch.conversations,
        "messages": batch.messages,
        "unlearned": batch.unlearned,
        "memories": batch.memories,
        "waiting": batch.waiting,
    }
