import pytest

from afterword.backups.create import back_up
from afterword.domain.errors import NotFoundError
from afterword.domain.memories import Evidence, EvidenceKind
from afterword.domain.review import Origin, Selection
from afterword.domain.scope import EVERYTHING, PERSONAL, PRIVATE, Reach
from afterword.domain.time import now, to_iso
from afterword.learning import changes
from afterword.privacy.erasing.targets import Target
from afterword.store import archive
from afterword.store.decisions import past_decisions
from afterword.store.jobs import open_job, to_review
from tests.support.agents import repository
from tests.support.forgetting import ALLERGY, bring_back, files_with, forget, id_of, texts
from tests.support.recalling import archived, project, remembered, shown, use_model
from tests.support.talk import approve_all, learn, say, teach, turn

LATER = "2026-04-01T12:00:00Z"


async def test_a_paraphrase_elsewhere_is_listed_and_hidden_but_not_erased(app, tmp_path):
    await remembered(app, "Drives a red Volvo")
    said = ["My car is a Volvo. Fix the build.", ">Your Volvo is a fine car. The build is green."]
    shop = await project(app, "shop")
    await archived(app, *said, within=shop)
    (message,) = await archived(app, "I own a Volvo.", within=shop)
    await remembered(app, "Owns a Volvo", quote="I own a Volvo.", message=message)
    await use_model(app)
    await back_up(app.home, app.purge, tmp_path / "backup")
    preview = await app.purge.preview(Target((await id_of(app, "Drives a red Volvo"),)))
    assert preview.hidden == ("My car is a Volvo.", "Your Volvo is a fine car.")
    assert [memory.text for memory in preview.staying] == ["Owns a Volvo"]
    assert (await forget(app, "Drives a red Volvo")).hidden == preview.hidden
    for _ in range(2):
        assert await shown(app) == ["Fix the build.", "The build is green.", "I own a Volvo."]
        assert (await texts(app))[0] == said[0]
        await bring_back(app.home, tmp_path / "backup")


async def test_a_paraphrase_that_a_restore_took_away_is_hidden_when_it_is_read_again(app, tmp_path):
    await remembered(app, "The code name of the merger is Bluebird")
    await back_up(app.home, app.purge, tmp_path / "backup")
    said = turn(
        "Bluebird stands for the acquisition. Fix the build.", conversation="later", cwd=repository(tmp_path / "shop")
    )
    await learn(app, said)
    await use_model(app)
    assert await shown(app) == [said["content"]]
    assert (await forget(app, "The code name of the merger is Bluebird")).hidden == (
        "Bluebird stands for the acquisition.",
    )
    await bring_back(app.home, tmp_path / "backup")
    await learn(app, said)
    assert await shown(app) == ["Fix the build."]


async def test_it_takes_the_quote_and_the_echo_and_leaves_the_other_sentences(app):
    await teach(app, *ALLERGY)
    assert files_with(app.home, "hazel")

    await forget(app, "Allergic to hazelnuts")

    left = ["Suggest a dessert for Sunday.", "A lemon tart would suit."]
    assert await texts(app) == await texts(app, "passages") == left
    assert await texts(app, "memories") == await texts(app, "changes") == []
    assert "lemon tart" in (await app.recall.answer("lemon tart", EVERYTHING, 500)).text
    assert files_with(app.home, "hazel", "zelnut", "allerg") == []


async def test_the_preview_changes_nothing_and_tells_what_will_go(app):
    await teach(app, *ALLERGY)
    target = Target(memories=(await id_of(app, "Allergic to hazelnuts"),))

    preview = await app.purge.preview(target)

    assert preview.sentences == ("Personal: Allergic to hazelnuts.", "Noted, no hazelnuts.")
    assert preview.lines() == ["1 memory", "1 quote", "2 sentences that say or repeat it"]
    assert app.tombstones.is_empty()
    assert await app.purge.forget(target, Origin.WINDOW) == preview
    (decision, *_) = await past_decisions(app.database, 1)
    assert (decision.verb, decision.origin, decision.about) == ("forgot", Origin.WINDOW, "1 memory")


