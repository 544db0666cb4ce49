"""A Markov chain over maps and observers, under the default model's prior."""

import math

import numpy as np

from nearer import progress
from nearer.labels import Labels
from nearer.model import prior
from nearer.model.engine import Engine
from nearer.model.fitted import Map
from nearer.model.geometry import centred
from nearer.model.kernels.langevin import advance
from nearer.model.prior import Observer
from nearer.solvers.subspace import Matrix, fixed_probes

_WALL = 8.0  # nats in one step, beyond the half per coordinate that leaving a minimum costs


class Chain:
    """Its noise is a fixed sequence, which it enters at `seed`."""

    def __init__(self, engine: Engine, points: Matrix, observer: Observer, seed: int = 0) -> None:
        self.engine, self.n_steps, self._seed = engine, 0, seed
        n_items, width = points.shape
        self._state = np.zeros((3, n_items, width), np.float32)
        # At a minimum all the energy is still to come, so the momenta get the potential's too.
        self._state[0], self._state[1] = points, math.sqrt(2) * fixed_probes(n_items, width)
        transform, link = prior.observer_model(observer)
        loss = engine.evaluate(points, transform, link)[0]
        # An answer's information is about a third of its loss, and a typical D is 2.
        self._stiffness = (1 + 2 * loss * transform.slope(2.0) ** 2 * engine.exposure).astype(
            np.float32
        )
        curvature = 4 + np.array([0.5, 0.5, 0.02, 0.3 * link.lapse]) * loss * engine.n_answers
        self._observer = np.array(
            [observer, 0 * observer, curvature, prior.OBSERVER_MEANS, prior.OBSERVER_SPREADS]
        )
        self._prior = np.array([prior.AXIS_CONCENTRATION, prior.SHELL])
        self._scratch = np.zeros((3, width), np.float32)
        self._before, self._limit = (self._state[:2].copy(), self._observer[:2].copy()), math.inf

    def switch_to(self, engine: Engine) -> None:
        """Go on with other answers, or other weights, for the same items."""
        self.engine, self._limit = engine, math.inf

    @property
    def points(self) -> Matrix:
        return self._state[0]

    @property
    def observer(self) -> Observer:
        return self._observer[0]

    def as_map(self, items: Labels) -> Map:
        return Map(items, self.points.astype(np.float64), *prior.observer_model(self.observer))

    def run(self, n_steps: int) -> Matrix:
        """Take some steps, and return the mean of the points along them."""
        engine, state, observer = self.engine, self._state, self.observer
        state[2], points, limit = 0, state[0], self._limit
        leeway = (_WALL + points.size / 2) / engine.n_answers
        moving, before = (state[:2], self._observer[:2]), self._before
        for step in range(self.n_steps, self.n_steps + n_steps):
            loss, gradient, slopes = prior.evaluate(engine, points, observer)
            if not loss <= limit:
                # Answers without noise are walls. A step through one bounces back, and the
                # next are shorter.
                for now, then in zip(moving, before, strict=True):
                    now[0], now[1] = then[0], -then[1]
                self._stiffness *= 2
                self._observer[2] *= 2
                loss, gradient, slopes = prior.evaluate(engine, points, observer)
            limit = loss + leeway
            before[0][:], before[1][:] = moving
            advance(
                state,
                self._stiffness,
                self._observer,
                gradient,
                slopes,
                engine.n_answers,
                self._prior,
                self._seed + step,
                self._scratch,
            )
            progress.report(loss)
        self.n_steps, self._limit = self.n_steps + n_steps, limit
        return centred(state[2] / max(n_steps, 1))
