"""What the person has hidden stays so when standing rules, tidy-ups, edits and moves meet it."""

import pytest

from afterword.domain.errors import AfterwordError
from tests.privacy.test_cases import approved, found_in

PUFFINS, SAID = "Carves wooden puffins", "I carve wooden puffins."


@pytest.fixture
def shop(computer):
    return computer.repository("shop")


def write_privately(computer, shop):
    computer.run("remember", PUFFINS, "--private")


def edit_out(computer, shop):
    approved(computer, shop, PUFFINS, SAID)
    computer.run("edit", computer.memory("puffins"), "Carves wood")


def reject(computer, shop):
    computer.model.proposes("Is carving puffins of wooden blocks", "I am carving puffins of wooden blocks.")
    computer.talk(shop, "I am carving puffins of wooden blocks.")
    computer.learn()
    computer.run("reject", computer.change("puffins"))


def hide(computer, shop):
    talk = computer.talk(shop, SAID)
    computer.learn()
    computer.hide(talk.id, SAID)


def forget(computer, shop):
    approved(computer, shop, PUFFINS, SAID)
    computer.run("forget", computer.memory("puffins"), "--yes")


def ask_to_forget(computer, shop):
    computer.run("remember", "Carves wooden puffins daily")
    computer.ask_to_forget(shop, computer.memory("puffins"))


def tag(computer, shop):
    computer.talk(shop, f"Fix the footer. <private>{SAID}</private>", ">Done.")
    computer.learn()


@pytest.mark.parametrize("keep_back", [write_privately, edit_out, reject, hide, forget, ask_to_forget, tag])
def test_a_standing_rule_does_not_approve_what_the_person_has_kept_back(computer, shop, keep_back):
    keep_back(computer, shop)
    computer.run("rules", "add", "approve", "--all")
    computer.model.proposes(PUFFINS, SAID)
    computer.model.proposes("Brews sour kombucha", "I brew sour kombucha.")
    computer.talk(shop, f"{SAID} I brew sour kombucha.")
    computer.learn()
    reply = computer.as_agent(lambda agent: agent.tool(shop, "remember", text="The user carves wooden puffins often"))
    served = computer.as_agent(lambda agent: agent.tool(shop, "list_memories"))
    assert found_in(served, "puffins", "kombucha") == ["kombucha"]
    assert "waiting for approval" in reply


def merged(computer):
    """Returns the id of the wording that was retired."""
    computer.run("remember", "I really prefer Fennwick tabs to spaces")
    retired = computer.memory("Fennwick")
    computer.run("remember", "Prefers Fennwick tabs over spaces")
    computer.run("tidy")
    computer.run("approve", "--all")
    return retired


@pytest.mark.parametrize("who", ["agent", "person"])
def test_forgetting_a_merged_memory_takes_the_one_that_it_became(computer, shop, who):
    retired = merged(computer)
    assert "fennwick" in computer.served([shop], "Fennwick tabs")
    if who == "agent":
        computer.ask_to_forget(shop, retired)
    else:
        computer.run("forget", retired, "--yes")
    assert "fennwick" not in computer.served([shop], "Fennwick tabs")


def test_a_detail_that_is_edited_out_goes_from_a_merged_wording_too(computer, shop):
    merged(computer)
    computer.run("edit", computer.memory("Fennwick"), "Prefers tabs over spaces")
    for served in (computer.served([shop], "Fennwick tabs"), computer.text("export", "markdown", "--no-private")):
        assert found_in(served, "Fennwick", "Prefers tabs") == ["Prefers tabs"]


def test_sharing_a_private_memory_does_not_share_the_one_that_it_replaced(computer, shop):
    computer.run("remember", "I live in Oslo", "--private")
    computer.run("remember", "I live in Bergen", "--private")
    computer.run("edit", computer.memory("Bergen"), "--personal")
    assert found_in(computer.served([shop], "live Oslo Bergen"), "Oslo", "Bergen") == ["Bergen"]


@pytest.mark.parametrize("withdrawn_by", ["edit", "request"])
def test_follow_ups_are_hidden_again_with_their_life_fact(computer, shop, withdrawn_by):
    later = (">Done.", "Rename the module.", ">It is renamed. Hope the treatment goes well.")
    approved(computer, shop, "Has bipolar disorder", "I have bipolar disorder.", *later)
    assert "treatment" in computer.served([shop], "treatment")
    if withdrawn_by == "edit":
        computer.run("edit", computer.memory("bipolar"), "Needs light mornings")
    else:
        computer.ask_to_forget(shop, computer.memory("bipolar"))
    assert found_in(computer.served([shop], "treatment"), "treatment", "is renamed") == ["is renamed"]


def call_remember(computer, talk, text):
    """As the agent that holds this conversation."""
    computer.run("agents", "add", "claude-code")
    return computer.as_agent(lambda agent: agent.tool(talk.folder, "remember", within=talk, text=text))


