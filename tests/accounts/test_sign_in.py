import asyncio
import socket
from urllib.parse import parse_qs, urlsplit

import pytest

from afterword.accounts import sign_in as sign_in_module
from afterword.accounts import tokens
from afterword.accounts.addresses import parse_server
from afterword.accounts.errors import SignInError
from afterword.domain.errors import UsageError
from afterword.domain.review import Origin
from afterword.store.accounts import Choices
from afterword.system.keyring import KeyringError, NoKeyringError
from tests.support.accounts import connect, fetch, files_holding, final_address, keep, problems, synced, tokens_of
from tests.support.context_use.server import StandIn, answer, drop


def signing_in(app, server):
    return app.accounts.signing_in(server.url, Choices(), Origin.SCRIPT)


def listener_of(sign_in):
    return urlsplit(parse_qs(urlsplit(sign_in.url).query)["redirect_uri"][0])


def is_listening(address):
    with socket.socket() as probe:
        return probe.connect_ex((address.hostname, address.port)) == 0


@pytest.mark.parametrize(
    ("typed", "server"),
    [
        (" Notes.Example.org ", "https://notes.example.org"),
        ("https://notes.example.org:443/mcp", "https://notes.example.org"),
        ("https://bücher.example:8443/", "https://xn--bcher-kva.example:8443"),
        ("http://[::1]:5173", "http://[::1]:5173"),
        ("http://localhost:5173/mcp", "http://localhost:5173"),
    ],
)
def test_a_server_has_one_address(typed, server):
    assert parse_server(typed) == server


@pytest.mark.parametrize(
    "typed",
    [
        *("", "https://", "ftp://example.org", "https://a b", "https://example.org:port", "https://[x", "https://a..b"),
        *("http://example.org", "http://localhost.example.org", "https://me:hunter2@example.org"),
        *("https://example.org/app", "https://example.org/mcp/", "https://example.org?a=1", "https://example.org#a"),
    ],
)
def test_other_addresses_are_refused_without_being_repeated(typed):
    with pytest.raises(UsageError) as caught:
        parse_server(typed)
    assert "hunter2" not in str(caught.value)


async def test_signing_in_puts_tokens_in_the_keyring_alone(app, either_server, keyring, user_home):
    status, page = await connect(app, either_server)
    await keep(app, "Lives in Porto.")
    await synced(app)

    assert status == 200
    assert "You can close this tab" in page
    assert files_holding(keyring.folder, *tokens_of(either_server))
    assert not files_holding(user_home, *tokens_of(either_server))


async def test_stray_requests_do_not_end_a_sign_in(app, server):
    async with signing_in(app, server) as sign_in:
        listener = listener_of(sign_in)
        assert listener.hostname == "127.0.0.1"
        _, silent = await asyncio.open_connection(listener.hostname, listener.port)
        _, garbled = await asyncio.open_connection(listener.hostname, listener.port)
        garbled.write(b"\x16\x03\x01\r\n\r\n")
        for target in ("/favicon.ico", listener.path, f"{listener.path}?state=%C3%A9&error=access_denied"):
            assert (await asyncio.to_thread(fetch, f"http://{listener.netloc}{target}"))[0] == 404
        await asyncio.gather(asyncio.to_thread(fetch, sign_in.url), sign_in.finish())
    for writer in (silent, garbled):
        writer.close()

    assert await app.accounts.current()
    assert not is_listening(listener)


async def test_the_final_address_can_be_pasted(app, server):
    async with signing_in(app, server) as sign_in:
        for wrong in ("hello", "http://[", sign_in.url):
            with pytest.raises(UsageError):
                await sign_in.paste(wrong)
        await sign_in.paste(f" {final_address(sign_in.url)}\n")
        await sign_in.finish()
    await synced(app)


@pytest.mark.parametrize("change", [("iss=http", "iss=https"), ("iss=", "other=")])
async def test_an_answer_from_another_issuer_is_not_redeemed(app, server, change):
    async with signing_in(app, server) as sign_in:
        await sign_in.paste(final_address(sign_in.url).replace(*change))
        with pytest.raises(SignInError, match="did not come from"):
            await sign_in.finish()
    assert "token" not in server.events


async def test_a_denial_changes_nothing_and_the_browser_is_told(app, server, keyring):
    server.authority.declining = True
    async with signing_in(app, server) as sign_in:
        browser = asyncio.create_task(asyncio.to_thread(fetch, sign_in.url))
        with pytest.raises(SignInError, match="declined"):
            await sign_in.finish()

    assert "not connected" in (await browser)[1]
    assert (await app.accounts.current(), keyring.entries()) == (None, [])


async def test_a_sign_in_that_nobody_finishes_ends(app, server, monkeypatch):
    monkeypatch.setattr(sign_in_module, "SIGN_IN_SECONDS", 0.01)
    with pytest.raises(SignInError, match="ten minutes"):
        async with signing_in(app, server) as sign_in:
            await sign_in.finish()
    assert not is_listening(listener_of(sign_in))


async def test_a_server_that_is_down_or_known_by_another_name_says_so(app, server):
    server.down = True
    with pytest.raises(SignInError, match="cannot be reached"):
        await connect(app, server)
    server.down, server.authority.resource = False, server.url
    with pytest.raises(SignInError, match="does not offer"):
        await connect(app, server)


