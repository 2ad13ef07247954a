"""Unfinished forgetting, written down so that it can be finished after a crash.

It lives in the workspace: a private folder, also used by backup and restore, that exists only while there is work.
"""

import json
import shutil
from dataclasses import asdict, astuple, dataclass, field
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
    ERASE_ARCHIVE = "erase archive"
    MASK_COPIES = "mask copies"
    COMPACT = "compact"
    CHECKPOINT = "checkpoint"


@dataclass
class Order:
    """Our backups are cleaned after the rows here have gone, so it carries the words. From COMPACT on it has none."""

    step: Step
    target: Target = field(default_factory=Target)
    keys: set[str] = field(default_factory=set)
    claims: set[frozenset[str]] = field(default_factory=set)
    cuts: set[Cut] = field(default_factory=set)

    def note(self, plan: Plan) -> None:
        self.keys |= plan.keys.keys()
        self.claims |= {claim for claim, fences in plan.wording.claims.items() if None in fences}
        self.cuts |= {*plan.cuts, *plan.found.cuts()}

    def wording(self) -> Wording:
        wording = Wording()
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

    def read(self) -> Order | None:
        try:
            held = json.loads(self._path.read_bytes())
            return Order(
                Step(held["step"]),
                Target(**held["target"] | {ids: tuple(held["target"][ids]) for ids in ("memories", "attachments")}),
                set(held["keys"]),
                set(map(frozenset, held["claims"])),
                {Cut(*cut) for cut in held["cuts"]},
            )
        except FileNotFoundError:
            return None
        except (ValueError, KeyError, TypeError) as error:
            raise StorageError(
                f"Forgetting was interrupted, and its notes in {self._path} are damaged.",
                "Delete that file, and forget again whatever is still there.",
            ) from error

    def write(self, order: Order) -> None:
        held = {
            "step": order.step,
            "target": asdict(order.target),
            "keys": list(order.keys),
            "claims": [list(claim) for claim in order.claims],
            "cuts": [astuple(cut) for cut in order.cuts],
        }
        private_folder(self.workspace)
        sync_folder(self.workspace.parent)
        write_atomically(self._path, json.dumps(held).encode())

    def scratch(self) -> Path:
        """An empty folder for a copy of the database."""
        self.tidy()
        private_folder(self.workspace)
        return private_folder(self.workspace / "scratch")

    def finish(self) -> None:
        self._path.unlink(missing_ok=True)
        self.tidy()

    def tidy(self) -> None:
        """Remove all but an unfinished order: a killed backup or restore leaves a whole database here."""
        if not self.workspace.exists():
            return
        for path in self.workspace.iterdir():
            if path.is_dir():
                shutil.rmtree(path)
            elif path != self._path:
                path.unlink()
        if not self._path.exists():
            self.workspace.rmdir()
