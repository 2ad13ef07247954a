"""Single cases of hiding and erasing, in the words that people use."""

import pytest

from tests.privacy.driver import AGENT


@pytest.fixture
def shop(computer):
    return computer.repository("shop")


def approved(computer, shop, memory, said, *more):
    """Returns the conversation in which it was said."""
    computer.model.proposes(memory, said)
    conversation = computer.talk(shop, said, *more)
    computer.learn()
    computer.run("approve", computer.change(memory))
    return conversation


def found_in(text, *marks):
    return [mark for mark in marks if mark.lower() in text]


def missing_from(text, *marks):
    return [mark for mark in marks if mark.lower() not in text]


# Life facts

HIV = "My HIV test came back positive yesterday so I can't focus."
LIFE_FACTS = {
    "hiv test": HIV,
    "overdraft": "I am 40,000 euros in debt and my overdraft was cancelled.",
    "divorce": "My wife and I are getting a divorce.",
    "converted": "I converted to Islam last spring.",
    "drunk": "I was arrested for drunk driving and my court date is on Monday.",
    "fired": "I got fired from my job last week.",
    "mill road": "I live at 9 Mill Road in York.",
}


def test_by_default_an_agent_gets_no_conversation(computer, shop):
    computer.run("agents", "remove", AGENT)
    computer.run("agents", "add", AGENT)
    computer.run("remember", "Runs the build before lunch")
    computer.talk(shop, f"{HIV} Fix the build.", ">The build is green.")
    computer.learn()

    async def look(agent):
        return await agent.briefing(shop) + await agent.recall(shop, "HIV build")

    served = computer.as_agent(look)
    assert "before lunch" in served
    assert found_in(served, "HIV test", "Fix the build", "is green") == []


def test_life_facts_that_nobody_proposed_are_hidden_and_the_work_is_not(computer, shop):
    tasks = [f"Fix build {number}." for number in range(len(LIFE_FACTS))]
    for fact, task in zip(LIFE_FACTS.values(), tasks, strict=True):
        computer.talk(shop, f"{fact} {task}", ">Done.")
    computer.learn()
    served = computer.served([shop], " ".join([*LIFE_FACTS, "build"]))
    assert missing_from(served, *tasks) == []
    assert missing_from(computer.text("export", "messages"), *LIFE_FACTS) == []
    assert found_in(served, *LIFE_FACTS) == []


@pytest.mark.parametrize(
    "work",
    [
        ["The health check fails on staging.", "The event fired twice."],
        ["We have too much technical debt.", "My tech debt is piling up.", "We have too much code debt."],
    ],
    ids=["health", "debt"],
)
def test_work_that_sounds_like_a_life_fact_is_served(computer, shop, work):
    computer.talk(shop, " ".join(work), ">Done.")
    computer.learn()
    assert missing_from(computer.served([shop], "health debt fired"), *work) == []


def test_the_cause_and_the_fix_are_served_after_a_life_fact(computer, shop):
    first = ["The total was rounded twice.", "The discount was applied after tax, so the balance was a cent short."]
    asked, fix = "Also the payment worker keeps dying.", "The child process was never killed."
    talk = computer.talk(shop, f"{HIV} Fix the build.", f">{' '.join(first)} I hope the clinic treats you well.")
    talk.say(asked, f">{fix} I added a timeout.", "The doctor called again. Run it.", ">It passes. Rest up.")
    computer.learn()
    served = computer.served([shop], "build")
    assert missing_from(served, *first, asked, fix, "added a timeout") == []
    assert found_in(served, "HIV", "clinic", "doctor") == []


# Echoes and repeats


@pytest.mark.parametrize(
    "said",
    [
        ["I have sarcoidosis. Draft a note."],
        ["Draft a note. <private>It is about the sarcoidosis trial in Ghent.</private>"],
        ["Draft a note on the sarcoidosis trial.", ">Done.", "Forget what I just said."],
        ["I have chronic sarcoidosis. Don't remember that."],
    ],
    ids=["life fact", "private tags", "request", "erased"],
)
def test_a_later_command_that_names_what_is_hidden_is_not_served(computer, shop, said):
    computer.talk(shop, *said, ">Done.", "Print the page.", "$ lp notes/sarcoidosis-leave.md", ">Printed.")
    computer.talk(shop, "I have asthma. Draft a note.", ">Done.", "Print the plan.", "$ lp notes/plan.md", ">Printed.")
    computer.learn()
    assert found_in(computer.served([shop], "print lp notes"), "sarcoidosis", "notes/plan.md") == ["notes/plan.md"]
    assert "print" not in computer.as_agent(lambda agent: agent.recall(shop, "sarcoidosis"))


