"""The projects, and apart from them the other files, that were opened last."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSettings
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QWidget

from minsum_app.project.file import SUFFIX
from minsum_app.widgets import menu

_MOST_OF_A_KIND = 10


def recent_files(projects: bool) -> list[Path]:
    paths = (Path(name) for name in str(QSettings().value("recent", "")).split("\n") if name)
    return [path for path in paths if _is_project(path) == projects]


def remember(path: Path) -> None:
    """A folder of images never pushes a project off the list."""
    alike = list(dict.fromkeys([path.absolute(), *recent_files(_is_project(path))]))[:_MOST_OF_A_KIND]
    QSettings().setValue("recent", "\n".join(map(str, alike + recent_files(not _is_project(path)))))


def recent_menu(parent: QWidget, open_path: Callable[[Path], object], projects: bool) -> QAction:
    opener = menu(parent, "&Recent projects" if projects else "Recen&t files", "", [])
    listing = opener.menu()
    assert isinstance(listing, QMenu)

    def fill() -> None:
        listing.clear()
        for path in recent_files(projects):
            listing.addAction(str(path).replace("&", "&&"), partial(open_path, path))
        if listing.isEmpty():
            listing.addAction("None yet").setEnabled(False)

    listing.aboutToShow.connect(fill)
    return opener


def _is_project(path: Path) -> bool:
    return path.suffix.lower() == SUFFIX
