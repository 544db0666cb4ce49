"""The public estimators. Their parameters and defaults are declared in `nearer.study.methods`.

All of them take:

- n_components: the dimension of the map.
- random_state: seeds any held-out split. Starts are computed from the answers or come from a
  fixed sequence, so every seed gives the same map.
- max_iter (except the default): the most iterations from one start.
- n_jobs: threads; by default every allotted core. The result does not depend on it.
- verbose: print the loss at each step to standard error.
"""

from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from nearer.errors import InputError
from nearer.estimators.base import Estimator
from nearer.io.outputs.model_file import read_model
from nearer.model.fitted import DimensionCurve
from nearer.study import methods


class _GramEstimator(Estimator):
    @property
    def gram_(self) -> NDArray[np.float64]:
        """The Gram matrix, (n_items, n_items). It is built on each access, from its factor."""
        factor = self._fitted().factor
        return factor @ factor.T


class OrdinalEmbedding(methods.Auto, Estimator):
    """The default, which learns from the answers what other methods must be told.

    It is the posterior mean of the map, under a model that also learns how people judge distances,
    how many dimensions they use, and who answered carelessly.

    Args:
        n_components: By default, `embedding_` has every dimension that helps to predict.
        warm_start: Start each `fit` from the last one, as `init=` an earlier model does.
    """

    @property
    def dimension_(self) -> int:
        """The fewest dimensions that predict about as well as all of `embedding_`."""
        return self.dimension_curve_.dimension

    @property
    def dimension_curve_(self) -> DimensionCurve:
        """The `log_losses` of the first 1, 2, ... dimensions on further answers."""
        curve = self._fitted().curve
        assert curve is not None
        return curve

    @property
    def power_(self) -> float:
        """p in h(D) = gain * ((1 + D)^p - 1) / p: 1 for squared distances, 0 for their ratios."""
        return self._fitted().map.transform.power

    @property
    def gain_(self) -> float:
        return self._fitted().map.transform.gain

    @property
    def lapse_(self) -> float:
        """The share of answers that the model takes for guesses."""
        return self._fitted().map.link.lapse

    @property
    def participant_weights_(self) -> dict[str, float] | None:
        """How much each one's answers counted, from 0 to 1. None without several participants."""
        return self._fitted().participant_weights


class RankPGD(methods.RankPGD, _GramEstimator):
    """Projected gradient descent on Gram matrices of rank `n_components` (Jain et al., 2016).

    Args:
        loss: "logistic", "hinge", "probit", or a link: a function from an array of differences
            of squared distances to probabilities.
        n_init: Starts to try. Those after the first are scattered at random.
    """


class NuclearPGD(methods.NuclearPGD, _GramEstimator):
    """The convex estimator of Jain et al. (2016): the best Gram matrix of bounded trace.

    `gram_` and `loss_` belong to the solution at whatever rank it has. `embedding_` holds its top
    `n_components` axes, and predictions come from those.

    Args:
        radius: The bound on the trace, or "auto" to choose it on held-out answers.
        max_diagonal: An optional bound on each item's squared norm, the paper's gamma.
        debias: Keep the top `n_components` eigenvectors and refit their eigenvalues, which
            neither bound then limits.
        loss: As for `RankPGD`.
        tol: The duality gap at which to stop, in mean loss. By default 5e-6, and past 2,000
            items more in proportion.
    """

    @property
    def radius_(self) -> float | None:
        """The radius that was used."""
        return self._fitted().radius

    @property
    def duality_gap_(self) -> float | None:
        """How far the convex solution's mean loss can be above the optimum."""
        return self._fitted().duality_gap


class STE(methods.STE, _GramEstimator):
    """Stochastic triplet embedding (van der Maaten and Weinberger, 2012).

    It is also the factored method of Jain et al. (2016).

    Args:
        heavy_tailed: Use the Student-t kernel, as `TSTE` does.
        loss, n_init: As for `RankPGD`.
    """


class TSTE(methods.TSTE, Estimator):
    """STE with a Student-t kernel (van der Maaten and Weinberger, 2012)."""


class CKL(methods.CKL, Estimator):
    """Crowd kernel learning (Tamuz et al., 2011).

    Args:
        mu: Added to every squared distance. At 0 the size of the map means nothing, and its
            mean squared norm is set to 1.
    """


class GNMDS(methods.GNMDS, Estimator):
    """Generalised non-metric multidimensional scaling (Agarwal et al., 2007).

    Args:
        lambd: The weight of the trace, beside the hinge loss summed over the answers.
    """


class SOE(methods.SOE, Estimator):
    """Soft ordinal embedding (Terada and von Luxburg, 2014).

    Args:
        margin: By how much the far item should be further than the near one.
        n_init: Starts to try. Those after the first are scattered at random.
        restart_optim: Has no effect, as in cblearn.
    """


def load(path: str | PathLike[str]) -> Estimator:
    """Open a model that `save` or `nearer fit` wrote."""
    saved = read_model(Path(path))
    for estimator in (OrdinalEmbedding, RankPGD, NuclearPGD, STE, TSTE, CKL, GNMDS, SOE):
        if estimator.name == saved.method:
            return estimator().set_params(**saved.settings)._adopt(saved.fit)
    raise InputError(f"{path} was fitted with a method that is unknown here: {saved.method!r}.")