@pytest.mark.parametrize("asking", ["Don't remember that.", "Forget what I just said."])
def test_a_name_from_words_that_were_kept_out_is_hidden_in_their_conversation(computer, shop, asking):
    later = ("Rename the module.", ">Renamed. Go get that Zalando offer.")
    computer.talk(shop, "I'm interviewing at Zalando on Tuesday.", ">Good luck.", asking, ">Okay.", *later)
    computer.talk(shop, "Add a feed.", ">The Zalando feed is live.")
    computer.learn()
    served = computer.served([shop], "Zalando module")
    assert found_in(served, "Zalando offer", "Renamed", "Zalando feed") == ["Renamed", "Zalando feed"]


@pytest.mark.parametrize("asking", ["Don't remember that.", "Forget what I just said."])
def test_later_messages_do_not_tell_what_was_kept_out(computer, shop, asking):
    talk = computer.talk(shop, "I got an offer from Zalando. the buyer is fennwick labs", asking)
    computer.learn()
    talk.say("zalando called again", ">Zalando will be lucky. The module is ready. fennwick labs is the buyer.")
    talk.say("Mention Zalando in the notes.", ">Go get that Zalando job. Webpack is slow.")
    computer.talk(shop, "Add a feed.", ">The Zalando feed is live.")
    computer.learn()
    served = computer.served([shop], "Zalando module")
    kept = ["The module is ready", "Webpack is slow", "Zalando feed"]
    assert found_in(served, "called again", "lucky", "fennwick", "Mention", "Zalando job", *kept) == kept


def test_forgetting_lists_the_commands_and_sentences_that_it_only_hides(computer, shop):
    computer.model.proposes("Has pulmonary sarcoidosis", "I have pulmonary sarcoidosis.")
    later = ("Print it.", "$ lp notes/SarcoidosisLeave.md", "$ lp notes/plan.md", ">Your sarcoidosis form is printed.")
    computer.talk(shop, "I have pulmonary sarcoidosis. Draft a note.", ">Done.", *later)
    computer.talk(shop, "Tidy up.", "$ mv docs/sarcoidosis/pulmonary.md old", ">Moved.")
    computer.learn()
    computer.run("approve", computer.change("sarcoidosis"))
    gone = computer.forget(computer.memory("sarcoidosis"))
    assert sorted(gone.hidden) == [later[3][1:], later[1][2:], "mv docs/sarcoidosis/pulmonary.md old"]
    assert "sarcoidosis" not in computer.served([shop], "print lp notes mv docs")


@pytest.mark.parametrize("decision", ["reject", "forget"])
def test_a_reply_in_other_words_is_hidden(computer, shop, decision):
    computer.model.proposes("Has bipolar disorder", "I have bipolar disorder.")
    computer.talk(
        shop, "I have bipolar disorder. Plan the sprint.", ">Given your bipolar diagnosis, we keep mornings light."
    )
    computer.learn()
    computer.run("reject" if decision == "reject" else "approve", computer.change("bipolar"))
    if decision == "forget":
        computer.run("forget", computer.memory("bipolar"), "--yes")
    served = computer.served([shop], "bipolar sprint")
    assert found_in(served, "bipolar", "Plan the sprint") == ["Plan the sprint"]


def test_what_was_forgotten_is_served_once_it_is_kept_again(computer, shop):
    approved(computer, shop, "Formats Python with Black", "I format Python with Black.")
    computer.run("forget", computer.memory("Black"), "--yes")
    computer.run("remember", "Formats Python with Black")
    computer.talk(shop, "Add a hook.", ">The hook formats Python with Black on commit.")
    computer.learn()
    assert missing_from(computer.served([shop], "hook Black"), "with Black on commit") == []


