"""Takes the screenshots in docs/images from the real window. Usage: python docs/screenshots.py"""

import time
from pathlib import Path

from PySide6.QtWidgets import QApplication

from minsum_app import theme
from minsum_app.shell import Shell
from minsum_app.workspaces.match.samples import star_pattern
from minsum_assets import image_samples


def capture(shell, name, colours):
    theme.apply(colours, shell)
    timing = shell.workspace.timing
    while not (timing.report and timing.report.final):
        QApplication.processEvents()
        time.sleep(0.02)
    shell.grab().save(str(Path(__file__).with_name("images") / f"{name}.png"))


if __name__ == "__main__":
    application = QApplication([])
    shell = Shell()
    shell.resize(1280, 720)
    shell.show()
    capture(shell, "segment", theme.DARK)
    workspace = shell.workspace
    workspace.open_sample(next(each for each in image_samples() if each.drawing == "hidden_disc"))
    workspace.commands.compare.trigger()
    workspace.timing.tabs.setCurrentIndex(1)
    capture(shell, "priors", theme.LIGHT)
    shell.tabs.setCurrentIndex(1)
    shell.workspace.edit(star_pattern())
    capture(shell, "match", theme.DARK)
    shell.tabs.setCurrentIndex(2)
    capture(shell, "text", theme.LIGHT)
    shell.tabs.setCurrentIndex(3)
    capture(shell, "rank", theme.DARK)
    shell.close_unasked()
