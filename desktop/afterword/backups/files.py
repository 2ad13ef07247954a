"""The backup file: a ZIP of the database, the attachments and the tombstones, with a manifest of their checksums."""

import hashlib
import json
import os
import re
import shutil
import sqlite3
import zipfile
import zlib
from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from threading import Event
from typing import IO, Any

from afterword import __version__
from afterword.domain.errors import AfterwordError, NotFoundError, StorageError
from afterword.domain.time import now, to_iso
from afterword.store import tombstone_file
from afterword.store.backup_folder import attachments_beside
from afterword.store.damage import check_whole
from afterword.store.database import DamagedError, DamagedIndexError, connect, translated
from afterword.store.schema import format_of, migrations
from afterword.system.files import private_folder, replacing, touch_private

SHA256 = re.compile("[0-9a-f]{64}")

_FORMAT = 1
_MANIFEST = "afterword-backup.json"
_DATABASE = "afterword.db"
_TOMBSTONES = "tombstones"
_ATTACHMENT = re.compile(f"attachments/({SHA256.pattern})")
_SQLITE_HEADER = b"SQLite format 3\x00"
_MOST_MANIFEST_BYTES = 64 * 2**20
_ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, NotImplementedError, RuntimeError)


class BadBackupError(AfterwordError):
    """A file cannot be restored from."""


@dataclass(frozen=True, slots=True)
class Unpacked:
    """A backup that passed every check, as files of our own naming."""

    database: Path
    attachments: Path
    tombstones: bytes | None = None
    made_at: str | None = None


def copy_database(source: Path, target: Path) -> None:
    """Blocks. One consistent snapshot, whoever is writing meanwhile."""
    touch_private(target)
    with translated(source), closing(connect(source)) as reader, closing(connect(target)) as writer:
        reader.backup(writer)


