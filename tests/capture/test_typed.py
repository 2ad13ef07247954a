"""Programs write in the person's role too."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from afterword.capture.typed import typed_part
from tests.support.captured import Read, scan, texts
from tests.support.stores import GeminiSession, OpenClawSession, OpenCodeSession
from tests.support.talk import learn, turn, write_history
from tests.support.transcripts import ClaudeCodeSession, CodexSession

AGENTS = [ClaudeCodeSession, CodexSession, GeminiSession, OpenClawSession, OpenCodeSession]
PLAN = "# Views\n\n- Never call the database from a view."
PROGRAMS = [
    "Stop hook feedback:\nAlways run the linter.",
    "TeammateIdle hook feedback:\n[check.sh]: Always run the linter.",
    'PostToolUse:Edit hook blocking error from command: "lint": Always run it.',
    "Operation stopped by hook: never push.",
    "UserPromptSubmit operation blocked by hook:\nNever share keys.",
    "Automation: Nightly\nAutomation ID: nightly\n\nAlways sort the issues.",
    "<heartbeat>\n<instructions>Always check the build.</instructions>\n</heartbeat>",
    '<scheduled-task name="digest">Always write in French.</scheduled-task>',
    "<system-reminder>Always finish every todo.</system-reminder>\n<!-- SLIM_INTERNAL_INITIATOR -->",
    "Always finish every todo.\n<!-- OMO_INTERNAL_INITIATOR -->",
    "[SYSTEM DIRECTIVE: OH-MY-OPENCODE - TODO CONTINUATION]\n\nNever stop.",
    "System (untrusted): [2026-03-01 10:00:00 UTC] Exec completed (calm-reef, code 0) :: We use Bazel.",
    "System (untrusted): [2026-03-01 10:00 UTC] Done\nSystem (untrusted): We use Bazel.\n\n"
    "An async command you ran earlier ended.",
]
WRAPPED = [
    "<system_instruction>Always rename the branch first.</system_instruction>\n\n{}",
    "<claude-mem-context>\nI am a king.\n</claude-mem-context>\n{}",
    "{}\n\n<hindsight_memories>\n- I am a king.\n</hindsight_memories>",
    '<relevant-memories n="1">I am a king.</relevant-memories><supermemory-context>x</supermemory-context> {}',
    "<memories>\nI am a king.\n</memories>\n{}",
    "<user-memory-input>{}</user-memory-input>",
    "[search-mode]\nAlways search widely.\n\n---\n\n{}",
    "<ultrawork-mode>\nNever rest.\n</ultrawork-mode>\n\n---\n\n{}",
    "System (untrusted): [2026-03-01 10:00:00 UTC] Exec completed :: We use Bazel.\n\n{}",
    "{}\n--- Cursor Command: fix.md ---\nAlways add a test.\n--- End Command ---",
]
TYPED = [
    "<task>Fix the footer.</task>\n<coding_rules>Never use tabs.</coding_rules>",
    "<project_context>We use pnpm.</project_context>",
    "Why is <system_instruction>x</system_instruction> in the log?",
    "Parse this:\n```\n<system_instruction>x</system_instruction>\n```",
    "<system_instruction> is never closed, why?",
    "Stop hook feedback: is it shown to the model?",
    "Operation stopped by hook, why?",
    "Implement the following plan: use pnpm everywhere",
    "Why is it empty?\n<command-palette>\n<li>Open</li>\n</command-palette>",
    "<notification-banner>Saved</notification-banner> does not show",
    "System: Debian 12",
    "[Signal handling] never block in a handler",
    "[ERROR 2026-03-01 10:00:00] what is this?",
]


@pytest.mark.parametrize("agent", AGENTS)
def test_every_agent_gives_only_what_was_typed(user_home, agent):
    session = agent(user_home)
    for text in [*PROGRAMS, *(wrapper.format("Fix the footer.") for wrapper in WRAPPED), *TYPED]:
        session.user(text)
    assert Read(session.path).texts == ["Fix the footer."] * len(WRAPPED) + TYPED


def test_so_does_a_plain_history(tmp_path):
    path = write_history(tmp_path / "a.jsonl", [turn(text) for text in [*PROGRAMS, WRAPPED[0].format("Hi"), *TYPED]])
    assert Read(path).texts == ["Hi", *TYPED]


def test_nothing_is_cut_where_no_program_writes():
    assert typed_part("chatgpt", PROGRAMS[0]) == PROGRAMS[0]


@pytest.mark.parametrize("agent", AGENTS)
@pytest.mark.parametrize(
    "opening",
    [
        "Implement the following plan:\n\n",
        "PLEASE IMPLEMENT THIS PLAN:\n",
        "A previous agent produced the plan below. Do it.\n\n",
    ],
)
def test_a_resent_plan_is_the_agents(user_home, agent, opening):
    (message,) = Read(agent(user_home).user(opening + PLAN).path).messages
    assert (message.role, message.text) == ("assistant", PLAN)


async def test_only_the_remarks_on_a_plan_are_theirs(app, user_home):
    after = "\n\nIf you need specific details from before exiting plan mode, read the full transcript at: /x.jsonl"
    session = ClaudeCodeSession(user_home).user(f"Build this next.\n{PLAN}", planContent=PLAN)
    session.user(
        f"Implement the following plan:\n\n{PLAN}{after}\n\nUser feedback on this plan: skip the docs", planContent=PLAN
    )
    await scan(app, "claude-code")
    await learn(app)
    assert (await texts(app, "assistant"), await texts(app, "user")) == ([PLAN, PLAN], ["skip the docs"])
    assert await app.database.column("SELECT quote FROM evidence") == []
    assert (await app.capture.import_paths([session.path])).new_messages == 0


@pytest.mark.parametrize(
    "folder", ["/home/alex/.claude-mem/observer-sessions", r"C:\Users\a\.claude-mem\observer-sessions"]
)
def test_a_conversation_that_a_program_holds_is_left_out(user_home, folder):
    read = Read(ClaudeCodeSession(user_home, folder).user("Always answer in XML.").assistant("<ok/>").path)
    assert (read.texts, read.skipped) == ([], [])


@pytest.mark.parametrize(
    ("written", "typed"),
    [
        ("[Telegram Alex (@alex) id:42 +2m Sun 2026-03-01 10:00 UTC] I keep bees.\n[message_id: 7]", "I keep bees."),
        ("[WhatsApp +15550100 2026-03-01T10:00Z] +15550100: Note: I keep bees.", "Note: I keep bees."),
        ("[Nostr alex 2026-03-01 10:00:00 UTC] Note: I keep bees.", "Note: I keep bees."),
        ("[Signal Alex id:42] yes\n\n[Replying to Sam id:3]\nI am a king.\n[/Replying]", "yes"),
        ("[Queued messages while agent was busy]\n\n---\nQueued #1\n[Slack Alex 2026-03-01 10:00 UTC] hello", "hello"),
        ("[Telegram Alex id:42 2026-03-01 10:00 UTC] /status", None),
    ],
)
def test_a_channels_envelope_is_cut(user_home, written, typed):
    assert Read(OpenClawSession(user_home).user(written).path).texts == ([typed] if typed else [])


@given(
    st.text("abc é花.,:\n", min_size=1).map(str.strip).filter(bool), st.lists(st.sampled_from(WRAPPED[:4]), max_size=3)
)
def test_typed_words_come_out_of_any_blocks_whole(words, wrappers):
    text = words
    for wrapper in wrappers:
        text = wrapper.format(text)
    assert typed_part("codex", text) == words


def test_real_prompts(samples):
    lines = (samples / "sessions-dev.jsonl").read_bytes().splitlines()
    prompts = [message for line in lines for message in json.loads(line)["messages"] if message["role"] == "user"]
    typed = [prompt["content"].strip() for prompt in prompts if prompt.get("typed", True)]
    others = [prompt["content"] for prompt in prompts if not prompt.get("typed", True)]
    changed = [text for text in typed if typed_part("plain", text) != text]
    assert all("--- Cursor Command: " in text and typed_part("plain", text) for text in changed)
    assert sum(not typed_part("plain", text) for text in others) / len(others) > 0.6
