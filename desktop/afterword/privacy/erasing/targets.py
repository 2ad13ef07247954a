"""What the person asks to forget, and the rows that stand for it in a database."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field

from afterword.domain.errors import NotFoundError
from afterword.domain.scope import Project
from afterword.domain.text import counted
from afterword.memory.memories import Memories
from afterword.storage.database import EACH, Queries, each
from afterword.storage.tombstones import Tombstones

_PAGE = 5000


@dataclass(frozen=True, slots=True)
class Target:
    """Give one of these, or memories and attachments together."""

    memories: tuple[str, ...] = ()
    conversation: str | None = None  # the source's own id
    project: str | None = None  # a Project's folder
    source: str | None = None
    attachments: tuple[int, ...] = ()
    project_ids: tuple[int, ...] = ()  # with `project`: exactly these, in place of those whose folder it is

    @classmethod
    def of_projects(cls, projects: Sequence[Project]) -> "Target":
        return cls(project=projects[0].folder, project_ids=tuple(project.id for project in projects))

    @property
    def label(self) -> str:
        """For the record of decisions, so none of the person's words."""
        named = [(len(self.memories), "memory", "memories"), (len(self.attachments), "attachment", "")]
        if counts := [counted(*count) for count in named if count[0]]:
            return " and ".join(counts)
        return f"source {self.source}" if self.source else "a project" if self.project else "a conversation"


@dataclass(slots=True)
class Chosen:
    """The rows that go whole. What depends on them, or repeats them, is the plan's business."""

    memories: list[str] = field(default_factory=list)
    by_name: bool = False  # the person picked these very memories
    conversations: list[int] = field(default_factory=list)
    names: list[tuple[str, str]] = field(default_factory=list)  # source and id of conversations of which nothing stays
    messages: list[int] = field(default_factory=list)
    evidence: list[int] = field(default_factory=list)
    changes: list[int] = field(default_factory=list)
    attachments: list[int] = field(default_factory=list)
    documents: list[int] = field(default_factory=list)


async def require(db: Queries, target: Target) -> None:
    """Refuse the whole request if a part of it stands for nothing."""
    for memory_id in target.memories:
        await Memories(db).get(memory_id)
    for attachment_id in target.attachments:
        if not await db.value("SELECT 1 FROM attachments WHERE id = ?", (attachment_id,)):
            raise NotFoundError(f"No attachment has the id 'a{attachment_id}'.", "Run `afterword attachments`.")
    if target.conversation is not None and not await _is_known(db, "external_id", "conversation", target.conversation):
        raise NotFoundError(
            f"No conversation has the id {target.conversation!r}.",
            "`afterword export messages` and `afterword memories --json` show the ids.",
        )
    if target.source is not None and not await _is_known(db, "source", "source", target.source):
        known = await db.column("SELECT source FROM conversations UNION SELECT source FROM evidence WHERE source != ''")
        hint = f"These have something: {', '.join(known)}." if known else ""
        raise NotFoundError(f"Nothing is stored from a source named {target.source!r}.", hint)
    if target.project is not None and not await _project_ids(db, target):
        raise NotFoundError(
            f"Nothing is stored for a project in {target.project}.", "`afterword projects` lists their folders."
        )


