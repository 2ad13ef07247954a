"""A quieter, roomier Fusion, for desktops where Qt has no native style. Every colour still comes from the palette."""

from typing import Any

from PySide6.QtCore import QPointF, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPalette, QPen
from PySide6.QtWidgets import (
    QApplication,
    QProxyStyle,
    QScrollBar,
    QStyle,
    QStyleOption,
    QStyleOptionButton,
    QStyleOptionComplex,
    QStyleOptionSlider,
    QWidget,
)

from afterword.ui.parts import colours
from afterword.ui.parts.layout import draw_box

_State, _Part, _Contents = QStyle.StateFlag, QStyle.SubControl, QStyle.ContentsType

_METRICS = {
    QStyle.PixelMetric.PM_ScrollBarExtent: 12,
    QStyle.PixelMetric.PM_IndicatorWidth: 17,
    QStyle.PixelMetric.PM_IndicatorHeight: 17,
    QStyle.PixelMetric.PM_CheckBoxLabelSpacing: 9,
}
_FIELDS = (_Contents.CT_PushButton, _Contents.CT_ComboBox, _Contents.CT_LineEdit, _Contents.CT_SpinBox)
_SHORTEST_HANDLE = 32


def use_roomy_style() -> None:
    style = QApplication.style()
    if style.objectName() == "fusion" and not isinstance(style, _Roomy):
        QApplication.setStyle(_Roomy("fusion"))


class _Roomy(QProxyStyle):
    def pixelMetric(
        self, metric: QStyle.PixelMetric, option: QStyleOption | None = None, widget: QWidget | None = None
    ) -> int:
        return _METRICS.get(metric) or super().pixelMetric(metric, option, widget)

    def sizeFromContents(
        self, kind: QStyle.ContentsType, option: QStyleOption, size: QSize, widget: Any = None
    ) -> QSize:
        needed = super().sizeFromContents(kind, option, size, widget)
        if kind not in _FIELDS:
            return needed
        width = size.width() + 28 if kind == _Contents.CT_PushButton else 0
        return needed.expandedTo(QSize(width, option.fontMetrics.height() + 12))

    def polish(self, target: Any) -> Any:
        result = super().polish(target)
        if isinstance(target, QScrollBar):
            target.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent, False)  # its groove is see-through
        return result

    def drawPrimitive(
        self, element: QStyle.PrimitiveElement, option: QStyleOption, painter: QPainter, widget: QWidget | None = None
    ) -> None:
        if element == QStyle.PrimitiveElement.PE_PanelButtonCommand:
            _draw_button(option, painter)
        elif element in (
            QStyle.PrimitiveElement.PE_IndicatorCheckBox,
            QStyle.PrimitiveElement.PE_IndicatorItemViewItemCheck,
        ):
            _draw_tick_box(option, painter)
        elif element in (QStyle.PrimitiveElement.PE_FrameLineEdit, QStyle.PrimitiveElement.PE_Frame):
            _draw_field_edge(option, painter)
        else:
            super().drawPrimitive(element, option, painter, widget)

    def drawComplexControl(
        self,
        control: QStyle.ComplexControl,
        option: QStyleOptionComplex,
        painter: QPainter,
        widget: QWidget | None = None,
    ) -> None:
        if control == QStyle.ComplexControl.CC_ScrollBar and isinstance(option, QStyleOptionSlider):
            _draw_scroll_bar(option, painter)
        else:
            super().drawComplexControl(control, option, painter, widget)
            if control == QStyle.ComplexControl.CC_SpinBox:
                _draw_field_edge(option, painter)

    def subControlRect(
        self, control: QStyle.ComplexControl, option: QStyleOptionComplex, part: QStyle.SubControl, widget: Any = None
    ) -> QRect:
        if control == QStyle.ComplexControl.CC_ScrollBar and isinstance(option, QStyleOptionSlider):
            return _scroll_bar_part(option, part)
        return super().subControlRect(control, option, part, widget)


