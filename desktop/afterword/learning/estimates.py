"""What the model has still to learn, in tokens. From the messages' lengths alone, so that it is quick."""

import math
from dataclasses import dataclass

from afterword.learning.curators.model.requests import LESSONS_CONTEXT, bare_request_tokens
from afterword.learning.curators.model.turns import ASSISTANT_LENGTH
from afterword.learning.models.headless import HeadlessModel
from afterword.learning.models.protocol import LanguageModel, reply_tokens
from afterword.learning.queue import FOR_A_MODEL, MAX_CHARACTERS, MAX_MESSAGES
from afterword.store.database import Queries, Row
from afterword.text.display import counted
from afterword.text.tokens import BYTES_PER_TOKEN

LARGE_TOKENS = 50_000  # from here on, the person is told before the work starts

_TOKENS_PER_ANSWER = 150
_TOKENS_OF_AN_AGENT = 400  # what Claude Code or Codex adds to a request
_TOKENS_PER_PROMPT = 30  # of the record's own marks
_TOKENS_PER_REPLY = 15


@dataclass(frozen=True, slots=True)
class Estimate:
    destination: str
    conversations: int
    tokens: int
    days: int  # under the daily cap

    @property
    def is_large(self) -> bool:
        return self.tokens >= LARGE_TOKENS or self.days > 1

    def __str__(self) -> str:
        return (
            f"Learning {counted(self.conversations, 'conversation')} takes about {roughly(self.tokens)} tokens "
            f"at {self.destination}{over_days(self.days)}."
        )


def roughly(tokens: int) -> str:
    return f"{round(tokens, 2 - len(str(tokens))):,}"


def days_for(tokens: int, cap: int) -> int:
    return math.ceil(tokens / cap) if cap else 1


def over_days(days: int) -> str:
    return f", over {days:,} days under the daily cap" if days > 1 else ""


def tokens_beside_a_request(model: LanguageModel) -> int:
    return _TOKENS_PER_ANSWER + _TOKENS_OF_AN_AGENT * isinstance(model, HeadlessModel)


async def unlearned_sizes(db: Queries) -> list[Row]:
    """One row for each job, and for each conversation's messages that are in none yet."""
    return await db.all(
        f"""SELECT conversation_id, job_id, count(*) AS messages, total(length(text)) AS characters,
                   (SELECT project_id NOT NULL FROM conversations WHERE id = conversation_id) AS in_project,
                   total(role = 'user') AS prompts,
                   total(length(CAST(text AS BLOB))) FILTER (WHERE role = 'user') AS typed,
                   total(min(length(text), ?)) FILTER (WHERE role != 'user') AS answered
            FROM messages WHERE {FOR_A_MODEL} GROUP BY conversation_id, job_id HAVING characters""",
        (ASSISTANT_LENGTH,),
    )


def tokens_for(size: Row, model: LanguageModel) -> int:
    """An overestimate where much was pasted, since pasted text is not sent."""
    context, prompts = model.context_tokens, size["prompts"]
    with_lessons = bool(size["in_project"]) and context >= LESSONS_CONTEXT
    replies, answered = size["messages"] - prompts, size["answered"]
    if not with_lessons:  # then only the replies that the person answered are sent
        replies = min(replies, prompts)
        answered = min(answered, replies * ASSISTANT_LENGTH)
    text = (size["typed"] + answered) / BYTES_PER_TOKEN + prompts * _TOKENS_PER_PROMPT + replies * _TOKENS_PER_REPLY
    if not text:
        return 0
    fixed = bare_request_tokens(with_lessons=with_lessons)
    room = max(context - reply_tokens(context) - fixed, 1 + fixed // 2)
    jobs = 1 if size["job_id"] else max(size["messages"] / MAX_MESSAGES, size["characters"] / MAX_CHARACTERS)
    return int(text + math.ceil(max(jobs, text / room)) * (fixed + tokens_beside_a_request(model)))
