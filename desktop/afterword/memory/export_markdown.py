"""The memory as Markdown pages: MEMORY.md, one for each project, daily logs and the archived conversations."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from afterword.domain.memories import Category, Memory
from afterword.domain.scope import Project, ScopeKind
from afterword.domain.text import counted, normalise, shorten
from afterword.domain.time import Moment, day_label, local_day, minute_label, now
from afterword.memory.export_markup import blocks, file_stem, inline, short_hash
from afterword.memory.memories import Memories
from afterword.storage.database import EACH, Queries, Row, each

MAIN_PAGE = "MEMORY.md"
FOLDERS = ("projects", "daily", "conversations")

_HEADINGS = {
    Category.FACT: "Facts",
    Category.PREFERENCE: "Preferences",
    Category.CONVENTION: "Conventions",
    Category.DECISION: "Decisions",
    Category.PLAN: "Plans",
    Category.LESSON: "Lessons",
}
_SHOWN = "(:private OR s.scope != 'private')"
_OPENING_LENGTH = 120


@dataclass(frozen=True, slots=True)
class Talk:
    """A conversation with something in the archive. While two are equal, so are their pages."""

    id: int
    source: str
    external_id: str
    title: str
    project: Project | None
    began_at: Moment | None
    passages: tuple[int, int]  # how many, and the sum of their ids
    days: tuple[tuple[str, int, str], ...]  # each with its count of messages, and the person's first words

    @property
    def path(self) -> str:
        identity = short_hash(self.source, self.external_id, self.project and self.project.folder)
        return f"conversations/{day_label(self.began_at)}-{file_stem(self.title or self.source)}-{identity}.md"

    @property
    def heading(self) -> str:
        opening = next((words for *_, words in self.days if words), "Conversation")
        return shorten(self.title or opening, 80)


@dataclass(frozen=True)
class Book:
    """All that the pages are made of, but for the conversations' text, which is read a page at a time."""

    db: Queries
    private: bool
    memories: Sequence[Memory]
    talks: Sequence[Talk]

    async def talk_page(self, talk: Talk) -> str:
        rows = await self.db.all(
            f"""SELECT m.id, m.role, m.speaker, m.said_at, s.text FROM messages m
                CROSS JOIN passages s ON s.message_id = m.id
                WHERE m.conversation_id = :id AND {_SHOWN} ORDER BY m.said_at, m.id, s.id""",
            {"id": talk.id, "private": self.private},
        )
        return await asyncio.to_thread(lambda: _page(_talk_blocks(talk, rows)))

    def overview_pages(self) -> dict[str, str]:
        """Blocks. By path, all but the conversations' own."""
        memories: dict[Project | None, list[Memory]] = defaultdict(list)
        talks: dict[Project | None, list[Talk]] = defaultdict(list)
        for memory in self.memories:
            memories[memory.scope.project].append(memory)
        for talk in self.talks:
            talks[talk.project].append(talk)
        paths = _project_paths({project for project in [*memories, *talks] if project})
        pages = {MAIN_PAGE: _page(self._main_blocks(memories[None], paths))}
        for project, path in paths.items():
            pages[path] = _page(self._project_blocks(project, memories[project], talks[project]))
        return pages | self._daily_pages()

    def _main_blocks(self, memories: list[Memory], projects: dict[Project, str]) -> Iterator[str]:
        yield "# Memory"
        yield from self._sections([memory for memory in memories if memory.scope.kind is ScopeKind.PERSONAL], "##")
        if private := [memory for memory in memories if memory.scope.kind is ScopeKind.PRIVATE]:
            yield "## Private"
            yield from self._sections(private, "###")
        yield from _listed("## Projects", [f"[{inline(project.name)}]({path})" for project, path in projects.items()])
        if not memories and not projects:
            yield "Nothing is kept yet."

    def _project_blocks(self, project: Project, memories: list[Memory], talks: list[Talk]) -> Iterator[str]:
        yield f"# {inline(project.name)}"
        yield f"Folder: {inline(project.folder)}"
        yield from self._sections(memories, "##")
        yield from _listed("## Conversations", [f"{day_label(talk.began_at)}: {_link(talk)}" for talk in talks[::-1]])

    def _sections(self, memories: list[Memory], level: str) -> Iterator[str]:
        today = local_day(now())
        sections: dict[str, list[str]] = {name: [] for name in ("Pinned", *_HEADINGS.values(), "No longer current")}
        for memory in reversed(memories):
            current = not memory.replaced_by and not memory.statement.has_passed(today)
            name = "Pinned" if memory.pinned else _HEADINGS[memory.statement.category]
            sections[name if current else "No longer current"].append(self._memory_item(memory))
        for name, items in sections.items():
            yield from _listed(f"{level} {name}", items)

    def _memory_item(self, memory: Memory) -> str:
        """A quote may say more than its memory does, so it counts as private."""
        said = ("", normalise(memory.text))
        quotes = [quote.quote for quote in memory.evidence if self.private and normalise(quote.quote) not in said]
        return f"{_statement(memory)} *({day_label(memory.said_at)})*" + (
            f"\n  > {inline(quotes[-1])}" if quotes else ""
        )

    def _daily_pages(self) -> dict[str, str]:
        kept: dict[str, list[str]] = defaultdict(list)
        said: dict[str, list[str]] = defaultdict(list)
        for memory in self.memories:
            since = ", since replaced" if memory.replaced_by else ""
            kept[day_label(memory.said_at)].append(f"{_statement(memory)} *({inline(memory.scope.label)}{since})*")
        for talk in self.talks:
            for day, count, opening in talk.days:
                quote = f"\n  > {inline(opening)}" if opening and shorten(opening, 80) != talk.heading else ""
                said[day].append(f"{_link(talk)} *({_where(talk)}, {counted(count, 'message')})*{quote}")
        return {
            f"daily/{day}.md": _page(
                [f"# {day}", *_listed("## Remembered", kept[day]), *_listed("## Conversations", said[day])]
            )
            for day in sorted({*kept, *said})
        }


