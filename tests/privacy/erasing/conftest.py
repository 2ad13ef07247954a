import pytest

from tests.support.curators import MarkedCurator


@pytest.fixture
async def app(app):
    app.curator = MarkedCurator()
    return app
