"""Right ascension and declination, or longitude and latitude, and their projection onto a plane."""

import re

import numpy as np

from minsum.arrays import Array
from minsum.errors import InputError

_SUFFIX = r"[\s_]*(j?2000|icrs|mean|obj|deg|degrees?|rad|radians?|h|hrs?|hours?|hms|dms)"
RIGHT_ASCENSION = re.compile(rf"_?(r\.?a\.?|alpha(?=.*2000)|right[\s_]ascension|lon|lng|longitude)({_SUFFIX}){{0,3}}")
DECLINATION = re.compile(rf"_?(dec?\.?|decl|delta(?=.*2000)|declination|lat|latitude)({_SUFFIX}){{0,3}}")
SEXAGESIMAL = re.compile(
    r"([-+]?)(\d{1,3})[:hd° ] ?(\d{1,2})[:m'\u2032 ] ?(\d{1,2}(?:\.\d*)?)(?:s|\"|\u2032\u2032|'')?"
)
_UNITS = {r"(^ra|\b|_)(h|hrs?|hours?|hms)\b": 15.0, r"rad(ians?)?\b": 180 / np.pi, r"deg|dms|^l": 1.0}
_WIDEST_TANGENT = 30.0  # Degrees from the centre.


def unit_of(heading: str) -> float | None:
    """In degrees, if the heading names one."""
    return next((size for name, size in _UNITS.items() if re.search(name, heading.casefold())), None)


def as_decimal(cell: str, heading: str, is_ascension: bool) -> str:
    """A sexagesimal angle in the heading's unit. With none, in degrees, from hours if it is a right ascension."""
    if not (parts := SEXAGESIMAL.fullmatch(cell)):
        return cell
    sign, whole, minutes, seconds = parts.groups()
    in_hours = is_ascension and not unit_of(heading) and not re.search("[d°]", cell)
    return sign + repr((int(whole) + int(minutes) / 60 + float(seconds) / 3600) * (15 if in_hours else 1))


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
