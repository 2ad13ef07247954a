"""recall and read-on. `main` first offers a plain `recall` to the running app."""

import json
from pathlib import Path

import click

from afterword.app import App
from afterword.cli.commands import Command, project_option, wants_json
from afterword.cli.reports import Report, error_json, say
from afterword.domain.errors import UsageError
from afterword.domain.scope import Reach
from afterword.recall.output import for_people, reply_json
from afterword.recall.replies import Reply
from afterword.system.stdin import stdin_lines
from afterword.text.display import one_line


@click.command(cls=Command)
@click.argument("query", nargs=-1, required=True)
@click.option("--budget", type=click.IntRange(0), metavar="N", help="The most tokens that a reply may take.")
@project_option("What an agent working there gets.")
async def recall(app: App, query: tuple[str, ...], budget: int | None, project: Path | None) -> Report | None:
    """Search memories and past conversations.

    Without --project it searches every scope. With - as the query, it reads one query a line and prints one reply a
    line.
    """
    reach, tokens = await app.recall_limits(project, budget)
    if query == ("-",):
        await _answer_lines(app, reach, tokens)
        return None
    return _report(await app.recall.answer(" ".join(query), reach, tokens), budget)


@click.command("read-on", cls=Command)
@click.argument("handle")
@click.option("--budget", type=click.IntRange(0), metavar="N", help="The most tokens that the reply may take.")
@project_option("What an agent working there gets.")
async def read_on(app: App, handle: str, budget: int | None, project: Path | None) -> Report:
    """Read the exchange round a line that recall gave.

    The handle stands in square brackets at the end of the line.
    """
    reach, tokens = await app.recall_limits(project, budget)
    return _report(await app.recall.read_on(handle, reach, tokens), tokens)


def _report(reply: Reply, budget: int | None) -> Report:
    return Report(reply_json(reply), for_people(reply, budget))


async def _answer_lines(app: App, reach: Reach, budget: int) -> None:
    """A refused query gets an empty reply, so that the others stay on their lines."""
    refused = False
    async for line in stdin_lines():
        try:
            data = reply_json(await app.recall.answer(line, reach, budget))
        except UsageError as error:
            say(f"afterword: {error}")
            data = reply_json(Reply()) | {"error": error_json(error)}
            refused = True
        print(json.dumps(data) if wants_json() else one_line(str(data["text"])), flush=True)
    if refused:
        click.get_current_context().exit(1)
