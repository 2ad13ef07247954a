import gc
import socket
import threading
from contextlib import suppress

import httpx2
import pytest

from afterword.accounts import web

SERVER = "https://notes.example.invalid"


@pytest.mark.parametrize(
    ("variables", "first_bytes"),
    [
        ({"all_proxy": "socks://{}"}, b"\x05"),
        ({"ALL_PROXY": "socks5://{}"}, b"\x05"),
        ({"all_proxy": "socks://{}/", "https_proxy": "http://{}"}, b"CONNECT"),
    ],
)
async def test_sign_in_reaches_the_proxy_that_the_environment_names(monkeypatch, variables, first_bytes):
    for name in ("all_proxy", "https_proxy", "http_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
    received = []

    def refuse():
        with proxy.accept()[0] as connection:
            received.append(connection.recv(1000))
            if received[0][0] != 5:
                connection.sendall(b"HTTP/1.1 403 No\r\n\r\n")
                return
            # It hangs up only after the SOCKS handshake, since the library leaks its socket when that fails.
            for reply in (b"\x05\x00", b"\x05\x00\x00\x01" + bytes(6)):
                connection.sendall(reply)
                connection.recv(10_000)

    with socket.create_server(("127.0.0.1", 0)) as proxy:
        for name, value in variables.items():
            monkeypatch.setenv(name, value.format(f"127.0.0.1:{proxy.getsockname()[1]}"))
        threading.Thread(target=refuse, daemon=True).start()
        async with web.client(SERVER) as client:
            with suppress(httpx2.ProxyError, httpx2.ConnectError):
                await client.get(SERVER)

    gc.collect()  # a leaked socket must fail this test, and not a later one
    assert received[0].startswith(first_bytes)
