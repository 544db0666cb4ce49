"""How many dimensions the answers show: as many as each fit more than noise would.

The likeliest maps of several dimensions are compared. Each is fitted in full, because a bend in a
map looks like a further axis until the others are refitted without it.
"""

from bisect import bisect_left
from typing import Any

import numpy as np

from nearer.data.study_design import StudyDesign
from nearer.engine.protocol import Engine
from nearer.methods.base import Start
from nearer.methods.bayesian.design_prior import graph_map
from nearer.methods.bayesian.mode import Mode, find_mode
from nearer.methods.bayesian.model import FIRST_OBSERVER, Observer, observer_model, observer_of
from nearer.methods.starts import widened
from nearer.solvers.start import off_the_saddle, spectral_starts
from nearer.solvers.subspace import Matrix

_FIRST_WIDTH, _FIRST_LOCAL_WIDTH, _MOST_WIDTH = 8, 4, 128
# A fit stops at this gain in nats per coordinate, or after this many iterations. Where pieces of
# the map hang together loosely, it takes longer to pull them straight.
_LIMITS, _COSTLY_LIMITS, _LOCAL_LIMITS = (0.002, 40), (0.008, 40), (0.0005, 150)
# By fitting noise an axis gains up to about a nat for each item that is free to move along it.
_NATS_PER_ITEM, _NATS_BY_LUCK = 1.2, 3.0
_CROWDING = 2.0
_SHARE_OF_GAIN = 0.005  # an axis that adds less to the map's gain over guessing does not count
_BEYOND_DOUBT = 8  # times its price, which no axis of noise is worth
_NEAR_MISS = 2  # prices of an axis, by which a map may trail the best and still lead to a better
_DROP = 2.5  # in variance, from one axis to the next
_KEEN_OBSERVER = np.array([2.0, 0.5, -3.5, -3.2])
_SHARP = 1.5  # the log of an observer's slope
_RESTARTS, _FEW_ANSWERS = 3, 100_000


