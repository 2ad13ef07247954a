import pytest

from tests.support.curators import MarkedCurator
from tests.support.forgetting import forget, texts
from tests.support.talk import say, teach, turn


@pytest.mark.parametrize(
    ("memory", "retold"),
    [("Swims daily", "You are swimming daily, so rest."), ("Uses Nix", "You are using Nix, so rebuild.")],
)
async def test_another_form_of_the_verb_goes_and_stays_out(app, memory, retold):
    app.curator = MarkedCurator()
    reply = f"{retold} Drink water."
    await teach(app, turn(f"Personal: {memory}."), turn(reply, role="assistant", conversation="other"))

    await forget(app, memory)
    assert await texts(app) == ["Drink water."]

    await say(app, turn(reply, role="assistant", conversation="other"), turn(f"{retold} Sleep.", conversation="copy"))
    assert await texts(app) == ["Drink water.", "Sleep."]
