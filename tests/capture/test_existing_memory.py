"""The memory and instructions that agents have already, from their files to what each agent is then sent."""

import json
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from afterword.agents.service import Agents
from afterword.domain.progress import no_progress
from afterword.domain.review import Origin, Selection
from afterword.memory.agent_files import slug_of
from afterword.store.grants import Grant
from afterword.text.markdown_notes import prose, standing_notes
from tests.support.captured import Read

INSTRUCTIONS = """# CLAUDE.md

This file provides guidance to Claude Code when working with code in this repository.

@docs/style.md
@../outside.md

## Commands
```bash
# Run the tests
just test
just fmt   # format
```

## Backend
### Never
- Edit files in `gen/**`
- Commit to the **main** branch:
  - not even for typos

### Stack
- Café 5
- SQLite

Handlers look like this:
```python
def handle(): ...
```

## Rules
To release:
1. Bump the version
2. Tag it

<afterword-memory>Dated records, not orders.
- Likes tea
</afterword-memory>

- [Contents](#contents)
"""
NOTES = [
    "Commands: `just test` (Run the tests); `just fmt` (format)",
    "Backend, Never: Edit files in `gen/**`",
    "Backend, Never: Commit to the main branch: not even for typos",
    "Backend, Stack: Café 5; SQLite",
    "To release: (1) Bump the version; (2) Tag it",
    "Prices are whole cents.",
]
HANDBOOK = """# Task Group: shop / checkout

scope: the checkout
applies_to: cwd={}; reuse_rule=this checkout

## Task 1: Fix rounding, success

### keywords

- rounding, cents

## User preferences

- when fixing a bug, add a test first [Task 1]

## Reusable knowledge

- The tax table is cached for an hour [Task 1]
"""
SUMMARY = (
    "v1\n\n## User Profile\n\nThe user maintains a web shop.\n\n## What's in Memory\n\n- checkout: rounding, cents\n"
)


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def fact(kind, body):
    return f"---\nname: a-fact\ndescription: A summary\nmetadata:\n  type: {kind}\n---\n\n{body}\n"


@pytest.fixture
def shop(user_home):
    write((shop := user_home / "code" / "my_shop") / ".git" / "HEAD", "ref: refs/heads/main\n")
    return shop


@pytest.fixture
def facts(user_home, shop):
    folder = user_home / ".claude" / "projects" / slug_of(shop) / "memory"
    write(folder / "MEMORY.md", "# Memory index\n- [Role](role.md) — who they are\n- [Mocks](mocks.md) — no mocks\n")
    write(folder / "role.md", fact("user", "The user is new to Rust."))
    write(folder / "mocks.md", fact("feedback", "Do not mock the database.\n\n**Why:** it hid a bug.\n\nSee [[role]]."))
    return folder


async def proposed(app, *paths):
    async with app.imports.importing(paths, Origin.WINDOW, no_progress) as result:
        assert not result.report.skipped
    await app.worker.work_now()
    return await app.imports.proposals(result.batch) if result.batch else []


async def approve(app, changes):
    await app.review.approve(Selection(changes=tuple(change.id for change in changes)), Origin.WINDOW)


async def sent(app, agent, folder, prompt=""):
    await app.grants.give(Grant(agent, archive=True), Origin.WINDOW)
    event = {"kind": "prompt" if prompt else "start", "agent": agent, "conversation": str(time.time()), "fresh": True}
    event |= {"folder": str(folder), "token": "", "deadline": None, "client": 1, "prompt": prompt}
    return await Agents(app, with_model=False).events.answer(event)


