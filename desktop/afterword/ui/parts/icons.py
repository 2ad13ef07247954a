"""The bundled icons. Each is drawn in one colour, which is chosen when it is shown."""

from functools import lru_cache

from PySide6.QtCore import QSize
from PySide6.QtGui import QColor, QIcon, QImage, QImageReader, QPainter, QPaintEvent, QPixmap
from PySide6.QtWidgets import QWidget

from afterword.system.paths import resource
from afterword.ui.parts import colours


def app_icon() -> QIcon:
    return QIcon(str(resource("icons", "afterword.svg")))


def pixmap(name: str, colour: QColor, size: int, ratio: float = 1) -> QPixmap:
    drawn = QPixmap.fromImage(_tinted(name, colour.rgba(), round(size * ratio)))
    drawn.setDevicePixelRatio(ratio)
    return drawn


@lru_cache(maxsize=64)
def _tinted(name: str, rgba: int, pixels: int) -> QImage:
    reader = QImageReader(str(resource("icons", f"{name}.svg")))
    reader.setScaledSize(QSize(pixels, pixels))
    image = reader.read().convertToFormat(QImage.Format.Format_ARGB32_Premultiplied)
    with QPainter(image) as painter:
        painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_SourceIn)
        painter.fillRect(image.rect(), QColor.fromRgba(rgba))
    return image


class Glyph(QWidget):
    """An icon as decoration, beside text that says the same."""

    def __init__(self, name: str, size: int, *, danger: bool = False) -> None:
        super().__init__()
        self.setFixedSize(size, size)
        self.change(name, danger=danger)

    def change(self, name: str, *, danger: bool = False) -> None:
        self._name = name
        self._ink = colours.danger if danger else colours.muted
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.drawPixmap(
                0, 0, pixmap(self._name, self._ink(self.palette()), self.width(), self.devicePixelRatio())
            )
