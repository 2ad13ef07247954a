from afterword.domain.scope import PRIVATE, Reach
from afterword.memory import archive
from tests.support.recalling import archived, found, project, proposed, remembered

SECRET = "I have epilepsy."
ECHO = ">I see that you have epilepsy. The build passes."


async def passages(app):
    return await app.database.column("SELECT text FROM passages ORDER BY message_id, id")


async def job_of(tx, message_id):
    return await tx.value("SELECT job_id FROM messages WHERE id = ?", (message_id,))


async def test_a_late_echo_stays_out_for_as_long_as_its_proposal_is_not_approved(app):
    (said,) = await archived(app, SECRET, conversation="one")
    async with app.database.transaction() as tx:
        change = await proposed(tx, SECRET, message=said)
        await archive.withdraw_job(tx, await job_of(tx, said))
    await archived(app, ECHO, conversation="one")
    assert await passages(app) == ["The build passes."]

    memory = await remembered(app, SECRET)
    async with app.database.transaction() as tx:
        await tx.update("changes", change, {"state": "approved", "memory_id": memory})
        await archive.archive_job(tx, await job_of(tx, said))
    assert await passages(app) == [SECRET, ECHO[1:]]

    async with app.database.transaction() as tx:
        await tx.update("changes", change, {"state": "waiting", "memory_id": None})
        await archive.withdraw_job(tx, await job_of(tx, said))
    assert await passages(app) == ["The build passes."]


async def test_a_rejection_takes_the_echo_out_of_the_next_job_and_leaves_the_rest_as_it_is(app):
    (said,) = await archived(app, SECRET, conversation="one")
    await archived(app, ECHO, "Ship it.", conversation="one")
    untouched = await app.database.value("SELECT id FROM passages WHERE text = 'Ship it.'")
    async with app.database.transaction() as tx:
        await proposed(tx, SECRET, state="rejected", message=said)
        await archive.rebuild_around(tx, [said])
    assert await passages(app) == ["The build passes.", "Ship it."]
    assert await app.database.value("SELECT id FROM passages WHERE text = 'Ship it.'") == untouched


async def test_an_echo_of_a_private_memorys_quote_is_private(app):
    garden, quote = await project(app, "garden"), "I have surgery next Friday."
    said, _ = await archived(app, quote, ">Good luck with the surgery next Friday! The build passes.", within=garden)
    await remembered(app, "Has surgery on 6 March 2026.", scope=PRIVATE, quote=quote, message=said)
    async with app.database.transaction() as tx:
        await archive.rebuild_around(tx, [said])
    assert await found(app, "surgery build", Reach.working_in(garden)) == ["The build passes."]


async def test_a_long_message_is_cut_between_sentences_and_loses_nothing(app):
    text = " ".join(f"This is sentence {number}." for number in range(300))
    await archived(app, text, "x" * 4500)
    *cut, _, _, tail = stored = await passages(app)
    assert max(map(len, stored)) <= archive.PASSAGE_LENGTH
    assert " ".join(cut) == text
    assert all(passage.endswith(".") for passage in cut)
    assert tail == "x" * 500


async def test_deleted_and_edited_rows_leave_no_word_in_any_index(app):
    await archived(app, "Quokkas 花生 C++.", ">Wombats too.")
    memory = await remembered(app, "Likes numbats.", topic="Pets")
    async with app.database.transaction() as tx:
        await tx.update("memories", memory, {"text": "Likes bilbies.", "scope": "private"})
    assert (await found(app, "numbats"), await found(app, "bilbies")) == ([], ["Likes bilbies."])
    async with app.database.transaction() as tx:
        await tx.run("DELETE FROM conversations")
        await tx.run("DELETE FROM memories")
        for index in ("memory_words", "passage_words", "assistant_words"):
            await tx.run(f"INSERT INTO {index} ({index}) VALUES ('optimize')")
            await tx.run(f"CREATE VIRTUAL TABLE temp.in_{index} USING fts5vocab (main, {index}, row)")
            assert await tx.column(f"SELECT term FROM temp.in_{index}") == []
        assert await tx.column("SELECT DISTINCT size FROM index_sizes") == [0]
        assert await tx.column("SELECT item FROM unembedded") == []


async def test_passages_follow_their_project_when_it_is_merged(app):
    old, new = await project(app, "old"), await project(app, "new")
    await archived(app, "Water the ferns.", within=old)
    await remembered(app, "Elsewhere.")
    async with app.database.transaction() as tx:
        await tx.run("UPDATE passages SET project_id = ?", (new.id,))
    assert await found(app, "ferns", Reach.working_in(old)) == []
    assert await found(app, "ferns", Reach.working_in(new)) == ["Water the ferns."]
