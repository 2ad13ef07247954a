"""What a command prints: one JSON object for programs, or text and tables for people."""

import json
import signal
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from afterword.domain.errors import AfterwordError
from afterword.system.streams import is_terminal
from afterword.text.display import printable

Answer = TypeVar("Answer")

_MOST_LISTED = 20


@dataclass(frozen=True)
class Table:
    """Columns named in `wrap` share the width that the others leave."""

    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    wrap: Sequence[str] = ()


class Report:
    def __init__(self, data: Mapping[str, object], *blocks: str | Table, failed: bool = False) -> None:
        self.data = data
        self.blocks = blocks
        self.failed = failed

    def show(self, as_json: bool) -> None:
        if as_json:
            print(json.dumps(self.data), flush=True)
            return
        for block in filter(None, self.blocks):
            if isinstance(block, Table):
                _show_table(block)
            else:
                print(printable(block), flush=True)


def say(message: str) -> None:
    """A message beside the result. It goes to stderr."""
    progress.hide()
    print(printable(message), file=sys.stderr, flush=True)


def ask(prompt: Callable[..., Answer], *question: str, **settings: Any) -> Answer:
    """Wait for the person's answer. Under asyncio, Ctrl-C would only cancel the task once they have given one."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        return prompt(*question, **settings)
    finally:
        signal.signal(signal.SIGINT, before)


def show_error(error: AfterwordError, as_json: bool) -> None:
    say(f"afterword: {error}")
    Report({"error": error_json(error)}).show(as_json)


def error_json(error: AfterwordError) -> dict[str, object]:
    return {"title": error.title, "action": error.action}


def listed(title: str, items: Sequence[str]) -> list[str]:
    more = [f"and {len(items) - _MOST_LISTED:,} more"] if len(items) > _MOST_LISTED else []
    return [f"{title}:", *(f"  {item}" for item in [*items[:_MOST_LISTED], *more])] if items else []


class _ProgressBar:
    """One bar on stderr, when that is a terminal. It appears when it is called, and goes before anything is printed."""

    _bar: Any = None

    def __call__(self, label: str, done: int, total: int | None) -> None:
        if self._bar is None and is_terminal(sys.stderr):
            from rich.console import Console
            from rich.progress import Progress, TextColumn

            columns = TextColumn("{task.description}", markup=False), *Progress.get_default_columns()[1:]
            self._bar = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
            self._task = self._bar.add_task(printable(label), total=total)
            self._bar.start()
        if self._bar:
            self._bar.update(self._task, description=printable(label), completed=done, total=total)

    def hide(self) -> None:
        if self._bar:
            self._bar.stop()
        self._bar = None


progress = _ProgressBar()


def _show_table(table: Table) -> None:
    from rich import box, console, text
    from rich import table as rich_table

    drawn = rich_table.Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for name in table.columns:
        drawn.add_column(name, no_wrap=name not in table.wrap, overflow="fold")
    for row in table.rows:
        drawn.add_row(*(text.Text(printable(cell)) for cell in row))  # Text: brackets are not markup
    console.Console(width=None if is_terminal(sys.stdout) else 160).print(drawn)
