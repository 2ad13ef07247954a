"""curator."""

import click

from afterword.app import App
from afterword.cli.commands import with_app
from afterword.cli.reports import Report, Table
from afterword.domain.errors import SettingsError
from afterword.learning.models import spending
from afterword.system.options import CURATOR_KIND, DAILY_TOKENS

_DAYS = 14


@click.group(invoke_without_command=True)
@with_app
async def curator(app: App) -> Report:
    """Show which model learns, and the tokens that it has used.

    Choose it with `afterword config set curator.kind KIND`, and the settings curator.url and curator.model.
    """
    app.models.chosen()  # a bad setting is an error here
    days = await spending.recent_days(app.database, _DAYS)
    estimate = await app.sending.estimate()
    rows = [(d.day, f"{d.requests:,}", f"{d.usage.input_tokens:,}", f"{d.usage.output_tokens:,}") for d in days]
    return Report(
        await curator_json(app)
        | {
            "estimate": estimate
            and {"conversations": estimate.conversations, "tokens": estimate.tokens, "days": estimate.days},
            "days": [
                {
                    "day": day.day,
                    "requests": day.requests,
                    "input_tokens": day.usage.input_tokens,
                    "output_tokens": day.usage.output_tokens,
                }
                for day in days
            ],
        },
        f"Curator: {await curator_line(app)}",
        str(estimate or ""),
        Table(("Day", "Requests", "Tokens in", "Tokens out"), rows) if rows else "",
    )


@curator.command()
@with_app
async def test(app: App) -> Report:
    """Ask the model a fixed question, which holds nothing of yours."""
    model = await app.models.test()
    return Report(
        {"model": model.name or None, "destination": model.destination},
        f"{model.name or 'The model'} at {model.destination} answers as it should.",
    )


@curator.command()
@with_app
async def models(app: App) -> Report:
    """List the models of the chosen server."""
    names = await app.models.names()
    return Report({"models": names}, "\n".join(names) or "The server has no models.")


async def curator_json(app: App) -> dict[str, object]:
    try:
        model = app.models.chosen()
        return {
            "kind": app.settings.get(CURATOR_KIND),
            "model": (model.name or None) if model else None,
            "destination": model.destination if model else None,
            "leaves_computer": bool(model and model.leaves_computer),
            "tokens_today": await spending.used_today(app.database),
            "daily_tokens": app.settings.get(DAILY_TOKENS),
        }
    except SettingsError as error:
        return {"kind": None, "error": str(error)}


async def curator_line(app: App) -> str:
    try:
        if (model := app.models.chosen()) is None:
            return "built-in. Nothing leaves this computer."
        where = model.destination + ("" if model.leaves_computer else ", on this computer")
        used = await spending.today_in_words(app.database, app.settings.get(DAILY_TOKENS))
    except SettingsError as error:
        return str(error)
    return f"{model.name or 'a model'} at {where}. {used}"
