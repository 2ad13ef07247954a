"""What is hidden, erased or left out stays so when conversations and projects are forked, moved or read again."""

import asyncio

import pytest

from afterword.app import open_app
from afterword.learning.queue import Queue
from tests.support.talk import write_history

PLAIN = "The gearbox report goes out on Fridays."
SECRET = "The Zanzibar tender closes at nine million."


def stored(computer):
    return computer.text("export", "messages")


def pages(computer):
    return computer.text("export", "markdown", "--no-private")


def fork(computer, talk):
    """As Claude Code does: the records keep their ids, under a new session's."""
    forked = computer.talk(talk.folder)
    forked.transcript.write_bytes(talk.transcript.path.read_bytes().replace(talk.id.encode(), forked.id.encode()))
    return forked


@pytest.fixture
def shop(computer):
    return computer.repository("shop")


@pytest.mark.parametrize("read_before", [True, False])
def test_a_fork_stays_off_the_record(computer, shop, read_before):
    talk = computer.talk(shop, PLAIN, ">Noted.", "Let's go off the record.", ">Fine.")
    if read_before:
        computer.learn()
    fork(computer, talk).say(SECRET, ">I see.", "Back on the record.", "The kiln module needs a new parser.")
    computer.learn()
    assert "zanzibar" not in stored(computer)
    assert "gearbox" in stored(computer)
    assert "kiln" in stored(computer)


def test_a_fork_only_asks_about_a_stretch_that_may_have_ended(computer, shop):
    talk = computer.talk(shop, "Let's go off the record.", ">Fine.", "Back to work.", ">Good.")
    fork(computer, talk).say(SECRET)
    computer.learn()
    assert ("zanzibar" in stored(computer), "zanzibar" in pages(computer)) == (True, False)


def test_a_request_in_a_fork_reaches_the_message_before_it(computer, shop):
    talk = computer.talk(shop, PLAIN, ">Noted.", SECRET, ">I see.")
    computer.learn()
    fork(computer, talk).say("Don't remember that.")
    computer.learn()
    assert "zanzibar" not in pages(computer)
    assert "gearbox" in pages(computer)


@pytest.mark.parametrize("public", ["", "Fix the form. "])
def test_a_fork_hides_mentions_of_a_private_part(computer, shop, public):
    talk = computer.talk(shop, f"{public}<private>{SECRET}</private>", ">Done.")
    computer.learn()
    fork(computer, talk).say("Fix the import in `gearbox.py`.", ">The footer now links to Zanzibar.")
    computer.learn()
    assert ("zanzibar" in pages(computer), "gearbox" in pages(computer)) == (False, True)


def test_an_all_private_conversation_is_not_listed_and_costs_no_request(computer, shop):
    computer.talk(shop, f"<private>{SECRET}</private>", ">I see.")
    assert computer.run("scan")["new_messages"] == 0
    computer.run("learn")
    assert (computer.run("conversations")["conversations"], computer.model.ever_read) == ([], "")
    assert computer.run("jobs")["jobs"] == []


def leave_out(computer, talk, how, *texts):
    if how == "tags":
        talk.say(f"<private>{texts[0]}</private>", *texts[1:])
    elif how == "pause":
        computer.run("pause", "--private")
        talk.say(*texts)
        computer.run("resume")
    else:
        computer.run("projects", "ignore", client := computer.repository("client"))
        talk.say(*texts, folder=client)


@pytest.mark.parametrize("how", ["tags", "pause", "ignored"])
def test_a_request_about_an_unstored_message_erases_no_other(computer, shop, how):
    talk = computer.talk(shop, PLAIN, ">Noted.")
    leave_out(computer, talk, how, SECRET, ">I see.")
    talk.say("Don't remember that.")
    computer.learn()
    assert "gearbox" in stored(computer)


@pytest.mark.parametrize("how", ["tags", "pause"])
def test_an_unstored_message_counts_as_the_next(computer, shop, how):
    talk = computer.talk(shop, "Don't remember my next message.", ">Fine.")
    leave_out(computer, talk, how, SECRET, ">I see.")
    talk.say(PLAIN)
    computer.learn()
    assert "gearbox" in stored(computer)


