"""Questions that were asked more than once, and what they say about the best possible accuracy."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from nearer.analysis.cross_validation import Fold
from nearer.data.answers import Answers
from nearer.data.kinds import Kind
from nearer.data.questions import Keys, are_repeated, pick_keys, question_keys
from nearer.data.splits import Mask, chosen_rows

_LEAST_REPEATED = 20
_AMPLE_ANSWERS = 1_000_000


class Ceiling(NamedTuple):
    """The accuracy of always knowing the commonest answer, which no map for everyone beats."""

    estimate: float
    at_least: float  # how often two answers to one question agree
    at_most: float
    n_questions: int
    score: float | None  # of maps that had not seen them, on the answers to just those questions


def _sampled_keys(kind: Kind, share: float, answers: Answers) -> Keys:
    """Return the keys of a sample of the questions of this kind, each with all its repeats.

    The rows are the questions' keys, the picks' keys, and the counts.
    """
    is_taken = question_keys(answers) < share * 2.0**64
    if answers.kind_of is not None:
        is_taken &= np.array([own == kind for own in answers.kinds])[answers.kind_of]
    if not is_taken.any() or kind not in answers.kinds:
        return np.empty((3, 0), np.uint64)
    taken = answers if is_taken.all() else answers[is_taken]
    counts = np.ones(len(taken)) if taken.counts is None else taken.counts.round().clip(1)
    return np.array([question_keys(taken), pick_keys(taken), counts.astype(np.uint64)])


def noise_ceiling(answers: Answers, folds: Sequence[Fold]) -> Ceiling | None:
    """Return the ceiling for the commonest kind of question, or None with too few repeats.

    If enough of the repeated questions were held out, it speaks of those, beside the maps' score.
    Chosen questions are left out, since they were chosen for being hard.
    """
    kind, is_chosen = answers.commonest_kind, chosen_rows(answers)
    if kind.is_unordered or is_chosen.all():
        return None
    answers = answers[~is_chosen] if is_chosen.any() else answers
    samples = answers.map_parts(partial(_sampled_keys, kind, _AMPLE_ANSWERS / len(answers)))
    keys = np.hstack(samples)
    questions, picks, counts = keys[:, are_repeated(keys[0]) | (keys[2] > 1)]
    if not len(questions):
        return None
    _, first, reply = np.unique(questions + picks * picks, return_index=True, return_inverse=True)
    distinct, question = np.unique(questions[first], return_inverse=True)
    votes = np.bincount(reply, counts.astype(float))
    sizes, most_votes = np.bincount(question, votes), np.zeros(question.max() + 1)
    np.maximum.at(most_votes, question, votes)
    if (is_repeated := sizes >= 2).sum() < _LEAST_REPEATED:
        return None
    score, is_scored = _score_on(distinct[is_repeated], folds)
    if is_scored.sum() >= _LEAST_REPEATED:
        is_repeated[is_repeated] = is_scored
    else:
        score = None
    sizes, agreeing = sizes[is_repeated], np.bincount(question, votes * (votes - 1))[is_repeated]
    k, agreement = kind.n_options, float((agreeing / (sizes - 1)).sum() / sizes.sum())
    # The most that the agreement allows is reached if every question is equally hard.
    beyond_chance = max(k * agreement - 1, 1e-6)
    at_most = min(
        (1 + np.sqrt(beyond_chance * (k - 1))) / k, most_votes[is_repeated].sum() / sizes.sum()
    )
    # Between the bounds, take the options' probabilities to vary as a Dirichlet distribution.
    concentration = max((1 - agreement) / beyond_chance, 1e-3)
    shares = np.random.default_rng(0).dirichlet(np.full(k, concentration), 20_000)
    at_least = min(max(agreement, 1 / k), at_most)
    estimate = float(shares.max(axis=1).mean())
    # What one map for everyone has scored on these questions is within reach.
    if score is not None and not folds[0].map.people:
        estimate, at_most = max(estimate, score), max(at_most, score)
    estimate = np.clip(estimate, at_least, at_most)
    return Ceiling(float(estimate), float(at_least), float(at_most), len(sizes), score)


def _score_on(questions: Keys, folds: Sequence[Fold]) -> tuple[float | None, Mask]:
    """Return the share of held-out answers to these questions that the folds' maps predict, and
    a mask of the questions that have any.
    """
    right, total, is_scored = 0.0, 0.0, np.zeros(len(questions), bool)
    for fold in folds:
        keys, counts = question_keys(fold.scored), fold.scored.counts
        weights = np.isin(keys, questions) * (1.0 if counts is None else counts.astype(float))
        right, total = right + float(weights @ fold.map.credit(fold.scored)), total + weights.sum()
        is_scored |= np.isin(questions, keys)
    return float(right / total) if total else None, is_scored
