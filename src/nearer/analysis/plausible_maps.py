"""Plausible maps, aligned to a fitted one so that they can be compared with it."""

from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from nearer.data.answers import Answers
from nearer.methods.bayesian.draws import plausible_maps
from nearer.model.fit import Fit
from nearer.model.geometry import aligned
from nearer.runtime.memory import refuse_beyond_memory
from nearer.runtime.threads import serial_blas, thread_count

_DRAWS_PER_CHAIN = 50
_MOST_FURTHER_AXES = 4


def aligned_draws(
    fit: Fit, answers: Answers, n_draws: int, random: np.random.Generator, n_jobs: int | None
) -> NDArray[np.float32]:
    """Return (draws, items, columns), each turned and scaled to match the fitted map.

    Half have the fit's dimension. Where further columns of the map help to predict, that dimension
    is in doubt, and the other half have some more axes.
    """
    n_columns = np.count_nonzero(np.nan_to_num(fit.map.points).any(axis=0))
    widths = sorted(
        {fit.dimension, int(np.clip(n_columns, fit.dimension, fit.dimension + _MOST_FURTHER_AXES))}
    )
    refuse_beyond_memory(8 * n_draws * len(fit.map.items) * widths[-1], f"Drawing {n_draws:,} maps")
    n_chains = min(max(n_draws // _DRAWS_PER_CHAIN, len(widths)), n_draws)
    counts = list(map(len, np.array_split(range(n_draws), n_chains)))
    narrowed = replace(fit.map, points=fit.map.points[:, : widths[-1]])
    work = partial(_aligned_chain, replace(fit, map=narrowed))
    seeds = random.integers(2**62, size=n_chains).tolist()
    return np.concatenate(
        answers.run_jobs(work, n_jobs, (widths * n_chains)[:n_chains], counts, seeds)
    )


def _aligned_chain(
    fit: Fit, answers: Answers, n_jobs: int | None, width: int, count: int, seed: int
) -> NDArray[np.float32]:
    points, random = fit.map.points, np.random.default_rng(seed)
    is_placed, start = ~np.isnan(points[:, 0]), replace(fit.map, points=points[:, :width])
    target = points[is_placed] * (np.arange(points.shape[1]) < fit.dimension)
    is_judged = ~fit.is_predicted[is_placed]
    draws = np.full((count, *points.shape), np.nan, np.float32)
    maps = plausible_maps(start, answers, count, random, thread_count(n_jobs), fit.features)
    with serial_blas():
        for draw, plausible in zip(draws, maps, strict=True):
            draw[is_placed] = aligned(plausible.points[is_placed], target, is_judged)
    return draws
