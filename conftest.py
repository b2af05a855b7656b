"""Loads pytest-qt only where Qt's system libraries are present, so that the engine's tests run anywhere."""

import os

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
os.environ.setdefault("PYTEST_QT_API", "pyside6")
try:
    import PySide6.QtWidgets  # noqa: F401
except ImportError as error:
    if os.environ.get("CI"):
        raise
    _missing = f"The window's tests are left out, since Qt cannot load: {error}"
    collect_ignore = ["tests/window"]

    def pytest_terminal_summary(terminalreporter):
        terminalreporter.write_line(_missing, yellow=True)
else:
    pytest_plugins = ["pytestqt.plugin"]
