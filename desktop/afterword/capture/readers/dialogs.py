"""What a person answers in an agent's dialogs. Every agent records it as a tool's result."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from afterword.capture.items import Said
from afterword.capture.values import Fields, joined, object_of, parts_of, text_of
from afterword.domain.messages import Role


class Line(NamedTuple):
    role: Role
    text: str
    picked: bool = False


def typed_line(text: str) -> list[Line]:
    return [Line(Role.USER, text)] if text.strip() else []


def answered(question: Fields, answers: Sequence[str]) -> list[Line]:
    """The question with its options, then the options that were picked, then what was typed."""
    options = [option for option in parts_of(question.get("options")) if text_of(option.get("label"))]
    labels = [option["label"] for option in options]
    picked, typed = [], []
    for answer in answers:
        chosen, rest = _divided(answer, labels, several=bool(question.get("multiSelect")))
        picked += chosen
        typed.append(rest)
    replies = ([Line(Role.USER, ", ".join(picked), picked=True)] if picked else []) + typed_line(joined(typed))
    if not replies or question.get("isSecret"):
        return []
    listed = (": ".join(filter(None, [f"- {o['label']}", text_of(o.get("description"))])) for o in options)
    return [Line(Role.ASSISTANT, joined([text_of(question.get("question")), *listed])), *replies]


def messages_of(lines: Iterable[Line], like: Said) -> Iterator[Said]:
    """`like` is a reply that stands for the tool's result. Typed words do not go with the prompt, as the rest does."""
    for number, line in enumerate(lines):
        yield replace(
            like,
            role=line.role,
            text=line.text,
            picked=line.picked,
            identity=(*like.identity, "dialog", number),
            asked_at=None if line.role is Role.USER and not line.picked else like.asked_at,
            recoverable=True,
        )


def question_of(text: object, labels: object) -> Fields:
    return {"question": text, "options": [{"label": label} for label in texts_in(labels)]}


def questions_in(arguments: object) -> list[Fields]:
    return parts_of(object_of(arguments).get("questions") or [])


def texts_in(answer: object) -> list[str]:
    return [text_of(each) for each in (answer if isinstance(answer, list) else [answer])]


def _divided(answer: str, labels: list[str], *, several: bool) -> tuple[list[str], str]:
    """Where several may be picked, they are joined by commas, with any typed words last."""
    picked, rest = [], answer.strip()
    if not several:
        return ([rest], "") if rest in labels else ([], rest)
    left = sorted(labels, key=len, reverse=True)
    while label := next((label for label in left if f"{rest}, ".startswith((f"{label}, ", f'"{label}", '))), None):
        picked.append(label)
        left.remove(label)
        rest = rest[len(label) + (2 if rest.startswith(label) else 4) :]
    return picked, rest
