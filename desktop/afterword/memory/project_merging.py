"""Making two projects one. Where their rules or their sharing differ, the stricter holds."""

import json

from afterword.domain.errors import NotFoundError, UsageError
from afterword.domain.review import Origin
from afterword.domain.scope import Project, Scope
from afterword.memory import keeping
from afterword.memory.memories import Memories
from afterword.memory.rules import About, Action, Rule, read_rules
from afterword.storage.database import Database, Queries, Row, Transaction
from afterword.storage.decisions import record_decision
from afterword.storage.grants import Granted
from afterword.storage.rows import statement_from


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
    ids = {"old": merged.id, "new": kept.id}
    async with database.transaction() as tx:
        notes = await consequences(tx, merged, kept)
        await _merge_rules(tx, merged, kept)
        await tx.run(
            """DELETE FROM account_projects WHERE project_id = :new
               AND account_id NOT IN (SELECT account_id FROM account_projects WHERE project_id = :old)""",
            ids,
        )
        await _merge_conversations(tx, ids)
        await _merge_memories(tx, merged, kept)
        for table in ("passages", "attachments", "changes"):
            await tx.run(f"UPDATE {table} SET project_id = :new WHERE project_id = :old", ids)
        await _merge_proposals(tx, merged, kept)
        # Added afresh, since an account knows a project by its oldest key.
        keys = await tx.column("DELETE FROM project_keys WHERE project_id = :old RETURNING key", ids)
        await tx.run_many("INSERT INTO project_keys (key, project_id) VALUES (?, ?)", [(key, kept.id) for key in keys])
        await tx.run("DELETE FROM projects WHERE id = :old", ids)
        await record_decision(tx, "merged projects", origin, detail=f"{merged.name} into {kept.name}")
    return notes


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
    for about, pair in (await _rules(tx, merged, kept)).items():
        rule_id = rule.id if (rule := _stricter(*pair)) else 0
        await tx.run(
            "DELETE FROM rules WHERE about = ? AND project_id IN (?, ?) AND id != ?",
            (about, merged.id, kept.id, rule_id),
        )
        await tx.update("rules", rule_id, {"project_id": kept.id})


async def _merge_conversations(tx: Transaction, ids: dict[str, int]) -> None:
    # A curator that is at work would propose for a project that has gone, so it starts again.
    await tx.run(
        """UPDATE jobs SET state = 'queued' WHERE state = 'learning'
           AND conversation_id IN (SELECT id FROM conversations WHERE project_id = :old)""",
        ids,
    )
    for old, new in await tx.all(
        """SELECT a.id, b.id FROM conversations a JOIN conversations b USING (external_id, source)
           WHERE a.project_id = :old AND b.project_id = :new""",
        ids,
    ):
        for table in ("messages", "jobs"):
            await tx.run(f"UPDATE {table} SET conversation_id = ? WHERE conversation_id = ?", (new, old))
        await tx.run("DELETE FROM conversations WHERE id = ?", (old,))
    await tx.run("UPDATE conversations SET project_id = :new WHERE project_id = :old", ids)


async def _merge_memories(tx: Transaction, merged: Project, kept: Project) -> None:
    # Of two equal memories the one that moves stays, so it takes over a request to forget the other.
    await tx.run(
        """UPDATE changes SET target_id = moving.id FROM memories moving, memories twin
           WHERE twin.id = target_id AND twin.project_id = ? AND moving.project_id = ? AND moving.key = twin.key""",
        (kept.id, merged.id),
    )
    await keeping.move(tx, await Memories(tx).page(scope=Scope.of(merged), history=True), Scope.of(kept))


async def _merge_proposals(tx: Transaction, merged: Project, kept: Project) -> None:
    """A key names the project, and is why equal proposals merge and a rejected one never comes back."""
    for change in await tx.all("SELECT * FROM changes WHERE key GLOB ?", (f"* project {merged.id}",)):
        key = f"{change['key'].rpartition(' ')[0]} {kept.id}"
        twin = await tx.one("SELECT * FROM changes WHERE key = ? AND state = 'waiting'", (key,))
        if twin is None or change["state"] != "waiting":
            await tx.update("changes", change["id"], {"key": key})
        elif _proposed(twin) == _proposed(change):  # else the person has amended one, and decides on each
            await tx.run("UPDATE evidence SET change_id = ? WHERE change_id = ?", (twin["id"], change["id"]))
            await tx.run("DELETE FROM changes WHERE id = ?", (change["id"],))


def _proposed(change: Row) -> tuple[object, ...]:
    return change["scope"], change["project_id"], statement_from(change).key
