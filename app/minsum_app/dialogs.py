"""Asking for files."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget


def ask_to_open(parent: QWidget, title: str, kind: str, suffixes: Sequence[str], near: Path | None) -> Path | None:
    patterns = " ".join(f"*{suffix} *{suffix.upper()}" for suffix in suffixes)
    name, _ = QFileDialog.getOpenFileName(
        parent, title, str(near.parent) if near else "", f"{kind} ({patterns});;All files (*)"
    )
    return Path(name) if name else None


def ask_to_save(parent: QWidget, title: str, suggestion: Path) -> Path | None:
    """The suffix is added before the dialog checks for a file of that name, so nothing is replaced unasked."""
    dialog = QFileDialog(parent, title, str(suggestion), f"{suggestion.suffix[1:].upper()} (*{suggestion.suffix})")
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(suggestion.suffix)
    return Path(dialog.selectedFiles()[0]) if dialog.exec() else None
