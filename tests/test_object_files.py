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
from minsum.formats.objects import FORMATS
from minsum.formats.objects.exchange import read_polygons, write_objects
from minsum.formats.objects.outlined import Annotated, Outlined
from minsum_app.cli import main
from pictures import ellipse, iou, painted, ring

SHAPE = 70, 90
pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")  # From pycocotools.


def blobs(seed):
    """From specks to smooth shapes, with holes, islands in holes, and parts at the border."""
    noise = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=SHAPE), (0.5, 1.5, 4, 12)[seed % 4])
    return noise > np.quantile(noise, (0.2, 0.6)[seed // 4 % 2]) if seed else ellipse(SHAPE, (40, 30), (6, 4))


def exported(folder, kind, mask, name="=SUM(A1)"):
    patch = minsum.Patch(mask, np.zeros(2, int), 1).cropped(SHAPE)
    outlined = Outlined(name, "#2ef2d0", patch.mask, tuple(patch.origin.tolist()), patch.contours())
    path = folder / f"image{FORMATS[kind].ending}"
    write_objects(
        kind, path, [Annotated("image.png", folder / "image.png", None, SHAPE, lambda: painted(mask), [outlined])]
    )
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
    cut = np.asarray(Image.open(exported(tmp_path, "cutout", mask)))
    assert np.array_equal(cut, np.dstack([painted(mask), np.full(SHAPE, 255)]) * mask[..., None])
    assert iou(labelme_mask(json.loads(exported(tmp_path, "labelme", mask).read_text())["shapes"]), mask) >= 0.99

    coco = COCO(exported(tmp_path, "coco", mask))
    assert np.array_equal(coco.annToMask(coco.anns[1]), mask) and coco.anns[1]["area"] == mask.sum()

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


@pytest.mark.parametrize("kind", ["labelme", "imagej"])
def test_polygons_come_back_in_place(tmp_path, kind):
    mask = ellipse(SHAPE, (40, 30), (30, 20))
    (rough,) = read_polygons(exported(tmp_path, kind, mask, "célula"))
    assert rough.name == "célula" and iou(minsum.Patch.of_polygon(rough.points, SHAPE).mask, mask[10:51, 10:71]) > 0.98


@pytest.fixture
def annotations(tmp_path):
    truth, folder = ellipse((150, 180), (90, 75), (60, 45)), tmp_path / "in"
    folder.mkdir()
    shapes = [
        {
            "label": "cell",
            "points": ring((94, 72), (63, 43), 9).tolist(),
            "shape_type": "polygon",
            "flags": {"x": True},
        },
        {"label": "dot", "points": [[3, 4]], "shape_type": "point"},
    ]
    for name in "ac":
        Image.fromarray(painted(truth)).save(folder / f"{name}.png")
        (folder / f"{name}.json").write_text(json.dumps({"shapes": shapes, "imagePath": f"{name}.png", "own": [1]}))
    (folder / "b.json").write_text('{"shapes": [')
    return folder, truth


def test_a_folder_is_refined_past_a_bad_file(annotations, tmp_path, capsys):
    folder, truth = annotations
    assert main(["segment", str(folder), "--out", str(tmp_path / "out")]) == 1
    assert "b.json" in capsys.readouterr().err
    before, after = (json.loads((each / "c.json").read_text()) for each in (folder, tmp_path / "out"))
    assert iou(labelme_mask(after["shapes"][:1], truth.shape), truth) > 0.98 and (tmp_path / "out/c.png").exists()
    after["shapes"][0]["points"] = before["shapes"][0]["points"]
    assert after == before


def test_a_folder_is_not_overwritten_unasked(annotations, capsys):
    folder, before = annotations[0], (annotations[0] / "a.json").read_text()
    assert main(["segment", str(folder), "--out", str(folder)]) == 1
    assert "--overwrite" in capsys.readouterr().err and (folder / "a.json").read_text() == before
    main(["segment", str(folder), "--out", str(folder), "--overwrite"])
    assert (folder / "a.json").read_text() != before
