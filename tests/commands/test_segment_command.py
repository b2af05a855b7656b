import json

import numpy as np
import pytest
from PIL import Image

import minsum
from minsum.formats.objects.exchange import read_objects
from minsum_app.cli import main
from pictures import ellipse, iou, painted, ring


@pytest.fixture
def job(tmp_path):
    Image.fromarray(painted(ellipse((150, 180), (90, 75), (60, 45)))).save(tmp_path / "image.png")
    np.savetxt(tmp_path / "polygon.csv", ring((93, 73), (62, 44)), delimiter=",", header="x,y")
    return ["segment", str(tmp_path / "image.png"), "--polygon", str(tmp_path / "polygon.csv"), "--out"]


def test_segment_writes_the_librarys_mask(job, tmp_path, capsys):
    assert main([*job, str(tmp_path / "mask.png"), "--area", "8000", "--convex", "--json"]) == 0
    expected = minsum.segment(np.array(Image.open(job[1])), ring((93, 73), (62, 44)), 8000, True)
    assert np.array_equal(np.array(Image.open(tmp_path / "mask.png")), 255 * expected.mask)
    printed = json.loads(capsys.readouterr().out)
    assert (printed["energy"], printed["areas"]) == (expected.energy, [expected.mask.sum()])


def test_segment_takes_strokes(job, tmp_path):
    hole = ellipse((150, 180), (90, 75), (5, 5))
    Image.fromarray(hole).save(tmp_path / "hole.png")
    assert (
        main([*job, str(tmp_path / "mask.png"), "--background", str(tmp_path / "hole.png"), "--format", "labels"]) == 0
    )
    labels = np.array(Image.open(tmp_path / "mask.png"))
    assert labels.max() == 1 and not labels[hole].any()


def test_segment_never_writes_over_its_image(job, capsys):
    assert main([*job, job[1]]) == 1
    assert "input itself" in capsys.readouterr().err and Image.open(job[1]).mode == "RGB"


@pytest.mark.parametrize("name", ["image.json", "rois.zip"])
def test_annotations_are_replaced_only_when_asked(job, tmp_path, capsys, name):
    (tmp_path / name).write_text("by hand")
    assert main([*job, str(tmp_path / name)]) == 1
    assert "--overwrite" in capsys.readouterr().err and (tmp_path / name).read_text() == "by hand"
    assert main([*job, str(tmp_path / name), "--overwrite"]) == 0


@pytest.mark.parametrize("name", ["first.json", "first.zip"])
def test_its_own_export_is_not_snapped_again(job, tmp_path, capsys, name):
    assert main([*job, str(tmp_path / name), "--area", "5000"]) == 0
    assert main([*job[:3], str(tmp_path / name), "--out", str(tmp_path / "again.png")]) == 0
    assert np.count_nonzero(Image.open(tmp_path / "again.png")) == pytest.approx(5000, rel=0.011)
    assert "stay as they are" in capsys.readouterr().err


@pytest.fixture
def annotations(tmp_path):
    truth, folder = ellipse((150, 180), (90, 75), (60, 45)), tmp_path / "in"
    folder.mkdir()
    square = [[2, 2], [20, 2], [20, 20], [2, 20]]
    shapes = [
        {
            "label": "cell",
            "points": ring((94, 72), (63, 43), 9).tolist(),
            "shape_type": "polygon",
            "flags": {"x": True},
        },
        {"label": "dot", "points": [[3, 4]], "shape_type": "point"},
        {"label": "box", "points": [[160, 130], [175, 145]], "shape_type": "rectangle"},
        {"label": "as drawn", "points": square, "minsum_unsnapped": True},
        {"label": "approved", "points": [[x, y + 125] for x, y in square], "locked": True},
    ]
    for name in "ac":
        Image.fromarray(painted(truth)).save(folder / f"{name}.png")
        (folder / f"{name}.json").write_text(json.dumps({"shapes": shapes, "imagePath": f"{name}.png", "own": [1]}))
    (folder / "b.json").write_text('{"shapes": [')
    return folder, truth


