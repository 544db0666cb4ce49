"""The likelihood of any link, as a table that the kernels can read.

A link turns a margin into the probability of the answer. Its negative log is tabulated as a
monotone cubic spline, so a user's Python function runs at compiled speed and can be saved.
"""

from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.typing import NDArray

from nearer.errors import InputError
from nearer.model.formulas import TABULATED
from nearer.model.losses import HINGE, LOGISTIC, Loss

Link = Callable[[NDArray[np.float64]], NDArray[np.float64]]

_PIECES = 2048
_LEAST_PROBABILITY = 1e-12  # below it, a link computed as 1 - p has no digits left
_MARGINS = np.geomspace(1e-6, 1e9, 601)


def resolve_loss(loss: str | Link | Loss) -> Loss:
    """Return the loss that a user's name or link function stands for."""
    if isinstance(loss, Loss):
        return loss
    if callable(loss):
        return _likelihood_of(loss)
    if loss == "logistic":
        return LOGISTIC
    if loss == "hinge":
        return HINGE
    if loss == "probit":
        return _probit()
    raise InputError(
        f"loss must be 'logistic', 'hinge', 'probit' or a link function, not {loss!r}. "
        "The 0-1 loss has no gradient: score() reports it, as accuracy."
    )


@cache
def _probit() -> Loss:
    from scipy.special import log_ndtr

    return _tabulate(lambda margins: -log_ndtr(margins), unit=0.6, reach=100.0)


def _likelihood_of(link: Link) -> Loss:
    def probabilities(margins: NDArray[np.float64]) -> NDArray[np.float64]:
        with np.errstate(all="ignore"):
            try:
                return np.broadcast_to(np.asarray(link(margins), np.float64), margins.shape)
            except (TypeError, ValueError) as error:
                raise InputError(
                    f"A link must map an array of margins to an array of probabilities: {error}"
                ) from error

    # The paper writes links as falling in D_near - D_far, and statisticians as rising in its
    # negative. Only the reading that favours the nearer item makes sense.
    above, below = probabilities(_MARGINS), probabilities(-_MARGINS)
    sign = 1.0 if np.nansum(above - below) > 0 else -1.0
    likely, unlikely = (above, below) if sign > 0 else (below, above)
    usable = np.logical_and.accumulate(~np.isnan(likely) & (unlikely >= _LEAST_PROBABILITY))
    likely, unlikely = likely[usable], unlikely[usable]
    is_link = (
        usable.any()
        and np.allclose(likely + unlikely, 1, atol=1e-6)
        and (np.diff(unlikely) <= 1e-7).all()
        and unlikely[0] > 0.49 > unlikely[-1]
    )
    if not is_link:
        raise InputError(
            "A link must be a continuous, monotone function f from margins to probabilities, "
            "with f(z) + f(-z) = 1, such as scipy.stats.norm.cdf."
        )
    if not usable.all() and unlikely[-1] > 1e-6:
        raise InputError(
            "A link must not reach 0 or 1, or one contrary answer has an infinite loss. "
            "Give it a lapse rate, as in 0.01 + 0.98 * f(z)."
        )
    # The margin at which it is as sure, for its range, as the logistic link is at 1.
    unit = _MARGINS[np.argmax(0.5 - unlikely >= 0.46 * (0.5 - unlikely[-1]))]
    reach = min(_MARGINS[len(unlikely) - 1], 1e4 * unit)
    return _tabulate(lambda margins: -np.log(probabilities(sign * margins)), unit, reach)


def _tabulate(loss_of: Link, unit: float, reach: float) -> Loss:
    from scipy.interpolate import PchipInterpolator

    margins = unit * np.sinh(np.linspace(-1, 1, _PIECES + 1) * np.arcsinh(reach / unit))
    with np.errstate(over="ignore"):  # SciPy 1.13 divides by slopes that all but vanish
        cubics = PchipInterpolator(np.arange(_PIECES + 1), loss_of(margins)).c
    return Loss(TABULATED, float(unit), float(reach), np.ascontiguousarray(cubics, np.float32))
