"""Seeded point-matching cases. Each is (template, scene, truth, true places); truth is -1 for a missing point."""

import numpy as np

SIDE = 1000.0


def turned(points, angle):
    return points @ np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])


def shuffled(rng, template, images, present, outliers, places=None):
    order = rng.permutation(present.sum() + len(outliers))
    truth = np.full(len(template), -1)
    truth[present] = np.argsort(order)[: present.sum()]
    return template, np.vstack([images[present], outliers])[order], truth, places


def clutter(m, n, count, missing=0.0, scale=(1.0, 1.0), bend=0.0, seed=0):
    """A pattern 300 wide among uniform clutter, jittered by 1 to 2, and bent by waves of height `bend`."""
    for number in range(count):
        rng = np.random.default_rng([seed, m, n, number])
        template = rng.uniform(0, 300, (m, 2))
        places = np.exp(rng.uniform(*np.log(scale))) * turned(template, rng.uniform(0, 2 * np.pi))
        places += rng.uniform(-places.min(axis=0), SIDE - places.max(axis=0))
        images = places + rng.normal(0, rng.uniform(1, 2), (m, 2))
        present = np.ones(m, bool)
        present[rng.permutation(m)[: round(missing * m)]] = False
        outliers = rng.uniform(0, SIDE, (n - present.sum(), 2))
        images += bend * np.sin(template[:, ::-1] / 70 + rng.uniform(0, 2 * np.pi, 2))
        yield shuffled(rng, template, images, present, outliers, places)


def house(folder, gap, count, outliers=0):
    """Frames of the CMU House sequence, `gap` apart; with outliers, also rotated."""
    frames = np.loadtxt(folder / "house.csv", delimiter=",", skiprows=1)[:, 2:].reshape(-1, 30, 2)
    starts = np.random.default_rng([0, gap]).permutation(len(frames) - gap)
    for number in range(count if outliers else min(count, len(starts))):
        rng, start = np.random.default_rng([0, gap, len(frames), number]), starts[number % len(starts)]
        images = frames[start + gap]
        extra = rng.uniform(images.min(axis=0), images.max(axis=0), (outliers, 2))
        angle = rng.uniform(0, 2 * np.pi) if outliers else 0
        yield shuffled(rng, frames[start], turned(images, angle), np.ones(30, bool), turned(extra, angle))


def stars(folder, count, m=15):
    """The brightest stars of a field, projected about its own centre, among the 1,000 stars nearest another."""
    ra, dec, magnitude = np.loadtxt(folder / "stars.csv", delimiter=",", skiprows=1).T
    ra, dec = np.radians(ra), np.radians(dec)
    sky = np.c_[np.cos(dec) * np.cos(ra), np.cos(dec) * np.sin(ra), np.sin(dec)]

    def projected(points, centre):
        east = np.cross([0, 0, 1], centre) / np.hypot(*centre[:2])
        return np.degrees(2 * points @ np.c_[east, np.cross(centre, east)] / (1 + points @ centre)[:, None])

    for number in range(count):
        rng = np.random.default_rng([1, number])
        centre = sky[rng.integers(len(sky))]
        scene = np.argsort(-sky @ centre)[:1000]
        middle = sky[scene[rng.integers(400)]]
        field = np.argsort(-sky[scene] @ middle)[: 4 * m]
        truth = field[np.argsort(magnitude[scene][field])[:m]]
        template = turned(projected(sky[scene][truth], middle), rng.uniform(0, 2 * np.pi))
        yield template + rng.normal(0, 0.03, (m, 2)), projected(sky[scene], centre), truth, None


def on_a_circle(rng, count):
    angles = rng.uniform(0, 2 * np.pi, count)
    return 100 * np.c_[np.cos(angles), np.sin(angles)] + rng.normal(0, 0.3, (count, 2))


def clumps(rng, count, size, spread):
    return (rng.uniform(0, 100, (count, 1, 2)) + rng.normal(0, spread, (count, size, 2))).reshape(-1, 2)


STRUCTURED = {
    "strip": lambda rng: (rng.random((12, 2)) * (300, 5), rng.random((100, 2)) * (1000, 5)),
    "circle": lambda rng: (on_a_circle(rng, 15), on_a_circle(rng, 100)),
    "pixels in microns": lambda rng: (0.65 * rng.integers(0, 30, (10, 2)), 0.65 * rng.integers(0, 30, (200, 2))),
    "clumps": lambda rng: (clumps(rng, 3, 6, 1), clumps(rng, 20, 10, 1)),
    "pairs": lambda rng: (clumps(rng, 6, 2, 0.05), clumps(rng, 100, 2, 0.05)),
}


def accuracy(indices, truth):
    return np.mean(indices[truth >= 0] == truth[truth >= 0])


