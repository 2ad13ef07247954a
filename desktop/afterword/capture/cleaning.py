"""Makes what a reader found fit to be stored. Every format passes through here."""

import hashlib
import mimetypes
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from afterword.capture.batches import READ, Attachment, Captured, Thread
from afterword.capture.fingerprints import Fingerprinter, digest
from afterword.capture.items import Action, Attached, Said
from afterword.capture.limits import MAX_ATTACHMENT
from afterword.capture.named_paths import paths_in
from afterword.capture.providers import RESENT
from afterword.capture.redaction import Masker
from afterword.capture.typed import Parts, parts_of_prompt
from afterword.capture.values import without_colours
from afterword.domain import served
from afterword.domain.messages import ActionKind, Role
from afterword.memory.places import Place, locate
from afterword.memory.project_folders import covers
from afterword.privacy.private_tags import split_private
from afterword.store.upgrades import MASKING_RULES
from afterword.text.display import file_size, one_line, printable, shorten

_NAME_LENGTH = 200
_ID_LENGTH = 1000
_ACTION_LENGTH = 300
_MOST_EARLIER_TEXTS = 16
_HERE_DOCUMENT = re.compile(r"(<<-? ?['\"\\]?[A-Za-z_][^\n]*|@['\"])\r?\n.*", re.DOTALL)
_MEDIA_TYPE = re.compile(r"[a-z]{1,20}/[a-z\d.+-]{1,100}")


