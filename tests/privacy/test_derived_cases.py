"""Attachments, titles and agents' own texts stay as private as the words beside them."""

import pytest

from afterword.domain.errors import AfterwordError

NOTE = "The Fennwick merger closes in spring."


@pytest.fixture
def shop(computer):
    return computer.repository("shop")


def attached(computer, folder, said="See this.", *before):
    talk = computer.talk(folder, *before)
    talk.attach(NOTE, said)
    talk.say(">Done.")
    computer.learn()
    return talk


def waiting_files(computer):
    return [one["id"] for job in computer.run("jobs")["jobs"] for one in job["attachments"]]


def is_served(computer, folder):
    return "fennwick" in computer.served([folder], "Fennwick merger")


def test_a_rule_of_one_project_does_not_approve_a_file_that_waits_in_another(computer, shop):
    attached(computer, client := computer.repository("client"))
    computer.run("rules", "add", "approve", "--about", "attachments", "--project", shop)
    attached(computer, shop)
    assert not is_served(computer, client)
    assert waiting_files(computer)


@pytest.mark.parametrize(
    "said",
    [
        "See this.",
        "Fix the footer first. Don't remember this: here is the letter.",
        "Fix the footer first. <private>Here is the letter. [Image #1]</private>",
        "<private>Here is the letter.</private>",
        "Don't remember this: here is the letter.",
    ],
)
def test_a_rule_does_not_approve_a_file_that_came_with_words_which_were_kept_out(computer, shop, said):
    computer.run("rules", "add", "approve", "--about", "attachments", "--all")
    attached(computer, shop, said)
    assert is_served(computer, shop) == (said == "See this.")
    if "private" in said:
        assert "fennwick" not in computer.bytes_in_home()


def test_a_file_alone_off_the_record_is_erased(computer, shop):
    attached(computer, shop, "", "Let's go off the record.", ">Fine.")
    assert not waiting_files(computer)


def test_a_discarded_job_takes_the_title(computer, shop):
    talk = computer.talk(shop, "Fix the header.", ">Done.")
    computer.learn()
    talk.say("Draft the Fennwick merger letter.", ">Done.")
    talk.name("Fennwick merger letter")
    computer.run("scan")
    computer.discard(talk)
    assert "fennwick" not in computer.text("export", "markdown", "--no-private")


def test_an_agent_cannot_pass_on_a_private_part(computer, shop):
    with pytest.raises(AfterwordError, match="private part"):
        computer.as_agent(lambda agent: agent.tool(shop, "remember", text="Likes tea. <private>Keeps bees</private>"))


def test_a_file_leaves_a_project_with_the_last_conversation_that_had_it_there(computer, shop):
    first, second = attached(computer, shop), attached(computer, shop)
    attached(computer, computer.repository("client"))
    computer.run("approve", *waiting_files(computer))
    computer.run("forget", "--conversation", first.id, "--yes")
    assert is_served(computer, shop)
    computer.run("forget", "--conversation", second.id, "--yes")
    assert not is_served(computer, shop)
    assert len(computer.run("attachments")["attachments"]) == 1