@pytest.mark.parametrize(
    ("how", "ending"),
    [("pause", "Back on the record."), ("ignored", "On the record again."), ("pause", "Back to work.")],
)
def test_a_stretch_may_end_in_an_unstored_message(computer, shop, how, ending):
    talk = computer.talk(shop, "Let's go off the record.", ">Fine.")
    leave_out(computer, talk, how, ending, ">I see.")
    talk.say(PLAIN)
    computer.learn()
    assert [message["content"] for message in computer.run("conversations", "show", talk.id)["messages"]] == [PLAIN]
    assert len(computer.requests_to_forget()) == (ending == "Back to work.")


@pytest.mark.parametrize("request_", ["Don't remember this conversation.", "Can we go off the record?"])
def test_a_fork_does_not_ask_again_about_a_rejected_request(computer, shop, request_):
    talk = computer.talk(shop, request_, ">Fine.")
    computer.learn()
    computer.run("reject", *computer.requests_to_forget())
    fork(computer, talk).say(PLAIN)
    computer.learn()
    assert computer.requests_to_forget() == []
    assert "gearbox" in pages(computer)


@pytest.mark.parametrize("verb", ["approve", "reject"])
def test_a_stand_in_is_not_taken_for_the_persons_words(computer, shop, verb):
    talk = computer.talk(shop, SECRET, ">I see.")
    computer.learn()
    fork(computer, talk).say("Don't remember that.")
    computer.learn()
    assert "keep that" not in computer.text("jobs")
    computer.run(verb, *computer.requests_to_forget())
    computer.learn()
    assert "keep that" not in stored(computer) + pages(computer) + computer.model.ever_read
    assert ("zanzibar" in stored(computer)) == (verb == "reject")


@pytest.mark.parametrize("how", ["pause", "ignored"])
def test_a_stretch_may_begin_in_an_unstored_message(computer, shop, how):
    talk = computer.talk(shop, PLAIN, ">Fine.")
    leave_out(computer, talk, how, "Let's go off the record.", ">I see.")
    talk.say(SECRET)
    computer.learn()
    assert "zanzibar" not in pages(computer)


def test_reading_further_back_does_not_open_a_stretch_again(computer, shop):
    talk = computer.talk(shop, "Let's go off the record.", ">Fine.", SECRET, ">I see.")
    computer.run("sources", "on", "claude-code", "--since", "now")
    talk.say("Back on the record.", ">Fine.", "The kiln module needs a new parser.")
    computer.learn()
    computer.run("sources", "on", "claude-code", "--since", "all")
    computer.learn()
    talk.say(PLAIN)
    computer.learn()
    assert "zanzibar" not in stored(computer)
    assert "kiln" in stored(computer)
    assert "gearbox" in stored(computer)


def test_a_request_reaches_the_message_before_it_when_that_is_read_later(computer, shop):
    talk = computer.talk(shop, SECRET, ">I see.")
    computer.run("sources", "on", "claude-code", "--since", "now")
    talk.say("Don't remember that.", ">Fine.", PLAIN)
    computer.learn()
    computer.run("sources", "on", "claude-code", "--since", "all")
    computer.learn()
    assert "zanzibar" not in pages(computer)


def test_an_old_message_that_was_read_last_is_not_the_previous_one(computer, shop):
    talk = computer.talk(shop, PLAIN, ">I see.")
    computer.run("sources", "on", "claude-code", "--since", "now")
    talk.say(SECRET, ">Fine.")
    computer.learn()
    computer.run("sources", "on", "claude-code", "--since", "all")
    computer.learn()
    talk.say("Don't remember that.")
    computer.learn()
    assert ("zanzibar" in stored(computer), "gearbox" in stored(computer)) == (False, True)


def test_a_conversation_that_opens_privately_gets_no_title_later(computer, shop):
    talk = computer.talk(shop, f"<private>{SECRET}</private>", ">I see.")
    computer.learn()
    talk.say(PLAIN).transcript.write({"type": "ai-title", "aiTitle": "Zanzibar tender", "sessionId": talk.id})
    computer.learn()
    assert "zanzibar" not in stored(computer)


