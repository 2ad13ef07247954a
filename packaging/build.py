"""Build the wheel, the sdist and this system's frozen archive into dist/. It needs only Python."""

import os
import platform
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
HERE, WORK, DIST = ROOT / "packaging", ROOT / "build", ROOT / "dist"
PYTHON = WORK / "venv" / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
SYSTEM = {"win32": "windows", "darwin": "macos"}.get(sys.platform, sys.platform)


def run(*command: str | Path) -> None:
    subprocess.run(command, check=True, cwd=WORK, env=os.environ | {"ORT_DISABLE_TELEMETRY": "1"})


def build_wheel() -> Path:
    """From the sdist, which shows that that is whole."""
    run(PYTHON, "-m", "pip", "install", "--quiet", "build>=1.2,<2")
    run(PYTHON, "-m", "build", "--outdir", DIST, ROOT)
    return next(DIST.glob("*.whl"))


def freeze(wheel: Path) -> Path:
    """From the wheel, so that no test tool gets in."""
    run(PYTHON, "-m", "pip", "install", "--quiet", f"{wheel}[freeze]")
    run(PYTHON, "-m", "pip", "install", "--quiet", "--force-reinstall", "--no-deps", wheel)
    places = ("--distpath", WORK / "frozen", "--workpath", WORK / "pyinstaller")
    run(
        PYTHON,
        "-m",
        "PyInstaller",
        "--noconfirm",
        "--clean",
        "--log-level=WARN",
        *places,
        HERE / "frozen/afterword.spec",
    )
    folder = WORK / "frozen" / "afterword"
    if SYSTEM == "macos":
        shutil.rmtree(folder)
        folder.mkdir()
        (WORK / "frozen" / "Afterword.app").rename(folder / "Afterword.app")
    if SYSTEM == "linux":
        shutil.copytree(HERE / "linux", folder, dirs_exist_ok=True)
        icons = folder / "share/icons/hicolor/scalable/apps"
        icons.mkdir(parents=True)
        shutil.copy(ROOT / "resources/icons/afterword.svg", icons / "local.afterword.Afterword.svg")
    for name in ("LICENSE", "NOTICE.md"):
        shutil.copy(ROOT / name, folder)
    run(PYTHON, HERE / "frozen/licences.py", folder / "licences")
    return folder


def main() -> None:
    shutil.rmtree(DIST, ignore_errors=True)
    if not PYTHON.exists():
        venv.create(WORK / "venv", with_pip=True)
    wheel = build_wheel()
    folder = freeze(wheel)
    name = f"afterword-{wheel.name.split('-')[1]}-{SYSTEM}-{platform.machine().lower()}"
    shutil.make_archive(str(DIST / name), "zip" if SYSTEM == "windows" else "gztar", folder.parent, folder.name)
    print(*sorted(DIST.iterdir()), sep="\n")


main()
