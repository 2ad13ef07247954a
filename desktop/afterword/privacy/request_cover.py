"""Works out which words of a conversation its requests not to remember cover. It reads and writes nothing."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from afterword.domain.messages import Message, Role
from afterword.domain.time import Moment
from afterword.privacy.echoes import distinctive, is_personal
from afterword.privacy.request_phrases import (
    Extent,
    Request,
    claims_in,
    end_of_stretch,
    goes_back_on_record,
    may_end_stretch,
    requests_in,
)
from afterword.store.open_requests import REPLY, OpenRequest
from afterword.text.english import LISTENER
from afterword.text.matching import needed, surely_retells
from afterword.text.sentences import sentences, spans_touching
from afterword.text.stems import Stems, gist

WHOLE = ""  # in place of a sentence: all of a message


@dataclass(eq=False)
class Cover:
    """A new request, or one that an earlier reading left open, with the sentences that it covers in each message."""

    request: Request | None = None
    made_in: Message | None = None
    change_id: int | None = None
    sentences: dict[int, set[str]] = field(default_factory=dict)
    claims: list[str] = field(default_factory=list)  # what the person says in them

    @property
    def asks(self) -> bool:
        return not self.request.sure if self.request else self.change_id is not None

    def add(self, message: Message, words: str | None = None) -> None:
        words = message.text if words is None else words
        found = {message.text[a:b] for a, b in spans_touching(message.text, words)}
        self.sentences.setdefault(message.id, set()).update([WHOLE] if words == message.text else found)
        if message.role is Role.USER:
            self.claims += filter(is_personal, claims_in(words))

    def add_repeats(self, messages: Sequence[Message]) -> None:
        """The sure ones in its conversation. The person may say it again afterwards, and mean it to be kept."""
        asks = bool(self.request and not self.request.sure)  # then one uncommon word, said of the person, is enough
        claims = {claim for claim in map(gist, self.claims) if len(claim) > 1 or (asks and distinctive(claim))}
        first = min(self.sentences, default=0)
        for message in messages if claims else ():
            if message.role is not Role.USER or message.id <= first:
                text = message.text
                if message.role is Role.USER and message.id == first:
                    text = text[: min(map(text.find, self.sentences[first]), default=0)]
                said = gist(text)
                likely = [claim for claim in claims if len(claim & said) >= needed(claim)]
                for sentence in sentences(text) if likely else ():
                    if any(_repeats(sentence, claim) for claim in likely):
                        self.sentences.setdefault(message.id, set()).add(sentence)


class Reading:
    """One conversation, in the order in which it was said. Messages up to the id `read` were read before."""

    def __init__(self, messages: Sequence[Message], read: int, earlier: Sequence[OpenRequest]) -> None:
        self.covers: list[Cover] = []
        self._messages = messages
        self._earlier = list(earlier)
        self._open: dict[tuple[str, str], tuple[Cover, Moment | None]] = {}  # by speaker and reach, and since when
        for index, message in enumerate(messages):
            if message.id > read:
                self._take_up_earlier(message)
            if message.role is Role.USER:
                was_off = (message.speaker, Extent.ONWARD) in self._open
                self._follow(message)
                if message.id > read:
                    if not was_off and goes_back_on_record(message.text):
                        self._add_missed_stretch(index)
                    self._find_requests(index)
            elif reply := self._open.get(("", REPLY)):
                reply[0].add(message)
        for cover in self.covers:
            cover.add_repeats(messages)

    def left_open(self) -> list[OpenRequest]:
        """Call it once each cover that asks has its change."""
        found = [OpenRequest(*key, since, cover.change_id) for key, (cover, since) in self._open.items()]
        return [*(one for one in self._earlier if one[:2] not in self._open), *found]

    def _take_up_earlier(self, message: Message) -> None:
        for earlier in [one for one in self._earlier if one.covers(message.said_at)]:
            self._earlier.remove(earlier)
            self.covers.append(cover := Cover(change_id=earlier.change_id))
            self._open[earlier.speaker, earlier.reach] = (cover, earlier.since)

    def _follow(self, message: Message) -> None:
        """Apply the requests that are open to a message of the person's."""
        self._open.pop(("", REPLY), None)
        end = end_of_stretch(message.text) if self._open else None
        for extent in (Extent.NEXT, Extent.ONWARD):
            if (held := self._open.pop((message.speaker, extent), None)) and end != 0:
                if extent is Extent.ONWARD and end is None and not held[0].asks and may_end_stretch(message.text):
                    request = Request(sentences(message.text)[0], extent, "", sure=False, names_fact=False)
                    held = Cover(request, message), message.said_at  # the rest is hidden, and waits for the person
                    self.covers.append(held[0])
                self._cover(held[0], message, message.text[:end])
                if extent is Extent.ONWARD and end is None:
                    self._open[message.speaker, extent] = held

    def _find_requests(self, index: int) -> None:
        message = self._messages[index]
        stretch = self._open.get((message.speaker, Extent.ONWARD))
        answers = self._messages[index - 1].text if index and self._messages[index - 1].role is Role.ASSISTANT else ""
        for request in requests_in(message.text, answers):
            if stretch and request.extent not in (Extent.CONVERSATION, Extent.PREVIOUS):
                continue  # it is covered already
            self.covers.append(cover := Cover(request, message))
            forward = request.extent in (Extent.NEXT, Extent.ONWARD)
            end = end_of_stretch(request.covers) if forward else None
            self._cover(cover, message, request.covers[:end])
            if forward and end is None:
                self._open[message.speaker, request.extent] = (cover, message.said_at)
            elif request.extent is Extent.PREVIOUS:
                self._add_previous(cover, index)

    def _add_missed_stretch(self, index: int) -> None:
        """The person thought that they were off the record, perhaps since a request that covered only one message."""
        message, covered = self._messages[index], {one for cover in self.covers for one in cover.sentences}
        marks = [at for at, one in enumerate(self._messages[:index]) if not one.text or one.id in covered]
        between = self._messages[marks[-1] + 1 : index] if marks else ()
        if any(one.role is Role.USER for one in between):
            request = Request(sentences(message.text)[0], Extent.EARLIER, "", sure=False, names_fact=False)
            self.covers.append(cover := Cover(request, message))
            for one in between:
                cover.add(one)

    def _cover(self, cover: Cover, message: Message, words: str) -> None:
        cover.add(message, words)
        self._open["", REPLY] = (cover, message.said_at)

    def _add_previous(self, cover: Cover, index: int) -> None:
        """With its replies. If that message is the same request, both mean the one before it."""
        replies: list[Message] = []
        for earlier in reversed(self._messages[:index]):
            if earlier.role is not Role.USER:
                replies.append(earlier)
                continue
            if earlier.speaker == self._messages[index].speaker:
                for message in (earlier, *replies):
                    cover.add(message)
                if not any(request.extent is Extent.PREVIOUS for request in requests_in(earlier.text)):
                    return
            replies = []


def _repeats(sentence: str, claim: Stems) -> bool:
    is_mentioned = len(claim) == 1 and claim <= gist(sentence) and LISTENER.search(sentence)
    return bool(is_mentioned) or surely_retells(sentence, claim)
