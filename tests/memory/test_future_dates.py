from pathlib import Path

import pytest

from afterword.domain.memories import Statement
from afterword.domain.scope import PERSONAL
from afterword.domain.time import now
from afterword.store import memories, schema
from tests.support.curators import MarkedCurator
from tests.support.talk import approve_all, learn, teach, turn

MIGRATIONS = Path(schema.__file__).with_name("migrations")
LISBON = turn("Personal (home): Lives in Lisbon.", "2136-03-01T12:00:00Z", conversation="lisbon")


@pytest.fixture(autouse=True)
def _curator(app):
    app.curator = MarkedCurator()


async def move_to(app, town):
    async with app.database.transaction() as tx:
        await memories.keep(tx, Statement(f"Lives in {town}", slots=("home",)), PERSONAL, now())


async def current(app):
    return [memory.text for memory in await app.memories.page()]


@pytest.mark.parametrize("approved_first", [True, False])
async def test_what_is_said_later_replaces_a_statement_dated_in_the_future(app, approved_first):
    await move_to(app, "Faro")
    await (teach if approved_first else learn)(app, LISBON)
    await move_to(app, "Braga")
    await approve_all(app)
    async with app.database.transaction() as tx:
        await memories.redate(tx, await tx.value("SELECT id FROM memories WHERE text = 'Lives in Lisbon'"))
    assert await current(app) == ["Lives in Braga"]


async def test_statements_from_a_clock_that_is_ahead_keep_their_order(app):
    await move_to(app, "Faro")
    await teach(app, turn("Personal (home): Lives in Porto.", "2136-03-02T12:00:00Z"), LISBON)
    assert await current(app) == ["Lives in Porto"]


async def test_the_upgrade_brings_back_what_such_a_statement_had_replaced(app):
    await teach(app, LISBON)
    await move_to(app, "Braga")
    async with app.database.transaction() as tx:
        await tx.run("UPDATE memories SET said_at = 5e12, replaced_by = NULL WHERE text = 'Lives in Lisbon'")
        await memories.confirm(tx, await tx.value("SELECT id FROM memories WHERE text = 'Lives in Braga'"), None)
    assert await current(app) == ["Lives in Lisbon"]
    mending = next(sql for sql in (path.read_text() for path in MIGRATIONS.glob("*.sql")) if "misdated" in sql)
    async with app.database.transaction() as tx:
        for statement in mending[mending.index("CREATE TEMP TABLE misdated") :].split(";")[:4]:
            await tx.run(statement)
    assert await current(app) == ["Lives in Braga"]
