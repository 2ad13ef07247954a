"""Further profiles of an agent, such as one for work. Each is a source and a grant of its own, named AGENT.LABEL."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from afterword.capture.agents import KNOWN
from afterword.capture.agents.protocol import KnownAgent
from afterword.domain.errors import NotFoundError, SettingsError, UsageError
from afterword.domain.sources import agent_of
from afterword.system.options import PROFILE_LINE, PROFILES
from afterword.system.paths import expanded
from afterword.system.places import HOME, Places
from afterword.system.settings import Settings

_SHARED_VARIABLES = ("XDG_CONFIG_HOME", "APPDATA")  # these do not move all that is one agent's, or more than that


@dataclass(frozen=True, slots=True)
class Profile:
    name: str
    variable: str  # with which the person starts it, or `HOME` for another home folder
    path: str

    @property
    def agent(self) -> KnownAgent:
        agent: KnownAgent = KNOWN[agent_of(self.name)]
        return agent

    @property
    def title(self) -> str:
        return f"{self.agent.title} ({self.name.partition('.')[2]})"

    @property
    def variables(self) -> dict[str, str]:
        return {self.variable: self.path}

    @property
    def folder(self) -> Path:
        return self.agent.folder(Places.of(self.variables))


class Profiles:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    def all(self) -> dict[str, Profile]:
        with suppress(SettingsError):  # a problem of its own
            lines = (PROFILE_LINE.fullmatch(line.strip()) for line in self._settings.get(PROFILES).splitlines())
            return {line[1]: Profile(*line.groups()) for line in lines if line and agent_of(line[1]) in KNOWN}
        return {}

    def require_readable(self) -> None:
        """Without the list, a profile's folder could be taken for the usual one's."""
        self._settings.get(PROFILES)

    def get(self, name: str) -> Profile:
        if profile := self.all().get(name):
            return profile
        raise NotFoundError(f"There is no profile {name!r}.", "Run `afterword profiles` to see them.")

    def agents(self) -> dict[str, KnownAgent]:
        """Every known agent, each followed by its profiles, with its source where that profile keeps it."""
        found, profiles = {}, self.all().values()
        for name, agent in KNOWN.items():
            own = [profile for profile in profiles if profile.agent is agent]
            found[name] = _placed(agent, name, agent.title, self.places_of(name)) if own else agent
            found |= {one.name: _placed(agent, one.name, one.title, self.places_of(one.name)) for one in own}
        return found

    def places_of(self, name: str) -> Places:
        if profile := self.all().get(name):
            return Places.of(profile.variables)
        return Places({key: value for key, value in os.environ.items() if key not in self.taken(name, os.environ)})

    def taken(self, name: str, variables: Mapping[str, str]) -> set[str]:
        """Those that lead the agent to one of its profiles, as a work shell's do. The usual one must not follow."""
        folders = {_real(one.folder) for one in self.all().values() if one.agent.name == name}
        moving = [key for key in KNOWN[name].variables if variables.get(key)] if folders else []
        return {key for key in moving if _real(KNOWN[name].folder(Places({key: variables[key]}))) in folders}

    def planned(self, agent: str, label: str, folder: Path) -> Profile:
        """`folder` is the agent's own, or a home folder that holds that."""
        self.require_readable()
        if (known := KNOWN.get(agent)) is None:
            raise UsageError(f"There is no agent {agent!r}.", f"Choose from {', '.join(KNOWN)}.")
        folder = Path(os.path.abspath(expanded(folder)))  # noqa: PTH100 - it never raises
        if not os.path.isdir(folder):  # noqa: PTH112
            raise UsageError(f"There is no folder {folder}.", f"Give the folder of that profile of {known.title}.")
        profile = Profile(f"{agent}.{'-'.join(label.lower().split())}", *_moved_to(known, folder))
        if not PROFILE_LINE.fullmatch(_line(profile)) or not _line(profile).isprintable():
            raise UsageError(
                "That cannot be a profile's name.", "Use up to 30 letters, digits and dashes, such as work."
            )
        others = {known.title: known.folder(Places({}))} | {one.title: one.folder for one in self.all().values()}
        if profile.name in self.all():
            raise UsageError(f"There is already a profile {profile.name}.", "Choose another name.")
        for title, other in others.items():
            if _real(other) == _real(profile.folder):
                raise UsageError(
                    f"{profile.folder} is already the folder of {title}.", "Give another profile's folder."
                )
        return profile

    def add(self, profile: Profile) -> None:
        self._settings.set(PROFILES, "\n".join(map(_line, [*self.all().values(), profile])))

    def remove(self, name: str) -> None:
        self._settings.set(PROFILES, "\n".join(_line(one) for one in self.all().values() if one.name != name))

    def suggestions(self) -> Iterator[Profile]:
        """Folders that are named like an agent's, such as `~/.claude-work`. It opens none of them."""
        for agent in KNOWN.values():
            usual = agent.folder(Places({}))
            for folder in sorted(usual.parent.glob(f"{usual.name}[-_]*")) if usual.name.startswith(".") else ():
                with suppress(UsageError):
                    profile = self.planned(agent.name, folder.name[len(usual.name) + 1 :], folder)
                    source = agent.reader and agent.reader.live
                    at = source.locate(Places.of(profile.variables)) if source else folder
                    if source and any((at / part.partition("*")[0]).is_dir() for part in source.subfolders):
                        yield profile


def _moved_to(agent: KnownAgent, folder: Path) -> tuple[str, str]:
    def in_home(home: Path) -> Path:
        return agent.folder(Places.of({HOME: str(home)}))

    variable = next((name for name in agent.variables[:1] if name not in _SHARED_VARIABLES), "")
    if os.path.isdir(in_home(folder)) and not (folder / "settings.json").exists():  # noqa: PTH112
        return HOME, str(folder)
    takes_it = bool(variable) and agent.folder(Places({variable: str(folder)})) == folder
    for home in (home for home in folder.parents if in_home(home) == folder):
        if not takes_it or Places.of({HOME: str(home)}).is_foreign or (home / ".claude.json").exists():
            return HOME, str(home)
    if not variable:
        raise UsageError(f"{folder} holds nothing of {agent.title}.", "Give the home folder in which it is installed.")
    return variable, str(folder)


def _placed(agent: KnownAgent, name: str, title: str, places: Places) -> KnownAgent:
    reader = agent.reader
    if reader and reader.live:
        live = replace(reader.live, title=title, places=places)
        shares_home = name != agent.name and HOME not in places.variables
        reader = replace(reader, live=replace(live, also=lambda _: []) if shares_home else live)
    return replace(agent, name=name, title=title, reader=reader)


def _line(profile: Profile) -> str:
    return f"{profile.name} {profile.variable}={profile.path}"


def _real(path: Path) -> str:
    return os.path.normcase(os.path.realpath(path))
