"""Works out which rows and sentences are erased or hidden along with the chosen ones. It writes nothing."""

import asyncio
from collections import defaultdict
from dataclasses import dataclass, field

from afterword.domain.memories import Evidence, Memory
from afterword.domain.progress import Progress, no_progress
from afterword.privacy.erasing.prefilter import Prefilter
from afterword.privacy.erasing.sweep import Sweep, sweep
from afterword.privacy.erasing.targets import Chosen
from afterword.privacy.erasing.wording import Cut, Wording
from afterword.privacy.request_phrases import claims_in
from afterword.store.archive import ATTACHMENT_SCHEME
from afterword.store.database import EACH, Queries, Row, each
from afterword.store.memory_reader import Memories
from afterword.store.rows import evidence_from
from afterword.store.tombstones import FORGOTTEN_QUOTE
from afterword.text.matching import meaning
from afterword.text.sentences import sentences, spans_touching, without_spans
from afterword.text.stems import gist
from afterword.text.words import normalise, words

_SPECIFIC = 4  # stems: a shorter convention, such as "Use pnpm", may hold in other projects too


@dataclass
class Plan:
    chosen: Chosen
    wording: Wording
    memories: list[Memory] = field(default_factory=list)
    staying: list[Memory] = field(default_factory=list)  # they sound like what goes, but say something else
    keys: dict[str, int | None] = field(default_factory=dict)  # statements that go everywhere, and when last said
    changes: list[Row] = field(default_factory=list)
    attachments: list[Row] = field(default_factory=list)
    showing: list[int] = field(default_factory=list)  # attachments that stay, and lose some of their text
    cuts: list[Cut] = field(default_factory=list)  # of statements and quotes that go
    # Claims to hide from now on, by where they were said.
    echoes: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    found: Sweep = field(default_factory=Sweep)

    def __bool__(self) -> bool:
        chosen = self.chosen
        whole = chosen.conversations or chosen.messages or chosen.evidence or chosen.documents or chosen.excerpts
        return bool(whole or self.memories or self.changes or self.attachments or self.found.cuts())


async def make_plan(
    db: Queries,
    chosen: Chosen,
    wording: Wording,
    *,
    keys: frozenset[str] = frozenset(),
    after_message: int = 0,
    progress: Progress = no_progress,
) -> Plan:
    """`wording` and `keys` hold what is known to go already. Messages up to `after_message` are not searched."""
    plan = Plan(chosen, wording)
    rows = await db.all("SELECT id, key, text, subject, project_id, said_at, replaced_by FROM memories")
    plan.memories = await _memories(db, chosen, [row for row in rows if not wording.is_later(row["said_at"])], keys)
    gone = {memory.id for memory in plan.memories}
    others = [row for row in rows if row["id"] not in gone]
    await _add_memories(db, plan, others)
    await _add_excerpts(db, plan)
    similar = await asyncio.to_thread(_similar, wording, others)
    plan.staying = await Memories(db).get_many(similar)
    for memory in plan.staying:
        wording.spare(memory)
    await _add_changes(db, plan, gone, keys.union(plan.keys))
    plan.attachments = await db.all(
        f"""SELECT a.id, a.sha256, a.name, a.said_at FROM attachments a WHERE a.id IN {EACH} OR a.id IN (
                SELECT attachment_id FROM message_attachments GROUP BY 1 HAVING min(message_id IN {EACH}))""",
        (each(chosen.attachments), each([*chosen.messages, *chosen.emptied])),
    )
    if wording:
        changes = {row["id"] for row in plan.changes}
        plan.found = await sweep(db, wording, chosen, gone, changes, after_message, progress)
        plan.showing = await db.column(
            f"""SELECT DISTINCT a.id FROM passages s CROSS JOIN documents d ON d.id = s.document_id
                CROSS JOIN attachments a ON a.sha256 = substr(d.address, {len(ATTACHMENT_SCHEME) + 1}, 64)
                WHERE s.id IN {EACH} AND a.state != 'rejected' AND a.id NOT IN {EACH}""",
            (each(plan.found.sure["passages"]), each(row["id"] for row in plan.attachments)),
        )
    return plan


async def _memories(db: Queries, chosen: Chosen, rows: list[Row], keys: frozenset[str]) -> list[Memory]:
    unsupported = await db.column(
        f"SELECT memory_id FROM evidence WHERE memory_id IS NOT NULL GROUP BY 1 HAVING min(id IN {EACH})",
        (each(chosen.evidence),),
    )
    ids = [*chosen.memories, *unsupported, *(row["id"] for row in rows if row["key"] in keys)]
    memories = Memories(db)
    if chosen.by_name:
        for equivalent in await asyncio.to_thread(_equivalents, set(ids), rows):
            ids += [equivalent, *(earlier.id for earlier in await memories.history(equivalent))]
    return await memories.get_many(list(dict.fromkeys(ids)))


def _equivalents(ids: set[str], rows: list[Row]) -> list[str]:
    """Memories that say the same in another scope or in other words, except those of another project."""
    named = [row for row in rows if row["id"] in ids]
    successors = {row["replaced_by"] for row in named}
    projects = defaultdict(set)
    for row in named:
        projects[_meaning(row)].add(row["project_id"])
    stems = {stem for row in named for stem in gist(row["text"])}
    keys = {row["key"] for row in named}
    likely = Prefilter((), [normalise(row["text"]) for row in named]).passes
    return [
        row["id"]
        for row in rows
        if row["id"] not in ids and row["id"] not in successors
        if row["key"] in keys or (likely(row["text"]) and gist(row["text"]) <= stems)
        if (held := projects.get(_meaning(row))) and (row["project_id"] is None or {None, row["project_id"]} & held)
    ]


