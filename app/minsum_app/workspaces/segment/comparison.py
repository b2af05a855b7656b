"""One object under each set of priors, and from each source of evidence, side by side."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtWidgets import QGridLayout, QSizePolicy, QWidget

from minsum.geometry.boxes import Box
from minsum.segmentation.scene import SceneObject
from minsum_app.picture import Picture
from minsum_app.widgets import column, label, row
from minsum_app.workspaces.segment.mask_canvas import Lit, MaskCanvas
from minsum_app.workspaces.segment.refining import VARIANTS, VARIANTS_WITH_MODEL, Variant


class Comparison(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.tiles = {name: MaskCanvas() for name in (*VARIANTS, *VARIANTS_WITH_MODEL)}
        self.captions = {name: label(style="muted") for name in self.tiles}
        self._frames: dict[str, QWidget] = {}
        self._names: tuple[str, ...] = ()  # Of the tiles in view.
        self._subject: object = None
        grid = self._grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setSpacing(2)
        for name, tile in self.tiles.items():
            caption = self.captions[name]
            caption.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
            caption.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
            tile.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
            tile.setAccessibleName(name)
            title = label(name, "heading")
            title.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Preferred)
            self._frames[name] = column(row(title, caption, margins=(12, 5)), tile, parent=QWidget(self))
        self._arrange(VARIANTS)

    def _arrange(self, names: tuple[str, ...]) -> None:
        """In two rows."""
        if names == self._names:
            return
        self._names = names
        for name, frame in self._frames.items():
            self._grid.removeWidget(frame)
            frame.setVisible(name in names)
        for place, name in enumerate(names):
            self._grid.addWidget(self._frames[name], *divmod(place, len(names) // 2))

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
        if variant.name not in self._names:
            self._arrange(VARIANTS if variant.name in VARIANTS else VARIANTS_WITH_MODEL)
        tile, mask = self.tiles[variant.name], variant.solved.mask
        tile.lit = [Lit(mask, variant.solved.colour)] if mask else []
        tile.update()
        self.captions[variant.name].setText("The demands conflict" if mask is None else f"{mask.area:,} px")
