"""What `run` and `test` do on every system: bring .venv up to date, then start Afterword or the checks.

    prepare.py run [ARGS] | test [ARGS] | install [EXTRA] | qt | fits

Any Python from 3.8 can run this, and it looks for one that fits. It writes only to stderr, so JSON stays clean.
"""

from __future__ import annotations

import os
import platform
import shutil
import signal
import struct
import subprocess
import sys
import sysconfig
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
ON_WINDOWS = sys.platform == "win32"
PROGRAMS = VENV / ("Scripts" if ON_WINDOWS else "bin")
PYTHON = PROGRAMS / ("python.exe" if ON_WINDOWS else "python")
IN_MEMORY = "/dev/shm"

VERSIONS = ("3.11", "3.12", "3.13", "3.14")
OLDEST_SQLITE = (3, 37)
OLDEST_MACOS = 13
OLDEST_GLIBC = {"x86_64": (2, 28), "aarch64": (2, 31)}


def versions_for(machine: str, macos: int | None) -> tuple[str, ...]:
    """onnxruntime has no wheel for Python 3.14 on an Intel Mac, or before macOS 14."""
    return VERSIONS[:-1] if macos and (machine != "arm64" or macos < 14) else VERSIONS


def macos_version() -> int | None:
    """An old Python's `platform` says 10.16 for every later one."""
    if sys.platform != "darwin":
        return None
    return int(subprocess.check_output(["/usr/bin/sw_vers", "-productVersion"], text=True).split(".")[0])


def this_python_fits() -> bool:
    import sqlite3

    sqlite3.connect(":memory:").executescript("CREATE VIRTUAL TABLE words USING fts5(text); SELECT json('1')")
    return (
        ".".join(platform.python_version_tuple()[:2]) in versions_for(platform.machine(), macos_version())
        and sqlite3.sqlite_version_info >= OLDEST_SQLITE
        and platform.python_implementation() == "CPython"
        and struct.calcsize("P") == 8
        and not sysconfig.get_config_var("Py_GIL_DISABLED")
    )


def fits(*python: str | Path) -> bool:
    try:
        return (
            subprocess.run([*python, __file__, "fits"], stdin=subprocess.DEVNULL, capture_output=True).returncode == 0
        )
    except OSError:
        return False


def check_system() -> None:
    if (macos := macos_version()) and macos < OLDEST_MACOS:
        sys.exit(f"afterword: It needs macOS {OLDEST_MACOS} or newer, and this is macOS {macos}.")
    if sys.platform == "linux":
        (library, version), oldest = platform.libc_ver(), OLDEST_GLIBC.get(platform.machine())
        if not oldest or library != "glibc" or tuple(map(int, version.split(".")[:2])) < oldest:
            sys.exit("afterword: On Linux it needs x86-64 with glibc 2.28, or ARM64 with glibc 2.31, or newer ones.")


def make_venv() -> None:
    check_system()
    versions = versions_for(platform.machine(), macos_version())
    named = [["py", f"-{version}"] if ON_WINDOWS else [f"python{version}"] for version in reversed(versions)]
    python = next((each for each in ([sys.executable], ["python3"], ["python"], *named) if fits(*each)), None)
    if python is None and not shutil.which("uv"):
        sys.exit(
            f"afterword: It needs Python {versions[0]} to {versions[-1]}, 64-bit and with SQLite 3.37 or newer. "
            f"Install Python {versions[-1]}, or uv, then run this again."
        )
    shutil.rmtree(VENV, ignore_errors=True)
    if shutil.which("uv"):
        chosen = ["--managed-python", "--python", versions[-1]]
        if python:
            finding = [*python, "-c", "import sys; sys.stdout.buffer.write(sys.executable.encode())"]
            chosen = ["--python", subprocess.check_output(finding).decode()]
        command, advice = ["uv", "venv", "--quiet", *chosen], f"Install Python {versions[-1]}, then run this again."
    else:
        command, advice = [*python, "-m", "venv"], "On Debian or Ubuntu: sudo apt install python3-venv"
    if not succeeds(*command, VENV):
        shutil.rmtree(VENV, ignore_errors=True)
        sys.exit(f"afterword: No virtual environment could be made. {advice}")