class Search:
    """The best map found so far in each dimension that has been tried."""

    def __init__(self, engine: Engine, design: StudyDesign, random: np.random.Generator) -> None:
        self.engine, self.random = engine, random
        # Neighbours differ so little that the usual first observer could not tell them apart.
        self._first = _KEEN_OBSERVER if design.is_among_neighbours else FIRST_OBSERVER
        self._is_costly = engine.n_answers >= _FEW_ANSWERS and not design.is_local
        usual = _COSTLY_LIMITS if self._is_costly else _LIMITS
        self._limits = _LOCAL_LIMITS if design.is_local else usual
        self.modes: dict[int, Mode] = {}

    def attempt(
        self, start: Matrix, observer: Observer | None = None, to_beat: float = np.inf
    ) -> Mode:
        """Fit from this start, and return the outcome."""
        observer = self._first if observer is None else observer
        mode = find_mode(self.engine, start, observer, *self._limits, to_beat)
        if mode.width not in self.modes or mode.loss < self.modes[mode.width].loss:
            self.modes[mode.width] = mode
        return mode

    def flattened(self, mode: Mode, width: int) -> Mode:
        """Return the map refitted from its first axes, unless it is already that narrow."""
        return mode if mode.width <= width else self.attempt(mode.points[:, :width], mode.observer)

    def _rival(self, mode: Mode, width: int) -> Mode:
        """Do as `flattened`, but in a large study give up on a width that is far too narrow."""
        bearable = self.cost(self.best) + _NEAR_MISS * self._price(width) - self._prices(width)
        to_beat = bearable if self._is_costly else np.inf
        return self.attempt(mode.points[:, :width], mode.observer, to_beat)

    def scattered(self, width: int) -> Mode:
        """Fit from random points. They first settle with spare axes, to pass around one another."""
        shape = self.engine.n_items, min(width + 2, self.engine.n_items - 1)
        return self.flattened(self.attempt(self.random.standard_normal(shape)), width)

    @property
    def best(self) -> Mode:
        """The map whose loss is lowest once each axis has been paid for."""
        return min(self.modes.values(), key=self.cost)

    @property
    def widest(self) -> Mode:
        return self.modes[max(self.modes)]

    def cost(self, mode: Mode) -> float:
        """Return a map's loss plus the price of its axes."""
        return mode.loss + self._prices(mode.width)

    def _prices(self, width: int) -> float:
        return float(self._price(np.arange(width)).sum())

    def _price(self, n_before: Any) -> Any:
        gain = self.engine.totals.log_outcomes - min(mode.loss for mode in self.modes.values())
        n_items, n_bits = self.engine.n_items, self.engine.totals.log_outcomes / np.log(2)
        # As in the corrected AIC, noise gives more as the coordinates near the answers in number.
        crowding = 1 + _CROWDING * n_before * n_items / n_bits
        by_noise = _NATS_PER_ITEM * (n_items - n_before) * crowding + _NATS_BY_LUCK
        return np.maximum(by_noise, _SHARE_OF_GAIN * gain)

    def _n_needed(self, mode: Mode, margin: float = 1) -> int:
        """Return how many of a map's axes it would miss if the others stayed as they are.

        Each must be worth `margin` times its price.
        """
        model, axes = observer_model(mode.observer), np.arange(mode.width)

        def loss_without(axis: int) -> float:
            return self.engine.evaluate(mode.points * (axes != axis), *model).loss

        bearable = loss_without(-1) + margin * self._price(mode.width) / self.engine.n_answers
        return bisect_left(range(mode.width), True, key=lambda axis: loss_without(axis) < bearable)

    def try_other_widths(self) -> None:
        """Narrow the widest map until that clearly hurts. While it stays the best, double it."""
        most, mode = min(_MOST_WIDTH, self.engine.n_items - 1), self.widest
        while True:
            if mode.width >= most or self._n_needed(mode, _BEYOND_DOUBT) < mode.width:
                self._narrow(mode)
            if mode.width >= most or self.best.width < mode.width:
                break
            start = widened(mode.points, min(2 * mode.width, most), self.random)
            mode = self.attempt(start, mode.observer)
        # Under a sharp observer, items that flattening has put in the wrong order cannot get back.
        while (mode := self.best).width > 1 and mode.observer[0] > _SHARP:
            self.attempt(mode.points[:, :-1])
            if self.best.width >= mode.width:
                break

    def _narrow(self, mode: Mode) -> None:
        """Fit ever narrower maps from this one."""
        known = dict(self.modes)
        # Axes of noise are about equally thin, so the last sharp drop is the first place to look.
        variances = mode.points.var(axis=0)
        for drop in 1 + np.flatnonzero(variances[:-1] > _DROP * variances[1:])[-1:]:
            if drop + 1 < mode.width:
                rival = self._rival(above := self._rival(mode, drop + 1), drop)
                mode = rival if self.cost(rival) < self.cost(above) < self.cost(mode) else mode
        # A wide map fits noise better than a narrow one, so one poor step is not yet the end.
        while mode.width > 1 and (
            mode.width >= self.best.width
            or self.cost(mode) < self.cost(self.best) + _NEAR_MISS * self._price(mode.width)
        ):
            most = mode.width - max(mode.width // 8, 1)
            if self._is_costly and self.best.width < mode.width:  # halfway to a better one
                most = min(most, (self.best.width + mode.width) // 2)
            rival = self._rival(mode, int(np.clip(self._n_needed(mode), 1, most)))
            if self.cost(rival) > self.cost(mode) and rival.width < mode.width - 1:
                rival = self._rival(mode, mode.width - 1)
            if (mode := self.modes[rival.width]) is known.get(rival.width):
                return  # the way on from there has been tried


def search_maps(
    plain: Engine,
    engine: Engine,
    design: StudyDesign,
    start: Start,
    dimension: int | None,
    random: np.random.Generator,
) -> Search:
    """Look for the best map in the given `dimension`, or in any.

    `engine` is the `plain` one with the design's prior.
    """
    search, most = Search(engine, design, random), engine.n_items - 1
    width = min(dimension or (_FIRST_LOCAL_WIDTH if design.is_local else _FIRST_WIDTH), most)
    if start.dimension and not dimension:
        search.attempt(spectral_starts(plain, start.dimension, int(random.integers(2**32)))[-1])
        search.flattened(search.widest, start.dimension)
        return search
    if start.maps is not None:
        starts = [widened(off_the_saddle(each, 1.0), width, random) for each in start.maps]
    elif design.is_among_neighbours:
        paths = graph_map(design.questions, min(width + 2, most), random)
        starts = [paths[:, :width], paths]
    else:
        starts = spectral_starts(plain, width, int(random.integers(2**32)))
    observer = observer_of(start.earlier) if start.earlier else None
    for each in starts if dimension or start.maps is not None else starts[:1]:
        search.flattened(search.attempt(each, observer), dimension or each.shape[1])
    if not dimension:
        search.try_other_widths()
    if start.maps is not None:
        return search
    # Flattening can fold a map, above all in few dimensions or where it is loosely held.
    if design.is_among_neighbours:
        unrolled = graph_map(design.questions, search.best.width, random, search.best.points)
        for narrow in [dimension] if dimension else range(1, search.best.width + 1):
            search.attempt(unrolled[:, :narrow])
    elif dimension and width < _FIRST_WIDTH and plain.n_answers < _FEW_ANSWERS:
        for _ in range(_RESTARTS):
            search.scattered(dimension)
    return search
