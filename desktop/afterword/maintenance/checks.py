"""What `doctor` looks at. A check returns a line on what it found, or raises what is wrong with its fix."""

import asyncio
import os
import shutil
from collections.abc import Awaitable, Callable
from functools import partial

from afterword.agents.setup.service import AgentState, Setup
from afterword.app import App
from afterword.backups.automatic import holds_something
from afterword.capture.redaction import own_patterns
from afterword.domain.errors import AfterwordError
from afterword.domain.review import JobState
from afterword.domain.time import DAY, MINUTE, SECOND, day_label, now
from afterword.learning.queue import STALLED_AFTER
from afterword.recall.indexing import SearchMode
from afterword.store import backup_folder
from afterword.store.damage import check_tables, check_whole
from afterword.store.database import DamagedError, reading
from afterword.store.search_indexes import check_indexes
from afterword.system import autostart, channel
from afterword.system.keyring import Keyring, KeyringError
from afterword.system.options import ATTEMPT_SECONDS, BACKUP_DAYS, SECRET_PATTERNS
from afterword.system.threads import in_stoppable_thread
from afterword.text.display import counted, file_size

_LEAST_ROOM = 50 * 2**20


class CheckRemark(AfterwordError):  # noqa: N818
    """Worth knowing, though nothing is broken."""


async def database(app: App) -> str:
    home = app.home
    await in_stoppable_thread(partial(check_tables, home.database))
    async with reading(app.home.database) as db:
        if await db.one("SELECT 1 FROM pragma_foreign_key_check LIMIT 1"):
            raise DamagedError(home.database, "has rows that point to nothing")
    size, free = await app.database.size(), shutil.disk_usage(home.root).free
    if free < (needed := max(_LEAST_ROOM, 2 * size)):
        raise AfterwordError(
            f"The disk has only {file_size(free)} free.", f"Free {file_size(needed)}: forgetting and backups need it."
        )
    return f"Whole, {file_size(size)}."


async def indexes(app: App) -> str:
    await in_stoppable_thread(partial(check_whole, app.home.database))
    async with reading(app.home.database) as db:
        await check_indexes(db)
    return "They match the memories and the archive."


async def attachments(app: App) -> str:
    rows = await app.database.all("SELECT id, sha256, name FROM attachments WHERE state != 'rejected'")
    present = await asyncio.to_thread(lambda: {path.name for path in app.home.attachments.glob("*")})
    if missing := [row for row in rows if row["sha256"] not in present]:
        raise AfterwordError(
            f"{counted(len(missing), 'file')} missing from {app.home.attachments}, such as {missing[0]['name']}.",
            f"Restore a backup, or let it go with `afterword forget a{missing[0]['id']}`.",
        )
    return f"{counted(len(rows), 'file')}."


async def backups(app: App) -> str:
    if not (days := app.settings.get(BACKUP_DAYS)):
        raise CheckRemark("Automatic backups are off.", f"Run `afterword config set {BACKUP_DAYS.key} 1`.")
    newest = next(iter(backup_folder.listed(app.home, *backup_folder.BACKUPS)), None)
    found = f"The last one is from {day_label(newest.made_at)}." if newest else "There is none yet."
    if await holds_something(app.database) and (newest is None or now() - newest.made_at > 2 * days * DAY):
        raise CheckRemark(found, "The app makes one when it has run for ten minutes. `afterword backup` makes one now.")
    return found


async def settings(app: App) -> str:
    for fault in app.settings.faults():
        raise fault
    own_patterns(app.settings.get(SECRET_PATTERNS))
    return "Valid."


async def keyring(app: App) -> str:
    try:
        await Keyring(app.home).check(prompt=False)
    except KeyringError as error:
        if await app.accounts.current() or await app.database.value("SELECT 1 FROM model_keys"):
            raise
        raise CheckRemark(error.title, f"Only an account or an API key needs one. {error.action}") from None
    return "It answers."


async def sources(app: App) -> str:
    if not (enabled := [source for source in await app.capture.sources() if source.enabled]):
        raise CheckRemark("No source is on, so nothing is learned.", "Run `afterword sources on NAME`.")
    for source in enabled:
        if source.found and not os.access(source.folder, os.R_OK | os.X_OK):
            raise AfterwordError(f"{source.folder} cannot be read.", "Correct its permissions.")
    await _raise_stored(app, "source:")
    for source in enabled:
        if not source.found:
            action = f"Use {source.title} once, or run `afterword sources off {source.name}`."
            raise CheckRemark(f"{source.title} is on, but {source.folder} does not exist.", action)
    return f"Reading {', '.join(source.title for source in enabled)}."


