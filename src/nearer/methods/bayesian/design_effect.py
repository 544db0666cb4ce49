"""How far answers that belong together err alike.

Answers that count for more than they hold make a model take their noise for further dimensions.
"""

import numpy as np

from nearer.data.answers import Answers
from nearer.data.categorical import Categorical
from nearer.model.choice_model import Map
from nearer.model.geometry import principal_axes, squared_norms

_AMPLE_ANSWERS, _MOST_ANSWERS, _LEAST_GROUPS = 10_000, 500_000, 5
_AXES = 4


def design_effect(answers: Answers, tied: Categorical, draw: Map, seed: int) -> float:
    """Return how much more the map varies if `tied` rows err alike than if they were independent.

    The answers' pulls on each item are squared once row by row, and once summed over tied rows.
    """
    groups, random, n_items = tied.groups(), np.random.default_rng(seed), len(answers.items)
    in_use = random.permutation(np.flatnonzero(np.bincount(groups)))
    is_judged = np.isin(
        groups, in_use[: max(_AMPLE_ANSWERS * len(in_use) // len(groups), _LEAST_GROUPS)]
    )
    judged, groups = answers[is_judged].in_memory(), groups[is_judged]
    is_watched = np.ones(n_items, bool)
    if len(judged) > _MOST_ANSWERS:  # in a few huge groups. Some items' answers tell as much
        asked = random.permutation(np.flatnonzero(judged.uses()))
        is_watched[asked[1 + len(asked) * _MOST_ANSWERS // judged.rows.size :]] = False
        kept = is_watched[judged.rows].any(axis=1)
        judged, groups = judged[kept], groups[kept]
    points, probabilities = principal_axes(draw.points)[:, :_AXES], draw.probabilities(judged)
    cells, pulls, repeats = [], [], []
    counts = np.ones(len(judged)) if judged.counts is None else judged.counts
    for kind, where, rows in judged.by_kind():
        surprises = -probabilities[where, : kind.n_options]
        surprises[:, kind.winners] += 1 / surprises[:, kind.winners].shape[1]
        own = np.zeros((*rows.shape, points.shape[1]))
        for surprise, (one, other) in zip(surprises.T, kind.option_pairs, strict=True):
            # Directions alone, or a few close pairs would outweigh the rest.
            gap = points[rows[:, one]] - points[rows[:, other]]
            gap *= (surprise / np.sqrt(squared_norms(gap) + 1e-12))[:, None]
            own[:, one] += gap
            own[:, other] -= gap
        cells.append((groups[where, None] * n_items + rows).ravel())
        repeats.append(counts[where].repeat(kind.width))
        pulls.append((own * is_watched[rows, None]).reshape(-1, points.shape[1]))
    cell, by_row = np.unique(np.concatenate(cells), return_inverse=True)[1], np.vstack(pulls)
    times = np.concatenate(repeats, dtype=np.float64)
    by_group = sum(np.square(np.bincount(cell, times * axis)).sum() for axis in by_row.T)
    return max(float(by_group / (np.dot(times, squared_norms(by_row)) + 1e-12)), 1.0)
