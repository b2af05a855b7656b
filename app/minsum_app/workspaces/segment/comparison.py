"""One object under each set of priors, side by side."""

from PySide6.QtCore import QPointF, Qt
from PySide6.QtWidgets import QGridLayout, QSizePolicy, QWidget

from minsum_app.canvas import to_polygon
from minsum_app.picture import Picture
from minsum_app.widgets import column, label, row
from minsum_app.workspaces.segment.document import Shape
from minsum_app.workspaces.segment.mask_canvas import MaskCanvas
from minsum_app.workspaces.segment.refining import VARIANTS, Masks


class Comparison(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.tiles = {name: MaskCanvas() for name in VARIANTS}
        self.captions = {name: label(style="muted") for name in VARIANTS}
        self._subject: object = None
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setSpacing(2)
        for place, (name, tile) in enumerate(self.tiles.items()):
            caption = self.captions[name]
            caption.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
            caption.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
            tile.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
            tile.setAccessibleName(name)
            title = label(name, "heading")
            title.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Preferred)
            grid.addWidget(column(row(title, caption, margins=(12, 5)), tile), *divmod(place, 2))

    def start(self, picture: Picture, shape: Shape) -> None:
        box = to_polygon(shape.points).boundingRect()
        spare = QPointF(box.width(), box.height()) * 0.12
        box.adjust(-spare.x() - 1, -spare.y() - 1, spare.x() + 1, spare.y() + 1)
        for name, tile in self.tiles.items():
            if self._subject != (picture, shape.points):
                tile.show_picture(picture, box)
                tile.lit = []
            self.captions[name].setText("Solving…")
        self._subject = picture, shape.points

    def show_masks(self, masks: Masks) -> None:
        (found,), tile = masks.pieces, self.tiles[masks.variant]
        tile.lit = [(found, masks.document.shapes[0].colour)] if found and found.patch else []
        tile.update()
        if masks.final:
            self.captions[masks.variant].setText(
                f"{found.measures.area:,} px" if found and found.patch else "The demands conflict"
            )
