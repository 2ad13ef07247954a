"""Who finds an attachment, and what is left of it once it is forgotten."""

import re

import pytest

from afterword.backups.create import back_up
from afterword.domain.review import Origin, Selection
from afterword.domain.scope import EVERYTHING, PERSONAL, PRIVATE, Reach
from afterword.privacy.erasing.targets import Target
from afterword.store.backup_folder import Kind
from tests.support.attachments import keep, pdf, read, with_file
from tests.support.curators import MarkedCurator
from tests.support.forgetting import bring_back, files_with, forget
from tests.support.talk import learn, teach, turn, write_history
from tests.support.transcripts import ClaudeCodeSession

AGENT = Reach(every_project=True)
LOG = b"Zeppelin exporter crashed on the third batch."
FACT = "Keeps marmosets in the attic"


@pytest.fixture
def shop(app, tmp_path):
    app.worker.curator = MarkedCurator()
    (folder := tmp_path / "shop" / ".git").mkdir(parents=True)
    return folder.parent


async def found(app, query, reach=AGENT):
    reply = await app.recall.answer(query, reach, 1000)
    return " ".join(item.text for item in reply.items if item.kind == "attachment")


async def test_an_agent_gets_its_text_only_while_it_is_approved_and_within_reach(app, shop):
    (one,) = await read(app, with_file("Look.", LOG, cwd=shop))
    assert await found(app, "zeppelin", EVERYTHING) == await found(app, "zeppelin", Reach(private=True)) == ""
    decided = await app.review.approve(Selection(attachments=(one.id,)), Origin.SCRIPT)
    assert "Zeppelin exporter" in await found(app, "zeppelin")
    assert await found(app, "zeppelin", Reach()) == ""
    assert await found(app, "zeppelin", Reach(every_project=True, archive=False)) == ""
    await app.review.move_attachment(one.id, PRIVATE)
    assert (await found(app, "zeppelin"), bool(await found(app, "zeppelin", EVERYTHING))) == ("", True)
    await app.review.move_attachment(one.id, PERSONAL)
    assert await found(app, "zeppelin", Reach())
    await app.review.undo(decided, Origin.SCRIPT)
    assert await found(app, "zeppelin", EVERYTHING) == ""


async def test_one_made_personal_brings_nothing_else_of_its_project_along(app, shop, user_home):
    parts = with_file("Look at the ledger.", LOG)["content"]
    edit = {"type": "tool_use", "id": "t1", "name": "Edit", "input": {"file_path": str(shop / "ledger.py")}}
    session = ClaudeCodeSession(user_home, shop).record("user", message={"role": "user", "content": parts})
    session.record("assistant", message={"role": "assistant", "content": [edit]}).result("Done.")
    session.assistant("The ledger is mended.")
    await app.capture.import_paths([session.path])
    (one,) = await keep(app)
    await app.review.move_attachment(one.id, PERSONAL)
    assert "ledger.py" in (await app.recall.answer("zeppelin ledger", AGENT, 1000)).text
    elsewhere = await app.recall.answer("zeppelin ledger", Reach(), 1000)
    more = await app.recall.read_on(re.search(r"\[(p\w+)]", elsewhere.text)[1], Reach(), 1000)
    assert "Zeppelin" in more.text
    assert "ledger" not in elsewhere.text + more.text


async def test_it_is_found_by_the_turns_round_it_and_by_its_name_even_with_no_text(app, shop):
    await keep(
        app,
        with_file("Why is this?", b"\x89PNG\r\n broken", "image/png", cwd=shop),
        turn("The sidebar overlaps the footer.", role="assistant", cwd=shop),
        with_file("Read it.", pdf("Totals"), "application/pdf", "gantry-invoice.pdf", cwd=shop, conversation="other"),
    )
    assert await found(app, "sidebar overlaps footer") == "Pasted picture or screenshot"
    assert await found(app, "gantry invoice") == "Attached file gantry-invoice.pdf Totals"


async def test_the_person_finds_it_in_any_case_and_script(app, shop):
    await keep(app, with_file("Look.", "Отчёт: Straße gesperrt.".encode(), name="Éclair.txt", cwd=shop))
    for typed, count in (("ОТЧЕТ", 1), ("strasse", 1), ("éclair", 1), ("Москва", 0)):
        assert len(await app.attachments.kept(containing=typed)) == count, typed