async def test_one_wrong_id_refuses_the_whole_request(app):
    await teach(app, *ALLERGY)
    with pytest.raises(NotFoundError, match="m000"):
        await forget(app, memories=(await id_of(app, "Allergic to hazelnuts"), "m000"))
    assert await app.memories.count() == 1


async def test_earlier_versions_go_with_it(app):
    await teach(app, turn("Personal (home): Lives in Uppsala."), turn("Personal (home): Lives in Trieste.", LATER))
    await app.manual_edits.edit(await id_of(app, "Lives in Trieste"), Origin.SCRIPT, text="Lives near Miramare")

    gone = await forget(app, "Lives near Miramare")

    assert gone.lines()[:2] == ["1 memory", "2 earlier versions"]
    assert files_with(app.home, "uppsala", "triest", "miramar") == []


async def test_forgetting_an_earlier_version_leaves_its_successor(app):
    await teach(app, turn("Personal (tea): Likes green tea."), turn("Personal (tea): Does not like green tea.", LATER))
    await forget(app, "Likes green tea")
    (memory,) = await app.memories.page(history=True)
    assert memory.evidence[0].quote == "Personal (tea): Does not like green tea."
    assert await texts(app) == [memory.evidence[0].quote]


async def test_the_words_in_which_it_was_proposed_go_too(app):
    await learn(app, turn("Personal: Takes sertraline daily."))
    (change,) = await app.inbox.all_changes()
    await app.review.amend(change, text="Has a prescription")
    await approve_all(app)
    await forget(app, "Has a prescription")
    assert files_with(app.home, "sertralin", "prescript") == []


async def test_repeats_go_from_undecided_and_unbatched_messages_and_their_jobs_settle(app):
    await teach(app, *ALLERGY)
    await learn(app, turn("Private: Has a hazelnut allergy, sadly. Book a table.", LATER, conversation="waiting"))
    await say(app, turn("Since you are ALLERGIC to hazelnuts, skip it. Fine?", role="assistant", conversation="new"))

    gone = await forget(app, "Allergic to hazelnuts")

    assert gone.changes == 1
    assert await texts(app, "jobs", "state") == ["done", "done"]
    assert "Book a table." in await texts(app, "passages")
    assert (await texts(app))[-1] == "Fine?"
    assert files_with(app.home, "hazel") == []


async def test_a_rejected_proposal_that_repeats_it_loses_its_words_but_stays_rejected(app):
    await teach(app, *ALLERGY)
    await learn(app, turn("Personal: Badly allergic to hazelnuts.", conversation="other"))
    await app.review.reject(Selection(changes=await app.inbox.all_changes()), Origin.SCRIPT)

    await forget(app, "Allergic to hazelnuts")
    assert files_with(app.home, "hazel") == []

    await learn(app, turn("Personal: Badly allergic to hazelnuts.", to_iso(now() + 1000), conversation="third"))
    assert not await app.inbox.all_changes()


async def test_approving_an_agents_request_forgets_and_ends_its_job(app):
    await teach(app, *ALLERGY)
    (memory,) = await app.memories.page()
    async with app.database.transaction() as tx:
        job_id = await open_job(tx, await tx.insert("conversations", {"source": "a", "external_id": "x"}), now())
        await changes.submit_forget(tx, job_id, memory, Evidence(EvidenceKind.AGENT, memory.text, now(), "a"))
        await to_review(tx, job_id)

    await app.review.approve(Selection(changes=tuple(await app.inbox.requests_to_forget())), Origin.SCRIPT)

    assert await texts(app, "jobs", "state") == ["done", "done"]
    assert files_with(app.home, "hazel") == []


