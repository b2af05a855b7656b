"""Explicit vectors for kernels: a numba type over an LLVM vector, and its few operations.

A *panel* is four of the processor's own vectors, which LLVM keeps in registers. A *strip* is one.
Offsets count elements from the start of a C-contiguous array, and are not checked.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import config, types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

from minsum.arrays import Array
from minsum.jit import inline

Vector = Any

_FEATURES = (binding.get_host_cpu_features().flatten() if config.CPU_FEATURES is None else config.CPU_FEATURES).split(
    ","
)
STRIP_BYTES = 64 if "+avx512f" in _FEATURES else 32 if "+avx" in _FEATURES else 16
PANEL_BYTES = 4 * STRIP_BYTES
SQUARE = STRIP_BYTES // 4
REGISTERS = 32 if "+avx512f" in _FEATURES or binding.get_process_triple().startswith(("aarch", "arm64")) else 16
_CPU = config.CPU_NAME or binding.get_host_cpu_name()
_MIN_SHARES_ADDERS = _CPU in ("znver3", "znver4", "znver5") and "+fma" in _FEATURES

_INT32, _INT64 = ir.IntType(32), ir.IntType(64)


class _Lanes(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any, count: int) -> None:
        self.dtype, self.count = dtype, count
        self.suffix = f"v{count}{'f' if isinstance(dtype, types.Float) else 'i'}{dtype.bitwidth}"
        super().__init__(f"Lanes({dtype} x {count})")


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes: _Lanes) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, lanes.count))


def _operation(define: Callable[..., Any]) -> Callable[..., Any]:
    operation: Callable[..., Any] = intrinsic(define)
    return operation


def _broadcast(builder: Any, value: Any, count: int) -> Any:
    single = builder.insert_element(ir.VectorType(value.type, count)(None), value, _INT32(0))
    return builder.shuffle_vector(single, single, ir.VectorType(_INT32, count)(None))


def _less(builder: Any, lanes: _Lanes, x: Any, y: Any) -> Any:
    compare = builder.fcmp_ordered if isinstance(lanes.dtype, types.Float) else builder.icmp_signed
    return compare("<", x, y)


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.gep(context.make_array(signature.args[0])(context, builder, args[0]).data, [args[1]])


def _call(builder: Any, name: str, result: Any, *args: Any) -> Any:
    kind = ir.FunctionType(result, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), args)


def _first_lanes(builder: Any, lanes: _Lanes, count: Any) -> Any:
    numbers = ir.VectorType(_INT32, lanes.count)(list(range(lanes.count)))
    return builder.icmp_signed("<", numbers, _broadcast(builder, builder.trunc(count, _INT32), lanes.count))


def _filler(size: int) -> Callable[..., Any]:
    def define(_: Any, array: Any, value: Any) -> Any:
        lanes = _Lanes(array.dtype, 8 * size // array.dtype.bitwidth)
        return lanes(array, array.dtype), lambda _, builder, __, args: _broadcast(builder, args[1], lanes.count)

    return _operation(define)


panel_of = _filler(PANEL_BYTES)  # (array, value): a panel of the array's type, `value` in every lane.
strip_of = _filler(STRIP_BYTES)


@_operation
def panel_width(_: Any, array: Any) -> Any:
    return types.int64(array), lambda *_: _INT64(8 * PANEL_BYTES // array.dtype.bitwidth)


@_operation
def prefetch(_: Any, array: Any, offset: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = builder.bitcast(_address(context, builder, signature, args), cgutils.voidptr_t)
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), address, _INT32(0), _INT32(3), _INT32(1))

    return types.none(array, types.int64), generate


@_operation
def load(_: Any, array: Any, offset: Any, like: Any) -> Any:
    """As many elements as `like` has lanes."""
    lanes = _Lanes(array.dtype, like.count)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = context.get_value_type(lanes)
        address = builder.bitcast(_address(context, builder, signature, args), kind.as_pointer())
        return builder.load(address, align=1)

    return lanes(array, types.int64, like), generate


@_operation
def store(_: Any, array: Any, offset: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = builder.bitcast(_address(context, builder, signature, args), args[2].type.as_pointer())
        builder.store(args[2], address, align=1)

    return types.none(array, types.int64, vector), generate


@_operation
def _load_masked(_: Any, array: Any, offset: Any, count: Any, rest: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address, mask = _address(context, builder, signature, args), _first_lanes(builder, rest, args[2])
        return _call(builder, f"llvm.masked.load.{rest.suffix}.p0", args[3].type, address, _INT32(1), mask, args[3])

    return rest(array, types.int64, types.int64, rest), generate


@_operation
def _store_masked(_: Any, array: Any, offset: Any, count: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address, mask = _address(context, builder, signature, args), _first_lanes(builder, vector, args[2])
        _call(builder, f"llvm.masked.store.{vector.suffix}.p0", ir.VoidType(), args[3], address, _INT32(1), mask)

    return types.none(array, types.int64, types.int64, vector), generate


@_operation
def lane_count(_: Any, vector: Any) -> Any:
    return types.int64(vector), lambda *_: _INT64(vector.count)


@inline
def load_some(array: Array, offset: int, count: int, rest: Vector) -> Vector:
    """Up to `count` elements; lanes past them come from `rest`."""
    if count >= lane_count(rest):
        return load(array, offset, rest)
    return _load_masked(array, offset, count, rest)


@inline
def store_some(array: Array, offset: int, count: int, vector: Vector) -> None:
    if count >= lane_count(vector):
        store(array, offset, vector)
    else:
        _store_masked(array, offset, count, vector)


@_operation
def copy_transposed(_: Any, source: Any, start: Any, target: Any, place: Any, pitch: Any) -> Any:
    """A square of SQUARE × SQUARE elements, between arrays whose rows are both `pitch` long."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        row = context.get_value_type(_Lanes(source.dtype, SQUARE))

        def addresses(kind: Any, array: Any, first: Any) -> list[Any]:
            data = context.make_array(kind)(context, builder, array).data
            offsets = (builder.add(first, builder.mul(args[4], _INT64(at))) for at in range(SQUARE))
            return [builder.bitcast(builder.gep(data, [offset]), row.as_pointer()) for offset in offsets]

        rows, half = [builder.load(address, align=1) for address in addresses(source, *args[:2])], SQUARE // 2
        zips = [[lane + SQUARE * side for lane in range(at, at + half) for side in (0, 1)] for at in (0, half)]
        for _ in range(half.bit_length()):  # Zipping the two halves of the rows, again and again, transposes.
            pairs = zip(rows[:half], rows[half:], strict=True)
            rows = [
                builder.shuffle_vector(*pair, ir.VectorType(_INT32, SQUARE)(mask)) for pair in pairs for mask in zips
            ]
        for values, address in zip(rows, addresses(target, *args[2:4]), strict=True):
            builder.store(values, address, align=1)

    return types.none(source, types.int64, target, types.int64, types.int64), generate


