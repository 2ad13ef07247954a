"""Tells what a person typed from what a program wrote in their role, where the record itself does not say.

Readers go by the marks of their format first. This is for what is left, and is shared, since launchers, plug-ins and
memory tools work with several agents. It comes after the fingerprint, so a change here stores no message twice.
"""

import re
from typing import NamedTuple

# No program writes in the person's role there.
_ALL_TYPED = ("chatgpt", "claude-ai", "memory-files")

# People use tags too, such as <task> or <coding_rules>. A program's tag is named for the program's own parts.
_PROGRAM_TAG = re.compile(
    r"(?=.*[-_]).*(?:memor(?:y|ies)|(?<![a-z])(?:mem0?|recall(?:ed)?|system|hook|ide|bash|plugins?|"
    r"teammate|subagent|delegation|scheduled|automation|injected|pasted)(?![a-z]))"
    # Not <command-palette> or <notification-banner>, which are parts of a web page.
    r"|.*[-_](?:reminder|notification|command)$|local-command-|command-(?:name|message|args|contents)$"
    r"|(?:environment|session|goal)[-_]context$|user_instructions$|ultrawork-mode$"
    r"|(?:heartbeat|supermemory|memories)$",
    re.IGNORECASE,
)
_TAG_OR_FENCE = re.compile(r"^(?P<fence> {0,3}```)|<(?P<end>/?)(?P<tag>[A-Za-z][\w-]{0,60})(?:\s[^<>]{0,500})?>", re.M)
_ROUND_TYPED = ("command-args", "user-memory-input")  # the person's words after a slash command, or after `#`

_PROGRAMS_PROMPT = re.compile(
    r"""
    # Hooks
      (?:[A-Z][a-z]+){1,4}(?::\S+)?\ hook\ (?:feedback:\ *[\n\[]|blocking\ error\b[^\n]{0,200}?:|additional\ context:)
    | (?:Operation|(?:[A-Z][a-z]+){2,4}\ operation)\ (?:stopped|blocked)\ by\ hook(?::|\W*\Z)
    # Timers and automations
    | Automation:\ [^\n]*\nAutomation\ ID:
    | \[(?:cron:|SCHEDULED\ TASK|SYSTEM\ (?:DIRECTIVE|REMINDER|NOTIFICATION)|(?:ALL\ )?BACKGROUND\ TASK)
    | An\ async\ command\ (?:you\ ran\ earlier|completion\ event)
    | A\ scheduled\ reminder\ has\ been\ triggered
    # What a client says for a button, a command or an event
    | The\ user\ (?:wants\ to\ clarify\ these\ questions|has\ indicated\ they\ have\ provided\ enough\ answers)
    | Unknown\ (?:slash\ command|command|skill):\ /?[\w:.-]+(?:\.\ Did\ you\ mean\ \S+)?\Z
    | Tool\ loaded\.\Z
    | Base\ directory\ for\ this\ skill:
    | This\ session\ is\ being\ continued\ from\ a\ previous\ conversation
    | Generate\ a\ file\ named\ AGENTS\.md\ that\ serves\ as\ a\ contributor\ guide
    | (?:[^\n]*\n\n)?Implement\ the\ plan\ as\ specified,\ it\ is\ attached\ for\ your\ reference\.
    """,
    re.VERBOSE,
)
# OpenCode's plug-ins sign their prompts at the end, so as to know them again.
_SIGNED = re.compile(r"^<!-- \w+_INTERNAL_INITIATOR -->\Z|\u2063\u2060\u200b[\u200b-\u200d\u2060\u2063]*\Z", re.M)
_PLUG_IN_MODE = re.compile(r"\A\[(?:search|analyze)-mode\]\n.*?\n---\n", re.DOTALL)
_EXPANDED_COMMAND = re.compile(r"^--- Cursor Command: .*?(?:^--- End Command ---$|\Z)", re.DOTALL | re.MULTILINE)
_STEERING = re.compile(r"User (?:steering update|hints):\n<user_input>\n(.*?)\n</user_input>", re.DOTALL)

_PLAN = re.compile(
    r"(?:Implement the following plan:|PLEASE IMPLEMENT THIS PLAN:|A previous agent produced the plan below[^\n]*)"
    r"[ \t]*\n"
)
_PLAN_FEEDBACK = "\n\nUser feedback on this plan: "
_AFTER_PLAN = "\n\nIf you need specific details from before exiting plan mode"

