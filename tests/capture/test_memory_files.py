import pytest

from afterword.domain.review import Origin, Selection
from afterword.domain.time import to_datetime
from tests.support.captured import Read

CORE = """---
title: Core
---
# Memory
<!-- Keep this short. -->
_(Nothing here is final)_

## Person
- **Home:** Málaga,
  by the sea
- Allergies:
  - peanuts
1. [x] Uses snake\\_case

```sh
- rm -rf build
```

Tools
-----
| Tool | Use |
|---|---|
| pnpm | packages |

A paragraph that
goes on.
"""
NOTES = [
    "Home: Málaga, by the sea",
    "Allergies: peanuts",
    "Uses snake_case",
    "pnpm: packages",
    "A paragraph that goes on.",
]


@pytest.mark.parametrize(
    ("encoding", "end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r"), ("cp1252", "\n")]
)
def test_each_item_row_and_paragraph_is_a_note(tmp_path, encoding, end):
    (tmp_path / "MEMORY.md").write_text(CORE, encoding, newline=end)
    assert Read(tmp_path / "MEMORY.md").texts == NOTES


async def test_notes_become_imported_proposals_that_wait_for_review(app, tmp_path):
    (tmp_path / ".git").mkdir()
    (logs := tmp_path / ".kortix" / "memory").mkdir(parents=True)
    (logs.parent / "MEMORY.md").write_text("- I am allergic to peanuts.\n- The password is hunter2x!\n")
    (logs / "2026-03-14.md").write_text("# Log\n\n## 09:30 — Tooling\nWe use pnpm.\n")
    (tmp_path / "2026-03-15-blog-post.md").write_text("Dear reader")
    await app.capture.import_paths([tmp_path])
    await app.worker.work_now()
    assert (await app.memories.count(), (await app.capture.import_paths([tmp_path])).new_messages) == (0, 0)

    await app.review.approve(Selection(jobs=tuple(await app.database.column("SELECT id FROM jobs"))), Origin.SCRIPT)
    pnpm, allergy = await app.database.all(
        "SELECT text, scope, kind, m.said_at FROM memories m JOIN evidence e ON e.memory_id = m.id ORDER BY text DESC"
    )
    assert tuple(allergy) == ("I am allergic to peanuts.", "personal", "imported", None)
    assert tuple(pnpm)[:3] == ("We use pnpm.", "project", "imported")
    assert f"{to_datetime(pnpm['said_at']).astimezone():%F %H:%M}" == "2026-03-14 09:30"


@pytest.mark.parametrize(
    ("name", "start", "reason"),
    [("03-04-2026.md", "", "ambiguous"), ("MEMORY.md", '---\nafterword: "export"\n---\n', "export memories")],
)
def test_what_cannot_be_taken_says_why(tmp_path, name, start, reason):
    (tmp_path / name).write_text(f"{start}- I keep bees.\n")
    read = Read(tmp_path / name)
    assert (read.texts, reason in read.skipped[0].reason) == ([], True)
