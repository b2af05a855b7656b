"""What the line under the picture says."""

from collections.abc import Iterable

from minsum.segmentation.scene import Scene, SceneObject
from minsum.segmentation.stacking import Stacked, hides, lies_on
from minsum_app.sheets.document import Document
from minsum_app.workspaces.segment.editor import Editor
from minsum_app.workspaces.segment.hits import Hit

_HINTS = {
    "vertex": "Drag to move this vertex. Double-click pins it; Delete removes it.",
    "edge": "Click or drag to add a vertex here.",
    "inside": "Click to select this object, or drag to move it. Ctrl+click selects several.",
    "new": "Click a few points round an object, or drag a lasso round it.",
    "prompt": "Click an object, or drag a box round it. Shift+click corrects the last one, and O reads it another way.",
    "similar": "Click a wrong object to reject it, or a missed one to make it an example. Enter keeps what is shown.",
    "object": "Brush what the selected object must include. With Shift, only what you cover changes. [ and ] resize.",
    "background": "Brush what the object must leave out; a dab opens a hole. With Shift, only what you cover changes.",
}


def trouble_in(scene: Scene, active: SceneObject | None, of_outlines: Iterable[str]) -> str:
    """Why an object has no answer. The selected one's comes first."""
    troubled = active if active and active.trouble else next((each for each in scene.objects if each.trouble), None)
    prefix = f"Object {troubled.id}: " if troubled and len(scene.objects) > 1 else ""
    return next(filter(None, of_outlines), prefix + troubled.trouble if troubled else "")


def hint_for(document: Document, editor: Editor, hovered: Hit | None, shown: Stacked) -> str:
    active, count = editor.selection.active, len(editor.selection.ids)
    if document.draft:
        return "Click round the object. " + "Enter closes the polygon; " * (len(document.draft) >= 3) + "Esc cancels."
    if not active and not editor.pointing:
        return _HINTS["new"] + " Or press S, and click it once."
    if editor.tool != "polygon" or not active:
        return _HINTS[editor.tool] + " V goes back to editing." * (editor.tool == "new")
    if count > 1:
        return f"{count:,} objects are selected. T solves them together, M merges them, and Ctrl+E names them."
    if hovered and (hovered.part != "inside" or hovered.id != active.id):
        return _HINTS[hovered.part]
    if active.locked:
        return "This object is locked. L unlocks it."
    if active.given:
        return "This mask stays as it is, except where you brush it or drag a handle. R refines all of it."
    usual = "Drag a white vertex and watch the outline snap. Click or lasso elsewhere for another object."
    return _standing_of(active, shown) or (_HINTS["inside"] if hovered else usual)


def _standing_of(active: SceneObject, shown: Stacked) -> str:
    if active.mask is None:
        return ""
    for other in shown.scene.objects:
        if other.id == active.id or not other.box.meets(active.box):
            continue
        if lies_on(active, other):
            if not hides(active, other):
                return f"This lies in object {other.id}, which keeps these pixels too. Ctrl+] cuts it out of that one."
        elif lies_on(other, active):
            if not hides(other, active):
                return f"Object {other.id} lies in this one, which keeps its pixels too. Ctrl+[ cuts them out."
        elif other.mask and other.mask.overlaps(active.mask) and hides(other, active):
            return f"Object {other.id} hides part of this one. Ctrl+] brings it to the front."
    return ""
