"""These run on Qt's loop, with the app in this process."""

from tests.ui.conftest import (  # noqa: F401
    _stay_open,
    notifier,
    pytest_asyncio_loop_factories,
    pytest_itemcollected,
    shell,
)
