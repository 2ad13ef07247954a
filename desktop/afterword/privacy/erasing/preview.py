"""What forgetting will take, or has taken, for the person to see."""

from dataclasses import dataclass

from afterword.domain.attachments import Attachment
from afterword.domain.memories import Memory
from afterword.domain.scope import PRIVATE
from afterword.privacy.echoes import EchoIndex, action_words
from afterword.privacy.erasing.plan import Plan
from afterword.privacy.suppressions import echoes_in
from afterword.store.attachment_listing import Attachments
from afterword.store.database import EACH, Queries, each
from afterword.text.display import counts


@dataclass(frozen=True, slots=True)
class Preview:
    memories: tuple[Memory, ...] = ()  # earlier versions included
    staying: tuple[Memory, ...] = ()  # they sound alike, but say something else
    sentences: tuple[str, ...] = ()  # cut from messages, quotes and documents that otherwise stay
    hidden: tuple[str, ...] = ()  # sentences, paths and commands that may repeat it: they stay, for the person alone
    quotes: int = 0
    changes: int = 0
    conversations: int = 0
    messages: int = 0
    attachments: tuple[str, ...] = ()
    showing: tuple[Attachment, ...] = ()  # their text loses it, but a file cannot be cut
    documents: int = 0
    on_servers: tuple[str, ...] = ()  # a note for each account whose pages may hold some of it

    @classmethod
    async def of(cls, db: Queries, plan: Plan) -> "Preview":
        chosen = plan.chosen
        shareable = plan.attachments or any(memory.scope != PRIVATE for memory in plan.memories)
        names = {one.id: one.name for one in await Attachments(db).get_many(row["id"] for row in plan.attachments)}
        return cls(
            memories=tuple(plan.memories),
            staying=tuple(plan.staying),
            sentences=tuple(dict.fromkeys(cut.sentence for cut in plan.found.cuts())),
            hidden=tuple(dict.fromkeys(await _hidden(db, plan))),
            quotes=max(len(chosen.evidence), sum(len(memory.evidence) for memory in plan.memories)),
            changes=sum(
                row["state"] != "approved" and row["kind"] == "keep" and bool(row["text"]) for row in plan.changes
            ),
            conversations=len(chosen.conversations),
            messages=len(chosen.messages),
            attachments=tuple(names.get(row["id"], row["name"]) for row in plan.attachments),
            showing=tuple(await Attachments(db).get_many(plan.showing)),
            documents=len(chosen.documents),
            on_servers=await _server_notes(db) if shareable else (),
        )

    def lines(self) -> list[str]:
        earlier = sum(memory.replaced_by is not None for memory in self.memories)
        return counts(
            (len(self.memories) - earlier, "memory", "memories"),
            (earlier, "earlier version"),
            (self.quotes, "quote"),
            (self.changes, "proposal"),
            (self.conversations, "conversation"),
            (self.messages, "message"),
            (len(self.attachments), "attachment"),
            (self.documents, "copy of an account's page", "copies of an account's pages"),
            (len(self.sentences), "sentence that says or repeats it", "sentences that say or repeat it"),
        )


async def _hidden(db: Queries, plan: Plan) -> list[str]:
    """In the conversation where it was said, one uncommon word of it is enough."""
    found, going = plan.found, {cut.sentence for cut in plan.found.cuts()}
    hidden = [sentence for _, sentence in found.doubtful["messages"]]
    for said_in in plan.echoes.keys() - {name for _, name in plan.chosen.names}:
        index = EchoIndex.of_text(claims := "\n".join(plan.echoes[said_in]), said_in)
        echoes, _ = await echoes_in(db, claims, said_in)
        actions = await db.column(
            f"""SELECT a.text FROM conversations c CROSS JOIN messages m ON m.conversation_id = c.id
                CROSS JOIN actions a ON a.message_id = m.id WHERE c.external_id = ? AND m.id NOT IN {EACH}""",
            (said_in, each(found.sure["messages"])),
        )
        hidden += [sentence for _, sentence in echoes]
        hidden += [text for text in actions if index.is_mentioned(action_words(text), said_in)]
        hidden += [text for _, text in found.doubtful["actions"] if index.is_echo(action_words(text), "", None, True)]
    return [text for text in hidden if text not in going]


async def _server_notes(db: Queries) -> tuple[str, ...]:
    accounts = await db.all(
        """SELECT server, state FROM accounts WHERE id IN (
               SELECT account_id FROM account_lines UNION SELECT account_id FROM account_copies
               UNION SELECT account_id FROM account_notes)"""
    )
    return tuple(
        f"If any of it is on your pages at {server}, they are rewritten "
        f"{'at the next sync' if state == 'connected' else 'only when you connect to it again'}, "
        "and your other computers forget it too. "
        "The server keeps their history, and archives uploaded files without erasing them."
        for server, state in accounts
    )
