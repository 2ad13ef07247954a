"""The purge that is under way, written down so that it can be finished after a crash.

It is kept in `unfinished/`, a private folder that backups and restores work in too. It exists only while there is work.
"""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from pathlib import Path

from afterword.domain.errors import StorageError
from afterword.privacy.erasing.plan import Plan
from afterword.privacy.erasing.targets import Target
from afterword.privacy.erasing.wording import Cut, Wording
from afterword.system.files import private_folder, sync_folder, write_atomically
from afterword.system.paths import Home


class Step(StrEnum):
    FORGET = "forget"
    TAKE_BACK = "take back"
    CANCEL_IMPORT = "cancel import"
    ERASE_ARCHIVE = "erase archive"
    CLEAN_UP = "clean up"  # the rows have gone; the mirror and the database's files are left

    @classmethod
    def _missing_(cls, value: object) -> "Step | None":
        """Format 9 had two steps in which only the compaction is left. A FORGET with no target does just that."""
        return cls.FORGET if value in ("compact", "checkpoint") else None


@dataclass
class PurgeTask:
    """It holds the words that go, since backups are cleaned after the rows here have gone. CLEAN_UP holds none."""

    step: Step
    target: Target = field(default_factory=Target)
    keys: set[str] = field(default_factory=set)
    claims: set[frozenset[str]] = field(default_factory=set)
    cuts: set[Cut] = field(default_factory=set)

    def note(self, plan: Plan) -> None:
        self.keys |= plan.keys.keys()
        self.claims |= {claim for claim, projects in plan.wording.claims.items() if None in projects}
        self.cuts |= {*plan.cuts, *plan.found.cuts()}

    def wording(self) -> Wording:
        wording = Wording(as_of=self.target.as_of)
        for claim in self.claims:
            wording.add_claim(claim)
        for cut in self.cuts:
            wording.add_cut(cut)
        return wording


class Journal:
    """Change it only with PURGE_LOCK held."""

    def __init__(self, home: Home) -> None:
        self.workspace = home.unfinished
        self._path = self.workspace / "order.json"

    def read(self) -> PurgeTask | None:
        try:
            content = self._path.read_bytes()
            from pydantic import TypeAdapter  # late: it is slow to import, and there is seldom a task

            return TypeAdapter(PurgeTask).validate_python(json.loads(content))
        except FileNotFoundError:
            return None
        except ValueError as error:
            raise StorageError(
                f"Forgetting was interrupted, and its notes in {self._path} are damaged.",
                "Delete that file, and forget again whatever is still there.",
            ) from error

    def write(self, task: PurgeTask) -> None:
        private_folder(self.workspace)
        sync_folder(self.workspace.parent)
        write_atomically(self._path, json.dumps(asdict(task), default=list).encode())

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """An empty folder for a copy of the database, which is removed afterwards."""
        self.tidy()
        try:
            private_folder(self.workspace)
            yield private_folder(self.workspace / "scratch")
        finally:
            self.tidy()

    def finish(self) -> None:
        self._path.unlink(missing_ok=True)
        self.tidy()

    def tidy(self) -> None:
        """Remove all but the journal's own file: a killed backup or restore leaves a whole database here."""
        if not self.workspace.exists():
            return
        for path in self.workspace.iterdir():
            if path.is_dir():
                shutil.rmtree(path)
            elif path != self._path:
                path.unlink()
        if not self._path.exists():
            self.workspace.rmdir()
