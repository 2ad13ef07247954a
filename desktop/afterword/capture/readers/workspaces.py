"""How VS Code, and editors made from it, name a folder."""

import re
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

from afterword.capture.files import InputFile
from afterword.capture.items import DamagedFileError, RecordError
from afterword.capture.values import Fields, fields_of, text_of

_URI = re.compile(r"(?P<scheme>file|vscode-remote)://(?P<host>[^/]*)(?P<path>/.*)")
_BEFORE_DRIVE = re.compile(r"\A/(?=[A-Za-z]:)")
_FIRST_FOLDER = re.compile(r'^(?![ \t]*//).*?"path"\s*:\s*"([^"\n]+)"', re.MULTILINE)


def path_in(uri: object) -> str:
    """A URI is kept as text, or in its parts. Empty for one that is no file's."""
    if parts := fields_of(uri):
        is_file = parts.get("scheme", "file") in ("file", "vscode-remote")
        return _BEFORE_DRIVE.sub("", text_of(parts.get("fsPath") or parts.get("path"))) if is_file else ""
    if not (found := _URI.fullmatch(text_of(uri))):
        return ""
    share = f"//{found['host']}" if found["scheme"] == "file" and found["host"] else ""
    return _BEFORE_DRIVE.sub("", unquote(share + found["path"]))


def workspace_folder(workspace: Fields) -> str:
    """From a `workspace.json`. Of several folders, the first."""
    if not (listing := path_in(workspace.get("workspace"))):
        return path_in(workspace.get("folder"))
    with suppress(OSError, ValueError, RecordError, DamagedFileError):
        if (path := Path(listing)).is_file() and (first := _FIRST_FOLDER.search(InputFile.at(path).text())):
            return str(path.parent / first[1].replace("\\\\", "\\"))
    return ""
