"""The question whether the person's own agents may learn from their conversations. It is asked once."""

from contextlib import suppress

from afterword.app import App
from afterword.domain.errors import SettingsError
from afterword.domain.review import Origin
from afterword.learning.models.headless import HeadlessModel
from afterword.learning.models.own_agents import OWN_AGENT_KIND
from afterword.learning.sending import AGREED
from afterword.maintenance.setting_changes import ANSWERED, change_curator, change_setting, note_answered
from afterword.memory.rules import About, Action, Rule
from afterword.store import marks
from afterword.store.decisions import record_decision
from afterword.system.options import CURATOR_KIND, DAILY_TOKENS
from afterword.system.programs import find_program


def installed_agents(app: App) -> list[HeadlessModel]:
    with suppress(SettingsError):  # a problem of its own
        return [model for model in app.models.as_own_agents().values() if find_program(model.program)]
    return []


async def answer(app: App) -> bool | None:
    """Whether they learn now. None if the person has not said."""
    with suppress(SettingsError):
        if app.settings.get(CURATOR_KIND) == OWN_AGENT_KIND:
            return True
    answered = app.models.is_chosen() or await marks.has(app.database, ANSWERED)
    return False if answered else None


async def to_ask_about(app: App) -> list[HeadlessModel]:
    """The installed agents whose conversations are read, for as long as the person has not answered."""
    if await answer(app) is not None:
        return []
    read = await app.capture.enabled()
    return [model for model in installed_agents(app) if model.agent in read] if read else []


def names_of(agents: list[HeadlessModel]) -> str:
    return " and ".join(model.title for model in agents) or "your own agent"


def terms(app: App, agents: list[HeadlessModel]) -> dict[str, str]:
    """What a yes means, by heading."""
    where = " ".join(f"{model.title} uses {model.endpoint.party}." for model in agents)
    cap = app.settings.get(DAILY_TOKENS)
    return {
        "What your agent is sent": "Your words and its replies, and related memories that it may already read. "
        "No tool output, and no private memory.",
        "Where that goes": f"Each conversation goes back to the agent that held it, and to no one new. {where}",
        "What it costs": "Some of your plan, or of your API credit. It uses the agent’s small model where there is one"
        + (f", and at most {cap:,} tokens a day. " if cap else ". ")
        + "You see an estimate, and are asked, before earlier conversations are sent.",
    }


async def agree(app: App, origin: Origin) -> None:
    """Let them learn what is said from now on. The mark comes first, so that the rule covers nothing older."""
    async with app.database.transaction() as tx:
        await marks.put(tx, AGREED)
    if app.settings.get(CURATOR_KIND) != OWN_AGENT_KIND:
        await change_curator(app, OWN_AGENT_KIND, origin)
    await app.set_rule(Rule(About.SENDING, Action.APPROVE), origin)
    await note_answered(app)
    await app.queue.retry()


async def decline(app: App, origin: Origin) -> None:
    if await answer(app):
        await change_setting(app, CURATOR_KIND, CURATOR_KIND.default, origin)
    await note_answered(app)
    async with app.database.transaction() as tx:
        await record_decision(tx, "chose the built-in curator", origin, detail="Not your own agents")
