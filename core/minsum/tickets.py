"""The kernels' side of `minsum.parallel`: drawing task numbers from a shared counter."""

from collections.abc import Callable, Iterator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.imputils import RefType, iternext_impl
from numba.extending import intrinsic, lower_builtin, models, register_model

from minsum.arrays import Array

STOP = 1 << 60  # Written to the counter to cancel.
_INT64 = ir.IntType(64)


class _Tasks(types.SimpleIteratorType):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__("Tasks", types.int64)


@register_model(_Tasks)
class _TasksModel(models.StructModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: _Tasks) -> None:
        super().__init__(manager, kind, [("counter", types.CPointer(types.int64)), ("count", types.int64)])


def _next_task(context: Any, builder: Any, signature: Any, args: Any, result: Any) -> None:
    state = context.make_helper(builder, signature.args[0], args[0])
    task = builder.atomic_rmw("add", state.counter, _INT64(1), "monotonic")
    result.set_valid(builder.icmp_signed("<", task, state.count))
    result.yield_(task)


def _tasks(_: Any, ticket: Any, count: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        state = context.make_helper(builder, signature.return_type)
        state.counter, state.count = context.make_array(ticket)(context, builder, args[0]).data, args[1]
        return state._getvalue()

    return _Tasks()(ticket, types.int64), generate


def _stopped(_: Any, ticket: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        counter = context.make_array(ticket)(context, builder, args[0]).data
        return builder.icmp_signed(">=", builder.load_atomic(counter, "monotonic", 8), _INT64(STOP))

    return types.boolean(ticket), generate


lower_builtin("iternext", _Tasks)(iternext_impl(RefType.UNTRACKED)(_next_task))

# `for task in tasks(ticket, count)` gives each number under `count` to one thread, until cancelled.
tasks: Callable[[Array, int], Iterator[int]] = intrinsic(_tasks)
stopped: Callable[[Array], bool] = intrinsic(_stopped)
