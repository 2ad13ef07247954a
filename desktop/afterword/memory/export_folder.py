"""Writes the Markdown pages into a folder that may hold other things, and touches only its own.

A page is ours while its front matter names it, so a copy, or a page from which the person took that line, is theirs.
Its checksum there shows whether they have edited it.
"""

import asyncio
import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from afterword.domain.errors import AfterwordError
from afterword.domain.progress import Progress, no_progress
from afterword.memory.export_markdown import FOLDERS, ConversationPage, PageSource
from afterword.system.files import PARTIAL_SUFFIX, private_folder, write_atomically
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
        overview = await asyncio.to_thread(source.overview_pages)
        wanted = {*overview, *(transcript.path for transcript in source.transcripts)}
        written = WrittenPages(pages=len(wanted))
        there, written.removed = await asyncio.to_thread(self.keep_only, wanted)
        await asyncio.to_thread(self._put_all, overview, written)
        for done, transcript in enumerate(source.transcripts):
            progress("Writing pages", done, len(source.transcripts))
            if transcript not in self._transcripts or transcript.path not in there:
                await asyncio.to_thread(self._put, transcript.path, await source.transcript_page(transcript), written)
        self._transcripts = set(source.transcripts)
        return written

    async def edited(self, source: PageSource) -> list[str]:
        """The pages that `write` would take edits from. One with no checksum counts if a word of it would go."""
        overview, transcripts, edited = (
            source.overview_pages(),
            {transcript.path: transcript for transcript in source.transcripts},
            [],
        )
        for name in sorted(path.relative_to(self.root).as_posix() for path in self._files()):
            if not self._is_ours(name):
                continue
            text = (self.root / name).read_text("utf-8-sig", "replace")
            if stated := _CHECKSUM.search(text.partition("\n---\n")[0] + "\n"):
                is_intact = stated[1] == _checksum(_CHECKSUM.sub("", text, count=1))
            else:
                fresh = (
                    await source.transcript_page(transcripts[name]) if name in transcripts else overview.get(name, "")
                )
                is_intact = set(words(text)) <= set(words(self._mark(name) + fresh))
            edited += [] if is_intact else [name]
        return edited

    def keep_only(self, wanted: set[str]) -> tuple[set[str], int]:
        """Blocks. Returns which of these pages are there, and how many others went."""
        there, removed = set(), 0
        for path in self._files():
            name = path.relative_to(self.root).as_posix()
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

    def _files(self) -> Iterator[Path]:
        for folder in (self.root, *(self.root / name for name in FOLDERS)):
            yield from [*folder.glob("*.md"), *folder.glob(f".*{PARTIAL_SUFFIX}")]

    def _put_all(self, pages: dict[str, str], written: WrittenPages) -> None:
        for name, text in pages.items():
            self._put(name, text, written)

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
    return hashlib.sha256("\n".join(page.strip().splitlines()).encode()).hexdigest()[:16]


def _head(path: Path) -> str:
    if path.is_symlink() or not path.is_file():
        return ""
    with path.open("rb") as file:
        return file.read(_HEAD_BYTES).decode("utf-8-sig", errors="ignore").replace("\r\n", "\n")
