"""Reads each attachment once, and stores its text for search. Any step may be killed and repeated."""

import asyncio
import importlib
import logging
from collections import deque
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from itertools import groupby

from afterword.attachments.extraction import Extracted, extract
from afterword.capture.known_secrets import KnownSecrets
from afterword.domain.attachments import INSTALL_OCR, Reading, is_made_up
from afterword.domain.progress import Progress, no_progress
from afterword.memory.encoder import FOLLOWS_LIFE, Encoder, NoEncoderError
from afterword.store import archive, job_outcomes
from afterword.store.attachment_files import AttachmentFiles
from afterword.store.attachments import decide_attachments, note_reading
from afterword.store.database import EACH, Database, Row, each
from afterword.store.jobs import reopen_jobs
from afterword.store.pauses import Pauses
from afterword.store.problems import Problem, drop_problem, has_problem, raise_problem
from afterword.store.tombstones import Tombstones
from afterword.system.child import Child, ChildError
from afterword.system.chores import AlreadyReportedError
from afterword.system.locks import hold
from afterword.system.logs import log_bug
from afterword.system.paths import Home
from afterword.text.sentences import sentence_spans, sentences

log = logging.getLogger(__name__)

SECONDS = 180  # for one file
_PERSONAL_SHARE = 0.1  # of its sentences
_NO_OCR, _NO_ENCODER = "attachments:ocr", "attachments:model"


def ocr_is_installed() -> bool:
    importlib.invalidate_caches()
    return find_spec("rapidocr") is not None


