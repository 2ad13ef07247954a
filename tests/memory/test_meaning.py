"""Search with the real model."""

import asyncio
import shutil
import sqlite3
import sys
from contextlib import closing

from afterword.app import open_app
from afterword.domain.scope import EVERYTHING, PRIVATE, Reach
from afterword.recall.service import Recall
from afterword.system.channel_server import serving
from afterword.system.options import EMBEDDING_MODEL
from tests.support.recalling import archived, found, project, remembered, use_model
from tests.support.talk import eventually

PUPPY = "We adopted a beagle puppy."
DOG = "do I have a dog?"


async def test_meaning_finds_other_words_within_reach_once_indexed(app):
    garden, shop = await project(app, "garden"), await project(app, "shop")
    await use_model(app)
    await archived(app, PUPPY, within=garden)
    await archived(app, "The invoice is overdue.", within=garden)
    await archived(app, *(f"I have a pet hound, number {number}." for number in range(300)), within=shop)
    await remembered(app, "Owns a labrador.", scope=PRIVATE)
    agent = Reach.working_in(garden)
    assert (await found(app, DOG, agent), await found(app, "beagle", agent)) == ([], [PUPPY])
    assert "303 texts still to index" in (await app.indexer.state()).summary
    await app.indexer.catch_up()
    assert "still to index" not in (await app.indexer.state()).summary
    assert await found(app, DOG, agent) == [PUPPY]
    assert await found(app, "quantum chromodynamics", agent) == []


async def test_pasted_paths_are_found_by_their_words_and_leave_the_meaning_of_the_rest(app):
    path, mixed = "src/billing/stripe_hooks.py:41", "We adopted a beagle puppy, see ~/photos/2026/IMG_0412.jpg"
    await use_model(app)
    await archived(app, path)
    await archived(app, mixed)
    await app.indexer.catch_up()
    assert (await found(app, "stripe_hooks.py"), await found(app, DOG), await found(app, "hm")) == ([path], [mixed], [])


async def test_the_middle_of_a_long_prompt_in_a_project_is_left_to_keywords(app):
    shop, log = (
        await project(app, "shop"),
        "The worker has restarted after the upstream server closed its connection. " * 4,
    )
    await use_model(app)
    await archived(app, f"The boiler needs a service. {log}{PUPPY} {log}The invoice is overdue.", within=shop)
    await app.indexer.catch_up()

    async def likeness(query):
        (candidate,) = (await app.recall.findings(query, Reach.working_in(shop), 1000)).candidates
        return max(candidate.likeness.pieces)

    assert await likeness("The boiler needs a service.") > 0.9
    assert await likeness("The invoice is overdue.") > 0.9
    assert await likeness(PUPPY) < 0.3
    assert PUPPY in (await found(app, "beagle", Reach.working_in(shop)))[0]


async def test_a_prompt_of_several_passages_has_vectors_at_its_two_ends_only(app):
    shop, log = await project(app, "shop"), "The worker has restarted after the server closed its connection. " * 80
    await use_model(app)
    await archived(app, f"The boiler needs a service. {log}The invoice is overdue.", within=shop)
    await app.indexer.catch_up()
    stored = await app.database.column("SELECT lengths FROM vectors ORDER BY item")
    assert [(lengths[0] > 1, lengths[-1] > 1) for lengths in stored] == [(True, False), (False, False), (False, True)]


async def test_the_copy_in_memory_notices_deletions_and_restores(app):
    await archived(app, "The invoice is overdue.")
    await use_model(app)
    with closing(sqlite3.connect(app.home.database)) as live, closing(sqlite3.connect(":memory:")) as backup:
        live.backup(backup)
        await archived(app, "The boiler needs a service.")
        await app.indexer.catch_up()
        assert (await found(app, "heating repair"))[0] == "The boiler needs a service."
        backup.backup(live)
    await remembered(app, PUPPY)  # its vector takes the number that the boiler's had
    await app.indexer.catch_up()
    assert (await found(app, "boiler"), await found(app, DOG)) == ([], [PUPPY])
    async with app.database.transaction() as tx:
        await tx.run("DELETE FROM memories")
        await tx.run("DELETE FROM conversations")
    assert await app.database.value("SELECT count(*) FROM vectors") == 0
    assert await found(app, DOG) == []


