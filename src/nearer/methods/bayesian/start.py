"""Where the default method's chain starts: a likely map, as wide as the answers call for."""

from bisect import bisect_left
from typing import NamedTuple

import numpy as np

from nearer.engine.protocol import Engine
from nearer.methods.bayesian.mode import fit_map_and_observer
from nearer.methods.bayesian.model import Observer, observer_model
from nearer.methods.starts import widened
from nearer.model.geometry import resized
from nearer.solvers.descent import Descent
from nearer.solvers.subspace import Matrix, fixed_probes

MOST_WIDTH = 128

_ROUGH, _FINE = 0.003, 0.0005  # nats per coordinate; an iteration that gains less is the last
_MOST_ITERATIONS = 40
_NATS_PER_ITEM = 2.5  # an axis gains up to this much by fitting noise
_LEAST_SHARE_OF_GAIN = 0.0005
_MAYBE_A_BEND = 0.3  # an axis with less of the first one's variance
_SPARE_AXES = 4
_THIN = 0.1  # a spare axis has this variance, over the root of the information on an item


class _Mode(NamedTuple):
    points: Matrix
    observer: Observer
    loss: float


def chain_start(
    engine: Engine, start: Matrix, observer: Observer, *, is_width_fixed: bool
) -> tuple[Matrix, Observer]:
    """Double the width while every axis is needed. Then thin out those that are not."""
    most_width = min(MOST_WIDTH, engine.n_items - 1)
    mode = _fitted(engine, start, observer, _ROUGH)
    if is_width_fixed:
        mode = _fitted(engine, mode.points, mode.observer, _FINE)
    else:
        while (
            (n_needed := _count_needed(engine, mode))
            == (width := mode.points.shape[1])
            < most_width
        ):
            mode = _fitted(
                engine, widened(mode.points, min(2 * width, most_width)), mode.observer, _ROUGH
            )
        if _is_mostly_signal(engine, mode):
            mode = _narrowed(engine, mode, max(n_needed, 1))
            n_spare = min(width - mode.points.shape[1], _SPARE_AXES + mode.points.shape[1])
            mode = mode._replace(points=np.pad(mode.points, ((0, 0), (0, n_spare))))
    # Noise, about as much as the answers leave open, fills any axis that is empty.
    transform, width = observer_model(mode.observer)[0], mode.points.shape[1]
    information = 1 + 6 * mode.loss * transform.slope(2.0) ** 2 * engine.n_answers / engine.n_items
    spread = np.sqrt(min(_THIN / np.sqrt(information), 0.1 / width))
    noise = fixed_probes(engine.n_items, width)[::-1] * spread * (mode.points.std(axis=0) < spread)
    return resized(mode.points + noise, 1.0), mode.observer


def _fitted(engine: Engine, start: Matrix, observer: Observer, tolerance: float) -> _Mode:
    descent = Descent(tolerance * start.size / engine.n_answers, _MOST_ITERATIONS)
    points, observer = fit_map_and_observer(engine, start, observer, descent)
    return _Mode(points, observer, engine.evaluate(points, *observer_model(observer))[0])


def _worth_of_an_axis(engine: Engine, mode: _Mode) -> float:
    return max(
        _NATS_PER_ITEM * engine.n_items / engine.n_answers,
        _LEAST_SHARE_OF_GAIN * (engine.log_loss_at_chance - mode.loss),
    )


def _is_mostly_signal(engine: Engine, mode: _Mode) -> bool:
    """If not, true axes hide among those that fit noise, and only the chain can part them."""
    gain = (engine.log_loss_at_chance - mode.loss) * engine.n_answers
    return _NATS_PER_ITEM * mode.points.size < gain


def _count_needed(engine: Engine, mode: _Mode) -> int:
    model, axes = observer_model(mode.observer), np.arange(mode.points.shape[1])
    bearable = mode.loss + _worth_of_an_axis(engine, mode)

    def is_idle(axis: int) -> bool:
        return engine.evaluate(mode.points * (axes != axis), *model)[0] < bearable

    return bisect_left(range(len(axes)), True, key=is_idle)


def _narrowed(engine: Engine, mode: _Mode, width: int) -> _Mode:
    """A bend in the map looks like an axis, until the others are refitted without it."""
    mode = _fitted(engine, mode.points[:, :width], mode.observer, _FINE)
    while (width := mode.points.shape[1]) > 1:
        variances = mode.points.var(axis=0)
        if variances[-1] > _MAYBE_A_BEND * variances[0]:
            break
        n_left = int(np.clip(_count_needed(engine, mode), 1, width - 1))
        rival = _fitted(engine, mode.points[:, :n_left], mode.observer, _FINE)
        if rival.loss > mode.loss + (width - n_left) * _worth_of_an_axis(engine, mode):
            break
        mode = rival
    return mode
