"""What the person asks to forget, and the rows that stand for it in a database."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from afterword.domain.errors import NotFoundError
from afterword.domain.scope import Project
from afterword.privacy.causes import PROMPT_OF_CALL, Cause
from afterword.store.account_notes import spared_by_marks
from afterword.store.archive import ATTACHMENT_SCHEME
from afterword.store.database import EACH, Queries, Row, Transaction, batches, each
from afterword.store.memory_reader import Memories
from afterword.store.suppressions import remove_suppressions
from afterword.store.tidyings import merged_into
from afterword.store.tombstones import Tombstones
from afterword.text.display import counts
from afterword.text.sentences import sentence_spans, spans_touching, without_spans

_PAGE = 5000
_NAMES = "SELECT id, source, external_id FROM conversations"
_REQUESTED = f"suppressions s JOIN messages m ON m.id = s.message_id WHERE s.cause = '{Cause.REQUEST}'"


@dataclass(frozen=True, slots=True)
class Target:
    """All that any of these names."""

    memories: tuple[str, ...] = ()
    conversation: str | None = None  # the source's own id
    project: str | None = None  # a Project's folder
    source: str | None = None
    attachments: tuple[int, ...] = ()
    project_ids: tuple[int, ...] = ()  # with `project`: exactly these, in place of those whose folder it is
    # What requests in conversations cover:
    requests: tuple[int, ...] = ()  # their changes
    conversation_ids: tuple[int, ...] = ()
    excerpts: tuple[tuple[str, str], ...] = ()  # a message's fingerprint in hex, and a sentence of it or "" for all
    import_id: int = 0  # only for taking back
    as_of: int = 0  # the moment of forgetting, if that was earlier and on another computer
    spared: tuple[str, ...] = ()  # earlier versions that the other computer has not forgotten

    @classmethod
    def of_projects(cls, projects: Sequence[Project]) -> "Target":
        return cls(project=projects[0].folder, project_ids=tuple(project.id for project in projects))

    @property
    def label(self) -> str:
        """For the record of decisions, so none of the person's words."""
        if named := counts((len(self.memories), "memory", "memories"), (len(self.attachments), "attachment")):
            return " and ".join(named)
        if self.excerpts and not self.conversation_ids:
            return "part of a conversation"
        return f"source {self.source}" if self.source else "a project" if self.project else "a conversation"


@dataclass(slots=True)
class Chosen:
    """The rows that go whole. The plan adds what depends on them or repeats them."""

    memories: list[str] = field(default_factory=list)
    by_name: bool = False  # the person picked these very memories
    conversations: list[int] = field(default_factory=list)
    names: list[tuple[str, str]] = field(default_factory=list)  # source and id of conversations of which nothing stays
    messages: list[int] = field(default_factory=list)
    evidence: list[int] = field(default_factory=list)
    changes: list[int] = field(default_factory=list)
    attachments: list[int] = field(default_factory=list)
    documents: list[int] = field(default_factory=list)
    excerpts: dict[int, str] = field(default_factory=dict)  # messages whose rows stay, and the sentences that go
    emptied: list[int] = field(default_factory=list)  # those of them that lose all their text


async def plain_requests_are_due(db: Queries) -> bool:
    """They hide at once. Their purge waits until the words are in a job, or a stretch would need one for each turn."""
    return bool(await db.value(f"SELECT 1 FROM {_REQUESTED} AND s.change_id IS NULL AND m.job_id IS NOT NULL LIMIT 1"))


async def target_of_requests(db: Queries, change_ids: Sequence[int] | None) -> Target:
    """What these requests to forget cover. None stands for the plain ones, which need no approval."""
    ids = each(change_ids or ())
    whose = f"(s.change_id IN {EACH} OR s.change_id IS NULL AND ?)"
    excerpts = await db.all(
        f"SELECT DISTINCT lower(hex(m.fingerprint)), s.sentence FROM {_REQUESTED} AND {whose}",
        (ids, change_ids is None),
    )
    rows = await db.all(f"SELECT * FROM suppressions WHERE change_id IN {EACH} AND message_id IS NULL", (ids,))
    whole = {row["change_id"] for row in rows if row["conversation_id"]}  # it takes its own memories
    agents = await db.column(f"SELECT target_id FROM changes WHERE id IN {EACH} AND target_id IS NOT NULL", (ids,))
    memories = [*agents, *(row["memory_id"] for row in rows if row["memory_id"] and row["change_id"] not in whole)]
    marked = await db.column(  # only another computer's mark asks with imported evidence
        f"""SELECT c.target_id FROM changes c CROSS JOIN evidence e ON e.change_id = c.id
            WHERE c.id IN {EACH} AND c.target_id IS NOT NULL AND +e.kind = 'imported'""",
        (ids,),
    )
    return Target(
        memories=tuple(dict.fromkeys(memories)),
        requests=tuple(await db.column(f"SELECT id FROM changes WHERE id IN {EACH} AND target_id IS NULL", (ids,))),
        conversation_ids=tuple(row["conversation_id"] for row in rows if row["conversation_id"]),
        excerpts=tuple(map(tuple, excerpts)),
        spared=await spared_by_marks(db, marked) if marked else (),
    )


