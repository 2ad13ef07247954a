"""Adding and removing agents: the grant, and the changes to the agent's own files."""

import asyncio
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from afterword.agents.setup.files import Edit
from afterword.agents.setup.silence import is_silent
from afterword.agents.setup.wiring import Wiring
from afterword.app import App
from afterword.capture.agents.protocol import KnownAgent, Launch
from afterword.capture.profiles import Profile
from afterword.domain.errors import AfterwordError, NotFoundError, UsageError
from afterword.domain.review import Origin
from afterword.domain.sources import agent_of
from afterword.domain.time import Moment
from afterword.store import deliveries
from afterword.store.decisions import record_decision
from afterword.store.grants import ONE_OFF, Grant
from afterword.system.commands import Drift, shell_line, shell_words
from afterword.system.files import private_folder
from afterword.system.places import Places
from afterword.system.shared_folder import opened


@dataclass(frozen=True, slots=True)
class AgentState(Drift):
    name: str
    grant: Grant | None
    asking: bool
    last_used: Moment | None
    known: KnownAgent | None = field(compare=False)
    installed: bool | None = None  # this and `wired` are None for an agent that we do not know
    wired: bool | None = None
    fault: str = ""  # why its settings cannot be read
    unread: bool = False  # it has memory, but its source is off, so nothing is learned from its conversations
    silent: bool = False  # it is wired, and has had conversations in which it did not ask for memory

    @property
    def title(self) -> str:
        if self.name == ONE_OFF:
            return "Commands with a one-off grant"
        return self.known.title if self.known else self.name

    @property
    def summary(self) -> str:
        if self.grant is None:
            found = {True: "Found", False: "Not found", None: "No grant"}[self.installed]
            return "Asks for memory" if self.asking else found
        if self.other_home:
            return "Uses another data folder"
        if self.moved:
            return "Afterword has moved"
        if self.other_program:
            return "Uses another installation"
        if self.silent:
            return "Gets no memory"
        return "Set-up incomplete" if self.wired is False else "Connected"

    @property
    def silence(self) -> AfterwordError | None:
        title = f"{self.title} is set up, but has had conversations without asking for memory."
        return AfterwordError(title, self.known.if_silent) if self.silent and self.known else None


