"""Setting questions aside, to judge a fit on questions that it has not seen."""

import math
import re
from dataclasses import replace
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nearer.data.answers import Answers
from nearer.data.questions import (
    MOST_ROWS_TO_SORT,
    Keys,
    in_canonical_order,
    lots,
    question_keys,
    scrambled,
)

Mask = NDArray[np.bool_]

# As nearer, Salmon and NEXT name them.
_ADAPTIVE_SAMPLERS = re.compile(
    r"(?<![a-z])(adaptive|[as]rr|t?ste|ckl|gnmds|soe|crowdkernel|uncertainty(sampling)?)(?![a-z])"
)
_FOLDS, _LEAST_PEOPLE = 5, 4
_ENOUGH_QUESTIONS, _MOST_QUESTIONS = 5000, 50_000  # for standard errors of 0.7 and 0.2 points


class Split(NamedTuple):
    """The rows to fit, and those to score on."""

    training: Mask
    scored: NDArray[np.intp]
    questions: NDArray[np.intp]  # a number for each scored row, equal where rows belong together


def question_folds(answers: Answers, random: np.random.Generator) -> list[Split]:
    """Return splits that each hold out another fifth of the questions, until enough are scored.

    A fit sees no row that offers the same pairs as a scored one, or shares its `question`.
    """
    keys, is_scored = question_keys(answers), testable(answers)
    ties = keys if answers.question is None else _tied_keys(answers, keys)
    lot = lots(ties, random)
    if answers.question is not None:  # a question that recurs under several labels is scored once
        rows = np.flatnonzero(is_scored)
        rows = rows[np.argsort(scrambled(ties[rows]))]
        _, firsts, numbers = np.unique(keys[rows], return_index=True, return_inverse=True)
        is_scored[rows] = ties[rows] == ties[rows[firsts]][numbers]
    lowest = np.unique(lot[is_scored & (lot < (reach := min(MOST_ROWS_TO_SORT / len(lot), 1)))])
    if reach < 1:  # too many to rank
        ends = np.arange(_FOLDS + 1) * min(
            1 / _FOLDS, _MOST_QUESTIONS * reach / max(len(lowest), 1)
        )
    else:
        ranks = np.arange(_FOLDS + 1) * min(len(lowest), _FOLDS * _MOST_QUESTIONS) // _FOLDS
        ends = np.append(lowest, 1)[ranks]
    splits, n_questions = [], 0
    for low, high in pairwise(ends):
        is_near = (low <= lot) & (lot < high)
        if len(scored := np.flatnonzero(is_near & is_scored)) and n_questions < _ENOUGH_QUESTIONS:
            distinct, questions = np.unique(ties[scored], return_inverse=True)
            is_near[is_near] = np.isin(ties[is_near], distinct)
            if answers.question is not None:
                is_near |= np.isin(keys, keys[scored])
            splits.append(Split(~is_near, scored, questions))
            n_questions += len(distinct)
    return splits


def folds_holding_out(
    answers: Answers, scored: NDArray[np.intp], random: np.random.Generator
) -> tuple[list[Mask], NDArray[np.intp]]:
    """Return masks of rows to fit, and for each `scored` row the one that lacks its question.

    Each leaves out at most about a fifth of the questions.
    """
    keys = question_keys(answers)
    ties = keys if answers.question is None else _tied_keys(answers, keys)
    n_folds = math.ceil(_FOLDS * len(np.unique(ties[scored])) / len(np.unique(ties)))
    folds = (lots(ties[scored], random) * n_folds).astype(np.intp)
    parts = (scored[folds == fold] for fold in range(n_folds))
    return [~np.isin(ties, ties[own]) & ~np.isin(keys, keys[own]) for own in parts], folds


def _tied_keys(answers: Answers, keys: Keys) -> Keys:
    """Return a key for each row's `question` label, or for a row without one its own key."""
    assert answers.question is not None
    return np.where(answers.question.codes < 0, keys, scrambled(answers.question.codes))


