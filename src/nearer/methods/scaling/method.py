"""Difference scaling as a method."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nearer.data.answers import Answers
from nearer.data.kinds import QUADRUPLET, TRIPLET
from nearer.errors import InputError, UndeterminedError
from nearer.methods.base import Method, Seed, Start
from nearer.methods.scaling.intervals import doubt_of, with_intervals
from nearer.methods.scaling.levels import levels_for
from nearer.methods.scaling.probit import regress, trials_of
from nearer.model.choice_model import Map
from nearer.model.fit import Fit
from nearer.model.geometry import trend
from nearer.model.links import resolve_loss
from nearer.model.transforms import DISTANCE

_PENALISED = (
    "Some scale agrees with every answer that bears on it, so the likelihood has no maximum. "
    "Firth's penalty keeps the scale finite. Its shape holds, but the noise may be lower than it "
    "says."
)
_FALLS = "The scale falls as the level rises, as if the answers were the wrong way round."
_SWAP = "Add --swap, or swap=True in nearer.read. To keep them as they are, add --no-swap."
_ERRATIC = (
    "The scale does not rise with the level, so do not interpret it. The answers may be guesses, "
    "or the levels wrong. For items without an order, use `nearer fit`."
)
_LEAST_TREND = 0.5  # the correlation of a scale with the levels' ranks


@dataclass(eq=False, repr=False)
class MLDS(Method):
    """Maximum likelihood difference scaling (Maloney and Yang, 2003), as in R's MLDS.

    It finds the perceived magnitude of each physical level from triads or quadruples, by probit
    regression. The scale starts at 0, and its unit is the noise of a decision, or d′.

    Parameters
    ----------
    n_components : int, default=1
        Always 1.
    levels : mapping, optional
        The physical level of each item. By default its label, or if those are no numbers, its rank.
    normalize : bool, default=False
        Make the scale end at 1. `sigma_` is then the noise in that unit.
    verbose : bool, default=False
        It has no effect, as the fit takes only a few steps.
    random_state : int or numpy.random.Generator, optional
        Seeds `nearer.analyse`. The fit does not depend on it.
    n_jobs : int, optional
        Threads for `nearer.analyse`.

    Examples
    --------
    >>> model = nearer.MLDS().fit(nearer.read("examples/greys.csv"))
    >>> model.levels_, model.scale_, model.intervals_
    """

    n_components: int = 1
    _: KW_ONLY
    levels: Mapping[Any, float] | None = None
    normalize: bool = False
    verbose: bool = False
    random_state: Seed = None
    n_jobs: int | None = None

    array_kinds = TRIPLET, QUADRUPLET

    def solve(self, answers: Answers, start: Start) -> Fit:
        if self.n_components != 1:
            raise InputError(f"A difference scale has one dimension, not {self.n_components}.")
        answers = answers.in_memory()
        trials = trials_of(answers, levels := levels_for(answers, self.levels))
        found, penalised = regress(trials)
        rise, error = trend(found.scale[:, None]), found.covariance[-1, -1] ** 0.5
        falls = rise < -_LEAST_TREND and found.scale[-1] < -3 * error
        if falls and answers.column_order != "confirmed":
            raise UndeterminedError(f"{_FALLS} {_SWAP}")
        is_erratic = rise < _LEAST_TREND
        doubt = doubt_of(penalised, answers, levels)
        values = with_intervals(found, penalised, doubt, normalize=self.normalize)[
            levels.argsort().argsort()
        ]
        gain = float(found.scale[-1]) if self.normalize else 1.0
        return Fit(
            Map(answers.items, values[:, :1], DISTANCE._replace(gain=gain), resolve_loss("probit")),
            1,
            answers.kinds,
            loss=found.loss / trials.counts.sum(),
            stress=found.loss,
            n_iterations=found.n_iterations,
            converged=True,
            steps=(
                "The scale was estimated by maximum likelihood difference scaling (Maloney and "
                "Yang, 2003), as a probit regression (Knoblauch and Maloney, 2008), with the "
                "lowest level fixed at 0 and "
                + ("the highest at 1." if self.normalize else "the decision noise at σ = 1."),
                *["As the answers were separable, the likelihood was penalised (Firth, 1993)."]
                * found.is_penalised,
            ),
            notes=(_FALLS,)
            if falls
            else (_ERRATIC,)
            if is_erratic
            else (_PENALISED,) * found.is_penalised,
            details={
                "levels": levels[:, None],
                "intervals": values[:, 1:],
                "sigma": 1 / gain,
                "is_penalised": found.is_penalised,
                "do_observers_differ": doubt.do_observers_differ,
                "is_jackknifed": doubt.is_jackknifed,
                "agreement": float(
                    trials.counts @ (trials.margins(found.scale) > 0) / trials.counts.sum()
                ),
            },
        )

    @property
    def scale_(self) -> NDArray[np.float64]:
        """ndarray of shape (n_items,): The perceived magnitude of each of `items_`."""
        return self._fitted().map.points[:, 0]

    @property
    def levels_(self) -> NDArray[np.float64]:
        """ndarray of shape (n_items,): The physical level of each."""
        return self._fitted().details["levels"][:, 0]

    @property
    def intervals_(self) -> NDArray[np.float64]:
        """ndarray of shape (n_items, 2): The low and high ends of their 95% intervals."""
        return self._fitted().details["intervals"]

    @property
    def sigma_(self) -> float:
        """float: The standard deviation of the decision noise. Unless normalised, it is 1."""
        return self._fitted().details["sigma"]