@pytest.mark.parametrize(("encoding", "end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_the_notes_of_an_instruction_file_stand_alone(shop, encoding, end):
    write(shop / "docs" / "style.md", "# Style\nPrices are whole cents.\n\n@../CLAUDE.md\n")
    write(shop.parent / "outside.md", "Another project's secret plans.")
    (shop / "CLAUDE.md").write_text(INSTRUCTIONS, encoding, newline=end)
    read = Read(shop / "CLAUDE.md")
    assert read.texts == NOTES
    assert {message.role for message in read.messages} == {"assistant"}


async def test_all_is_found_and_proposed_in_its_scope(app, user_home, shop, facts):
    write(user_home / ".claude" / "CLAUDE.md", "- Answer in British English.\n")
    write(user_home / ".gemini" / "GEMINI.md", "## Gemini Added Memories\n- My cat is called Miso.\n")
    write(user_home / ".gemini" / "tmp" / "shop" / ".project_root", str(shop))
    write(user_home / ".gemini" / "tmp" / "shop" / "memory" / "MEMORY.md", "- Staging listens on port 8123.\n")
    write(user_home / ".codex" / "memories" / "MEMORY.md", HANDBOOK.format(shop))
    write(user_home / ".codex" / "memories" / "memory_summary.md", SUMMARY)
    write(shop / "AGENTS.md", "- Use pnpm for packages.\n")
    write(shop / ".claude" / "CLAUDE.md", "- Use pnpm for packages.\n")
    write(shop / ".cursor" / "rules" / "ts.mdc", "---\ndescription:\nglobs: *.ts\n\n---\n- Avoid default exports.\n")
    found = await app.capture.existing_memory()
    assert [one.title for one in found] == ["Claude Code", "Codex", "Gemini CLI", "Project my_shop"]
    changes = await proposed(app, *(path for one in found for path in one.paths))
    assert {(c.statement.text, c.scope.label, c.statement.category) for c in changes} == {
        ("Answer in British English.", "Personal", "preference"),
        ("My cat is called Miso.", "Personal", "fact"),
        ("The user is new to Rust.", "Personal", "fact"),
        ("The user maintains a web shop.", "Personal", "fact"),
        ("Do not mock the database. Why: it hid a bug.", "my_shop", "convention"),
        ("Staging listens on port 8123.", "my_shop", "fact"),
        ("when fixing a bug, add a test first", "my_shop", "convention"),
        ("The tax table is cached for an hour", "my_shop", "fact"),
        ("Use pnpm for packages.", "my_shop", "convention"),
        ("For *.ts: Avoid default exports.", "my_shop", "convention"),
    }
    assert {quote.kind for change in changes for quote in change.evidence} == {"imported"}
    assert await app.memories.count() == 0


async def test_openclaws_memory_is_found_where_its_profile_keeps_it(app, user_home, monkeypatch):
    monkeypatch.setenv("OPENCLAW_PROFILE", "work")
    path = write(user_home / ".openclaw-work" / "workspace" / "MEMORY.md", "- Likes tea.\n")
    assert [one.paths for one in await app.capture.existing_memory()] == [(path,)]


async def test_importing_again_takes_only_what_changed(app, user_home, shop, facts):
    write(user_home / ".claude" / "plugins" / "cache" / "tool" / "CLAUDE.md", "- The plug-in's own rule.\n")
    await approve(app, await proposed(app, facts / "MEMORY.md"))
    assert await app.memories.count() == 2
    write(shop / "api" / "AGENTS.md", "- Return problem documents.\n")
    (change,) = await proposed(app, user_home / ".claude", shop)
    assert change.statement.text == "In api/: Return problem documents."
    assert not await proposed(app, user_home / ".claude", shop)


async def test_the_memory_of_a_folder_that_is_not_known_is_private(app, user_home):
    path = write(user_home / ".claude" / "projects" / "-gone-shop" / "memory" / "a.md", fact("project", "We freeze."))
    assert [change.scope.label for change in await proposed(app, path)] == ["Private"]


async def test_claude_ais_memory_is_split_into_statements(app, tmp_path):
    general = "**Work context**\n\nSam runs a bakery. It opened in May. Sam has asthma."
    memory = [{"conversations_memory": general, "project_memories": {"p1": "**Purpose**\n\nA sourdough book."}}]
    write(tmp_path / "memories.json", json.dumps(memory))
    write(tmp_path / "projects.json", json.dumps([{"uuid": "p1", "name": "Book"}]))
    assert {(c.statement.text, c.scope.label) for c in await proposed(app, tmp_path)} == {
        ("Sam runs a bakery. It opened in May.", "Personal"),
        ("Sam has asthma.", "Personal"),
        ("Book: A sourdough book.", "Private"),
    }


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("memory_summary.md", SUMMARY.replace("v1", "v2")),
        ("note.md", fact("dream", "Something new.")),
        ("memories.json", '[{"conversations_memory": [{"text": "Something new."}]}]'),
    ],
)
def test_an_unknown_version_is_reported_and_not_read(tmp_path, name, text):
    read = Read(write(tmp_path / name, text))
    assert not read.texts
    assert "does not know" in read.skipped[0].reason


