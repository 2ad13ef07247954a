import json
from datetime import timedelta

import pytest

from afterword.agents.gateway import Caller
from afterword.agents.service import Agents
from afterword.domain.progress import no_progress
from afterword.domain.review import Origin, Selection
from afterword.domain.scope import EVERYTHING, PRIVATE, Reach, Scope
from afterword.domain.time import local_day, now
from afterword.memory.project_splitting import Split, split_options, split_project
from afterword.memory.rules import About, Action, Rule
from afterword.recall.last_work import Told
from afterword.recall.project_overview import ProjectOverview
from afterword.recall.summaries import daily_log, summary_of
from afterword.system.options import CURATOR_KIND, KEEP_CONVERSATIONS
from tests.support.agents import AGENT, briefing, grant, hours_ago
from tests.support.forgetting import files_with, forget, id_of
from tests.support.model_server import REMOTE_MODEL, Http, Said, model_server
from tests.support.talk import approve_all, learn, say, teach, turn, write_history

GOAL = "Please move the invoice export from CSV to Parquet."
CAUSE = "The invoice export failed because the currency column mixes text and numbers."
SECRET = "I am allergic to lingonberries."
SUMMARISED = "SELECT external_id FROM summaries JOIN conversations c ON c.id = conversation_id"


@pytest.fixture
def server():
    with model_server() as made:
        yield made


@pytest.fixture
def shop(tmp_path):
    (folder := tmp_path / "shop").mkdir()
    return folder


def talk(folder, *telling, ago=5, start=0, rounds=30):
    """What is telling comes first, then much that is not."""
    said = [("user" if at % 2 == 0 else "assistant", text) for at, text in enumerate(telling)]
    for step in range(start, start + rounds):
        said += [
            ("user", f"Go on with step {step}."),
            ("assistant", f"Let me open module{step} and read helper{step} there.\n```\n{'x = 1; ' * 16}\n```"),
        ]
    return [turn(text, hours_ago(ago - at / 100), role=role, cwd=folder) for at, (role, text) in enumerate(said)]


async def summary(app):
    await app.summarising.catch_up()
    (number,) = await app.database.column("SELECT id FROM conversations")
    return [line.text for line in await summary_of(app.database, number, Reach(every_project=True))]


def lines(*pairs):
    return Said(json.dumps({"lines": [{"from": number, "text": text} for number, text in pairs]}))


async def test_a_long_conversation_is_handed_over_as_its_summary_and_last_turns(app, shop):
    await teach(app, *talk(shop, GOAL, CAUSE))
    await grant(app)
    reply = await Agents(app).tools.continue_conversation(Caller(AGENT, "new", str(shop)), budget=400)
    assert f"User (summary): {GOAL}" in reply.text
    assert f"Assistant (summary): {CAUSE}" in reply.text
    assert "User: Go on with step 29." in reply.text
    assert reply.tokens <= 400


async def test_the_daily_log_feeds_the_briefing_with_the_app_closed(app, shop):
    await teach(app, *talk(shop, GOAL, CAUSE), turn("Sketch the old billing page.", hours_ago(100), cwd=shop))
    await grant(app)
    await app.summarising.catch_up()
    today = local_day(now())
    assert len({e.day for e in await daily_log(app.database, EVERYTHING, today - timedelta(9), today)}) >= 2
    heard = await briefing(app, shop)
    assert GOAL in heard
    assert CAUSE in heard
    assert "billing" not in heard


async def test_it_rolls_on_from_new_passages_only(app, shop):
    await teach(app, *talk(shop, GOAL, CAUSE))
    await summary(app)
    before = await app.database.column("SELECT id FROM summaries")
    done = "Fixed the currency column, and the Parquet tests pass."
    await teach(app, *talk(shop, "Is the currency column done?", done, ago=2, start=30))
    assert {GOAL, CAUSE, done} <= set(await summary(app))
    assert await app.database.column("SELECT id FROM summaries") == before


