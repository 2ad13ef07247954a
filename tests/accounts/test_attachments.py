import base64

import pytest

from afterword.accounts import transfers
from afterword.accounts.transfers import CHUNK_BYTES
from afterword.attachments import reading
from afterword.domain.review import Origin, Selection
from afterword.domain.scope import PRIVATE
from afterword.memory.rules import About, Action, Rule
from afterword.privacy.erasing.targets import Target
from afterword.store.accounts import Share
from tests.support.accounts import attach, choose, connect, keep, problems, synced
from tests.support.attachments import read, screenshot, with_file
from tests.support.context_use.server import StandIn, answer, drop
from tests.support.talk import learn, write_history

PLAN = b"a floor plan"
KEY = b"API_KEY=Zk8Qw3vB7nXp2LmR9tYc4HdF"


def contents(server):
    return sorted(asset.content for asset in server.knowledge.active("asset"))


async def test_an_approved_attachment_is_streamed_and_linked(app, either_server):
    content = bytes(range(256)) * (CHUNK_BYTES // 100)
    await attach(app, content, "plan [2].png")
    await attach(app, b"still waiting", state="waiting")
    await attach(app, b"turned down", state="rejected")
    await attach(app, b"for my eyes", scope=PRIVATE)
    await connect(app, either_server)
    sent = []
    report = await app.accounts.sync(lambda label, done, total: "plan" in label and sent.append(done))

    assert (report.uploaded, report.waiting, contents(either_server)) == (1, 0, [content])
    assert sorted(set(sent)) == [0, CHUNK_BYTES, 2 * CHUNK_BYTES]
    assert "- [plan \\[2\\].png](context-use://asset/plan-2-png), from a conversation" in either_server.text
    either_server.events.clear()
    await synced(app)
    assert either_server.writes == []


async def test_a_pasted_image_says_where_it_came_from_and_goes_with_its_conversation(app, server, tmp_path):
    image = {
        "type": "base64",
        "media_type": "image/png",
        "data": base64.b64encode(b"\x89PNG\r\n\x1a\n" + PLAN).decode(),
    }
    message = {"role": "user", "content": [{"type": "text", "text": "Look."}, {"type": "image", "source": image}]}
    record = {"type": "user", "uuid": "1", "parentUuid": None, "sessionId": "one", "message": message}
    record |= {"cwd": str(tmp_path), "timestamp": "2026-03-01T12:00:00Z"}
    await app.capture.import_paths([write_history(tmp_path / "one.jsonl", [record])])
    await learn(app)
    await app.attachment_reader.catch_up()
    await connect(app, server)
    await synced(app)
    assert server.writes == []

    waiting = await app.database.column("SELECT id FROM attachments")
    await app.review.approve(Selection(attachments=tuple(waiting)), Origin.SCRIPT)
    await synced(app)
    assert "from a conversation in claude-code (said 2026-03-0" in server.text
    await app.purge.forget(Target(conversation="one"), Origin.SCRIPT)
    await synced(app)
    assert [item.archived for item in server.knowledge.items.values()] == [True, True]


@pytest.mark.parametrize(
    ("either_server", "when"), [("earlier", "before"), ("later", "after")], indirect=["either_server"]
)
@pytest.mark.parametrize("event", ["create_asset_upload", "upload", "archive_asset"])
async def test_a_lost_reply_makes_no_second_asset(app, either_server, when, event):
    server = either_server
    server.knowledge.store_asset({"name": "plan.png"}, PLAN.upper())
    await attach(app, PLAN)
    await connect(app, server)
    getattr(server, when)(event, drop)
    first = await app.accounts.sync()
    await synced(app)
    assert contents(server) == [PLAN.upper(), PLAN]

    await choose(app, "none")
    assert first.errors + (await app.accounts.sync()).errors
    await synced(app)
    assert contents(server) == [PLAN.upper()]


async def test_an_uncertain_upload_is_taken_back_if_it_is_unshared(app, server):
    await attach(app, PLAN)
    await connect(app, server)
    server.after("upload", drop)
    await app.accounts.sync()
    assert contents(server) == [PLAN]
    await choose(app, "none")
    await synced(app)
    assert contents(server) == []

    await choose(app, "all")  # the archived one still holds the name
    await synced(app)
    assert contents(server) == [PLAN]


async def test_the_owners_own_copy_is_used_and_never_archived(app, server):
    server.knowledge.store_asset({"name": "plan.png"}, PLAN)
    await attach(app, PLAN)
    await connect(app, server)
    await synced(app)
    await choose(app, "none")
    await synced(app)
    assert (contents(server), "upload" in server.events) == ([PLAN], False)


async def test_a_file_that_two_computers_hold_stays_while_either_shares_it(app, other, server):
    for computer in (app, other):
        await attach(computer, PLAN)
        await connect(computer, server)
        await synced(computer)
    assert (contents(server), server.text.count("plan.png")) == ([PLAN], 1)

    for computer, expected in ((app, [PLAN]), (other, [])):
        await choose(computer, "none")
        await synced(app)
        await synced(other)
        assert (contents(server), server.text.count("plan.png")) == (expected, len(expected))


@pytest.mark.parametrize(("theirs", "expected"), [(PLAN, [PLAN]), (b"another plan", [b"another plan", PLAN])])
async def test_a_name_that_is_taken_during_an_upload_doubles_nothing(app, server, theirs, expected):
    await attach(app, PLAN)
    await connect(app, server)
    server.after("create_asset_upload", lambda: server.knowledge.store_asset({"name": "plan.png"}, theirs))
    await synced(app)
    assert sorted(contents(server)) == sorted(expected)


async def test_an_upload_stops_when_its_attachment_is_unshared(app, server, monkeypatch):
    await attach(app, bytes(8 * CHUNK_BYTES))
    await connect(app, server)
    upload = transfers.upload

    async def unshared_midway(address, transfer, file, size, on_sent):
        async def after_choosing(sent):
            if sent == CHUNK_BYTES:
                await choose(app, "none")  # awaited here, or loopback could take the rest before the commit
            await on_sent(sent)

        return await upload(address, transfer, file, size, after_choosing)

    monkeypatch.setattr(transfers, "upload", unshared_midway)
    await app.accounts.sync()
    assert ("create_asset_upload" in server.events, "upload" in server.events) == (True, False)


@pytest.mark.parametrize("how", ["address", "redirect"])
async def test_bytes_never_go_to_another_origin(app, server, how):
    await attach(app, PLAN)
    await keep(app, "Lives in Porto.")
    await connect(app, server)
    with StandIn() as elsewhere:
        if how == "address":
            server.knowledge.transfer_origin = elsewhere.url
        else:
            server.before("upload", answer(307, location=f"{elsewhere.url}/mcp/asset-transfers/uploads/x"))
        report = await app.accounts.sync()
    assert (elsewhere.received, report.waiting) == ([], 1)
    assert "another address" in report.errors[0].title
    assert "Porto" in server.text


async def test_a_file_that_is_refused_or_missing_is_reported_and_the_rest_goes(app, server):
    for name in ("large", "missing", "fine"):
        await attach(app, name.encode(), name)
    sha256 = await app.database.value("SELECT sha256 FROM attachments WHERE name = 'missing'")
    app.attachment_files.remove(sha256)
    await connect(app, server)
    server.before("upload", answer(413, b"<html>Too large</html>"))
    report = await app.accounts.sync()
    assert (len(report.errors), contents(server), await problems(app)) == (2, [b"fine"], ["account:refused"])

    async with app.database.transaction() as tx:
        await tx.run("UPDATE accounts SET synced_at = 0")
    await app.accounts.step()
    assert server.events.count("upload") == 2
    assert (await app.accounts.sync()).uploaded == 1


async def test_a_rule_uploads_nothing_before_it_is_read_nor_what_shows_a_secret(app, server, tmp_path):
    await app.rules.set(Rule(About.ATTACHMENTS, Action.APPROVE), Origin.SCRIPT)
    await connect(app, server)
    await choose(app, share=Share.ALL)
    await learn(app, with_file("One.", PLAN, cwd=tmp_path), with_file("Two.", KEY, cwd=tmp_path))
    await synced(app)
    assert contents(server) == []
    (waiting,) = await read(app, with_file("Two again.", KEY, cwd=tmp_path, conversation="later"))
    await learn(app, with_file("Once more.", KEY, cwd=tmp_path, conversation="last"))
    await synced(app)
    assert (contents(server), await app.inbox.all_attachments()) == ([PLAN], (waiting.id,))
    await app.review.approve(Selection(attachments=(waiting.id,)), Origin.WINDOW)
    await synced(app)
    assert contents(server) == [KEY, PLAN]


async def test_of_those_kept_before_an_uploaded_one_stays_and_one_with_a_secret_is_held_back(app, server):
    await attach(app, PLAN)
    await connect(app, server)
    await synced(app)
    secret = await attach(app, KEY)
    async with app.database.transaction() as tx:
        await tx.run("UPDATE attachments SET reading = 'backlog', media_type = 'text/plain'")
    await synced(app)
    await app.attachment_reader.catch_up()
    await synced(app)
    assert (contents(server), [one.id for one in await app.attachments.kept() if one.held_back]) == ([PLAN], [secret])
    await app.review.approve(Selection(attachments=(secret,)), Origin.WINDOW)
    await synced(app)
    assert contents(server) == [KEY, PLAN]


async def test_without_ocr_a_kept_picture_is_uploaded_and_says_it_was_not_checked(app, server, monkeypatch, tmp_path):
    monkeypatch.setattr(reading, "ocr_is_installed", lambda: False)
    content = screenshot("Connection refused")
    (picture,) = await read(app, with_file("Why?", content, "image/png", cwd=tmp_path))
    assert "checked for secrets" in picture.reading.note
    await app.review.approve(Selection(attachments=(picture.id,)), Origin.SCRIPT)
    await connect(app, server)
    await choose(app, share=Share.ALL)
    await synced(app)
    assert contents(server) == [content]