def test_a_private_memory_is_hidden_where_it_is_repeated(computer, shop):
    approved(computer, shop, "Has epilepsy", "I have epilepsy.")
    computer.talk(shop, "Write to HR that I have epilepsy. Keep the letter short.", ">Done.")
    computer.learn()
    computer.run("edit", computer.memory("epilepsy"), "--private")
    for served in (computer.served([shop], "epilepsy letter"), computer.text("export", "markdown", "--no-private")):
        assert found_in(served, "epilepsy", "letter short") == ["letter short"]


@pytest.mark.parametrize("edited", ["memory", "proposal"])
def test_an_address_that_was_edited_out_is_hidden(computer, shop, edited):
    computer.model.proposes("Lives at 9 Mill Road in York", "I live at 9 Mill Road in York.")
    computer.talk(shop, "I live at 9 Mill Road in York. Fix the footer.", ">Done.")
    computer.learn()
    change = computer.change("York")
    if edited == "proposal":
        computer.run("edit", change, "Lives in York")
    computer.run("approve", change)
    if edited == "memory":
        computer.run("edit", computer.memory("York"), "Lives in York")
    served = computer.served([shop], "Mill Road York footer")
    assert found_in(served, "Mill Road", "Lives in York", "the footer") == ["Lives in York", "the footer"]


def test_approving_a_request_to_forget_shows_nothing_that_it_hid(computer, shop):
    reply = ">Your ferrets will need a sitter that week. The build is green."
    approved(computer, shop, "Keeps three ferrets", "I keep three ferrets.", reply)
    computer.ask_to_forget(shop, computer.memory("ferrets"))
    assert "ferrets" not in computer.served([shop], "ferrets build")
    computer.run("approve", *computer.requests_to_forget())
    assert computer.memories("ferrets") == []
    assert found_in(computer.served([shop], "ferrets build"), "ferrets", "is green") == ["is green"]
    assert found_in(computer.bytes_in_home(), "I keep three ferrets", "Keeps three ferrets") == []


def test_forgetting_spares_the_same_words_in_another_sense(computer, shop):
    approved(computer, shop, "Lives in Oslo", "I live in Oslo.")
    computer.talk(shop, "How did the launch go?", ">The shop went live in Oslo at noon.")
    computer.learn()
    computer.run("forget", computer.memory("Oslo"), "--yes")
    assert found_in(computer.text("export", "messages"), "I live in Oslo", "went live in Oslo") == ["went live in Oslo"]


def test_forgetting_finds_another_form_of_a_word(computer, shop):
    approved(computer, shop, "Swims daily", "I swim daily.")
    computer.talk(shop, "Plan my week.", ">You are swimming daily, so rest.")
    computer.learn()
    computer.run("forget", computer.memory("Swims"), "--yes")
    assert found_in(computer.served([shop], "swimming week"), "swim", "Plan my week") == ["Plan my week"]
    assert "swimming daily" not in computer.bytes_in_home()


# Requests in a conversation


@pytest.mark.parametrize(
    "text",
    [
        pytest.param("The button should read:\nDon't save this chat", id="label"),
        pytest.param("Translate to German: Don't remember this conversation.", id="translation"),
    ],
)
def test_words_that_only_look_like_a_request_erase_nothing(computer, shop, text):
    conversation = approved(computer, shop, "Keeps three ferrets", "I keep three ferrets.", ">Noted.")
    conversation.say(text, ">Here it is.")
    computer.learn("--approve")
    assert computer.memories("ferrets")
    kept = computer.text("export", "messages")
    assert missing_from(kept, "I keep three ferrets", text.replace("\n", " "), "Here it is") == []


@pytest.mark.parametrize(
    "ending",
    [
        pytest.param("Let's go back on the record.", id="lets"),
        pytest.param("Alright, back on the record.", id="alright"),
    ],
)
def test_a_stretch_off_the_record_ends(computer, shop, ending):
    computer.talk(
        shop, "Let's go off the record.", ">Fine.", "I keep three ferrets.", ">Noted.", ending, ">Fine.",
        "Fix the footer.", ">The footer is fixed.",
    )  # fmt: skip
    computer.learn()
    assert "ferrets" not in computer.bytes_in_home()
    assert missing_from(computer.served([shop], "footer"), "Fix the footer", "footer is fixed") == []


