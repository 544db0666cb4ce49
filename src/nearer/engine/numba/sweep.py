"""One pass over the answers: distances, transform, loss, a weight per pair, the gradient.

A shard is a fixed range of panels with a sum of its own. Threads claim shards as they come free,
and the sums are added in order, so the result does not depend on the number of threads.
"""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from nearer.engine.numba.choices import (
    choose_between,
    choose_in_any_order,
    choose_in_turn,
)
from nearer.engine.numba.pairs import add_laplacian_product, squared_distances
from nearer.engine.numba.panels import Ids, Panels
from nearer.model import formulas
from nearer.model.elementary import f32
from nearer.runtime.jit import Floats, kernel, stage

Integers = NDArray[np.int64]
TransformSettings = tuple[int, np.float32, np.float32, np.float32]  # kind, gain, offset, power

ANSWERS_PER_RUN = 2048  # their margins stay in the first cache


@intrinsic
def _claim(typing: Any, counters: Any, index: Any) -> Any:
    """Add one to counters[index] atomically, and return what it held."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(counters)(context, builder, arguments[0]).data
        one = context.get_constant(types.int64, 1)
        return builder.atomic_rmw("add", builder.gep(data, [arguments[1]]), one, "monotonic")

    return types.int64(counters, types.intp), generate


@kernel
def sweep(
    claims: Integers,
    shard_starts: Integers,
    panels: Panels,
    n_in_turn: int | None,
    n_unordered: int | None,
    pair_scratch: Floats,
    answer_scratch: Floats,
    points: Floats,
    weights: Floats,
    products: Floats,
    sums: NDArray[np.float64],
    of_transform: tuple[int, float, float, float],
    of_loss: tuple[int, float, float],
    cubics: Floats | None,
    log_guessing: float,
    per_answer: Floats,
    views: Floats | None,
    per_panel: Floats,
    are_products: bool | None,
    is_wide: bool | None,
) -> None:
    """Per shard, L @ points and five sums: the loss, three slopes in a learned h, and guesses.

    The pair weights are kept, and the products made, if there is room for them.

    With a negative `transform[0]` the weights are taken as given, and no loss is computed.
    Unless `per_answer` is empty, its first column is added to the answers' margins, and its second
    receives the slopes of their losses.

    One of three is given: the number of picks in turn among several pairs, the number of picks in
    no order, or for a choice between two pairs the loss's `cubics`. The others are None, as are
    flags that do not hold, which spares compiling their branches.

    Any `views` have a row for each owner: a weight for each column of the points, and a sharpness.
    The slopes in those weights and in the log sharpness are added to a row of `per_panel`.
    """
    # Python takes longer to make a float32 than a small study's pass takes per hundred answers.
    transform = of_transform[0], f32(of_transform[1]), f32(of_transform[2]), f32(of_transform[3])
    loss, guessing = (of_loss[0], f32(of_loss[1]), f32(of_loss[2])), f32(log_guessing)
    thread = _claim(claims, 0)
    mine, scratch = pair_scratch[thread], answer_scratch[thread]
    for _ in range(len(sums)):
        shard = _claim(claims, 1)
        if shard >= len(sums):
            break
        product = products[shard]
        _clear(product.reshape(-1))
        summed = in_gain = in_power = in_offset = guesses = 0.0
        for panel in range(shard_starts[shard], shard_starts[shard + 1]):
            begin = panels.first_pair[panels.first_run[panel]]
            end = panels.first_pair[panels.first_run[panel + 1]]
            panel_weights = weights[begin:end] if len(weights) else mine[0, : end - begin]
            if transform[0] >= 0:
                values, slopes = mine[1, : end - begin], mine[2, : end - begin]
                squared_distances(panels, panel, points, views, are_products, is_wide, values)
                bends = mine[3, : end - begin]
                gain = transform[1]
                if views is not None:
                    gain *= views[panels.owners[panel], -1]
                _apply_transform(transform, gain, values, slopes, bends)
                _clear(panel_weights)
                first, stop = panels.first_answer[panel], panels.first_answer[panel + 1]
                while first < stop:
                    last = min(first + ANSWERS_PER_RUN, stop)
                    if n_unordered is not None:
                        run = choose_in_any_order(
                            panels, first, last, n_unordered, guessing, values, panel_weights
                        )
                    if n_in_turn is not None:
                        run = choose_in_turn(
                            panels, first, last, n_in_turn, guessing, values, scratch, panel_weights
                        )
                    if cubics is not None:
                        run = choose_between(
                            panels,
                            first,
                            last,
                            loss,
                            cubics,
                            guessing,
                            per_answer,
                            values,
                            scratch,
                            panel_weights,
                        )
                    summed, guesses, first = summed + run[0], guesses + run[1], last
                if transform[0] == formulas.POWER:
                    own = _dot(panel_weights, values)
                    in_gain += np.float64(own)
                    if views is not None:
                        per_panel[panel, -1] += own
                    in_offset += np.float64(_dot(panel_weights, slopes))
                    in_power += np.float64(_dot(panel_weights, bends))
                for pair in range(len(panel_weights)):
                    panel_weights[pair] *= slopes[pair]
            if not len(product):
                continue
            add_laplacian_product(
                panels,
                panel,
                panel_weights,
                points,
                views,
                are_products,
                is_wide,
                product,
                per_panel,
            )
        sums[shard, 0], sums[shard, 1], sums[shard, 2] = summed, in_gain, in_power
        sums[shard, 3], sums[shard, 4] = in_offset, guesses


@kernel
def add_shards(
    products: Floats,
    sums: NDArray[np.float64],
    factor: float,
    out: Floats,
    totals: NDArray[np.float64],
) -> None:
    """Add factor times the products to `out`, without their padding, and the sums to `totals`."""
    first = products[0].reshape(-1)
    for shard in range(len(products)):
        for which in range(len(totals)):
            totals[which] += sums[shard, which]
        product = products[shard].reshape(-1)
        for entry in range(len(first) if shard else 0):
            first[entry] += product[entry]
    for item in range(out.shape[0]):
        for column in range(out.shape[1]):
            out[item, column] += np.float32(factor) * products[0, item, column]


@kernel
def add_panels(per_panel: Floats, owners: Ids, out: Floats) -> None:
    """Add each panel's slopes to its owner's row of `out`, without their padding."""
    for panel in range(len(owners)):
        for column in range(out.shape[1] - 1):
            out[owners[panel], column] += per_panel[panel, column]
        out[owners[panel], -1] += per_panel[panel, -1]


@stage
def _dot(left: Floats, right: Floats) -> np.float32:
    summed = np.float32(0)
    for entry in range(len(left)):
        summed += left[entry] * right[entry]
    return summed


@stage
def _clear(values: Floats) -> None:
    for entry in range(len(values)):
        values[entry] = 0


@stage
def _apply_transform(
    transform: TransformSettings, gain: np.float32, values: Floats, slopes: Floats, bends: Floats
) -> None:
    kind, _, offset, exponent = transform
    if kind == formulas.POWER:
        for pair in range(len(values)):
            values[pair], slopes[pair], bends[pair] = formulas.power(
                values[pair], gain, offset, exponent
            )
    elif kind == formulas.LINEAR or kind == formulas.PRODUCT:
        for pair in range(len(values)):
            values[pair], slopes[pair] = formulas.linear(values[pair], gain, offset)
    elif kind == formulas.LOGARITHMIC:
        for pair in range(len(values)):
            values[pair], slopes[pair] = formulas.logarithmic(values[pair], gain, offset)
    else:
        for pair in range(len(values)):
            values[pair], slopes[pair] = formulas.root(values[pair], gain, offset)
