"""Products with rows that list their non-zero columns: CSR matrices, and category codes.

`spans` says where each row's entries lie: a pair of arrays (starts, ends), or one length for all
rows. Without `data` an entry is 1.
Indices are unsigned, which spares each access a test for a negative index.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, overload

from logitkit.kernels.jit import helper, kernel

Spans = int | tuple[np.ndarray, np.ndarray]
_ONE, _TWO = np.uintp(1), np.uintp(2)


def span(spans: Spans, i: int) -> Any:
    raise NotImplementedError("only kernels call this")


@overload(span, jit_options={"forceinline": True})
def _span_by_type(spans: Any, i: Any) -> Any:
    def even(spans: Any, i: Any) -> Any:
        return np.uintp(i * spans), np.uintp(i * spans + spans)

    def ragged(spans: Any, i: Any) -> Any:
        return np.uintp(spans[0][i]), np.uintp(spans[1][i])

    return even if isinstance(spans, types.Integer) else ragged


@helper
def _entry(indices: np.ndarray, data: np.ndarray | None, k: np.uintp) -> tuple[Any, Any]:
    if data is None:
        return indices[k], 1.0
    return indices[k], np.float64(data[k])


@intrinsic
def _add_four(_: Any, out: Any, to: Any, scale: Any, source: Any, start: Any) -> Any:
    """out.flat[to:to + 4] += scale * source.flat[start:start + 4], as one vector instruction."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = ir.VectorType(ir.DoubleType(), 4)

        def pointer(array: int, index: int) -> Any:
            data = context.make_array(signature.args[array])(context, builder, args[array]).data
            return builder.bitcast(builder.gep(data, [args[index]]), vector.as_pointer())

        scales = vector(ir.Undefined)
        for lane in range(4):
            scales = builder.insert_element(scales, args[2], ir.IntType(32)(lane))
        target = pointer(0, 1)
        product = builder.fmul(scales, builder.load(pointer(3, 4), align=8), flags=["contract"])
        builder.store(
            builder.fadd(builder.load(target, align=8), product, flags=["contract"]), target, align=8
        )

    return types.void(out, types.intp, types.float64, source, types.intp), generate


@helper
def add_row(out: np.ndarray, i: int, scale: float, source: np.ndarray, j: int) -> None:
    """out[i] += scale * source[j]. Rows are too short for the compiler's own vector loop to start."""
    width = out.shape[1]
    whole = width & ~3
    for k in range(0, whole, 4):
        _add_four(out, i * width + k, scale, source, j * width + k)
    for k in range(width & 3):
        out[np.uintp(i), np.uintp(whole + k)] += scale * source[np.uintp(j), np.uintp(whole + k)]


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start to bring array.flat[index] into the cache. An index out of range does no harm."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, args[0]).data
        byte, word = ir.IntType(8).as_pointer(), ir.IntType(32)
        hint = builder.module.declare_intrinsic(
            "llvm.prefetch", [byte], ir.FunctionType(ir.VoidType(), [byte, *[word] * 3])
        )
        builder.call(hint, [builder.bitcast(builder.gep(data, [args[1]]), byte), word(0), word(3), word(1)])

    return types.void(array, index), generate


@kernel
def add_times(
    spans: Spans, indices: np.ndarray, data: np.ndarray | None, coef: np.ndarray, z: np.ndarray
) -> None:
    for i in range(len(z)):
        k, end = span(spans, i)
        even = odd = 0.0  # two sums, so that neither waits on the other
        while k + _ONE < end:
            if data is not None:
                prefetch(data, k + np.uintp(192))
                prefetch(indices, k + np.uintp(192))
            j, x = _entry(indices, data, k)
            even += x * coef[j]
            j, x = _entry(indices, data, k + _ONE)
            odd += x * coef[j]
            k += _TWO
        if k < end:
            j, x = _entry(indices, data, k)
            even += x * coef[j]
        z[i] += even + odd