async def hooks(app: App) -> str:
    if not (granted := [state for state in await Setup(app).states() if state.grant]):
        raise CheckRemark("No agent gets memory.", "Run `afterword agents add NAME`.")
    faults = [fault for state in granted if (fault := _fault_of(state))]
    if faults:
        actions = dict.fromkeys(fault.action for fault in faults)
        raise AfterwordError(" ".join(fault.title for fault in faults), " ".join(actions))
    return f"Connected: {', '.join(state.title for state in granted)}."


def _fault_of(state: AgentState) -> AfterwordError | None:
    add = f"Run `afterword agents add {state.name}`."
    if state.fault:
        return AfterwordError(state.fault, add)
    if state.moved:
        return AfterwordError(f"{state.title} starts {state.moved}, which is gone.", "Run `afterword doctor --repair`.")
    if state.other_home:
        return AfterwordError(f"{state.title} uses the data folder {state.other_home}.", add)
    if state.wired is False and not state.other_program:
        return AfterwordError(f"Some of Afterword's entries are missing from {state.title}'s settings.", add)
    return state.silence


async def login(app: App) -> str:
    state = autostart.state(app.home)
    if state.moved:
        raise AfterwordError(state.remark, "Run `afterword doctor --repair`.")
    return f"Start at login is {'on' if state.enabled else 'off'}. {state.remark}".strip()


async def search_model(app: App) -> str:
    state = await app.indexer.state()
    if state.mode is SearchMode.KEYWORDS and app.embedder.failure():
        raise CheckRemark(state.summary)
    return state.summary


async def curator(app: App) -> str:
    await app.encoder.check()
    if not app.models.is_chosen():
        return "Built in, with no model to ask."
    agents = await app.routing.agents() if app.models.own_agents() else []
    unable = [str(agent) for agent in agents if agent.obstacle]
    tested = [] if agents and len(unable) == len(agents) else await app.routing.test()
    answers = [f"{model.name or 'The model'} at {model.destination} answers." for model in tested]
    if unable:
        raise CheckRemark(" ".join([*answers, *unable]), "Mend that, or choose another curator in Settings.")
    return " ".join(answers)


async def account(app: App) -> str:
    if (state := await app.accounts.state()) is None:
        return "None is connected."
    await app.accounts.check()
    await _raise_stored(app, "account:")
    return f"{state.summary}."


async def queue(app: App) -> str:
    jobs, paused = await app.inbox.counts(), await app.pauses.current()
    running = await asyncio.to_thread(channel.state_of_app, app.home)
    if running == channel.NOT_ANSWERING:
        raise AfterwordError("The app is running but does not answer.", "End it, and start it again.")
    if failed := jobs[JobState.FAILED]:
        action = "`afterword jobs` says why. Then run `afterword retry --all`."
        raise AfterwordError(f"{counted(failed, 'job')} failed.", action)
    await _raise_stored(app, "model:", "learning:")
    if paused:
        raise CheckRemark("Paused, so nothing is read or learned.", "Run `afterword resume`.")
    limit = STALLED_AFTER + app.settings.get(ATTEMPT_SECONDS) * SECOND
    if (stalled_for := await app.queue.stalled_for()) > limit:
        action = "Start Afterword" if running == channel.NOT_RUNNING else "Quit Afterword and start it again"
        title = f"Work is waiting, and nothing has moved for {counted(stalled_for // MINUTE, 'minute')}."
        raise AfterwordError(title, f"{action}, or run `afterword learn`.")
    if asking := jobs[JobState.CONSENT]:
        raise CheckRemark(f"{counted(asking, 'job')} cannot be learned without your consent.", "See `afterword jobs`.")
    return f"{counted(jobs[JobState.QUEUED] + jobs[JobState.LEARNING], 'job')} to learn. The app is {running}."


async def _raise_stored(app: App, *areas: str) -> None:
    for problem in await app.problems.current():
        if problem.cause.startswith(areas):
            raise AfterwordError(problem.title, problem.action)


CHECKS: dict[str, Callable[[App], Awaitable[str]]] = {
    "database": database,
    "indexes": indexes,
    "attachments": attachments,
    "backups": backups,
    "settings": settings,
    "keyring": keyring,
    "sources": sources,
    "hooks": hooks,
    "login": login,
    "search": search_model,
    "model": curator,
    "account": account,
    "queue": queue,
}