def succeeds(*command: str | Path) -> bool:
    return subprocess.run(command, stdout=sys.stderr).returncode == 0


def read(path: Path) -> str:
    return path.read_text("utf-8", errors="replace") if path.is_file() else ""


def install(extra: str = "") -> None:
    """Does nothing while the checkout's place and pyproject.toml are as they were."""
    plain = VENV / "afterword-installed"
    stamp, wanted = VENV / f"{plain.name}-{extra}" if extra else plain, f"{ROOT}\n{read(ROOT / 'pyproject.toml')}"
    if PYTHON.exists() and read(stamp) == wanted:
        return
    # The scripts of a virtual environment that has moved still point to its old place.
    if not (fits(PYTHON) and str(VENV) in read(PROGRAMS / "activate")):
        make_venv()
    print(f"Installing Afterword into {VENV}. This takes a minute, once.", file=sys.stderr, flush=True)
    if shutil.which("uv"):
        command = ["uv", "pip", "install", "--compile-bytecode", "--python", PYTHON]
    else:
        if subprocess.run([PYTHON, "-m", "pip", "--version"], capture_output=True).returncode:
            subprocess.run([PYTHON, "-m", "ensurepip"], stdout=subprocess.DEVNULL)
        command = [PYTHON, "-m", "pip", "install", "--disable-pip-version-check", "--prefer-binary"]
    if not succeeds(*command, "--quiet", "--editable", f"{ROOT}[ocr{',' if extra else ''}{extra}]"):
        sys.exit("afterword: The installation failed. Check the network, then run this again.")
    has_qt()
    for path in (plain, stamp):
        path.write_text(wanted, "utf-8")


def has_qt() -> bool:
    ready = VENV / f"afterword-qt-ready{'-wayland' if os.environ.get('WAYLAND_DISPLAY') else ''}"
    if not ready.exists() and succeeds(PYTHON, ROOT / "packaging" / "qt_libraries.py"):
        ready.touch()
    return ready.exists()


def become(*command: str | Path) -> None:
    if not ON_WINDOWS:
        os.execv(command[0], command)
    signal.signal(signal.SIGINT, lambda *_: None)  # the command gets Ctrl-C too, and decides
    sys.exit(subprocess.run(command).returncode)


def run(*arguments: str) -> None:
    install()
    has_display = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    if arguments[:1] in ((), ("demo",), ("--background",)) and has_display and not has_qt():
        sys.exit("afterword: The window cannot open until those libraries are installed.")
    become(PROGRAMS / "afterword", *arguments)


def has_room_in_memory() -> bool:
    """A container's is often small, and may not run programs."""
    if sys.platform != "linux" or not os.access(IN_MEMORY, os.W_OK):
        return False
    return shutil.disk_usage(IN_MEMORY).free > 2**30 and not os.statvfs(IN_MEMORY).f_flag & os.ST_NOEXEC


def test(*arguments: str) -> None:
    install("dev")
    if not has_qt():
        sys.exit("afterword: The tests of the window cannot run until those libraries are installed.")
    os.chdir(ROOT)
    os.environ["PYTHONUTF8"] = "1"  # for the tests' own files on Windows
    if has_room_in_memory():
        os.environ.setdefault("TMPDIR", IN_MEMORY)  # on a disk, each commit waits for it
    os.environ["PATH"] = f"{PROGRAMS}{os.pathsep}{os.environ['PATH']}"
    types = [
        ("mypy", "--platform", name, "--cache-dir", f".mypy_cache/{name}") for name in ("linux", "darwin", "win32")
    ]
    for program, *words in (("ruff", "check"), ("ruff", "format", "--check"), *types, ("lint-imports", "--no-logo")):
        if code := subprocess.run([PROGRAMS / program, *words]).returncode:
            sys.exit(code)
    become(PROGRAMS / "pytest", "--numprocesses", "auto", "--maxprocesses", "8", "--dist", "loadgroup", *arguments)


if __name__ == "__main__":
    questions = {"qt": has_qt, "fits": this_python_fits}
    if sys.argv[1] in questions:
        sys.exit(not questions[sys.argv[1]]())
    {"run": run, "test": test, "install": install}[sys.argv[1]](*sys.argv[2:])
