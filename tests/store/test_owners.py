"""Only the owner that `schema.sql` names writes to a table, and the front ends hold no SQL."""

import ast
import re
from functools import cache
from pathlib import Path

import pytest

import afterword
from afterword.store import schema

SOURCE = Path(afterword.__file__).parent
STORE = Path(schema.__file__).parent.name
SCHEMA = Path(schema.__file__).with_suffix(".sql").read_text(encoding="utf-8")
FRONT_ENDS = ("cli", "ui")
ANY = "{}"  # a table whose name is in a variable

# Modules of the store whose work is on no table in particular.
WHOLE_DATABASE = {
    "database": "`insert` and `update` themselves, whose callers are checked",
    "compaction": "it optimises every full-text index before VACUUM",
    "later_settings": "a restore carries rows over from one database to another",
    "texts": "forgetting and masking rewrite words in whichever table holds them",
}
# Other writes that name no table of the schema.
ALSO = {
    (f"{STORE}/search_indexes", ANY): "it empties each of its three full-text indexes",
    ("capture/fingerprints", "counts"): "a temporary database of its own",
}

_VERB = r"(?:INSERT|REPLACE|OR \w+) INTO|(?<!DO )UPDATE(?: OR \w+)?|DELETE FROM|(?:ALTER|DROP) TABLE"
_WRITE = re.compile(rf"""\b(?:{_VERB})(?: ["'`\[]?(\w+|{{}})| ?$)""")
_SQL = re.compile(r"\b(?:SELECT|PRAGMA|VACUUM|WHERE)\b")


@cache
def owners():
    """Each table or view, with the module on the `Owner` line above it."""
    _, *sections = re.split(r"^-- Owner: (\w+)\.py$", SCHEMA, flags=re.MULTILINE)
    return {
        name: f"{STORE}/{owner}"
        for owner, section in zip(sections[::2], sections[1::2], strict=True)
        for name in re.findall(r"^CREATE (?:VIRTUAL TABLE|TABLE|VIEW) (\w+)", section, re.MULTILINE)
    }


def strings(node):
    """Each string literal, with `{}` for what is formatted into it. Docstrings are left out."""
    if isinstance(node, ast.JoinedStr):
        yield "".join(part.value if isinstance(part, ast.Constant) else ANY for part in node.values)
    elif isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield node.value
    elif not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)):
        for child in ast.iter_child_nodes(node):
            yield from strings(child)


def written(tree):
    for text in strings(tree):
        for table in _WRITE.findall(re.sub(r"\{\w*\}|%s", ANY, re.sub(r"\s+", " ", text))):
            yield table or ANY
    for node in ast.walk(tree):
        # A list's `insert` and a dict's `update` are not awaited.
        call = node.value if isinstance(node, ast.Await) else None
        if isinstance(call, ast.Call) and getattr(call.func, "attr", "") in ("insert", "update"):
            is_verb = call.args and ast.unparse(call.args[0]) == "tx"  # of an owner, which takes the transaction
            if not is_verb and len(call.args) + len(call.keywords) > 1:
                yield call.args[0].value if call.args and isinstance(call.args[0], ast.Constant) else ANY


def faults(module, code):
    tree, owner_of = ast.parse(code), owners()
    if module in (f"{STORE}/{name}" for name in WHOLE_DATABASE):
        return []
    found = [
        f"{module} writes to {table}"
        for table in written(tree)
        if owner_of.get(table) != module and (module, table) not in ALSO
    ]
    if module.partition("/")[0] in FRONT_ENDS:
        found += [f"{module} has SQL: {text}" for text in strings(tree) if _SQL.search(text)]
    return found


def test_every_table_has_one_owner():
    names = re.findall(r"^CREATE (?:VIRTUAL TABLE|TABLE|VIEW) (\w+)", SCHEMA, re.MULTILINE)
    assert names == list(owners())
    modules = {*owners().values(), *(f"{STORE}/{name}" for name in WHOLE_DATABASE), *(module for module, _ in ALSO)}
    assert [module for module in modules if not (SOURCE / f"{module}.py").is_file()] == []


def test_only_its_owner_writes_to_a_table():
    found = []
    for path in sorted(SOURCE.rglob("*.py")):
        found += faults(path.relative_to(SOURCE).with_suffix("").as_posix(), path.read_text(encoding="utf-8"))
    assert found == []


@pytest.mark.parametrize(
    "statement",
    [
        """tx.run("UPDATE jobs SET state = 'done'")""",
        """tx.run("UPDATE OR IGNORE jobs SET state = 'done'")""",
        '''tx.run("""INSERT OR REPLACE\n    INTO\n    jobs VALUES (1)""")''',
        """tx.run(f"DELETE FROM jobs WHERE id IN {EACH}")""",
        """tx.insert("jobs", values)""",
        """self.staged.update("jobs", 1, values)""",
    ],
)
def test_a_write_outside_its_owner_is_found(statement):
    code = f"async def f():\n    await {statement}"
    assert faults(f"{STORE}/jobs", code) == []
    for module in ("learning/queue", f"{STORE}/changes", "learning/texts"):
        assert faults(module, code) == [f"{module} writes to jobs"]


@pytest.mark.parametrize(
    "statement",
    [
        """tx.run(f"DELETE FROM {table}")""",
        """tx.run("DELETE FROM " + table)""",
        """tx.run("UPDATE {name} SET a = 1".format(name=table))""",
        """tx.insert(table, values)""",
        """tx.insert(self.table, values)""",
        """tx.update(table=table, row_id=1, values=values)""",
    ],
)
def test_a_table_in_a_variable_is_found(statement):
    assert faults(f"{STORE}/jobs", f"async def f():\n    await {statement}") == [f"{STORE}/jobs writes to {ANY}"]


def test_a_read_is_found_only_in_a_front_end():
    code = 'QUERY = "SELECT 1 FROM jobs"'
    assert [len(faults(module, code)) for module in ("cli/jobs", "ui/pages/inbox", "learning/queue")] == [1, 1, 0]