def moved(rng, points, jitter, size=1.0):
    """Turned and shifted at random."""
    return (
        size * turned(points, rng.uniform(0, 2 * np.pi)) + rng.uniform(0, SIDE, 2) + rng.normal(0, jitter, points.shape)
    )


def mirrored(rng, m, outliers=0):
    template = rng.uniform(0, 500, (m, 2))
    images = moved(rng, template * (1, -1), rng.uniform(0.1, 2))
    return template, np.vstack([images, rng.uniform(images.min(axis=0), images.max(axis=0), (outliers, 2))])


def unrelated(rng, m, n):
    return rng.uniform(0, SIDE, (m, 2)), rng.uniform(0, SIDE, (n, 2))


def copies(rng, count, m, outliers, width=100):
    """Copy k is in rows k * m and on."""
    template = rng.uniform(0, width, (m, 2))
    jitter = rng.uniform(0.001, 0.01) * width
    images = [moved(rng, template, jitter) for _ in range(count)]
    return template, np.vstack([*images, rng.uniform(0, SIDE, (outliers, 2))])


def overlapping(rng, n, share, corner=False):
    """Two square windows of about n points on one field. They have this share in common, and each loses a tenth."""
    offset = SIDE * np.array((1 - share**0.5,) * 2 if corner else (1 - share, 0))
    field = rng.uniform(0, 2 * SIDE, (4 * n, 2))
    first, second = (
        np.flatnonzero(((field > start) & (field < start + SIDE)).all(axis=1) & (rng.random(len(field)) > 0.1))
        for start in (0, offset)
    )
    truth = np.where(np.isin(first, second), np.searchsorted(second, first), -1)
    return field[first], moved(rng, field[second], rng.uniform(0.2, 1)), truth


def two_motions(rng, moving, fixed):
    """Stars that moved, and then hot pixels that did not."""
    stars, hot = rng.uniform(0, SIDE, (moving, 2)), rng.integers(0, SIDE, (fixed, 2))
    shifted = turned(stars, rng.uniform(-0.1, 0.1)) + rng.uniform(10, 40, 2) + rng.normal(0, 0.3, stars.shape)
    return np.vstack([stars, hot]), np.vstack([shifted, hot])


def viewpoints(degrees, count, shape, outliers=30, m=30):
    """Landmarks of an object 300 wide, seen in perspective from two sides that are `degrees` apart.

    They lie on the visible side of a "dome" or of a box's "corner", or anywhere in a "cloud" half as deep as wide.
    """
    for number in range(count):
        rng = np.random.default_rng([12, degrees, number])
        x, y = rng.uniform(-150, 150, (2, m))
        relief = {"dome": np.sqrt(220**2 - x**2 - y**2), "corner": 0.7 * abs(x - 40), "cloud": rng.uniform(-75, 75, m)}
        z, axis = relief[shape] - relief[shape].mean(), rng.uniform(0, np.pi)
        x, y = turned(np.c_[x, y], axis).T
        template, images = (
            np.c_[x * np.cos(angle) + z * np.sin(angle), y]
            / (1 + (x * np.sin(angle) - z * np.cos(angle)) / 1500)[:, None]
            + rng.normal(0, 0.5, (m, 2))
            for angle in np.radians([-degrees / 2, degrees / 2])
        )
        extra, angle = rng.uniform(images.min(axis=0), images.max(axis=0), (outliers, 2)), rng.uniform(0, 2 * np.pi)
        yield shuffled(rng, template, turned(images, angle), np.ones(m, bool), turned(extra, angle))


def bent_outlines(bend, count, m=80):
    """Evenly spaced points round a horse or a blob, under a thin-plate spline that moves nine knots by `bend`."""
    from scipy.interpolate import RBFInterpolator
    from scipy.ndimage import gaussian_filter
    from skimage import data, measure

    knots = np.mgrid[-150:151:150, -150:151:150].reshape(2, -1).T
    for number in range(count):
        rng = np.random.default_rng([3, number])
        blob = gaussian_filter(rng.normal(size=(200, 200)), 12) * 25 + 1 - np.hypot(*np.mgrid[-100:100, -100:100]) / 50
        contour = max(measure.find_contours(blob if number % 2 else 0.5 - data.horse(), 0), key=len)
        along = np.r_[0, np.hypot(*np.diff(contour, axis=0).T).cumsum()]
        places = (np.arange(m) + rng.random()) * along[-1] / m
        template = np.c_[np.interp(places, along, contour[:, 0]), np.interp(places, along, contour[:, 1])]
        template = (template - template.mean(axis=0)) * 300 / np.ptp(template, axis=0).max()
        images = RBFInterpolator(knots, knots + rng.normal(0, bend, knots.shape))(template)
        yield shuffled(rng, template, moved(rng, images, 0.5), np.ones(m, bool), np.empty((0, 2)))
