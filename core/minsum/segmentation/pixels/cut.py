"""The exact minimum cut of a grid of pixels, for masks with no priors.

Source: Boykov and Kolmogorov, "An Experimental Comparison of Min-Cut/Max-Flow Algorithms for Energy Minimization
in Vision" (2004). Two search trees grow from the pixels that would rather be on and off. Where they touch, flow is
pushed along the path, and the branches that this cuts off look for new parents.
"""

from typing import NamedTuple

import numpy as np

from minsum.arrays import Array
from minsum.cancel import Cancel
from minsum.jit import inline, lean_kernel
from minsum.parallel import run
from minsum.stages import stage
from minsum.tickets import stopped

_ON, _OFF, _NEITHER = 1, -1, 0
_ROOT, _ORPHAN = 8, 9  # In place of the side on which the parent lies.
_FAR = 1 << 30
_SECONDS_A_PIXEL = 2e-7


class _Network(NamedTuple):
    neighbours: Array  # [pixel, side]. The opposite side is side ^ 4.
    capacities: Array  # [pixel, side]: the flow that can still go that way. Zero where there is no neighbour.
    supplies: Array  # What can still come from the source or, if negative, go to the sink.


class _Trees(NamedTuple):
    kinds: Array
    parents: Array
    stamps: Array  # The last push after which the pixel was known to lead to a root,
    depths: Array  # and in how many steps.
    queued: Array
    active: Array  # A circular queue of the pixels from which a tree may grow.
    orphans: Array  # A stack.


@stage("cut")
def minimum_cut(neighbours: Array, costs: Array, weights: Array, cancel: Cancel | None) -> tuple[Array, float]:
    """The best labels and their energy, with each pixel's cheaper state at zero.

    `costs` are cost(on) − cost(off), and `weights[pixel, side]` is paid for disagreeing with that neighbour.
    """
    count = len(costs)
    network = _Network(neighbours, weights.copy(), -costs)
    small = np.zeros((3, count), np.int8)
    whole = np.zeros((4, count + 1), np.int32)
    trees = _Trees(small[0], small[1], whole[0], whole[1], small[2], whole[2], whole[3])
    run(_push_all_flow, network, trees, seconds=_SECONDS_A_PIXEL * count, cancel=cancel, serial=True)
    flow = np.maximum(-costs, 0).sum() - np.maximum(network.supplies, 0).sum()
    return trees.kinds == _ON, float(flow)


@inline
def _push_to_neighbours(network: _Network) -> None:
    """Most paths are one step long, and need no tree."""
    for pixel in range(len(network.supplies)):
        for side in range(8):
            if network.supplies[pixel] > 0 and network.capacities[pixel, side] > 0:
                other = network.neighbours[pixel, side]
                flow = min(network.supplies[pixel], network.capacities[pixel, side], -network.supplies[other])
                if flow > 0:
                    network.supplies[pixel] -= flow
                    network.supplies[other] += flow
                    network.capacities[pixel, side] -= flow
                    network.capacities[other, side ^ 4] += flow


@inline
def _capacity_outwards(network: _Network, pixel: int, side: int, kind: int) -> float:
    """Of the link by which a tree of this kind would grow from the pixel. Flow runs towards the sink's roots."""
    other = network.neighbours[pixel, side]
    if other < 0:
        return 0.0
    return float(network.capacities[pixel, side] if kind == _ON else network.capacities[other, side ^ 4])


@inline
def _enqueue(trees: _Trees, pixel: int, tail: int) -> int:
    if trees.queued[pixel]:
        return tail
    trees.queued[pixel] = True
    trees.active[tail] = pixel
    return tail + 1 if tail + 1 < len(trees.active) else 0


@inline
def _bottleneck(network: _Network, trees: _Trees, pixel: int) -> float:
    """The most that can flow between a pixel and its root."""
    kind = trees.kinds[pixel]
    flow = np.inf
    while trees.parents[pixel] != _ROOT:
        side = trees.parents[pixel]
        flow = min(flow, _capacity_outwards(network, pixel, side, -kind))
        pixel = network.neighbours[pixel, side]
    return float(min(flow, abs(network.supplies[pixel])))


