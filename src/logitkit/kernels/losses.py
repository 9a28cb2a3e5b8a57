"""Losses and their derivatives in the linear predictor, with an `exp` and a `log1p` that vectorise."""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from logitkit.kernels.jit import helper, kernel

_RUN = 512  # factors of at most 2, whose product cannot overflow
_LN2_HIGH, _LN2_LOW = 0.6931471803691238, 1.9082149292705877e-10
_ROUNDER = 1.5 * 2.0**52 + 1023  # adding it leaves round(x) + 1023 in the low bits
_EXP_SERIES = tuple(1 / math.factorial(k) for k in range(12, -1, -1))
_ATANH_SERIES = tuple(2 / k for k in range(19, 0, -2))


@intrinsic
def _as_exponent(_: Any, rounded: Any) -> Any:
    """The float whose exponent field is the low bits of `rounded`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bits = builder.shl(builder.bitcast(args[0], ir.IntType(64)), ir.IntType(64)(52))
        return builder.bitcast(bits, ir.DoubleType())

    return types.float64(types.float64), generate


@intrinsic
def _polynomial(_: Any, series: Any, x: Any) -> Any:
    """Horner's rule, written out flat. Calls to `fmuladd` are safe from a caller's regrouping."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        double = ir.DoubleType()
        fma = builder.module.declare_intrinsic(
            "llvm.fmuladd", [double], ir.FunctionType(double, [double] * 3)
        )
        total = builder.extract_value(args[0], 0)
        for k in range(1, len(series)):
            total = builder.call(fma, [total, args[1], builder.extract_value(args[0], k)])
        return total

    return types.float64(series, types.float64), generate


@helper
def exp(x: float) -> float:
    """exp(x) for x <= 0. It is zero from where products of it would turn subnormal, and slow."""
    rounded = _polynomial((1 / math.log(2), _ROUNDER), x)
    twos = rounded - _ROUNDER
    rest = _polynomial((-_LN2_LOW, _polynomial((-_LN2_HIGH, x), twos)), twos)
    value = _polynomial(_EXP_SERIES, rest) * _as_exponent(rounded)
    return 0.0 if x < -600.0 else value


@helper
def _log1p(x: float) -> float:
    """log(1 + x) for 0 <= x <= 1, from the series of atanh about 1 or about 2."""
    upper = 1.0 if x > math.sqrt(2) - 1 else 0.0
    s = (x - upper) / (x + 2.0 + upper)
    return upper * math.log(2) + s * _polynomial(_ATANH_SERIES, s * s)


@helper
def sigmoids(z: float) -> tuple[float, float, float]:
    """P(event), P(no event) and exp(-|z|). Neither probability comes from a subtraction."""
    e = exp(-abs(z))
    large = 1.0 / (1.0 + e)
    small = e * large
    return (large if z > 0 else small), (small if z > 0 else large), e


@kernel
def sigmoid(z: np.ndarray, out: np.ndarray) -> None:
    for i in range(len(z)):
        out[i] = sigmoids(z[i])[0]


@kernel
def binomial(
    z: np.ndarray, y: np.ndarray, weights: np.ndarray | None, residual: np.ndarray, curvature: np.ndarray
) -> float:
    """The cross-entropy of events `y`, filling in its first and second derivatives."""
    loss = 0.0
    for start in range(0, len(z), _RUN):
        run = range(np.uintp(start), np.uintp(min(start + _RUN, len(z))))
        product, logs = 1.0, 0.0
        for i in run:
            w = 1.0 if weights is None else weights[i]
            event, score = np.float64(y[i]), z[i]
            p, q, e = sigmoids(score)
            loss += w * abs(score) * (1.0 - event if score > 0 else event)
            residual[i] = w * ((1.0 - event) * p - event * q)
            curvature[i] = w * p * q
            if weights is None:
                product *= 1.0 + e
            else:
                logs += w * _log1p(e)
        if weights is None:
            logs = math.log(product)  # one serves the run, unless its terms are too small to register
            if logs < 0.02 * _RUN:
                logs = 0.0
                for i in run:
                    logs += _log1p(exp(-abs(z[i])))
        loss += logs
    return loss


@helper
def _exponentiate(z: np.ndarray, out: np.ndarray) -> None:
    """Shift each row of `z` so that its largest is zero, and write the exponentials to `out`."""
    rows, classes = z.shape
    for i in range(rows):
        top = z[i, 0]
        for k in range(1, classes):
            top = z[i, k] if z[i, k] > top else top
        for k in range(classes):
            z[i, k] -= top
    shifted, flat = z.reshape(-1), out.reshape(-1)
    for i in range(len(flat)):
        flat[i] = exp(shifted[i])


@kernel
def softmax(z: np.ndarray, out: np.ndarray) -> None:
    """Overwrites `z`."""
    _exponentiate(z, out)
    for i in range(len(z)):
        total = 0.0
        for k in range(z.shape[1]):
            total += out[i, k]
        for k in range(z.shape[1]):
            out[i, k] /= total


@kernel
def multinomial(
    z: np.ndarray, y: np.ndarray, weights: np.ndarray | None, shares: np.ndarray, curvature: np.ndarray
) -> float:
    """The cross-entropy of classes `y`. `z` becomes its gradient, and `curvature` its Hessian's trace."""
    _exponentiate(z, shares)
    loss = 0.0
    for i in range(len(z)):
        w = 1.0 if weights is None else weights[i]
        own = np.uintp(y[i])
        mine, shares[i, own] = shares[i, own], 0.0
        rivals = squares = 0.0  # summed apart from the row's own class, so that tiny losses keep their digits
        for k in range(z.shape[1]):
            rivals += shares[i, k]
            squares += shares[i, k] * shares[i, k]
        loss += w * (_log1p(rivals) if mine == 1.0 and rivals <= 1.0 else math.log(mine + rivals) - z[i, own])
        scale = 1.0 / (mine + rivals)
        for k in range(z.shape[1]):
            shares[i, k] *= scale
            z[i, k] = w * shares[i, k]
        shares[i, own], z[i, own] = mine * scale, -w * rivals * scale
        curvature[i] = w * scale * scale * abs(2.0 * mine * rivals + (rivals * rivals - squares))
    return loss


@kernel
def multinomial_curve(shares: np.ndarray, weights: np.ndarray | None, change: np.ndarray) -> None:
    """Multiply each row of `change` by that row's Hessian, w (diag(p) - p p')."""
    for i in range(len(change)):
        w = 1.0 if weights is None else weights[i]
        mean = 0.0
        for k in range(change.shape[1]):
            mean += shares[i, k] * change[i, k]
        for k in range(change.shape[1]):
            change[i, k] = w * shares[i, k] * (change[i, k] - mean)