class Setup:
    def __init__(self, app: App) -> None:
        self._home = app.home
        self._database = app.database
        self._capture = app.capture
        self.grants = app.grants

    async def states(self) -> list[AgentState]:
        """Those that we know, then any other that has a grant, asks for one, or has used memory."""
        grants = {grant.agent: grant for grant in await self.grants.all()}
        asking, used = await self.grants.offered(), await deliveries.last_used(self._database)
        read = await self._database.column("SELECT name FROM sources WHERE enabled")
        states, agents = [], self._capture.profiles.agents()
        for name in [*agents, *sorted({*grants, *asking, *used} - set(agents))]:
            known = agents.get(name)
            unread = bool(known and known.reader) and name in grants and name not in read
            state = AgentState(name, grants.get(name), name in asking, used.get(name), known, unread=unread)
            state = await asyncio.to_thread(self._inspected, state, known) if known else state
            if known and state.wired and not grants[name].mailbox:
                state = replace(state, silent=await is_silent(self._database, name, known, is_read=name in read))
            states.append(state)
        return states

    async def grant_of(self, name: str) -> Grant:
        if grant := await self.grants.find(name):
            return grant
        raise NotFoundError(f"{name} has no grant.", f"Give it one with `afterword agents add {name}`.")

    def launch(self, name: str) -> Launch:
        return self._wiring(Grant(name)).launch

    async def plan(self, grant: Grant) -> list[Edit]:
        """What adding would change. Raises if one of the files cannot take it."""
        self._capture.profiles.require_readable()
        wiring = self._wiring(grant)
        for other in await self._others(grant.agent):
            for path in wiring.paths() & self._wiring(other).paths():
                title = f"{grant.agent} and {other.agent} share {path}, so they cannot have separate grants."
                raise UsageError(title, "Give each a copy of that file in place of the link, or connect only one.")
        return await asyncio.to_thread(wiring.additions)

    async def add(self, grant: Grant, origin: Origin) -> list[Edit]:
        if grant.agent == ONE_OFF:
            raise UsageError(f"The name {ONE_OFF} is kept for `afterword run`.", "Choose another.")
        edits = await self.plan(grant)
        await self.change(replace(grant, places=self._wiring(grant).places, by_hand=False), origin)
        for edit in edits:
            await asyncio.to_thread(edit.apply)
        return edits

    async def add_other(self, grant: Grant, origin: Origin) -> None:
        """Add an agent that we cannot wire. Its name must be unused."""
        if self._wiring(grant).is_known or await self.grants.find(grant.agent):
            raise UsageError(f"There is already an agent called {grant.agent}.", "Choose another name.")
        await self.add(grant, origin)

    async def change(self, grant: Grant, origin: Origin) -> bool:
        """Change the grant, and leave the agent's files as they are."""
        if grant.mailbox:
            self._prepare_mailbox(grant.mailbox)
        return await self.grants.give(grant, origin)

    async def repair(self, name: str) -> list[Edit]:
        return await asyncio.to_thread(self._wiring(await self.grant_of(name)).repoint)

    async def update_plugins(self) -> None:
        """A new version of Afterword may bring new ones."""
        for grant in await self.grants.all():
            with suppress(AfterwordError, OSError):  # then its set-up shows as incomplete
                await asyncio.to_thread(self._wiring(grant).update_plugins)

    async def rename_copied_entries(self) -> None:
        """In the profiles that are not connected."""
        for name in self._capture.profiles.all():
            with suppress(AfterwordError, OSError):
                if not await self.grants.find(name):
                    await self._rename_copied(name)

    async def remove(self, name: str, origin: Origin) -> tuple[bool, list[Edit]]:
        """Returns whether there was a grant, and what changed. The grant goes even if a file cannot be read."""
        grant = Grant(name, places=await self.grants.places(name))
        revoked = await self.grants.revoke(name, origin)
        return revoked, await asyncio.to_thread(self._wiring(grant).unwire, await self._others_paths(name))

    async def add_profile(self, agent: str, label: str, folder: Path, origin: Origin) -> Profile:
        profile = self._capture.profiles.planned(agent, label, folder)
        if await self.grants.find(profile.name):
            raise UsageError(f"There is already an agent called {profile.name}.", "Choose another name.")
        if (usual := await self.grants.find(agent)) and profile.agent.folder(Places(usual.places)) == profile.folder:
            action = f"Run `afterword agents remove {agent}` first, and connect each profile afterwards."
            raise UsageError(f"{profile.folder} is connected as {agent}.", action)
        self._capture.profiles.add(profile)
        if profile.agent.reader:  # one of that name may have been on, in a backup from another computer
            await self._capture.switch(profile.name, False, origin)
        try:
            await self._rename_copied(profile.name)
        except AfterwordError:
            self._capture.profiles.remove(profile.name)
            raise
        async with self._database.transaction() as tx:
            await record_decision(tx, "added a profile", origin, detail=profile.title)
        return profile

    async def remove_profile(self, name: str, origin: Origin) -> Profile:
        profile = self._capture.profiles.get(name)
        if profile.agent.reader:
            await self._capture.switch(name, False, origin)
        # If it never had a grant, entries that cannot be taken out do no harm.
        with nullcontext() if await self.grants.was_decided(name) else suppress(AfterwordError):
            await self.remove(name, origin)
        self._capture.profiles.remove(name)
        async with self._database.transaction() as tx:
            await record_decision(tx, "removed a profile", origin, detail=profile.title)
        return profile

    async def _rename_copied(self, name: str) -> None:
        """So that a profile whose settings were copied asks under its own name."""
        if any(agent_of(other.agent) == agent_of(name) for other in await self._others(name)):
            await asyncio.to_thread(self._wiring(Grant(name)).rename_copied, await self._others_paths(name))

    async def _others(self, name: str) -> list[Grant]:
        return [grant for grant in await self.grants.all() if grant.agent != name]

    async def _others_paths(self, name: str) -> set[Path]:
        return {path for other in await self._others(name) for path in self._wiring(other).paths()}

    def _prepare_mailbox(self, folder: Path) -> None:
        root = self._home.root.resolve()
        if root.is_relative_to(folder) or folder.is_relative_to(root):
            raise UsageError(f"{folder} overlaps Afterword's own folder.", "Choose another folder for the mailbox.")
        if folder.exists() and not folder.is_dir():
            raise UsageError(f"{folder} is not a folder.", "Choose a folder for the mailbox.")
        for name in ("requests", "responses", "messages", "tasks"):
            with opened(private_folder(folder), name):
                pass

    def _wiring(self, grant: Grant) -> Wiring:
        return Wiring(self._home, grant.agent, grant.places)

    def _inspected(self, state: AgentState, known: KnownAgent) -> AgentState:
        wiring = self._wiring(state.grant or Grant(state.name))
        state = replace(state, installed=known.is_installed(Places.of(wiring.places)), wired=False)
        if state.grant is None:
            return state
        if state.grant.by_hand:
            return replace(state, wired=None)
        launch = wiring.launch
        own = {Path(command[0]) for command in (launch.command, launch.hook, shell_words(shell_line(launch.hook)))}
        try:
            for target in wiring.targets():
                state = state.noting(target, self._home, own)
            return replace(state, wired=not wiring.additions())
        except AfterwordError as error:
            return replace(state, fault=str(error))
