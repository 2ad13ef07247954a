"""Secrets in the system's keyring, which may be locked, start late, or hold only short values. Never in a file.

A secret is stored in parts, in one of two slots, and an index names the slot. The index is written last, so a crash
leaves either the old secret or the new one.
"""

import asyncio
import ctypes
import hashlib
import json
import os
import sys
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import count, takewhile
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from afterword.domain.errors import AfterwordError
from afterword.system.child import Child
from afterword.system.files import private_folder
from afterword.system.paths import Home
from afterword.system.threads import in_daemon_thread

if TYPE_CHECKING:
    from keyring.backend import KeyringBackend

Result = TypeVar("Result")
Action = Callable[["_Secret"], Result]

ACCOUNT_SECRET = "account"
PART_LENGTH = 1200  # Windows holds 1,280 characters
QUIET_SECONDS = 10
PROMPT_SECONDS = 60

_SECURITY = "/System/Library/Frameworks/Security.framework/Security"
_USER = "afterword"
_SLOTS = ("a", "b")
_NOT_KEYRINGS = ("keyring.backends.fail", "keyring.backends.null")
# The chainer would hand a secret on to `keyrings.alt`, which writes files.
_NEVER_UNASKED = (*_NOT_KEYRINGS, "keyring.backends.chainer", "keyrings.alt")


class KeyringError(AfterwordError):
    """The keyring cannot be used now. That says nothing about what it holds."""


class NoKeyringError(KeyringError):
    """None is installed, or it has not started yet."""


class Keyring:
    """Each home has its own secrets. With `prompt` off, a locked keyring fails rather than asks to be unlocked."""

    def __init__(self, home: Home) -> None:
        self._home = home

    async def check(self, *, prompt: bool = True) -> None:
        """Raise unless the keyring can be used."""
        await self.get("check", prompt=prompt)

    async def get(self, name: str, *, prompt: bool = True) -> str | None:
        return await self._use(name, _Secret.read, prompt)

    async def set(self, name: str, value: str, *, prompt: bool = True) -> None:
        await self._use(name, partial(_Secret.write, value=value), prompt)

    async def delete(self, name: str, *, prompt: bool = True) -> None:
        await self._use(name, _Secret.erase, prompt)

    async def _use(self, name: str, action: Action[Result], prompt: bool) -> Result:
        seconds = PROMPT_SECONDS if prompt else QUIET_SECONDS
        owner = hashlib.sha256(os.fsencode(self._home.root.resolve())).hexdigest()[:8]
        lock = private_folder(self._home.locks) / "keyring.lock"
        try:
            async with asyncio.timeout(seconds):
                backend = await in_daemon_thread(_backend)
                work = partial(_with_lock, lock, seconds, action, _Secret(backend, f"Afterword/{owner}/{name}"), prompt)
                return await (_in_child if _is_keychain(backend) else in_daemon_thread)(work)
        except KeyringError:
            raise
        except Exception:  # each backend has errors of its own, and they may quote the secret
            raise _unavailable() from None


def _with_lock(lock: Path, wait: float, action: Action[Result], secret: "_Secret", prompt: bool) -> Result:
    """The call holds the lock itself, so one that we gave up on cannot land in the middle of a later one."""
    from filelock import FileLock

    with FileLock(lock, timeout=wait, mode=0o600):
        if _is_keychain(secret.backend):
            ctypes.CDLL(_SECURITY).SecKeychainSetUserInteractionAllowed(prompt)
        elif not prompt and _would_prompt(secret.backend):
            raise _unavailable()
        return action(secret)


async def _in_child(work: Callable[[], Result]) -> Result:
    """For the macOS Keychain. An item belongs to the executable that stored it, and any other gets a password prompt.

    The app's executable is in its bundle and a command's is not, so both ask through the environment's Python. The
    switch for prompts is per process too.
    """
    child = Child()
    try:
        return await child.call(work)
    finally:
        await child.close()


@dataclass(frozen=True)
class _Secret:
    """Every entry has a service name of its own, because Windows keeps one entry a service."""

    backend: "KeyringBackend"
    service: str

    def read(self) -> str | None:
        index = self._get("")
        if index is None:
            return None
        slot, _, digest = index.partition(" ")
        encoded = "".join(self._parts(slot))
        return str(json.loads(encoded)) if _digest(encoded) == digest else None

    def write(self, value: str) -> None:
        encoded = json.dumps(value)  # ASCII, so that every system counts its length alike
        old, new = _SLOTS if (self._get("") or "").startswith(_SLOTS[0]) else reversed(_SLOTS)
        self._clear(new)
        for number, start in enumerate(range(0, len(encoded), PART_LENGTH)):
            self.backend.set_password(f"{self.service}/{new}{number}", _USER, encoded[start : start + PART_LENGTH])
        self.backend.set_password(self.service, _USER, f"{new} {_digest(encoded)}")
        self._clear(old)

    def erase(self) -> None:
        if self._get("") is not None:
            self.backend.delete_password(self.service, _USER)
        for slot in _SLOTS:
            self._clear(slot)

    def _get(self, suffix: str) -> str | None:
        return self.backend.get_password(self.service + suffix, _USER)

    def _parts(self, slot: str) -> list[str]:
        return list(takewhile(bool, (self._get(f"/{slot}{number}") or "" for number in count())))

    def _clear(self, slot: str) -> None:
        """From the last part down, so that what a crash leaves can still be found."""
        for number in reversed(range(len(self._parts(slot)))):
            self.backend.delete_password(f"{self.service}/{slot}{number}", _USER)


def _backend() -> "KeyringBackend":
    """Look afresh each time: the library would remember for good that it found none."""
    from keyring import backend, core

    try:
        chosen = core.load_env() or core.load_config()
    except (ImportError, AttributeError, ValueError):
        raise NoKeyringError(
            "The keyring that PYTHON_KEYRING_BACKEND or keyringrc.cfg names cannot be loaded.",
            "Correct that name, or remove it.",
        ) from None
    if chosen is None:
        backend.get_all_keyring()  # loads the plug-ins
        viable = backend.KeyringBackend.get_viable_backends()
        usable = [kind for kind in viable if not kind.__module__.startswith(_NEVER_UNASKED) and kind.priority >= 1]
        chosen = max(usable, key=lambda kind: kind.priority)() if usable else None
    if chosen is None or type(chosen).__module__ in _NOT_KEYRINGS:
        advice = "Check that the system's keyring is switched on"
        if sys.platform not in ("win32", "darwin"):
            advice = "Install and start one, such as gnome-keyring, KWallet or KeePassXC"
        raise NoKeyringError("No keyring is running, and Afterword keeps secrets nowhere else.", f"{advice}.")
    return chosen


def _is_keychain(backend: "KeyringBackend") -> bool:
    return type(backend).__module__ == "keyring.backends.macOS"


def _would_prompt(backend: "KeyringBackend") -> bool:
    if type(backend).__module__ != "keyring.backends.SecretService" or hasattr(backend, "preferred_collection"):
        return False
    import secretstorage

    with closing(secretstorage.dbus_init()) as connection:
        return bool(secretstorage.Collection(connection).is_locked())


def _unavailable() -> KeyringError:
    return KeyringError("The system's keyring is locked or does not answer.", "Unlock it, then try again.")


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]