@inline
def _push_to_root(network: _Network, trees: _Trees, pixel: int, flow: float, orphans: int) -> int:
    """Pixels whose link to their parent is used up become orphans. Returns how many there now are."""
    kind = trees.kinds[pixel]
    while True:
        side = trees.parents[pixel]
        if side == _ROOT:
            network.supplies[pixel] -= kind * flow
            parent = -1
            used_up = network.supplies[pixel] == 0
        else:
            parent = network.neighbours[pixel, side]
            network.capacities[pixel, side] += kind * flow
            network.capacities[parent, side ^ 4] -= kind * flow
            used_up = _capacity_outwards(network, pixel, side, -kind) == 0
        if used_up:
            trees.parents[pixel] = _ORPHAN
            trees.orphans[orphans] = pixel
            orphans += 1
        if parent < 0:
            return orphans
        pixel = parent


@inline
def _depth(network: _Network, trees: _Trees, start: int, now: int) -> int:
    """Steps to its root, or _FAR if the way leads to an orphan. The way is stamped, so that it is walked once."""
    pixel = start
    depth = 0
    while trees.stamps[pixel] != now and trees.parents[pixel] != _ROOT:
        if trees.parents[pixel] == _ORPHAN:
            return _FAR
        pixel = network.neighbours[pixel, trees.parents[pixel]]
        depth += 1
    depth += trees.depths[pixel] if trees.parents[pixel] != _ROOT else 0
    pixel = start
    for remaining in range(depth, 0, -1):
        if trees.stamps[pixel] == now:
            break
        trees.stamps[pixel] = now
        trees.depths[pixel] = remaining
        pixel = network.neighbours[pixel, trees.parents[pixel]]
    return depth


@inline
def _adopt(network: _Network, trees: _Trees, orphans: int, now: int, tail: int) -> int:
    """Give each orphan the parent nearest to a root, or else set it free. Returns the queue's new tail."""
    while orphans:
        orphans -= 1
        pixel = trees.orphans[orphans]
        kind = trees.kinds[pixel]
        least = _FAR
        best = _ORPHAN
        for side in range(8):
            other = network.neighbours[pixel, side]
            if _capacity_outwards(network, pixel, side, -kind) > 0 and trees.kinds[other] == kind:
                depth = _depth(network, trees, other, now)
                if depth < least:
                    least = depth
                    best = side
        if least < _FAR:
            trees.parents[pixel] = best
            trees.stamps[pixel] = now
            trees.depths[pixel] = least + 1
            continue
        trees.kinds[pixel] = _NEITHER
        for side in range(8):
            other = network.neighbours[pixel, side]
            if other >= 0 and trees.kinds[other] == kind:
                if _capacity_outwards(network, pixel, side, -kind) > 0:
                    tail = _enqueue(trees, other, tail)
                if trees.parents[other] == side ^ 4:
                    trees.parents[other] = _ORPHAN
                    trees.orphans[orphans] = other
                    orphans += 1
    return tail


@lean_kernel
def _push_all_flow(ticket: Array, network: _Network, trees: _Trees) -> int:
    """On return no flow can go from the on tree to the off tree, so the on tree is a best mask.

    In a band round an outline the paths are short, and the time is about linear in the pixels.
    """
    _push_to_neighbours(network)
    head = tail = now = 0
    for pixel in range(len(network.supplies)):
        if network.supplies[pixel] != 0:
            trees.kinds[pixel] = _ON if network.supplies[pixel] > 0 else _OFF
            trees.parents[pixel] = _ROOT
            tail = _enqueue(trees, pixel, tail)
    while head != tail and not stopped(ticket):
        pixel = trees.active[head]
        head = head + 1 if head + 1 < len(trees.active) else 0
        trees.queued[pixel] = False
        side = 0
        while side < 8 and trees.kinds[pixel] != _NEITHER:
            kind = trees.kinds[pixel]
            other = network.neighbours[pixel, side]
            capacity = _capacity_outwards(network, pixel, side, kind)
            if capacity > 0 and trees.kinds[other] == -kind:
                flow = min(capacity, _bottleneck(network, trees, pixel), _bottleneck(network, trees, other))
                network.capacities[pixel, side] -= kind * flow
                network.capacities[other, side ^ 4] += kind * flow
                orphans = _push_to_root(network, trees, pixel, flow, 0)
                orphans = _push_to_root(network, trees, other, flow, orphans)
                now += 1
                tail = _adopt(network, trees, orphans, now, tail)
                continue  # The same link may carry more.
            if capacity > 0 and trees.kinds[other] == _NEITHER:
                trees.kinds[other] = kind
                trees.parents[other] = side ^ 4
                trees.stamps[other] = trees.stamps[pixel]
                trees.depths[other] = trees.depths[pixel] + 1
                tail = _enqueue(trees, other, tail)
            side += 1
    return 0
