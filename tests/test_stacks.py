import csv
import zipfile

import numpy as np
import pytest
import tifffile
from PIL import Image
from roifile import ROI_SUBTYPE, ROI_TYPE, ImagejRoi

import minsum
from minsum.formats.images import page_of_sheet, read_image, read_page, stack_of
from minsum.formats.objects.exchange import read_objects
from minsum.formats.points import read_points
from minsum.formats.rankings import read_scores
from minsum.formats.stacks import Calibration
from minsum.geometry.shapes import shape_of
from minsum_app.cli import main
from pictures import ellipse, painted, ring, time_lapse

TRUTH = ellipse((64, 80), (40, 32), (22, 16))
COLOUR = painted(TRUTH)
GREY = COLOUR[..., 0]
OPAQUE = np.full_like(GREY, 255)


@pytest.mark.parametrize(
    ("axes", "options"),
    [
        ("TZC", {"imagej": True}),
        ("TZC", {"imagej": True, "truncate": True}),
        ("CTZ", {"ome": True}),
        ("ZCT", {"ome": True, "compression": "zlib"}),
        ("CZT", {"byteorder": ">"}),
    ],
)
def test_each_page_has_its_own_channels_in_any_order_of_axes(tmp_path, axes, options):
    values = np.random.default_rng(0).integers(4096, size=(4, 5, 2, 20, 30), dtype=np.uint16)
    stored = values.transpose(*map("TZC".index, axes), 3, 4)
    tifffile.imwrite(tmp_path / "s.tif", stored, photometric="minisblack", metadata={"axes": axes + "YX"}, **options)
    stack = stack_of(tmp_path / "s.tif")
    assert stack.counts == (1, 4, 5) and len(stack.channels) == 2
    for sheet, plane in enumerate(stored.reshape(-1, 20, 30)):
        page, channel = page_of_sheet(tmp_path / "s.tif", sheet)
        assert np.array_equal(read_page(tmp_path / "s.tif", page)[..., channel], plane)
        assert np.array_equal(values[stack.place_of(page)[1:]][channel], plane)


def test_an_ome_file_gives_its_units_and_its_channels(tmp_path):
    sizes = {"PhysicalSizeX": 250, "PhysicalSizeXUnit": "nm", "PhysicalSizeY": 0.5, "PhysicalSizeZ": 3}
    fields = {"axes": "CYX", **sizes, "TimeIncrement": 2, "TimeIncrementUnit": "min"}
    fields["Channel"] = {"Name": ["DAPI", "GFP"], "Color": [0x0000FFFF, 0x00FF00FF]}
    tifffile.imwrite(tmp_path / "s.ome.tif", np.stack([GREY, GREY]), metadata=fields)
    stack = stack_of(tmp_path / "s.ome.tif")
    assert stack.calibration == Calibration(0.25, 0.5, 3, 120)
    assert stack.channels == (("DAPI", "#0000ff"), ("GFP", "#00ff00"))


def test_imagejs_deep_colour_has_channels_and_a_z_stack_has_no_time(tmp_path):
    description = "ImageJ=1.54f\nchannels=3\nunit=um\nspacing=4\nfinterval=130\n"
    tifffile.imwrite(tmp_path / "a.tif", np.uint16(COLOUR), description=description, metadata=None)
    stack = stack_of(tmp_path / "a.tif")
    assert len(stack.channels) == 3 and not stack.calibration.interval
    assert np.array_equal(read_page(tmp_path / "a.tif"), COLOUR)


