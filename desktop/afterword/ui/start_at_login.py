"""The switch for starting at login."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from afterword.domain.errors import AfterwordError
from afterword.system import autostart
from afterword.system.paths import Home
from afterword.ui.parts.commands import button
from afterword.ui.parts.layout import row
from afterword.ui.parts.notes import check_box, setting_row
from afterword.ui.parts.tasks import Work
from afterword.ui.parts.text import Advice

_USUALLY = "It starts in the tray, with no window."


class StartAtLogin(QWidget):
    """`do` runs the work and shows its error, as `Page.do` does."""

    def __init__(self, home: Home, do: Callable[[Work], object]) -> None:
        super().__init__()
        self._home = home
        self.box = check_box("", accessibleName="Start at login", clicked=lambda on: do(self._switch(on)))
        self.remark = Advice(_USUALLY, muted=True, selectable=True)
        self.take_over = button("Start this one", lambda: do(self._switch(True)))
        self.setLayout(setting_row("Start at login", self.remark, row(self.take_over, self.box)))
        self.take_over.hide()

    def refresh(self) -> None:
        try:
            state = autostart.state(self._home)
        except AfterwordError as error:
            self.box.setChecked(False)
            self.remark.setText(str(error))
            return
        self.box.setChecked(state.enabled)
        self.box.setAccessibleDescription(state.remark)
        self.remark.setText(state.remark or _USUALLY)
        self.take_over.setVisible(bool(state.moved or state.other_program))

    async def _switch(self, on: bool) -> None:
        try:
            (autostart.enable if on else autostart.disable)(self._home)
        finally:
            self.refresh()
