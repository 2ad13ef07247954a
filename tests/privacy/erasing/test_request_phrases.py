import pytest
from hypothesis import given
from hypothesis import strategies as st

from afterword.domain.messages import Message, Role
from afterword.privacy.request_cover import WHOLE, Reading
from afterword.text.sentences import sentence_spans, without_spans

FACT = "I have epilepsy."


def left_of(*texts, asking=False):
    """What sure requests leave of a conversation, or with `asking` all requests. `A: ` starts the assistant's text."""
    messages = [
        Message(index, Role.ASSISTANT if text.startswith("A: ") else Role.USER, text.removeprefix("A: "))
        for index, text in enumerate(texts, 1)
    ]
    covers = [cover for cover in Reading(messages, 0, []).covers if asking or cover.request.sure]
    left = []
    for message in messages:
        going = {sentence for cover in covers for sentence in cover.sentences.get(message.id, ())}
        assert all(sentence in message.text for sentence in going)
        spans = [(a, b) for a, b in sentence_spans(message.text) if WHOLE in going or message.text[a:b] in going]
        left.append(without_spans(message.text, spans) if spans else message.text)
    return left


@pytest.mark.parametrize(
    "text",
    [
        "Don't remember this: I have epilepsy.",
        "Don’t remember this, but I have epilepsy.",
        "dont remember this. I have epilepsy",
        "I have epilepsy. Please do not remember that.",
        "I have epilepsy (off the record).",
        "I have epilepsy, but keep that off the record.",
        "Off the record, I have epilepsy. It started in May.",
        "off the record I have epilepsy",
        "I have epilepsy. Don't save that to memory.",
        "Ich habe Epilepsie. Merk dir das nicht.",
        "不要记住这个：我有癫痫。",
    ],
)
def test_a_request_takes_the_words_beside_it(text):
    assert left_of("We use npm.", text, "Fix the build.") == ["We use npm.", "", "Fix the build."]


def test_the_rest_of_the_message_stays():
    assert left_of("We use npm. Off the record: I have epilepsy.") == ["We use npm."]
    assert left_of("I have epilepsy. Don't remember that. We use npm.") == ["We use npm."]


@pytest.mark.parametrize(
    "request_",
    ["Don't remember that.", "Actually, don't remember this", "That was off the record.", "Forget I said that"],
)
def test_a_request_alone_takes_the_message_before_and_both_answers(request_):
    left = left_of("We use npm.", "A: Noted.", FACT, "A: Seizures are tiring.", request_, "A: I won't.", "Carry on.")
    assert left == ["We use npm.", "Noted.", "", "", "", "", "Carry on."]


def test_a_request_and_a_new_task():
    assert left_of(FACT, "Don't remember this. Now fix the build.") == ["", "Now fix the build."]


@pytest.mark.parametrize("request_", ["Off the record:", "Don't remember what I'm about to say."])
def test_a_request_may_announce_the_next_message(request_):
    assert left_of("We use npm.", request_, "A: Go on.", FACT, "Carry on.") == ["We use npm.", "", "", "", "Carry on."]


def test_it_lasts_until_back_on_the_record():
    left = left_of("Let's go off the record.", FACT, "My boss doesn't know.", "Back on the record. We use npm.")
    assert left == ["", "", "", "Back on the record. We use npm."]


def test_a_whole_conversation_is_never_erased_unasked():
    said = (FACT, "Don't remember this conversation.")
    assert left_of(*said) == list(said)


@pytest.mark.parametrize(
    "text",
    [
        "Don't remember that lol",
        "That's private, don't remember it.",
        "Too much detail, don't remember that.",
        "Please delete that from your memory.",
        "Forget what I just said.",
        "scratch what I just said",
        "forget what I just sent",
        "Oops, don't remember the screenshot I pasted.",
        "pretend I never said that",
        "oops wrong window, forget that",
        "don't make a memory out of that",
        "no need to save that one",
        "Keep that to yourself.",
        "Don't save that.",
        "Don't keep that.",
        "don't keep that, it's private",
        "Can you not remember that?",
        "I don't want this saved in your memory",
        "Please forget that.",
        "That stays between us.",
        "The button should read:\nDon't remember that",
        "Translate to German: Don't remember my last message.",
        "Labels\n- Don't remember that",
        "How do you say this in French? Don't remember that.",
        "Oops, that was too much. Don't remember that.",
        "I shouldn't have told you that. Please don't keep it.",
        "I didn't mean to send that. Don't remember that.",
        "I'd prefer that you not store that.",
        "Keep it out of your notes.",
        "Unremember that",
        "can you un-learn what I just told you?",
        "Please unsee that.",
        "Wrong chat. Forget it.",
        "Forget this. Wrong window, sorry!",
        "Sorry, that wasn't meant for you - please disregard",
        "That was meant for my sister.\nIgnore it.",
        "I pasted that by mistake, delete it",
        "I accidentally sent that. Erase it from your memory.",
        "Hm, that was too personal. Forget it.",
        "Actually, forget that.",
    ],
)
def test_a_doubtful_request_erases_nothing_and_hides_the_message_before(text):
    assert left_of("We use npm.", FACT, text) == ["We use npm.", FACT, text]
    assert left_of("We use npm.", FACT, text, asking=True)[:2] == ["We use npm.", ""]


