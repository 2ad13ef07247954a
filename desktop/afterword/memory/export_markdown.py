"""The memory as Markdown pages: MEMORY.md, one for each project, daily logs and the archived conversations."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

from afterword.domain.memories import Category, Memory
from afterword.domain.scope import Project, Reach, ScopeKind
from afterword.domain.time import Moment, day_label, local_day, minute_label, now
from afterword.memory.export_markup import blocks, file_stem, inline
from afterword.privacy.visibility import ORIGIN, SHOWN_MEMORY, Origin, Visibility, visibility_for
from afterword.store.database import EACH, Queries, Row, each
from afterword.store.memory_reader import Memories
from afterword.store.projects import all_projects
from afterword.store.rows import IN_REACH, reach_values
from afterword.text.digests import digest
from afterword.text.display import counted, shorten
from afterword.text.words import normalise

MAIN_PAGE = "MEMORY.md"
FOLDERS = ("projects", "daily", "conversations")

_IN_REACH = IN_REACH.format("s")
_PASSAGES = "passages s JOIN messages m ON m.id = s.message_id JOIN conversations c ON c.id = m.conversation_id"
_OPENING_LENGTH = 120


@dataclass(frozen=True, slots=True)
class ConversationPage:
    """A conversation with something in the archive. While two are equal, so are their pages."""

    id: int
    source: str
    external_id: str
    title: str
    project: Project | None
    began_at: Moment | None
    passages: tuple[int, int]  # how many, and the sum of their ids
    days: tuple[tuple[str, int, str], ...]  # each with its count of messages, and the person's first words
    visibility: Visibility
    unscreened: int

    @property
    def path(self) -> str:
        identity = digest(self.source, self.external_id, self.project and self.project.folder)[:8]
        return f"conversations/{day_label(self.began_at)}-{file_stem(self.title or self.source)}-{identity}.md"

    @property
    def heading(self) -> str:
        opening = next((words for *_, words in self.days if words), "Conversation")
        return shorten(self.title or opening, 80)


@dataclass(frozen=True)
class PageSource:
    """All that the pages are made of, but for the conversations' text, which is read a page at a time."""

    db: Queries
    quotes: Mapping[str, str]  # by memory
    reach: Reach
    memories: Sequence[Memory]
    transcripts: Sequence[ConversationPage]

    async def text_of(self, page: str | ConversationPage) -> str:
        if isinstance(page, str):
            return page
        rows = await self.db.all(
            f"""SELECT m.id, m.role, m.speaker, m.said_at, s.text, {ORIGIN} FROM {_PASSAGES}
                WHERE m.conversation_id = :id AND {_IN_REACH} ORDER BY m.said_at, m.id, s.id""",
            reach_values(self.reach) | {"id": page.id},
        )
        return await asyncio.to_thread(lambda: _page(_transcript_blocks(page, rows)))

    def pages(self) -> list[tuple[str, str | ConversationPage]]:
        """Blocks. Each page's path, and what `text_of` takes for it."""
        memories: dict[Project | None, list[Memory]] = defaultdict(list)
        transcripts: dict[Project | None, list[ConversationPage]] = defaultdict(list)
        for memory in self.memories:
            memories[memory.scope.project].append(memory)
        for transcript in self.transcripts:
            transcripts[transcript.project].append(transcript)
        paths = _project_paths({project for project in [*memories, *transcripts] if project})
        pages = {MAIN_PAGE: _page(self._main_blocks(memories[None], paths))}
        for project, path in paths.items():
            pages[path] = _page(self._project_blocks(project, memories[project], transcripts[project]))
        return [*pages.items(), *self._daily_pages().items(), *((one.path, one) for one in self.transcripts)]

    def _main_blocks(self, memories: list[Memory], projects: dict[Project, str]) -> Iterator[str]:
        yield "# Memory"
        yield from self._sections([memory for memory in memories if memory.scope.kind is ScopeKind.PERSONAL], "##")
        if private := [memory for memory in memories if memory.scope.kind is ScopeKind.PRIVATE]:
            yield "## Private"
            yield from self._sections(private, "###")
        yield from _listed("## Projects", [f"[{inline(project.name)}]({path})" for project, path in projects.items()])
        if not memories and not projects:
            yield "Nothing is kept yet."

    def _project_blocks(
        self, project: Project, memories: list[Memory], transcripts: list[ConversationPage]
    ) -> Iterator[str]:
        yield f"# {inline(project.name)}"
        yield f"Folder: {inline(project.folder)}"
        yield from self._sections(memories, "##")
        yield from _listed(
            "## Conversations",
            [f"{day_label(transcript.began_at)}: {_link(transcript)}" for transcript in transcripts[::-1]],
        )

    def _sections(self, memories: list[Memory], level: str) -> Iterator[str]:
        today = local_day(now())
        sections: dict[str, list[str]] = defaultdict(list)
        for memory in reversed(memories):
            current = not memory.replaced_by and not memory.statement.has_passed(today)
            name = "Pinned" if memory.pinned else memory.statement.category.heading
            sections[name if current else "No longer current"].append(self._memory_item(memory))
        for name in ("Pinned", *(category.heading for category in Category), "No longer current"):
            yield from _listed(f"{level} {name}", sections[name])

    def _memory_item(self, memory: Memory) -> str:
        quote = self.quotes.get(memory.id)
        return f"{_statement(memory)} *({day_label(memory.said_at)})*" + (f"\n  > {inline(quote)}" if quote else "")

    def _daily_pages(self) -> dict[str, str]:
        kept: dict[str, list[str]] = defaultdict(list)
        said: dict[str, list[str]] = defaultdict(list)
        for memory in self.memories:
            since = ", since replaced" if memory.replaced_by else ""
            kept[day_label(memory.said_at)].append(f"{_statement(memory)} *({inline(memory.scope.label)}{since})*")
        for transcript in self.transcripts:
            for day, count, opening in transcript.days:
                quote = f"\n  > {inline(opening)}" if opening and shorten(opening, 80) != transcript.heading else ""
                said[day].append(f"{_link(transcript)} *({_where(transcript)}, {counted(count, 'message')})*{quote}")
        return {
            f"daily/{day}.md": _page(
                [f"# {day}", *_listed("## Remembered", kept[day]), *_listed("## Conversations", said[day])]
            )
            for day in sorted({*kept, *said})
        }