async def test_it_leaves_another_memory_but_not_its_sentence_in_that_quote(app):
    await teach(app, *ALLERGY)
    other = await app.manual_edits.remember("Bakes on Sundays", PERSONAL, Origin.SCRIPT)
    async with app.database.transaction() as tx:
        for quote in ("I bake on Sundays. I'm allergic to hazelnuts.", "I bake, though allergic to hazelnuts."):
            await tx.insert("evidence", {"memory_id": other, "kind": "said", "quote": quote, "source": ""})

    await forget(app, "Allergic to hazelnuts")

    assert await texts(app, "evidence", "quote") == ["Bakes on Sundays", "I bake on Sundays.", "[forgotten]"]


async def test_the_same_memory_in_another_scope_or_other_words_goes_and_a_wider_one_stays(app):
    await teach(app, *ALLERGY, turn("Personal: Allergic to hazelnuts and kiwi.", conversation="wider"))
    await app.manual_edits.remember("Has a hazelnut allergy", PRIVATE, Origin.SCRIPT)

    gone = await forget(app, "Allergic to hazelnuts")

    assert [memory.text for memory in gone.memories] == ["Allergic to hazelnuts", "Has a hazelnut allergy"]
    assert list(gone.staying) == await app.memories.page()
    assert (await texts(app))[-1] == "Personal: Allergic to hazelnuts and kiwi."


async def test_another_projects_equal_convention_is_its_own(app, tmp_path):
    await teach(app, *(turn("Project: Use pnpm here.", conversation=n, cwd=tmp_path / n) for n in ("shop", "blog")))
    (going,) = [memory for memory in await app.memories.page() if memory.scope.label == "shop"]

    await forget(app, memories=(going.id,))

    (memory,) = await app.memories.page()
    assert (memory.scope.label, memory.evidence[0].quote) == ("blog", "Project: Use pnpm here.")
    assert await texts(app) == ["Project: Use pnpm here."]


@pytest.mark.parametrize(
    ("claim", "repeat", "unrelated"),
    [
        ("Is vegan", "As you're vegan, I chose tofu.", "Find a vegan restaurant for the team."),
        ("Lives in Berlin", "You live in Berlin, so take the train.", "My sister lives in Berlin."),
        ("Uses vim", "I use vim all day.", "Does the plugin that we use for linting also support old vim builds?"),
        ("Daughter Mia starts school in May", "Mia, your daughter, starts school in May.", "Leo starts school in May."),
        ("Works at Café Zoë", "You work at cafe ZOE!", "The café works well."),
        ("我对花生过敏", "记住了，你对花生过敏。", "花生酱在哪里？"),
    ],
)
async def test_a_short_claim_takes_its_repeats_and_no_unrelated_text(app, claim, repeat, unrelated):
    await teach(app, turn(f"Personal: {claim}."), turn(f"{repeat}\n{unrelated}", conversation="other"))
    await forget(app, claim)
    assert await texts(app) == await texts(app, "passages") == [unrelated]
    assert app.tombstones.scrub(f"{repeat}\n{unrelated}", 0) == unrelated


async def test_a_reply_about_the_rest_of_the_message_stays(app):
    await teach(
        app,
        turn("Personal: Allergic to hazelnuts. Personal: Allergic to cats."),
        turn("I will leave out hazelnuts. Your cat allergy is noted.", role="assistant"),
    )
    await forget(app, "Allergic to hazelnuts")
    assert await texts(app) == ["Personal: Allergic to cats.", "Your cat allergy is noted."]


async def test_what_a_private_memory_hid_from_agents_does_not_surface(app, tmp_path):
    said = ["Private: Sees a therapist in Oslo on Tuesday evenings.", "Go on.", "Tuesday evenings mean Oslo, then."]
    await teach(app, *(turn(line, cwd=tmp_path) for line in said))
    gone = await forget(app, "Sees a therapist in Oslo on Tuesday evenings")
    assert await texts(app) == said[1:]
    assert gone.hidden == (said[2],)
    assert "Oslo" not in (await app.recall.answer("Oslo evenings", Reach(every_project=True), 500)).text


