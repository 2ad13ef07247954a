"""Ten times the messages, a large export, and a scan that finds nothing new."""

import json
import os
import shutil
import uuid
import zipfile
from pathlib import Path

from afterword.app import open_app
from afterword.domain.review import Origin
from tests.bench.speed.bench import run
from tests.bench.speed.figures import Figure, median_ms
from tests.support.exports import chatgpt

FILES, FOLDERS = 5000, 500


async def growth(bench):
    measured = []
    for size in (bench.usual, bench.large):
        home = bench.new_home("import")
        measured.append(run(home, "import", bench.history(size)))
        shutil.rmtree(home.root)
    (usual_seconds, usual_peak), (seconds, peak) = measured
    yield Figure(f"Import {bench.large:,} messages", seconds, f"{bench.usual:,}", usual_seconds, "s", 12)
    yield Figure("Its peak memory, all processes", peak, f"{bench.usual:,}", usual_peak, "MB", 1.5)


async def export(bench):
    """The size of the larger export is AFTERWORD_BENCH_EXPORT_MB."""
    large, peaks = int(os.environ.get("AFTERWORD_BENCH_EXPORT_MB", "2000")), []
    for megabytes in (large / 10, large):
        home = bench.new_home("export")
        peaks.append(run(home, "import", _write_export(home.root / "export.zip", megabytes))[1])
        shutil.rmtree(home.root)
    work = f"Peak memory for a ChatGPT export of {large:,} MB"
    yield Figure(work, peaks[1], f"{large / 10:,.0f} MB", peaks[0], "MB", 1.5)


def _write_export(path, megabytes):
    """One JSON array of that size, in a ZIP. As in real ones, most of it is what tools gave back."""
    output = {"author": {"role": "tool"}, "content": {"content_type": "execution_output", "text": "a row, " * 4000}}
    turns = [
        (True, "What does this table say about my bees?"),
        (False, output),
        (False, output),
        (False, "It says so."),
    ]
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("conversations.json", "w", force_zip64=True) as member,
    ):
        size = 0
        while size < megabytes * 1e6:
            size += member.write((b"," if size else b"[") + json.dumps(chatgpt(turns * 2, f"chat-{size}")).encode())
        member.write(b"]")
    return path


async def scan(bench):
    projects = Path.home() / ".claude" / "projects"
    for number in range(FILES):
        path = projects / f"project-{number % FOLDERS}" / f"{uuid.uuid4()}.jsonl"
        path.parent.mkdir(parents=True, exist_ok=True)
        record = {"type": "user", "uuid": path.stem, "sessionId": path.stem, "timestamp": "2026-01-01T00:00:00Z"}
        path.write_text(json.dumps(record | {"message": {"role": "user", "content": f"Task {number}"}}) + "\n")

    async def walk(_):
        for folder, _folders, names in os.walk(projects):
            for name in names:
                os.stat(os.path.join(folder, name))  # noqa: PTH116, PTH118

    async with open_app(bench.new_home("scan")) as app:
        await app.capture.switch("claude-code", True, Origin.SCRIPT)
        assert (await app.capture.scan()).new_messages == FILES
        ours, bare = await median_ms([lambda _: app.capture.scan(), walk], range(21))
    shutil.rmtree(projects)
    yield Figure(f"Scan {FILES:,} unchanged files", ours, "`os.walk` with `stat`", bare, "ms", 2)