@pytest.mark.parametrize(
    "text",
    [
        "don't remember that i changed this file",
        "The modes are public, off the record, and secret.",
        "Add a menu item. Don't remember this. That is its label.",
    ],
)
def test_a_plain_form_inside_a_longer_sentence_only_asks(text):
    assert left_of(text) == [text]
    assert left_of(text, asking=True) == [""]


def test_a_slip_that_is_taken_back_in_its_own_message_leaves_the_one_before():
    said = ("We use npm.", f"{FACT} Ugh, wrong chat. Forget it. Fix the build.")
    assert left_of(*said, asking=True) == ["We use npm.", "Fix the build."]


@pytest.mark.parametrize(
    "text",
    [
        "Forget it.",
        "Forget that, use a list.",
        "Forget that. Use a list.",
        "Oops, ignore that.",
        "That method is private, delete it.",
        "It opens in the wrong window. Ignore the tests for now.",
        "Add an unsend button.",
    ],
)
def test_never_mind_asks_nothing(text):
    assert left_of(FACT, text, asking=True) == [FACT, text]


def test_a_doubtful_stretch_hides_until_it_ends():
    said = ("We use npm.", "Can we go off the record?", FACT, "It is hard.", "Back on the record.")
    assert left_of(*said) == list(said)
    assert left_of(*said, asking=True) == [said[0], "", "", "", said[4]]


def test_an_answer_to_the_assistants_question_is_doubtful():
    assert left_of(FACT, "A: Do you remember adding this flag?", "Don't remember that.")[0] == FACT


def test_a_repeated_request_means_the_same_words():
    assert left_of("We use npm.", FACT, "Forget what I just said.", "Don't remember that.") == [
        "We use npm.",
        "",
        "",
        "",
    ]


@pytest.mark.parametrize(
    "ending", ["ok we can go on the record again", "Right, so we're back on the record now!", "You can remember again."]
)
def test_any_wording_ends_a_stretch_and_a_denial_does_not(ending):
    left = left_of("We're off the record.", "This isn't on the record, right?", f"{FACT} {ending}", "Fix the build.")
    assert left == ["", "", ending, "Fix the build."]


@pytest.mark.parametrize("ending", ["Done, you can record again.", "You may save things now.", "Anyway, back to work."])
def test_after_what_may_end_a_stretch_the_rest_is_hidden_and_not_erased(ending):
    said = ("We're off the record.", "Keep this off the record.", FACT, ending, "Fix the build.", "Thanks.")
    assert left_of(*said) == ["", "", "", *said[3:]]
    assert not any(left_of(*said, asking=True))


def test_going_back_on_the_record_asks_about_what_a_narrower_request_left():
    said = ("Off the record.", FACT, "My boss doesn't know.", "Back on the record.")
    assert left_of(*said) == ["", "", *said[2:]]
    assert left_of(*said, asking=True) == ["", "", "", said[3]]


def test_a_later_echo_goes_too():
    left = left_of(
        "Off the record, I take lamotrigine daily.", "A: Fine.", "Plan my day.", "A: Rise. Take lamotrigine daily."
    )
    assert left[2:] == ["Plan my day.", "Rise."]


@pytest.mark.parametrize(
    "text",
    [
        "Don't save this file.",
        "no, don't store it, compute it each time",
        "Don't keep it, use a generator.",
        "I don't like the output, don't save that.",
        "Don't store this in memory, stream it.",
        "Don't forget that I have epilepsy.",
        "I don't remember this.",
        "I really don't remember that function.",
        "Hmm, don't remember that.",
        "Don't remember that, is it new?",
        "I looked at the commit but don't remember that.",
        "If the box is unticked, don't remember this.",
        "Why don't you remember this?",
        "Take the flag off the record before saving.",
        "What does off the record mean?",
        "Add off-the-record messaging.",
        'Label the button "Don\'t remember this".',
        "```\n# off the record\ndon't remember this\n```",
        "Forget that, use a list.",
        "A: Off the record, I cannot say.",
    ],
)
def test_ordinary_talk_erases_nothing(text):
    assert left_of(FACT, text) == [FACT, text.removeprefix("A: ")]


PIECES = ["don't remember ", "this", "that", "off the record", ". ", ", ", ":", "\n", '"', "```", "İ", FACT, "but "]


@given(st.lists(st.lists(st.sampled_from(PIECES) | st.text(max_size=5), max_size=12).map("".join), max_size=4))
def test_excerpts_are_always_the_messages_own_words(texts):
    assert len(left_of(*texts)) == len(texts)