async def test_a_text_edited_while_it_is_embedded_gets_the_vector_of_its_new_words(app, monkeypatch):
    await use_model(app)
    memory = await remembered(app, "The invoice is overdue.")
    embed = app.embedder.embed

    async def edit_meanwhile(files, texts):
        async with app.database.transaction() as tx:
            await tx.update("memories", memory, {"text": PUPPY})
        return await embed(files, texts)

    monkeypatch.setattr(app.embedder, "embed", edit_meanwhile)
    await app.indexer.catch_up()
    assert (await found(app, DOG), await found(app, "unpaid bill")) == ([PUPPY], [])


async def test_another_model_embeds_everything_again(app, tmp_path):
    await archived(app, PUPPY)
    await use_model(app)
    files = app.embedder.files()
    shutil.copy(files.tokenizer, tmp_path)
    shutil.copy(files.weights, tmp_path / "model.onnx")
    app.settings.set(EMBEDDING_MODEL, str(tmp_path))
    assert "1 text still to index" in (await app.indexer.state()).summary
    assert (await found(app, DOG), await found(app, "beagle")) == ([], [PUPPY])
    assert await app.indexer.step() is None
    assert await found(app, DOG) == [PUPPY]


async def test_other_processes_use_the_running_apps_model(app):
    garden = await project(app, "garden")
    await use_model(app)
    await archived(app, PUPPY, within=garden)
    async with serving(app.home, app.embedder.handlers()), open_app(app.home) as command:
        await command.indexer.catch_up()
        reply = await command.recall.answer(DOG, Reach.working_in(garden), 100)
        assert [item.text for item in reply.items] == await found(command, DOG) == [PUPPY]
        assert reply == await app.recall.answer(DOG, EVERYTHING, 100)
        assert not (await command.recall.answer(DOG, Reach(), 100)).items
        assert app.embedder.is_warm
        assert not command.embedder.is_warm
        assert not (await Recall(app.database).answer(DOG, EVERYTHING, 100)).items


async def test_a_command_goes_by_keyword_while_the_app_hangs(app, monkeypatch):
    monkeypatch.setattr("afterword.system.channel.PING_SECONDS", 0.05)
    await archived(app, PUPPY)
    await use_model(app)
    async with serving(app.home, {"ping": lambda _: asyncio.Event().wait()}), open_app(app.home) as command:
        assert (await found(command, DOG), await found(command, "beagle")) == ([], [PUPPY])


async def test_a_hook_waits_neither_for_a_cold_model_nor_for_indexing(app, monkeypatch):
    monkeypatch.setattr("afterword.recall.embedding.HOOK_SECONDS", 60)
    await remembered(app, PUPPY)
    await use_model(app)
    async with open_app(app.home) as tray:
        tray.embedder.handlers()
        assert not (await tray.recall.relevant("which food suits my dog?", Reach(), 500)).items
        await eventually(lambda: tray.embedder.is_warm)
        texts = [f"Sentence {n}. " * 9 for n in range(5000)]
        bulk = asyncio.create_task(tray.embedder.embed(tray.embedder.files(), texts))
        await asyncio.sleep(0.05)
        assert (await tray.recall.relevant("what should I feed a young dog?", Reach(), 500)).items
        assert not bulk.done()
        bulk.cancel()


async def test_indexing_and_searching_leave_numpy_to_the_child(app):
    await use_model(app)
    await archived(app, PUPPY)
    script = f"""
import asyncio, sys
from afterword.app import open_app
from afterword.domain.scope import EVERYTHING
async def main():
    async with open_app() as app:
        await app.indexer.catch_up()
        assert (await app.recall.answer({DOG!r}, EVERYTHING, 100)).items
asyncio.run(main())
assert not {{"numpy", "onnxruntime", "huggingface_hub"}} & set(sys.modules)
"""
    process = await asyncio.create_subprocess_exec(sys.executable, "-c", script)
    assert await process.wait() == 0


async def test_a_question_that_nothing_is_close_to_gets_a_few_guesses(app):
    for number in range(12):
        await archived(app, f"The package with {number} tulip bulbs arrived.")
        await archived(app, f"Our beagle buried {number} bones.")
    await use_model(app)
    assert len(await found(app, "which compiler flags does the package need?")) <= 3
    assert len(await found(app, DOG)) == 12