# OpenClaw's events, and what it puts round a message from a channel.
_EVENT = re.compile(r"^System \(untrusted\):[^\n]*\n?", re.MULTILINE)
_CHANNEL_NOTE = re.compile(
    r"\A\[Chat messages since your last reply.*?^\[Current message[^\]\n]*\]\n"
    r"|^\[Replying to [^\n]*\]\n(?:(?!^\[Replying to ).){0,5000}?\n\[/Replying\]$"
    r"|^(?:\[(?:message_id|from): [^\]\n]*\]|\[Queued messages while agent was busy\]|---\nQueued #\d+[^\n]*)$",
    re.MULTILINE | re.DOTALL,
)
_ENVELOPE = re.compile(
    r"^\[(?P<header>(?:WebChat|WhatsApp|Telegram|Signal|Slack|Discord|iMessage|Matrix) (?=[^\]\n]{0,200}\d)"
    r"[^\]\n]{1,200}|i?[A-Z][a-z][^\]\n]{0,200} \d{4}-\d\d-\d\d[ T]\d\d:\d\d[^\]\n]{0,30})\](?!\() *"
    r"(?P<label>(?P<sender>[^:\n]{1,80}): )?",
    re.MULTILINE,
)
_PROGRAMS_FOLDER = re.compile(r"[/\\]\.claude-mem[/\\]observer-sessions(?:[/\\]|\Z)")


class Parts(NamedTuple):
    typed: str
    plan: str = ""  # the agent's own, which its client sent back to it


def typed_part(source: str, text: str) -> str:
    """What the person typed of a text in their role. Empty if a program wrote all of it."""
    return parts_of_prompt(source, text).typed


def parts_of_prompt(source: str, text: str) -> Parts:
    text = text.strip()
    if source in _ALL_TYPED:
        return Parts(text)
    if _SIGNED.search(text[-200:]):
        return Parts("")
    text = _EVENT.sub("", _EXPANDED_COMMAND.sub("", _without_blocks(text)))
    if source == "openclaw":
        text = _ENVELOPE.sub(_after_envelope, _CHANNEL_NOTE.sub("", text))
    text = _PLUG_IN_MODE.sub("", text.strip()).strip()
    if opening := _PLAN.match(text):
        plan, _, feedback = text[opening.end() :].partition(_PLAN_FEEDBACK)
        return Parts(feedback.strip(), plan.partition(_AFTER_PLAN)[0].strip())
    if steering := _STEERING.match(text):
        return Parts(steering[1].strip())
    return Parts("" if _PROGRAMS_PROMPT.match(text) else text)


def is_resent_plan(text: str) -> bool:
    return bool(_PLAN.match(text.lstrip()))


def is_programs_folder(folder: str) -> bool:
    """Whether a program holds the conversations there, with nobody typing."""
    return bool(_PROGRAMS_FOLDER.search(folder))


def _without_blocks(text: str) -> str:
    """Cuts a program's elements that stand by themselves. One inside a sentence or a code block is being talked of."""
    if "</" not in text:
        return text
    marks = list(_TAG_OR_FENCE.finditer(text))
    last_end = {mark["tag"]: mark.start() for mark in marks if mark["end"]}
    kept, position, in_code = [], 0, False
    opening: re.Match[str] | None = None
    for mark in marks:
        if opening:
            if mark["end"] and mark["tag"] == opening["tag"]:
                inside = text[opening.end() : mark.start()] if mark["tag"] in _ROUND_TYPED else ""
                kept += [text[position : opening.start()], inside]
                position, opening = mark.end(), None
        elif mark["fence"]:
            in_code = not in_code
        elif not (in_code or mark["end"]) and last_end.get(mark["tag"], 0) > mark.start():
            before = text[max(position, mark.start() - 20) : mark.start()].rstrip(" \t")
            if before[-1:] in ("", "\n") and _PROGRAM_TAG.match(mark["tag"]):
                opening = mark
    rest = "".join([*kept, text[position:]]).strip()
    return rest.removeprefix("---\n") if kept else rest


def _after_envelope(envelope: re.Match[str]) -> str:
    """The sender's name may follow it, and is then in it too."""
    sender = envelope["sender"]
    is_label = sender and (sender == "(self)" or f" {sender} " in envelope["header"])
    return "" if is_label else envelope["label"] or ""
