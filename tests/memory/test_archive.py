from afterword.domain.scope import Reach
from afterword.store import archive
from tests.support.recalling import archived, found, project, remembered


async def passages(app):
    return await app.database.column("SELECT text FROM passages ORDER BY message_id, id")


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