async def test_without_a_keyring_no_sign_in_starts(app, server, monkeypatch):
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.null.Keyring")
    with pytest.raises(NoKeyringError):
        await connect(app, server)
    assert not server.events


async def test_tokens_that_the_keyring_does_not_take_are_revoked(app, server, keyring):
    keyring.fail_after(0)
    with pytest.raises(KeyringError):
        await connect(app, server)
    assert server.authority.approvals[0].cancelled
    assert await app.accounts.current() is None


async def test_a_token_is_refreshed_when_it_expires_or_is_turned_down(app, server):
    server.authority.grace_seconds, server.authority.token_seconds = 0, 0.01
    await connect(app, server)
    server.authority.token_seconds = 300
    await asyncio.sleep(0.01)
    await synced(app)
    assert server.authority.refreshes == 1

    await keep(app, "Lives in Porto.")
    server.after("search_hypermedia", server.authority.expire_access_tokens)
    await synced(app)
    assert server.authority.refreshes == 2


async def test_a_refresh_whose_reply_is_lost_is_repeated_at_once(app, server, monkeypatch):
    monkeypatch.setattr(tokens, "_REFRESH_PAUSES", (0, 0))
    await connect(app, server)
    server.authority.expire_access_tokens()
    server.after("token", drop)
    await synced(app)
    assert server.authority.refreshes == 1


async def test_a_failing_token_endpoint_or_a_locked_keyring_is_not_signed_out(app, server, keyring, monkeypatch):
    monkeypatch.setattr(tokens, "_REFRESH_PAUSES", (0,))
    await connect(app, server)
    server.authority.expire_access_tokens()
    for refusal in (answer(500), answer(429, {"message": "Too many requests"}, x_retry_after=60)):
        server.before("token", refusal)
        assert "cannot be reached" in (await app.accounts.sync()).errors[0].title
    keyring.lock()
    assert "locked" in (await app.accounts.sync()).errors[0].title

    assert await problems(app) == []
    keyring.mend()
    await synced(app)


async def test_a_rotated_token_waits_for_the_keyring_to_take_it(app, server, keyring):
    server.authority.grace_seconds = 0
    await connect(app, server)
    server.authority.expire_access_tokens()
    server.after("token", keyring.lock)
    assert "locked" in (await app.accounts.sync()).errors[0].title

    keyring.mend()
    await synced(app)
    server.authority.expire_access_tokens()
    await synced(app)
    assert server.authority.refreshes == 2


async def test_a_revoked_sign_in_is_announced_once_and_nothing_is_lost(app, either_server):
    await connect(app, either_server)
    await keep(app, "Lives in Porto.")
    either_server.authority.revoke_all()
    announced = []
    for _ in range(2):
        assert (await app.accounts.sync()).waiting == 1
        announced += await app.problems.take_unannounced()

    assert [problem.cause for problem in announced] == ["account:signed-out"]
    assert "signed out" in (await app.accounts.state()).summary
    assert await app.accounts.step() is None
    await connect(app, either_server)
    assert await problems(app) == []
    await synced(app)
    assert "Porto" in either_server.text


async def test_a_new_token_that_is_turned_down_too_is_signed_out(app, server):
    await connect(app, server)
    server.authority.expire_access_tokens()
    server.after("token", server.authority.expire_access_tokens)
    assert "no longer accepts" in (await app.accounts.sync()).errors[0].title
    assert await problems(app) == ["account:signed-out"]


async def test_disconnecting_revokes_and_clears_the_keyring(app, server, keyring):
    await connect(app, server)
    await keep(app, "Lives in Porto.")
    keyring.lock()
    with pytest.raises(KeyringError):
        await app.accounts.disconnect(Origin.SCRIPT)
    assert await app.accounts.current()

    keyring.mend()
    farewell = await app.accounts.disconnect(Origin.SCRIPT)
    assert (farewell.revoked, farewell.unsent) == (True, 1)
    assert server.authority.approvals[0].cancelled
    assert (await app.accounts.current(), keyring.entries()) == (None, [])
    assert await app.accounts.disconnect(Origin.SCRIPT) is None


async def test_disconnecting_offline_says_that_the_server_was_not_told(app, server, keyring):
    await connect(app, server)
    server.down = True
    assert not (await app.accounts.disconnect(Origin.SCRIPT)).revoked
    assert keyring.entries() == []


async def test_another_server_gets_only_what_is_chosen_for_it(app, server):
    await connect(app, server)
    await keep(app, "Lives in Porto.")
    await synced(app)
    await keep(app, "Has a balcony.")
    with StandIn() as second:
        await connect(app, second, share="none")
        await synced(app)
        assert second.writes == []
    assert server.authority.approvals[0].cancelled

    await connect(app, server)
    await synced(app)
    assert (server.text.count("Porto"), server.text.count("balcony")) == (1, 1)


async def test_a_new_server_at_the_old_address_is_filled_again(app, server):
    await connect(app, server)
    await keep(app, "Ana is a vet.", subject="Ana", subject_kind="person")
    await synced(app)
    server.knowledge.items.clear()
    await connect(app, server)
    await synced(app)
    assert "Ana is a vet." in server.pages["ana"].markdown
