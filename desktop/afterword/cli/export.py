"""export."""

import json
import os
import sys
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from pathlib import Path
from typing import BinaryIO

import click

from afterword.app import App
from afterword.cli.commands import Group, confirm, said_yes, wants_json, yes_option
from afterword.cli.paths import TypedPath
from afterword.cli.reports import Report, listed, progress
from afterword.domain.errors import AfterwordError
from afterword.domain.scope import EVERYTHING, Reach
from afterword.memory.export import exported_memories
from afterword.memory.export_files import is_unchanged_export, note_export
from afterword.memory.export_folder import PageFolder
from afterword.memory.export_markdown import MAIN_PAGE, PageSource, read_pages
from afterword.store.database import Database
from afterword.system.files import check_output, replacing
from afterword.text.display import counted

Records = AsyncIterator[Mapping[str, object]]

_OUTPUT = TypedPath(allow_dash=True)
_output_option = click.option("--output", "-o", type=_OUTPUT, metavar="PATH", help="A file, in place of stdout.")


@click.group(cls=Group, no_args_is_help=False)
def export() -> None:
    """Write your messages or memories as JSON Lines that `import` reads back, or as Markdown.

    With --json and no -o, the same records are printed as one JSON object. -o replaces an earlier export that is
    unchanged, and any other file only if you agree.
    """


@export.command()
@_output_option
@yes_option
async def messages(app: App, output: Path | None) -> Report | None:
    """Every stored message, in the plain history format."""
    from afterword.capture.history_export import count_messages, exported_messages

    total = await count_messages(app.database)
    return await _export(app, exported_messages, total, output, ("message", "messages"))


@export.command()
@_output_option
@yes_option
async def memories(app: App, output: Path | None) -> Report | None:
    """Every memory, private and replaced ones too, with its evidence."""
    total = await app.memories.count(history=True)
    return await _export(app, exported_memories, total, output, ("memory", "memories"))


@export.command()
@click.option("--output", "-o", type=_OUTPUT, metavar="DIR", help="A folder, in place of stdout.")
@click.option("--private/--no-private", default=True, show_default=True, help="Include what only you can see.")
@yes_option
async def markdown(app: App, output: Path | None, private: bool) -> Report | None:
    """MEMORY.md, a page for each project, daily logs and the archived conversations.

    In the folder it changes only the pages of an earlier export, and asks first if you have edited one.
    The setting mirror.folder keeps one up to date.
    """
    folder = None if output is None or str(output) == "-" else _check_folder(app, output)
    if not private:
        await app.screening.catch_up(progress)
    source = await read_pages(app.database, EVERYTHING if private else Reach(every_project=True))
    if folder is None:
        await _print(_pages(source), "pages", _write_pages)
        return None
    pages = PageFolder(folder, "export")
    if not said_yes() and (edited := await pages.edited(source)):
        named = listed(f"These pages in {folder} may hold edits of yours, which would be lost", edited)
        confirm("\n".join([*named, "To keep one, rename it."]), "Go ahead?")
    written = await pages.write(source, progress)
    written.require_complete()
    return Report(
        {"path": str(folder), "pages": written.pages, "changed": written.changed, "removed": written.removed},
        f"Wrote {counted(written.pages, 'page')} to {folder}.",
    )


def _check_folder(app: App, folder: Path) -> Path:
    folder = folder.resolve()
    if folder.exists() and not folder.is_dir():
        raise AfterwordError(f"{folder} is not a folder.", "Give the name of a folder.")
    check_output(app.home, folder / MAIN_PAGE if folder.exists() else folder)
    return folder


async def _pages(source: PageSource) -> Records:
    for path, page in source.pages():
        yield {"path": path, "text": await source.text_of(page)}


async def _export(
    app: App, read: Callable[[Database], Records], total: int, output: Path | None, nouns: tuple[str, str]
) -> Report | None:
    if output is None or str(output) == "-":
        await _print(read(app.database), nouns[1], _write_lines)
        return None
    path = check_output(app.home, output)
    if (
        not said_yes()
        and path.exists()
        and path.stat().st_size
        and not await is_unchanged_export(app.home, path, read(app.database))
    ):
        confirm(f"{path} exists, and is not an unchanged export of Afterword’s.", "Replace it?")
    with replacing(path) as file:
        count = await _write_lines(read(app.database), file, total)
    note_export(app.home, path)
    return Report({"path": str(path), nouns[1]: count}, f"Wrote {counted(count, *nouns)} to {path}.")


async def _print(records: Records, name: str, write: Callable[[Records, BinaryIO], Awaitable[object]]) -> None:
    progress.hide()
    stdout = sys.stdout.buffer
    try:
        await (_write_object(records, stdout, name) if wants_json() else write(records, stdout))
        stdout.flush()
    except BrokenPipeError:
        # The reader, such as `head`, has had enough. Python would try to flush again on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stdout.fileno())


async def _write_lines(records: Records, file: BinaryIO, total: int | None = None) -> int:
    """With a `total` it shows progress."""
    count = 0
    async for record in records:
        if total is not None and count % 1000 == 0:
            progress("Exporting", count, max(count, total))
        file.write(_encoded(record) + b"\n")
        count += 1
    return count


async def _write_pages(pages: Records, file: BinaryIO) -> None:
    async for page in pages:
        file.write(f"<!-- {page['path']} -->\n\n{page['text']}\n".encode())


async def _write_object(records: Records, file: BinaryIO, name: str) -> None:
    file.write(f'{{"{name}": ['.encode())
    separator = b""
    async for record in records:
        file.write(separator + _encoded(record))
        separator = b", "
    file.write(b"]}\n")


def _encoded(record: Mapping[str, object]) -> bytes:
    """Readable in any script. Only what some readers take for the end of a line is escaped."""
    line = json.dumps(record, ensure_ascii=False)
    return line.replace("\u2028", "\\u2028").replace("\u2029", "\\u2029").replace("\x85", "\\u0085").encode()
