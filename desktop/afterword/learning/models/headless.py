"""What the agents that run headless share: finding the program, and telling why it failed."""

import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

from afterword.capture.profiles import Profile
from afterword.domain.errors import LearningError
from afterword.domain.sources import agent_of
from afterword.learning.models.endpoints import Endpoint, UnreadableSettingsError
from afterword.learning.models.errors import (
    AGAIN,
    AGAIN_OR_CHANGE,
    BusyError,
    SetupError,
    UnansweredError,
    too_long,
    unknown_model,
)
from afterword.learning.models.protocol import SERVICE_CONTEXT, Answer, LanguageModel, Request
from afterword.system.agent_folders import FOLDERS
from afterword.system.places import Places
from afterword.system.process_group import NOT_STARTED, Ended, run_tethered
from afterword.system.programs import find_program

_LIMIT_WAIT_SECONDS = 900
_SIGNED_OUT = re.compile(r"\b40[13]\b|/login|not logged in|log ?in again|unauthorized|api key|authenticat")
_NO_MODEL = re.compile(r"model_not_found|selected model|model.{0,200}(?:not found|not exist|not supported)")
_LIMITED = re.compile(
    r"\b429\b|rate.limit|usage limit|hit your .{0,20}limit|too many requests|(?:limit|usage).{0,20}\bresets\b"
)
_NO_CREDIT = re.compile(r"credit[ _]balance|insufficient_quota|quota exceeded")
_TOO_LONG = re.compile(r"prompt is too long|context[ _](?:length|window)")
_OLD = re.compile(r"unknown (?:option|feature)|unexpected argument")


@dataclass
class HeadlessModel:
    """A subclass names its program, reads its settings, and answers with `run`."""

    agent: str = field(init=False)  # also the name of its source and of its grant
    title: str = field(init=False)
    transcripts: ClassVar[str]  # their folder, within the profile's
    keys: ClassVar[tuple[str, ...]]  # the variables that sign it in, whatever its profile
    program: ClassVar[str]
    sign_in: ClassVar[str]  # the command
    own_names: ClassVar[re.Pattern[str]]  # of models that mean nothing to another agent

    name: str
    context_tokens: int
    own: bool = False  # it learns only the conversations that it held
    further: Profile | None = None  # in place of its usual profile
    unset: frozenset[str] = frozenset()  # the variables that would lead it to another
    endpoint: Endpoint = field(init=False)
    unreadable: str = field(init=False, default="")  # the settings file that keeps the endpoint unknown
    destination: str = field(init=False)
    additions: str = field(init=False)
    leaves_computer: bool = field(init=False, default=True)

    def __post_init__(self) -> None:
        self.context_tokens = self.context_tokens or SERVICE_CONTEXT
        if self.further:
            self.agent, self.title, self.unset = self.further.name, self.further.title, frozenset(self.keys)
        try:
            self.endpoint = self.endpoint_in(None)
        except UnreadableSettingsError as error:
            self.endpoint, self.unreadable = Endpoint("", "an unknown provider"), str(error)
        self.destination = f"{self.endpoint.party}, through {self.title}"
        if self.own and not self.name:
            self.name = self.endpoint.small_model

    def __str__(self) -> str:
        if self.obstacle:
            return f"{self.title}: the built-in curator learns its conversations. {self.obstacle}"
        return f"{self.title}: {self.name or 'its own model'} at {self.endpoint.party}."

    @cached_property
    def obstacle(self) -> str:
        """Why it can learn none of its own conversations now. Empty if it can."""
        if find_program(self.program) is None:
            return f"The program `{self.program}` is not on the PATH that Afterword starts with."
        if self.unreadable:
            return f"{self.title}'s provider is unknown, because {self.unreadable} cannot be read."
        if not self.endpoint.provider:
            return f"{self.title}'s profiles give its provider more than one address."
        return ""

    @property
    def places(self) -> Places:
        usual = {name: value for name, value in os.environ.items() if name not in self.unset}
        return Places(usual | (self.further.variables if self.further else {}))

    def profile(self) -> Path:
        """The folder of its settings, sign-in and transcripts."""
        return FOLDERS[agent_of(self.agent)].locate(self.places)

    def endpoint_in(self, project: Path | None) -> Endpoint:
        """The endpoint of a run in this project's folder, or in an empty one. Raises UnreadableSettingsError."""
        raise NotImplementedError

    async def answer(self, request: Request) -> Answer:
        raise NotImplementedError

    @property
    def model_arguments(self) -> list[str]:
        return [f"--model={self.name}"] if self.name else []

    async def run(
        self, arguments: Sequence[str], prompt: str, files: Mapping[str, str], variables: Mapping[str, str]
    ) -> Ended:
        found = find_program(self.program)
        changed = {**variables, **dict.fromkeys(self.unset), **(self.further.variables if self.further else {})}
        ended = await run_tethered([*found, *arguments], _inert(prompt), files, changed) if found else None
        if ended is None or ended.code == NOT_STARTED:
            raise SetupError(
                f"The program `{self.program}` cannot be started.",
                "Install it, or put it on the PATH that Afterword starts with, then retry.",
            )
        return ended

    def failure(self, complaint: str) -> LearningError:
        complaint = complaint[-4000:].lower()
        if _OLD.search(complaint):
            return SetupError(
                f"This version of `{self.program}` cannot run without tools and hooks.", "Update it, then retry."
            )
        if _NO_CREDIT.search(complaint):
            return SetupError(f"The account that `{self.program}` uses has no credit left.", "Add some, then retry.")
        if _LIMITED.search(complaint):
            return BusyError(f"`{self.program}` has reached a usage limit.", AGAIN, _LIMIT_WAIT_SECONDS)
        if _NO_MODEL.search(complaint):
            return unknown_model(self.destination, self.name)
        if _SIGNED_OUT.search(complaint):
            there = f" with {self.further.variable}={self.further.path}" if self.further else ""
            return SetupError(f"`{self.program}` is not signed in{there}.", f"Run `{self.sign_in}`{there}, then retry.")
        if _TOO_LONG.search(complaint):
            return too_long(self.destination)
        return UnansweredError(
            f"`{self.program}` ended without an answer.", f"Check that it works in a terminal. {AGAIN_OR_CHANGE}"
        )


def own_agent_of(model: LanguageModel) -> str:
    """The agent's name if this model learns only that agent's conversations, and else empty."""
    return model.agent if isinstance(model, HeadlessModel) and model.own else ""


def _inert(prompt: str) -> str:
    """To these programs `@path` attaches a file, `$name` a skill, and a leading `/` or `!` is a command.

    Written as JSON's escapes, the signs mean the same to the model and nothing to the program.
    """
    return re.sub(r"[@$]|\A\s*[/!]", lambda sign: f"\\u{ord(sign[0][-1]):04x}", prompt)


def records_in(output: str) -> Iterator[dict[str, Any]]:
    """The JSON objects that start its lines. A setting can make an agent print one list of them instead."""
    for start in re.finditer(r"^[{\[]", output, re.MULTILINE):
        try:
            found, _ = json.JSONDecoder().raw_decode(output, start.start())
        except (ValueError, RecursionError):
            continue
        yield from (record for record in (found if isinstance(found, list) else [found]) if isinstance(record, dict))
