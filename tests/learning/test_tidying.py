import json

import pytest

from afterword.capture.redaction import Masker
from afterword.domain.errors import UsageError
from afterword.domain.memories import Evidence, EvidenceKind, Statement
from afterword.domain.review import JobState, Origin, Selection
from afterword.domain.scope import EVERYTHING, PERSONAL, PRIVATE, Scope
from afterword.domain.time import HOUR, MINUTE
from afterword.learning.manual_edits import described
from afterword.learning.tidying import service
from afterword.learning.tidying.likeness import may_merge
from afterword.memory.links import linked_by_name, links_of
from afterword.memory.rules import About, Action, Rule
from afterword.schedules.records import ScheduleTask
from afterword.schedules.timing import Timing
from afterword.store import memories
from afterword.store.evidence import add_evidence
from afterword.system.options import DAILY_TOKENS
from tests.support.clock import Clock, at
from tests.support.forgetting import files_with, forget, texts
from tests.support.model_server import REMOTE_MODEL, Http, Said, model_server
from tests.support.talk import approve_all, learn, say, teach, turn


@pytest.fixture
def server():
    with model_server() as made:
        yield made


async def hold(app, text, day="2026-01-01", scope=PERSONAL, **fields):
    said_at = day and at(f"{day}T12:00Z")
    async with app.database.transaction() as tx:
        memory_id = await memories.keep(tx, Statement(text, **fields), scope, said_at)
        await add_evidence(tx, Evidence(EvidenceKind.SAID, f"So: {text}", said_at, "codex", text), memory_id=memory_id)
    return memory_id


async def proposed(app):
    await app.tidying.run()
    return [(c.kind, c.statement.text, *c.replaces) for job in await app.inbox.to_decide() for c in job.changes]


async def current(app):
    return sorted(memory.text for memory in await app.memories.page())


def verdicts(*given):
    return Said(json.dumps({"pairs": [{"pair": n, "verdict": verdict} for n, verdict in enumerate(given, 1)]}))


DIFFERENT = [
    ("Likes coffee", "Doesn't like coffee"),
    ("Might move to Porto", "Will move to Porto"),
    ("Is probably allergic to nuts", "Is allergic to nuts"),
    ("Has two cats", "Has three cats"),
    ("The freezer runs at -18 degrees", "The freezer runs at 18 degrees"),
    ("Targets Python 3.1", "Targets Python 3.11"),
    ("Works with Marta", "Works with Marek"),
    ("Andrea leads the team", "Andreas leads the team"),
    ("Marta manages Marek", "Marek manages Marta"),
    ("The review is on Monday", "The review is on Friday"),
    ("Prefers tabs over spaces", "Prefers spaces over tabs"),
    ("Was a nurse", "Is a nurse"),
    ("Wants to move to Porto", "Lives in Porto"),
    ("Plans to learn Rust", "Knows Rust"),
    ("Is unable to eat gluten", "Is able to eat gluten"),
    ("Telemetry is disabled", "Telemetry is enabled"),
    ("Eats all fish except tuna", "Eats all fish and tuna"),
    ("Is not allergic to nuts but to eggs", "Is allergic to nuts but not to eggs"),
    ("I dont like jazz", "Likes jazz"),
    ("Tests run before merging", "Tests run after merging"),
    ("Has a few friends in Oslo", "Has few friends in Oslo"),
    ("Notify me when tests pass", "Notify me when tests do not pass"),
    ("Is only a teacher", "Is not only a teacher"),
]


@pytest.mark.parametrize("pair", DIFFERENT)
def test_no_model_can_merge_what_differs(pair):
    assert not may_merge(*map(Statement, pair))


def test_the_wording_that_stays_may_say_more_but_not_less():
    less, more = Statement("Is allergic to peanuts"), Statement("Is allergic to peanuts and shellfish")
    assert (may_merge(more, less), may_merge(less, more)) == (True, False)


async def test_what_differs_is_never_merged_without_a_model(app):
    for older, newer in [*DIFFERENT, ("I use ls -r", "Uses ls -R")]:
        await hold(app, older)
        await hold(app, newer, "2026-02-01")
    assert await proposed(app) == [
        ("replace", "Likes jazz", "I dont like jazz"),
        ("replace", "Doesn't like coffee", "Likes coffee"),
    ]


