"""Colours, icons and the style sheet, light and dark."""

import os
from dataclasses import dataclass

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QColor, QGuiApplication, QIcon, QPalette
from PySide6.QtWidgets import QApplication, QWidget

os.environ["QT_API"] = "pyside6"  # Else qtawesome and pyqtgraph may pick another installed binding.
os.environ["PYQTGRAPH_QT_LIB"] = "PySide6"

import qtawesome

from minsum_assets import TICK


@dataclass(frozen=True)
class Theme:
    dark: bool
    stage: str  # Behind the picture.
    panel: str
    raised: str
    line: str
    text: str
    muted: str
    accent: str
    on_accent: str
    bar: str
    good: str
    bad: str


LIGHT = Theme(
    False, "#e4e7eb", "#fbfcfd", "#eef1f4", "#d5dae0", "#1b2229", "#5c6773", "#0b7a7c", "#ffffff", "#b4bec9",
    "#1a7f45", "#b3261e",
)  # fmt: skip
DARK = Theme(
    True, "#111418", "#1c2127", "#2a313a", "#333b45", "#e7ebef", "#98a4b1", "#3cc9c4", "#06282a", "#56626f",
    "#5fd38d", "#ff8a80",
)  # fmt: skip
_current = LIGHT

_SHEET = """
QMenuBar, QToolBar, #header, #footer, #sidebar {{ background: {t.panel}; border: none; }}
#header, QToolBar {{ border-bottom: 1px solid {t.line}; }}
#footer {{ border-top: 1px solid {t.line}; }}
#sidebar {{ border-left: 1px solid {t.line}; }}
#rule {{ background: {t.line}; }}
#brand {{ font-size: 15px; font-weight: 700; }}
#heading {{ font-size: 13px; font-weight: 700; }}
#pane {{ font-size: 16px; border: none; border-top: 1px solid {t.line}; }}
#pane[readOnly="true"] {{ border-left: 1px solid {t.line}; }}
#trouble {{ color: {t.bad}; font-weight: 600; }}
#muted {{ color: {t.muted}; }}
#reading {{ color: {t.muted}; background: transparent; border: 1px solid transparent; border-radius: 4px; }}
#reading[readOnly="false"]:enabled {{ border-color: {t.line}; color: {t.text}; }}
#reading[readOnly="false"]:focus {{ border-color: {t.accent}; }}
#banner {{ background: {t.raised}; border-left: 4px solid {t.bad}; }}
QToolBar {{ padding: 5px 8px; spacing: 2px; }}
QToolBar::separator {{ background: {t.line}; width: 1px; margin: 5px 6px; }}
QToolButton {{ border: 1px solid transparent; border-radius: 6px; padding: 4px 6px; }}
QToolButton:hover, QToolButton:checked {{ background: {t.raised}; }}
QToolButton:checked {{ border-color: {t.line}; }}
QToolButton:focus {{ border-color: {t.accent}; }}
QToolButton::menu-indicator {{ image: none; }}
#primary {{ background: {t.accent}; color: {t.on_accent}; font-weight: 600; padding: 4px 12px; }}
#primary:focus {{ border-color: {t.text}; }}
#primary:disabled {{ background: {t.raised}; color: {t.muted}; }}
QTabBar::tab {{ padding: 7px 12px; color: {t.muted}; border-bottom: 2px solid transparent; }}
QTabBar::tab:selected {{ color: {t.text}; border-bottom-color: {t.accent}; }}
QSlider::groove:horizontal {{ height: 4px; border-radius: 2px; background: {t.line}; }}
QSlider::sub-page:horizontal {{ border-radius: 2px; background: {t.accent}; }}
QSlider::handle:horizontal {{ width: 14px; margin: -5px 0; border-radius: 7px; background: {t.accent}; }}
QSlider::handle:horizontal:focus {{ background: {t.text}; }}
QSlider::sub-page:horizontal:disabled, QSlider::handle:horizontal:disabled {{ background: {t.line}; }}
QCheckBox::indicator {{ width: 12px; height: 12px; border: 1px solid {t.muted}; border-radius: 3px; }}
QCheckBox::indicator:checked {{ background: {t.accent}; border-color: {t.accent}; image: url("{tick}"); }}
QCheckBox::indicator:disabled {{ background: {t.raised}; border-color: {t.line}; }}
QCheckBox::indicator:focus {{ border-color: {t.text}; }}
QRadioButton::indicator {{ width: 12px; height: 12px; border: 1px solid {t.muted}; border-radius: 7px; }}
QRadioButton::indicator:checked {{ background: {t.accent}; border-color: {t.accent}; }}
QRadioButton::indicator:focus {{ border-color: {t.text}; }}
#sidebar QListView, #sidebar QTableView {{ border: 1px solid {t.line}; }}
#pages::tab {{ padding: 2px 8px 4px; }}
QProgressBar {{ border: none; border-radius: 3px; background: {t.line}; max-height: 6px; }}
QProgressBar::chunk {{ border-radius: 3px; background: {t.accent}; }}
QScrollArea {{ border: none; }}
QToolTip {{ background: {t.raised}; color: {t.text}; border: 1px solid {t.line}; padding: 4px; }}
"""


def current() -> Theme:
    return _current


def of_system() -> Theme:
    return DARK if QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark else LIGHT


def icon(name: str) -> QIcon:
    made: QIcon = qtawesome.icon(f"mdi6.{name}", color=_current.text, color_disabled=_current.bar)
    return made


def set_icon(action: QAction, name: str) -> None:
    """An icon that `apply` will recolour."""
    action.setProperty("icon_name", name)
    action.setIcon(icon(name))


def apply(theme: Theme, window: QWidget) -> None:
    global _current
    _current = theme
    role, palette = QPalette.ColorRole, QPalette(QColor(theme.raised), QColor(theme.panel))
    for colour, roles in (
        (theme.text, (role.WindowText, role.Text, role.ButtonText, role.ToolTipText)),
        (theme.panel, (role.Window, role.Base)),
        (theme.raised, (role.Button, role.AlternateBase, role.ToolTipBase)),
        (theme.accent, (role.Highlight, role.Accent, role.Link)),
        (theme.on_accent, (role.HighlightedText,)),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(theme.bar))
    QApplication.setPalette(palette)
    window.setStyleSheet(_SHEET.format(t=theme, tick=TICK.as_posix()))
    for action in window.findChildren(QAction):
        if name := action.property("icon_name"):
            set_icon(action, name)
