"""backup, restore."""

from pathlib import Path

import click

from afterword.app import App, open_app
from afterword.backups import restoring
from afterword.backups.create import BackedUp, Contents, back_up
from afterword.backups.files import is_backup
from afterword.cli.commands import Command, confirm, origin, update_mirror, yes_option
from afterword.cli.paths import TypedPath
from afterword.cli.reports import Report, progress
from afterword.domain.errors import NotFoundError, UsageError
from afterword.store.backup_folder import Kind
from afterword.system import channel
from afterword.system.files import check_output
from afterword.system.paths import Home
from afterword.text.display import counted, file_size


@click.command(cls=Command)
@click.argument("path", type=TypedPath(), required=False)
@yes_option
async def backup(app: App, path: Path | None) -> Report:
    """Write everything to one file that `restore` reads.

    It holds the memories, the conversations, the attachments and the record of what was forgotten. It is not
    encrypted. An earlier backup at PATH is replaced; any other file only if you agree.

    With no PATH it makes a copy in the data folder, like the automatic ones.
    """
    if path is None:
        path = await app.backups.make(Kind.MANUAL)
        made = BackedUp(Contents.of(path), left_out=[])
    else:
        path = check_output(app.home, path)
        if path.exists() and path.stat().st_size and not is_backup(path):
            confirm(f"{path} exists, and is not a backup.", "Replace it?")
        made = await back_up(app.home, app.purge, path, progress)
    size = path.stat().st_size
    return Report(
        {"path": str(path), "bytes": size, **_json(made.contents, made.left_out)},
        f"Backed up {_described(made.contents, len(made.left_out))} to {path} ({file_size(size)}).",
        *(f"Left out, since its file is missing or damaged: {name}" for name in made.left_out),
    )


@click.command(cls=Command)
@click.argument("path", type=TypedPath(), required=False)
@click.option("--last", is_flag=True, help="Take the newest whole backup in the data folder.")
@click.option("--empty", is_flag=True, help="Set a damaged database aside, and begin with an empty one.")
@yes_option
async def restore(path: Path | None, last: bool, empty: bool) -> Report:
    """Put a backup in the place of the present data, which is kept.

    What you have forgotten since stays forgotten. Your settings, sources, rules, pauses, agents' grants and account
    stay as they are now.
    """
    if (path is not None) + last + empty != 1:
        raise UsageError("Say what to restore.", "Give one of PATH, --last and --empty.")
    home = Home.find()

    def ask(made_at: str | None, contents: Contents) -> None:
        made = f", made on {made_at[:10]}," if made_at else f" {path}"
        what_goes = f"The backup{made} holds {_described(contents)}. It replaces what is in {home.root}."
        confirm(what_goes, "Restore it?")

    if empty:
        confirm(f"If {home.database} is damaged, it is set aside for an empty one.", "Go ahead?")
        done = await restoring.begin_anew(home, origin())
    else:
        path = path or await _last_backup(home)
        done = await restoring.restore(home, path, origin(), ask, progress)
    channel.tell(home, "changed")
    async with open_app(home) as app:
        await update_mirror(app)
    return Report(
        {"kept": done.kept and str(done.kept), "switched_off": done.closed, **_json(done.contents, done.missing)},
        "The database is empty now." if empty else f"Restored {_described(done.contents, len(done.missing))}.",
        *done.remarks,
    )


async def _last_backup(home: Home) -> Path:
    if copy := await restoring.last_good_backup(home):
        return copy.path
    raise NotFoundError(
        f"There is no whole backup in {home.backups}.",
        "Give the path of one that you keep elsewhere, or begin anew with `afterword restore --empty`.",
    )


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