async def chosen_by_target(db: Queries, target: Target) -> Chosen:
    if target.memories or target.attachments:
        memories = Memories(db)
        earlier = [memory.id for named in target.memories for memory in await memories.history(named)]
        ids = list(dict.fromkeys([*target.memories, *earlier]))
        return Chosen(memories=ids, by_name=True, attachments=list(target.attachments))
    named = {
        "conversation": target.conversation,
        "source": target.source,
        "projects": each(await _project_ids(db, target)),
    }
    in_project = "project_id IN (SELECT value FROM json_each(:projects))"
    chosen = Chosen(
        memories=await db.column(f"SELECT id FROM memories WHERE {in_project}", named),
        changes=await db.column(f"SELECT id FROM changes WHERE {in_project} AND state != 'approved'", named),
        attachments=await db.column(f"SELECT id FROM attachments WHERE {in_project}", named),
        documents=await db.column(
            f"SELECT DISTINCT document_id FROM passages WHERE document_id IS NOT NULL AND {in_project}", named
        ),
        conversations=await db.column(
            f"SELECT id FROM conversations WHERE external_id = :conversation OR source = :source OR {in_project}", named
        ),
    )
    rows = each(chosen.conversations)
    for start in range(0, len(chosen.conversations), 200):
        some = each(chosen.conversations[start : start + 200])
        chosen.messages += await db.column(f"SELECT id FROM messages WHERE conversation_id IN {EACH}", (some,))
    # Quotes that were imported with their memories name a conversation of which there is no row.
    whole = await db.all(
        f"""SELECT source, external_id FROM conversations GROUP BY 1, 2 HAVING min(id IN {EACH})
            UNION SELECT source, conversation FROM evidence
            WHERE conversation = ? OR (source = ? AND conversation IS NOT NULL)""",
        (rows, target.conversation, target.source),
    )
    chosen.names = [(source, external_id) for source, external_id in whole]
    names = set(chosen.names)
    for evidence_id, source, conversation, belongs in await db.all(
        f"""SELECT e.id, e.source, e.conversation, ifnull(m.conversation_id, j.conversation_id) IN {EACH}
            FROM evidence e LEFT JOIN messages m ON m.id = e.message_id LEFT JOIN jobs j ON j.id = e.job_id""",
        (rows,),
    ):
        if belongs or source == target.source or (source, conversation) in names:
            chosen.evidence.append(evidence_id)
    return chosen


async def chosen_by_tombstones(db: Queries, tombstones: Tombstones, *, messages: bool = True) -> Chosen:
    """For a backup. Without `messages` it looks only at memories, which is quicker."""
    memories = await db.all("SELECT id, key, said_at FROM memories")
    chosen = Chosen(
        memories=await asyncio.to_thread(
            lambda: [m for m, key, at in memories if tombstones.covers_memory(m) or tombstones.covers_key(key, at)]
        )
    )
    if not messages:
        return chosen
    gone = await _covered_messages(db, tombstones)
    chosen.messages = sorted(gone)
    rows = await db.all(
        f"""SELECT c.id, c.source, c.external_id, count(m.id), count(m.id) FILTER (WHERE m.id NOT IN {EACH}),
                   (SELECT max(said_at) FROM jobs WHERE conversation_id = c.id)
            FROM conversations c LEFT JOIN messages m ON m.conversation_id = c.id GROUP BY c.id""",
        (each(chosen.messages),),
    )
    evidence = await db.all("SELECT id, message_id, source, conversation, said_at FROM evidence")
    attachments = await db.all("SELECT id, sha256, said_at FROM attachments")

    def sort_out() -> None:
        for row_id, source, name, held, staying, said_at in rows:
            if not staying and (held or tombstones.covers_conversation(source, name, said_at)):
                chosen.conversations.append(row_id)
        for row_id, message_id, source, name, said_at in evidence:
            if message_id in gone or (name is not None and tombstones.covers_conversation(source, name, said_at)):
                chosen.evidence.append(row_id)
        chosen.attachments = [a for a, sha256, said_at in attachments if tombstones.covers_attachment(sha256, said_at)]

    await asyncio.to_thread(sort_out)
    return chosen


async def _project_ids(db: Queries, target: Target) -> list[int]:
    return list(target.project_ids) or await db.column("SELECT id FROM projects WHERE folder = ?", (target.project,))


async def _covered_messages(db: Queries, tombstones: Tombstones) -> set[int]:
    covers, gone, last = tombstones.message_test(), set(), 0
    while rows := await db.all("SELECT id, fingerprint FROM messages WHERE id > ? ORDER BY id LIMIT ?", (last, _PAGE)):
        gone |= await asyncio.to_thread(lambda: {row_id for row_id, fingerprint in rows if covers(fingerprint)})
        last = rows[-1]["id"]
    return gone


async def _is_known(db: Queries, of_conversations: str, of_evidence: str, value: str) -> bool:
    return bool(value) and bool(
        await db.value(
            f"""SELECT EXISTS (SELECT 1 FROM conversations WHERE {of_conversations} = :value)
                    OR EXISTS (SELECT 1 FROM evidence WHERE {of_evidence} = :value)""",
            {"value": value},
        )
    )
