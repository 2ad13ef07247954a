import pytest

from afterword.agents.gateway import Caller
from afterword.agents.service import Agents
from afterword.background.runner import Background
from tests.support.agents import AGENT, grant, repository


@pytest.fixture
def shop(tmp_path):
    return repository(tmp_path / "work" / "shop")


@pytest.fixture
def agents(app):
    return Agents(app)


@pytest.fixture
def tools(agents):
    return agents.tools


@pytest.fixture
async def caller(app, shop):
    """An agent with the default grant, working in the shop."""
    await grant(app)
    return Caller(AGENT, "one", str(shop))


@pytest.fixture
async def background(app):
    running = Background(app)
    async with running.running():
        yield running


@pytest.fixture(params=["app running", "app closed"])
async def either_way(request, app):
    if request.param == "app closed":
        yield
    else:
        async with Background(app).running():
            yield