async def mark_erased(tx: Transaction, target: Target) -> None:
    """The plain requests for these excerpts have been carried out."""
    plain = f"SELECT s.id FROM {_REQUESTED} AND s.change_id IS NULL AND m.fingerprint = ? AND s.sentence = ?"
    for fingerprint, sentence in target.excerpts:
        await remove_suppressions(tx, await tx.column(plain, (bytes.fromhex(fingerprint), sentence)))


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
    by_place = target.conversation is not None or target.source or target.project or target.conversation_ids
    chosen = await _chosen_by_place(db, target) if by_place else Chosen()
    named = [*target.memories, *[await merged_into(db, one, as_of=target.as_of) for one in target.memories]]
    earlier = [memory.id for memory_id in dict.fromkeys(named) for memory in await Memories(db).history(memory_id)]
    chosen.memories += dict.fromkeys([*named, *(one for one in earlier if one not in target.spared)])
    chosen.by_name = bool(target.memories)
    chosen.attachments += target.attachments
    chosen.changes += target.requests
    await add_excerpts(db, chosen, target)
    return chosen


async def add_excerpts(db: Queries, chosen: Chosen, target: Target) -> None:
    """They are named by fingerprint, so this works in a backup too. The quotes that they overlap go whole."""
    by_message = defaultdict(list)
    for in_hex, sentence in target.excerpts:
        by_message[bytes.fromhex(in_hex)].append(sentence)
    for fingerprint, going in by_message.items():
        for message_id, text in await db.all("SELECT id, text FROM messages WHERE fingerprint = ?", (fingerprint,)):
            spans = [(a, b) for a, b in sentence_spans(text) if "" in going or text[a:b] in going]
            chosen.excerpts[message_id] = "\n".join(text[a:b] for a, b in spans)
            rest = without_spans(text, spans)
            if "" in going or (spans and not rest):
                chosen.emptied.append(message_id)
            # Another request that was made in these words must go on hiding what it covers.
            quotes = await db.all(
                """SELECT e.id, e.quote FROM evidence e LEFT JOIN changes c ON c.id = e.change_id
                   WHERE e.message_id = ? AND c.kind IS NOT 'forget'""",
                (message_id,),
            )
            chosen.evidence += [
                quote_id for quote_id, quote in quotes if "" in going or set(spans) & set(spans_touching(text, quote))
            ]
    if chosen.emptied:  # an agent's proposal is part of its reply
        chosen.evidence += await db.column(
            f"""SELECT e.id FROM evidence e CROSS JOIN changes h ON h.id = e.change_id
                WHERE e.kind = 'agent' AND h.kind = 'keep' AND +h.state = 'waiting' AND {PROMPT_OF_CALL} IN {EACH}""",
            (each(chosen.emptied),),
        )


