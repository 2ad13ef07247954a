"""recheck."""

import click

from afterword.app import App
from afterword.cli.commands import Group, confirm, origin, yes_option
from afterword.cli.json_output import statement_json
from afterword.cli.reports import Report, Table, listed, progress
from afterword.domain.errors import NotFoundError, UsageError
from afterword.domain.memories import evidence_json
from afterword.domain.scope import scope_json
from afterword.learning.recheck import ClearingOffer, count_of
from afterword.text.display import shorten


@click.group(cls=Group, invoke_without_command=True)
async def recheck(app: App) -> Report:
    """List what an earlier version learned, and this one would not have."""
    items = await app.recheck.items(progress)
    data = {"items": list(map(_json, items))}
    if not items:
        return Report(data, "There is nothing to recheck.")
    rows = [
        (
            item.ref,
            item.statement.text,
            item.scope.label,
            f"“{shorten(item.evidence[0].quote, 200)}”",
            item.reason.label + ("" if item.is_suggested else ", but you approved it"),
        )
        for item in items
    ]
    return Report(
        data,
        Table(("Id", "What", "Scope", "Quote", "Why"), rows, wrap=("What", "Quote", "Why")),
        f"\nThat is {count_of(items)}. Remove them with `afterword recheck clear ID…`, `--suggested` or `--all`.",
        "`afterword recheck keep` keeps the rest, and ends this offer.",
    )


@recheck.command()
@click.argument("ids", nargs=-1)
@click.option("--suggested", is_flag=True, help="All but the memories in your own words that you approved by hand.")
@click.option("--all", "everything", is_flag=True, help="All that is listed.")
@yes_option
async def clear(app: App, ids: tuple[str, ...], suggested: bool, everything: bool) -> Report:
    """Remove listed proposals and memories, after a backup.

    Unlike `reject` and `forget`, it hides and erases nothing of their conversations.
    """
    if bool(ids) + suggested + everything != 1:
        raise UsageError("Give ids, --suggested or --all.", "Run `afterword recheck` to see the ids.")
    items = await app.recheck.items(progress)
    if unknown := sorted(set(ids) - {item.ref for item in items}):
        raise NotFoundError(f"{unknown[0]} is not offered for clearing.", "Run `afterword recheck` to see the ids.")
    chosen = [item for item in items if everything or item.ref in ids or (suggested and item.is_suggested)]
    if memories := [shorten(item.statement.text, 150) for item in chosen if item.is_memory]:
        confirm("\n".join([f"This removes {count_of(chosen)}.", *listed("Memories", memories)]), "Clear them?")
    cleared = await app.recheck.clear({item.ref for item in chosen}, origin(), progress)
    left = await app.recheck.items(progress)
    return Report(
        {
            "cleared": [item.ref for item in cleared.items],
            "left": len(left),
            "backup": str(cleared.backup) if cleared.backup else None,
        },
        f"Cleared {count_of(cleared.items)}.",
        f"To undo it, restore the backup {cleared.backup}." if cleared.backup else "",
        f"Still offered: {count_of(left)}. `afterword recheck keep` ends the offer." if left else "",
    )


@recheck.command()
async def keep(app: App) -> Report:
    """Keep all that is still listed, and do not offer it again."""
    items = await app.recheck.items(progress)
    await app.recheck.keep_the_rest()
    return Report({"kept": len(items)}, f"Kept {count_of(items)}." if items else "There was nothing to recheck.")


def _json(item: ClearingOffer) -> dict[str, object]:
    return {
        "id": item.ref,
        "kind": "memory" if item.is_memory else "proposal",
        **statement_json(item.statement),
        "scope": scope_json(item.scope),
        "reason": item.reason,
        "suggested": item.is_suggested,
        "evidence": list(map(evidence_json, item.evidence)),
    }
