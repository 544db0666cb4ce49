"""From a settled chain to one shared map, and everyone's view of it."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nearer.data.categorical import Categorical
from nearer.data.kinds import TRIPLET
from nearer.data.labels import as_text
from nearer.engine.factory import engine_for
from nearer.engine.protocol import Engine, Evaluation
from nearer.engine.wrapped import WrappedEngine
from nearer.methods.bayesian.averaging import Average, blended_mean, finished_map
from nearer.methods.bayesian.calibration import PredictedAnswers, calibrate
from nearer.methods.bayesian.design_prior import with_design_prior
from nearer.methods.bayesian.model import observer_model
from nearer.methods.bayesian.people.start import people_chain
from nearer.methods.bayesian.people.views import views_of
from nearer.methods.bayesian.posterior import STRETCH, sample
from nearer.methods.bayesian.settling import Settled
from nearer.model.geometry import pair_distances
from nearer.model.people import People
from nearer.model.transforms import Transform
from nearer.runtime.jit import Floats
from nearer.solvers.parameters import Parameters
from nearer.solvers.subspace import Matrix

_WARM_UP, _LEAST_WARM_UP = 0.2, 2  # a share of the stretches, and a number of them
_SHARE_OF_GAIN = 0.01  # weights on further axes that add less do not raise the dimension
_SHARPNESSES = np.geomspace(0.3, 1.2, 15)  # to try for a new person


class PeoplesAnswers(PredictedAnswers):
    """Random triplets, each answered by a random one of a draw's people."""

    def __init__(self, settled: Settled, engine: Engine, n_draws: int, sizes: NDArray[Any]) -> None:
        super().__init__(engine, settled.design, n_draws, settled.random)
        self._owners = settled.random.choice(
            len(sizes), len(self._questions), p=sizes / sizes.sum()
        )

    def begin(self) -> None:
        super().begin()
        self.views: list[Floats] = []  # of each stretch

    def ask(self, draw: Parameters, stretch: Parameters) -> None:
        super().ask(draw, stretch)
        self.views.append(views_of(stretch))

    def _costs(self, draw: Parameters, transform: Transform, share: slice) -> NDArray[np.float64]:
        views, owners = views_of(draw), self._owners[share]
        points, weighing = draw["points"], (views[:, :-1], owners)
        distances = pair_distances(points, self._questions[share], TRIPLET.candidates, weighing)
        return transform(distances) * views[owners, -1]

    def engine(self) -> Engine:
        """Return the engine of the answers, with their owners."""
        return engine_for(self.answers(), owners=np.tile(self._owners, 2).astype(np.int32))


def individual_average(settled: Settled, people: Categorical) -> Average:
    """Give the chain's people views of their own, sample it, and return the mean map and views."""
    answers, random, least = settled.answers, settled.random, settled.mode.width
    # Rows without a participant have an owner of their own, who comes last.
    is_used = np.append(people.sizes > 0, (people.codes < 0).any())
    owners = (np.cumsum(is_used) - 1).astype(np.int32)[people.codes]
    weights = settled.weights.of_rows(answers)
    plain = engine_for(answers, settled.plain.n_threads, weights, owners=owners)
    sizes = np.bincount(owners, answers.counts if weights is None else weights).astype(np.float64)
    engine = with_design_prior(plain, settled.design, random)
    chain = people_chain(settled, engine, owners, sizes)
    chain.run(STRETCH * max(round(_WARM_UP * settled.n_stretches), _LEAST_WARM_UP))
    predicted = PeoplesAnswers(settled, engine, settled.n_stretches, sizes)
    means, is_settled = sample(chain, predicted)

    judge = predicted.engine()
    points, views, dimension = _mean_model(
        blended_mean(settled, means), means, predicted, judge, least
    )
    bound = WrappedEngine(judge, partial(_seen_through, views))
    points, observer, losses = calibrate(points, bound, predicted.observers, dimension)
    views, model = _narrowed(views, points), observer_model(observer)
    # Not knowing who answers makes every answer less sure.
    strangers = (
        np.broadcast_to(np.append(np.ones(points.shape[1]), own).astype(np.float32), views.shape)
        for own in _SHARPNESSES
    )
    vaguer = _SHARPNESSES[
        np.argmin([judge.evaluate(points, *model, own).loss for own in strangers])
    ]
    loss = plain.evaluate(points, *model, views).loss
    fitted = finished_map(settled, points, observer + np.array([np.log(vaguer), 0, 0, 0]))
    names = tuple(map(as_text, people.in_use().tolist()))
    sharpness = views[: len(names), -1] * settled.weights.attention(people) / vaguer
    found = People(names, views[: len(names), :-1].astype(np.float64), sharpness)
    return Average(replace(fitted, people=found), dimension, losses, loss, chain, means, is_settled)