@dataclass
class AttachmentReader:
    home: Home
    database: Database
    attachment_files: AttachmentFiles
    known_secrets: KnownSecrets
    tombstones: Tombstones
    encoder: Encoder
    child: Child  # its own, so that a slow file holds up nothing else
    _ocr_is_broken: bool = False

    async def step(self) -> None:
        """The running app's chore."""
        if not await self.catch_up():
            raise AlreadyReportedError

    async def catch_up(self, progress: Progress = no_progress, *, only: Sequence[int] | None = None) -> bool:
        """Those that wait for a decision come first, then the newest. False if the model for life facts failed."""
        done = 0
        try:
            async for attachment_id, left in self._queue(only):
                progress("Reading attachments", done, done + left)
                if not done:
                    await self.encoder.check()
                async with hold(self.home, "attachments"):
                    for row in await self._due([attachment_id]):  # unless another process has read it meanwhile
                        await self._read(row)
                done += 1
        except (NoEncoderError, ChildError) as error:
            await self._report(Problem(_NO_ENCODER, f"Attachments are not read. {error.title}", error.action))
            return False
        await drop_problem(self.database, _NO_ENCODER)
        if not await self._lack_ocr():
            await drop_problem(self.database, _NO_OCR)
        elif not (await has_problem(self.database, _NO_OCR) or self._has_ocr()):
            title = "OCR is not installed or does not load, so pictures are not read for text or for secrets."
            await self._report(Problem(_NO_OCR, title, INSTALL_OCR))
        return True

    async def read_again(self, attachment_id: int) -> None:
        """Makes it due."""
        async with self.database.transaction() as tx:
            if await tx.value("SELECT reading != ? FROM attachments WHERE id = ?", (Reading.DUE, attachment_id)):
                await note_reading(tx, attachment_id, Reading.BACKLOG)

    def _has_ocr(self) -> bool:
        return not self._ocr_is_broken and ocr_is_installed()

    async def _lack_ocr(self) -> bool:
        query = "SELECT 1 FROM attachments WHERE reading = ? AND +state != 'rejected'"
        return bool(await self.database.value(query, (Reading.NO_OCR,)))

    async def _queue(self, only: Sequence[int] | None) -> AsyncIterator[tuple[int, int]]:
        """Each id with how many are left. They are listed again when one arrives, since it may come first."""
        due, listed_at = deque[Row](), None
        while not await Pauses(self.database).current():
            newest = await self.database.value("SELECT max(id) FROM attachments")
            if not due or newest != listed_at:
                due, listed_at = deque(await self._due(only)), newest
            if not due:
                return
            yield due.popleft()["id"], len(due) + 1

    async def _due(self, only: Sequence[int] | None) -> list[Row]:
        again = [Reading.NO_OCR] if await self._lack_ocr() and self._has_ocr() else []
        which = f"reading IN {EACH}" if only is None else f"+reading IN {EACH} AND id IN {EACH}"
        readings = each([Reading.DUE, Reading.BACKLOG, Reading.MISSING, *again])
        rows = await self.database.all(
            f"""SELECT id, sha256, media_type, reading FROM attachments WHERE {which} AND +state != 'rejected'
                ORDER BY state = 'waiting' DESC, id DESC""",
            (readings,) if only is None else (readings, each(only)),
        )
        return [
            row
            for row in rows
            if row["reading"] != Reading.MISSING or self.attachment_files.path(row["sha256"]).exists()
        ]

    async def _read(self, due: Row) -> None:
        found = await self._extract(due)
        if found.reading is Reading.CRASHED:  # perhaps only for want of memory
            found = await self._extract(due)
        life_facts = await self._life_facts(found.text)
        async with self.database.transaction() as tx:
            # It may have been rejected or forgotten meanwhile. The tombstones cover a sentence that was forgotten.
            row = await tx.one("SELECT * FROM attachments WHERE sha256 = ?", (due["sha256"],))
            if row is None or row["state"] == "rejected":
                return
            text = f"{_label(row)}\n{found.text}"
            parts = await asyncio.to_thread(self._parts, text, row["said_at"], life_facts)
            await archive.put_attachment_text(tx, row, parts)
            await note_reading(tx, row["id"], found.reading, shows_secret=found.shows_secret)
            if found.shows_secret and (row["state"], row["reading"]) == ("approved", Reading.DUE):
                # It was approved before anyone could be told.
                await decide_attachments(tx, [row["id"]], "waiting")
                await reopen_jobs(tx, await job_outcomes.jobs_behind(tx, attachments=[row["id"]]), text=False)

    async def _extract(self, due: Row) -> Extracted:
        path, masker = self.attachment_files.path(due["sha256"]), await self.known_secrets.masker()
        try:
            async with asyncio.timeout(SECONDS):
                return await self.child.call(extract, path, due["media_type"], masker, self._has_ocr())
        except TimeoutError:
            return Extracted(Reading.SLOW)
        except Exception as error:
            log_bug(log, "Reading an attachment", error)
            if isinstance(error, ImportError) and self._has_ocr():
                self._ocr_is_broken = True
                return await self._extract(due)
            return Extracted(Reading.CRASHED)

    async def _life_facts(self, text: str) -> set[str]:
        distinct = set(await asyncio.to_thread(sentences, text))
        found = await self.encoder.life_facts(distinct)
        # In a doctor's letter or a payslip, a line such as "Result: reactive" tells as much.
        if len(found) >= max(2, len(distinct) * _PERSONAL_SHARE):
            found.update(await self.encoder.leaning_to_life(distinct, FOLLOWS_LIFE))
        return found

    def _parts(self, text: str, said_at: int | None, life_facts: set[str]) -> list[tuple[str, bool]]:
        """What is not forgotten, in runs of sentences, each with whether they are life facts."""
        forgotten = set(self.tombstones.forgotten_spans(text, said_at))
        runs = groupby(sentence_spans(text), lambda span: (span in forgotten, text[slice(*span)] in life_facts))
        listed = ((gone, is_life_fact, list(spans)) for (gone, is_life_fact), spans in runs)
        return [(text[spans[0][0] : spans[-1][1]], is_life_fact) for gone, is_life_fact, spans in listed if not gone]

    async def _report(self, problem: Problem) -> None:
        async with self.database.transaction() as tx:
            await raise_problem(tx, problem)


def _label(row: Row) -> str:
    """The first line of its text, so that search has something to return even of a file with none."""
    if not is_made_up(row["name"]):
        return f"Attached file {row['name']}"
    return "Pasted picture or screenshot" if row["media_type"].startswith("image/") else "Attached file with no name"
