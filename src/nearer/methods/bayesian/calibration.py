"""Which axes of the mean map help to predict, and how sure its predictions should be.

A mean map has lost the doubt of the draws behind it. So the draws answer random triplets, and the
mean gets the observer, and the axes, that best predict those simulated answers.
"""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from nearer.data.answers import Answers
from nearer.data.kinds import TRIPLET
from nearer.data.study_design import StudyDesign
from nearer.engine.protocol import Engine
from nearer.methods.bayesian.mode import fit_observer
from nearer.methods.bayesian.model import Observer, observer_model
from nearer.model.geometry import pair_distances
from nearer.model.transforms import Transform
from nearer.solvers.parameters import Parameters
from nearer.solvers.subspace import Matrix
from nearer.theory.triplets import random_triplets

_LEAST_QUESTIONS, _MOST_QUESTIONS = 3000, 12_000
_NO_HELP = 0.001  # a share of the map's gain over guessing


class PredictedAnswers:
    """Random triplets, answered in turn by draws. Items come up as often as in the study."""

    def __init__(
        self, engine: Engine, design: StudyDesign, n_draws: int, random: np.random.Generator
    ) -> None:
        self._n_each = int(np.clip(engine.n_answers, _LEAST_QUESTIONS, _MOST_QUESTIONS)) // n_draws
        shares, shape = (
            engine.totals.exposure / engine.totals.exposure.sum(),
            (self._n_each * n_draws, 3),
        )
        asked = random.choice(engine.n_items, shape, p=shares).astype(np.int32)
        repeats = TRIPLET.repeats_an_item(asked)
        asked[repeats] = random_triplets(engine.n_items, int(repeats.sum()), random)
        if design.is_among_neighbours:  # further questions would be much like those asked
            asked = design.questions.rows[
                random.integers(len(design.questions), size=len(asked)), :3
            ]
        self._questions, self._n_items, self.n_draws = asked, engine.n_items, n_draws

    def begin(self) -> None:
        """Forget all answers so far."""
        self._chances: list[NDArray[np.float64]] = []
        self.observers: list[Observer] = []

    def ask(self, draw: Parameters, stretch: Parameters) -> None:
        """Let a draw answer its share of the questions. It ends a `stretch` with these means."""
        begin = len(self._chances) * self._n_each
        transform, link = observer_model(draw["observer"])
        near, far = self._costs(draw, transform, slice(begin, begin + self._n_each))
        self._chances.append((1 - link.lapse) * np.exp(-link(far - near)) + link.lapse / 2)
        self.observers.append(draw["observer"].copy())

    def _costs(self, draw: Parameters, transform: Transform, share: slice) -> NDArray[np.float64]:
        return transform(pair_distances(draw["points"], self._questions[share], TRIPLET.candidates))

    def answers(self) -> Answers:
        """Return each question in both orders, weighted by their probabilities."""
        chances = np.concatenate(self._chances).clip(1e-6, 1 - 1e-6)
        rows = np.concatenate([self._questions, self._questions[:, [0, 2, 1]]])
        counts = np.concatenate([chances, 1 - chances]).astype(np.float32)
        return Answers(np.arange(self._n_items), rows, counts, is_checked=True)


def calibrate(
    points: Matrix, engine: Engine, observers: list[Observer], least: int
) -> tuple[Matrix, Observer, tuple[float, ...]]:
    """Return the axes that help, at `least` this many, and their observer.

    Also return the log-loss of the first 1, 2, ... of `points`, the widest axis first. The `engine`
    has the predicted answers, and `observers` are those who gave them.
    """
    refit = partial(fit_observer, engine)
    observer, lowest = refit(points, np.mean(observers, axis=0), 1e-5)
    gain, losses, n_kept = max(engine.log_loss_at_chance - lowest, 0), list[float](), 0
    for width in range(1, points.shape[1] + 1):
        loss = engine.evaluate(points[:, :width], *observer_model(observer)).loss
        if loss > lowest + 0.03 * gain:  # only then does another observer make a difference
            loss = refit(points[:, :width], observer, 0.001 * gain)[1]
        losses.append(loss)
        if not n_kept and width >= least and loss <= lowest + _NO_HELP * gain:
            n_kept = width
        if n_kept and width == n_kept + 2:  # two more, to show that it levels off
            break
    kept = points[:, : n_kept or None]
    return kept, refit(kept, observer, 1e-5)[0], tuple(losses)