@pytest.mark.parametrize("is_read", [False, True])
@pytest.mark.parametrize("said", [["Let's go off the record.", ">Fine.", SAID], [f"Don't remember this: {SAID}"]])
def test_remember_is_refused_off_the_record(computer, shop, said, is_read):
    talk = computer.talk(shop, *said)
    if is_read:
        computer.learn()
    with pytest.raises(AfterwordError, match="off the record"):
        call_remember(computer, talk, PUFFINS)
    talk.say(">Noted.", "Back on the record. I brew sour kombucha.")
    assert "waiting" in call_remember(computer, talk, "Brews sour kombucha")


def test_what_an_agent_proposed_goes_with_the_words_that_it_answered(computer, shop):
    talk = computer.talk(shop, "I brew sour kombucha.")
    call_remember(computer, talk, "Is fond of fermenting")
    talk.say(">Noted.", SAID)
    call_remember(computer, talk, "Whittling seabirds is a hobby")
    talk.say(">Noted.", "Don't remember that.", ">Okay.")
    computer.learn()
    assert found_in(computer.bytes_in_home(), "seabirds", "fermenting") == ["fermenting"]


@pytest.mark.parametrize("asking", ["Don't remember that.", "Don't remember this conversation."])
def test_a_request_hides_what_an_agent_saved_by_a_rule_and_asks(computer, shop, asking):
    computer.run("rules", "add", "approve", "--all")
    talk = computer.talk(shop, SAID)
    assert "saved as" in call_remember(computer, talk, "Whittling seabirds is a hobby")
    talk.say(">Noted.", asking, ">Okay.")
    computer.learn()
    assert "seabirds" not in computer.served([shop], "seabirds")
    assert computer.memories("seabirds")
    computer.run("approve", *computer.requests_to_forget())
    assert "seabirds" not in computer.bytes_in_home()


def test_a_detail_that_is_edited_out_of_a_proposed_lesson_is_hidden(computer, shop):
    found = "The importer crashed because the Fennwick account sends empty invoices."
    computer.model.finds(found, found)
    computer.talk(shop, "Why does the importer crash?", f">{found}")
    computer.learn()
    computer.run("edit", change := computer.change("Fennwick"), found.replace("the Fennwick", "one"))
    computer.run("approve", change)
    assert found_in(computer.served([shop], "importer crash"), "Fennwick", "empty invoices") == ["empty invoices"]


def test_undoing_an_approval_keeps_it_private(computer, shop):
    computer.model.proposes(PUFFINS, SAID)
    computer.talk(shop, SAID)
    computer.learn()
    computer.run("approve", change := computer.change("puffins"))
    computer.run("edit", computer.memory("puffins"), "--private")
    computer.undo(change)
    computer.run("approve", "--all")
    assert [memory["scope"]["kind"] for memory in computer.memories("puffins")] == ["private"]


@pytest.mark.parametrize("moved_meanwhile", [False, True])
def test_sharing_a_memory_again_brings_back_the_history_that_agents_had(computer, shop, moved_meanwhile):
    computer.run("remember", "I live in Oslo")
    computer.run("remember", "I live in Bergen")
    computer.run("edit", computer.memory("Bergen"), "--private")
    if moved_meanwhile:
        computer.run("remember", "I live in Narvik", "--private")
    computer.run("edit", computer.memory("live"), "--personal")
    served = computer.served([shop], "live Oslo Bergen Narvik")
    assert found_in(served, "Oslo", "Bergen", "Narvik") == (["Narvik"] if moved_meanwhile else ["Oslo", "Bergen"])


def test_a_request_to_forget_follows_a_merge_that_is_approved_meanwhile(computer, shop):
    computer.run("remember", "I really prefer Fennwick tabs to spaces")
    retired = computer.memory("Fennwick")
    computer.run("remember", "Prefers Fennwick tabs over spaces")
    computer.run("tidy")
    computer.ask_to_forget(shop, retired)
    computer.run("approve", "--all")
    assert len(computer.memories("Fennwick")) == 1
    assert "fennwick" not in computer.served([shop], "Fennwick tabs")
    computer.run("reject", *computer.requests_to_forget())
    assert "fennwick" in computer.served([shop], "Fennwick tabs")


def test_forgetting_a_memory_that_was_merged_twice_takes_the_last_wording(computer, shop):
    retired = merged(computer)
    computer.model.verdict = "same"
    computer.run("remember", "Prefers indenting with Fennwick tabs over spaces")
    computer.run("tidy")
    computer.run("approve", "--all")
    assert len(computer.memories("Fennwick")) == 1
    computer.run("forget", retired, "--yes")
    assert "fennwick" not in computer.bytes_in_home()
