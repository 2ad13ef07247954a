"""The first run's choices: what there is to choose from, and the steps that carry them out."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from afterword.agents.setup.files import Edit
from afterword.agents.setup.service import AgentState, Setup
from afterword.app import App
from afterword.capture.discovery import FileStats
from afterword.capture.existing_memory import FoundMemory
from afterword.capture.service import SourceState
from afterword.capture.since import since_label
from afterword.domain.errors import AfterwordError
from afterword.domain.progress import no_progress
from afterword.domain.review import Origin
from afterword.domain.time import Moment
from afterword.learning.imports import FOUND_MEMORY
from afterword.learning.models.headless import HeadlessModel
from afterword.maintenance import own_agent
from afterword.maintenance.setting_changes import change_setting
from afterword.store.grants import Grant
from afterword.system import autostart
from afterword.system.chores import as_failure
from afterword.system.options import KEEP_CONVERSATIONS
from afterword.text.display import counted


@dataclass(frozen=True, slots=True)
class SetupState:
    """The current set-up. Reading it opens no conversation, and changes nothing."""

    sources: list[SourceState]
    file_stats: dict[str, FileStats]
    agents: list[AgentState]
    archive: bool
    archived: int
    account: str  # its host, if one is connected
    login: bool
    curators: list[HeadlessModel]  # the installed agents that could learn. None if another model was chosen
    own_agent: bool | None  # whether they do. None if the person has not said
    memory: list[FoundMemory]


@dataclass(frozen=True, slots=True)
class SetupChoices:
    sources: frozenset[str]
    since: Moment | None  # for the sources that this turns on
    archive: bool
    agents: frozenset[str]
    login: bool
    own_agent: bool | None = None  # None if it was not asked
    grant_archive: bool = False  # for the agents that this connects
    memory: tuple[Path, ...] = ()  # the files to import


@dataclass(frozen=True, slots=True)
class SetupStep:
    text: str
    run: Callable[[], Awaitable[object]]


async def survey(app: App) -> SetupState:
    sources, account, login = await app.capture.sources(), await app.accounts.current(), False
    with suppress(AfterwordError):  # turning it on will say why
        login = autostart.state(app.home).enabled
    learns = await own_agent.answer(app)
    return SetupState(
        sources=sources,
        file_stats={source.name: await app.capture.file_stats(source.name) for source in sources if source.found},
        agents=[state for state in await Setup(app).states() if state.known],
        archive=app.settings.get(KEEP_CONVERSATIONS),
        archived=await app.purge.count_archived(),
        account=account.host if account else "",
        login=login,
        curators=own_agent.installed_agents(app) if learns or not app.models.is_chosen() else [],
        own_agent=learns,
        memory=await app.capture.existing_memory(),
    )


async def edits_for(app: App, agents: frozenset[str]) -> list[Edit]:
    setup = Setup(app)
    return [edit for name in app.capture.profiles.agents() if name in agents for edit in await setup.plan(Grant(name))]


def steps(app: App, found: SetupState, chosen: SetupChoices) -> Iterator[SetupStep]:
    """Only what differs. The archive and the curator come first, since they must be set before anything is learned."""
    if chosen.archive != found.archive:
        erased = f", and erase its {counted(found.archived, 'message')} for good" if found.archived else ""
        text = "Keep conversations as a searchable archive." if chosen.archive else f"Keep no archive{erased}."
        yield SetupStep(text, partial(change_setting, app, KEEP_CONVERSATIONS, chosen.archive, Origin.WINDOW, _agreed))
    if chosen.own_agent and not found.own_agent:
        text = "Send each new conversation back to the agent that held it, to propose memories. Ask about earlier ones."
        yield SetupStep(text, partial(own_agent.agree, app, Origin.WINDOW))
    elif chosen.own_agent not in (None, found.own_agent):
        yield SetupStep("Propose memories with the built-in curator.", partial(own_agent.decline, app, Origin.WINDOW))
    yield from _source_steps(app, found, chosen)
    if chosen.memory:
        text = f"Read {counted(len(chosen.memory), 'file')} of memory, and propose what is there for review."
        yield SetupStep(text, partial(_import_memory, app, chosen.memory))
    yield from _agent_steps(app, found, chosen)
    if chosen.login != found.login:
        text = "Start at login." if chosen.login else "No longer start at login."
        switch = autostart.enable if chosen.login else autostart.disable
        yield SetupStep(text, partial(asyncio.to_thread, switch, app.home))


async def carry_out(app: App, found: SetupState, chosen: SetupChoices) -> list[AfterwordError]:
    """Returns what failed. The rest goes on, unless the archive could not be switched."""
    faults = []
    for number, step in enumerate(steps(app, found, chosen)):
        try:
            await step.run()
        except (AfterwordError, OSError) as error:
            faults.append(as_failure(step.text.rstrip("."), error))
            if number == 0 and found.archive != chosen.archive:
                break
    return faults


async def _agreed(_: str) -> bool:
    return True  # the step's text has said what is erased


def _source_steps(app: App, found: SetupState, chosen: SetupChoices) -> Iterator[SetupStep]:
    async def switch_on(name: str) -> None:
        await app.capture.limit(name, chosen.since, Origin.WINDOW)
        await app.capture.switch(name, True, Origin.WINDOW)

    reach = "all its conversations" if chosen.since is None else f"what was said since {since_label(chosen.since)}"
    for source in found.sources:
        if source.name in chosen.sources and not source.enabled:
            yield SetupStep(f"Learn from {source.title}: {reach}.", partial(switch_on, source.name))
        elif source.enabled and source.name not in chosen.sources:
            switch_off = partial(app.capture.switch, source.name, False, Origin.WINDOW)
            yield SetupStep(f"Stop reading {source.title}.", switch_off)


async def _import_memory(app: App, paths: tuple[Path, ...]) -> None:
    async with app.imports.importing(paths, Origin.WINDOW, no_progress, FOUND_MEMORY) as result:
        skipped = result.report.skipped
    await app.queue.batch(0)
    if skipped:
        title = f"Not all of your agents’ memory was read. {skipped[0]}"
        raise AfterwordError(title, "Under Agents ▸ Imports you can try again.")


def _agent_steps(app: App, found: SetupState, chosen: SetupChoices) -> Iterator[SetupStep]:
    setup = Setup(app)
    for agent in found.agents:
        if agent.known and agent.name in chosen.agents and not agent.grant:
            reads = ", and let it read earlier conversations" * chosen.grant_archive
            text = f"Give memory to {agent.title}{reads}. {agent.known.next_step}"
            yield SetupStep(text, partial(setup.add, Grant(agent.name, archive=chosen.grant_archive), Origin.WINDOW))
        elif agent.grant and agent.name not in chosen.agents:
            yield SetupStep(f"Take Afterword out of {agent.title}.", partial(setup.remove, agent.name, Origin.WINDOW))