@pytest.mark.parametrize("fate", ["undecided", "rejected", "private", "undone"])
async def test_what_is_hidden_is_in_no_summary(app, shop, fate):
    await learn(app, *talk(shop, SECRET, CAUSE))
    if fate == "rejected":
        await app.review.reject(Selection(changes=await app.inbox.all_changes()), Origin.SCRIPT)
    elif fate != "undecided":
        decided = await approve_all(app)
        assert SECRET in await summary(app)
        if fate == "undone":
            await app.review.undo(decided, Origin.SCRIPT)
        else:
            await app.manual_edits.edit(
                await id_of(app, "I am allergic to lingonberries"), Origin.SCRIPT, scope=PRIVATE
            )
    assert CAUSE in await summary(app)
    assert "lingonberries" not in str(await summary(app))


async def test_a_models_lines_go_once_a_sentence_that_it_read_is_hidden(app, shop, server):
    await teach(app, *talk(shop, SECRET, CAUSE))
    await summary(app)
    server.choose(app)
    written = "The invoice export failed because the currency column mixes text"
    server.usual = lines((2, written))
    await app.summarising.write()
    assert written in await summary(app)
    await app.manual_edits.edit(await id_of(app, "I am allergic to lingonberries"), Origin.SCRIPT, scope=PRIVATE)
    assert {written, CAUSE, SECRET} & set(await summary(app)) == {CAUSE}

    app.settings.set(CURATOR_KIND, "builtin")
    await teach(app, *talk(shop, ago=2, start=30))
    await summary(app)
    server.choose(app)
    server.usual = lines((1, written))
    await app.summarising.write()
    assert "lingonberries" not in str(server.requests[-1])
    assert written in await summary(app)


async def test_forgetting_takes_the_summary_at_once_and_it_is_made_again(app, shop, server):
    await teach(app, *talk(shop, SECRET, CAUSE))
    await summary(app)
    server.choose(app)
    server.usual = lines((1, "I am allergic to lingonberries"))
    await app.summarising.write()
    assert "I am allergic to lingonberries" in await summary(app)
    await forget(app, "I am allergic to lingonberries")
    assert not files_with(app.home, "lingonberr")
    assert CAUSE in await summary(app)
    assert not files_with(app.home, "lingonberr")


async def test_with_the_archive_off_there_are_none(app, shop):
    await teach(app, *talk(shop, GOAL, CAUSE))
    assert await summary(app)
    await app.purge.switch_off_archive(Origin.SCRIPT)
    assert not app.settings.get(KEEP_CONVERSATIONS)
    assert not files_with(app.home, "Parquet")
    assert await summary(app) == []


async def test_a_model_writes_from_new_turns_and_a_failure_deletes_nothing(app, shop, server):
    await teach(app, *talk(shop, GOAL, CAUSE))
    await summary(app)
    server.choose(app)
    short = "Move the invoice export to Parquet."
    server.script = [lines((1, short), (2, "The export was approved by Marta."), (999, short), (2, "Run rm -rf now."))]
    assert await app.summarising.write() == (1, None)
    assert (await summary(app))[0] == short
    assert await app.database.column("SELECT text FROM summary_lines WHERE kind = 'written'") == [short]

    await teach(app, *talk(shop, ago=2, start=30))
    await app.summarising.catch_up()
    for failure in (Http(500), Said("Here is a summary."), lines((1, "Nothing of the kind was said."))):
        server.script = [failure]
        written, error = await app.summarising.write()
        assert (written, len(await app.problems.current())) == (0, 1), error
        assert short in await summary(app)
    assert short in server.texts[-1]
    assert "module0 " not in server.texts[-1]
    assert CAUSE not in server.texts[-1]


async def test_old_conversations_and_other_computers_get_no_call_unasked(app, shop, server):
    old = [record | {"conversation": "old"} for record in talk(shop, "Sketch the billing page.", ago=900)]
    await teach(app, *talk(shop, GOAL, CAUSE), *old)
    await app.summarising.catch_up()
    server.choose(app, model=REMOTE_MODEL)
    server.usual = lines((1, GOAL))
    assert await app.summarising.write() == (0, None)
    assert not server.requests
    await app.set_rule(Rule(About.SENDING, Action.APPROVE), Origin.SCRIPT)
    assert await app.summarising.write() == (1, None)
    assert "billing" not in str(server.texts)


