"""Whether text may go to another computer. Consent for one destination never covers another."""

from collections.abc import Collection
from dataclasses import dataclass

from afterword.learning.models.headless import own_agent_of
from afterword.learning.models.protocol import LanguageModel
from afterword.memory.rules import About, Action, RuleBook, read_rules
from afterword.store.database import EACH, Queries, each

# With `own-agent` one consent covers every agent, since none gets a conversation that it has not held.
OWN_AGENT = "the agent that held each conversation"

Place = tuple[str, int | None]  # where something was said: its source, or "" for none, and its project


@dataclass(frozen=True, slots=True)
class CallContext:
    """Why a model is asked, and whose words go with the request."""

    purpose: str  # such as "learning", for the record of tokens
    origins: Collection[Place]
    job_id: int | None = None


def consent_destination(model: LanguageModel) -> str:
    """What consent and rules must name for this model."""
    return OWN_AGENT if own_agent_of(model) else model.destination


async def is_allowed(db: Queries, call: CallContext, destination: str) -> bool:
    """Whether the person has allowed the call's job, or standing rules approve all its sources and projects."""
    asked = await db.one(
        "SELECT allowed, history FROM consents WHERE job_id = ? AND destination = ?", (call.job_id, destination)
    )
    if asked and (asked["allowed"] or asked["history"]):
        return bool(asked["allowed"])
    rules = await read_rules(db)
    actions = {rules.action(About.SENDING, source, project_id, destination) for source, project_id in call.origins}
    return actions == {Action.APPROVE}


def may_go_unasked(rules: RuleBook, model: LanguageModel, place: Place) -> bool:
    """Whether tidy-up and summaries, which never ask for consent, may send text from there."""
    action = rules.action(About.SENDING, *place, consent_destination(model))
    return action is Action.APPROVE or (action is Action.ASK and not model.leaves_computer)


def is_kept_from(rules: RuleBook, model: LanguageModel, place: Place) -> bool:
    """Whether a rule says never to send this model any text from there."""
    return model.leaves_computer and rules.action(About.SENDING, *place, consent_destination(model)) is Action.IGNORE


async def places_of(db: Queries, memory_ids: Collection[str], model: LanguageModel) -> dict[str, set[Place]]:
    """Where these memories were said. Without those that hold words which the person has kept from this model."""
    rules = await read_rules(db)
    places: dict[str, set[Place]] = {}
    kept_back = set()
    for memory_id, source, project_id, said_in, builtin in await db.all(
        f"""SELECT DISTINCT m.id, ifnull(e.source, ''), ifnull(m.project_id, c.project_id), c.project_id, j.builtin
            FROM memories m LEFT JOIN evidence e ON e.memory_id = m.id
            LEFT JOIN messages said ON said.id = e.message_id LEFT JOIN jobs j ON j.id = ifnull(said.job_id, e.job_id)
            LEFT JOIN conversations c ON c.id = j.conversation_id WHERE m.id IN {EACH}""",
        (each(memory_ids),),
    ):
        places.setdefault(memory_id, set()).add((source, project_id))
        if builtin or any(is_kept_from(rules, model, (source, one)) for one in (project_id, said_in or project_id)):
            kept_back.add(memory_id)
    return {memory_id: found for memory_id, found in places.items() if memory_id not in kept_back}
