"""When Afterword has moved, the agents' settings and the login entry start a program that is gone."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from afterword.agents.setup.service import Setup
from afterword.app import App
from afterword.domain.errors import AfterwordError
from afterword.domain.sources import agent_of
from afterword.store.problems import Problem, clear_problem, raise_problem
from afterword.system import autostart
from afterword.system.commands import is_installed_for_good

_CAUSE = "moved:"
_RETRUST = " Codex will ask you to trust its hooks again."


@dataclass(frozen=True, slots=True)
class StaleEntry:
    name: str
    title: str
    program: str
    page: str
    repair: Callable[[], Awaitable[object]]

    @property
    def problem(self) -> Problem:
        title = f"{self.title} cannot start Afterword, because {self.program} is gone."
        action = f"Repair it under {self.page.capitalize()}, or run `afterword doctor --repair`."
        return Problem(_CAUSE + self.name, title, action, self.page)


async def stale_entries(app: App) -> list[StaleEntry]:
    setup = Setup(app)
    states = await setup.states() if await app.grants.all() else []
    found = [StaleEntry(s.name, s.title, s.moved, "agents", partial(setup.repair, s.name)) for s in states if s.moved]
    with suppress(AfterwordError):  # Settings and `doctor` tell of an entry that cannot be read
        if program := autostart.state(app.home).moved:
            repair = partial(asyncio.to_thread, autostart.repair, app.home)
            found.append(StaleEntry("login", "Your login", program, "settings", repair))
    return found


async def report_stale_entries(app: App) -> bool:
    """Store a problem for each stale entry, clear the others, and return whether there are any."""
    problems = [entry.problem for entry in await stale_entries(app)]
    stored = await app.database.column("SELECT cause FROM problems WHERE cause LIKE ? || '%'", (_CAUSE,))
    if problems or stored:
        async with app.database.transaction() as tx:
            for cause in set(stored) - {problem.cause for problem in problems}:
                await clear_problem(tx, cause)
            for problem in problems:
                await raise_problem(tx, problem)
    return bool(problems)


class MoveRepair:
    """A permanent installation repairs stale entries by itself. A checkout or a trial run only reports them."""

    def __init__(self, app: App) -> None:
        self.notify: Callable[[str, str], Awaitable[object]] | None = None
        self._app = app
        self._is_settled = False
        setup = Setup(app)
        # Each is tried once, whether or not it fails.
        self._at_start = [setup.update_plugins, setup.rename_copied_entries, self._repair]

    async def step(self) -> None:
        """The running app's chore."""
        while self._at_start:
            await self._at_start.pop(0)()
        if not self._is_settled:
            self._is_settled = not await report_stale_entries(self._app)

    async def _repair(self) -> None:
        if not is_installed_for_good():
            return
        repaired = []
        for entry in await stale_entries(self._app):
            with suppress(AfterwordError):  # then it is reported
                await entry.repair()
                repaired.append(entry)
        if repaired and self.notify:
            titles = ", ".join(entry.title for entry in repaired)
            more = _RETRUST * any(agent_of(entry.name) == "codex" for entry in repaired)
            await self.notify("Afterword has moved", f"These now start it from its new place: {titles}.{more}")
