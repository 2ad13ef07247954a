"""imports."""

from collections.abc import Sequence
from pathlib import Path

import click

from afterword.app import App
from afterword.capture.report import CaptureReport
from afterword.cli.commands import Group, confirm, options, origin, project_option, said_yes, wants_json, yes_option
from afterword.cli.memories import chosen_scope
from afterword.cli.reports import Report, Table, ask, listed, progress, say
from afterword.domain.errors import AfterwordError, UsageError
from afterword.domain.review import Origin, Selection
from afterword.domain.scope import Scope
from afterword.domain.time import day_label, to_iso
from afterword.learning.imports import FOUND_MEMORY, Import
from afterword.privacy.erasing.taking_back import Loss
from afterword.text.display import counted, shorten

_id_argument = click.argument("ref", metavar="ID")
chat_scope_options = options(
    click.option("--personal", is_flag=True, help="Chats with no project: for every agent that reads conversations."),
    project_option("Or for this project's agents."),
    click.option("--private", is_flag=True, help="Or for you alone, as they are at first."),
)


@click.group(cls=Group, invoke_without_command=True)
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
@click.option("--take", is_flag=True, help="Import all of it, for your review.")
async def find(app: App, take: bool) -> Report:
    """List the memory and instructions that your agents have already. No file is opened for that."""
    found = await app.capture.existing_memory()
    data = {"found": [{"title": f.title, "folder": str(f.folder), "files": list(map(str, f.paths))} for f in found]}
    if not found:
        return Report(data | {"import": None}, "None was found. Give a file to `afterword import PATH`.")
    table = Table(("Whose", "Folder", "Files"), [(f.title, str(f.folder), f.contents) for f in found], wrap=("Files",))
    if not take:
        hint = "\nImport all of it with `afterword imports find --take`, or some with `afterword import PATH`."
        return Report(data | {"import": None}, table, hint)
    report, ref = await run_import(app, [path for one in found for path in one.paths], name=FOUND_MEMORY)
    for skipped in report.skipped:
        say(str(skipped))
    review = f"Run `afterword learn`, then `afterword imports review {ref}`."
    return Report(data | {"import": ref}, table, f"\n{counted(report.new_messages, 'new note')}.", review * bool(ref))


@imports.command("scope")
@_id_argument
@chat_scope_options
async def choose_scope(app: App, ref: str, project: Path | None, personal: bool, private: bool) -> Report:
    """Choose who may search those of an import's conversations that came with no project.

    An agent also needs a grant that covers conversations.
    """
    batch = await app.imports.get(ref)
    if (scope := await chosen_scope(app, project, personal, private)) is None:
        raise UsageError("No scope was chosen.", "Give --personal, --private or --project DIR.")
    moved = await app.imports.choose_scope(batch, scope, origin())
    done = f"{counted(moved, 'conversation')}: {scope.label}."
    return Report({"conversations": moved}, done if moved else "None of its conversations came without a project.")


@imports.command()
@_id_argument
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
async def approve(app: App, ref: str) -> Report:
    """Approve all that an import proposes. Its attachments still wait."""
    decided = await app.review.approve(await _waiting(app, ref), origin(), progress)
    return Report({"approved": len(decided.changes)}, f"Approved {counted(len(decided.changes), 'change')}.")


@imports.command()
@_id_argument
async def reject(app: App, ref: str) -> Report:
    """Reject all that an import proposes."""
    decided = await app.review.reject(await _waiting(app, ref), origin(), progress)
    return Report({"rejected": len(decided.changes)}, f"Rejected {counted(len(decided.changes), 'change')}.")


@imports.command()
@_id_argument
async def cancel(app: App, ref: str) -> Report:
    """Stop learning from an import. What is learned stays, and importing it again brings the rest."""
    gone = await app.imports.cancel(await app.imports.get(ref), origin(), progress)
    return Report(
        {"messages": gone}, f"Removed {counted(gone, 'unlearned message')}." if gone else "Nothing was left to learn."
    )


@imports.command("take-back")
@_id_argument
@yes_option
async def take_back(app: App, ref: str) -> Report:
    """Remove what only this import brought, and restore what it replaced.

    Unlike `forget`, it lets you import the same file again.
    """
    batch = await app.imports.get(ref)
    if not said_yes():
        confirm(_described(await app.imports.loss(batch)), "Take it back?")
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


async def run_import(
    app: App, paths: Sequence[Path], scope: Scope | None = None, name: str = ""
) -> tuple[CaptureReport, str | None]:
    """Also returns the import's id, if it brought anything. Only a person at a terminal is asked about a large one."""
    async with app.imports.importing(paths, origin(), progress, name) as result:
        if scope and result.batch and result.batch.unplaced:
            await app.imports.choose_scope(result.batch, scope, origin())
        elif scope:
            say("It brought no chat without a project, so the scope was not used.")
        elif result.batch and result.batch.private:
            choose = f"afterword imports scope {result.batch.ref} --personal"
            say(f"{result.batch.private_notice} To change that, run `{choose}`, or give --project DIR.")
        if estimate := await app.import_estimate(result.batch):
            say(str(estimate))
            asks = origin() is Origin.TERMINAL and not wants_json()
            if asks and not _agrees_to_learn():
                await app.imports.take_back(estimate.batch, origin(), progress)
                raise AfterwordError("The import was taken back.")
            say(f"It is import {estimate.batch.ref}. `afterword imports` reviews, cancels or takes it back.")
    await app.queue.batch(0)  # a file is complete, so nothing waits for quiet
    return result.report, result.batch.ref if result.batch else None


def _agrees_to_learn() -> bool:
    """Ctrl-C is a no, since an import that is left as it is gets learned."""
    try:
        return ask(click.confirm, "Learn from it? No takes it back.", default=True, err=True)
    except click.Abort:
        return False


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
        "private": batch.private,
    }
