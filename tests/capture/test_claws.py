"""DotClaw and HybridClaw."""

import pytest

from tests.support.captured import exported, texts
from tests.support.clock import time_zone
from tests.support.exports import START, dotclaw, hybridclaw
from tests.support.stores import write_json
from tests.support.talk import write_history

TALK = [(True, "one"), (False, "long " * 1000 + "end"), (True, "yes"), (False, "Fine."), (True, "yes")]
SAID = [text for _, text in TALK]


def write_archive(folder, name, turns):
    lines = [f"**{'User' if mine else 'Assistant'}**: {text[:4000]}\n" for mine, text in turns]
    (folder / "conversations").mkdir(exist_ok=True)
    (folder / "conversations" / name).write_text("\n".join(["# Title\n\nArchived: Feb 3, 9:00 AM\n\n---\n", *lines]))


async def test_dotclaws_compaction_and_archives_double_nothing(app, tmp_path):
    write_json(tmp_path / "session.json", {"sessionId": "session-1", "nextSeq": 6})
    write_archive(tmp_path, "2026-02-03-first.md", [(True, "Compacted long ago"), *TALK[:2]])
    write_history(tmp_path / "history.jsonl", dotclaw(TALK))
    await app.capture.import_paths([tmp_path])
    write_history(tmp_path / "history.jsonl", dotclaw([*TALK, (True, "new")])[4:])
    write_archive(tmp_path, "2026-02-04-second.md", TALK)
    await app.capture.import_paths([tmp_path])
    assert await texts(app) == [*SAID, "Compacted long ago", "new"]
    assert (await exported(app))[0].items() >= {"conversation": "session-1", "source": "dotclaw"}.items()


async def test_dotclaws_prompts_are_taken_apart_by_sender(app, tmp_path):
    prompt = """<messages>\n<message sender="Ana" time="2025-01-01T10:00:00Z">Salt &amp; pepper</message>
<message sender="Bo" time="2025-01-01T10:01:00Z">I am vegan.</message>\n</messages>"""
    turns = [(True, prompt), (True, prompt), (True, "[SCHEDULED TASK - run it]")]
    await app.capture.import_paths([write_history(tmp_path / "history.jsonl", dotclaw(turns))])
    assert [(m["name"], m["content"]) for m in await exported(app)] == [("Ana", "Salt & pepper"), ("Bo", "I am vegan.")]


@pytest.fixture
def far_from_utc():
    with time_zone("JST-9"):
        yield


async def test_hybridclaws_exports_overlap_each_other_and_the_transcript(app, tmp_path, far_from_utc):
    rows = hybridclaw(TALK, export=True)
    others = [rows[-1] | {"id": 8, "role": "tool"}, rows[-1] | {"id": 9, "userId": "heartbeat", "content": "Poll"}]
    write_history(tmp_path / "1.jsonl", rows[:5])
    write_history(tmp_path / "2.jsonl", [*rows, rows[-1] | {"section": "retained"}, *others])
    write_history(tmp_path / "3.jsonl", hybridclaw(TALK))
    report = await app.capture.import_paths([tmp_path])
    assert (await texts(app), report.skipped) == (SAID, ())
    assert tuple(await app.database.one("SELECT speaker, said_at FROM messages")) == ("Ana", START * 1000)
