"""What masking carries from one import or scan to the next."""

from tests.bench.secrets.lines import filled
from tests.support.talk import say, turn

(VALUE,), _ = filled("‹m14›", 0)


async def texts(app):
    return await app.database.column("SELECT text FROM messages ORDER BY id")


async def test_a_value_is_masked_in_a_later_reply_and_in_another_conversation(app):
    await say(app, turn(f"The root password is {VALUE}"))
    later = [turn(f"I ran `connect db1/{VALUE}`.", role="assistant"), turn(f"Try {VALUE}!", conversation="other")]
    await say(app, *later)
    assert await texts(app) == ["The root password is [secret]", "I ran `connect db1/[secret]`.", "Try [secret]!"]
    assert (await say(app, *later)).new_messages == 0
    assert not any(VALUE.encode() in path.read_bytes() for path in app.home.root.rglob("*") if path.is_file())


async def test_an_answer_is_masked_only_right_after_the_question(app):
    await say(app, turn("Which password should I use?", role="assistant"))
    await say(app, turn("Heron2031!"))
    await say(app, turn("Falcon2032!"))
    assert (await texts(app))[1:] == ["[secret]", "Falcon2032!"]


async def test_a_message_does_not_double_once_a_value_in_it_is_known(app):
    earlier = turn(f"Deploy with {VALUE} and API_TOKEN=Xq81mZ0pLw7Kd2 please")
    await say(app, earlier)
    await say(app, turn(f"my password is {VALUE}", conversation="other"))
    assert (await say(app, earlier)).new_messages == 0
