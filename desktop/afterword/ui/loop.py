"""asyncio on Qt's event loop."""

import sys
from typing import Any

import PySide6.QtWidgets  # noqa: F401 - qasync takes the binding that is already imported
import qasync


class Loop(qasync.QEventLoop):  # type: ignore[misc]
    def run_forever(self) -> Any:
        # qasync leaves out these hooks, and then a dropped async generator is closed in the wrong task.
        hooks = sys.get_asyncgen_hooks()
        sys.set_asyncgen_hooks(self._asyncgen_firstiter_hook, self._asyncgen_finalizer_hook)
        try:
            return super().run_forever()
        finally:
            sys.set_asyncgen_hooks(*hooks)
