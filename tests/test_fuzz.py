"""Every reader either reads a mangled file or raises InputError."""

import io
import json
import os
import random
import zipfile
from contextlib import suppress
from pathlib import Path

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image

import minsum
from minsum.formats.images import read_image, stack_of
from minsum.formats.objects.exchange import read_objects, write_objects
from minsum.formats.objects.outlined import Annotated, Outlined
from minsum.formats.points import read_points
from minsum.formats.rankings import read_preferences, read_scores
from minsum.formats.text import read_lines
from minsum_app.project.file import read_project
from minsum_app.sheets.document import Document as Objects
from minsum_app.workspaces.lab.document import Settings
from minsum_app.workspaces.lab.matrices import chosen
from minsum_app.workspaces.match.document import Document as Points
from minsum_app.workspaces.rank.document import Document as Items
from minsum_app.workspaces.text.document import Document as Text

ROUNDS = int(os.environ.get("MINSUM_FUZZ_ROUNDS", 150))
TOKENS = b'0 -1 1e999 nan 99999999999999999999 " , ; \n \0 \xff [ ] { } null true [] {} "x" \xef\xbb\xbf'.split(b" ")
PIXELS = np.random.default_rng(0).integers(255, size=(9, 8, 3), dtype=np.uint8)
DOCUMENTS = {"segment": Objects, "match": Points, "text": Text, "rank": Items, "lab": Settings}


def objects(kind):
    outlined = Outlined(1, "a", "#000000", minsum.Mask.of(np.tri(8, dtype=bool)))
    image = Annotated("a", None, None, (9, 8), lambda: PIXELS, [outlined])
    return lambda path: write_objects(kind, path, [image])


def text(content):
    return lambda path: path.write_text(content)


def project(version):
    def write(path):
        with zipfile.ZipFile(path, "w") as archive:
            archive.write(Path(__file__).parent / f"window/project_version_{version}.json", "header.json")

    return write


def read_polygons(path):
    return read_objects(path, (9, 8))


def image(path):
    return stack_of(path), read_image(path)


READERS = {
    "points.csv": (text("Title\nx;y\n1,5;2\n3;4\n"), read_points),
    "points.json": (text("[[1, 2], [3, 4], [5, 0]]"), read_polygons),
    "items.csv": (text('item,score\n"a, b",1.5\nc,2\n'), read_scores),
    "pairs.csv": (text("before,after\na,b\nb,c\n"), lambda path: read_preferences(path, "abc")),
    "text.txt": (text("one\r\ntwo"), lambda path: list(read_lines(path))),
    "model.uai": (text("MARKOV 2 2 2 2 1 0 2 0 1 2 1 2 4 1 2 3 4"), minsum.read_uai),
    "labelme.json": (objects("labelme"), read_polygons),
    "rois.zip": (objects("imagej"), read_polygons),
    "1.minsum": (project(1), lambda path: read_project(path, DOCUMENTS)),
    "2.minsum": (project(2), lambda path: read_project(path, DOCUMENTS)),
    "model.npz": (
        lambda path: minsum.TextModel.train(["a b ab"]).save(path),
        lambda path: minsum.denoise("ba abb", minsum.TextModel.load(path)),
    ),
    "m.npy": (lambda path: np.save(path, np.eye(3)), lambda path: chosen(Settings(matrices="files", files=(path,)))),
    "a.jpg": (Image.fromarray(PIXELS).save, image),
    "deep.png": (lambda path: path.write_bytes(imagecodecs.png_encode(np.uint16(PIXELS))), image),
    "deep.tif": (lambda path: tifffile.imwrite(path, np.float32(PIXELS), photometric="rgb"), image),
}


def mangled(data, rng):
    if data.startswith(b"{") and rng.random() < 0.6:
        node = root = json.loads(data)
        while (
            isinstance(node[key := rng.choice(list(node) if isinstance(node, dict) else range(len(node)))], dict | list)
            and node[key]
            and rng.random() < 0.85
        ):
            node = node[key]
        node[key] = rng.choice([None, -1, 10**30, 0.5, "x", "\0", [], {}, [[1]], True])
        return json.dumps(root).encode()
    at, kind = rng.randrange(min(len(data), rng.choice([300, 10**6]))), rng.randrange(4)
    return data[:at] + (b"", rng.randbytes(1), rng.choice(TOKENS), b"")[kind] + data[at + 1 :] * (kind < 3)


def mangled_inside(data, rng):
    with zipfile.ZipFile(io.BytesIO(data)) as source, zipfile.ZipFile(buffer := io.BytesIO(), "w") as target:
        victim = rng.choice(source.namelist())
        for name in source.namelist():
            target.writestr(name, mangled(source.read(name), rng) if name == victim else source.read(name))
    return buffer.getvalue()


@pytest.mark.parametrize("name", READERS)
def test_a_mangled_file_is_read_or_refused_clearly(tmp_path, name):
    (write, read), path, rng = READERS[name], tmp_path / name, random.Random(name)
    write(path)
    whole, refused = path.read_bytes(), ROUNDS
    read(path)
    for _ in range(ROUNDS):
        path.write_bytes((mangled_inside if whole.startswith(b"PK") and rng.random() < 0.7 else mangled)(whole, rng))
        with suppress(minsum.InputError):
            read(path)
            refused -= 1
    assert refused
