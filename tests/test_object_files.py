import base64
import csv
import json

import numpy as np
import pytest
import roifile
from PIL import Image, ImageDraw
from pycocotools.coco import COCO
from scipy import ndimage
from skimage.measure import points_in_poly, regionprops

import minsum
from minsum.formats.images import png_bytes
from minsum.formats.objects import FORMATS
from minsum.formats.objects.exchange import read_objects, write_objects
from minsum.formats.objects.labelme import require_fitting
from minsum.formats.objects.outlined import Annotated, ObjectClass, Outlined
from minsum.geometry.polygons import signed_area
from pictures import ellipse, iou, painted

SHAPE = 70, 90
pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")  # From pycocotools.


def blobs(seed):
    """From specks to smooth shapes, with holes, islands in holes, and parts at the border."""
    noise = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=SHAPE), (0.5, 1.5, 4, 12)[seed % 4])
    return noise > np.quantile(noise, (0.2, 0.6)[seed // 4 % 2]) if seed else ellipse(SHAPE, (40, 30), (6, 4))


def exported(folder, kind, mask, name="=SUM(A1)"):
    objects, classes = [Outlined(1, name, "#2ef2d0", minsum.Mask.of(mask))], {name: ObjectClass(3, "#ff0000")}
    path = folder / f"image{FORMATS[kind].ending}"
    image = Annotated("image.png", folder / "image.png", None, SHAPE, lambda: painted(mask), objects, classes)
    write_objects(kind, path, [image])
    return path


def labelme_mask(shapes, shape=SHAPE):
    """As labelme.utils.shape_to_mask does."""
    sheet = Image.new("L", shape[::-1])
    for each in shapes:
        ImageDraw.Draw(sheet).polygon([tuple(point) for point in each["points"]], outline=1, fill=1)
    return np.asarray(sheet) > 0


@pytest.mark.parametrize("seed", range(12))
def test_each_export_reads_back_as_the_mask(tmp_path, seed):
    mask = blobs(seed)
    assert np.array_equal(Image.open(exported(tmp_path, "mask", mask)), 255 * mask)
    assert np.array_equal(Image.open(exported(tmp_path, "labels", mask)), mask)
    classes = Image.open(exported(tmp_path, "classes", mask))
    assert np.array_equal(classes, 3 * mask) and json.loads(classes.text["classes"]) == {"3": "=SUM(A1)"}
    cut = np.asarray(Image.open(exported(tmp_path, "cutout", mask)))
    assert np.array_equal(cut, np.dstack([painted(mask), np.full(SHAPE, 255)]) * mask[..., None])
    assert iou(labelme_mask(json.loads(exported(tmp_path, "labelme", mask).read_text())["shapes"]), mask) >= 0.995

    coco = COCO(exported(tmp_path, "coco", mask))
    assert np.array_equal(coco.annToMask(coco.anns[1]), mask) and coco.anns[1]["area"] == mask.sum()
    assert coco.anns[1]["category_id"] == 3

    (roi,) = roifile.roiread(exported(tmp_path, "imagej", mask))
    centres = np.argwhere(np.ones(SHAPE))[:, ::-1] + 0.5
    inside = sum(points_in_poly(centres, loop) for loop in roi.coordinates(multi=True)) % 2
    assert np.array_equal(inside.reshape(SHAPE), mask) and roi.name == "=SUM(A1)"


def test_measurements_agree_with_scikit_image_and_names_stay_text(tmp_path):
    mask = ellipse(SHAPE, (40, 30), (30, 20)) & ~ellipse(SHAPE, (30, 30), (6, 4))
    (row,), (known,) = (
        csv.DictReader(exported(tmp_path, "measurements", mask).read_text().splitlines()),
        regionprops(mask * 1),
    )
    found = [float(row[name]) for name in ("area", "perimeter", "centroid_y", "centroid_x")]
    assert found == pytest.approx([known.area, known.perimeter_crofton, *known.centroid], abs=1e-3)
    assert row["name"] == "'=SUM(A1)"


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize(("kind", "least"), [("labelme", 0.995), ("imagej", 1)])
def test_an_export_comes_back_as_one_finished_object(tmp_path, kind, least, seed):
    (found,), left_out = read_objects(exported(tmp_path, kind, blobs(seed), "célula"), SHAPE)
    assert found.name == "célula" and found.finished and not left_out
    assert iou(found.mask.in_image(SHAPE), blobs(seed)) >= least


@pytest.mark.parametrize(
    "rows, columns", [(5, 7), (5, slice(7, 20)), (slice(0, 9), 0), (range(9), range(9)), ([1, 2, 2], [1, 1, 2])]
)
def test_no_labelme_polygon_is_degenerate(tmp_path, rows, columns):
    mask = np.zeros(SHAPE, bool)
    mask[rows, columns] = True
    shapes = json.loads(exported(tmp_path, "labelme", mask).read_text())["shapes"]
    assert all(signed_area(np.array(each["points"])) for each in shapes)
    assert np.array_equal(labelme_mask(shapes), mask)


def read_shapes(folder, *shapes):
    (folder / "a.json").write_text(json.dumps({"shapes": shapes}))
    return read_objects(folder / "a.json", SHAPE)


def test_labelme_polygons_are_filled_as_labelme_fills_them(tmp_path):
    rng = np.random.default_rng(0)
    shapes = [
        {"label": "a", "points": (rng.uniform(-9, 40, 2) + rng.uniform(0, 45, (5, 2))).tolist()} for _ in range(40)
    ]
    for shape, found in zip(shapes, read_shapes(tmp_path, *shapes).annotations, strict=True):
        assert iou(found.mask.in_image(SHAPE), labelme_mask([shape])) > 0.99


def test_a_group_is_one_instance_and_what_is_left_out_is_named(tmp_path):
    def box(label, x, **fields):
        return {"label": label, "points": [[x, 5], [x + 4, 9]], "shape_type": "rectangle", **fields}

    pixels = base64.b64encode(png_bytes(np.eye(3, dtype=np.uint8))).decode()
    found = read_shapes(
        tmp_path,
        box("person", 0, group_id=0),
        box("hat", 10, group_id=0),
        box("person", 20, group_id=0),
        box("person", 30),
        box("far", 500),
        {"label": "nose", "points": [[1, 1]], "shape_type": "point"},
        {"label": "m", "points": [[50, 60], [52, 62]], "shape_type": "mask", "mask": pixels},
        {"label": "o", "points": [[40, 30], [44, 34], [40, 38], [36, 34]], "shape_type": "oriented_rectangle"},
    )
    areas = [(each.name, each.mask.area) for each in found.annotations]
    assert areas == [("person", 50), ("hat", 25), ("person", 25), ("m", 3), ("o", 41)]
    assert found.annotations[3].mask.box == (50, 60, 53, 63)
    assert "the rectangle 'far', the point 'nose'" in found.note


@pytest.mark.parametrize("width", [30, 30.0, "30"])
def test_a_stated_size_may_be_written_in_any_way(tmp_path, width):
    content = {"imageWidth": width, "imageHeight": 20}
    require_fitting((20, 30), tmp_path / "a.json", content)
    with pytest.raises(minsum.InputError, match="this one is 20 × 30"):
        require_fitting((30, 20), tmp_path / "a.json", content)