def _meaning(row: Row) -> tuple[object, ...]:
    return normalise(row["subject"]), meaning(row["text"])


async def _add_memories(db: Queries, plan: Plan, others: list[Row]) -> None:
    projects_with = defaultdict(set)
    for row in others:
        projects_with[row["key"]].add(row["project_id"])
    for memory in plan.memories:
        key, project_id, claim = memory.statement.key, memory.scope.project_id, gist(memory.text)
        if key in projects_with and (project_id is None or None in projects_with[key]):
            continue  # the same is remembered on other grounds, so its words stay
        local = key in projects_with or (project_id is not None and not plan.chosen.by_name and len(claim) < _SPECIFIC)
        plan.wording.add_claim(claim, project_id if local else None)
        if not local:
            plan.keys[key] = memory.said_at
        if not local and len(words(memory.text)) > 1:
            plan.cuts.append(Cut(memory.text, memory.said_at, anywhere=True))
        if not local and (project_id is None or plan.chosen.by_name):
            for said_in in {evidence.conversation or "" for evidence in memory.evidence} or {""}:
                plan.echoes[said_in].append(memory.text)
        for evidence in memory.evidence:
            await _add_quote(db, plan, memory.text, evidence, local=local)
    for cut in plan.cuts:
        plan.wording.add_cut(cut)


async def _add_excerpts(db: Queries, plan: Plan) -> None:
    """They go where they were said, and in copies of that message. Equal words elsewhere may be anybody's."""
    for message_id, role, said_at, project_id, said_in in await db.all(
        f"""SELECT m.id, m.role, m.said_at, c.project_id, c.external_id FROM messages m
            JOIN conversations c ON c.id = m.conversation_id WHERE m.id IN {EACH}""",
        (each(plan.chosen.excerpts),),
    ):
        excerpt = plan.chosen.excerpts[message_id]
        plan.wording.add_sentences(message_id, excerpt.split("\n"))
        for sentence in filter(None, excerpt.split("\n")):
            plan.wording.add_cut(Cut(sentence, said_at, False, project_id))
        if role == "user":
            plan.echoes[said_in] += claims_in(excerpt)


async def _add_changes(db: Queries, plan: Plan, gone: set[str], keys: frozenset[str]) -> None:
    rows = await db.all(
        f"""SELECT c.id, c.key, c.kind, c.state, c.text, c.project_id, c.target_id, c.memory_id,
                   max(e.said_at) AS said_at, c.id IN {EACH} OR min(e.id IN {EACH}) AS chosen
            FROM changes c LEFT JOIN evidence e ON e.change_id = c.id GROUP BY c.id""",
        (each(plan.chosen.changes), each(plan.chosen.evidence)),
    )
    wording, find = plan.wording, await asyncio.to_thread(plan.wording.finder)

    def repeats_it(row: Row) -> bool:
        if row["memory_id"] or row["target_id"] or wording.is_later(row["said_at"]):
            return False
        key = row["key"].split()[0]
        if key in keys or (wording.tombstones and wording.tombstones.covers_key(key, row["said_at"])):
            return True
        return any(cut.sure for cut in find(row["text"], row["said_at"], row["project_id"], None, None))

    repeating = await asyncio.to_thread(lambda: {row["id"]: row for row in rows if repeats_it(row)})
    plan.changes = [
        row
        for row in rows
        if row["id"] in repeating or row["chosen"] or row["target_id"] in gone or row["memory_id"] in gone
    ]
    known = len(plan.cuts)
    for quote in await db.all(f"SELECT * FROM evidence WHERE change_id IN {EACH}", (each(repeating),)):
        change = repeating[quote["change_id"]]
        if change["key"].startswith("tidy "):
            continue  # its quotes are copies, and one is of a memory that may stay
        await _add_quote(db, plan, change["text"], evidence_from(quote), local=True)
    for cut in plan.cuts[known:]:
        wording.add_cut(cut)


async def _add_quote(db: Queries, plan: Plan, statement: str, evidence: Evidence, *, local: bool) -> None:
    """A `local` quote goes only where it was said."""
    wording, quote, message_id = plan.wording, evidence.quote, evidence.message_id
    if quote in ("", FORGOTTEN_QUOTE):
        return
    message = await db.one(
        """SELECT m.text, m.conversation_id, c.project_id FROM messages m
           JOIN conversations c ON c.id = m.conversation_id WHERE m.id = ?""",
        (message_id,),
    )
    for line in sentences(quote):
        anywhere = not local and wording.stands_alone(line)
        plan.cuts.append(Cut(line, evidence.said_at, anywhere, message["project_id"] if message else None))
        if anywhere and len(claim := gist(line)) >= _SPECIFIC:
            wording.add_claim(claim)
    if message is None or message_id is None:
        return
    wording.add_quote(message_id, quote, anywhere=not local)
    replies = await db.column(
        """SELECT id FROM messages WHERE conversation_id = :conversation AND id > :said AND id < ifnull(
               (SELECT min(id) FROM messages WHERE conversation_id = :conversation AND id > :said AND role = 'user'),
               1e18)""",
        {"conversation": message["conversation_id"], "said": message_id},
    )
    rest = without_spans(message["text"], spans_touching(message["text"], quote))
    wording.add_replies(replies, statement, rest, anywhere=not local)
    wording.add_nearby(message["conversation_id"], statement)


def _similar(wording: Wording, rows: list[Row]) -> list[str]:
    if not wording.claims:
        return []
    likely = Prefilter(wording.claims, ()).passes
    return [row["id"] for row in rows if likely(row["text"]) and wording.retold_in(row["text"], row["project_id"])]
