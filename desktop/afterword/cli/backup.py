"""backup, restore."""

import asyncio
from pathlib import Path

import click

from afterword.app import App, open_app
from afterword.cli.commands import confirm, finish, json_option, origin, update_mirror, with_app, yes_option
from afterword.cli.outputs import check_output
from afterword.cli.reports import Report, progress_bar
from afterword.domain.text import counted, file_size
from afterword.forgetting import restoring
from afterword.forgetting.backing_up import Contents, back_up
from afterword.storage.backups import is_backup
from afterword.system import channel
from afterword.system.paths import Home


@click.command()
@click.argument("path", type=click.Path(path_type=Path))
@yes_option
@with_app
async def backup(app: App, path: Path, yes: bool) -> Report:
    """Write everything to one file that `restore` reads.

    It holds the memories, the conversations, the attachments and the record of what was forgotten. It is not
    encrypted. An earlier backup at PATH is replaced; any other file only if you agree.
    """
    path = check_output(app.home, path)
    if path.exists() and path.stat().st_size and not is_backup(path):
        confirm(f"{path} exists, and is not a backup.", "Replace it?", yes=yes)
    with progress_bar() as progress:
        made = await back_up(app.home, app.forgetting, path, progress)
    size = path.stat().st_size
    return Report(
        {"path": str(path), "bytes": size, **_json(made.contents, made.left_out)},
        f"Backed up {_described(made.contents, len(made.left_out))} to {path} ({file_size(size)}).",
        *(f"Left out, since its file is missing or damaged: {name}" for name in made.left_out),
    )


@click.command()
@click.argument("path", type=click.Path(path_type=Path))
@yes_option
@json_option
def restore(path: Path, yes: bool) -> None:
    """Put a backup in the place of the present data, which is kept.

    What you have forgotten since stays forgotten. Your settings, sources, rules, pauses, agents' grants and account
    stay as they are now.
    """
    home = Home.find()

    def ask(made_at: str | None, contents: Contents) -> None:
        made = f", made on {made_at[:10]}," if made_at else ""
        what_goes = f"The backup{made} holds {_described(contents)}. It replaces what is in {home.root}."
        confirm(what_goes, "Restore it?", yes=yes)

    done = asyncio.run(restoring.restore(home, path, origin(), ask, progress_bar))
    channel.tell(home, "changed")
    asyncio.run(_rewrite_mirror(home))
    finish(
        Report(
            {"kept": done.kept and str(done.kept), "switched_off": done.closed, **_json(done.contents, done.missing)},
            f"Restored {_described(done.contents, len(done.missing))}.",
            f"What it replaced is kept in {done.kept}." if done.kept else "",
            "The old database could not be read, so your latest choices are unknown. Sources, agents and the account "
            "are switched off until you turn them on again."
            if done.closed
            else "",
            *(f"The backup lacks the file of the attachment {name}." for name in done.missing),
        )
    )


async def _rewrite_mirror(home: Home) -> None:
    async with open_app(home) as app:
        await update_mirror(app)


def _described(contents: Contents, missing: int = 0) -> str:
    memories, messages = counted(contents.memories, "memory", "memories"), counted(contents.messages, "message")
    return f"{memories}, {messages} and {counted(len(contents.attachments) - missing, 'attachment')}"


def _json(contents: Contents, missing: list[str]) -> dict[str, object]:
    return {
        "memories": contents.memories,
        "messages": contents.messages,
        "attachments": len(contents.attachments) - len(missing),
        "missing_attachments": missing,
    }
