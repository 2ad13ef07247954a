import pytest
from PySide6.QtGui import QGuiApplication

from afterword.store.grants import Granted
from tests.support.agents import briefing, grant, hours_ago, keep, repository
from tests.support.talk import teach, turn
from tests.support.window import click, click_row, open_page, press, settled, titles

RULES = ["We always use pnpm in this repo", "We never commit <b>secrets</b> here"]


@pytest.fixture
async def folder(app, curator, tmp_path):
    folder = repository(tmp_path / "atlas")
    said = (("user", "Fix the tile cache for the offline map."), ("assistant", "I fixed the tile cache in store.ts."))
    await teach(app, *(turn(text, hours_ago(2), role=role, cwd=folder) for role, text in said))
    for text in RULES:
        await keep(app, text, folder)
    await keep(app, "I prefer short answers")
    await keep(app, "Marek is my colleague", folder)
    return folder


async def open_project(shell):
    click_row((await open_page(shell, "projects")).list, "atlas")
    press("Return")
    await settled(shell)
    return shell.window.page


def sections(page):
    found = {}
    for entry in page.list.entries:
        if entry.heading:
            rows = found[entry.title] = []
        else:
            rows.append(entry.title or entry.detail)
    return found


async def test_a_project_shows_what_it_knows_and_copies_its_own_rules(shell, folder):
    page = await open_project(shell)
    shown = sections(page)
    assert [label for label, _ in page.list.entries[1].parts] == ["Asked", "Done"]
    assert "I fixed the tile cache" in shown.pop("Where the work stopped")[0]
    assert shown == {
        "Rules": RULES[::-1],
        "Facts": ["Marek is my colleague"],
        "Names": ["Marek", "pnpm"],
        "Conversations": ["Fix the tile cache for the offline map."],
    }
    click(page, "Copy rules for AGENTS.md")
    await settled(shell)
    assert QGuiApplication.clipboard().text() == f"## Rules\n\n- {RULES[0]}\n- {RULES[1]}\n"
    press("Escape")
    assert shell.window.page.name == "projects"
    await settled(shell)


async def test_the_briefing_is_each_agents_own_and_looking_at_it_counts_for_nothing(app, shell, folder):
    await grant(app)
    await grant(app, "editor", scopes=frozenset({Granted.PERSONAL}))
    page = await open_project(shell)
    shown = {"claude-code": page.briefing.text.toPlainText()}
    page.briefing.agent.setFocus()
    press("Down")
    await settled(shell)
    shown["editor"] = page.briefing.text.toPlainText()

    assert [await app.database.value(f"SELECT count(*) FROM {table}") for table in ("ledgers", "deliveries")] == [0, 0]
    assert ["pnpm" in text and "Where the work stopped" in text for text in shown.values()] == [True, False]
    assert shown == {agent: await briefing(app, folder, agent=agent) for agent in shown}


async def test_a_long_section_shows_more_when_asked(app, shell, folder):
    for number in range(6):
        await keep(app, f"We always run step {number} in this repo", folder)
    page = await open_project(shell)
    assert sections(page)["Rules"][5:] == ["Show more…"]
    click_row(page.list, "")
    await settled(shell)
    assert len(sections(page)["Rules"]) == 8


async def test_a_name_leads_to_all_that_mentions_it(app, shell, folder):
    await teach(app, turn("Ask Marek about the invoice.", conversation="elsewhere"))
    click_row((await open_project(shell)).list, "Marek")
    press("Return")
    await settled(shell)
    assert {"Marek is my colleague", "Ask Marek about the invoice."} <= set(titles(shell.window.page.list))


async def test_a_service_that_one_memory_names_leads_to_its_mentions(app, shell, folder):
    await keep(app, "We send mail through Postmark", folder)
    await teach(app, turn("Postmark bounced the invoice.", conversation="elsewhere"))
    assert sections(await open_project(shell))["Names"] == ["Marek", "pnpm", "Postmark"]
    page = await open_page(shell, "memories")
    click_row(page.list, "We send mail through Postmark")
    await settled(shell)
    click(page, "All that mentions Postmark")
    await settled(shell)
    assert "Postmark bounced the invoice." in titles(shell.window.page.list)
