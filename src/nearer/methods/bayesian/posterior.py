"""The default method: the posterior mean of the map, with everything else integrated out.

One chain runs in two legs. The first sees all but a few answers, and its mean is a trial map on
which to choose the dimension and the link. The second sees them all, and gives the result.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from nearer.data.answers import Answers
from nearer.data.labels import as_text
from nearer.data.splits import Split
from nearer.engine.protocol import Engine
from nearer.methods.bayesian.dimension import Imagination, judge_axes
from nearer.methods.bayesian.model import (
    FIRST_OBSERVER,
    at_unit_offset,
    new_chain,
    observer_model,
    observer_of,
)
from nearer.methods.bayesian.ratio_map import ratio_map
from nearer.methods.bayesian.start import chain_start
from nearer.methods.bayesian.weights import Weights, reweigh
from nearer.model.choice_model import Map
from nearer.model.fit import DimensionCurve, Fit
from nearer.model.geometry import centred, standard_pose
from nearer.solvers.subspace import Matrix, orthonormal

# The more answers per item, the narrower the posterior, and the less there is to gain by
# exploring it. Small studies cost so little that they get more, and large ones get less.
_MOST_STRETCHES, _LEAST_STRETCHES = 64, 7
_STRETCHES_TIMES_ANSWERS_PER_ITEM, _ITEMS_THAT_COUNT = 1500, (1000, 25_000)
_VERY_MANY_ANSWERS = 4_000_000
_STRETCH = 15  # steps, too few for the map to turn much
_WARM_UP, _FIRST_LEG, _SETTLING = 0.15, 0.15, 0.05  # shares of the stretches


def posterior_mean(
    answers: Answers,
    split: Split,
    weights: Weights,
    engine: Engine,
    start: Matrix,
    earlier: Map | None,
    *,
    is_width_fixed: bool,
) -> Fit:
    """`engine` holds the first part of `split`, with these first `weights`.

    A start from an `earlier` map halves the run, and so does a very large study.
    """
    wanted = (
        _STRETCHES_TIMES_ANSWERS_PER_ITEM
        * np.clip(engine.n_items, *_ITEMS_THAT_COUNT)
        / len(answers)
    )
    is_halved = earlier is not None or len(answers) > _VERY_MANY_ANSWERS
    budget = max(min(wanted, _MOST_STRETCHES), _LEAST_STRETCHES) / (1 + is_halved)
    observer = observer_of(earlier) if earlier else FIRST_OBSERVER
    chain = new_chain(engine, *chain_start(engine, start, observer, is_width_fixed=is_width_fixed))
    chain.run(int(_WARM_UP * budget * _STRETCH))
    weights = reweigh(chain, answers, split, weights, int(_SETTLING * budget * _STRETCH))
    now, width = chain.parameters, chain.parameters["points"].shape[1]

    def leg(n_stretches: int, imagination: Imagination | None = None) -> tuple[Any, bool]:
        """Return the mean map of further steps, and whether the ratio map was blended in."""
        means, powers = [], []
        for _ in range(n_stretches):
            means.append(centred(chain.run(_STRETCH)["points"]))
            powers.append(now["observer"][1])
            if imagination:
                imagination.ask(now["points"], now["observer"])
        extras = [] if is_width_fixed else ratio_map(chain.engine, start, float(np.mean(powers)))
        return _mean_map(means, extras, width if is_width_fixed else 2 * width), bool(extras)

    trial = leg(round(_FIRST_LEG * budget))[0]
    if split.held_out:
        chain.switch_to(engine.reweighted(weights.of_rows(answers)))
        chain.run(int(_SETTLING * budget * _STRETCH))
    n_stretches = round((1 - _WARM_UP - _FIRST_LEG - _SETTLING) * budget)
    imagination = Imagination(chain.engine.totals.exposure, len(answers), n_stretches)
    points, is_blended = leg(n_stretches, imagination)

    axes = judge_axes(
        trial, points, imagination, split.held_out, chain.engine.n_answers, keep_all=is_width_fixed
    )
    transform, link = observer_model(axes.observer)
    fitted = Map(answers.items, *at_unit_offset(points[:, : axes.n_kept], transform), link)
    loss = chain.engine.evaluate(fitted.points, fitted.transform, link)[0]
    by_name = _by_name(answers, weights)
    return Fit(
        fitted,
        width if is_width_fixed else axes.curve.dimension,
        answers.kinds,
        loss=loss,
        stress=loss * (len(answers) if answers.counts is None else float(answers.counts.sum())),
        n_iterations=chain.n_steps,
        converged=True,
        steps=_steps(fitted, axes.curve, weights, is_blended),
        details={
            "dimension_curve": axes.curve._asdict(),
            "power": fitted.transform.power,
            "lapse": link.lapse,
            "participant_weights": by_name,
        },
    )


def _steps(
    fitted: Map, curve: DimensionCurve, weights: Weights, is_blended: bool
) -> tuple[str, ...]:
    judge = "held-out answers" if curve.is_held_out else "posterior predictive simulations"
    was_taken = {
        "The map is the posterior mean under a choice model in which the probability of picking a "
        "pair of items is a softmax of a Box-Cox transform of their squared distance, with a "
        f"learned power ({fitted.transform.power:.2f}) and lapse rate ({fitted.link.lapse:.1%}), "
        "under a prior that shrinks unneeded dimensions. It was computed by Langevin "
        "dynamics.": True,
        "As the study is sparse, the mean was blended with the likeliest map under ratios of "
        "distances.": is_blended,
        "Participants were weighted by the probability that they were not guessing.": (
            weights.participants is not None and weights.participants.min() < 0.95
        ),
        f"Answers to one question erred alike, so each counted as {weights.overall:.2f}.": (
            weights.overall < 0.95
        ),
        f"Its dimension, {curve.dimension}, is the smallest that predicted {judge} about as well "
        "as any.": curve.is_binding,
        f"Its dimension was set to {fitted.points.shape[1]}.": not curve.is_binding,
    }
    return tuple(step for step in was_taken if was_taken[step])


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
