"""curator."""

from dataclasses import asdict

import click

from afterword.app import App
from afterword.cli.commands import Group
from afterword.cli.reports import Report, Table
from afterword.domain.errors import SettingsError
from afterword.maintenance import own_agent
from afterword.store import spending
from afterword.system.options import CURATOR_KIND, DAILY_TOKENS
from afterword.text.display import counted

_DAYS = 14


@click.group(cls=Group, invoke_without_command=True)
async def curator(app: App) -> Report:
    """Show which model learns, and the tokens that it has used.

    Choose it with `afterword config set curator.kind KIND`, and the settings curator.url and curator.model.
    """
    app.models.chosen()  # a bad setting is an error here
    days = await spending.recent_days(app.database, _DAYS)
    estimate = await app.sending.estimate()
    rows = [(d.day, f"{d.requests:,}", f"{d.usage.input_tokens:,}", f"{d.usage.output_tokens:,}") for d in days]
    spent = [{"day": d.day, "requests": d.requests, **asdict(d.usage)} for d in days]
    ahead = estimate and {"conversations": estimate.conversations, "tokens": estimate.tokens, "days": estimate.days}
    return Report(
        await curator_json(app) | {"estimate": ahead, "days": spent},
        f"Curator: {await curator_line(app, brief=True)}",
        *(await app.routing.lines() if app.models.own_agents() else ()),
        str(estimate or ""),
        Table(("Day", "Requests", "Tokens in", "Tokens out"), rows) if rows else "",
    )


@curator.command()
async def test(app: App) -> Report:
    """Ask the model a fixed question, which holds nothing of yours."""
    tested = await app.routing.test()
    agents = await app.routing.agents() if app.models.own_agents() else []
    each = [{"model": model.name or None, "destination": model.destination} for model in tested]
    return Report(
        {**each[0], "tested": each},
        *(f"{model.name or 'The model'} at {model.destination} answers as it should." for model in tested),
        *(str(agent) for agent in agents if agent.obstacle),
    )


@curator.command()
async def models(app: App) -> Report:
    """List the models of the chosen server."""
    names = await app.models.names()
    return Report({"models": names}, "\n".join(names) or "The server has no models.")


async def curator_json(app: App) -> dict[str, object]:
    try:
        model, remote = app.models.chosen(), app.models.destination()
        return {
            "kind": app.settings.get(CURATOR_KIND),
            "model": (model.name or None) if model else None,
            "destination": model.destination if model else remote,
            "leaves_computer": remote is not None,
            "tokens_today": await spending.used_today(app.database),
            "daily_tokens": app.settings.get(DAILY_TOKENS),
        } | (await _own_agents_json(app) if app.models.own_agents() else {})
    except SettingsError as error:
        return {"kind": None, "error": str(error)}


async def _own_agents_json(app: App) -> dict[str, object]:
    return {
        "agents": [
            {
                "agent": agent.agent,
                "model": agent.name or None,
                "destination": agent.destination,
                "obstacle": agent.obstacle or None,
            }
            for agent in await app.routing.agents()
        ],
        "builtin_reasons": [{"reason": why, "jobs": count} for why, count in (await app.routing.reasons()).items()],
    }


async def curator_line(app: App, *, brief: bool = False) -> str:
    """`brief` leaves out what each agent does."""
    try:
        used = await spending.today_in_words(app.database, app.settings.get(DAILY_TOKENS))
        if app.models.own_agents():
            return " ".join(["your own agents.", *([] if brief else await _own_agents_in_short(app)), used])
        if (model := app.models.chosen()) is None:
            names = own_agent.names_of(agents) if (agents := await own_agent.to_ask_about(app)) else ""
            offer = f" {names} can find more: `afterword config set curator.kind own-agent`." if names else ""
            return f"built-in. Nothing leaves this computer.{offer}"
    except SettingsError as error:
        return str(error)
    where = model.destination + ("" if model.leaves_computer else ", on this computer")
    return f"{model.name or 'a model'} at {where}. {used}"


async def _own_agents_in_short(app: App) -> list[str]:
    lines = list(map(str, await app.routing.agents()))
    if count := sum((await app.routing.reasons()).values()):
        lines.append(f"The built-in curator took {counted(count, 'recent job')}: `afterword curator` says why.")
    return lines
