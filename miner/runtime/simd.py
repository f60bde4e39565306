"""SIMD intrinsics for kernels, on a vector of sixteen 32-bit lanes.

LLVM lowers the vector to what the CPU supports: AVX-512, AVX2, NEON or scalar code. Comparing two
vectors gives a mask, an integer with one bit for each lane. `load` and `store` access a full
vector, so their arrays must end in `LANES` elements of padding.
"""

import itertools
import operator
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from miner.runtime.array_types import U32
from miner.runtime.jit import inline_kernel

LANES = 16
WORD_BITS = 32
MAX_ACCUMULATED_VECTORS = 31  # each adds up to 8 to a byte

_PAGE_WORDS = 1024
_page_offsets = itertools.cycle(range(0, _PAGE_WORDS, 5 * LANES))

_WORD = ir.IntType(WORD_BITS)
_VECTOR = ir.VectorType(_WORD, LANES)
_PREDICATE = ir.VectorType(ir.IntType(1), LANES)
_MASK = ir.IntType(LANES)
_INTEGER = ir.IntType(64)
_HALF = ir.VectorType(_WORD, LANES // 2)
_BYTES = ir.VectorType(ir.IntType(8), 32)
_SHORTS = ir.VectorType(ir.IntType(16), 16)
_PERMUTATION = ir.VectorType(ir.IntType(8), _HALF.count)
# Indexed by an 8-bit mask: the lane indices of a half vector, the selected ones first.
_PERMUTATIONS = ir.ArrayType(_PERMUTATION, 256)(
    [_PERMUTATION(sorted(range(8), key=lambda lane: ~mask >> lane & 1)) for mask in range(256)]
)


class _VectorType(types.Type):
    pass


_vector_type = _VectorType("lanes")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector_type: _VectorType) -> None:
        super().__init__(manager, vector_type, _VECTOR)


def allocate_padded(length: int) -> U32:
    """Return `length + LANES` uninitialised words that start on a cache line."""
    # Large arrays start at the same offset in a page. Iterated together, they would map to the same
    # cache sets and evict one another, so each gets a different offset.
    page_offset = next(_page_offsets) if length > _PAGE_WORDS else 0
    buffer = np.empty(page_offset + length + 2 * LANES, np.uint32)
    start = page_offset + -buffer.ctypes.data // 4 % LANES
    return buffer[start : start + length + LANES]


