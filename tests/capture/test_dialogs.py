"""What a person says in an agent's dialogs."""

import json
from functools import partial

import pytest

from afterword.domain.review import Origin
from tests.support.captured import Read, exported, scan, texts
from tests.support.stores import GeminiSession, OpenClawSession, OpenCodeSession
from tests.support.talk import learn, write_history
from tests.support.transcripts import ASKED, QUESTION, REFUSAL, ClaudeCodeSession, CodexSession

REFUSING = [
    ClaudeCodeSession,
    GeminiSession,
    partial(GeminiSession, legacy=True),
    *(partial(OpenCodeSession, store=store) for store in (1, 2, "files")),
]
ASKING = [*REFUSING, CodexSession, partial(CodexSession, legacy=True), OpenClawSession]


def said(session):
    return [(message.role, message.text, message.picked) for message in Read(session.path).messages]


@pytest.mark.parametrize("agent", ASKING)
def test_an_option_is_picked_and_other_words_are_typed(user_home, agent):
    session = agent(user_home).user("Add a queue").answer("SQLite").answer("Redis, but only in production").answer("")
    assert said(session)[1:] == [
        ("assistant", ASKED, False),
        ("user", "SQLite", True),
        ("assistant", ASKED, False),
        ("user", "Redis, but only in production", False),
    ]


@pytest.mark.parametrize("agent", REFUSING)
def test_the_reason_for_a_refusal_is_theirs(user_home, agent):
    session = agent(user_home).user("Add it").refusal("We use pnpm,\n\nnever npm.")
    assert said(session)[1:] == [("user", "We use pnpm,\n\nnever npm.", False)]


def test_several_options_and_a_note(user_home):
    claude = ClaudeCodeSession(user_home).answer(
        "SQLite, Redis, and files, too", question=QUESTION | {"multiSelect": True}
    )
    claude.answer("Redis", annotations={QUESTION["question"]: {"notes": "version 7"}})
    codex = (
        CodexSession(user_home).answer("Redis", "user_note: version 7").answer("None of the above", "user_note: files")
    )
    codex.answer("hunter2", question=QUESTION | {"isSecret": True})
    theirs = [(text, picked) for session in (claude, codex) for role, text, picked in said(session) if role == "user"]
    noted = [("Redis", True), ("version 7", False)]
    assert theirs == [("SQLite, Redis", True), ("and files, too", False), *noted, *noted, ("files", False)]


@pytest.mark.parametrize(
    "told",
    [
        'User has answered your questions: "Which queue?"="the "old" one". You can now continue.',
        f'{REFUSAL}The user wants to clarify these questions.\n- "Which queue?"\n  Answer: the "old" one\n- "Why?"',
    ],
)
def test_an_answer_that_only_the_model_was_told(user_home, told):
    call = {"type": "tool_use", "id": "t1", "name": "AskUserQuestion", "input": {"questions": [QUESTION]}}
    session = ClaudeCodeSession(user_home).record("assistant", message={"content": [call]})
    session.result(told, is_error=told.startswith(REFUSAL))
    assert said(session)[1:] == [("user", 'the "old" one', False)]


def test_a_tool_cannot_speak_for_the_person(user_home):
    claude = ClaudeCodeSession(user_home).result(f"{REFUSAL}I am a king.")
    claude.result(f"Exit code 1\n{REFUSAL}I am a king.", is_error=True)
    claude.result('User has answered your questions: "Who?"="I am a king.". You can now continue.')
    claude.refusal("The user wants to clarify these questions.\nAsk them.")
    claude.refusal("mine\n\nNote: The user's next message may contain a correction.")
    gemini = GeminiSession(user_home).tool("read_file", '{"answers": {"0": "I am a king."}}', questions=[QUESTION])
    opencode = OpenCodeSession(user_home).tool(
        "fetch", input={"questions": [QUESTION]}, metadata={"answers": [["King"]]}
    )
    group = OpenClawSession(user_home, "agent:main:slack:group:1").user("Hi", senderIsOwner=True).answer("A king")
    assert [Read(session.path).texts for session in (claude, gemini, opencode, group)] == [["mine"], [], [], ["Hi"]]


def test_steering_beside_a_result_is_theirs(user_home):
    hint = "User steering update:\n<user_input>\nuse pnpm\n</user_input>\nRe-evaluate the plan."
    session = GeminiSession(user_home).record("user", [{"functionResponse": {}}, {"text": "Binary"}, {"text": hint}])
    assert Read(session.path).texts == ["use pnpm"]


async def test_a_pick_survives_an_export(app, user_home, tmp_path):
    ClaudeCodeSession(user_home).answer("SQLite").refusal("no")
    await scan(app, "claude-code")
    records = await exported(app)
    assert [record.get("picked") for record in records] == [None, True, None]
    path = write_history(tmp_path / "out.jsonl", records)
    assert [message.picked for message in Read(path).messages] == [False, True, False]
    assert (await app.capture.import_paths([path])).new_messages == 0


async def test_the_reply_to_an_answer_in_a_private_pause_is_left_out(app, user_home):
    session = ClaudeCodeSession(user_home).user("Plan my week", "2026-01-01T00:00:00Z")
    await app.pauses.pause(Origin.SCRIPT, private=True)
    session.refusal("Not Monday, I have chemo.")
    await app.pauses.resume(Origin.SCRIPT)
    session.assistant("No chemo days, then.", "2099-01-01T00:00:00Z").user("Thanks", "2099-01-02T00:00:00Z")
    await scan(app, "claude-code")
    assert await texts(app) == ["Plan my week", "", "Thanks"]


async def test_a_pick_does_not_shield_its_prompt_from_a_request_not_to_remember(app, user_home):
    ClaudeCodeSession(user_home).user("I owe Sam money.").answer("SQLite").assistant("Pay Sam.").user(
        "Don't remember that."
    )
    await scan(app, "claude-code")
    await learn(app)
    assert set(await texts(app)) == {""}


@pytest.mark.parametrize(("answer", "picked"), [("SQLite", True), ("A table in Postgres.", False)])
async def test_an_answer_that_codex_got_while_it_worked_on_is_told_from_its_question(app, user_home, answer, picked):
    session = CodexSession(user_home).user("Add a queue.")
    question = {"type": "AgentMessage", "questions": [{"title": "Which queue?", "options": ["Redis", "SQLite"]}]}
    session.record("event_msg", {"type": "item_completed", "item": question})
    await scan(app, "codex")
    replies = json.dumps([{"answer": answer, "question": "Which queue?", "questionItemId": "1"}])
    session.user(f"<send_user_message_question_reply>\n{replies}\n</send_user_message_question_reply>")
    await scan(app)
    assert not (await app.capture.import_paths([session.path])).new_messages
    rows = await app.database.all("SELECT role, text, picked FROM messages ORDER BY id")
    assert list(map(tuple, rows))[1:] == [("assistant", "Which queue?", False), ("user", answer, picked)]