def _lanewise(combine: Callable[[Any, _Lanes, Any, Any], Any]) -> Callable[..., Any]:
    """An operation on a vector and a second vector, or a scalar that stands for one."""

    def define(_: Any, x: Any, y: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return combine(builder, x, args[0], args[1] if y == x else _broadcast(builder, args[1], x.count))

        return x(x, x if y == x else x.dtype), generate

    return _operation(define)


def _add(builder: Any, lanes: _Lanes, x: Any, y: Any) -> Any:
    return (builder.fadd if isinstance(lanes.dtype, types.Float) else builder.add)(x, y)


def _add_beside_min(builder: Any, lanes: _Lanes, x: Any, y: Any) -> Any:
    """x + y, as x * 1 + y where that frees the units that take minima. The bits are the same."""
    if not _MIN_SHARES_ADDERS or not isinstance(lanes.dtype, types.Float):
        return _add(builder, lanes, x, y)
    real = x.type.element
    hidden_one = builder.asm(ir.FunctionType(real, [real]), "", "=x,0", [real(1)], side_effect=False)
    hidden_one.attributes.add("readnone")
    return _call(builder, f"llvm.fma.{lanes.suffix}", x.type, x, _broadcast(builder, hidden_one, lanes.count), y)


add = _lanewise(_add)
_add_before_min = _lanewise(_add_beside_min)
subtract = _lanewise(lambda do, _, x, y: do.fsub(x, y))
divide = _lanewise(lambda do, _, x, y: do.fdiv(x, y))
# Both keep their second argument where the first is NaN.
minimum = _lanewise(lambda do, lanes, x, y: do.select(_less(do, lanes, x, y), x, y))
maximum = _lanewise(lambda do, lanes, x, y: do.select(_less(do, lanes, y, x), x, y))


@_operation
def less_bits(_: Any, x: Any, y: Any) -> Any:
    """An integer whose bit k says whether x[k] < y[k]."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bits = builder.bitcast(_less(builder, x, *args), ir.IntType(x.count))
        return builder.zext(bits, _INT64) if x.count < 64 else bits

    return types.int64(x, x), generate


@_operation
def lowest_bit(_: Any, bits: Any) -> Any:
    return types.int64(types.int64), lambda _, builder, __, args: builder.cttz(args[0], cgutils.false_bit)


@_operation
def count_bits(_: Any, bits: Any) -> Any:
    return types.int64(types.int64), lambda _, builder, __, args: builder.ctpop(args[0])


def _across_lanes(largest: bool) -> Callable[..., Any]:
    def define(_: Any, vector: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            value, count = args[0], vector.count
            while count := count // 2:
                low, high = (
                    builder.shuffle_vector(value, value, ir.VectorType(_INT32, count)([*range(at, at + count)]))
                    for at in (0, count)
                )
                smaller = _less(builder, vector, low, high)
                value = builder.select(smaller, high, low) if largest else builder.select(smaller, low, high)
            return builder.extract_element(value, _INT32(0))

        return vector.dtype(vector), generate

    return _operation(define)


least_lane = _across_lanes(largest=False)
greatest_lane = _across_lanes(largest=True)


@_operation
def no_winners(_: Any, argmin: Any, like: Any) -> Any:
    """A vector of zero indices; None if `argmin` is None, which removes all tracking from a kernel."""
    kind = types.none if argmin == types.none else _Lanes(types.int32, like.count)
    return kind(argmin, like), lambda context, *_: context.get_constant_null(kind)


@_operation
def _note_winner(_: Any, winners: Any, sums: Any, best: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if winners == types.none:
            return args[0]
        index = _broadcast(builder, args[3], best.count)
        return builder.select(_less(builder, best, args[1], args[2]), index, args[0])

    return winners(winners, sums, best, types.int32), generate


@inline
def rounded_down(value: float, like: Array) -> float:
    """A number no greater than the exact result of the one operation, in `like`'s type, that gave `value`."""
    real, step = like.dtype.type, 2 * np.finfo(like.dtype).eps
    lowered: float = min(value * real(1 - step), value * real(1 + step))
    return lowered


@inline
def relax(best: Vector, winners: Vector, row: Vector, entry: float, index: int) -> tuple[Vector, Vector]:
    """Add-then-min: the step of every vector kernel. Lanes that improve get `index` as their winner."""
    sums = _add_before_min(row, entry)
    return minimum(sums, best), _note_winner(winners, sums, best, index)
