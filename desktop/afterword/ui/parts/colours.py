"""The few colours that a palette lacks. Each is worked out from it, so it follows the theme."""

from PySide6.QtGui import QColor, QPalette


def is_dark(palette: QPalette) -> bool:
    return palette.window().color().lightness() < 128


def mix(under: QColor, over: QColor, share: float) -> QColor:
    pairs = ((under.red(), over.red()), (under.green(), over.green()), (under.blue(), over.blue()))
    red, green, blue = (round(a + (b - a) * share) for a, b in pairs)
    return QColor(red, green, blue)


def muted(palette: QPalette) -> QColor:
    return mix(palette.window().color(), palette.windowText().color(), 0.66)


def hairline(palette: QPalette) -> QColor:
    return mix(palette.window().color(), palette.windowText().color(), 0.13)


def accent(palette: QPalette) -> QColor:
    return palette.color(QPalette.ColorGroup.Active, QPalette.ColorRole.Highlight)


def link(palette: QPalette) -> QColor:
    """A dark theme's accent is made to lie under white text, and is too dim as text itself."""
    return mix(accent(palette), palette.text().color(), 0.55 if is_dark(palette) else 0.3)


def match(palette: QPalette) -> QColor:
    """Behind the words that a search found."""
    return QColor(255, 200, 0, 70 if is_dark(palette) else 95)


def danger(palette: QPalette) -> QColor:
    return QColor("#ff9b8f" if is_dark(palette) else "#b3261e")
