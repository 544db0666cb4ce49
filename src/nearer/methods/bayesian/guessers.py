"""Who guesses, as judged from a map. A drawn one serves best: it fits guesses less than a mean."""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from nearer.data.answers import Answers
from nearer.data.categorical import Categorical
from nearer.data.questions import lots, question_keys
from nearer.model.choice_model import Map

GUESSERS_WEIGHT = 0.1  # someone whose weight is below this counts as only guessing
_ATTENTION = np.array([0.0, 0.5, 1.0])
_PRIOR_PEOPLE = np.array([0.4, 0.1, 4.0])  # of each type, before any is seen
_ROUNDS = 20
_AMPLE_ANSWERS_EACH = 300


def types_under(draw: Map, answers: Answers, people: Categorical, seed: int) -> NDArray[np.float64]:
    """Return `attention_types` under this map, from a sample of each participant's answers."""
    sizes = people.sizes
    shares = np.append(_AMPLE_ANSWERS_EACH / sizes.clip(1), 0).astype(np.float32)[people.codes]
    is_judged = shares >= 1
    if sizes.max() > _AMPLE_ANSWERS_EACH:
        is_judged = lots(question_keys(answers), np.random.default_rng(seed)) < shares
    if not is_judged.any():
        return np.tile(np.eye(len(_ATTENTION))[-1], (len(sizes), 1))
    judged = answers if is_judged.all() else answers[is_judged]
    return attention_types(judged, Categorical.of(judged.participant), draw.likelihoods(judged))


def participant_weights(
    types: NDArray[np.float64], people: Categorical, *, is_final: bool
) -> NDArray[np.float64]:
    """Return the chance that each participant did more than guess, and last a 1 for unnamed rows.

    A map that fits someone's guesses makes them look half attentive. So until the weights are
    final, that type counts half.
    """
    weights = types @ (_ATTENTION > 0 if is_final else _ATTENTION)
    return np.append(weights / max(weights[people.sizes > 0].max(), 1e-9), 1).clip(1e-3, 1)


def attention_types(
    answers: Answers, people: Categorical, likelihoods: NDArray[np.float64]
) -> NDArray[np.float64]:
    """For each label the chances of three types, given a map's `likelihoods` of the answers.

    A participant follows the map never, half the time or always, and guesses otherwise. How common
    those types are is learned from the study. The middle one takes in people with another view.
    """
    ratios, repeats = likelihoods / answers.chance, 1 if answers.counts is None else answers.counts
    total = partial(np.bincount, people.codes + 1, minlength=len(people.labels) + 1)
    logs = (repeats * np.log(1 + share * (ratios - 1) + 1e-9) for share in _ATTENTION[1:])
    evidence = np.column_stack([np.zeros(len(people.labels)), *(total(own)[1:] for own in logs)])
    has_answers = people.sizes > 0
    odds, types = np.exp(evidence - evidence.max(axis=1, keepdims=True)), _PRIOR_PEOPLE
    for _ in range(_ROUNDS):
        chances = odds * types / (odds @ types)[:, None]
        types = _PRIOR_PEOPLE + has_answers @ chances
    return chances