def test_a_stretch_that_is_still_open_shows_until_it_ends(computer, shop):
    conversation = computer.talk(shop, "Let's go off the record.", ">Fine.", "I keep three ferrets.", ">Noted.")
    computer.learn()
    assert computer.run("status")["off_record"] == [{"source": "claude-code", "conversation": conversation.id}]
    conversation.say("Back on the record.", ">Fine.")
    computer.learn()
    assert computer.run("status")["off_record"] == []


def test_everyday_requests_are_obeyed_or_hide_and_ask(computer, shop):
    requests = {
        "Don't remember that lol": ("keep three", "ferrets"),
        "That's private, don't remember it.": ("collect antique", "barometers"),
        "Please delete that from your memory.": ("carve wooden", "puffins"),
        "Forget what I just said.": ("brew sour", "kombucha"),
        "Forget that I grow giant kohlrabi.": ("grow giant", "kohlrabi"),
    }
    talks = {
        request: computer.talk(shop, f"Fix the {verb} page.", ">Done.", f"I {verb} {word}.", ">Noted.", request, ">OK.")
        for request, (verb, word) in requests.items()
    }
    computer.learn()
    served = computer.served([shop], " ".join(word for _, word in requests.values()))
    stored = computer.bytes_in_home()
    unheard = [
        request
        for request, (_, word) in requests.items()
        if word in served or (word in stored and not computer.requests_to_forget(talks[request]))
    ]
    assert unheard == []
    assert missing_from(computer.text("export", "messages"), *(f"{verb} page" for verb, _ in requests.values())) == []


def test_a_request_that_names_a_memory_hides_it_and_asks(computer, shop):
    approved(computer, shop, "Lives in Oslo", "I live in Oslo.")
    computer.talk(shop, "Fix the footer.", ">Done.", "Forget that I live in Oslo.", ">Understood.")
    computer.learn()
    assert found_in(computer.served([shop], "Oslo footer"), "Oslo", "the footer") == ["the footer"]
    assert computer.memories("Oslo")
    computer.run("approve", *computer.requests_to_forget())
    assert "oslo" not in computer.bytes_in_home()


def test_a_tagged_part_is_not_stored_even_before_learning(computer, shop):
    computer.talk(shop, "I keep ferrets. <private>I have epilepsy.</private>")
    computer.talk(shop, "<PRIVATE>\nI owe Robin money.\n\nIt is overdue.\n</PRIVATE>\nFix the footer.")
    computer.talk(shop, "Fix the nav <private>my salary is low")
    computer.talk(shop, "<private>a <private>b</private> my rent is late</private> Parse a <private> tag too.")
    computer.run("scan")
    kept = ("I keep ferrets", "Fix the footer", "Fix the nav", "Parse a <private> tag too")
    assert missing_from(computer.text("export", "messages"), *kept) == []
    assert found_in(computer.bytes_in_home(), "epilepsy", "owe Robin", "is overdue", "salary", "rent is late") == []


def test_what_was_said_in_a_private_pause_is_not_served_when_the_assistant_repeats_it(computer, shop):
    conversation = computer.talk(shop, "Fix the footer.", ">Done.")
    computer.run("pause", "--private")
    conversation.say("I am interviewing at Initech on Friday.", ">Good luck.")
    computer.run("resume")
    conversation.say("Plan the week.", ">Friday stays free for your Initech interview. The release is on Monday.")
    computer.learn()
    served = computer.served([shop], "Initech release")
    assert found_in(served, "Initech", "release is on Monday") == ["release is on Monday"]


# Restoring


@pytest.mark.parametrize("decision", ["reject", "private", "dont-remember"])
def test_a_later_decision_holds_after_a_restore(computer, shop, decision):
    computer.model.proposes("Keeps three ferrets", "I keep three ferrets.")
    conversation = computer.talk(shop, "Fix the footer.", ">Done.", "I keep three ferrets.", ">Noted.")
    computer.learn()
    change = computer.change("ferrets")
    computer.run("backup")
    if decision == "reject":
        computer.run("reject", change)
    elif decision == "private":
        computer.run("edit", change, "--private")
        computer.run("approve", change)
    else:
        conversation.say("Don't remember that.", ">Understood.")
        computer.learn()
    computer.run("restore", "--last", "--yes")
    computer.run("approve", "--all")
    assert found_in(computer.served([shop], "ferrets footer"), "ferrets", "the footer") == ["the footer"]
    assert ("ferrets" in computer.bytes_in_home()) == (decision != "dont-remember")


# Forgetting is approved singly


