"""The environment's proxies, as httpx can use them."""

import os

_VARIABLES = ("all_proxy", "https_proxy", "http_proxy")


def spell_out_socks() -> None:
    """Call it before making a client. GNOME writes `socks://`, with which httpx makes no request at all."""
    for name in (*_VARIABLES, *map(str.upper, _VARIABLES)):
        scheme, _, address = os.environ.get(name, "").partition("://")
        if scheme.lower() == "socks":
            os.environ[name] = f"socks5://{address}"
