"""The default method: the posterior mean of the map, with everything else integrated out.

One chain runs in two legs. The first sees all but a few answers, and its mean is a trial map on
which to choose the dimension and the link. The second sees them all, and gives the result.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nearer.answers import Answers
from nearer.labels import as_text
from nearer.model import prior
from nearer.model.engine import Engine
from nearer.model.fitted import DimensionCurve, Map
from nearer.model.geometry import standard_pose
from nearer.model.joined import JoinedEngine, engine_for
from nearer.solvers.chain import Chain
from nearer.solvers.opening import opening
from nearer.solvers.subspace import Matrix, orthonormal
from nearer.study.default.dimension import Imagination, judge_axes
from nearer.study.default.hedge import hedge
from nearer.study.default.reweighing import Weights, reweigh
from nearer.study.holdout import Split

# The more answers per item, the narrower the posterior, and the less there is to gain by
# exploring it. Small studies cost so little that they get more, and large ones get less.
_MOST_STRETCHES, _LEAST_STRETCHES = 64, 7
_STRETCHES_TIMES_ANSWERS_PER_ITEM, _ITEMS_THAT_COUNT = 1500, (1000, 25_000)
_COSTLY_TO_ARRANGE, _VERY_MANY_ANSWERS = 2_000_000, 4_000_000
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
    split: Split,
    weights: Weights,
    engine: Engine,
    start: Matrix,
    earlier: Map | None,
    *,
    is_width_fixed: bool,
) -> Posterior:
    """`engine` holds the first part of `split`, with these first `weights`.

    A start from an `earlier` map halves the run, and so does a very large study.
    """
    training, among, held_out = split
    wanted = (
        _STRETCHES_TIMES_ANSWERS_PER_ITEM
        * np.clip(engine.n_items, *_ITEMS_THAT_COUNT)
        / len(answers)
    )
    is_halved = earlier is not None or len(answers) > _VERY_MANY_ANSWERS
    budget = max(min(wanted, _MOST_STRETCHES), _LEAST_STRETCHES) / (1 + is_halved)
    observer = prior.observer_of(earlier) if earlier else prior.FIRST_OBSERVER
    chain = Chain(engine, *opening(engine, start, observer, is_width_fixed=is_width_fixed))
    chain.run(int(_WARM_UP * budget * _STRETCH))
    if answers.people or answers.question:
        training = training if among is None else training[among]
        weights = reweigh(chain, training, weights, int(_SETTLING * budget * _STRETCH))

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
        if len(answers) < _COSTLY_TO_ARRANGE:
            chain.switch_to(engine_for(weights.on(answers), engine.n_threads))
        else:
            rest = Engine(weights.on(held_out), engine.n_threads)
            chain.switch_to(JoinedEngine([chain.engine, rest], engine.n_threads))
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
    factors = [(1 / len(maps), each) for each in maps] + [(1.0, each) for each in extras]
    guess = np.hstack([*(maps[at] for at in sorted({0, len(maps) // 2, len(maps) - 1})), *extras])

    def overlaps(basis: Matrix) -> Matrix:
        return np.hstack(
            [weight**0.5 * (basis.T @ each) for weight, each in factors], dtype=np.float64
        )

    # One round of subspace iteration. In float32 the strongest axis would drown the weakest.
    mixes = orthonormal(overlaps(orthonormal(guess.astype(np.float64)).astype(np.float32)).T)
    basis: Matrix = np.zeros((len(guess), mixes.shape[1]))
    begin = 0
    for weight, each in factors:
        basis += each @ (weight**0.5 * mixes[begin : (begin := begin + each.shape[1])])
    inside = overlaps(basis := orthonormal(basis))
    variances, axes = np.linalg.eigh(inside @ inside.T)
    points = standard_pose(basis @ (axes * np.sqrt(variances.clip(0)))[:, -width:])
    return np.pad(points, ((0, 0), (0, max(min(width, len(points) - 1) - points.shape[1], 0))))[
        :, : len(points) - 1
    ]


def _by_name(answers: Answers, weights: Weights) -> dict[str, float] | None:
    if not (people := answers.people):
        return None
    own = np.ones(len(people.labels)) if weights.participants is None else weights.participants
    weight_of = dict(zip(people.labels.tolist(), own.tolist(), strict=False))
    return {as_text(name): weight_of[name] for name in people.in_use().tolist()}