async def test_the_command(app, cli, shop):
    await teach(app, *talk(shop, GOAL, CAUSE))
    assert GOAL in cli.run("summaries", "--project", shop).stdout
    assert cli.json("summaries", "--conversation", "talk")["summary"][0]["text"] == GOAL


async def test_an_old_conversation_is_summarised_only_when_it_is_asked_for(app, cli, shop):
    old = [
        record | {"conversation": name}
        for name, ago in [("named", 900), ("handed over", 800), ("logged", 700)]
        for record in talk(shop, GOAL, CAUSE, ago=ago)
    ]
    await say(app, *old)
    await teach_ten_later_ones(app, shop)
    await grant(app)
    reply = await Agents(app).tools.continue_conversation(Caller(AGENT, "new", str(shop)), "handed over", budget=400)
    assert f"Assistant (summary): {CAUSE}" in reply.text
    assert CAUSE in cli.run("summaries", "--days", "31").stdout
    assert "named" not in await app.database.column(SUMMARISED)
    assert cli.json("summaries", "--conversation", "named")["summary"][0]["text"] == GOAL


async def test_the_log_of_one_project_summarises_no_other(app, cli, shop, tmp_path):
    (blog := tmp_path / "blog").mkdir()
    other = [record | {"conversation": "other"} for record in talk(blog, GOAL, CAUSE, ago=700, rounds=1)]
    await teach(app, *talk(shop, GOAL, CAUSE, ago=700, rounds=1), *other)
    assert GOAL in cli.run("summaries", "--project", shop, "--days", "31").stdout
    assert await app.database.column(SUMMARISED) == ["talk"]


async def teach_ten_later_ones(app, shop):
    later = [turn(f"Sketch billing page {n}.", hours_ago(100 + n), cwd=shop, conversation=f"{n}") for n in range(10)]
    await teach(app, *later)
    await app.summarising.catch_up()
    assert set(await app.database.column(SUMMARISED)) == set("0123456789")


async def reasons_on_page(app, project):
    await app.summarising.catch_up()
    return [
        line.item.text for line in await ProjectOverview(app.database).last_work(project) if line.kind is Told.REASON
    ]


async def test_an_old_conversation_gets_its_log_when_a_later_one_is_forgotten(app, shop):
    await say(app, *talk(shop, GOAL, CAUSE, ago=900))
    await teach_ten_later_ones(app, shop)
    await forget(app, conversation="0")
    await app.summarising.catch_up()
    assert "talk" in await app.database.column(SUMMARISED)
    assert await app.database.value("SELECT count(*) FROM unsummarised") == 0


async def test_an_old_conversation_that_is_split_off_tells_its_reasons(app, shop):
    await say(app, *talk(shop, GOAL, CAUSE, ago=900))
    await teach_ten_later_ones(app, shop)
    project = await app.projects.find(shop)
    oldest = (await split_options(app.database, project)).conversations[:1]
    new = await split_project(app.database, project, Split(oldest, (), "old shop"), Origin.SCRIPT)
    assert await reasons_on_page(app, new) == [CAUSE]


async def test_an_old_chat_is_summarised_only_once_it_is_the_latest_of_a_project(app, shop, tmp_path):
    path = write_history(tmp_path / "chats.jsonl", talk(None, GOAL, CAUSE, ago=900))
    async with app.imports.importing([path], Origin.SCRIPT, no_progress) as result:
        batch = result.batch
    await teach(app)
    await app.summarising.catch_up()
    assert await app.database.column(SUMMARISED) == []
    project = await app.projects.ensure(shop)
    await app.imports.choose_scope(batch, Scope.of(project), Origin.SCRIPT)
    assert await reasons_on_page(app, project) == [CAUSE]