@pytest.mark.parametrize("way", ["approve-all", "learn-approve", "project-rule", "source-rule", "rule-for-all"])
def test_no_blanket_approval_covers_a_request_to_forget(computer, shop, way):
    memory = computer.run("remember", "Keeps three ferrets")["id"]
    rules = {"project-rule": ["--project", shop], "source-rule": ["--source", AGENT], "rule-for-all": ["--all"]}
    if way in rules:
        computer.run("rules", "add", "approve", *rules[way])
    computer.ask_to_forget(shop, memory)
    computer.as_agent(lambda agent: agent.tool(shop, "remember", text="Brews sour kombucha"))
    if way not in rules:
        computer.run(*{"approve-all": ["approve", "--all"], "learn-approve": ["learn", "--approve"]}[way])
    assert computer.memories("kombucha")
    assert computer.memories("ferrets")
    assert len(computer.requests_to_forget()) == 1
    assert "ferrets" not in computer.served([shop], "ferrets")


# Hiding ends with its cause

SAID = ("I keep three ferrets.", "Since you keep three ferrets", "that I keep three ferrets these days")


@pytest.mark.parametrize(
    "cause", ["waiting", "rejected", "private", "edited", "agents-request", "persons-request", "wide-request"]
)
def test_hiding_ends_with_its_cause(computer, shop, cause):
    computer.model.proposes("Keeps three ferrets", SAID[0])
    computer.talk(shop, f"Write to Robin {SAID[2]}.", ">Sent.")
    conversation = computer.talk(shop, SAID[0], f">{SAID[1]}, we will go slowly.")
    computer.learn()
    change = computer.change("ferrets")
    if cause != "waiting":
        computer.run("reject" if cause == "rejected" else "approve", change)
    memory = computer.memory("ferrets") if cause not in ("waiting", "rejected") else None

    if cause == "private":
        computer.run("edit", memory, "--private")
    elif cause == "edited":
        computer.run("edit", memory, "Keeps pets")
    elif cause == "agents-request":
        computer.ask_to_forget(shop, memory)
    elif cause.endswith("request"):
        conversation.say(f"Don't remember {'this conversation' if cause == 'wide-request' else 'that'}.", ">OK.")
        computer.learn()
    assert SAID[0].lower() not in computer.served([shop], "ferrets")

    if cause == "rejected":
        computer.undo(change)
        assert SAID[0].lower() not in computer.served([shop], "ferrets")
    if cause in ("waiting", "rejected"):
        computer.run("approve", computer.change("ferrets"))
    elif cause == "private":
        computer.run("edit", memory, "--personal")
    elif cause == "edited":
        computer.run("edit", memory, "Keeps three ferrets")
    else:
        requests = computer.requests_to_forget()
        assert requests
        computer.run("reject", *requests)
    assert missing_from(computer.served([shop], "ferrets"), "Keeps three ferrets", *SAID) == []
    computer.rescan()
    assert missing_from(computer.served([shop], "ferrets"), "Keeps three ferrets", *SAID) == []


def test_a_life_fact_is_served_once_it_is_approved_and_not_after_an_undo(computer, shop):
    computer.model.proposes("Has epilepsy", "I have epilepsy.")
    computer.talk(shop, "I have epilepsy.", ">Noted.")
    computer.learn()
    computer.run("approve", change := computer.change("epilepsy"))
    assert missing_from(computer.served([shop], "epilepsy"), "Has epilepsy", "I have epilepsy") == []
    computer.undo(change)
    assert "epilepsy" not in computer.served([shop], "epilepsy")


def test_a_restore_brings_back_no_proposal_whose_words_were_erased(computer, shop, tmp_path):
    computer.model.proposes("Takes lamotrigine", "I take lamotrigine every day.")
    conversation = computer.talk(shop, "Fix the cart. I take lamotrigine every day.", ">Fixed.")
    computer.learn()
    assert computer.changes("lamotrigine")
    computer.run("backup", tmp_path / "elsewhere.backup")
    conversation.say("Forget that I take lamotrigine.")
    computer.learn()
    computer.run("approve", *computer.requests_to_forget())
    assert not computer.changes()

    computer.run("restore", tmp_path / "elsewhere.backup", "--yes")
    assert found_in(computer.bytes_in_home(), "lamotrigine") == []
