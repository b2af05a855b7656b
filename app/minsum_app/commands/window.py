"""Opens the window, or says why it cannot."""

import os
import signal
import sys
from pathlib import Path

from minsum.errors import InputError, MinSumError

_LIBRARIES = (
    "On Debian or Ubuntu, install what Qt needs with:\n"
    "  sudo apt install libegl1 libgl1 libdbus-1-3 libfontconfig1 libglib2.0-0 libxkbcommon-x11-0 libxcb-cursor0 "
    "libxcb-icccm4 libxcb-keysyms1 libxcb-shape0"
)
_NO_WINDOW = "`minsum demo --out DIR` and the other commands work without a window."


def run(file: Path | None) -> None:
    if file and not file.exists():
        raise InputError(f"{file} is neither a file nor a command. See `minsum --help`.")
    if sys.platform == "linux" and not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))):
        raise MinSumError(f"There is no display. Run it on a desktop, or through `ssh -X`.\n{_NO_WINDOW}")
    try:
        from PySide6.QtCore import QSettings, QtMsgType, qInstallMessageHandler
        from PySide6.QtWidgets import QApplication
    except ImportError as error:
        raise MinSumError(f"Qt could not be loaded: {error}\n{_LIBRARIES}\n{_NO_WINDOW}") from error

    def explain_instead_of_aborting(kind: QtMsgType, _: object, message: str) -> None:
        if kind == QtMsgType.QtFatalMsg:
            advice = f"Check that the display is reachable.\n{_LIBRARIES}\n{_NO_WINDOW}"
            print(f"minsum: Qt could not open a window. {advice}", file=sys.stderr, flush=True)
            os._exit(1)
        print(message, file=sys.stderr)

    qInstallMessageHandler(explain_instead_of_aborting)
    application = QApplication(["minsum"])
    qInstallMessageHandler(None)
    QSettings.setDefaultFormat(QSettings.Format.IniFormat)  # A file everywhere, beside which autosaves go.
    application.setOrganizationName("MinSum")
    application.setApplicationName("MinSum")

    from minsum_app.shell import Shell

    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Python's handler would wait for the next event.
    shell = Shell(file)
    sys.excepthook = lambda _, error, __: shell.banner.report(error)
    shell.show()
    application.exec()
