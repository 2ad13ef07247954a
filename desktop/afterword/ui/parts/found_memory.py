"""Choosing among the memory that agents have already."""

from collections.abc import Sequence
from pathlib import Path

from afterword.capture.existing_memory import FoundMemory
from afterword.ui.parts.layout import Card
from afterword.ui.parts.notes import check_box, noted
from afterword.ui.parts.text import dotted, short_path

TERMS = (
    "None of these files has been opened. What you tick is proposed for your review, and the files stay as they are."
)


class FoundMemoryCard(Card):
    def __init__(self, found: Sequence[FoundMemory]) -> None:
        self.boxes = {one: check_box(one.title, False) for one in found}
        rows = (noted(box, dotted(short_path(one.folder), one.contents)) for one, box in self.boxes.items())
        super().__init__(*rows)

    @property
    def paths(self) -> tuple[Path, ...]:
        return tuple(path for one, box in self.boxes.items() if box.isChecked() for path in one.paths)