async def read_pages(db: Queries, reach: Reach) -> PageSource:
    """Oldest first, in an order that does not depend on how it all came here."""
    given, visibility = reach_values(reach), await visibility_for(db, reach)
    in_reach = f"{IN_REACH.format('k')} AND (:withheld OR {SHOWN_MEMORY.format('k')})"
    memories = await Memories(db).get_many(await db.column(f"SELECT id FROM memories k WHERE {in_reach}", given))
    memories.sort(key=lambda memory: (memory.said_at or 0, memory.id))
    projects = await all_projects(db)
    rows = await db.all(
        f"""SELECT c.id, c.source, c.external_id, c.title, c.project_id,
                   ifnull(date(m.said_at / 1000, 'unixepoch', 'localtime'), 'undated') AS day,
                   min(m.said_at) AS began_at, count(*) AS passages, sum(s.id) AS ids, count(DISTINCT m.id) AS messages,
                   min(s.id) FILTER (WHERE m.role = 'user') AS opening,
                   total(m.job_id IN (SELECT job_id FROM unscreened)) AS unscreened
            FROM {_PASSAGES} WHERE {_IN_REACH} GROUP BY c.id, day ORDER BY c.id, day""",
        given,
    )
    found = await db.all(
        f"SELECT s.id, s.text, {ORIGIN} FROM {_PASSAGES} WHERE s.id IN {EACH}", (each(row["opening"] for row in rows),)
    )
    # A quote may say more than its memory does, so it counts as private.
    evidence = await db.all(
        f"""SELECT k.id, k.text, e.quote, {ORIGIN} FROM memories k CROSS JOIN evidence e ON e.memory_id = k.id
            LEFT JOIN messages m ON m.id = e.message_id LEFT JOIN conversations c ON c.id = m.conversation_id
            WHERE :private ORDER BY e.said_at, e.id""",
        given,
    )

    def build() -> PageSource:
        openings = {row["id"]: shorten(visibility.shown(row["text"], Origin.of(row)), _OPENING_LENGTH) for row in found}
        transcripts = [
            _transcript(list(days), projects, openings, visibility) for _, days in groupby(rows, lambda row: row["id"])
        ]
        quotes = {
            row["id"]: quote
            for row in evidence
            if normalise(quote := visibility.shown(row["quote"], Origin.of(row))) not in ("", normalise(row["text"]))
        }
        transcripts.sort(key=lambda transcript: (transcript.began_at or 0, transcript.path))
        return PageSource(db, quotes, reach, memories, transcripts)

    return await asyncio.to_thread(build)


def _transcript(
    days: list[Row], projects: dict[int, Project], openings: dict[int, str], visibility: Visibility
) -> ConversationPage:
    first, unscreened = days[0], int(sum(day["unscreened"] for day in days))
    return ConversationPage(
        id=first["id"],
        source=first["source"],
        external_id=first["external_id"],
        title=visibility.title(first["title"], first["external_id"], unscreened=unscreened > 0),
        project=projects.get(first["project_id"]),
        began_at=first["began_at"],
        passages=(sum(day["passages"] for day in days), sum(day["ids"] for day in days)),
        days=tuple((day["day"], day["messages"], openings.get(day["opening"], "")) for day in days),
        visibility=visibility,
        unscreened=unscreened,
    )


def _transcript_blocks(transcript: ConversationPage, rows: list[Row]) -> Iterator[str]:
    yield f"# {inline(transcript.heading)}"
    yield f"*{_where(transcript)}, conversation {inline(transcript.external_id)}*"
    for (_, role, speaker, said_at), passages in groupby(rows, key=lambda row: row[:4]):
        if text := "\n".join(
            filter(None, (transcript.visibility.shown(row["text"], Origin.of(row)) for row in passages))
        ):
            when = f", {minute_label(said_at)}" if said_at else ""
            yield f"## {inline(speaker) or ('You' if role == 'user' else 'Assistant')}{when}"
            yield from blocks(text)


def _project_paths(projects: set[Project]) -> dict[Project, str]:
    stems = {project: file_stem(project.name) for project in projects}
    taken = Counter(stem.casefold() for stem in stems.values())
    paths = {}
    for project, stem in sorted(stems.items(), key=lambda pair: (pair[0].name.casefold(), pair[0].folder)):
        suffix = "" if stem and taken[stem.casefold()] == 1 else f"_{digest(project.folder)[:8]}"
        paths[project] = f"projects/{stem}{suffix}.md"
    return paths


def _statement(memory: Memory) -> str:
    subject = memory.statement.subject
    return inline(memory.text if subject.casefold() in memory.text.casefold() else f"{subject}: {memory.text}")


def _where(transcript: ConversationPage) -> str:
    return inline(f"{transcript.project.name}, {transcript.source}" if transcript.project else transcript.source)


def _link(transcript: ConversationPage) -> str:
    return f"[{inline(transcript.heading)}](../{transcript.path})"


def _listed(heading: str, items: Sequence[str]) -> list[str]:
    return [heading, "\n".join(f"- {item}" for item in items)] if items else []


def _page(parts: Iterable[str]) -> str:
    return "\n\n".join(parts) + "\n"
