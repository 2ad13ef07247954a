"""export."""

import json
import os
import sys
from collections.abc import AsyncIterator, Mapping
from pathlib import Path
from typing import BinaryIO

import click

from afterword.app import App
from afterword.cli.commands import json_option, wants_json, with_app
from afterword.cli.outputs import check_output
from afterword.cli.reports import Report, progress_bar
from afterword.domain.progress import Progress, no_progress
from afterword.domain.text import counted
from afterword.memory.export import exported_memories
from afterword.system.files import replacing

Records = AsyncIterator[Mapping[str, object]]

_output_option = click.option(
    "--output",
    "-o",
    type=click.Path(path_type=Path, allow_dash=True),
    metavar="PATH",
    help="A file, in place of stdout.",
)


@click.group(no_args_is_help=False)
@json_option
def export() -> None:
    """Write your messages or memories as JSON Lines that `import` reads back.

    With --json and no -o, the same records are printed as one JSON object.
    """


@export.command()
@_output_option
@with_app
async def messages(app: App, output: Path | None) -> Report | None:
    """Every stored message, in the plain history format."""
    from afterword.capture.history_export import count_messages, exported_messages

    total = await count_messages(app.database)
    return await _export(app, exported_messages(app.database), total, output, ("message", "messages"))


@export.command()
@_output_option
@with_app
async def memories(app: App, output: Path | None) -> Report | None:
    """Every memory, private and replaced ones too, with its evidence."""
    total = await app.memories.count(history=True)
    return await _export(app, exported_memories(app.database), total, output, ("memory", "memories"))


async def _export(app: App, records: Records, total: int, output: Path | None, nouns: tuple[str, str]) -> Report | None:
    if output is None or str(output) == "-":
        await _print(records, nouns[1])
        return None
    path = check_output(app.home, output)
    with progress_bar() as progress, replacing(path) as file:
        count = await _write_lines(records, file, total, progress)
    return Report({"path": str(path), nouns[1]: count}, f"Wrote {counted(count, *nouns)} to {path}.")


async def _print(records: Records, name: str) -> None:
    stdout = sys.stdout.buffer
    try:
        await (_write_object(records, stdout, name) if wants_json() else _write_lines(records, stdout, 0, no_progress))
        stdout.flush()
    except BrokenPipeError:
        # The reader, such as `head`, has had enough. Python would try to flush again on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stdout.fileno())


async def _write_lines(records: Records, file: BinaryIO, total: int, progress: Progress) -> int:
    count = 0
    async for record in records:
        if count % 1000 == 0:
            progress("Exporting", count, max(count, total))
        file.write(_encoded(record) + b"\n")
        count += 1
    return count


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
