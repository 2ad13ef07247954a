"""The client's side of the running app's socket: one line of JSON each way. Hooks import this, so it stays light."""

import _socket  # `socket` builds its enums on import, which takes a tenth of a hook's time
import json
import os
import sys
import time
import zlib
from contextlib import closing
from pathlib import Path

from afterword.system.paths import Home

TYPE_CHECKING = False  # spares a hook the import of `typing`
if TYPE_CHECKING:
    from typing import Any

MAX_LINE_BYTES = 2**24
PING_SECONDS = 3
RUNNING, NOT_RUNNING, NOT_ANSWERING = "running", "not running", "not answering"
PORT_LOCK = "port"  # held, on Windows, while the app listens
_MAX_SOCKET_PATH = 100
if sys.platform == "win32":
    _FAMILY = _socket.AF_INET
else:
    _FAMILY = _socket.AF_UNIX


class NotRunningError(OSError):
    """No app is listening."""


def address(home: Home) -> Path:
    """The socket's path. On Windows it is a private file that holds a loopback port and a password."""
    path = home.root / "app.socket"
    if sys.platform == "win32" or len(os.fsencode(path)) <= _MAX_SOCKET_PATH:
        return path
    return Path("/tmp", f"afterword-{os.getuid()}", f"{zlib.crc32(os.fsencode(path)):08x}.socket")


def is_ours(folder: Path) -> bool:
    """A folder in /tmp could have been made by someone else."""
    return sys.platform == "win32" or folder.lstat().st_uid == os.getuid()


def request(home: Home, verb: str, arguments: "dict[str, Any] | None" = None, *, timeout: float = 5) -> "Any":
    """Return the app's reply, `{"result": …}` or `{"error": {title, action}}`. Blocks; raises OSError."""
    deadline = time.monotonic() + timeout
    with closing(_socket.socket(_FAMILY)) as connection:
        connection.settimeout(timeout)
        password = _connect(connection, home)
        connection.sendall(json.dumps({"verb": verb, "arguments": arguments or {}, "password": password}).encode())
        connection.sendall(b"\n")
        reply = b""
        while not reply.endswith(b"\n"):
            connection.settimeout(max(0.001, deadline - time.monotonic()))
            if not (more := connection.recv(65536)):
                raise ConnectionResetError("the app closed the connection")
            reply += more
    return json.loads(reply)


def request_if_awake(home: Home, verb: str, arguments: "dict[str, Any]", *, timeout: float) -> "Any":
    """For work that may be slow. A hung app is found out soon, and gets no request to act on when it wakes."""
    request(home, "ping", timeout=min(timeout, PING_SECONDS))
    return request(home, verb, arguments, timeout=timeout)


def tell(home: Home, verb: str, *, timeout: float = 0.5) -> bool:
    """Tell the app, if one runs, and return whether it heard."""
    try:
        return "result" in request(home, verb, timeout=timeout)
    except OSError:
        return False


def state_of_app(home: Home) -> str:
    try:
        request(home, "ping", timeout=PING_SECONDS)
    except (TimeoutError, BlockingIOError):  # the second once its queue of connections is full
        return NOT_ANSWERING
    except OSError:
        return NOT_RUNNING
    return RUNNING


def _connect(connection: _socket.socket, home: Home) -> str:
    """Returns the password."""
    path = address(home)
    try:
        if sys.platform == "win32":
            from afterword.system.lock_files import is_locked

            # The port of an app that was killed may be anyone's now, and Windows takes two seconds to refuse.
            if not is_locked(home.locks / f"{PORT_LOCK}.lock"):
                raise ConnectionRefusedError
            port, password = path.read_text().split()
            connection.connect(("127.0.0.1", int(port)))
            return password
        if not is_ours(path.parent):
            raise PermissionError(f"{path.parent} belongs to another user")
        connection.connect(str(path))
        return ""
    except (FileNotFoundError, ConnectionRefusedError) as error:
        raise NotRunningError("the app is not running") from error