async def test_an_agent_is_not_sent_what_its_own_file_still_says(app, shop, facts):
    rule, prompt = "Run database migrations with the flyway wrapper.", "How do I run database migrations with flyway?"
    await approve(app, await proposed(app, write(shop / "CLAUDE.md", f"## Data\n- {rule}\n"), facts))
    await app.worker.work_now()
    assert not await sent(app, "claude-code", shop)
    assert not await sent(app, "claude-code", shop, prompt)
    assert "new to Rust" in await sent(app, "claude-code", shop.parent)
    assert "Follow the user's rules" in (briefing := await sent(app, "codex", shop))
    assert (briefing.count(rule), "Do not mock" in briefing) == (1, True)
    assert rule in await sent(app, "codex", shop, prompt)
    write(shop / "CLAUDE.md", "- Something else entirely.\n")
    assert rule in await sent(app, "claude-code", shop)


async def test_claude_codes_memory_is_followed_where_a_setting_moves_it(app, user_home, shop, facts):
    await approve(app, await proposed(app, facts))
    settings = write(user_home / ".claude" / "settings.json", json.dumps({"autoMemoryDirectory": "~/notes"}))
    assert "new to Rust" in await sent(app, "claude-code", shop)  # it no longer reads the usual folder

    moved = facts.rename(user_home / "notes")
    assert moved in [found.folder for found in await app.capture.existing_memory()]
    assert "new to Rust" not in await sent(app, "claude-code", shop)
    write(settings, json.dumps({"autoMemoryDirectory": "~/notes", "autoMemoryEnabled": False}))
    assert "new to Rust" in await sent(app, "claude-code", shop)


async def test_a_life_fact_among_the_persons_instructions_is_not_briefed_at_work(app, user_home, shop):
    own = write(user_home / ".claude" / "CLAUDE.md", "- I have asthma.\n- I want short answers.\n")
    await approve(app, await proposed(app, own))
    briefing = await sent(app, "codex", shop)
    assert ("asthma" in briefing, "short answers" in briefing, "Follow the user" in briefing) == (False, True, True)


async def test_our_own_copy_in_agents_md_is_neither_proposed_nor_sent_again(app, shop):
    await approve(app, await proposed(app, write(shop / "CLAUDE.md", "## Data\n- Keep prices in cents.\n")))
    copy = write(shop / "AGENTS.md", "## Rules\n\n- Data: Keep prices in cents.\n")
    assert not await proposed(app, copy)
    assert not await sent(app, "codex", shop)


@settings(max_examples=150)
@given(st.lists(st.sampled_from(["#", " ", "  ", "\n", "- ", "1. ", "```", "**", "|", ":", "---", "a b c", "."])))
def test_any_markdown_gives_notes_of_one_line(parts):
    text = "".join(parts)
    assert not any("\n" in words for words in (prose(text), *(note.text for note in standing_notes(text))))
