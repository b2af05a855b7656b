"""Asking for files, and asking questions."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial, reduce
from operator import or_
from pathlib import Path
from typing import Any

from PySide6.QtCore import QMimeData, Qt
from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QFormLayout,
    QInputDialog,
    QMessageBox,
    QWidget,
)

from minsum_app.widgets import label

Button = QMessageBox.StandardButton


def local_files(data: QMimeData) -> list[Path]:
    """Those that were dropped or pasted."""
    return [Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()]


def ask_to_open(parent: QWidget, title: str, kind: str, suffixes: Sequence[str], near: Path | None) -> Path | None:
    patterns = " ".join(f"*{suffix} *{suffix.upper()}" for suffix in suffixes)
    name, _ = QFileDialog.getOpenFileName(
        parent, title, str(near.parent) if near else "", f"{kind} ({patterns});;All files (*)"
    )
    return Path(name) if name else None


def ask_to_save(parent: QWidget, title: str, suggestion: Path, any_suffix: bool = False) -> Path | None:
    """The suffix is added before the dialog checks for a file of that name, so nothing is replaced unasked."""
    dialog = QFileDialog(parent, title, str(suggestion), f"{suggestion.suffix[1:].upper()} (*{suggestion.suffix})")
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(suggestion.suffix)
    try:
        while dialog.exec():
            path = Path(dialog.selectedFiles()[0])
            if any_suffix or path.suffix.lower() == suggestion.suffix:
                return path
            if not (completed := path.with_name(path.name + suggestion.suffix)).exists():  # As for "run 2.1".
                return completed
            dialog.selectFile(str(completed))
        return None
    finally:
        dialog.deleteLater()


def ask_for_folder(parent: QWidget, title: str, near: Path | None) -> Path | None:
    name = QFileDialog.getExistingDirectory(parent, title, str(near.parent) if near else "")
    return Path(name) if name else None


def ask(parent: QWidget, text: str, answers: Mapping[Button, Callable[[], object]]) -> None:
    """The first answer is the default, and Cancel does nothing."""
    box = _question(parent, text, reduce(or_, answers, Button.Cancel))
    box.setDefaultButton(next(iter(answers)))
    _open(box, {box.button(button): run for button, run in answers.items()})


def choose(
    parent: QWidget,
    text: str,
    answers: Mapping[str, Callable[[], object]],
    cancelled: Callable[[], object] | None = None,
) -> None:
    """As `ask`, with buttons that say what they do."""
    box = _question(parent, text, Button.Cancel)
    buttons = {box.addButton(words, QMessageBox.ButtonRole.ActionRole): run for words, run in answers.items()}
    box.setDefaultButton(next(iter(buttons)) if len(buttons) > 1 else Button.Cancel)
    _open(box, buttons, cancelled)


def _open(
    box: QMessageBox, answers: Mapping[Any, Callable[[], object]], cancelled: Callable[[], object] | None = None
) -> None:
    """`answers` are by button."""

    def answer() -> None:
        try:
            if run := answers.get(box.clickedButton(), cancelled):
                run()
        finally:
            # Not on closing: an answer may handle events, and the box would go while Qt is still inside its click.
            box.deleteLater()

    box.finished.connect(answer)
    box.open()


def _question(parent: QWidget, text: str, buttons: Button) -> QMessageBox:
    box = QMessageBox(QMessageBox.Icon.Question, "MinSum", text, buttons, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    return box


def ask_for_columns(parent: QWidget, name: str, choices: Sequence[str], answered: Callable[[str, str], None]) -> None:
    """Which columns of a table are x and y."""
    pickers = {"&x": QComboBox(), "&y": QComboBox()}
    for number, picker in enumerate(pickers.values()):
        picker.addItems(choices)
        picker.setCurrentIndex(number)

    def accept() -> None:
        answered(*(picker.currentText() for picker in pickers.values()))

    ask_in_form(parent, "Pick the coordinates", f"Which columns of {name} hold the coordinates?", pickers, accept)


def ask_in_form(
    parent: QWidget, title: str, text: str, fields: Mapping[str, QWidget], accept: Callable[[], None]
) -> None:
    box = QDialog(parent)
    box.setWindowTitle(title)
    form = QFormLayout(box)
    form.addRow(label(text))
    for name, field in fields.items():
        form.addRow(name, field)
    buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel)
    buttons.accepted.connect(box.accept)
    buttons.rejected.connect(box.reject)
    form.addRow(buttons)

    def finish(accepted: int) -> None:
        try:
            if accepted:
                accept()
        finally:
            box.deleteLater()

    box.finished.connect(finish)
    box.open()


def ask_for_text(parent: QWidget, title: str, question: str, text: str, answered: Callable[[str], None]) -> None:
    box = QInputDialog(parent)
    box.setWindowTitle(title)
    box.setLabelText(question)
    box.setTextValue(text)
    box.textValueSelected.connect(answered)
    box.finished.connect(box.deleteLater)
    box.open()


def ask_to_keep(parent: QWidget, answered: Callable[[bool], None]) -> None:
    answers = {Button.Save: partial(answered, True), Button.Discard: partial(answered, False)}
    ask(parent, "There is unsaved work. Save the project first?", answers)