def test_the_reply_to_an_ignored_prompt_stays_out_once_the_rule_has_gone(computer, shop):
    computer.run("projects", "ignore", shop)
    talk = computer.talk(shop, SECRET)
    computer.run("projects", "unignore", shop)
    talk.say(">So the Zanzibar tender is large.")
    computer.learn()
    assert "zanzibar" not in stored(computer)


@pytest.mark.parametrize("cause", ["hidden", "discarded"])
def test_taking_back_and_importing_again_undoes_no_decision(computer, shop, cause):
    async def make_jobs():
        async with open_app(computer.home) as app:
            await Queue(app.database).batch(0)

    talk = computer.talk(shop, PLAIN, ">Noted.", SECRET, ">I see.")
    batch = computer.run("import", talk.transcript.path)["import"]
    if cause == "hidden":
        computer.hide(talk.id, SECRET)
    else:
        asyncio.run(make_jobs())
        computer.run("reject", computer.run("jobs")["jobs"][0]["id"])
    computer.run("imports", "take-back", batch, "--yes")
    assert "zanzibar" not in computer.bytes_outside_backups()
    computer.run("import", talk.transcript.path)
    computer.run("learn")
    assert "zanzibar" not in pages(computer)
    assert ("gearbox" in pages(computer)) == (cause == "hidden")


def test_what_was_said_under_a_rule_stays_out_after_its_projects_only_import_is_taken_back(computer, shop):
    talk = computer.talk(shop, PLAIN)
    batch = computer.run("import", talk.transcript.path)["import"]
    computer.run("projects", "ignore", shop)
    talk.say(SECRET)
    computer.run("projects", "unignore", shop)
    computer.run("imports", "take-back", batch, "--yes")
    computer.learn()
    assert ("zanzibar" in stored(computer), "gearbox" in stored(computer)) == (False, True)


def remembered_in(computer, *folders):
    computer.model.proposes("The Zanzibar tender closes at nine million", SECRET, "project")
    talks = [computer.talk(folder, SECRET, ">I see.") for folder in folders]
    computer.learn("--approve")
    return talks


@pytest.mark.parametrize("cause", ["edited", "agent", "said"])
def test_splitting_shows_no_hidden_memory(computer, shop, cause):
    first, _ = remembered_in(computer, shop, shop)
    if cause == "edited":
        computer.run("edit", computer.memory("Zanzibar"), "The tender closes at nine million")
    elif cause == "agent":
        computer.ask_to_forget(shop, computer.memory("Zanzibar"))
    else:
        first.say("Don't remember that.")
        computer.learn()
    assert "zanzibar" not in pages(computer)
    computer.run("projects", "split", shop, "--conversation", first.id, "--yes")
    assert "zanzibar" not in pages(computer)


def test_a_request_still_covers_a_memory_that_merges_with_its_equal(computer, shop):
    remembered_in(computer, shop)
    computer.talk(shop, f"Don't remember this: {SECRET}")
    computer.learn()
    assert "zanzibar" not in pages(computer)
    other = computer.repository("other")
    computer.run("remember", "The Zanzibar tender closes at nine million", "--project", other)
    computer.run("projects", "merge", other, shop, "--yes")
    assert "zanzibar" not in pages(computer)


def test_a_new_home_hides_what_was_hidden_in_the_exports(computer, shop, tmp_path, monkeypatch):
    remembered_in(computer, shop)
    talk = computer.talk(shop, f"{PLAIN} The kiln module needs a new parser.")
    computer.learn()
    computer.hide(talk.id, "The kiln module needs a new parser.")
    computer.run("edit", computer.memory("Zanzibar"), "The tender closes at nine million")
    for kind in ("messages", "memories"):
        computer.run("export", kind, "-o", tmp_path / f"{kind}.jsonl")
    settings = computer.home.settings.read_bytes()
    monkeypatch.setenv("AFTERWORD_HOME", str(tmp_path / "new"))
    (tmp_path / "new").mkdir()
    (tmp_path / "new" / "settings.toml").write_bytes(settings)
    computer.run("import", tmp_path / "messages.jsonl", tmp_path / "memories.jsonl")
    computer.run("learn")
    assert [word for word in ("zanzibar", "kiln", "gearbox") if word in pages(computer)] == ["gearbox"]
    assert "kiln" in stored(computer)


