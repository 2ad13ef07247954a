"""The request that tests a model: the curator's real instructions and schema, on a made-up conversation."""

from afterword.domain.memories import Memory, Statement
from afterword.domain.messages import Message, Role
from afterword.domain.proposals import Batch
from afterword.domain.scope import PERSONAL
from afterword.learning.curators.model.answers import CuratorAnswer
from afterword.learning.curators.model.requests import parts_of
from afterword.learning.models.protocol import LanguageModel
from afterword.learning.models.service import Models

_BATCH = Batch(
    (
        Message(1, Role.ASSISTANT, "I installed the packages with pip."),
        Message(2, Role.USER, "No, I use uv now. Always install packages with uv."),
    ),
    known=(Memory("k7m2p9x4qd", Statement("Installs packages with pip"), PERSONAL, None),),
)


async def probe(models: Models, model: LanguageModel) -> None:
    """Raises LearningError unless a job could read the model's answer. What the model found is not judged."""
    await models.test(model, parts_of(_BATCH, model.context_tokens)[0].request, CuratorAnswer.model_validate)