def is_backup(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return _MANIFEST in archive.namelist()
    except (OSError, *_ZIP_FAULTS):
        return False


def pack(path: Path, database: Path, attachments: Iterable[Path], tombstones: bytes) -> list[str]:
    """Blocks. Returns the names of the attachments that were missing or damaged, and so left out."""
    sums, left_out = {}, []
    with replacing(path) as file, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:

        def add(name: str, content: IO[bytes]) -> None:
            with content, archive.open(name, "w", force_zip64=True) as member:
                sums[name] = _copy(content, member)

        add(_DATABASE, database.open("rb"))
        add(_TOMBSTONES, BytesIO(tombstones))
        for attachment in attachments:
            if is_intact(attachment):
                add(f"attachments/{attachment.name}", attachment.open("rb"))
            else:
                left_out.append(attachment.name)
        manifest = {"format": _FORMAT, "afterword": __version__, "made_at": to_iso(now()), "sha256": sums}
        archive.writestr(_MANIFEST, json.dumps(manifest, indent=1))
    return left_out


def is_intact(attachment: Path) -> bool:
    try:
        with attachment.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest() == attachment.name
    except FileNotFoundError:
        return False


def unpack(path: Path, folder: Path) -> Unpacked:
    """Blocks. Takes a backup file, or one of our own copies of the database."""
    if not path.is_file():
        raise NotFoundError(f"There is no file {path}.", "Give a file that `afterword backup` wrote.")
    with path.open("rb") as file:
        is_copy = file.read(len(_SQLITE_HEADER)) == _SQLITE_HEADER
    database = folder / _DATABASE
    try:
        if is_copy:
            copy_database(path, database)
            unpacked = Unpacked(database, attachments_beside(path))
        else:
            unpacked = _unzip(path, folder)
        check_database(database, path)
    except DamagedError as error:
        raise _damaged(path) from error
    return unpacked


def check_database(database: Path, shown_as: Path, stop: Event | None = None) -> None:
    if not (version := format_of(database)):
        raise _not_a_backup(shown_as)
    if version > max(migrations()):
        raise _newer(shown_as)
    check_whole(database, stop)
    with translated(database), closing(connect(database)) as connection:
        names = connection.execute("SELECT sha256 FROM attachments").fetchall()
        if not all(SHA256.fullmatch(name) for (name,) in names):  # they become the names of files
            raise DamagedError(database)


def check_snapshot(snapshot: Path, live: Path, stop: Event | None = None) -> None:
    """A backup that `restore` would refuse must not take the place of a good one."""
    try:
        check_database(snapshot, live, stop)
    except DamagedIndexError as error:
        raise DamagedIndexError(live) from error
    except (BadBackupError, DamagedError) as error:
        raise DamagedError(live, "is damaged, so no backup was made") from error


def overwrite(live: Path, staged: Path, while_locked: Callable[[], None]) -> None:
    """Blocks. Make `live` a copy of `staged` in one transaction, which those who have it open see like any other.

    `while_locked` runs when nobody else can write any more, and readers still see the old content.
    """
    waiting = True

    def step(status: int, remaining: int, total: int) -> None:
        nonlocal waiting
        if status in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
            raise StorageError(f"Another program has locked {live}.", "Close that program, then try again.")
        if waiting:
            waiting = False
            while_locked()

    with translated(live), closing(connect(staged)) as reader, closing(connect(live)) as writer:
        writer.execute("PRAGMA synchronous=FULL")
        reader.backup(writer, pages=16, progress=step)  # fewer pages than the smallest database has


def link_or_copy(source: Path, target: Path) -> None:
    """Attachments never change, so two folders can share one file."""
    if not target.exists():
        try:
            os.link(source, target)
        except OSError:
            with source.open("rb") as content, replacing(target) as file:
                shutil.copyfileobj(content, file)


def _unzip(path: Path, folder: Path) -> Unpacked:
    attachments = private_folder(folder / "attachments")
    if not is_backup(path):
        with path.open("rb") as file:
            ours = _DATABASE.encode() in file.read(64)
        raise _damaged(path) if ours else _not_a_backup(path)
    try:
        with zipfile.ZipFile(path) as archive:
            manifest = _manifest(archive, path)
            sums = manifest["sha256"]
            targets = {_DATABASE: folder / _DATABASE, _TOMBSTONES: folder / _TOMBSTONES}
            targets |= {name: attachments / found[1] for name in sums if (found := _ATTACHMENT.fullmatch(name))}
            if sum(archive.getinfo(name).file_size for name in targets) > shutil.disk_usage(folder).free:
                raise StorageError(f"The disk that holds {folder} has no room for {path}.", "Free some space.")
            for name, target in targets.items():
                with archive.open(name) as member, replacing(target) as file:
                    digest = _copy(member, file)
                if digest != sums[name] or (target.parent == attachments and digest != target.name):
                    raise _damaged(path)
        tombstones = (folder / _TOMBSTONES).read_bytes()
        tombstone_file.decode(tombstones)
    except (*_ZIP_FAULTS, TypeError) as error:
        raise _damaged(path) from error
    return Unpacked(folder / _DATABASE, attachments, tombstones, str(manifest.get("made_at")))


def _manifest(archive: zipfile.ZipFile, path: Path) -> dict[str, Any]:
    with archive.open(_MANIFEST) as member:
        manifest: dict[str, Any] = json.loads(member.read(_MOST_MANIFEST_BYTES))
    if manifest["format"] > _FORMAT:
        raise _newer(path)
    return manifest


def _copy(source: IO[bytes], target: IO[bytes]) -> str:
    digest = hashlib.sha256()
    while block := source.read(2**20):
        digest.update(block)
        target.write(block)
    return digest.hexdigest()


def _damaged(path: Path) -> BadBackupError:
    return BadBackupError(f"The backup {path} is damaged.", "Nothing was changed. Try another backup.")


def _not_a_backup(path: Path) -> BadBackupError:
    return BadBackupError(f"{path} is not an Afterword backup.", "Give a file that `afterword backup` wrote.")


def _newer(path: Path) -> BadBackupError:
    return BadBackupError(f"The backup {path} was made by a newer Afterword.", "Upgrade Afterword, then restore it.")