async def _chosen_by_place(db: Queries, target: Target) -> Chosen:
    named = {
        "conversation": target.conversation,
        "source": target.source,
        "projects": each(await _project_ids(db, target)),
        "rows": each(target.conversation_ids),
    }
    in_project = "project_id IN (SELECT value FROM json_each(:projects))"
    chosen = Chosen(
        memories=await db.column(f"SELECT id FROM memories WHERE {in_project}", named),
        changes=await db.column(f"SELECT id FROM changes WHERE {in_project} AND state != 'approved'", named),
        attachments=await db.column(f"SELECT id FROM attachments WHERE {in_project}", named),
        documents=await db.column(
            f"""SELECT DISTINCT d.id FROM documents d CROSS JOIN passages ON document_id = d.id
                WHERE {in_project} AND address NOT GLOB '{ATTACHMENT_SCHEME}*'""",
            named,
        ),
        conversations=await db.column(
            f"""SELECT id FROM conversations WHERE external_id = :conversation OR source = :source OR {in_project}
                OR id IN (SELECT value FROM json_each(:rows))""",
            named,
        ),
    )
    rows = each(chosen.conversations)
    for some in batches(chosen.conversations, 200):
        chosen.messages += await db.column(f"SELECT id FROM messages WHERE conversation_id IN {EACH}", (each(some),))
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
    memories, is_forgotten = await db.all("SELECT id, key, said_at FROM memories"), tombstones.memory_test()
    chosen = Chosen(memories=await asyncio.to_thread(lambda: [row[0] for row in memories if is_forgotten(*row)]))
    if not messages:
        return chosen
    covers, gone = tombstones.message_test(), set[int]()
    async for page in db.pages("SELECT id, fingerprint FROM messages WHERE id > ? ORDER BY id", _PAGE):
        gone |= await asyncio.to_thread(set, (row_id for row_id, fingerprint in page if covers(fingerprint)))
    # A copy may hold messages of a forgotten conversation that the database lacked, as it does after a restore.
    for row_id, source, name in await asyncio.to_thread(
        list, (row for row in await db.all(_NAMES) if tombstones.covers_conversation(row[1], row[2], None))
    ):
        said = await db.all("SELECT id, said_at FROM messages WHERE conversation_id = ?", (row_id,))
        gone |= {message_id for message_id, at in said if tombstones.covers_conversation(source, name, at)}
    chosen.messages = sorted(gone)
    rows = await db.all(
        f"""SELECT c.id, c.source, c.external_id, count(m.id), count(m.id) FILTER (WHERE m.id NOT IN {EACH}),
                   (SELECT max(said_at) FROM jobs WHERE conversation_id = c.id)
            FROM conversations c LEFT JOIN messages m ON m.conversation_id = c.id GROUP BY c.id""",
        (each(chosen.messages),),
    )
    evidence = await db.all("SELECT id, message_id, source, conversation, said_at FROM evidence")
    proposed = await db.all(
        """SELECT e.id, e.quote, e.said_at FROM changes c CROSS JOIN evidence e ON e.change_id = c.id
           WHERE c.state = 'waiting' AND c.kind = 'keep' AND e.quote != ''"""
    )
    attachments = await db.all("SELECT id, sha256, said_at FROM attachments")

    def choose_covered() -> None:
        for row_id, source, name, held, staying, said_at in rows:
            if not staying and (held or tombstones.covers_conversation(source, name, said_at)):
                chosen.conversations.append(row_id)
        for row_id, message_id, source, name, said_at in evidence:
            if message_id in gone or (name is not None and tombstones.covers_conversation(source, name, said_at)):
                chosen.evidence.append(row_id)
        # A proposal may say in other words what was erased since.
        chosen.evidence += [row_id for row_id, quote, said_at in proposed if not tombstones.scrub(quote, said_at)]
        chosen.attachments = [a for a, sha256, said_at in attachments if tombstones.covers_attachment(sha256, said_at)]

    def parts_of(page: list[Row]) -> tuple[tuple[str, str], ...]:
        return tuple(
            (key.hex(), text[a:b]) for _, key, text in page for a, b in tombstones.forgotten_parts([key], text)
        )

    await asyncio.to_thread(choose_covered)
    undated = "SELECT id, fingerprint, text FROM messages WHERE said_at IS NULL AND id > ? ORDER BY id"
    async for page in db.pages(undated, _PAGE):
        await add_excerpts(db, chosen, Target(excerpts=await asyncio.to_thread(parts_of, page)))
    return chosen


async def chosen_only_in(copy: Queries, live: Queries, target: Target) -> Chosen:
    """What a backup has of a forgotten project or source. All that is still in the database belongs elsewhere now."""
    ids = each(await _project_ids(live, target))
    folders = each(await live.column(f"SELECT folder FROM projects WHERE id IN {EACH}", (ids,)))
    in_project = f"project_id IN (SELECT id FROM projects WHERE folder IN {EACH})"
    staying = {row[1:] for row in map(tuple, await live.all(_NAMES))}
    rows = await copy.all(f"{_NAMES} WHERE source = ? OR {in_project}", (target.source, folders))
    chosen = await _chosen_by_place(copy, Target(conversation_ids=tuple(r[0] for r in rows if r[1:] not in staying)))
    held = await copy.column(f"SELECT id FROM memories WHERE {in_project}", (folders,))
    chosen.memories += set(held).difference(await live.column("SELECT id FROM memories"))
    return chosen


async def _project_ids(db: Queries, target: Target) -> list[int]:
    return list(target.project_ids) or await db.column("SELECT id FROM projects WHERE folder = ?", (target.project,))


async def _is_known(db: Queries, of_conversations: str, of_evidence: str, value: str) -> bool:
    return bool(value) and bool(
        await db.value(
            f"""SELECT EXISTS (SELECT 1 FROM conversations WHERE {of_conversations} = :value)
                    OR EXISTS (SELECT 1 FROM evidence WHERE {of_evidence} = :value)""",
            {"value": value},
        )
    )
