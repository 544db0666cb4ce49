"""The two steps that touch coordinates: distances of a panel's pairs, and their Laplacian.

Points are rows of `stride` floats, zero past the real dimension. Rows wider than 16 are worked
through in strips. No run is empty, and many hold one pair, so the loops test at their end.
With `views`, each axis counts by the weight that the panel's owner gives it. With `are_products`,
-2 x·y stands in for the squared distance. Those two and `is_wide` are None if unused, which
spares compiling them. Under views, a row has at least 8 floats for the same reason.
"""

from typing import Any

import numpy as np

from nearer.engine.numba import lanes
from nearer.engine.numba.panels import Panels
from nearer.runtime.jit import Floats, stage

# A large map is not in the cache, so rows are asked for this many pairs before they are needed.
_LARGE_MAP, _AHEAD = 250_000, 128
WIDE = 64  # the columns of the widest strip


def padded_width(dimension: int) -> int:
    """Return the length of a point's row in the kernels, which is a whole number of vectors."""
    return 4 if dimension <= 4 else 8 if dimension <= 8 else -(-dimension // 16) * 16


@stage
def squared_distances(
    panels: Panels,
    panel: int,
    points: Floats,
    views: Floats | None,
    are_products: bool | None,
    is_wide: bool | None,
    out: Floats,
) -> None:
    """Write the squared distance of each of the panel's pairs to `out`."""
    stride, start = points.shape[1], np.int64(0)
    if is_wide is not None:
        while start + WIDE <= stride:
            _strip_distances(
                panels, panel, points, views, are_products, start, lanes.zeros(64), out
            )
            start += WIDE
    if views is None:  # noqa: SIM102, as it is decided when compiled
        if stride == 4:
            _strip_distances(panels, panel, points, views, are_products, start, lanes.zeros(4), out)
    if stride == 8:
        _strip_distances(panels, panel, points, views, are_products, start, lanes.zeros(8), out)
    for column in range(start, stride - 15, 16):
        _strip_distances(panels, panel, points, views, are_products, column, lanes.zeros(16), out)


@stage
def add_laplacian_product(
    panels: Panels,
    panel: int,
    weights: Floats,
    points: Floats,
    views: Floats | None,
    are_products: bool | None,
    is_wide: bool | None,
    out: Floats,
    per_panel: Floats,
) -> None:
    """out += L @ points, for the Laplacian L of the panel's pairs with these weights."""
    stride, start = points.shape[1], np.int64(0)
    if is_wide is not None:
        while start + WIDE <= stride:
            wide = lanes.zeros(64)
            _strip_product(
                panels, panel, weights, points, views, are_products, start, wide, out, per_panel
            )
            start += WIDE
    if views is None:  # noqa: SIM102, as it is decided when compiled
        if stride == 4:
            four = lanes.zeros(4)
            _strip_product(
                panels, panel, weights, points, views, are_products, start, four, out, per_panel
            )
    if stride == 8:
        eight = lanes.zeros(8)
        _strip_product(
            panels, panel, weights, points, views, are_products, start, eight, out, per_panel
        )
    for column in range(start, stride - 15, 16):
        strip = lanes.zeros(16)
        _strip_product(
            panels, panel, weights, points, views, are_products, column, strip, out, per_panel
        )


@stage
def _strip_distances(
    panels: Panels,
    panel: int,
    points: Floats,
    views: Floats | None,
    are_products: bool | None,
    column: Any,
    zero: Any,
    out: Floats,
) -> None:
    stride, first_pair, partners = points.shape[1], panels.first_pair, panels.partners
    base = np.uint64(first_pair[panels.first_run[panel]])
    heads, one, last_ahead = panels.heads, np.uint64(1), _last_to_look_ahead(panels, points)
    axis_weights = _axis_weights(panels, panel, views, column, zero)
    for run in range(np.uint64(panels.first_run[panel]), np.uint64(panels.first_run[panel + 1])):
        head = lanes.load(points, heads[run] * stride + column, zero)
        pair, end = np.uint64(first_pair[run]), np.uint64(first_pair[run + one])
        while True:
            if pair < last_ahead:
                lanes.prefetch(points, partners[pair + np.uint64(_AHEAD)] * stride + column, zero)
            partner = lanes.load(points, partners[pair] * stride + column, zero)
            if are_products is None:
                offset = head - partner
                distance = lanes.total(_weighted(offset, axis_weights, views) * offset)
            else:
                distance = np.float32(-2) * lanes.total(head * partner)
            out[pair - base] = out[pair - base] + distance if column else distance
            if (pair := pair + one) == end:
                break


@stage
def _strip_product(
    panels: Panels,
    panel: int,
    weights: Floats,
    points: Floats,
    views: Floats | None,
    are_products: bool | None,
    column: Any,
    zero: Any,
    out: Floats,
    per_panel: Floats,
) -> None:
    stride, first_pair, partners = points.shape[1], panels.first_pair, panels.partners
    base = np.uint64(first_pair[panels.first_run[panel]])
    heads, one, last_ahead = panels.heads, np.uint64(1), _last_to_look_ahead(panels, points)
    axis_weights, in_weights = _axis_weights(panels, panel, views, column, zero), zero
    for run in range(np.uint64(panels.first_run[panel]), np.uint64(panels.first_run[panel + 1])):
        at_head = heads[run] * stride + column
        head, head_sum = lanes.load(points, at_head, zero), zero
        pair, end = np.uint64(first_pair[run]), np.uint64(first_pair[run + one])
        while True:
            if pair < last_ahead:
                lanes.prefetch(out, partners[pair + np.uint64(_AHEAD)] * stride + column, zero)
            at = partners[pair] * stride + column
            partner, weight = lanes.load(points, at, zero), lanes.repeat(weights[pair - base], zero)
            if are_products is None:
                offset = head - partner
                pull = weight * offset
                if views is not None:
                    in_weights = in_weights + pull * offset
                pull = _weighted(pull, axis_weights, views)
                head_sum = head_sum + pull
            else:
                pull, head_sum = weight * head, head_sum - weight * partner
            lanes.store(out, at, lanes.load(out, at, zero) - pull)
            if (pair := pair + one) == end:
                break
        lanes.store(out, at_head, lanes.load(out, at_head, zero) + head_sum)
    if views is not None:
        lanes.store(per_panel, panel * per_panel.shape[1] + column, in_weights)


@stage
def _axis_weights(panels: Panels, panel: int, views: Floats | None, column: int, zero: Any) -> Any:
    if views is None:
        return zero
    return lanes.load(views, panels.owners[panel] * views.shape[1] + column, zero)


@stage
def _weighted(row: Any, axis_weights: Any, views: Floats | None) -> Any:
    if views is None:  # decided when it is compiled
        return row
    return row * axis_weights


@stage
def _last_to_look_ahead(panels: Panels, points: Floats) -> np.uint64:
    return np.uint64(max(len(panels.partners) - _AHEAD, 0) if points.size > _LARGE_MAP else 0)