async def test_life_facts_and_repeats_of_private_memories_are_for_the_person_alone(app, shop):
    text = f"Zeppelin rota for May.\nI was diagnosed with epilepsy last year.\n{FACT}.\nThe zeppelin leaves on Friday."
    await teach(app, turn(f"Private: {FACT}.", conversation="other"))
    await keep(app, with_file("Look.", text.encode(), cwd=shop))
    served = await found(app, "zeppelin epilepsy marmosets")
    assert "rota for May" in served
    assert "epilepsy" not in served
    assert "marmosets" not in served
    assert "epilepsy" in await found(app, "epilepsy", EVERYTHING)
    assert "marmosets" in await found(app, "marmosets", EVERYTHING)


async def test_a_letter_that_is_about_the_person_keeps_its_terse_lines_from_agents_too(app, shop):
    letter = pdf("Diagnosis: type 2 diabetes", "HIV-1 antibody: reactive", "Prescription: sertraline 50 mg daily")
    await keep(app, with_file("Look.", letter, "application/pdf", cwd=shop))
    assert "reactive" not in await found(app, "antibody reactive")
    assert "reactive" in await found(app, "antibody reactive", EVERYTHING)


async def test_a_request_to_forget_its_conversation_hides_it_at_once(app, shop):
    await keep(app, with_file("Look.", LOG, cwd=shop))
    await teach(app, turn("Project: Builds use Bazel.", "2026-03-01T12:01:00Z", cwd=shop))
    await learn(app, turn("Don't remember this conversation.", "2026-03-01T12:02:00Z", cwd=shop))
    assert await app.inbox.requests_to_forget()
    assert (await found(app, "zeppelin"), bool(await found(app, "zeppelin", EVERYTHING))) == ("", True)


@pytest.mark.parametrize("way", ["attachment", "conversation", "project"])
async def test_forgetting_leaves_no_byte_and_a_restore_brings_none_back(app, shop, tmp_path, way):
    (one,) = await keep(app, with_file("Look.", LOG, cwd=shop))
    await app.backups.make(Kind.MANUAL)
    await back_up(app.home, app.purge, elsewhere := tmp_path / "kept.backup")
    assert any(name.startswith("backups") for name in files_with(app.home, "zeppelin"))
    named = {"attachment": {"attachments": (one.id,)}, "conversation": {"conversation": "talk"}}
    gone = await forget(app, **named.get(way, {"project": str(shop)}))
    assert (len(gone.attachments), gone.documents, files_with(app.home, "zeppelin")) == (1, 0, [])
    await bring_back(app.home, elsewhere)
    assert files_with(app.home, "zeppelin") == []


async def test_a_forgotten_fact_leaves_the_text_and_the_file_that_shows_it_is_named(app, shop):
    await teach(app, turn(f"Personal: {FACT}.", conversation="other"))
    (one,) = await keep(app, with_file("Look.", f"Zeppelin rota.\n{FACT}.".encode(), cwd=shop))
    (memory,) = await app.database.column("SELECT id FROM memories")
    assert [file.id for file in (await app.purge.preview(Target(memories=(memory,)))).showing] == [one.id]
    await forget(app, FACT)
    await app.attachment_reader.read_again(one.id)
    await app.attachment_reader.catch_up()
    assert (await app.attachments.text(one.id)).endswith("Zeppelin rota.")
    assert files_with(app.home, "marmoset") == [
        app.attachment_files.path(one.sha256).relative_to(app.home.root).as_posix()
    ]


async def test_a_rejected_one_loses_its_text_with_its_file(app, shop):
    (one,) = await read(app, with_file("Look.", LOG, cwd=shop))
    await app.review.reject(Selection(attachments=(one.id,)), Origin.SCRIPT)
    await app.review.delete_rejected_files()
    await app.purge.resume()
    assert files_with(app.home, "zeppelin") == []


def test_the_commands_read_find_and_warn_with_no_app_running(cli, tmp_path):
    turns = [with_file("See the log.", LOG), with_file("And my settings.", b"API_KEY=Zk8Qw3vB7nXp2LmR9tYc4HdF")]
    cli.run("import", write_history(tmp_path / "talk.jsonl", turns))
    cli.run("learn")
    assert "Shows a secret" in cli.run("jobs").stdout
    assert "by its id: a2" in cli.run("approve", "--all", "--attachments").stdout
    (item,) = [item for item in cli.json("recall", "zeppelin")["items"] if item["kind"] == "attachment"]
    assert (item["id"], item["conversation"]) == ("a1", "talk")
    assert cli.json("approve", "a2")["attachments"] == 1
    listed = {one["id"]: (one["name"], one["shows_secret"]) for one in cli.json("attachments")["attachments"]}
    assert listed == {"a1": ("See the log.txt", False), "a2": ("See the log (2).txt", True)}
    assert "API_KEY=[secret]" in cli.run("attachments", "show", "a2").stdout
