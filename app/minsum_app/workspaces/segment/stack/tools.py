"""Joins the stack's widgets to the document, and follows objects in the background."""

import time
from collections.abc import Iterator, Sequence
from functools import partial, reduce
from typing import Any

from PySide6.QtCore import QObject, Qt
from PySide6.QtWidgets import QSizePolicy

import minsum
from minsum.formats.objects.measurements import table_of, time_axis
from minsum.formats.stacks import Calibration
from minsum.geometry.polygons import Point
from minsum_app.sheets import following
from minsum_app.sheets.document import Document
from minsum_app.sheets.exporting import Exporter
from minsum_app.solving.live import LiveSolver
from minsum_app.warm_up import Kernels
from minsum_app.widgets import label
from minsum_app.wording import counted
from minsum_app.workspace import Workspace
from minsum_app.workspaces.segment.editor import Editor
from minsum_app.workspaces.segment.stack.axes import AxesBar
from minsum_app.workspaces.segment.stack.channels import ChannelPanel
from minsum_app.workspaces.segment.stack.scale import ask_for_calibration

_UPDATE_SECONDS = 0.2


class StackTools(QObject):
    def __init__(self, workspace: Workspace[Document, Any], editor: Editor) -> None:
        super().__init__(workspace)
        self._workspace = workspace
        self._editor = editor
        self._path = workspace.state.picture.path
        self._steps: list[following.Step] = []  # Of the present run,
        self._applied = 0  # and how many of them the document has.
        self._run: tuple[str, int, int] = "", 0, 0  # Its axis, and its numbers of objects and of pages.
        self.axes, self.channels, self.value = AxesBar(), ChannelPanel(), label(style="muted")
        self.value.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Preferred)
        self.worker = LiveSolver(self)
        self.worker.finished.connect(self._apply)
        self.worker.failed.connect(workspace.failed)
        self.worker.failed.connect(self._apply)
        self.axes.following.connect(lambda axis, way: self.follow(editor.selection.ids, way, axis))
        self.axes.stop.clicked.connect(self.stop)

    def show_document(self, document: Document) -> None:
        picture, active = document.picture, self._editor.selection.active
        if picture.path != self._path:
            self._path = picture.path
            self.forget()
        self.axes.show_picture(picture, document.scale, active is not None)
        self.channels.show_channels(picture.stack.channels, self._editor.settings.channels)
        if self._applied < len(self._steps):
            self._apply()

    def forget(self) -> None:
        """Another file or another project has come, and any run was for the last."""
        self.worker.cancel()
        self._steps, self._applied = [], 0
        self.axes.show_report("")
        self.value.clear()

    def show_value(self, point: Point | None) -> None:
        """Of the pixel under the pointer, in anything but an ordinary photo."""
        picture = self._workspace.state.picture
        self.value.setText(picture.describe_pixel(point) if point else "")

    def calibrate(self) -> None:
        def use(calibration: Calibration) -> None:
            self._workspace.edit(self._workspace.state.calibrated(calibration))

        ask_for_calibration(self._workspace, self._workspace.state.scale, use)

    def measure(self) -> None:
        from minsum_app.workspaces.segment.stack.table import MeasurementsWindow

        workspace = self._workspace
        workspace.settle()
        sheets, colours = (
            workspace.state.sheets_of_file(),
            {each.id: each.colour for each in self._editor.selection.objects},
        )

        def show(table: Sequence[Sequence[object]]) -> None:
            window = MeasurementsWindow(workspace, table, colours)
            window.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            window.show()

        workspace.run_in_background(lambda cancel: table_of(map(Exporter({}, cancel=cancel).annotated, sheets)), show)

    def follow(self, ids: Sequence[int], way: int, axis: str = "") -> None:
        workspace = self._workspace
        if Kernels.MASKS not in workspace.scheduler.ready:
            self.axes.show_report("That is still being compiled, as on every first run. Try again in a moment.")
            return
        workspace.settle()
        document = workspace.state
        axis = axis or time_axis(document.picture.stack)
        self._steps, self._applied = [], 0
        self._run = axis, len(ids), len(following.pages_ahead(document.picture, axis, way))
        self.worker.submit(partial(_batches, document, list(ids), axis, way), self._take)
        self._apply()

    def stop(self) -> None:
        """The pages that it has reached keep their objects."""
        if self.worker.busy:
            self.worker.cancel()
            self._apply()

    def _take(self, steps: list[following.Step]) -> None:
        self._steps += steps
        self._apply()

    def _apply(self) -> None:
        """All of a run is one step of the history. It waits for any drag, which began from the document as it was."""
        axis, count, pages = self._run
        if not self._editor.editing:
            fresh, self._applied = self._steps[self._applied :], len(self._steps)
            self._workspace.edit(reduce(following.with_step, fresh, self._workspace.state), self._run)
        stops = [line for step in self._steps for line in following.describe_stops(step, axis)]
        reach = f"{sum(bool(each.objects) for each in self._steps):,} of {counted(pages, following.AXIS_NAMES[axis])}"
        summary = f"{'Following' if self.worker.busy else 'Followed'} {counted(count, 'object')} through {reach}."
        self.axes.show_report(
            " ".join([summary, *[f"{len(stops)} stopped."] * (len(stops) > 1), *stops]), self.worker.busy
        )


def _batches(
    document: Document, ids: Sequence[int], axis: str, way: int, cancel: minsum.Cancel
) -> Iterator[list[following.Step]]:
    batch, due = [], 0.0
    for step in following.follow(document, ids, axis, way, cancel):
        batch.append(step)
        if time.perf_counter() > due:
            yield batch
            batch, due = [], time.perf_counter() + _UPDATE_SECONDS
    yield batch