async def read_book(db: Queries, *, private: bool) -> Book:
    """Oldest first, in an order that does not depend on how it all came here."""
    memories = [m for m in await Memories(db).page(history=True) if private or m.scope.kind is not ScopeKind.PRIVATE]
    memories.sort(key=lambda memory: (memory.said_at or 0, memory.id))
    projects = {row["id"]: Project(*row) for row in await db.all("SELECT id, name, folder FROM projects")}
    rows = await db.all(
        f"""SELECT c.id, c.source, c.external_id, c.title, c.project_id,
                   ifnull(date(m.said_at / 1000, 'unixepoch', 'localtime'), 'undated') AS day,
                   min(m.said_at) AS began_at, count(*) AS passages, sum(s.id) AS ids, count(DISTINCT m.id) AS messages,
                   min(s.id) FILTER (WHERE m.role = 'user') AS opening
            FROM passages s JOIN messages m ON m.id = s.message_id JOIN conversations c ON c.id = m.conversation_id
            WHERE {_SHOWN} GROUP BY c.id, day ORDER BY c.id, day""",
        {"private": private},
    )
    found = await db.all(
        f"SELECT id, substr(text, 1, ?) FROM passages WHERE id IN {EACH}",
        (2 * _OPENING_LENGTH, each(row["opening"] for row in rows)),
    )
    openings = {passage_id: shorten(text, _OPENING_LENGTH) for passage_id, text in found}
    talks = [_talk(list(days), projects, openings) for _, days in groupby(rows, key=lambda row: row["id"])]
    return Book(db, private, memories, sorted(talks, key=lambda talk: (talk.began_at or 0, talk.path)))


def _talk(days: list[Row], projects: dict[int, Project], openings: dict[int, str]) -> Talk:
    first = days[0]
    return Talk(
        id=first["id"],
        source=first["source"],
        external_id=first["external_id"],
        title=first["title"],
        project=projects.get(first["project_id"]),
        began_at=first["began_at"],
        passages=(sum(day["passages"] for day in days), sum(day["ids"] for day in days)),
        days=tuple((day["day"], day["messages"], openings.get(day["opening"], "")) for day in days),
    )


def _talk_blocks(talk: Talk, rows: list[Row]) -> Iterator[str]:
    yield f"# {inline(talk.heading)}"
    yield f"*{_where(talk)}, conversation {inline(talk.external_id)}*"
    for (_, role, speaker, said_at), passages in groupby(rows, key=lambda row: row[:4]):
        when = f", {minute_label(said_at)}" if said_at else ""
        yield f"## {inline(speaker) or ('You' if role == 'user' else 'Assistant')}{when}"
        yield from blocks("\n".join(passage["text"] for passage in passages))


def _project_paths(projects: set[Project]) -> dict[Project, str]:
    stems = {project: file_stem(project.name) for project in projects}
    taken = Counter(stem.casefold() for stem in stems.values())
    paths = {}
    for project, stem in sorted(stems.items(), key=lambda pair: (pair[0].name.casefold(), pair[0].folder)):
        suffix = "" if stem and taken[stem.casefold()] == 1 else f"_{short_hash(project.folder)}"
        paths[project] = f"projects/{stem}{suffix}.md"
    return paths


def _statement(memory: Memory) -> str:
    subject = memory.statement.subject
    return inline(memory.text if subject.casefold() in memory.text.casefold() else f"{subject}: {memory.text}")


def _where(talk: Talk) -> str:
    return inline(f"{talk.project.name}, {talk.source}" if talk.project else talk.source)


def _link(talk: Talk) -> str:
    return f"[{inline(talk.heading)}](../{talk.path})"


def _listed(heading: str, items: Sequence[str]) -> list[str]:
    return [heading, "\n".join(f"- {item}" for item in items)] if items else []


def _page(parts: Iterable[str]) -> str:
    return "\n\n".join(parts) + "\n"