@pytest.mark.parametrize("days", [("2026-01-01", "2026-02-01"), (None, "2026-02-01"), (None, None)])
async def test_a_merge_keeps_all_evidence_and_can_be_undone(app, days):
    older = await hold(app, "I really prefer tabs to spaces", days[0], slots=("indent",))
    newer = await hold(app, "Prefers tabs over spaces", days[1])
    await app.manual_edits.pin(older, Origin.SCRIPT)
    before = await app.memories.page(history=True)
    assert await proposed(app) == [("merge", "Prefers tabs over spaces", "I really prefer tabs to spaces")]
    (job,) = await app.inbox.to_decide()
    assert len(job.changes[0].evidence) == 2
    assert await app.memories.page(history=True) == before

    decided = await approve_all(app)
    (kept,) = await app.memories.page()
    assert (kept.id, kept.pinned) == (newer, True)
    assert {e.quote for e in kept.evidence} == {e.quote for memory in before for e in memory.evidence}
    assert (await app.inbox.counts())[JobState.DONE] == 1

    await app.review.undo(decided, Origin.SCRIPT)
    assert await app.memories.page(history=True) == before
    assert await app.inbox.all_changes() == decided.changes


async def test_the_date_resolves_a_contradiction_whichever_came_first(app):
    await hold(app, "The staging port is 9090", "2026-03-01")
    await hold(app, "The staging port is 8080", "2026-01-01")
    await hold(app, "Room 4 is free")
    await hold(app, "Room 5 is free", "2026-03-01")
    await hold(app, "Eats fish", None)
    await hold(app, "Doesn't eat fish")
    assert await proposed(app) == [("replace", "The staging port is 9090", "The staging port is 8080")]
    await approve_all(app)
    assert "The staging port is 8080" not in await current(app)


async def test_nothing_is_compared_across_scopes_or_subjects(app, tmp_path):
    await hold(app, "I use vim")
    await hold(app, "Uses vim", scope=PRIVATE)
    await hold(app, "We use vim", scope=Scope.of(await app.projects.ensure(tmp_path)))
    await hold(app, "Really uses vim", subject="Marta")
    assert await proposed(app) == []


async def test_a_rejection_lasts_and_leaves_the_archive_alone(app, tmp_path):
    await teach(app, turn("I am allergic to peanuts.", cwd=tmp_path))
    await hold(app, "I'm allergic to peanuts")
    archived = await texts(app, "passages")
    assert len(await proposed(app)) == 1
    with pytest.raises(UsageError):
        await app.review.amend(*await app.inbox.all_changes(), scope=PRIVATE)
    await app.review.reject(Selection(changes=await app.inbox.all_changes()), Origin.SCRIPT)
    await teach(app, turn("Please rename the parser.", "2026-03-02T12:00:00Z", cwd=tmp_path))
    assert await proposed(app) == []
    assert set(archived) < set(await texts(app, "passages"))


async def test_saying_the_merged_wording_again_confirms_the_kept_one(app):
    await teach(app, turn("I am allergic to peanuts."))
    kept = await hold(app, "I'm allergic to peanuts", "2026-04-01")
    await app.tidying.run()
    await approve_all(app)
    await learn(app, turn("I am allergic to peanuts.", "2026-05-01T12:00:00Z", conversation="later"))
    assert not await app.inbox.all_changes()
    assert [(m.id, len(m.evidence)) for m in await app.memories.page()] == [(kept, 3)]


async def test_what_was_merged_is_earlier_only_once_the_kept_memory_is(app, tmp_path):
    echo = turn("Noted: you are allergic to peanuts.", "2026-03-01T12:01:00Z", role="assistant", cwd=tmp_path)
    await teach(app, turn("I am allergic to peanuts.", cwd=tmp_path), echo)
    kept = await hold(app, "I'm allergic to peanuts", "2026-04-01")
    await app.tidying.run()
    await approve_all(app)

    async def recalled():
        await app.indexer.catch_up()
        return (await app.recall.answer("peanuts", EVERYTHING, 500)).text

    assert "I'm allergic to peanuts" in await recalled()
    assert "(earlier)" not in await recalled()
    await app.manual_edits.edit(kept, Origin.SCRIPT, text="Has outgrown the allergy to peanuts")
    assert "(earlier): I am allergic to peanuts" in await recalled()


