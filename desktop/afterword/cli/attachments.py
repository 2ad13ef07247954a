"""attachments."""

import click

from afterword.app import App
from afterword.cli.commands import Group
from afterword.cli.json_output import attachment_json
from afterword.cli.reports import Report, Table, progress
from afterword.domain.attachments import INSTALL_OCR, Attachment, Reading
from afterword.domain.errors import UsageError
from afterword.domain.review import Selection
from afterword.domain.time import day_label
from afterword.text.display import file_size, shorten


@click.group(cls=Group, invoke_without_command=True)
async def attachments(app: App) -> Report:
    """List the attachments that you kept, or show one.

    `edit` and `forget` take their ids, and `recall` finds them. `jobs` lists those that still wait.
    """
    kept = await app.attachments.kept()
    rows = [(a.ref, described(a), its_message(a), a.scope.label, day_label(a.said_at)) for a in kept]
    table = Table(("Id", "Name", "Message", "Scope", "Said"), rows, wrap=("Name", "Message"))
    held = " ".join(attachment.ref for attachment in kept if attachment.held_back)
    return Report(
        {"attachments": [attachment_json(attachment) for attachment in kept]},
        table if rows else "No attachments are kept.",
        f"To let an account have one that shows a secret, approve it by its id: {held}." if held else "",
        await secrets_waiting(app),
        INSTALL_OCR if any(attachment.reading is Reading.NO_OCR for attachment in kept) else "",
    )


@attachments.command()
@click.argument("ref", metavar="ID")
@click.option("--read-again", is_flag=True, help="First read it again, as after it took too long.")
async def show(app: App, ref: str, read_again: bool) -> Report:
    """Show an attachment's message and its text, whether it is kept or waits."""
    if not (ids := Selection.parse([ref]).attachments):
        raise UsageError("This command takes an attachment.", "Their ids start with a.")
    if read_again:
        await app.attachment_reader.read_again(ids[0])
    await app.attachment_reader.catch_up(progress, only=ids)
    attachment, text = await app.attachments.get(ids[0]), await app.attachments.text(ids[0])
    path = app.attachment_files.path(attachment.sha256)
    return Report(
        attachment_json(attachment) | {"text": text, "path": str(path)},
        f"{described(attachment)}\n{path}",
        f"Came with: “{attachment.message}”" if attachment.message else "",
        text and f"\n{text}",
    )


def described(attachment: Attachment) -> str:
    lines = (f"{attachment.name} ({file_size(attachment.size)})", attachment.warning, attachment.reading.note)
    return "\n".join(filter(None, lines))


def its_message(attachment: Attachment) -> str:
    return f"“{shorten(attachment.message, 150)}”" if attachment.message else ""


async def secrets_waiting(app: App) -> str:
    waiting = await app.attachments.get_many(await app.inbox.all_attachments())
    refs = ", ".join(attachment.ref for attachment in waiting if attachment.shows_secret)
    return f"Shows a secret, and waits until you decide it by its id: {refs}." if refs else ""
