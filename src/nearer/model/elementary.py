"""exp and log that vectorise.

Called from Python these are NumPy's. Inside a kernel they are float32 polynomials, accurate to
a few units in the last place, because a call to the C library would keep the loop scalar. A
formula written with them therefore serves both the kernels and float64 predictions.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic, overload

from nearer.runtime.jit import INLINED, stage

f32 = np.float32
_LOG_2 = f32(np.log(2))
_MANTISSA_BITS = 23
_BITS_OF_ROOT_HALF = 0x3F3504F3


def log(x: Any) -> Any:
    """Natural logarithm, for positive x."""
    return np.log(x)


def log1p(x: Any) -> Any:
    """log(1 + x), for x from 0 to 1."""
    return np.log1p(x)


def exp(x: Any) -> Any:
    """In a kernel, x is held within 40 of zero."""
    return np.exp(x)


def at_least(x: Any, least: Any) -> Any:
    """The larger of the two; NaN if x is."""
    return np.maximum(x, least)


@overload(at_least, jit_options=INLINED)
def _compiled_at_least(x: Any, least: Any) -> Callable[..., Any]:
    def one_instruction(x: Any, least: Any) -> Any:
        return least if least > x else x

    return one_instruction


@intrinsic
def _bits_of(typing: Any, value: Any) -> Any:
    return types.int32(types.float32), _reinterpret


@intrinsic
def _from_bits(typing: Any, bits: Any) -> Any:
    return types.float32(types.int32), _reinterpret


def _reinterpret(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.bitcast(arguments[0], context.get_value_type(signature.return_type))


@stage
def _log_of_ratio(s: Any) -> Any:
    """log((1 + s) / (1 - s)) by its series, for |s| up to 1/3."""
    square = s * s
    tail = f32(2 / 9) + square * (f32(2 / 11) + square * f32(2 / 13))
    return s * (
        f32(2)
        + square * (f32(2 / 3) + square * (f32(2 / 5) + square * (f32(2 / 7) + square * tail)))
    )


@overload(log, jit_options=INLINED)
def _compiled_log(x: Any) -> Callable[..., Any]:
    def polynomial(x: Any) -> Any:
        exponent = np.int32(_bits_of(x) - _BITS_OF_ROOT_HALF) >> _MANTISSA_BITS
        mantissa = _from_bits(np.int32(_bits_of(x) - (exponent << _MANTISSA_BITS)))
        ratio = (mantissa - f32(1)) / (mantissa + f32(1))
        return f32(np.int32(exponent)) * _LOG_2 + _log_of_ratio(ratio)

    return polynomial


@overload(log1p, jit_options=INLINED)
def _compiled_log1p(x: Any) -> Callable[..., Any]:
    def polynomial(x: Any) -> Any:
        return _log_of_ratio(x / (f32(2) + x))

    return polynomial


@overload(exp, jit_options=INLINED)
def _compiled_exp(x: Any) -> Callable[..., Any]:
    def polynomial(x: Any) -> Any:
        # Below -40 the result counts for nothing, and smaller ones lead to slow subnormal numbers.
        size = at_least(-at_least(x, f32(-40)), f32(-40))
        halvings = np.rint(size * f32(1 / _LOG_2))
        r = halvings * _LOG_2 - size
        tail = f32(1 / 24) + r * (f32(1 / 120) + r * (f32(1 / 720) + r * f32(1 / 5040)))
        series = f32(1) + r * (f32(1) + r * (f32(1 / 2) + r * (f32(1 / 6) + r * tail)))
        return series * _from_bits(np.int32((127 - np.int32(halvings)) << _MANTISSA_BITS))

    return polynomial
