"""Plausible maps, aligned to a fitted one so that they can be compared with it."""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from nearer.data.answers import Answers
from nearer.methods.bayesian.draws import chain_seed, plausible_maps
from nearer.model.choice_model import Map
from nearer.model.geometry import aligned
from nearer.runtime.memory import refuse_beyond_memory
from nearer.runtime.threads import serial_blas, thread_count

_DRAWS_PER_CHAIN = 50
_WIDENING = 1.05  # no truth follows the prior exactly. Without it, 95% intervals cover 94%


def aligned_draws(
    fitted: Map, answers: Answers, n_draws: int, random: np.random.Generator, n_jobs: int | None
) -> NDArray[np.float32]:
    """(draws, items, dimensions), each turned and scaled to match the fitted map."""
    refuse_beyond_memory(8 * n_draws * fitted.points.size, f"Drawing {n_draws:,} maps")
    counts = list(map(len, np.array_split(range(n_draws), max(n_draws // _DRAWS_PER_CHAIN, 1))))
    seeds = [chain_seed(random) for _ in counts]
    chains = answers.run_jobs(partial(_aligned_chain, fitted), n_jobs, counts, seeds)
    draws = np.concatenate(chains) if len(chains) > 1 else np.require(chains[0], requirements="W")
    is_placed = ~np.isnan(fitted.points[:, 0])
    mean, target = draws.mean(axis=0)[is_placed], fitted.points[is_placed]
    with serial_blas():
        for each in draws:
            each[is_placed] = aligned(mean + _WIDENING * (each[is_placed] - mean), target)
    return draws


def _aligned_chain(
    fitted: Map, answers: Answers, n_jobs: int | None, count: int, seed: int
) -> NDArray[np.float32]:
    is_placed = ~np.isnan(fitted.points[:, 0])
    draws = np.full((count, *fitted.points.shape), np.nan, np.float32)
    with serial_blas():
        for draw, plausible in zip(
            draws, plausible_maps(fitted, answers, seed, thread_count(n_jobs)), strict=False
        ):
            draw[is_placed] = aligned(plausible.points[is_placed], fitted.points[is_placed])
    return draws
