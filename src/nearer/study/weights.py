"""How much each answer should count, as judged from a map that was drawn from the posterior.

A draw fits guesses less closely than the mean does. Answers that count for more than they hold
make the model take their noise for further dimensions.
"""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from nearer.answers import Answers
from nearer.model.fitted import Map
from nearer.model.geometry import principal_axes, squared_norms
from nearer.tags import Tags

_ATTENTION = np.array([0.0, 0.5, 1.0])
_PRIOR_PEOPLE = np.array([0.4, 0.1, 4.0])  # of each type, before any is seen
_ROUNDS = 20
_AMPLE_ANSWERS_EACH = 300
_AMPLE_TIED_ANSWERS, _LEAST_GROUPS = 30_000, 5
_AXES = 4


def participant_weights(
    answers: Answers, people: Tags, draw: Map, *, is_final: bool
) -> NDArray[np.float64]:
    """One for each of the labels, and last for none: the chance that they did more than guess.

    A map that fits someone's guesses makes them look half attentive. So until the weights are
    final, that type counts half.
    """
    sizes = np.bincount(people.codes + 1, minlength=len(people.labels) + 1)[1:]
    shares = np.append(_AMPLE_ANSWERS_EACH / sizes.clip(1), 0)[people.codes]
    is_judged = np.random.default_rng(0).random(len(answers)) < shares
    if not is_judged.any():
        return np.ones(len(sizes) + 1)
    judged = answers if is_judged.all() else answers[is_judged]
    chances = attention_types(judged, people[is_judged], draw.likelihoods(judged))
    weights = chances @ (_ATTENTION > 0 if is_final else _ATTENTION)
    return np.append(weights / max(weights[sizes > 0].max(), 1e-9), 1).clip(1e-3, 1)


def attention_types(
    answers: Answers, people: Tags, likelihoods: NDArray[np.float64]
) -> NDArray[np.float64]:
    """For each label the chances of three types, given a map's `likelihoods` of the answers.

    A participant follows the map never, half the time or always, and guesses otherwise. How common
    those types are is learned from the study. The middle one takes in people with another view.
    """
    ratios, repeats = likelihoods / answers.chance, 1 if answers.counts is None else answers.counts
    total = partial(np.bincount, people.codes + 1, minlength=len(people.labels) + 1)
    logs = (repeats * np.log(1 + share * (ratios - 1) + 1e-9) for share in _ATTENTION)
    evidence = np.column_stack([total(own)[1:] for own in logs])
    has_answers = total()[1:] > 0
    odds, types = np.exp(evidence - evidence.max(axis=1, keepdims=True)), _PRIOR_PEOPLE
    for _ in range(_ROUNDS):
        chances = odds * types / (odds @ types)[:, None]
        types = _PRIOR_PEOPLE + has_answers @ chances
    return chances


def design_effect(answers: Answers, tied: Tags, draw: Map) -> float:
    """How much more the map varies if rows with one tag err alike than if they were independent.

    The answers' pulls on each item are squared once row by row, and once summed by tag.
    """
    groups = tied.groups()
    n_groups, n_items = int(groups.max()) + 1, len(answers.items)
    n_sampled = max(_AMPLE_TIED_ANSWERS * n_groups // len(groups), _LEAST_GROUPS)
    is_judged = (np.random.default_rng(0).permutation(n_groups) < n_sampled)[groups]
    judged, groups = answers[is_judged], groups[is_judged]
    points, probabilities = principal_axes(draw.points)[:, :_AXES], draw.probabilities(judged)
    cells, pulls = [], []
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
        pulls.append(own.reshape(-1, points.shape[1]))
    cell, by_row = np.unique(np.concatenate(cells), return_inverse=True)[1], np.vstack(pulls)
    by_group = sum(np.square(np.bincount(cell, axis)).sum() for axis in by_row.T)
    return max(float(by_group / (np.square(by_row).sum() + 1e-12)), 1.0)