def _mean_model(
    mean: Matrix, means: list[Matrix], predicted: PeoplesAnswers, judge: Engine, least: int
) -> tuple[Matrix, Floats, int]:
    """Return the mean map on its weighted axes, the views, and how many axes the weights need.

    People who differ may show more than the `least` that their pooled answers did.
    """
    target, (transform, link) = (
        np.mean(means, axis=0),
        observer_model(np.mean(predicted.observers, axis=0)),
    )

    def turned(count: int) -> tuple[Matrix, Floats]:
        points = _on_weighted_axes(mean, target, count)
        return points, _mean_views(points, means, predicted.views, transform.power)

    def loss_with(count: int) -> float:
        points, views = turned(count)
        views[:, count:-1] = 1
        return judge.evaluate(points, transform, link, views).loss

    counts = range(least, min(target.shape[1], mean.shape[1]) + 1)
    losses = np.array(list(map(loss_with, counts)))
    leeway = _SHARE_OF_GAIN * max(judge.log_loss_at_chance - losses.min(), 0)
    count = counts[int(np.argmax(losses <= losses.min() + leeway))]
    return *turned(count), count


def _on_weighted_axes(mean: Matrix, target: Matrix, count: int) -> Matrix:
    """Turn the mean map's first `count` principal axes towards those that the chain weighed."""
    leading = mean[:, :count]
    overlaps = leading.T @ target
    strongest = np.argsort(-np.square(overlaps).sum(axis=0))[:count]
    left, _, right = np.linalg.svd(overlaps[:, strongest])
    axes = leading @ left @ right
    axes = axes[:, np.argsort(-axes.var(axis=0))]
    return np.hstack([axes * np.copysign(1, (axes**3).sum(axis=0)), mean[:, count:]])


def _mean_views(
    points: Matrix, maps: list[Matrix], stretches: list[Floats], power: float
) -> Floats:
    """Return each person's mean view, on the axes of the mean map.

    A stretch's weights count for an axis as far as its own axes lie along that one. Each person's
    map gets the size of the shared one, and their sharpness makes up for it.
    """
    inverse = np.linalg.pinv(points).astype(np.float32)
    shares = [np.square(inverse @ own, dtype=np.float32).T + 1e-12 for own in maps]
    weights = sum(own[:, :-1] @ share for own, share in zip(stretches, shares, strict=True))
    weights = weights / np.sum(shares, axis=(0, 1))
    sizes = weights @ (points.var(axis=0) / points.var(axis=0).sum())
    sharpness = np.mean([own[:, -1] for own in stretches], axis=0) * sizes**power
    return np.column_stack([weights / sizes[:, None], sharpness]).astype(np.float32)


def _narrowed(views: Floats, points: Matrix) -> Floats:
    return views[:, [*range(points.shape[1]), -1]]


def _seen_through(views: Floats, engine: Engine, points: Matrix, *model: Any) -> Evaluation:
    transform, link, *_ = model
    return engine.evaluate(points, transform, link, _narrowed(views, points))
