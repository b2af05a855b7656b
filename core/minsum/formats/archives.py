"""Versioned files of a JSON header and named arrays, in numpy's .npz form. Nothing in them is pickled."""

import json
import math
import re
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np

from minsum.arrays import Array
from minsum.errors import InputError
from minsum.formats.files import reading, replacing

MOST_BYTES = 4 << 30
_HEADER = "header.json"
_INFINITY = re.compile(r'"(?:[^"\\]++|\\.)*+"|(Infinity)')


def write_archive(path: Path, kind: str, version: int, header: Mapping[str, Any], arrays: Mapping[str, Array]) -> None:
    with replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
        text = json.dumps({"format": f"MinSum {kind}", "version": version, **header})
        # JSON has no word for infinity, but this number reads as it.
        archive.writestr(_HEADER, _INFINITY.sub(lambda found: "1e999" if found[1] else found[0], text))
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)


def read_archive(path: Path, kind: str, version: int) -> tuple[dict[str, Any], dict[str, Array]]:
    """Raises InputError unless the file is whole, of this kind, and of this version or an earlier one."""
    with reading(path), path.open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                if sum(member.file_size for member in archive.infolist()) > MOST_BYTES:
                    raise InputError(f"{path.name} holds more than the limit of {MOST_BYTES >> 30} GB.")
                header = json.loads(archive.read(_HEADER), parse_constant={"Infinity": math.inf}.__getitem__)
                if header["format"] != f"MinSum {kind}":
                    raise InputError(f"{path.name} is not a MinSum {kind}.")
                if header["version"] > version:
                    raise InputError(f"{path.name} was saved by a newer MinSum. Upgrade to open it.")
                names = (name.removesuffix(".npy") for name in archive.namelist() if name != _HEADER)
                return header, {name: np.lib.format.read_array(archive.open(f"{name}.npy")) for name in names}
        except InputError:
            raise
        except (
            zipfile.BadZipFile,
            zlib.error,
            EOFError,
            KeyError,
            MemoryError,
            RuntimeError,
            SyntaxError,
            TokenError,
            TypeError,
            ValueError,
        ) as error:
            raise InputError(f"{path.name} is damaged, or is not a MinSum {kind}.") from error