async def test_a_proposal_is_withdrawn_when_either_memory_changes(app):
    older = await hold(app, "I drink rooibos")
    await hold(app, "Drinks rooibos", "2026-02-01")
    await app.tidying.run()
    await app.manual_edits.edit(older, Origin.SCRIPT, scope=PRIVATE)
    assert await app.inbox.jobs() == []


@pytest.mark.parametrize("decision", ["waiting", "approve", "reject"])
async def test_forgetting_leaves_nothing_of_a_tidy_up(app, decision):
    await hold(app, "I keep bees in Zanzibar")
    await hold(app, "Keeps bees in Zanzibar", "2026-02-01")
    await app.tidying.run()
    if decision != "waiting":
        await getattr(app.review, decision)(Selection(changes=await app.inbox.all_changes()), Origin.SCRIPT)
    await forget(app, "Keeps bees in Zanzibar")
    assert not files_with(app.home, "Zanzibar")
    assert await app.inbox.jobs() == []


async def test_forgetting_one_side_of_a_waiting_contradiction_spares_the_other(app):
    await teach(app, turn("Remember that my locker number is 17."))
    (older,) = await app.memories.page()
    await hold(app, newer := older.text.replace("17", "905"), "2026-05-01")
    assert len(await proposed(app)) == 1
    await forget(app, newer)
    assert await app.memories.page() == [older]
    assert await app.inbox.jobs() == []


async def test_forgetting_reaches_a_reminder(app):
    await hold(app, "Keeps bees in Zanzibar")
    await app.schedules.add(
        ScheduleTask.REMINDER, Timing.every(HOUR), "I keep bees in Zanzibar. Buy jars.", Origin.SCRIPT
    )
    await forget(app, "Keeps bees in Zanzibar")
    assert await texts(app, "schedules") == ["Buy jars."]
    assert not files_with(app.home, "Zanzibar")


async def test_it_runs_by_itself_only_when_due_and_the_queue_is_empty(app, monkeypatch):
    clock = Clock(monkeypatch)
    assert await app.tidying.step() is None
    await hold(app, "I use vim")
    await hold(app, "Uses vim")
    assert await app.tidying.step() > 5 * 3600
    clock.moment += 6 * HOUR + 10 * MINUTE
    await say(app, turn("Hello"))
    await app.queue.batch(0)
    await app.tidying.step()
    assert not await app.inbox.all_changes()
    await learn(app)
    await app.tidying.step()
    assert len(await app.inbox.all_changes()) == 1
    clock.moment += 7 * HOUR
    assert await app.tidying.step() is None


async def test_it_is_bounded_and_follows_standing_rules(app, monkeypatch):
    monkeypatch.setattr(service, "MOST_WAITING", 2)
    await app.rules.set(Rule(About.CHANGES, Action.APPROVE), Origin.SCRIPT)
    for tool in ("vim", "tmux", "fish"):
        await hold(app, f"I use {tool}")
        await hold(app, f"Uses {tool}", "2026-02-01")
    first, second = await app.tidying.run(), await app.tidying.run()
    assert [(len(run.changes), run.more) for run in (first, second)] == [(2, True), (1, False)]
    assert await current(app) == ["Uses fish", "Uses tmux", "Uses vim"]


async def test_links_are_names_and_days_that_memories_of_one_scope_share(app):
    sister = await hold(app, "Has a sister called Marta")
    await hold(app, "Marta's wedding is in Porto")
    await hold(app, "Owes Marta money", scope=PRIVATE)
    await hold(app, "Has a bike")
    trip, talk = (described(text, Masker()) for text in ("I fly to Oslo on 3 May 2031", "My talk is on 3 May 2031"))
    trip_id = await hold(app, trip.text, starts_on=trip.starts_on, ends_on=trip.ends_on)
    await hold(app, talk.text, starts_on=talk.starts_on, ends_on=talk.ends_on)
    await app.tidying.run()

    async def linked(memory_id):
        return [(x.shared, x.memory.text) for x in await links_of(app.database, await app.memories.get(memory_id))]

    assert await linked(sister) == [("Marta", "Marta's wedding is in Porto")]
    assert await linked(trip_id) == [("the same days", talk.text)]
    assert [name for name, _ in await linked_by_name(app.database)] == ["Marta"]