def test_a_request_still_covers_a_conversation_that_goes_on_after_a_split(computer, shop):
    talk = computer.talk(shop, PLAIN, ">Ok.", "Don't remember this conversation.", ">Fine.")
    computer.talk(shop, "The kiln module needs a new parser.")
    computer.learn()
    computer.run("projects", "split", shop, "--conversation", talk.id, "--yes")
    talk.say(SECRET)
    computer.learn()
    assert "zanzibar" not in pages(computer)


def test_an_imported_chat_gains_nothing_while_its_chosen_project_is_ignored(computer, shop, tmp_path):
    turns = [{"role": "user", "content": text, "conversation": "c"} for text in (PLAIN, SECRET)]
    computer.run("import", write_history(tmp_path / "a.jsonl", turns[:1]), "--project", shop)
    computer.run("projects", "ignore", shop)
    computer.run("import", write_history(tmp_path / "b.jsonl", turns))
    assert "zanzibar" not in stored(computer)


def test_a_stretch_that_a_new_home_reads_after_an_export_is_closed(computer, shop, tmp_path, monkeypatch):
    talk = computer.talk(
        shop,
        "Let's go off the record.",
        ">Fine.",
        SECRET,
        ">Ok.",
        "Back on the record. The kiln module needs a new parser.",
    )
    computer.learn()
    computer.run("export", "messages", "-o", tmp_path / "m.jsonl")
    monkeypatch.setenv("AFTERWORD_HOME", str(tmp_path / "new"))
    computer.run("import", tmp_path / "m.jsonl")
    computer.run("sources", "on", "claude-code", "--since", "all")
    computer.learn()
    talk.say(PLAIN)
    computer.learn()
    assert ("zanzibar" in stored(computer), "gearbox" in stored(computer)) == (False, True)


def test_a_hide_outlasts_the_archive_and_holds_in_an_older_backup(computer, shop, tmp_path):
    talk = computer.talk(shop, f"{PLAIN} {SECRET}")
    computer.learn()
    computer.run("backup", tmp_path / "backup")
    computer.hide(talk.id, SECRET)
    computer.run("config", "set", "keep_conversations", "false", "--yes")
    computer.run("config", "set", "keep_conversations", "true")
    computer.talk(shop, "The kiln module needs a new parser.")
    computer.learn()
    computer.run("restore", tmp_path / "backup", "--yes")
    assert ("zanzibar" in pages(computer), "gearbox" in pages(computer)) == (False, True)


def test_a_restore_keeps_an_imports_chosen_project_that_was_merged_since(computer, shop, tmp_path):
    turns = [{"role": "user", "content": PLAIN, "conversation": "c"}]
    computer.run("remember", "Deploys on Mondays", "--project", other := computer.repository("other"))
    computer.run("import", write_history(tmp_path / "a.jsonl", turns), "--project", shop)
    computer.run("learn")
    computer.run("backup", tmp_path / "backup")
    computer.run("projects", "merge", shop, other, "--yes")
    computer.run("restore", tmp_path / "backup", "--yes")
    assert "gearbox" in pages(computer)


def test_memories_of_an_ignored_project_are_not_imported(computer, shop, tmp_path, monkeypatch):
    computer.run("remember", SECRET, "--project", shop)
    computer.run("remember", PLAIN, "--project", computer.repository("other"))
    computer.run("export", "memories", "-o", tmp_path / "m.jsonl")
    monkeypatch.setenv("AFTERWORD_HOME", str(tmp_path / "new"))
    computer.run("projects", "ignore", shop)
    assert computer.run("import", tmp_path / "m.jsonl")["left_out"] == 1
    assert (len(computer.memories("Zanzibar")), len(computer.memories("gearbox"))) == (0, 1)


def test_a_stand_in_does_not_take_the_place_of_the_prompt_that_is_being_answered(computer, shop):
    talk = computer.talk(shop, PLAIN, ">Noted.")
    leave_out(computer, talk, "pause", SECRET, ">I see.")
    talk.say("Run the tests.")
    computer.run("scan")
    talk.say("$ make kiln", ">They pass.")
    computer.run("scan")
    assert "make kiln" in stored(computer)
