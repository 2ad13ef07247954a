"""Life facts: nothing is served before it has been read for them, and an approval shows no more than it covers."""

import pytest

from afterword.domain.scope import PERSONAL, Reach, Scope
from afterword.memory.encoder import Encoder
from tests.support.encoder import SameProcess
from tests.support.recalling import archived, found, project, remembered, shown
from tests.support.talk import learn, turn

FACT = "I have epilepsy."


async def screened(app, *texts, within):
    ids = await archived(app, *texts, within=within)
    async with app.database.transaction() as tx:
        await tx.run("INSERT INTO unscreened (job_id) SELECT id FROM jobs")
    await app.screening.catch_up()
    return ids


async def test_without_the_model_agents_get_no_conversation_and_the_person_is_told(app, tmp_path):
    working, app.screening.encoder = app.encoder, Encoder(SameProcess(), tmp_path / "missing")
    await learn(app, turn("My biopsy is on Thursday. Fix the footer.", cwd=tmp_path))
    assert await shown(app) == []
    assert await found(app, "footer") == ["My biopsy is on Thursday. Fix the footer."]
    assert ["life facts" in problem.title for problem in await app.problems.current()] == [True]

    app.screening.encoder = working
    await learn(app)
    assert await shown(app) == ["Fix the footer."]
    assert not await app.problems.current()


async def test_a_reply_that_takes_a_life_fact_up_in_other_words_is_hidden(app, tmp_path):
    reply = turn("A separation is a lot to carry. The loop skipped the last item.", role="assistant", cwd=tmp_path)
    await learn(app, turn("My wife left me on Sunday. Fix the cart.", cwd=tmp_path), reply)
    assert sorted(await shown(app)) == ["Fix the cart.", "The loop skipped the last item."]


async def test_an_approved_life_fact_is_shown_only_where_its_memory_is(app):
    shop, garden = await project(app, "shop"), await project(app, "garden")
    (message,) = await screened(app, f"{FACT} Fix the footer.", within=shop)
    await remembered(app, FACT, scope=Scope.of(garden), message=message)
    assert await found(app, "footer", Reach.working_in(shop)) == ["Fix the footer."]
    await remembered(app, FACT, scope=PERSONAL, message=message)
    assert await found(app, "footer", Reach.working_in(shop)) == [f"{FACT} Fix the footer."]
    assert await found(app, "footer", Reach(personal=False, project_ids=frozenset({shop.id}))) == ["Fix the footer."]


@pytest.mark.parametrize("memory", ["I want short answers.", "Short answers, since I have a condition."])
async def test_approving_the_work_in_a_sentence_does_not_show_its_life_fact(app, memory):
    said = "I want short answers since I have epilepsy."
    (message,) = await screened(app, said, within=await project(app, "shop"))
    await remembered(app, memory, quote=said, message=message)
    assert await shown(app) == []


FOLLOW_UPS = "Hope the treatment went well. Be gentle with yourself today."


def replied(text, day, tmp_path):
    return turn(text, f"2026-03-0{day}T12:00:00Z", role="assistant", cwd=tmp_path)


async def test_follow_ups_in_a_later_job_are_hidden_until_the_life_fact_is_approved(app, tmp_path):
    later = "Good luck with the job hunt. Fix `cart.py` next. Sort the table by date."
    await learn(app, turn("I got laid off this morning. Fix the cart.", cwd=tmp_path))
    await learn(app, replied(later, 2, tmp_path))
    assert sorted(await shown(app)) == ["Fix `cart.py` next. Sort the table by date.", "Fix the cart."]

    message = await app.database.value("SELECT min(id) FROM messages")
    await remembered(app, "I got laid off this morning.", message=message)
    assert later in await shown(app)


@pytest.mark.parametrize("said", ["<private>I start chemo.</private>", "I start chemo. Don't remember that.", "Go on."])
async def test_follow_ups_of_words_that_were_kept_out_are_hidden(app, tmp_path, said):
    await learn(app, turn(said, cwd=tmp_path), turn("Fix the cart.", "2026-03-01T13:00:00Z", cwd=tmp_path))
    await learn(app, replied(f"{FOLLOW_UPS} The loop skipped the last item.", 2, tmp_path))
    served = " ".join(await shown(app))
    assert "skipped the last" in served
    assert ("treatment" in served) == (said == "Go on.")


async def test_a_follow_up_that_was_screened_before_its_life_fact_is_hidden(app, tmp_path, monkeypatch):
    monkeypatch.setattr("afterword.learning.screening._JOBS_PER_ROUND", 1)
    working, app.screening.encoder = app.encoder, Encoder(SameProcess(), tmp_path / "missing")
    await learn(app, turn("I start chemo on Monday. Fix the cart.", cwd=tmp_path))
    await learn(app, replied(FOLLOW_UPS, 2, tmp_path))
    app.screening.encoder = working
    await learn(app)
    assert await shown(app) == ["Fix the cart."]


async def test_after_a_life_fact_an_answer_about_the_work_is_served(app, tmp_path):
    asked = turn("I start chemo on Monday. Run the linter on `treatment.py`.", cwd=tmp_path)
    await learn(app, asked, replied("The barge linter ran cleanly. Hope the treatment goes well.", 2, tmp_path))
    assert "The barge linter ran cleanly." in await shown(app)


async def test_after_a_life_fact_small_talk_and_plain_answers_are_served(app, tmp_path):
    talk = ["I start chemo on Monday.", "Noted.", "What about the invoice page?", "Totals now include tax."]
    talk += ["That looks wrong.", "You're right, sorry. Hope the treatment goes well."]
    roles = ["user", "assistant"] * 3
    await learn(app, *(turn(text, role=role, cwd=tmp_path) for text, role in zip(talk, roles, strict=True)))
    assert {"Totals now include tax.", "You're right, sorry."} <= set(await shown(app))
