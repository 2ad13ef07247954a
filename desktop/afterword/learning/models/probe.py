"""The request that tests a model: the curator's real instructions and schema, on a made-up conversation."""

from afterword.domain.memories import Memory, Statement
from afterword.domain.messages import Message, Role
from afterword.domain.proposals import Batch
from afterword.domain.scope import PERSONAL
from afterword.learning.curators.model.answers import entries_in
from afterword.learning.curators.model.requests import parts_of
from afterword.learning.models.protocol import Request

_BATCH = Batch(
    (
        Message(1, Role.ASSISTANT, "I installed the packages with pip."),
        Message(2, Role.USER, "No, I use uv now. Always install packages with uv."),
    ),
    known=(Memory("k7m2p9x4qd", Statement("Installs packages with pip"), PERSONAL, None),),
)


def probe_request(context_tokens: int) -> Request:
    """Raises SetupError if the context is too small to learn in."""
    return parts_of(_BATCH, context_tokens)[0].request


def read_probe(answer: object) -> None:
    """Raises ValueError unless a job could read this answer. What the model found is not judged."""
    entries_in(answer)
