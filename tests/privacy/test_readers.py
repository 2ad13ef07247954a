"""A new reader of stored text must go through `privacy.visibility`, or say here why it need not."""

import ast
import re
from pathlib import Path

import afterword

SOURCE = Path(afterword.__file__).parent

_SELECTS_TEXT = re.compile(
    r"SELECT\b(?:(?!FROM).)*?(?:(?<!length\()(?<!length\(s\.)\b(?:text|quote)\b|[ .]\*)(?:(?!FROM).)*"
    r"FROM (?:(?!WHERE).)*?\b(?:passages|messages|actions|summary_lines|evidence|memories)\b",
    re.DOTALL,
)

# Packages and modules, by why they may read all of it.
EXEMPT = {
    "it stores, indexes, copies or erases text, and hands none out": """
        backups capture privacy store accounts/cache learning/changes learning/follow_ups
        learning/screening learning/submitting recall/indexing recall/paraphrases""",
    "only the person sees what it reads": """
        learning/imports learning/inbox learning/recheck learning/tidy_changes
        conversations
        memory/project_splitting""",
    "a curator reads its own job's messages, and its own waiting lessons": "learning/queue learning/waiting_lessons",
    "it only picks the passages to read through recall/records": "recall/reversals",
    "it extracts lines from whole passages, and recall/summaries filters them": "learning/summarising/service",
}


def unfiltered_readers(source):
    for path in sorted(source.rglob("*.py")):
        nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
        is_filtered = any(getattr(node, "module", "") == "afterword.privacy.visibility" for node in nodes)
        strings = (ast.unparse(node) for node in nodes if isinstance(node, ast.JoinedStr | ast.Constant))
        if not is_filtered and any(map(_SELECTS_TEXT.search, strings)):
            yield path.relative_to(source).with_suffix("")


def test_every_reader_of_stored_text_is_filtered_or_exempt():
    exempt = [name for names in EXEMPT.values() for name in names.split()]
    readers = list(unfiltered_readers(SOURCE))
    assert [path.as_posix() for path in readers if not any(map(path.is_relative_to, exempt))] == []


def test_a_new_reader_is_found(tmp_path):
    (tmp_path / "plain.py").write_text('rows = db.all("SELECT s.text FROM passages s")')
    (tmp_path / "filtered.py").write_text(
        'from afterword.privacy.visibility import ORIGIN\nrows = db.all(f"SELECT s.text, {ORIGIN} FROM passages s")'
    )
    assert list(unfiltered_readers(tmp_path)) == [Path("plain")]
