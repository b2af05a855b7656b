"""The peer for point matching: RANSAC in numpy, told the tolerance and the kind of transform."""

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial import cKDTree
from scipy.spatial.distance import cdist


def assign(moved, scene, gate):
    """One-to-one nearest neighbours; -1 beyond the gate."""
    d = cdist(moved, scene)
    rows, cols = linear_sum_assignment(np.minimum(d, gate) ** 2)
    return np.where(d[rows, cols] < gate, cols, -1)


def xy(z):
    return np.stack([z.real, z.imag], -1)


def ransac(template, scene, scale=(1.0, 1.0), viewpoint=False, max_bases=30, chunk=20000):
    """Map a template pair onto every scene pair of compatible length, verify, refit.

    Hypotheses are dropped as soon as they miss too many points. A grid of "some scene point
    is near" cells filters them cheaply; the survivors are scored with the k-d tree.
    """
    tol, (low, high) = 25.0 if viewpoint else 6.0, scale
    rng, tree = np.random.default_rng(0), cKDTree(scene)
    t, s, m = template @ [1, 1j], scene @ [1, 1j], len(template)

    cell = tol / 3
    origin = scene.min(0) - 2 * tol
    shape = ((scene.max(0) + 2 * tol - origin) / cell).astype(int) + 1
    near = np.zeros(shape, bool)
    ix, iy = ((scene - origin) / cell).astype(int).T
    for dx in range(-3, 4):
        for dy in range(-3, 4):
            if dx * dx + dy * dy <= 13:
                near[ix + dx, iy + dy] = True

    def hit(z):
        x = ((z.real - origin[0]) / cell).astype(int).clip(0, shape[0] - 1)
        y = ((z.imag - origin[1]) / cell).astype(int).clip(0, shape[1] - 1)
        return near[x, y]

    def refine(moved):
        """Least-squares refits: rigid, similarity, or (the CMU viewpoint change) affine."""
        for _ in range(6 if viewpoint else 2):
            found = assign(xy(moved), scene, 1.5 * tol)
            ok = found >= 0
            if ok.sum() < 4:
                break
            if viewpoint:
                design = np.c_[template, np.ones(m)]
                moved = design @ np.linalg.lstsq(design[ok], s[found[ok]], rcond=None)[0]
            else:
                p, q = t - t[ok].mean(), s[found[ok]]
                r = np.vdot(p[ok], q - q.mean()) / np.vdot(p[ok], p[ok])
                moved = r / abs(r) * np.clip(abs(r), low, high) * p + q.mean()
        d = tree.query(xy(moved))[0]
        return (np.minimum(d, tol) ** 2).sum(), moved, (d < tol).sum()

    a, b = np.triu_indices(m, 1)
    longer = np.argsort(-abs(t[a] - t[b]))[: max(len(a) // 2, 1)]
    lengths = cdist(scene, scene)
    best = (np.inf, t, 0)
    for tried, base in enumerate(rng.permutation(longer)[:max_bases], 1):
        mid, span = (t[a[base]] + t[b[base]]) / 2, t[b[base]] - t[a[base]]
        i, j = np.nonzero((lengths > max(low * abs(span) - tol, 0)) & (lengths < high * abs(span) + tol))
        others = [k for k in np.argsort(abs(t - mid)) if k not in (a[base], b[base])]
        for at in range(0, len(i), chunk):
            p, q = s[i[at : at + chunk]], s[j[at : at + chunk]]
            r, centre = (q - p) / span, (p + q) / 2
            misses = np.zeros(len(r), int)
            for seen, k in enumerate(others, 1):
                misses += ~hit(r * (t[k] - mid) + centre)
                keep = misses <= 1 + 0.4 * seen
                if not keep.all():
                    r, centre, misses = r[keep], centre[keep], misses[keep]
                if not len(r):
                    break
            if len(r):
                moved = r[:, None] * (t - mid) + centre[:, None]
                cost = (np.minimum(tree.query(xy(moved))[0], tol) ** 2).sum(1)
                for h in np.argsort(cost)[:3]:
                    best = min(best, refine(moved[h]), key=lambda fit: fit[0])
        share = best[2] / m
        if not viewpoint and share >= 0.75 and (1 - share**2) ** tried < 0.01:
            break
    return assign(xy(best[1]), scene, (3 if viewpoint else 1.5) * tol)
