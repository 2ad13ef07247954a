"""Conversations and search hits as rows of a list."""

from afterword.conversations.listing import Overview
from afterword.conversations.search import Hit
from afterword.domain.messages import ActionKind
from afterword.text.display import counted, shorten
from afterword.ui.parts.entries import ListEntry
from afterword.ui.parts.scopes import scope_name
from afterword.ui.parts.statements import source_title
from afterword.ui.parts.text import day, dotted

PAGE_SIZE = 30  # rows, each of which takes about half a millisecond to lay out


def agent_name(source: str) -> str:
    return "Assistant" if source == "plain" else source_title(source)


def conversation_entry(one: Overview) -> ListEntry:
    place = one.project.name if one.project else ""
    about = dotted(source_title(one.source), place, day(one.ended_at))
    return ListEntry(one.key, one.title, about, lines=2, value=one)


def hit_entry(hit: Hit, *, titled: bool = False) -> ListEntry:
    """`titled` names a message's conversation, for a list with no reader beside it."""
    conversation = hit.conversation
    if hit.memory:
        about = dotted("Replaced memory" if hit.memory.replaced_by else "Memory", scope_name(hit.scope))
    elif hit.attachment:
        about = dotted("Attachment", shorten(hit.attachment.name, 36) * (hit.attachment.name != hit.excerpt))
    elif hit.message_id and conversation:
        who = hit.speaker or (agent_name(conversation.source) if hit.by_assistant else "You")
        who += {ActionKind.EDIT: " edited", ActionKind.COMMAND: " ran", None: ""}[hit.action]
        about = dotted(
            who, conversation.project.name if conversation.project else "", titled * shorten(conversation.title, 44)
        )
    elif conversation:
        about = dotted("Conversation", counted(conversation.messages, "message"))
    else:
        about = dotted("Page", hit.speaker)
    similar = "Similar in meaning" * (hit.by_meaning and not hit.marked)
    picture = hit.attachment.sha256 if hit.attachment else ""
    about = dotted(similar, about, day(hit.said_at))
    lines = 5 if picture else 3  # a thumbnail leaves the words less room
    return ListEntry(hit.key, hit.excerpt, about, marked=hit.marked, picture=picture, lines=lines, value=hit)
