"""Parameters as named blocks, such as a map's points beside its observer."""

from collections.abc import Callable, Iterable, Mapping
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nearer.runtime.jit import Floats

Parameters = Mapping[str, NDArray[Any]]
# The value of a function of the parameters, and its gradient in each block.
BlockFunction = Callable[[Parameters], tuple[float, Parameters]]


def flattened(blocks: Iterable[NDArray[Any]]) -> Floats:
    """Return the blocks one after another, in one row."""
    return np.concatenate([block.ravel() for block in blocks], dtype=np.float32)[None]


def splitter(like: Parameters) -> Callable[[Floats], Parameters]:
    """Return the function that undoes `flattened` for blocks like these, without copying."""
    ends = list(accumulate(block.size for block in like.values()))
    places = [
        (name, slice(end - block.size, end), block.shape)
        for (name, block), end in zip(like.items(), ends, strict=True)
    ]
    return lambda row: {name: row[0, span].reshape(shape) for name, span, shape in places}
