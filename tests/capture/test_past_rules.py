"""What was said under a rule to ignore stays out when it is read after the rule has gone, and nothing else does."""

import pytest

from afterword.backups.create import back_up
from afterword.capture.past_rules import PastRules
from afterword.domain.review import Origin
from afterword.memory.rules import About, Action, Rule
from tests.support.captured import scan, texts
from tests.support.clock import Clock
from tests.support.forgetting import bring_back
from tests.support.transcripts import ClaudeCodeSession

hour = "2026-03-10T{}:00:00Z".format


@pytest.fixture
def clock(monkeypatch):
    clock = Clock(monkeypatch)
    clock.set(hour(10))
    return clock


async def project_in(app, folder):
    folder.mkdir(parents=True)
    return await app.projects.ensure(folder)


@pytest.mark.parametrize("ends", [True, False])
async def test_a_project_of_the_same_name_loses_nothing(app, user_home, clock, ends):
    ignored, _ = [await project_in(app, user_home / owner / "api") for owner in ("client", "own")]
    await app.projects.ignore(ignored, Origin.SCRIPT, ignored=True)
    for owner in ("client", "own"):
        ClaudeCodeSession(user_home, user_home / owner / "api").user(owner, hour(11))
    clock.set(hour(12))
    if ends:
        await app.projects.ignore(ignored, Origin.SCRIPT, ignored=False)
    else:  # as an earlier version recorded it, by the name alone
        async with app.database.transaction() as tx:
            await tx.run("UPDATE decisions SET detail = 'ignore changes of project api' WHERE verb = 'set a rule'")
        await app.set_rule(Rule(About.CHANGES, Action.ASK), Origin.SCRIPT)
    await scan(app, "claude-code")
    assert await texts(app) == ["own"]


async def test_it_covers_what_lies_below_the_folder(app, user_home, clock):
    clients = await project_in(app, user_home / "clients")
    (acme := user_home / "clients" / "acme").mkdir()
    await app.projects.ignore(clients, Origin.SCRIPT, ignored=True)
    ClaudeCodeSession(user_home, acme).user("Under the rule", hour(11)).user("After it", hour(13))
    clock.set(hour(12))
    await app.projects.ignore(clients, Origin.SCRIPT, ignored=False)
    await scan(app, "claude-code")
    assert await texts(app) == ["After it"]


async def test_a_restore_keeps_the_record_of_a_later_rule(app, user_home, tmp_path, clock):
    await back_up(app.home, app.purge, tmp_path / "elsewhere")
    await app.set_rule(Rule(About.CHANGES, Action.IGNORE), Origin.SCRIPT)
    ClaudeCodeSession(user_home).user("Under the rule", hour(11)).user("After it", hour(13))
    clock.set(hour(12))
    await app.rules.remove((await app.rules.all())[0].ref, Origin.SCRIPT)
    await bring_back(app.home, tmp_path / "elsewhere")
    await scan(app, "claude-code")
    assert await texts(app) == ["After it"]


async def test_no_past_is_looked_up_where_nothing_was_ever_ignored(app, user_home, monkeypatch):
    monkeypatch.delattr(PastRules, "ignored_periods")
    ClaudeCodeSession(user_home).user("Kept")
    assert (await scan(app, "claude-code")).new_messages == 1