def _draw_button(option: QStyleOption, painter: QPainter) -> None:
    palette, state = option.palette, option.state
    ink = palette.color(QPalette.ColorGroup.Active, QPalette.ColorRole.ButtonText)
    fill = (
        palette.button().color()
        if colours.is_dark(palette)
        else palette.color(QPalette.ColorGroup.Active, QPalette.ColorRole.Base)
    )
    edge = colours.mix(palette.window().color(), ink, 0.24)
    default = (
        isinstance(option, QStyleOptionButton) and option.features & QStyleOptionButton.ButtonFeature.DefaultButton
    )
    if not state & _State.State_Enabled:
        fill, edge = colours.mix(palette.window().color(), fill, 0.4), colours.mix(palette.window().color(), ink, 0.12)
    elif default or (state & _State.State_HasFocus and state & _State.State_KeyboardFocusChange):
        fill, edge = colours.mix(fill, colours.accent(palette), 0.14), colours.accent(palette)
    pressed = 0.14 if state & (_State.State_Sunken | _State.State_On) else 0.05 if state & _State.State_MouseOver else 0
    draw_box(painter, option.rect, colours.mix(fill, ink, pressed), edge, 4)


def _draw_field_edge(option: QStyleOption, painter: QPainter) -> None:
    palette = option.palette
    edge = colours.mix(palette.window().color(), palette.windowText().color(), 0.28)
    focused = option.state & _State.State_HasFocus
    draw_box(painter, option.rect, QColor(Qt.GlobalColor.transparent), colours.accent(palette) if focused else edge, 2)


def _draw_tick_box(option: QStyleOption, painter: QPainter) -> None:
    """Fusion's own has no visible edge on a dark palette."""
    palette, state, box = option.palette, option.state, QRectF(option.rect)
    on = bool(state & (_State.State_On | _State.State_NoChange))
    colour = (
        colours.accent(palette)
        if on and state & _State.State_Enabled
        else colours.mix(palette.base().color(), palette.text().color(), 0.5)
    )
    focused = state & _State.State_HasFocus and state & _State.State_KeyboardFocusChange
    draw_box(
        painter, option.rect, colour if on else palette.base().color(), palette.text().color() if focused else colour, 3
    )
    if on:
        path = ((0.26, 0.52), (0.44, 0.7), (0.75, 0.33)) if state & _State.State_On else ((0.28, 0.5), (0.72, 0.5))
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        ink = palette.color(QPalette.ColorGroup.Active, QPalette.ColorRole.HighlightedText)
        painter.setPen(QPen(ink, 1.8, Qt.PenStyle.SolidLine, Qt.PenCapStyle.RoundCap, Qt.PenJoinStyle.RoundJoin))
        painter.drawPolyline([box.topLeft() + QPointF(x * box.width(), y * box.height()) for x, y in path])
        painter.restore()


def _draw_scroll_bar(option: QStyleOptionSlider, painter: QPainter) -> None:
    if option.maximum > option.minimum:
        colour = QColor(option.palette.windowText().color())
        colour.setAlphaF(0.5 if option.state & (_State.State_MouseOver | _State.State_Sunken) else 0.28)
        draw_box(painter, _scroll_bar_part(option, _Part.SC_ScrollBarSlider).adjusted(3, 3, -3, -3), colour, None, 3)


def _scroll_bar_part(option: QStyleOptionSlider, part: QStyle.SubControl) -> QRect:
    """It has a groove and a handle, and no arrows."""
    upright = option.orientation == Qt.Orientation.Vertical
    length = option.rect.height() if upright else option.rect.width()
    share = option.pageStep / max(1, option.maximum - option.minimum + option.pageStep)
    handle = min(length, max(_SHORTEST_HANDLE, round(length * share)))
    at = QStyle.sliderPositionFromValue(
        option.minimum, option.maximum, option.sliderPosition, length - handle, option.upsideDown
    )
    start, size = {
        _Part.SC_ScrollBarGroove: (0, length),
        _Part.SC_ScrollBarSlider: (at, handle),
        _Part.SC_ScrollBarSubPage: (0, at),
        _Part.SC_ScrollBarAddPage: (at + handle, length - at - handle),
    }.get(part, (0, 0))
    return QRect(0, start, option.rect.width(), size) if upright else QRect(start, 0, size, option.rect.height())
