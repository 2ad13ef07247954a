"""The paths that a tool call's argument may name, for the rules that ignore a folder."""

import os
import re
from collections.abc import Iterator, Sequence

from afterword.capture.readers.workspaces import path_in
from afterword.memory.places import folder_key, is_foreign
from afterword.memory.project_folders import covers
from afterword.text.display import printable

_QUOTED = re.compile(r"""(?=["'`]([^"'`\n/\\]*+[/\\][^"'`\n]*+)["'`])""")
_WORD = re.compile(r"""(?:\\ |[^\s"'`=,;|&<>()\[\]])+""")
_ENTERED = re.compile(r"\b(?:cd|pushd|-C) ([\w.-]+)")
_HOME = re.compile(r"""(?i)(?:\$HOME\b|\$\{HOME\}|\$env:USERPROFILE|%USERPROFILE%)"?""")
_LONGEST = 4096


def paths_in(text: str, working_folders: Sequence[str], ignored: Sequence[str]) -> Iterator[str]:
    """Full paths. The text may be one path, with spaces, or a command or prose that holds some."""
    text = _HOME.sub("~", printable(text))
    words = (word.replace("\\ ", " ").lstrip("@").rstrip(".:!?") for word in _WORD.findall(text))
    named = {text.strip(), *_QUOTED.findall(text), *_ENTERED.findall(text), *(w for w in words if {"/", "\\"} & {*w})}
    for name in named:
        if len(name) > _LONGEST or "\n" in name or not (name := path_in(name) if "://" in name else name):
            continue
        full = os.path.expanduser(name)  # noqa: PTH111
        for folder in [""] if os.path.isabs(full) or is_foreign(full) else working_folders:  # noqa: PTH117
            path = os.path.normpath(os.path.join(folder, full))  # noqa: PTH118
            # To look at a share is to call its server, and a comment in code looks like one.
            if not path.startswith(("//", "\\\\")) or covers(ignored, [folder_key(path)]):
                yield path
