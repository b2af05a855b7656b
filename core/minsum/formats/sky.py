"""Right ascension and declination, as star catalogues write them, and their projection onto a plane."""

import re

import numpy as np

from minsum.arrays import Array
from minsum.errors import InputError

_FRAME = r"[\s_]*(j?2000|icrs|deg|degrees?|obj|h|hours?|hms|dms)*"
RIGHT_ASCENSION = re.compile(rf"_?(r\.?a\.?|alpha(?=.*2000)|right[\s_]ascension){_FRAME}")
DECLINATION = re.compile(rf"_?(dec?\.?|decl|delta(?=.*2000)|declination){_FRAME}")
SEXAGESIMAL = re.compile(
    r"([-+]?)(\d{1,3})[:hd° ] ?(\d{1,2})[:m'\u2032 ] ?(\d{1,2}(?:\.\d*)?)(?:s|\"|\u2032\u2032|'')?"
)
_IN_HOURS = re.compile(r".*[\s_(\[](h|hr|hours?)[)\]]?")
_WIDEST_TANGENT = 30.0  # Degrees from the centre.


def from_sexagesimal(cell: str) -> float:
    sign, whole, minutes, seconds = SEXAGESIMAL.findall(cell)[0]
    return (int(whole) + int(minutes) / 60 + float(seconds) / 3600) * (-1 if sign == "-" else 1)


def is_in_hours(name: str, cell: str) -> bool:
    """For a right ascension under this heading."""
    if SEXAGESIMAL.fullmatch(cell):
        return not re.search("[d°]", cell)
    return bool(_IN_HOURS.fullmatch(name.casefold()))


def projected_sky(degrees: Array) -> tuple[Array, tuple[float, float]]:
    """(RA, Dec) as degrees on a plane, with x to the west and y to the south as in a photograph; and its centre.

    The projection is gnomonic, as a lens's is. A field too wide for that is stereographic, which keeps small shapes.
    """
    if (abs(degrees[:, 1]) > 90).any():
        raise InputError("a declination is beyond 90°")
    ra, dec = np.radians(degrees).T
    stars = np.c_[np.cos(dec) * np.cos(ra), np.cos(dec) * np.sin(ra), np.sin(dec)]
    x, y, z = stars.sum(axis=0)
    ra, dec = np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))
    centre = np.array([np.cos(dec) * np.cos(ra), np.cos(dec) * np.sin(ra), np.sin(dec)])
    west = np.array([np.sin(ra), -np.cos(ra), 0])
    nearness = stars @ centre
    if nearness.min() < np.cos(np.radians(_WIDEST_TANGENT)):
        nearness = np.maximum((1 + nearness) / 2, 1e-9)
    plane = np.degrees(stars @ np.c_[west, np.cross(centre, west)] / nearness[:, None])
    return plane, (float(np.degrees(ra) % 360), float(np.degrees(dec)))
