"""How many axes of a map help to predict, and how sure its predictions should be.

Held-out answers tell, where there are enough of them. Otherwise imagined answers stand in: random
triplets, each answered by another draw from the posterior.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nearer.data.answers import Answers
from nearer.data.kinds import TRIPLET
from nearer.engine.factory import engine_for
from nearer.engine.protocol import Engine
from nearer.methods.bayesian.mode import fit_observer
from nearer.methods.bayesian.model import Observer, observer_model
from nearer.model.fit import DimensionCurve
from nearer.model.geometry import pair_distances
from nearer.solvers.subspace import Matrix
from nearer.theory.triplets import random_triplets

ENOUGH_HELD_OUT = 5000

_LEAST_QUESTIONS, _MOST_QUESTIONS = 3000, 12_000
_NATS_TO_OVERRULE = 6.0  # by which held-out answers must prefer another observer
# Differences in log-loss that do not count: a share of what the whole map gains over guessing,
# or nats per item over all the answers. To estimate an axis costs about half a nat per item.
_ABOUT_AS_WELL = 0.005, 0.2
_NO_HELP = 0.001, 0.003
_NATS_BY_LUCK = 12.0  # in all. In small simulated studies, one idle axis in twenty gained more


class Axes(NamedTuple):
    n_kept: int
    observer: Observer  # for the map of those
    curve: DimensionCurve


class Imagination:
    """Collects the draws' answers. Items come up as often as they do in the study."""

    def __init__(self, exposure: NDArray[np.float64], n_answers: int, n_draws: int) -> None:
        self._n_each = int(np.clip(n_answers, _LEAST_QUESTIONS, _MOST_QUESTIONS)) // n_draws
        random, shape = np.random.default_rng(0), (self._n_each * n_draws, 3)
        asked = random.choice(len(exposure), shape, p=exposure / exposure.sum()).astype(np.int32)
        repeats = TRIPLET.repeats_an_item(asked)
        asked[repeats] = random_triplets(len(exposure), int(repeats.sum()), random)
        self._questions, self._n_items = asked, len(exposure)
        self._chances: list[NDArray[np.float64]] = []
        self.observers: list[Observer] = []

    def ask(self, points: Matrix, observer: Observer) -> None:
        asked = self._questions[len(self.observers) * self._n_each :][: self._n_each]
        transform, link = observer_model(observer)
        near, far = transform(pair_distances(points, asked, TRIPLET.candidates))
        self._chances.append((1 - link.lapse) * np.exp(-link(far - near)) + link.lapse / 2)
        self.observers.append(observer.copy())

    def answers(self) -> Answers:
        """Each question in both orders, weighted by their probabilities."""
        chances = np.concatenate(self._chances).clip(1e-6, 1 - 1e-6)
        rows = np.concatenate([self._questions, self._questions[:, [0, 2, 1]]])
        counts = np.concatenate([chances, 1 - chances]).astype(np.float32)
        return Answers(np.arange(self._n_items), rows, counts, is_checked=True)


def judge_axes(
    points: Matrix,
    final: Matrix,
    imagination: Imagination,
    held_out: Answers | None,
    n_answers: float,
    *,
    keep_all: bool,
) -> Axes:
    """`points` are on principal axes, and were fitted without the held-out answers.

    Imagined answers can also tune the observer to `final`, the map from all answers.
    """
    is_real = held_out is not None and len(held_out) >= ENOUGH_HELD_OUT
    engine = engine_for(held_out if held_out and is_real else imagination.answers())
    refit = partial(fit_observer, engine, n_real=min(n_answers, engine.n_answers))
    observer, least = refit(points, np.mean(imagination.observers, axis=0), 1e-5)
    stakes = max(engine.log_loss_at_chance - least, 0.0), len(points) / n_answers
    little, nothing = (
        float(np.multiply(shares, stakes).max()) for shares in (_ABOUT_AS_WELL, _NO_HELP)
    )

    little = max(little, _NATS_BY_LUCK / n_answers)

    losses, observers = [], []
    for width in range(1, points.shape[1] + 1):
        # Refitting the observer to each width matters only while much of the map is left out.
        found, loss = (observer, engine.evaluate(points[:, :width], *observer_model(observer))[0])
        if loss > least + 4 * little:
            found, loss = refit(points[:, :width], observer, little / 10)
        losses.append(loss)
        observers.append(found)
        if not keep_all and not is_real and loss <= least + nothing:
            break
    excess = np.array(losses) - min(losses)
    n_kept = len(losses) if keep_all else 1 + int(np.argmax(excess <= nothing))
    # Axes that only fit noise each add next to nothing, but there may be many.
    most_added = np.maximum.accumulate(np.append(-np.diff(excess), 0)[::-1])[::-1]
    dimension = min(1 + int(np.argmax((most_added <= little) & (excess <= 3 * little))), n_kept)

    for width in range(len(losses), min(n_kept + 2, points.shape[1])):  # to show that it levels off
        losses.append(engine.evaluate(points[:, : width + 1], *observer_model(observer))[0])

    observer = refit(points[:, :n_kept], observers[n_kept - 1], 1e-5)[0]
    if not is_real:
        rival = (
            _overruling(observer, points[:, :n_kept], engine_for(held_out)) if held_out else None
        )
        observer = refit(final[:, :n_kept], observer, 1e-5)[0] if rival is None else rival
    shown = tuple(losses[: 2 * n_kept + 2])
    curve = DimensionCurve(dimension, shown, engine.log_loss_at_chance, is_real, not keep_all)
    return Axes(n_kept, observer, curve)


def _overruling(observer: Observer, points: Matrix, held_out: Engine) -> Observer | None:
    """A few real answers cannot tune the observer, but they can show that the model is far off."""
    loss = held_out.evaluate(points, *observer_model(observer))[0]
    n_real = held_out.n_answers
    rival, its_loss = fit_observer(held_out, points, observer, 0.1 / n_real, n_real)
    return rival if (loss - its_loss) * n_real > _NATS_TO_OVERRULE else None