def test_a_scan_at_300_dpi_has_no_calibration(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", COLOUR, resolution=(118, 118), resolutionunit="centimeter")
    assert stack_of(tmp_path / "a.tif").calibration == Calibration()


@pytest.mark.parametrize(
    ("stored", "options", "wanted"),
    [
        (np.dstack([GREY, OPAQUE]), {"photometric": "minisblack", "extrasamples": ["unassalpha"]}, GREY),
        (COLOUR, {"bigtiff": True, "byteorder": ">"}, COLOUR),
        (np.dstack([COLOUR, 0 * GREY]), {}, COLOUR),
        (np.dstack([COLOUR, OPAQUE]).transpose(2, 0, 1), {"planarconfig": "separate", "extrasamples": [0]}, COLOUR),
        (COLOUR, {"compression": "jpeg2000", "compressionargs": {"reversible": True}}, COLOUR),
        (COLOUR, {"compression": "webp", "compressionargs": {"lossless": True}}, COLOUR),
        (COLOUR, {"compression": "jpegxl", "compressionargs": {"lossless": True}}, COLOUR),
        (15 - GREY // 17, {"photometric": "miniswhite", "bitspersample": 4}, GREY // 17 * 17),
        (4095 - np.uint16(GREY), {"photometric": "miniswhite", "bitspersample": 12}, GREY),
        (~TRUTH, {"photometric": "miniswhite"}, 255 * TRUTH),
    ],
)
def test_every_kind_of_tiff_gives_its_picture(tmp_path, stored, options, wanted):
    tifffile.imwrite(tmp_path / "a.tif", stored, **{"photometric": "rgb"} | options)
    assert np.array_equal(read_image(tmp_path / "a.tif"), wanted)


def test_premultiplied_alpha_is_not_multiplied_again(tmp_path):
    opacity = np.where(TRUTH, 1, 0.5)[..., None]
    stored = np.dstack([np.full((*TRUTH.shape, 3), 20_000) * opacity, 65535 * opacity]).astype(np.uint16)
    tifffile.imwrite(tmp_path / "a.tif", stored, photometric="rgb", extrasamples=["assocalpha"])
    assert abs(read_image(tmp_path / "a.tif")[0, 0] - (10_000 + 65535 / 2)).max() < 2


def test_a_fourth_stain_is_a_channel_though_it_is_called_alpha(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", np.dstack([COLOUR, GREY]).astype(np.uint16), photometric="rgb")
    assert np.array_equal(read_page(tmp_path / "a.tif")[..., 3], GREY)


@pytest.mark.parametrize("flag", [0, 1])
def test_a_thumbnail_is_not_a_page(tmp_path, flag):
    with tifffile.TiffWriter(tmp_path / "a.tif") as file:
        file.write(COLOUR[::4, ::4], subfiletype=flag, metadata=None)
        file.write(COLOUR, metadata=None)
    assert stack_of(tmp_path / "a.tif").pages == 1 and np.array_equal(read_image(tmp_path / "a.tif"), COLOUR)


@pytest.mark.parametrize("level", [0, 128, 255])
def test_transparency_never_hides_the_object(tmp_path, level):
    Image.fromarray(np.dstack([np.full_like(COLOUR, level), OPAQUE * TRUTH])).save(tmp_path / "a.png")
    pixels = read_image(tmp_path / "a.png").astype(int)
    assert abs(pixels[32, 40] - pixels[0, 0]).min() > 100


@pytest.mark.parametrize(
    "header",
    [
        "centroid_y,centroid_x",
        "pos_y,pos_x",
        "axis-0,axis-1",
        "centroid-0,centroid-1",
        "Position Y,Position X",
        "YM,XM",
    ],
)
def test_a_table_that_puts_the_row_first_is_not_transposed(tmp_path, header):
    (tmp_path / "p.csv").write_text(f"label,{header}\n1,100,20\n2,150,70\n")
    assert read_points(tmp_path / "p.csv").tolist() == [[20, 100], [70, 150]]


def test_doubtful_tables_are_refused(tmp_path):
    (tmp_path / "p.csv").write_text("nucleus y,nucleus x\n100,20\n150,70\n")
    with pytest.raises(minsum.InputError, match="which columns"):
        read_points(tmp_path / "p.csv")
    (tmp_path / "i.csv").write_text('item,score\na,"1,200"\nb,"12,400"\n')
    with pytest.raises(minsum.InputError, match="thousands"):
        read_scores(tmp_path / "i.csv")


@pytest.mark.parametrize("size", [(1, 1), (0.5, 1.5)])
def test_a_shape_is_measured_in_pixels_of_any_size(size):
    shape = shape_of(minsum.Mask.of(ellipse((200, 400), (200, 100), np.divide((90, 60), size))), *size)
    assert shape == pytest.approx((np.pi * 90 * 60, 475.96, 180, 120, 1), rel=0.03)


def test_curved_rois_are_read_and_text_is_left_out(tmp_path):
    box = {"roitype": ROI_TYPE.RECT, "left": 10, "top": 10, "right": 50, "bottom": 40}
    path = np.float32([0, 10, 10, 1, 50, 10, 2, 30, 70, 10, 10, 4])  # A parabola's segment: 2/3 × 40 × 30.
    rois = [
        ImagejRoi(**box, rounded_rect_arc_size=20),
        ImagejRoi(**box, multi_coordinates=path, shape_roi_size=len(path)),
        ImagejRoi(**box, subtype=ROI_SUBTYPE.TEXT, text="note", text_name="Arial", name="caption"),
    ]
    with zipfile.ZipFile(tmp_path / "set.zip", "w") as archive:
        for number, roi in enumerate(rois):
            archive.writestr(f"{number}.roi", roi.tobytes())
    found = read_objects(tmp_path / "set.zip", (64, 80))
    assert [each.mask.area for each in found.annotations] == pytest.approx([1200 - (4 - np.pi) * 100, 800], abs=6)
    assert "caption" in found.note


def test_the_command_follows_measures_and_exports_a_hyperstack(tmp_path):
    centres = time_lapse(tmp_path / "s.tif", frames=4, slices=2)
    np.savetxt(tmp_path / "p.csv", ring(np.add(centres[1], (2, 0)), (13, 11), 8), delimiter=",")
    outputs = [word for name in ("l.tif", "r.zip", "m.csv") for word in ("--out", tmp_path / name)]
    words = ["follow", tmp_path / "s.tif", "--objects", tmp_path / "p.csv", "--page", 4, "--channel", 1, *outputs]
    assert main(list(map(str, words))) == 0

    labels, stack = tifffile.imread(tmp_path / "l.tif"), stack_of(tmp_path / "s.tif")
    assert labels.shape == (4, 2, 110, 130) and not labels[:, 0].any()
    assert stack_of(tmp_path / "l.tif").calibration == stack.calibration == Calibration(0.5, 0.5, 2, 30)
    rows = list(csv.DictReader((tmp_path / "m.csv").open()))
    assert [(each["time_s"], each["mean_C3"]) for each in rows] == [
        (f"{30.0 * at}", f"{100.0 * (at + 1)}") for at in range(4)
    ]
    assert [float(each["area_um2"]) for each in rows] == (labels[:, 1].sum(axis=(1, 2)) / 4).tolist()
    assert read_points(tmp_path / "m.csv") == pytest.approx(np.array([(70 + 2 * at, 40) for at in range(4)]), abs=0.4)
    rois = read_objects(tmp_path / "r.zip", labels.shape[2:], stack).annotations
    assert [(each.page, each.channel) for each in rois] == [(1, 0), (3, 0), (5, 0), (7, 0)]


def test_following_through_slices_gives_the_volume(tmp_path):
    radii = np.sqrt(np.maximum(20**2 - (3 * np.arange(-9, 10)) ** 2, 0))
    ball = np.array([ellipse((70, 70), (35, 35), (each, each)) if each else np.zeros((70, 70), bool) for each in radii])
    pixels = np.uint8(50 + 150 * ball + np.random.default_rng(0).normal(0, 4, ball.shape))
    fields = {"axes": "ZYX", "unit": "um", "spacing": 3}
    tifffile.imwrite(tmp_path / "z.tif", pixels, imagej=True, resolution=(1, 1), metadata=fields)
    np.savetxt(tmp_path / "p.csv", ring((35, 35), (21, 21)), delimiter=",")
    words = ["follow", tmp_path / "z.tif", "--objects", tmp_path / "p.csv", "--page", 10, "--out", tmp_path / "m.csv"]
    assert main(list(map(str, words))) == 0
    (volume,) = {float(each["volume_um3"]) for each in csv.DictReader((tmp_path / "m.csv").open())}
    assert volume == pytest.approx(4 / 3 * np.pi * 20**3, rel=0.05)


@pytest.mark.parametrize(
    ("name", "shape", "options"),
    [
        ("a.ome.tif", (300, 8, 9), {}),
        ("a.tif", (5, 8, 9, 3), {"imagej": True}),
        ("a.tif", (20, 8, 9), {"imagej": True}),
    ],
)
def test_a_scripts_unnamed_axis_is_pages(tmp_path, name, shape, options):
    tifffile.imwrite(tmp_path / name, np.zeros(shape, np.uint8), **options)
    assert stack_of(tmp_path / name).pages == shape[0]


@pytest.mark.parametrize(
    "description",
    [
        "ImageJ=1.54f\nunit=um\nspacing=0,5\n",
        "ImageJ=1.54f\nimages=6\nchannels=2\nframes=3\n",
        '<?xml version="1.0"?><OME>&</OME>',
    ],
)
def test_faulty_metadata_does_not_hide_the_pixels(tmp_path, description):
    tifffile.imwrite(tmp_path / "a.tif", GREY, description=description, metadata=None, compression="zlib")
    assert np.array_equal(read_image(tmp_path / "a.tif"), GREY)


@pytest.mark.parametrize(("axes", "shape"), [("CYX", (2,)), ("ZCYX", (2, 2))])
def test_rois_keep_their_series_and_series_that_differ_give_no_scale(tmp_path, axes, shape):
    with tifffile.TiffWriter(tmp_path / "s.ome.tif") as file:
        for size in (1, 0.25, 1):
            file.write(np.tile(GREY, (*shape, 1, 1)), metadata={"axes": axes, "PhysicalSizeX": size})
    stack = stack_of(tmp_path / "s.ome.tif")
    words = [
        "segment",
        tmp_path / "s.ome.tif",
        "--box",
        18,
        16,
        62,
        48,
        "--page",
        stack.pages,
        "--out",
        tmp_path / "r.zip",
    ]
    assert main(list(map(str, words))) == 0 and stack.calibration == Calibration()
    assert read_objects(tmp_path / "r.zip", TRUTH.shape, stack).annotations[0].page == stack.pages - 1
