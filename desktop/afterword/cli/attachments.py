"""attachments."""

import click

from afterword.app import App
from afterword.cli.commands import with_app
from afterword.cli.json_output import attachment_json
from afterword.cli.reports import Report, Table
from afterword.domain.time import day_label
from afterword.text.display import file_size


@click.command()
@with_app
async def attachments(app: App) -> Report:
    """List the attachments that you kept.

    `edit` and `forget` take their ids. `jobs` lists those that still wait.
    """
    kept = await app.inbox.kept_attachments()
    rows = [(a.ref, a.name, file_size(a.size), a.scope.label, day_label(a.said_at)) for a in kept]
    return Report(
        {"attachments": [attachment_json(attachment) for attachment in kept]},
        Table(("Id", "Name", "Size", "Scope", "Said"), rows, wrap=("Name",)) if rows else "No attachments are kept.",
    )
