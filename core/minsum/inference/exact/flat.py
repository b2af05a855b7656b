"""A model of tables, laid end to end for kernels."""

from typing import Any, NamedTuple

import numpy as np

from minsum.arrays import Array
from minsum.inference.model import Model


class Flat(NamedTuple):
    domains: Array
    scope_starts: Array  # Factor f is on scopes[scope_starts[f] : scope_starts[f + 1]].
    scopes: Array
    table_starts: Array  # Factors that share a table have the same start.
    tables: Array


def flattened(model: Model, dtype: np.dtype[Any]) -> Flat:
    nothing = np.empty(0, np.int64)
    arities, scopes, starts, tables = [np.zeros(1, np.int64)], [nothing], [nothing], [np.empty(0, dtype)]
    end = 0
    for batch in model.tables:
        count, arity = batch.scopes.shape
        shared = batch.costs.strides[0] == 0
        arities.append(np.full(count, arity))
        scopes.append(batch.scopes.ravel())
        starts.append(end + np.arange(count) * (0 if shared else batch.costs[0].size))
        tables.append((batch.costs[0] if shared else batch.costs).ravel())
        end += tables[-1].size
    joined = np.concatenate(arities).cumsum(), np.concatenate(scopes), np.concatenate(starts)
    return Flat(model.domains, *joined, np.concatenate(tables, dtype=dtype))
