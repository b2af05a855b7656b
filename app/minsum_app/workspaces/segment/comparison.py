"""One object under each set of priors, side by side."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtWidgets import QGridLayout, QSizePolicy, QWidget

from minsum.geometry.boxes import Box
from minsum.segmentation.scene import SceneObject
from minsum_app.picture import Picture
from minsum_app.widgets import column, label, row
from minsum_app.workspaces.segment.mask_canvas import Lit, MaskCanvas
from minsum_app.workspaces.segment.refining import VARIANTS, Variant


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

    def start(self, picture: Picture, compared: SceneObject) -> None:
        box = Box.holding([each.box for each in compared.outlines] or [compared.box])
        box = box.grown(0.12 * max(box.shape))
        for name, tile in self.tiles.items():
            if self._subject != (picture, box):
                tile.show_picture(picture, QRectF(*box.origin, *box.shape[::-1]))
                tile.lit = []
            self.captions[name].setText("Solving…")
        self._subject = picture, box

    def show_variant(self, variant: Variant) -> None:
        tile, mask = self.tiles[variant.name], variant.solved.mask
        tile.lit = [Lit(mask, variant.solved.colour)] if mask else []
        tile.update()
        self.captions[variant.name].setText(f"{mask.area:,} px" if mask else "The demands conflict")
