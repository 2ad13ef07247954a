"""Tokens by job and by day."""

from dataclasses import dataclass

from afterword.domain.time import day_label, now
from afterword.store.database import Queries, Transaction


@dataclass(frozen=True, slots=True)
class Usage:
    input_tokens: int = 0
    output_tokens: int = 0

    @property
    def total(self) -> int:
        return self.input_tokens + self.output_tokens


@dataclass(frozen=True, slots=True)
class Day:
    day: str
    requests: int
    usage: Usage


async def used_today(db: Queries) -> int:
    return int(
        await db.value("SELECT total(input_tokens + output_tokens) FROM model_calls WHERE day = ?", (day_label(now()),))
    )


async def today_in_words(db: Queries, cap: int) -> str:
    used = await used_today(db)
    return f"{used:,} of {cap:,} tokens used today." if cap else f"{used:,} tokens used today, with no cap."


async def recent_days(db: Queries, count: int) -> list[Day]:
    """Those on which a model was asked, newest first."""
    rows = await db.all(
        """SELECT day, count(*), sum(input_tokens), sum(output_tokens) FROM model_calls
           GROUP BY day ORDER BY day DESC LIMIT ?""",
        (count,),
    )
    return [Day(day, requests, Usage(*tokens)) for day, requests, *tokens in rows]


async def open_call(tx: Transaction, purpose: str, job_id: int | None, destination: str, tokens: int) -> int:
    """Charge the estimate first: a request that times out, or is killed, may be billed all the same."""
    call = {"day": day_label(now()), "purpose": purpose, "job_id": job_id, "destination": destination}
    return await tx.insert("model_calls", call | {"input_tokens": tokens, "output_tokens": 0})


async def close_call(tx: Transaction, call_id: int, usage: Usage | None) -> None:
    """Without usage, the model never worked on it."""
    if usage is None:
        await tx.run("DELETE FROM model_calls WHERE id = ?", (call_id,))
    else:
        await tx.update(
            "model_calls", call_id, {"input_tokens": usage.input_tokens, "output_tokens": usage.output_tokens}
        )
