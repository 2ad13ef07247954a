"""Where another program keeps its files: the home folder, the system, and the variables that move them."""

import os
import re
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from afterword.system.paths import expanded

HOME = "HOME"

_IN_WSL = re.compile(r"[\\/]{2}wsl(?:\$|\.localhost)[\\/]", re.IGNORECASE)
_ON_WINDOWS = re.compile(r"/mnt/[a-z]/Users/")


@dataclass(frozen=True, slots=True)
class Places:
    """By default those of this process."""

    variables: Mapping[str, str] = field(default_factory=lambda: os.environ)
    home: Path = field(default_factory=Path.home)
    platform: str = field(default_factory=lambda: sys.platform)

    @classmethod
    def of(cls, variables: Mapping[str, str]) -> "Places":
        """With stored variables alone, among which `HOME` stands for another home folder."""
        home = variables.get(HOME, "")
        platform = "linux" if _IN_WSL.match(home) else "win32" if _ON_WINDOWS.match(home) else sys.platform
        return cls(variables, Path(home or Path.home()), platform)

    @property
    def is_foreign(self) -> bool:
        """In WSL as seen from Windows, or the other way round."""
        return self.platform != sys.platform

    def moved(self, variable: str, default: str | Path = "") -> Path:
        """The variable's path, or else the default, which may start from the home folder."""
        return expanded(self.variables.get(variable) or self.home / default).absolute()

    @property
    def app_data(self) -> Path:
        """Where desktop apps keep their settings."""
        if self.platform == "win32":
            return self.moved("APPDATA", "AppData/Roaming")
        if self.platform == "darwin":
            return self.home / "Library" / "Application Support"
        return self.moved("XDG_CONFIG_HOME", ".config")
