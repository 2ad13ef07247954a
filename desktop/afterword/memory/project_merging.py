"""Making two projects one. Where their rules or their sharing differ, the stricter holds."""

import json

from afterword.domain.errors import NotFoundError, UsageError
from afterword.domain.review import Origin
from afterword.domain.scope import Project, Scope
from afterword.memory.rules import About, Action, Rule, read_rules
from afterword.store import changes, jobs, memories
from afterword.store.accounts import unshare_unless_shared
from afterword.store.archive import move_passages
from afterword.store.attachments import move_attachments
from afterword.store.conversations import move_conversations, remove_conversations
from afterword.store.database import Database, Queries, Row, Transaction
from afterword.store.decisions import record_decision
from afterword.store.grants import Granted
from afterword.store.memory_reader import Memories
from afterword.store.messages import move_messages
from afterword.store.projects import absorb_project
from afterword.store.rows import statement_from
from afterword.store.rules import move_rule, remove_rules


async def consequences(db: Queries, merged: Project, kept: Project) -> list[str]:
    """What changes in who sees what, for the person to read first."""
    await _require(db, merged, kept)
    notes = ["Where their memories disagree, the newer one replaces the older."]
    agents = [
        agent
        for agent, scopes in await db.all("SELECT agent, scopes FROM grants WHERE revoked_at IS NULL ORDER BY agent")
        if Granted.PROJECT in json.loads(scopes) and Granted.ALL_PROJECTS not in json.loads(scopes)
    ]
    who = f" ({', '.join(dict.fromkeys(agents))})" if agents else ""
    notes.append(f"An agent that works in either{who} gets the memories and conversations of both.")
    for about, (first, second) in (await _rules(db, merged, kept)).items():
        if _said(first) != _said(second):
            rule = _stricter(first, second)
            notes.append(
                f"The rule to {rule.action} {'about ' * (rule.action is Action.ASK)}{about} now holds for both."
                if rule
                else f"The rule to approve {about} ends, since it did not hold for both."
            )
    for server in await db.column(
        """SELECT a.server FROM accounts a JOIN account_projects s ON s.account_id = a.id
           WHERE a.state != 'disconnected' AND a.share != 'all' AND s.project_id IN (?, ?)
           GROUP BY a.id HAVING count(*) = 1""",
        (merged.id, kept.id),
    ):
        notes.append(f"Only one was shared with {server}. Neither is now, and its pages there are emptied.")
    return notes


async def merge_projects(database: Database, merged: Project, kept: Project, origin: Origin) -> list[str]:
    """All or nothing. Returns its consequences."""
    async with database.transaction() as tx:
        notes = await consequences(tx, merged, kept)
        await _merge_rules(tx, merged, kept)
        await unshare_unless_shared(tx, kept.id, merged.id)
        await move_contents(tx, merged, kept)
        await record_decision(tx, "merged projects", origin, detail=f"{merged.name} into {kept.name}")
    return notes


async def move_contents(tx: Transaction, merged: Project, kept: Project) -> None:
    """Move all that a project holds, then remove it with any rules and sharing that it still has."""
    await _merge_conversations(tx, merged.id, kept.id)
    # Of two equal memories the one that moves stays, and takes over a request to forget the other.
    await memories.move(tx, await Memories(tx).page(scope=Scope.of(merged), history=True), Scope.of(kept))
    old = (merged.id,)
    await move_passages(tx, await tx.column("SELECT id FROM passages WHERE project_id = ?", old), Scope.of(kept))
    attachments = await tx.column("SELECT id FROM attachments WHERE project_id = ?", old)
    await move_attachments(tx, attachments, Scope.of(kept))
    await changes.merge_projects(tx, merged.id, kept.id)
    await _merge_proposals(tx, merged, kept)
    await absorb_project(tx, merged.id, kept.id)


async def _require(db: Queries, merged: Project, kept: Project) -> None:
    if merged.id == kept.id:
        raise UsageError(f"Both are the project {kept.name} already.", "Give two different projects.")
    if await db.value("SELECT count(*) FROM projects WHERE id IN (?, ?)", (merged.id, kept.id)) != 2:
        raise NotFoundError("One of these projects has gone meanwhile.", "Look at the list again.")


async def _rules(db: Queries, merged: Project, kept: Project) -> dict[About, tuple[Rule | None, Rule | None]]:
    rules = {(rule.about, rule.project.id): rule for rule in (await read_rules(db)).rules if rule.project}
    return {about: (rules.get((about, merged.id)), rules.get((about, kept.id))) for about in About}


def _said(rule: Rule | None) -> tuple[Action, str | None] | None:
    return (rule.action, rule.destination) if rule else None


def _stricter(first: Rule | None, second: Rule | None) -> Rule | None:
    if _said(first) == _said(second):
        return second
    by_action = {rule.action: rule for rule in (first, second) if rule}
    return by_action.get(Action.IGNORE) or by_action.get(Action.ASK)


async def _merge_rules(tx: Transaction, merged: Project, kept: Project) -> None:
    for pair in (await _rules(tx, merged, kept)).values():
        stricter = _stricter(*pair)
        await remove_rules(tx, [rule.id for rule in pair if rule and rule is not stricter])
        if stricter:
            await move_rule(tx, stricter.id, kept.id)


async def _merge_conversations(tx: Transaction, old: int, new: int) -> None:
    await jobs.restart(tx, old)  # a curator that is at work would propose for a project that has gone
    for going, staying in await tx.all(
        """SELECT a.id, b.id FROM conversations a JOIN conversations b USING (external_id, source)
           WHERE a.project_id = ? AND b.project_id = ?""",
        (old, new),
    ):
        await move_messages(tx, going, staying)
        await jobs.move_jobs(tx, going, staying)
        await remove_conversations(tx, [going])
    await move_conversations(tx, old, new, await tx.column("SELECT id FROM conversations WHERE project_id = ?", (old,)))


async def _merge_proposals(tx: Transaction, merged: Project, kept: Project) -> None:
    """A key names the project, and is why equal proposals merge and a rejected one never comes back."""
    for change in await tx.all("SELECT * FROM changes WHERE key GLOB ?", (f"* project {merged.id}",)):
        key = f"{change['key'].rpartition(' ')[0]} {kept.id}"
        twin = await tx.one("SELECT * FROM changes WHERE key = ? AND state = 'waiting'", (key,))
        if twin is None or change["state"] != "waiting":
            await changes.amend(tx, change["id"], key=key)
        elif _proposed(twin) == _proposed(change):  # else the person has amended one, and decides on each
            await changes.merge(tx, change["id"], twin["id"])


def _proposed(change: Row) -> tuple[object, ...]:
    return change["scope"], change["project_id"], statement_from(change).key
