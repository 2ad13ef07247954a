"""The demo calls no model. Some of its conversations come with a sample answer, which must pass the real checks."""

from collections.abc import Sequence
from typing import Any

from afterword.domain.proposals import Batch, Proposal
from afterword.learning.curators import Curator
from afterword.learning.curators.model.answers import CuratorAnswer
from afterword.learning.curators.model.curator import propose
from afterword.learning.curators.model.requests import Part, parts_of
from afterword.learning.models.protocol import SERVICE_CONTEXT


class DemoCurator:
    def __init__(self, builtin: Curator, conversations: Sequence[dict[str, Any]]) -> None:
        self._builtin = builtin
        self._answers = {talk["turns"][0]: talk["sample_answer"] for talk in conversations if "sample_answer" in talk}

    async def propose(self, batch: Batch) -> Sequence[Proposal]:
        if (answer := self._answers.get(batch.messages[0].text)) is None:
            return await self._builtin.propose(batch)

        async def ask(_: Part) -> CuratorAnswer:
            return CuratorAnswer.model_validate(answer)

        proposals, _ = await propose(parts_of(batch, SERVICE_CONTEXT), (), ask)
        return proposals
