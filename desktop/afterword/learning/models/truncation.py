"""Notices a prompt that the server cut to fit its context, and answered as if it had read it all.

The only sign is the reported number of input tokens. A low number proves nothing: our estimate can be several times too
high, and some servers leave cached tokens out. But every cut prompt has the same length, so a suspect request is sent
again with more text. If the number stays the same, the prompt was cut.
"""

from collections.abc import Awaitable, Callable
from dataclasses import replace

from afterword.learning.models.errors import SetupError
from afterword.learning.models.protocol import Answer, LanguageModel, Request
from afterword.learning.models.web import RejectedError, added

_PADDING = "\n" + " ." * 8
_CONTEXT_STEPS = (512, 500)  # contexts, and their halves, are nearly always multiples of one of these
_KEPT_TOKENS = 3  # Ollama 0.30.11 and later cut to half the context plus this at most, unless `num_keep` is set


async def require_whole_prompt(
    model: LanguageModel,
    request: Request,
    answer: Answer,
    ask: Callable[[Request, int], Awaitable[Answer]],
    *,
    is_ollama: bool = False,
) -> Answer:
    """Return the answer, with the cost of the check added. `ask` takes a request and the most tokens to write."""
    read = answer.usage.input_tokens if answer.usage else 0
    rounded = _round_number_near(read)
    # Ollama is known to cut, so it is also checked when its context may be an odd number.
    if not 0 < read < request.tokens or not (rounded or (is_ollama and read < request.tokens * 0.6)):
        return answer
    try:
        again = (await ask(replace(request, text=request.text + _PADDING), 1)).usage
    except RejectedError:  # hosted reasoning models refuse so low a limit, and do not cut
        return answer
    if again is None or again.input_tokens != read:
        return replace(answer, usage=added(answer.usage, again))
    context = rounded * 2 if read > rounded else rounded
    fitting = context if 0 < context < model.context_tokens else read
    enough = model.context_tokens if context < model.context_tokens else context * 2  # more than it has
    raise SetupError(
        f"{model.destination} read only {read:,} tokens of a longer request.",
        f"Give the model a context of {enough:,} tokens or more (in Ollama, with OLLAMA_CONTEXT_LENGTH), "
        f"or run `afterword config set curator.context_tokens {fitting}`.",
    )


def _round_number_near(tokens: int) -> int:
    """0 if there is none. Older versions of Ollama cut to the whole context, or one token less."""
    below = ((tokens + 1) // step * step for step in _CONTEXT_STEPS)
    return next((number for number in below if tokens - number <= _KEPT_TOKENS), 0)
