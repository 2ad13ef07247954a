"""Whether text may go to another computer. Consent for one destination never covers another."""

from collections.abc import Collection
from dataclasses import dataclass

from afterword.memory.rules import About, Action, read_rules
from afterword.storage.database import Queries


@dataclass(frozen=True, slots=True)
class Errand:
    """Why a model is asked, and whose words go with the request."""

    purpose: str  # such as "learning", for the record of tokens
    origins: Collection[tuple[str, int | None]]  # the source and project of each conversation in it; "" for no source
    job_id: int | None = None


async def is_allowed(db: Queries, errand: Errand, destination: str) -> bool:
    """By `allow` for its job, or else by standing rules for all that it holds."""
    if await db.value(
        "SELECT allowed FROM consents WHERE job_id = ? AND destination = ?", (errand.job_id, destination)
    ):
        return True
    rules = await read_rules(db)
    actions = {rules.action(About.SENDING, source, project_id, destination) for source, project_id in errand.origins}
    return actions == {Action.APPROVE}
