"""One agent's own files, and our entries in them. It blocks, and needs no database."""

import os
import sys
from collections.abc import Callable, Iterable, Mapping, Set
from pathlib import Path

from afterword.agents.setup.files import Edit, PluginFile, SettingsFile, backup_of
from afterword.capture.agents.protocol import Launch
from afterword.capture.profiles import Profiles
from afterword.domain.errors import AfterwordError
from afterword.system.commands import Target
from afterword.system.paths import Home, expanded
from afterword.system.places import Places
from afterword.system.settings import Settings

File = PluginFile | SettingsFile


class Wiring:
    def __init__(self, home: Home, agent: str, stored_places: Mapping[str, str]) -> None:
        self._home = home
        profiles = Profiles(Settings(home.settings))
        self._known = profiles.agents().get(agent)
        # The variables that move its settings. They are stored, because the app starts at login without them.
        names = self._known.variables if self._known else ()
        here = {name: _for_any_folder(name, os.environ[name]) for name in names if os.environ.get(name)}
        here = {name: value for name, value in here.items() if name not in profiles.taken(agent, here)}
        self.places = profile.variables if (profile := profiles.all().get(agent)) else {**stored_places, **here}
        # It may also have been connected from a shell with other variables.
        self._earlier_places: list[Mapping[str, str]] = [] if profile else [stored_places, {}]
        self._is_foreign = Places.of(self.places).is_foreign
        self.launch = Launch(home, agent, from_wsl=self._is_foreign)

    @property
    def is_known(self) -> bool:
        return self._known is not None

    def paths(self) -> set[Path]:
        return {file.path.resolve() for file in self._files()}

    def targets(self) -> list[Target]:
        return [target for file in self._files() for target in file.targets()]

    def was_changed_by_us(self) -> bool:
        return any(backup_of(file.path).exists() for file in self._files())

    def additions(self) -> list[Edit]:
        if self._is_foreign and sys.platform != "win32":
            title = f"{self.launch.agent} runs on Windows, and cannot start an Afterword that is installed in WSL."
            raise AfterwordError(title, "Install Afterword on Windows, and add your WSL home there as a profile.")
        return _checked(file.adding() for file in self._files())

    def repoint(self) -> list[Edit]:
        """Update this home's entries whose program is gone, so that they start this one."""
        edits = _checked(
            file.repointing(lambda target: target.serves(self._home) and target.is_gone) for file in self._files()
        )
        for edit in edits:
            edit.apply()
        return edits

    def rename_copied(self, shared: Set[Path]) -> None:
        """Entries that were copied from another profile name that one's grant. `shared` are the others' own files."""
        _change_each(self._files(shared), lambda file: file.rewriting(lambda target: target.serves(self._home)))

    def update_plugins(self) -> None:
        """Only those that start this very program, for this home."""
        plugins = [file for file in self._files() if isinstance(file, PluginFile)]
        _change_each(plugins, lambda file: file.rewriting(lambda target: target == Target.of(self.launch.hook)))

    def unwire(self, shared: Set[Path] = frozenset(), *, only_own: bool = False) -> list[Edit]:
        """Entries of another data folder stay while that exists. `only_own` leaves all but this one's."""
        files: dict[Path, File] = {}
        for places in (self.places, *self._earlier_places):
            there = self._files(shared, places)
            targets = [target for file in there for target in _readable_targets(file)]
            is_taken = any(os.path.exists(Home(target.home).database) for target in targets)  # noqa: PTH110 - never raises
            is_ours = any(target.serves(self._home) for target in targets)
            if is_ours or (places is self.places and not only_own and not is_taken):
                files |= {file.path: file for file in there}
        try:
            return _change_each(files.values(), lambda file: file.removing(), tidy=True)
        except AfterwordError as error:
            raise AfterwordError(f"{self.launch.agent} gets no more memory, but {error.title}", error.action) from None

    def _files(self, but: Set[Path] = frozenset(), variables: Mapping[str, str] | None = None) -> list[File]:
        known, places = self._known, Places.of(self.places if variables is None else variables)
        files = known.files(known.folder(places), places, self.launch) if known else {}
        return [
            PluginFile(path, ours) if isinstance(ours, str) else SettingsFile(path, ours)
            for path, ours in files.items()
            if path.resolve() not in but
        ]


def _readable_targets(file: File) -> list[Target]:
    try:
        return file.targets()
    except AfterwordError:
        return []


def _checked(planned: Iterable[Edit | None]) -> list[Edit]:
    edits = [edit for edit in planned if edit and edit.after != edit.before]
    for edit in edits:
        edit.check()
    return edits


def _change_each(files: Iterable[File], plan: Callable[[File], Edit | None], *, tidy: bool = False) -> list[Edit]:
    """If one file cannot be changed, the others still are."""
    edits, faults = [], []
    for file in files:
        try:
            if (edit := plan(file)) and edit.after != edit.before:
                edit.apply()
                edits.append(edit)
            if tidy:
                file.tidy()
        except AfterwordError as error:
            faults.append(error)
    if faults:
        raise faults[0]
    return edits


def _for_any_folder(name: str, value: str) -> str:
    return value if name.endswith("_PROFILE") else str(expanded(value).absolute())