@pytest.mark.parametrize(
    "other_sense",
    [
        "The shop went live in Oslo at noon.",
        "We go live in Oslo today.",
        "It is live in Oslo.",
        "Fans live in Oslo.",
        "The Oslo shop lives on.",
    ],
)
async def test_the_same_words_in_another_sense_are_hidden_and_listed_but_never_erased(app, other_sense):
    await teach(app, turn("Personal: Lives in Oslo."), turn(other_sense, conversation="other"))
    gone = await forget(app, "Lives in Oslo")
    assert (await texts(app), gone.hidden) == ([other_sense], (other_sense,))
    assert app.tombstones.scrub(f"{other_sense} You still live in Oslo.", 0) == other_sense


async def test_titles_cached_documents_and_very_long_sentences_lose_it(app):
    await teach(app, *ALLERGY, turn(f"Keep this. Allergic to hazelnuts {'and so forth ' * 400}xylophone. And this."))
    async with app.database.transaction() as tx:
        await tx.run("UPDATE conversations SET title = 'Hazelnut allergy'")
        text = "Allergic to hazelnuts.\nPlays the oboe."
        await archive.put_document(
            tx, "page", origin="account", title="Health", text=text, scope=PERSONAL, said_at=None
        )

    await forget(app, "Allergic to hazelnuts")

    assert {"Plays the oboe.", "Keep this.", "And this."} <= set(await texts(app, "passages"))
    assert files_with(app.home, "hazel", "xylophon", "so forth") == []


async def test_it_stays_out_of_imports_from_any_source(app):
    await teach(app, *ALLERGY)
    await forget(app, "Allergic to hazelnuts")

    await teach(app, *ALLERGY)
    await teach(app, *(line | {"conversation": "copy", "timestamp": LATER} for line in ALLERGY))
    await teach(app, turn("By the way, my hazelnut allergy is bad. Hello.", None, conversation="undated"))

    assert await app.memories.count() == 0
    assert (await texts(app))[-1] == "Hello."
    assert files_with(app.home, "hazel") == []


async def test_the_person_can_say_it_again_or_remember_it(app):
    await teach(app, *ALLERGY)
    await forget(app, "Allergic to hazelnuts")
    await teach(app, turn("Personal: Allergic to hazelnuts.", to_iso(now() + 1)))
    assert await texts(app, "memories") == ["Allergic to hazelnuts"]

    await forget(app, "Allergic to hazelnuts")
    await app.manual_edits.remember("Allergic to hazelnuts", PERSONAL, Origin.SCRIPT)
    assert await texts(app, "memories") == ["Allergic to hazelnuts"]


async def test_words_dated_by_a_clock_that_is_ahead_stay_out(app):
    ahead = turn("Personal: Allergic to hazelnuts.", "2999-01-01T00:00:00Z")
    await teach(app, ahead)
    await forget(app, "Allergic to hazelnuts")
    await teach(app, ahead | {"conversation": "copy"})
    assert files_with(app.home, "hazel") == []


async def test_an_old_wording_leaves_the_memory_that_was_edited_from_it(app):
    await teach(app, turn("Personal (home, lives in uppsala): Lives in Uppsala."))
    await app.manual_edits.edit(await id_of(app, "Lives in Uppsala"), Origin.SCRIPT, text="Lives in Sweden")
    await forget(app, "Lives in Uppsala")
    assert await texts(app, "memories") == ["Lives in Sweden"]
    assert files_with(app.home, "uppsala") == []


async def test_a_long_reply_loses_its_echo_and_keeps_its_advice_on_the_topic(app):
    advice = "Pack light. Take the train. Go early. Namsan has the best view of Seoul."
    reply = turn(f"Seoul is wonderful! {advice} Enjoy your Seoul holiday.", role="assistant")
    await teach(app, turn("Personal: Plans a trip to Seoul."), reply)
    await forget(app, "Plans a trip to Seoul")
    assert await texts(app) == [advice]