async def test_a_model_finds_more_is_checked_and_is_asked_once(app, server):
    await hold(app, "Has two grey cats", "2026-01-01")
    await hold(app, "Has three grey cats", "2026-01-02")
    await hold(app, "Deploys go through Heroku", "2026-01-03")
    await hold(app, "Deploys go through Render", "2026-01-04")
    await hold(app, "Cycles to the office", "2026-01-05")
    await hold(app, "Commutes to the office by bike", "2026-01-06")
    server.choose(app)
    server.script = [verdicts("same", "conflict", "same")]
    expected = [
        ("merge", "Commutes to the office by bike", "Cycles to the office"),
        ("replace", "Deploys go through Render", "Deploys go through Heroku"),
    ]
    assert sorted(await proposed(app)) == sorted(await proposed(app)) == expected
    assert len(server.requests) == 1


async def test_a_pair_that_the_model_passed_over_is_asked_about_again(app, server):
    for text in ("Cycles to the office", "Commutes to the office by bike", "Has two grey cats", "Has three grey cats"):
        await hold(app, text)
    server.choose(app)
    server.usual = verdicts("different")
    assert [(await app.tidying.run()).compared for _ in range(3)] == [1, 1, 0]
    assert ["office" in text for text in server.texts] == [True, True]
    assert "cats" not in server.texts[1]


async def test_entries_of_another_shape_are_left_out(app, server):
    for text in ("Cycles to the office", "Commutes to the office by bike"):
        await hold(app, text)
    server.choose(app)
    odd = [7, {"pair": True, "verdict": "same"}, {"pair": 0, "verdict": "same"}, {"pair": 1, "verdict": ["same"]}]
    server.script = [Said(json.dumps({"pairs": pairs})) for pairs in (odd, [*odd, {"pair": 1, "verdict": "same"}])]
    assert "did not answer in the JSON" in str((await app.tidying.run()).model_error)
    assert [kind for kind, *_ in await proposed(app)] == ["merge"]


async def test_another_computer_gets_only_what_a_rule_allows_and_nothing_private(app, server):
    for scope, thing in ((PERSONAL, "office"), (PRIVATE, "clinic")):
        await hold(app, f"Cycles to the {thing}", scope=scope)
        await hold(app, f"Commutes to the {thing} by bike", "2026-02-01", scope)
    server.choose(app, model=REMOTE_MODEL)
    server.usual = verdicts("different")
    assert (await app.tidying.run()).model_error is None
    assert not server.requests
    await app.set_rule(Rule(About.SENDING, Action.APPROVE, "codex"), Origin.SCRIPT)
    await app.tidying.run()
    (sent,) = server.texts
    assert "office" in sent
    assert "clinic" not in sent


@pytest.mark.parametrize(
    "reply", [Http(500), Said("They look alike."), Said('{"pairs": [{"pair": 9, "verdict": []}]}')]
)
async def test_a_failing_model_is_reported_and_the_rest_is_done(app, server, reply):
    for text in ("I use vim", "Uses vim", "Cycles to the office", "Commutes to the office by bike"):
        await hold(app, text)
    server.choose(app)
    server.script, server.usual = [reply], verdicts("different")
    assert await proposed(app) == [("merge", "Uses vim", "I use vim")]
    assert len(await app.problems.current()) == 1
    assert (await app.tidying.run()).compared == 1
    assert not await app.problems.current()


async def test_the_cap_and_a_bad_key_stop_its_calls(app, server):
    for text in ("Cycles to the office", "Commutes to the office by bike"):
        await hold(app, text)
    server.choose(app)
    app.settings.set(DAILY_TOKENS, 10)
    assert "daily cap" in (await app.tidying.run()).model_error.title
    assert (server.requests, await app.problems.current()) == ([], [])
    app.settings.set(DAILY_TOKENS, 0)
    server.usual = Http(401)
    assert all(["API key" in (await app.tidying.run()).model_error.title for _ in range(2)])
    assert (len(server.requests), len(await app.problems.current())) == (1, 1)


def test_the_command(cli):
    for text in ("I am a friend of Marta", "Is a friend of Marta"):
        cli.json("remember", text)
    (change,) = cli.json("tidy")["changes"]
    assert (change["kind"], change["replaces"]) == ("merge", ["I am a friend of Marta"])
    assert "Merges with" in cli.run("jobs").stdout
    assert [link["shared"] for link in cli.json("links")["links"]] == ["Marta"]
