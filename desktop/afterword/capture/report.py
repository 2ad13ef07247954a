"""What a scan or an import did."""

from dataclasses import dataclass

from afterword.text.display import counted


@dataclass(frozen=True, slots=True)
class Skipped:
    path: str
    cause: str
    line: int | None = None

    @property
    def reason(self) -> str:
        return f"Skipped line {self.line}: {self.cause}" if self.line else self.cause

    def __str__(self) -> str:
        return f"{self.path}: {self.reason}"


@dataclass(frozen=True, slots=True)
class CaptureReport:
    conversations: int = 0
    messages: int = 0  # read, whether new or not
    new_messages: int = 0
    attachments: int = 0  # new ones
    skipped: tuple[Skipped, ...] = ()
    left_out: int = 0  # ignored by a rule, said in a private pause, or forgotten
    memories: int = 0  # from an export of memories
    new_memories: int = 0
    files: int = 0  # that could be read, at least in part
    paused: bool = False

    @property
    def read_nothing(self) -> bool:
        return not self.files

    @property
    def summary(self) -> str:
        if not self.messages and not self.memories:
            return "Afterword is paused, so nothing was read." if self.paused else "No new messages."
        new = f"{count:,} new" if (count := self.new_messages + self.new_memories) else "none new"
        left_out = f", {self.left_out:,} left out as ignored, private or forgotten" if self.left_out else ""
        attachments = f", with {counted(self.attachments, 'new attachment')}" if self.attachments else ""
        messages = (
            self.messages and f"{counted(self.messages, 'message')} in {counted(self.conversations, 'conversation')}"
        )
        memories = self.memories and counted(self.memories, "memory", "memories")
        read = " and ".join(part for part in (messages, memories) if part)
        return f"Read {read}: {new}{attachments}{left_out}."


@dataclass(frozen=True, slots=True)
class CaptureProgress:
    label: str
    done: int  # bytes
    total: int