@kernel
def add_transposed(
    spans: Spans,
    indices: np.ndarray,
    data: np.ndarray | None,
    r: np.ndarray,
    out: np.ndarray,
    h: np.ndarray | None,
    squares: np.ndarray | None,
) -> None:
    """Add X'r to `out` and, in the same sweep if asked, the diagonal of X'hX to `squares`."""
    for i in range(len(r)):
        start, end = span(spans, i)
        residual = r[i]
        curvature = 0.0 if h is None else h[i]
        for k in range(start, end):
            j, x = _entry(indices, data, k)
            out[j] += x * residual
            if squares is not None:
                squares[j] += x * x * curvature


@kernel
def add_times_many(
    spans: Spans, indices: np.ndarray, data: np.ndarray | None, coef: np.ndarray, z: np.ndarray
) -> None:
    for i in range(len(z)):
        start, end = span(spans, i)
        for k in range(start, end):
            j, x = _entry(indices, data, k)
            add_row(z, i, x, coef, np.intp(j))


@kernel
def add_transposed_many(
    spans: Spans, indices: np.ndarray, data: np.ndarray | None, r: np.ndarray, out: np.ndarray
) -> None:
    for i in range(len(r)):
        start, end = span(spans, i)
        for k in range(start, end):
            j, x = _entry(indices, data, k)
            add_row(out, np.intp(j), x, r, i)


@kernel
def add_half_gram(
    spans: Spans,
    indices: np.ndarray,
    data: np.ndarray | None,
    h: np.ndarray,
    out: np.ndarray,
    shift: np.uintp,
) -> None:
    """Add A to out[shift:, shift:], where A + A' = X'hX."""
    for i in range(len(h)):
        start, end = span(spans, i)
        for first in range(start, end):
            a, x = _entry(indices, data, first)
            weighted = x * h[i]
            out[a + shift, a + shift] += 0.5 * weighted * x
            for second in range(first + _ONE, end):
                b, other = _entry(indices, data, second)
                out[a + shift, b + shift] += weighted * other


@kernel
def select(
    spans: Spans,
    indices: np.ndarray,
    data: np.ndarray,
    places: np.ndarray,
    edges: np.ndarray,
    new_indices: np.ndarray,
    new_data: np.ndarray,
) -> None:
    """Copy the entries whose column has a place (not -1). The new arrays need room for one more than that."""
    kept = np.uintp(0)
    for i in range(len(edges) - 1):
        start, end = span(spans, i)
        for k in range(start, end):
            place = places[indices[k]]
            new_indices[kept], new_data[kept] = place, data[k]  # overwritten unless kept, to spare a branch
            kept += np.uintp(place >= 0)
        edges[i + 1] = kept


@kernel
def row_squares(spans: Spans, data: np.ndarray, out: np.ndarray) -> None:
    for i in range(len(out)):
        start, end = span(spans, i)
        for k in range(start, end):
            out[i] += np.float64(data[k]) ** 2


@kernel
def add_quadratic_forms(
    spans: Spans, indices: np.ndarray, data: np.ndarray | None, matrix: np.ndarray, out: np.ndarray
) -> None:
    """Add x'Mx for each row x and a symmetric M."""
    for i in range(len(out)):
        start, end = span(spans, i)
        for first in range(start, end):
            a, x = _entry(indices, data, first)
            total = 0.5 * x * matrix[a, a]
            for second in range(first + _ONE, end):
                b, other = _entry(indices, data, second)
                total += other * matrix[a, b]
            out[i] += 2 * x * total


@kernel
def add_by_group(
    spans: Spans,
    indices: np.ndarray,
    data: np.ndarray | None,
    r: np.ndarray,
    groups: np.ndarray,
    out: np.ndarray,
) -> None:
    for i in range(len(r)):
        start, end = span(spans, i)
        for k in range(start, end):
            j, x = _entry(indices, data, k)
            out[np.uintp(groups[i]), j] += x * r[i]
