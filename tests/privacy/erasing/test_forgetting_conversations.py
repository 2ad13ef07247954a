import random

import pytest

from afterword.domain.errors import LearningError, NotFoundError
from afterword.domain.review import Origin, Selection
from afterword.domain.scope import Scope
from afterword.domain.time import now, to_iso
from afterword.system.options import KEEP_CONVERSATIONS
from tests.support.forgetting import ALLERGY, files_with, forget, texts
from tests.support.talk import learn, say, teach, turn
from tests.support.transcripts import ClaudeCodeSession

LATER = "2026-04-01T12:00:00Z"


async def test_a_conversation_takes_its_messages_and_the_memories_that_rest_on_it_alone(app):
    await teach(
        app,
        *ALLERGY,
        turn("Personal: Plays the oboe.", LATER),
        turn("Personal: Plays the oboe.", conversation="other"),
        turn("Your hazelnut allergy rules that out. Next?", role="assistant", conversation="other"),
    )

    gone = await forget(app, conversation="talk")

    assert (gone.conversations, gone.messages, len(gone.memories)) == (1, 3, 1)
    (memory,) = await app.memories.page()
    assert [quote.conversation for quote in memory.evidence] == ["other"]
    assert to_iso(memory.said_at) == "2026-03-01T12:00:00+00:00"
    assert await texts(app) == ["Personal: Plays the oboe.", "Next?"]
    assert files_with(app.home, "hazel", "lemon", "dessert") == []


async def test_what_it_had_replaced_is_current_again(app):
    await teach(app, turn("Personal (home): Lives in Uppsala.", conversation="old"))
    await teach(app, turn("Personal (home): Lives in Trieste.", LATER))
    await forget(app, conversation="talk")
    assert [memory.text for memory in await app.memories.page()] == ["Lives in Uppsala"]


async def test_it_stays_out_of_imports_and_can_go_on_afterwards(app):
    await teach(app, *ALLERGY)
    await forget(app, conversation="talk")

    assert (await say(app, *ALLERGY, turn("Not captured before."))).new_messages == 0
    assert (await say(app, *(line | {"conversation": "copy"} for line in ALLERGY))).new_messages == 0
    await say(app, turn("A new start.", to_iso(now() + 1)))
    assert await texts(app) == ["A new start."]


async def test_waiting_and_failed_work_goes_with_it_and_shared_proposals_stay(app):
    await learn(app, *ALLERGY, turn("Personal: Plays the oboe."), turn("Personal: Plays the oboe.", conversation="b"))
    app.curator.error = LearningError("It broke.", temporary=False)
    await learn(app, turn("One more marmalade.", LATER))
    assert await app.problems.current()

    await forget(app, conversation="talk")

    assert await texts(app, "changes") == ["Plays the oboe"]
    assert await texts(app, "jobs", "state") == ["review"]
    assert await app.problems.current() == []
    assert files_with(app.home, "hazel", "marmalad") == []


async def test_a_project_takes_what_is_its_own_and_no_other_projects_words(app, tmp_path):
    shop, blog = tmp_path / "shop", tmp_path / "blog"
    await teach(
        app,
        turn("Project: Use pnpm. Personal: Plays the oboe. The till is slow.", cwd=shop),
        turn("Should we use pnpm?", LATER, cwd=blog),
    )
    project = await app.projects.find(shop)
    await app.manual_edits.remember("Releases go out on Thursdays", Scope.of(project), Origin.SCRIPT)

    await forget(app, project=project.folder)

    assert await texts(app, "memories") == []
    assert await texts(app) == await texts(app, "passages") == ["Should we use pnpm?"]
    assert files_with(app.home, "oboe", "thursday", "the till") == []


async def test_a_source_takes_its_attachments_and_stays_gone_after_a_full_rescan(app, user_home):
    picture = b"\x89PNG\r\n\x1a\n a zebra"
    ClaudeCodeSession(user_home).user("Personal: Keeps bees.", image=picture)
    await app.capture.switch("claude-code", True, Origin.SCRIPT)
    await app.capture.scan()
    await teach(app, *ALLERGY)
    assert files_with(app.home, "zebra")

    gone = await forget(app, source="claude-code")
    async with app.database.transaction() as tx:
        await tx.run("DELETE FROM cursors")
    report = await app.capture.scan()

    assert (len(gone.attachments), report.messages, report.new_messages) == (1, 1, 0)
    assert await texts(app, "memories") == ["Allergic to hazelnuts"]
    assert files_with(app.home, "zebra", "keeps bees") == []


@pytest.mark.parametrize("target", [{"conversation": "nope"}, {"source": "nope"}, {"source": ""}, {"project": "/nope"}])
async def test_a_name_that_stands_for_nothing_is_refused(app, target):
    await teach(app, *ALLERGY)
    with pytest.raises(NotFoundError):
        await forget(app, **target)


async def test_no_stale_copy_of_a_row_stays_in_the_unused_part_of_a_page(app):
    chance = random.Random(1)
    names = [chance.choice(["zq", "kept"]) for _ in range(1500)]
    await say(
        app,
        *(turn(f"{name}marker {n} {'x' * chance.randint(20, 600)}", conversation=name) for n, name in enumerate(names)),
    )
    async with app.database.transaction() as tx:  # rows that grow make SQLite move their neighbours about
        await tx.run_many(
            "UPDATE messages SET speaker = 'somebody with a name' WHERE id = ?",
            [(n,) for n in chance.sample(range(1500), 1500)],
        )
    await forget(app, conversation="zq")
    assert files_with(app.home, "zqmarker") == []


async def test_switching_off_the_archive_erases_all_but_approved_quotes_and_undecided_messages(app):
    await teach(app, *ALLERGY)
    await learn(app, turn("Personal: Owns a theremin.", conversation="rejected"))
    await app.review.reject(Selection(changes=await app.inbox.all_changes()), Origin.SCRIPT)
    await learn(app, turn("Personal: Plays the oboe.", conversation="waiting"))
    assert await app.purge.count_archived() == 3

    await app.purge.switch_off_archive(Origin.SCRIPT)

    assert app.settings.get(KEEP_CONVERSATIONS) is False
    assert await app.purge.count_archived() == 0
    assert await texts(app) == ["Personal: Plays the oboe."]
    assert await texts(app, "evidence", "quote") == ["Personal: Allergic to hazelnuts.", "Personal: Plays the oboe."]
    assert (await say(app, *ALLERGY)).new_messages == 0
    assert files_with(app.home, "lemon", "dessert", "theremin") == []
