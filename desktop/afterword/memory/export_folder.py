"""Writes the Markdown pages into a folder that may hold other things, and touches only its own.

A page is ours while its front matter names it, so a copy, or a page from which the person took that line, is theirs.
Its checksum there shows whether they have edited it.
"""

import asyncio
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from afterword.domain.errors import AfterwordError
from afterword.domain.progress import Progress, no_progress
from afterword.memory.export_markdown import FOLDERS, ConversationPage, PageSource
from afterword.system.files import PARTIAL_SUFFIX, private_folder, write_atomically
from afterword.text.digests import digest
from afterword.text.display import counted
from afterword.text.words import words

_HEAD_BYTES = 512
_CHECKSUM = re.compile(r'^checksum: "?(\w+)"?\n', re.MULTILINE)


@dataclass
class WrittenPages:
    pages: int = 0
    changed: int = 0
    removed: int = 0
    in_the_way: list[Path] = field(default_factory=list)  # others' files, where a page of ours belongs

    def require_complete(self) -> None:
        if others := self.in_the_way:
            more = f" and {counted(len(others) - 1, 'other file')}" if len(others) > 1 else ""
            raise AfterwordError(
                f"Afterword did not write {others[0]}{more}, so it will not overwrite that.",
                "Move it away, or choose another folder. The other pages are up to date.",
            )


class PageFolder:
    def __init__(self, root: Path, kind: str) -> None:
        """`kind` is `export` or `mirror`. Neither touches the other's pages."""
        self.root = root
        self._opening = f'---\nafterword: "{kind} '
        self._transcripts: set[ConversationPage] = set()  # whose pages were up to date at the last write

    async def write(self, source: PageSource, progress: Progress = no_progress) -> WrittenPages:
        pages = dict(await asyncio.to_thread(source.pages))
        there, removed = await asyncio.to_thread(self.keep_only, pages)
        written = WrittenPages(len(pages), removed=removed)
        for done, (name, page) in enumerate(pages.items()):
            progress("Writing pages", done, len(pages))
            if page not in self._transcripts or name not in there:
                await asyncio.to_thread(self._put, name, await source.text_of(page), written)
        self._transcripts = set(source.transcripts)
        return written

    async def edited(self, source: PageSource) -> list[str]:
        """The pages that `write` would take edits from. One with no checksum counts if a word of it would go."""
        pages, edited = dict(source.pages()), []
        for name in sorted(filter(self._is_ours, self._files())):
            text = (self.root / name).read_text("utf-8-sig", "replace")
            if stated := _CHECKSUM.search(text.partition("\n---\n")[0] + "\n"):
                is_intact = stated[1] == _checksum(_CHECKSUM.sub("", text, count=1))
            else:
                fresh = await source.text_of(pages.get(name, ""))
                is_intact = set(words(text)) <= set(words(self._mark(name) + fresh))
            edited += [] if is_intact else [name]
        return edited

    def keep_only(self, wanted: Collection[str]) -> tuple[set[str], int]:
        """Blocks. Returns which of these pages are there, and how many others went."""
        there, removed = set(), 0
        for name in self._files():
            path = self.root / name
            if path.suffix == PARTIAL_SUFFIX:  # left by a write that was killed
                if _head(path).startswith(self._opening):
                    path.unlink()
            elif self._is_ours(name) and name in wanted:
                there.add(name)
            elif self._is_ours(name):
                path.unlink()
                removed += 1
        for folder in (self.root / name for name in FOLDERS):
            if removed and folder.is_dir() and not folder.is_symlink() and not any(folder.iterdir()):
                folder.rmdir()
        return there, removed

    def _files(self) -> Iterator[str]:
        for folder in (self.root, *(self.root / name for name in FOLDERS)):
            for path in [*folder.glob("*.md"), *folder.glob(f".*{PARTIAL_SUFFIX}")]:
                yield path.relative_to(self.root).as_posix()

    def _put(self, name: str, text: str, written: WrittenPages) -> None:
        path, mark, body = self.root / name, self._mark(name), f"---\n\n{text}"
        content = f'{mark}checksum: "{_checksum(mark + body)}"\n{body}'.encode()
        if path.exists() or path.is_symlink():
            if not self._is_ours(name):
                written.in_the_way.append(path)
                return
            if path.read_bytes() == content:
                return
        private_folder(self.root)
        write_atomically(private_folder(path.parent) / path.name, content)
        written.changed += 1

    def _is_ours(self, name: str) -> bool:
        # An editor may have dropped the quotes, or put other properties first.
        head = _head(self.root / name).replace('"', "")
        return head.startswith("---\n") and self._mark(name).removeprefix("---").replace('"', "") in head

    def _mark(self, name: str) -> str:
        return f'{self._opening}{name}"\n'


def _checksum(page: str) -> str:
    """Git and editors may change the ends of lines."""
    return digest("\n".join(page.strip().splitlines()))


def _head(path: Path) -> str:
    if path.is_symlink() or not path.is_file():
        return ""
    with path.open("rb") as file:
        return file.read(_HEAD_BYTES).decode("utf-8-sig", errors="ignore").replace("\r\n", "\n")