class Cleaner:
    """For one scan or import: it caches each folder's repository."""

    def __init__(self, masker: Masker, *, upgraded: bool, ignored: Sequence[str] = ()) -> None:
        self._ignored = ignored  # folders
        self.masker = masker
        self.fingerprinter = Fingerprinter()
        self.masked = Masker(masker.patterns).mask  # for names and ids, which must not change with what is known
        self._upgraded = upgraded
        self.thread = lru_cache(maxsize=1024)(self._thread)
        self.name = lru_cache(maxsize=1024)(self._name)
        self._id = lru_cache(maxsize=1024)(self._conversation_id)
        self._locate = lru_cache(maxsize=1024)(locate)

    def title(self, title: str) -> str:
        return shorten(self.masker.mask(_bare(title)), _NAME_LENGTH)

    def messages(self, source: str, said: Said, path: str) -> list[Captured]:
        """Empty when nothing is left of it, and two for a resent plan with the person's remarks on it."""
        turn = (f"{source} {said.conversation}", said.role is Role.ASSISTANT)
        stages = self.masker.variants(_bare(said.text), turn, widely=self._upgraded)
        attachments = tuple(self._attachment(attached, path) for attached in said.attachments if not fault_of(attached))
        # Those just before the last are by the earlier editions, under which any home may have forgotten some of it.
        guesses = stages[:-MASKING_RULES][:_MOST_EARLIER_TEXTS] if self._upgraded else []
        earlier_texts = (*guesses, *stages[-MASKING_RULES:-1])
        public, private = split_private(stages[-1])
        if private:
            stages, earlier_texts = [*stages, public], tuple(split_private(text)[0] for text in earlier_texts)
            attachments = ()  # no format tells whether a file stood between the tags
        elif not stages[-1] and not attachments:
            return []
        *aliases, fingerprint = self._fingerprints(source, said, stages)
        if said.same_as:
            earlier = self.masker.variants(_bare(said.same_as.text), widely=self._upgraded)
            aliases += self._fingerprints(source, said.same_as, earlier)
        # What we exported ourselves comes back as it was stored.
        is_prompt = said.role is Role.USER and not (said.picked or said.fingerprint)
        text, plan = parts_of_prompt(source, stages[-1]) if is_prompt else Parts(stages[-1])
        message = Captured(
            fingerprint,
            tuple(aliases),
            said.role.value,
            said.speaker,
            text,
            said.said_at,
            said.asked_at,
            attachments,
            said.abridged,
            said.provider,
            said.picked,
            said.recoverable,
            visited=self._visited(said),
            private=private,
            earlier_texts=earlier_texts,
            hidden=said.hidden,
        )
        found = []
        if plan:
            resent = message._replace(role=Role.ASSISTANT.value, speaker="", text=plan, attachments=())
            found.append(resent._replace(provider=said.provider or RESENT))
            message = message._replace(fingerprint=digest(fingerprint.hex(), "remarks"), aliases=message.keys)
        return [*found, message] if text or attachments or private else found

    def actions(self, said: Said) -> Iterator[Captured]:
        """Its edits and commands, after one `READ` for all the places that they and its other calls name."""
        if not said.actions:
            return
        visited = self._visited(said)
        like = Captured(b"", (), Role.ASSISTANT, "", "", said.said_at, said.asked_at, (), visited=visited)
        if self._ignored and (named := self._named_places(said)):
            fingerprint = digest(said.conversation, said.said_at, *sorted(place.working_folder for place in named))
            yield like._replace(fingerprint=fingerprint, visited=(*visited, *named), action=READ)
        for action in said.actions:
            if action.kind:
                text, private = split_private(self.masker.mask(_bare(_without_content(action, said.folder))))
                if (text := shorten(text, _ACTION_LENGTH)) and not private:
                    fingerprint = digest(said.conversation, said.said_at, text)
                    yield like._replace(fingerprint=fingerprint, text=text, action=action.kind)

    def _named_places(self, said: Said) -> list[Place]:
        folders = [
            self._locate(folder, "").paths[0] for folder in (said.folder, *said.visited[-1:]) if one_line(folder)
        ]
        paths = {path for action in said.actions for path in paths_in(action.text, folders, self._ignored)}
        places = [place for path in sorted(paths) if not (place := self._locate(path, "")).is_home]
        if inside := next((place for place in places if covers(self._ignored, place.paths)), None):
            return [inside]
        # Each is looked up under the write lock, so one stands for its repository, or for the topmost missing folder.
        return [*{place.local or place.clues[-1]: place for place in places}.values()]

    def _visited(self, said: Said) -> tuple[Place, ...]:
        return tuple(self._locate(folder, "") for folder in said.visited if one_line(folder) and folder != said.folder)

    def _fingerprints(self, source: str, said: Said, stages: list[str]) -> list[bytes]:
        said.speaker = self.name(said.speaker)
        said.identity = tuple(self._id(part) if part == said.conversation else part for part in said.identity)
        return self.fingerprinter.fingerprints(said.source or source, said, stages, any_zone=self._upgraded)

    def _thread(self, source: str, conversation: str, folder: str, remote_url: str) -> Thread:
        place = self._locate(folder, remote_url) if one_line(folder) else None
        return Thread(self.name(source), self._id(conversation), place)

    def _conversation_id(self, conversation: str) -> str:
        masked = self.masked(printable(conversation))
        return masked if len(masked) <= _ID_LENGTH else f"{masked[:_NAME_LENGTH]}…{digest(masked).hex()}"

    def _name(self, name: str) -> str:
        return shorten(self.masked(_bare(name)), _NAME_LENGTH)

    def _attachment(self, attached: Attached, path: str) -> Attachment:
        sha256 = hashlib.sha256(attached.content).hexdigest()
        media_type = attached.media_type.strip().lower()
        if not _MEDIA_TYPE.fullmatch(media_type):
            media_type = "application/octet-stream"
        kind = "image" if media_type.startswith("image/") else "file"
        name = self.name(attached.name) or f"{kind}-{sha256[:8]}{mimetypes.guess_extension(media_type) or ''}"
        return Attachment(sha256, name, media_type, attached.content, path)


def _without_content(action: Action, folder: str) -> str:
    """A here-document or here-string is a file's content. A path in the conversation's folder is told from there."""
    text = _HERE_DOCUMENT.sub(r"\1 …", action.text) if action.kind is ActionKind.COMMAND else action.text
    if not (folder := folder.rstrip("/\\")):
        return text
    return text.removeprefix(f"cd {folder} && ").replace(f"{folder}/", "").replace(f"{folder}\\", "")


def _bare(text: str) -> str:
    """Without colour codes, control characters and the text that we served ourselves."""
    text = without_colours(text).replace("\r\n", "\n").replace("\r", "\n")
    return served.strip(printable(text)).strip()


def fault_of(attached: Attached) -> str | None:
    if not attached.content:
        return "An empty attachment was left out."
    if len(attached.content) > MAX_ATTACHMENT:
        return f"An attachment larger than the limit of {file_size(MAX_ATTACHMENT)} was left out."
    return None
