"""Standing rules: one for each thing that they are about, and each source, project or everything."""

from collections.abc import Iterable

from afterword.store.database import EACH, Transaction, each


async def put_rule(
    tx: Transaction, about: str, action: str, source: str | None, project_id: int | None, destination: str | None
) -> int:
    rule_id: int = await tx.value(
        """INSERT INTO rules (about, action, source, project_id, destination) VALUES (?, ?, ?, ?, ?)
           ON CONFLICT DO UPDATE SET action = excluded.action, destination = excluded.destination RETURNING id""",
        (about, action, source, project_id, destination),
    )
    return rule_id


async def move_rule(tx: Transaction, rule_id: int, project_id: int) -> None:
    await tx.update("rules", rule_id, {"project_id": project_id})


async def remove_rules(tx: Transaction, ids: Iterable[int]) -> None:
    await tx.run(f"DELETE FROM rules WHERE id IN {EACH}", (each(ids),))