def random_questions(answers: Answers, share: float, random: np.random.Generator) -> Mask:
    """Return a mask that takes each question, with all its rows, with this probability."""
    return question_lots(answers, random) < share


def halves_of_people(answers: Answers, random: np.random.Generator) -> Mask | None:
    """Return a mask of the rows of random people who together gave about half of the answers.

    None means that the people are too few, or too unequal. Rows without one are split by question.
    """
    people = answers.people
    if not people or len(people.in_use()) < _LEAST_PEOPLE or 2 * people.sizes.max() >= len(answers):
        return None
    sizes = people.sizes[order := random.permutation(len(people.sizes))]
    half = (np.cumsum(sizes) - sizes / 2 < sizes.sum() / 2)[np.argsort(order)][people.codes]
    if (is_unnamed := people.codes < 0).any():
        half[is_unnamed] = random_questions(answers, 0.5, random)[is_unnamed]
    return half


def question_lots(answers: Answers, random: np.random.Generator) -> NDArray[np.float64]:
    """Return a random number from 0 to 1 for each row, equal for the rows of one question."""
    keys = question_keys(answers)
    return lots(keys if answers.question is None else _tied_keys(answers, keys), random)


def split_for_selection(
    answers: Answers, random: np.random.Generator
) -> tuple[Answers, Answers] | None:
    """Return training and test answers for choosing a setting, or None if there are too few.

    The setting is for further answers, which may repeat a question. So repeats may be parted.
    """
    answers = in_canonical_order(answers)
    if answers.counts is not None:
        held = random.binomial(answers.counts.astype(np.int64), 1 / _FOLDS).astype(np.float32)
        shares = (answers.counts - held, held)
        if not all(share.any() for share in shares):
            return None
        training, testing = (
            replace(answers[share > 0], counts=share[share > 0]) for share in shares
        )
        return training, testing
    rows = np.arange(len(answers))
    for groups in (rows if answers.question is None else answers.question.groups(), rows):
        distinct = np.flatnonzero(np.bincount(groups))
        count = min(len(distinct) // _FOLDS, _MOST_QUESTIONS)
        if (is_held := np.isin(groups, random.choice(distinct, count, replace=False))).any():
            return answers[~is_held], answers[is_held]
    return None


def why_too_few(answers: Answers) -> str:
    """Return why there are too few questions to score, as a clause."""
    is_testable, keys = testable(answers), question_keys(answers)
    n_different = len(np.unique(keys[is_testable]))
    if answers.question is not None:
        n_groups = len(np.unique(_tied_keys(answers, keys)[is_testable]))
        if n_groups < n_different:
            return (
                f"the `question` column ties the answers into too few groups ({n_groups:,}). "
                "It should name each question, not the prompt or the block"
            )
    if not is_testable.all():
        return f"the `sampler` column marks too few answers as random ({n_different:,})"
    return f"too few different questions were asked ({n_different:,})"


def testable(answers: Answers) -> Mask:
    """Return a mask of the rows that `sampler` marks as random, or else of all.

    Chosen questions are harder than those that a figure should speak of.
    """
    if how_chosen(answers) == "random":
        return np.asarray(answers.sampler == "random")
    return np.ones(len(answers), bool)


def chosen_rows(answers: Answers) -> Mask:
    """Return a mask of the rows whose `sampler` is one that is known to choose hard questions."""
    if answers.sampler is None:
        return np.zeros(len(answers), bool)
    is_adaptive = [bool(_ADAPTIVE_SAMPLERS.search(str(own))) for own in answers.sampler.labels]
    return np.array([*is_adaptive, False])[answers.sampler.codes]


def how_chosen(answers: Answers) -> Literal["unmarked", "random", "adaptive"]:
    """Return what `sampler` says: nothing, that some questions were random, or that none was."""
    if answers.sampler is None:
        return "unmarked"
    return "random" if (answers.sampler == "random").any() else "adaptive"
