"""What the exports of chat services share: a list of conversations, one record each."""

from collections.abc import Callable, Iterator, Mapping

from afterword.capture.files import InputFile
from afterword.capture.items import Match, Passed, RecordError, Said
from afterword.capture.readers.protocol import Item
from afterword.capture.times import parse_time
from afterword.capture.values import Fields, keyed
from afterword.domain.time import Moment

_LISTS = ("conversations", "data", "items", "records", "messages")
_NAMES = ("id", "uuid", "conversation_id", "title", "name", "current_node")


def holds_conversations(file: InputFile, mark: str) -> bool:
    """`mark` is the key that tells one service's conversations from another's."""
    listed = (each for record in file.sample for each in _listed(record, mark))
    return any(isinstance(each.get(mark), dict | list) and not each.keys().isdisjoint(_NAMES) for each in listed)


def read_conversations(file: InputFile, mark: str, read: Callable[[Fields], Iterator[Item]]) -> Iterator[Item]:
    for record in file.records():
        for conversation in _listed(record.value, mark):
            if isinstance(conversation.get(mark), dict | list):
                yield from read(conversation)
            else:
                file.skip(f"It is not a conversation: it has no “{mark}”.")
        yield Passed.OTHER


def branch_to(leaf: str, parents: Mapping[str, str], time_of: Callable[[str], object]) -> list[str]:
    """The branch that the person last saw, from its root. The others are edits and regenerated replies.

    If the export names no leaf, it is the newest.
    """
    if leaf not in parents:
        inner = set(parents.values())
        leaves = [key for key in reversed(list(parents)) if key not in inner]
        leaf = max(leaves or parents, key=lambda key: _time_or_zero(time_of(key)))
    branch: dict[str, None] = {}
    while leaf in parents and leaf not in branch:
        branch[leaf] = None
        leaf = parents[leaf]
    return list(reversed(branch))


def _time_or_zero(value: object) -> Moment:
    try:
        return parse_time(value) or 0
    except RecordError:
        return 0


def known_by_id(said: Said, own_id: str) -> Said:
    """A later export repeats earlier messages under the same UUID. A shorter id is only its conversation's."""
    if len(own_id) >= 32:
        said.identity, said.match = (own_id,), Match.IDENTITY
    else:
        said.identity, said.match = (said.conversation, own_id), Match.TEXT if own_id else Match.OCCURRENCE
    return said


def _listed(value: object, mark: str) -> list[Fields]:
    fields = keyed(value)
    if not isinstance(value, list) and mark not in fields:
        value = next((fields[key] for key in _LISTS if isinstance(fields.get(key), list)), value)
    return [keyed(each) for each in value] if isinstance(value, list) else [fields]
