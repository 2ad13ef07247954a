"""Making two projects of one that stands for two repositories. The person says which conversations are whose."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

from afterword.domain.errors import NotFoundError, UsageError
from afterword.domain.review import Origin
from afterword.domain.scope import Project, Scope
from afterword.domain.time import Moment
from afterword.memory.places import canonical_key, locate, values_of
from afterword.memory.project_folders import ProjectFolders, read_folders
from afterword.memory.project_keys import created_at
from afterword.memory.projects import checked_name
from afterword.privacy.causes import EDITED_MEMORIES
from afterword.store import changes, jobs, memories
from afterword.store.archive import move_passages
from afterword.store.attachments import move_attachments
from afterword.store.conversations import move_conversations
from afterword.store.database import EACH, Database, Queries, Transaction, each
from afterword.store.decisions import record_decision
from afterword.store.evidence import add_evidence
from afterword.store.memory_reader import Memories
from afterword.store.projects import add_keys, add_project
from afterword.store.rules import put_rule
from afterword.store.suppressions import extend_requests

NOTES = (
    "Memories, proposals and attachments go with the conversations that they came from. A memory from both sides "
    "is then in both. One that you wrote yourself stays.",
    "The new project has the same standing rules, and is not among those that you chose to share.",
)


@dataclass(frozen=True, slots=True)
class ConversationHeading:
    id: int
    external_id: str
    title: str  # or else how it begins
    started_at: Moment | None


@dataclass(frozen=True, slots=True)
class Split:
    """What goes to the new project."""

    conversations: tuple[ConversationHeading, ...]
    remotes: tuple[str, ...]
    name: str = ""


@dataclass(frozen=True, slots=True)
class SplitOptions:
    conversations: tuple[ConversationHeading, ...]  # the oldest first
    remotes: tuple[str, ...]
    former_remotes: tuple[str, ...]  # the repository that is in the folder now has none of these
    replaced_at: Moment | None  # when that repository was made

    def before(self, moment: Moment | None) -> tuple[ConversationHeading, ...]:
        return tuple(one for one in self.conversations if moment and one.started_at and one.started_at < moment)

    @property
    def suggested(self) -> Split:
        return Split(self.before(self.replaced_at) if self.former_remotes else (), self.former_remotes)


async def split_options(db: Queries, project: Project) -> SplitOptions:
    remotes = (await _folders(db, project)).remotes()
    place = await asyncio.to_thread(locate, project.folder)
    rows = await db.all(
        """SELECT c.id, c.external_id, ifnull(nullif(c.title, ''), substr(m.text, 1, 200)), m.said_at
           FROM conversations c JOIN messages m ON m.id = (SELECT min(id) FROM messages WHERE conversation_id = c.id)
           WHERE c.project_id = ? ORDER BY m.said_at, c.id""",
        (project.id,),
    )
    present = values_of("remote", place.origins) if place.local else remotes[-1:]
    return SplitOptions(
        tuple(ConversationHeading(*row) for row in rows),
        remotes,
        tuple(remote for remote in remotes if remote not in present),
        created_at(place.created) if place.created else None,
    )


def default_name(project: Project, remotes: Sequence[str]) -> str:
    return (remotes[0].replace("\\", "/").rpartition("/")[2] if remotes else f"Part of {project.name}")[:100]


async def split_project(database: Database, project: Project, split: Split, origin: Origin) -> Project:
    """All or nothing. Returns the new project. Merging the two undoes it."""
    if not (split.conversations or split.remotes):
        raise UsageError("Nothing is chosen for the new project.", "Choose conversations or a remote.")
    name = checked_name(split.name or default_name(project, split.remotes))
    keys = await asyncio.to_thread(_leaving_keys, await _folders(database, project), split.remotes)
    folder = next(iter(values_of("root", keys)), project.folder)
    async with database.transaction() as tx:
        await _folders(tx, project)
        new = await add_project(tx, name, folder)
        await add_keys(tx, new.id, keys, keys)
        for about, action, to in await tx.all(
            "SELECT about, action, destination FROM rules WHERE project_id = ?", (project.id,)
        ):
            await put_rule(tx, about, action, None, new.id, to)
        await move_conversations(tx, project.id, new.id, (one.id for one in split.conversations))
        await _follow_conversations(tx, project, new)
        await _move_what_was_learned(tx, project, new)
        await record_decision(tx, "split a project", origin, detail=f"{new.name} from {project.name}")
    return new


async def _folders(db: Queries, project: Project) -> ProjectFolders:
    if known := (await read_folders(db)).get(project.id):
        return known
    raise NotFoundError("This project has gone meanwhile.", "Look at the list again.")


def _leaving_keys(known: ProjectFolders, remotes: Sequence[str]) -> list[str]:
    """These remotes, and the folders that hold a clone of one now."""
    wanted = {f"remote:{remote}" for remote in remotes}
    clones = [place for place in map(locate, known.all) if place.local and wanted & set(place.keys)]
    local = {key for place in clones for key in place.local}
    return [key for key in known.keys if key in local or canonical_key(key) in wanted]


async def _follow_conversations(tx: Transaction, old: Project, new: Project) -> None:
    await jobs.restart(tx, new.id)  # a curator that is at work would propose for the old project
    moved = "SELECT id FROM messages WHERE conversation_id IN (SELECT id FROM conversations WHERE project_id = ?)"
    ids = (old.id, new.id)
    passages = await tx.column(f"SELECT id FROM passages WHERE project_id = ? AND message_id IN ({moved})", ids)
    await move_passages(tx, passages, Scope.of(new))
    attachments = await tx.column(
        f"""SELECT id FROM attachments WHERE project_id = ? AND id IN (
                SELECT attachment_id FROM message_attachments GROUP BY 1 HAVING min(message_id IN ({moved})))""",
        ids,
    )
    await move_attachments(tx, attachments, Scope.of(new))


async def _move_what_was_learned(tx: Transaction, old: Project, new: Project) -> None:
    names = set(await tx.column("SELECT external_id FROM conversations WHERE project_id = ?", (new.id,)))
    moving, in_both, edited_out = [], [], set(await tx.column(EDITED_MEMORIES))
    for memory in await Memories(tx).page(scope=Scope.of(old), history=True):
        said_in = {quote.conversation for quote in memory.evidence if quote.conversation}
        if said_in and said_in <= names:
            moving.append(memory)
        elif said_in & names and memory.id not in edited_out:
            in_both.append(memory)
    await memories.move(tx, moving, Scope.of(new))
    for memory in in_both:
        quotes = [quote for quote in memory.evidence if quote.conversation in names]
        copy = await memories.keep(tx, memory.statement, Scope.of(new), None)
        for quote in quotes:
            await add_evidence(tx, quote, memory_id=copy)
        await memories.redate(tx, copy)
        await memories.pin(tx, copy, pinned=memory.pinned)
        await extend_requests(tx, "memory_id", memory.id, copy)
    for change in await tx.all(
        f"""SELECT c.id, c.key, c.project_id FROM changes c JOIN evidence e ON e.change_id = c.id
            WHERE (c.project_id = ? OR c.key GLOB ?) AND c.kind = 'keep'
            GROUP BY c.id HAVING min(ifnull(e.conversation, '') IN {EACH})""",
        (old.id, f"* project {old.id}", each(names)),
    ):
        start, _, _ = change["key"].rpartition(f" project {old.id}")
        key = f"{start} project {new.id}" if change["key"].endswith(f" project {old.id}") else ""
        await changes.amend(tx, change["id"], scope=Scope.of(new) if change["project_id"] == old.id else None, key=key)