def test_a_folder_is_refined_past_a_bad_file_and_only_once(annotations, tmp_path, capsys):
    folder, truth = annotations
    assert main(["segment", str(folder), "--out", str(tmp_path / "out")]) == 1
    assert "b.json" in capsys.readouterr().err and (tmp_path / "out/c.png").exists()
    before, after = (json.loads((each / "c.json").read_text()) for each in (folder, tmp_path / "out"))
    cell = read_objects(tmp_path / "out/c.json", truth.shape).annotations[0]
    assert iou(cell.mask.in_image(truth.shape), truth) > 0.98
    assert after["shapes"][0]["flags"] == {"x": True} and after["shapes"][1:] == before["shapes"][1:]
    assert after | {"shapes": None} == before | {"shapes": None}
    assert main(["segment", str(tmp_path / "out"), "--out", str(tmp_path / "again")]) == 0
    assert json.loads((tmp_path / "again/c.json").read_text()) == after


def test_a_folder_is_not_overwritten_unasked(annotations, capsys):
    folder, before = annotations[0], (annotations[0] / "a.json").read_text()
    assert main(["segment", str(folder), "--out", str(folder)]) == 1
    assert "--overwrite" in capsys.readouterr().err and (folder / "a.json").read_text() == before
    main(["segment", str(folder), "--out", str(folder), "--overwrite"])
    assert (folder / "a.json").read_text() != before


def test_left_out_shapes_are_named_and_unsnapped_and_locked_ones_stay(annotations, tmp_path, capsys):
    folder, _ = annotations
    files = [str(folder / "a.png"), "--polygon", str(folder / "a.json"), "--out", str(tmp_path / "m.png")]
    assert main(["segment", *files, "--json"]) == 0
    printed = capsys.readouterr()
    assert json.loads(printed.out)["areas"][2:] == [19 * 19, 19 * 19] and "the point 'dot'" in printed.err


def test_the_parts_of_a_group_are_refined_as_one_object(tmp_path, capsys):
    parts = [ellipse((90, 160), (x, 45), (25, 30)) for x in (40, 115)]
    Image.fromarray(painted(parts[0] | parts[1])).save(tmp_path / "a.png")
    shapes = [{"label": "a", "group_id": 2, "points": ring((x, 44), (27, 28)).tolist()} for x in (41, 113)]
    (tmp_path / "a.json").write_text(json.dumps({"shapes": shapes}))
    files = [str(tmp_path / "a.png"), "--polygon", str(tmp_path / "a.json"), "--out", str(tmp_path / "m.png")]
    assert main(["segment", *files, "--format", "labels"]) == 0
    assert iou(np.array(Image.open(tmp_path / "m.png")) == 1, parts[0] | parts[1]) > 0.99


def test_in_a_folder_a_box_hides_no_polygon_and_parts_keep_their_own_fields(tmp_path):
    parts = [ellipse((90, 160), (x, 45), (25, 30)) for x in (40, 115)]
    Image.fromarray(painted(parts[0] | parts[1])).save(tmp_path / "a.png")
    shapes = [{"label": "box", "points": [[14, 14], [66, 76]], "shape_type": "rectangle"}]
    shapes += [
        {"label": "a", "group_id": 2, "points": ring((x, 44), (27, 28)).tolist(), "description": str(x)}
        for x in (41, 113)
    ]
    (tmp_path / "a.json").write_text(json.dumps({"shapes": shapes, "imagePath": "a.png"}))
    assert main(["segment", str(tmp_path), "--out", str(tmp_path / "out")]) == 0
    box, *refined = json.loads((tmp_path / "out/a.json").read_text())["shapes"]
    assert box == shapes[0] and {(each["points"][0][0] < 80, each["description"]) for each in refined} == {
        (True, "41"),
        (False, "113"),
    }
    assert read_objects(tmp_path / "out/a.json", (90, 160)).annotations[1].mask.area > 0.98 * np.sum(parts)


def test_segment_takes_a_box_or_a_click(job, tmp_path):
    for prompt in (["--box", "30", "30", "150", "120"], ["--at", "90", "75"]):
        assert main([*job[:2], *prompt, "--out", str(tmp_path / "mask.png")]) == 0
        assert iou(np.array(Image.open(tmp_path / "mask.png")) > 0, ellipse((150, 180), (90, 75), (60, 45))) > 0.97
