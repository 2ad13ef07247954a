"""Finding other programs. An app that starts at login does not get the PATH of a shell."""

import os
import re
import sys
from pathlib import Path

_USUAL_FOLDERS = (".local/bin", ".claude/local", ".npm-global/bin", ".bun/bin", ".volta/bin")  # from the home folder
_ON_THIS_SYSTEM = {"darwin": ("/opt/homebrew/bin", "/usr/local/bin"), "win32": ("AppData/Roaming/npm",)}
_NPM_TARGET = re.compile(r'"%~?dp0%?\\([^"]+)"\s+%\*')


def search_path() -> str:
    """Never the working folder, which may be anyone's project."""
    usual = (str(Path.home() / folder) for folder in (*_USUAL_FOLDERS, *_ON_THIS_SYSTEM.get(sys.platform, ())))
    return os.pathsep.join(filter(os.path.isabs, dict.fromkeys([*os.get_exec_path(), *usual])))


def find_program(name: str) -> list[str] | None:
    """The start of a command that runs it."""
    names = [name]
    if sys.platform == "win32" and not name.lower().endswith((".exe", ".cmd", ".bat")):
        names = [f"{name}.exe", f"{name}.cmd", f"{name}.bat"]
    # `shutil.which` would look in the working folder first, on Windows.
    for path in (Path(folder, name) for folder in search_path().split(os.pathsep) for name in names):
        if os.access(path, os.X_OK) and path.is_file():
            return _behind_npm_script(path) or [str(path)]
    return None


def _behind_npm_script(path: Path) -> list[str] | None:
    """On Windows npm installs a .cmd file, and cmd would read the quotes and `&` of our arguments as its own."""
    if path.suffix != ".cmd" or not (found := _NPM_TARGET.search(path.read_text("utf-8", errors="replace"))):
        return None
    target = path.parent.joinpath(*found[1].split("\\"))
    if target.suffix == ".exe":
        return [str(target)]
    return [*node, str(target)] if path.stem != "node" and (node := find_program("node")) else None