def _emit_call(builder: Any, name: str, return_type: Any, *arguments: Any) -> Any:
    signature = ir.FunctionType(return_type, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


def _emit_address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    if context.enable_boundscheck:
        for index in (arguments[1], builder.add(arguments[1], _INTEGER(LANES - 1))):
            cgutils.do_boundscheck(context, builder, index, array.nitems)
    return builder.bitcast(builder.gep(array.data, [arguments[1]]), _VECTOR.as_pointer())


def _emit_predicate(builder: Any, mask: Any) -> Any:
    return builder.bitcast(builder.trunc(mask, _MASK), _PREDICATE)


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """Load `array[index : index + LANES]` from a uint32 array."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(
            _emit_address(context, builder, signature, arguments), align=4, typ=_VECTOR
        )

    return (_vector_type(array, types.int64), emit) if array.dtype == types.uint32 else None


@intrinsic
def store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    """Store `vector` in `array[index : index + LANES]` of a uint32 array."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _emit_address(context, builder, signature, arguments), align=4)

    return (
        (types.void(array, types.int64, _vector_type), emit)
        if array.dtype == types.uint32
        else None
    )


def _emit_masked_address(
    context: Any, builder: Any, array_type: Any, array: Any, start: Any, lane_count: Any
) -> Any:
    """Return the address of `array[start]`, and a predicate for the first `lane_count` lanes."""
    array_struct = context.make_array(array_type)(context, builder, array)
    if context.enable_boundscheck:
        end_limit = builder.add(array_struct.nitems, _INTEGER(1))
        cgutils.do_boundscheck(context, builder, builder.add(start, lane_count), end_limit)
    vector = ir.VectorType(ir.IntType(array_type.dtype.bitwidth), LANES)
    predicate = builder.icmp_signed(
        "<", _VECTOR(list(range(LANES))), _emit_splat(builder, lane_count)
    )
    return builder.bitcast(builder.gep(array_struct.data, [start]), vector.as_pointer()), predicate


@intrinsic
def load_first(_: Any, array: Any, index: Any, lane_count: Any) -> Any:
    """Load `lane_count` lanes and set all bits of the others. `array` needs no padding."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address, predicate = _emit_masked_address(context, builder, signature.args[0], *arguments)
        fill_values = _VECTOR([-1] * LANES)
        return _emit_call(
            builder,
            "llvm.masked.load.v16i32.p0",
            _VECTOR,
            address,
            _WORD(1),
            predicate,
            fill_values,
        )

    return (
        (_vector_type(array, types.int64, types.int64), emit)
        if array.dtype == types.uint32
        else None
    )


@intrinsic
def compress_store_exact(_: Any, array: Any, index: Any, vector: Any, mask: Any) -> Any:
    """Store the lanes in `mask` contiguously, cast to the array's dtype. Write nothing else."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        target, start, values, mask_bits = arguments
        bit_width = signature.args[0].dtype.bitwidth
        mask_bits = builder.and_(mask_bits, _INTEGER(2**LANES - 1))
        element_type = ir.IntType(bit_width)
        lane_count = builder.ctpop(mask_bits)
        address, predicate = _emit_masked_address(
            context, builder, signature.args[0], target, start, lane_count
        )
        if "+avx512bw" in _get_cpu_features(context):
            values = builder.trunc(
                _emit_compress(builder, values, mask_bits), ir.VectorType(element_type, LANES)
            )
            name = f"llvm.masked.store.v16i{bit_width}.p0"
            _emit_call(builder, name, ir.VoidType(), values, address, _WORD(1), predicate)
            return
        # Without AVX-512BW, a masked store compiles to one branch for each lane.
        lanes = builder.bitcast(cgutils.alloca_once_value(builder, values), _WORD.as_pointer())
        remaining_slot = cgutils.alloca_once_value(builder, mask_bits)
        with cgutils.for_range(builder, lane_count) as loop:
            remaining_mask = builder.load(remaining_slot)
            value = builder.load(
                builder.gep(lanes, [builder.cttz(remaining_mask, ir.IntType(1)(1))])
            )
            destination = builder.gep(
                builder.bitcast(address, element_type.as_pointer()), [loop.index]
            )
            builder.store(builder.trunc(value, element_type), destination)
            builder.store(
                builder.and_(remaining_mask, builder.sub(remaining_mask, _INTEGER(1))),
                remaining_slot,
            )

    return types.void(array, types.int64, _vector_type, types.int64), emit


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Prefetch the cache line of `array[index]`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        array_struct = context.make_array(signature.args[0])(context, builder, arguments[0])
        address = builder.bitcast(builder.gep(array_struct.data, [arguments[1]]), cgutils.voidptr_t)
        _emit_call(
            builder, "llvm.prefetch.p0", ir.VoidType(), address, _WORD(0), _WORD(3), _WORD(1)
        )

    return types.void(array, types.int64), emit


def _make_intrinsic(signature: Any, emit: Callable[..., Any]) -> Any:
    """Return an intrinsic of one or two operands. `emit` takes the IR builder and their values."""

    def generate(_context: Any, builder: Any, _signature: Any, operands: Any) -> Any:
        return emit(builder, *operands)

    if len(signature.args) == 1:
        return intrinsic(lambda _, first: (signature, generate))
    return intrinsic(lambda _, first, second: (signature, generate))


def _emit_splat(builder: Any, value: Any) -> Any:
    first = builder.insert_element(_VECTOR(None), builder.trunc(value, _WORD), _WORD(0))
    return builder.shuffle_vector(first, first, _VECTOR(None))


def _get_cpu_features(context: Any) -> list[str]:
    return list(context.codegen().magic_tuple()[2].split(","))


def _has_only_avx2(context: Any) -> bool:
    """Return whether the CPU has AVX2 but no AVX-512: LLVM's compress and popcount are slow."""
    return "+avx2" in _get_cpu_features(context) and "+avx512f" not in _get_cpu_features(context)


def _split_halves(builder: Any, vector: Any) -> list[Any]:
    return [
        builder.shuffle_vector(vector, vector, _HALF(list(range(first, first + _HALF.count))))
        for first in (0, _HALF.count)
    ]


def _iter_compressed_halves(
    context: Any, builder: Any, vector: Any, mask: Any
) -> Iterator[tuple[Any, Any]]:
    """Yield each half with its selected lanes first, and the selected count before that half."""
    permutations = context.insert_unique_const(builder.module, "lane_orders", _PERMUTATIONS)
    low, high = (
        builder.and_(builder.lshr(mask, _INTEGER(shift)), _INTEGER(255)) for shift in (0, 8)
    )
    for half, half_mask, preceding_count in zip(
        _split_halves(builder, vector), (low, high), (_INTEGER(0), builder.ctpop(low)), strict=True
    ):
        permutation = builder.load(builder.gep(permutations, [_INTEGER(0), half_mask]))
        yield (
            _emit_call(
                builder, "llvm.x86.avx2.permd", _HALF, half, builder.zext(permutation, _HALF)
            ),
            preceding_count,
        )


def _emit_compress(builder: Any, vector: Any, mask: Any) -> Any:
    name = "llvm.experimental.vector.compress.v16i32"
    return _emit_call(builder, name, _VECTOR, vector, _emit_predicate(builder, mask), _VECTOR(None))


@intrinsic
def compress_store(_: Any, array: Any, index: Any, vector: Any, mask: Any) -> Any:
    """Store the lanes in `mask` contiguously. The rest of the `LANES` elements is undefined."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _emit_address(context, builder, signature, arguments)
        if not _has_only_avx2(context):
            builder.store(_emit_compress(builder, *arguments[2:]), address, align=4)
            return
        words = builder.bitcast(address, _WORD.as_pointer())
        for half, preceding_count in _iter_compressed_halves(context, builder, *arguments[2:]):
            destination = builder.bitcast(builder.gep(words, [preceding_count]), _HALF.as_pointer())
            builder.store(half, destination, align=4)

    signature = types.void(array, types.int64, _vector_type, types.int64)
    return (signature, emit) if array.dtype == types.uint32 else None


def _map_halves(builder: Any, emit: Callable[..., Any], *vectors: Any) -> Any:
    """Apply `emit` to each half of `vectors`, as 32 bytes, and concatenate the two results."""
    halves = zip(*(_split_halves(builder, vector) for vector in vectors), strict=True)
    results = (emit(*(builder.bitcast(half, _BYTES) for half in operands)) for operands in halves)
    low, high = (builder.bitcast(half, _HALF) for half in results)
    return builder.shuffle_vector(low, high, _VECTOR(list(range(LANES))))


@intrinsic
def accumulate_popcounts(_: Any, accumulator: Any, vector: Any) -> Any:
    """Add popcounts to `accumulator`, which starts at 0 and holds `MAX_ACCUMULATED_VECTORS`."""

    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        def add(sums: Any, bits: Any) -> Any:
            return builder.add(sums, _emit_call(builder, name, bits.type, bits))

        name = "llvm.ctpop.v32i8" if _has_only_avx2(context) else "llvm.ctpop.v16i32"
        return _map_halves(builder, add, *arguments) if _has_only_avx2(context) else add(*arguments)

    return _vector_type(_vector_type, _vector_type), emit


@intrinsic
def reduce_popcounts(_: Any, accumulator: Any) -> Any:
    """Return the bit count of each lane. With AVX2, this sums the accumulator's byte counts."""

    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        def sum_bytes(byte_counts: Any) -> Any:
            short_counts = _emit_call(
                builder, "llvm.x86.avx2.pmadd.ub.sw", _SHORTS, byte_counts, _BYTES([1] * 32)
            )
            return _emit_call(
                builder, "llvm.x86.avx2.pmadd.wd", _HALF, short_counts, _SHORTS([1] * 16)
            )

        return (
            _map_halves(builder, sum_bytes, *arguments) if _has_only_avx2(context) else arguments[0]
        )

    return _vector_type(_vector_type), emit


@intrinsic
def should_accumulate_popcounts(_: Any) -> Any:
    """Return a compile-time constant: whether accumulating is faster than `popcount_lanes`."""
    return types.boolean(), lambda context, *_: ir.IntType(1)(_has_only_avx2(context))


@inline_kernel
def popcount_lanes(vector: Any) -> Any:
    return reduce_popcounts(accumulate_popcounts(splat(0), vector))


def _emit_sum(builder: Any, vector: Any) -> Any:
    return builder.zext(
        _emit_call(builder, "llvm.vector.reduce.add.v16i32", _WORD, vector), _INTEGER
    )


splat = _make_intrinsic(_vector_type(types.int64), _emit_splat)
sum_lanes = _make_intrinsic(types.int64(_vector_type), _emit_sum)
# Keeps the lanes in a mask and zeroes the others.
mask_lanes = _make_intrinsic(
    _vector_type(_vector_type, types.int64),
    lambda builder, vector, mask: builder.select(
        _emit_predicate(builder, mask), vector, _VECTOR(None)
    ),
)
popcount = _make_intrinsic(types.int64(types.int64), lambda builder, bits: builder.ctpop(bits))
count_trailing_zeros = _make_intrinsic(
    types.int64(types.int64), lambda builder, bits: builder.cttz(bits, ir.IntType(1)(0))
)


@intrinsic
def compare_products(_: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    """Return the sign of `a * b - c * d`, computed in 128 bits."""

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        wide = [builder.sext(argument, ir.IntType(128)) for argument in arguments]
        left = builder.mul(*wide[:2])
        right = builder.mul(*wide[2:])
        above, below = (
            builder.zext(builder.icmp_signed(relation, left, right), _INTEGER) for relation in "><"
        )
        return builder.sub(above, below)

    return types.int64(*[types.int64] * 4), emit


@intrinsic
def get_lane_indices(_: Any) -> Any:
    return _vector_type(), lambda *_: _VECTOR(list(range(LANES)))


@inline_kernel
def mask_first_lanes(lane_count: int) -> int:
    """Return the mask of the first `lane_count` lanes, or of all if there are fewer."""
    return (1 << min(lane_count, LANES)) - 1


def _overload_operator(
    symbol: Callable[..., Any], return_type: Any, emit: Callable[..., Any]
) -> None:
    instruction = _make_intrinsic(return_type(_vector_type, _vector_type), emit)

    @overload(symbol, jit_options={"forceinline": True})
    def select_implementation(left, right):  # type: ignore[no-untyped-def]  # Numba compares signatures
        if left == right == _vector_type:
            return lambda left, right: instruction(left, right)
        return None


def _make_comparison(relation: str) -> Callable[..., Any]:
    return lambda builder, left, right: builder.zext(
        builder.bitcast(builder.icmp_unsigned(relation, left, right), _MASK), _INTEGER
    )


for _symbol, _emit in {
    operator.add: ir.IRBuilder.add,
    operator.mul: ir.IRBuilder.mul,
    operator.and_: ir.IRBuilder.and_,
    operator.or_: ir.IRBuilder.or_,
    operator.xor: ir.IRBuilder.xor,
    operator.lshift: ir.IRBuilder.shl,
    operator.rshift: ir.IRBuilder.lshr,
}.items():
    _overload_operator(_symbol, _vector_type, _emit)
for _symbol, _relation in {operator.eq: "==", operator.ne: "!=", operator.ge: ">="}.items():
    _overload_operator(_symbol, types.int64, _make_comparison(_relation))
