"""The two priority queues of Algorithm 1, run as plain Python against a dictionary."""

import numpy as np
import pytest

from minsum.msp import heap, queue


@pytest.mark.parametrize("module", [heap, queue])
def test_items_leave_in_order_after_many_decreases(module):
    # So many decreases fill the integer queue with stale slots, and make it rebuild its lists.
    rng, items = np.random.default_rng(0), 400
    state = heap.create(items) if module is heap else queue.create(items, items)
    if module is heap:
        state = heap.Heap(state.nodes.view(np.recarray))
    priorities = np.full(items, 64)
    for item in [*range(items), *rng.integers(0, items, 12000).tolist()]:
        priorities[item] = max(0, priorities[item] - rng.integers(0, 4))
        module.lower(state, item, priorities[item], priorities[item] / 64)
    order = [module.pop(state) for _ in range(items)]
    assert sorted(order) == list(range(items))
    assert (np.diff(priorities[order]) >= 0).all()
    assert module.pop(state) == -1
