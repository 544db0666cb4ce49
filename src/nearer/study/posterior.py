"""The default method: the posterior mean of the map, with everything else integrated out.

One chain runs in two legs. The first sees all but a few answers, and its mean is a trial map on
which to choose the dimension and the link. The second sees them all, and gives the result.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nearer.answers import Answers
from nearer.model import prior
from nearer.model.engine import Engine
from nearer.model.fitted import DimensionCurve, Map
from nearer.model.geometry import standard_pose
from nearer.solvers.chain import Chain
from nearer.solvers.opening import opening
from nearer.solvers.subspace import Matrix, orthonormal
from nearer.study.dimension import Imagination, judge_axes
from nearer.study.hedge import hedge
from nearer.study.reweighing import Weights, reweigh

# The more answers per item, the narrower the posterior, and the less there is to gain by
# exploring it. Small studies cost so little that they get every stretch regardless.
_MOST_STRETCHES, _LEAST_STRETCHES = 64, 7
_STRETCHES_TIMES_ANSWERS_PER_ITEM, _FEW_ITEMS = 1500, 1000
_STRETCH = 15  # steps, too few for the map to turn much
_WARM_UP, _FIRST_LEG, _SETTLING = 0.15, 0.15, 0.05  # shares of the stretches


class Posterior(NamedTuple):
    map: Map
    loss: float  # on the answers as they were weighted
    curve: DimensionCurve
    weights: dict[str, float] | None  # of the participants
    n_steps: int


def posterior_mean(
    answers: Answers,
    split: tuple[Answers, Answers | None],
    engine: Engine,
    start: Matrix,
    earlier: Map | None,
    *,
    is_width_fixed: bool,
) -> Posterior:
    """`engine` holds the first part of `split`. A start from an `earlier` map halves the run."""
    training, held_out = split
    wanted = _STRETCHES_TIMES_ANSWERS_PER_ITEM * max(engine.n_items, _FEW_ITEMS) / len(answers)
    budget = max(min(wanted, _MOST_STRETCHES), _LEAST_STRETCHES) / (2 if earlier else 1)
    observer = prior.observer_of(earlier) if earlier else prior.FIRST_OBSERVER
    chain = Chain(engine, *opening(engine, start, observer, is_width_fixed=is_width_fixed))
    chain.run(int(_WARM_UP * budget * _STRETCH))
    weights = reweigh(chain, training, int(_SETTLING * budget * _STRETCH))

    def leg(n_stretches: int, imagination: Imagination | None = None) -> NDArray[np.float64]:
        means, powers = [], []
        for _ in range(n_stretches):
            means.append(chain.run(_STRETCH))
            powers.append(chain.observer[1])
            if imagination:
                imagination.ask(chain.points, chain.observer)
        if is_width_fixed:
            return _mean_map(means, [], chain.points.shape[1])
        return _mean_map(
            means, hedge(chain.engine, start, float(np.mean(powers))), 2 * chain.points.shape[1]
        )

    trial = leg(round(_FIRST_LEG * budget))
    if held_out:
        chain.switch_to(Engine(weights.on(answers), engine.n_threads))
        chain.run(int(_SETTLING * budget * _STRETCH))
    n_stretches = round((1 - _WARM_UP - _FIRST_LEG - _SETTLING) * budget)
    imagination = Imagination(chain.engine.exposure, len(answers), n_stretches)
    points = leg(n_stretches, imagination)

    axes = judge_axes(
        trial, points, imagination, held_out, chain.engine.n_answers, keep_all=is_width_fixed
    )
    transform, link = prior.observer_model(axes.observer)
    fitted = Map(answers.items, *prior.at_unit_offset(points[:, : axes.n_kept], transform), link)
    loss = chain.engine.evaluate(fitted.points, fitted.transform, link)[0]
    return Posterior(fitted, loss, axes.curve, _by_name(answers, weights), chain.n_steps)


def _mean_map(maps: list[Matrix], extras: list[Matrix], width: int) -> NDArray[np.float64]:
    """The leading axes of the mean Gram matrix, which does not care how each map is turned.

    The Gram matrices of `extras` are added to it.
    """
    factor = np.hstack([*(each / len(maps) ** 0.5 for each in maps), *extras])
    guess = np.hstack([*(maps[at] for at in sorted({0, len(maps) // 2, len(maps) - 1})), *extras])
    # One round of subspace iteration. In float32 the strongest axis would drown the weakest.
    basis = orthonormal(guess.astype(np.float64)).astype(np.float32)
    basis = orthonormal(factor @ orthonormal((factor.T @ basis).astype(np.float64)))
    inside = basis.T @ factor
    variances, axes = np.linalg.eigh(inside @ inside.T)
    points = standard_pose(basis @ (axes * np.sqrt(variances.clip(0)))[:, -width:])
    return np.pad(points, ((0, 0), (0, max(min(width, len(points) - 1) - points.shape[1], 0))))[
        :, : len(points) - 1
    ]


def _by_name(answers: Answers, weights: Weights) -> dict[str, float] | None:
    people = answers.participant
    if people is None or len(names := people.in_use().tolist()) < 2:
        return None
    own = np.ones(len(people.labels)) if weights.participants is None else weights.participants
    weight_of = dict(zip(people.labels.tolist(), own.tolist(), strict=False))
    return {str(name): weight_of[name] for name in names}
