"""Reads a batch: cut each message into claims, judge them, and word those that last."""

from collections.abc import Sequence

from afterword.domain.messages import Role
from afterword.domain.proposals import Batch, Excerpt, Proposal
from afterword.domain.scope import ScopeKind
from afterword.learning.curators.builtin.claims import claims_in
from afterword.learning.curators.builtin.lexicon import classes_in, table
from afterword.learning.curators.builtin.statements import statement_of
from afterword.learning.curators.builtin.wording import reworded


class BuiltinCurator:
    def __init__(self, embedder: object) -> None:
        self._embedder = embedder

    async def propose(self, batch: Batch) -> Sequence[Proposal]:
        proposals = []
        for message in batch.messages:
            for claim in claims_in(message.text) if message.role is Role.USER else ():
                classes = classes_in(claim.text)
                personal = bool(classes & {"self", "own"} and classes & {*table("topics"), "liking"})
                project = not personal and bool(
                    classes & {"team", "codebase"} and classes & {"uses", "changed", "decided", "always"}
                )
                if claim.demanded or ((personal or project) and not classes & {"passing", "unreal", "doing"}):
                    excerpt = Excerpt(message.id, message.text[slice(*claim.sentence)])
                    for fact in reworded(message.text[claim.start : claim.end], message.speaker, about_project=project):
                        statement = statement_of(fact, message.said_at, message.speaker, about_project=project)
                        proposals.append(
                            Proposal(statement, ScopeKind.PROJECT if project else ScopeKind.PERSONAL, excerpt)
                        )
        return proposals
