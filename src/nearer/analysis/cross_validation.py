"""Judging answers by maps that were fitted without their question, or without their participant."""

from collections.abc import Sequence
from copy import deepcopy
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from nearer.data.answers import Answers
from nearer.data.questions import are_repeated, question_keys
from nearer.data.splits import Mask, chosen_rows, halves_of_people, question_folds
from nearer.data.study_size import MANY_ANSWERS
from nearer.methods.base import Method
from nearer.methods.fitting import fit_subsets
from nearer.model.choice_model import Map

_FOLDS = 5
_NEARLY_ALL = 0.97
_MOST_CONDITIONS = 20


class Fold(NamedTuple):
    """A map of the `training` rows, and answers to questions that it has not seen."""

    training: Mask
    map: Map
    scored: Answers
    questions: NDArray[np.intp]  # a number for each scored row, equal where rows belong together

    def credit(self, fitted: Map | None = None) -> NDArray[np.float64]:
        """Return for each question the share of its answers that this or another map predicts."""
        return mean_by(self.questions, (fitted or self.map).credit(self.scored), self.scored.counts)


class Verdicts(NamedTuple):
    """For each row, what a map without its participant makes of it."""

    credit: NDArray[np.float64]  # this and the next are a guess's where the map lacks an item
    likelihoods: NDArray[np.float64]
    ease: NDArray[np.float64] | None  # the credit that the map expects, if questions were chosen
    is_judged: Mask
    is_new: Mask  # whether that map saw nobody's answer to the question


def mean_by(
    groups: NDArray[np.intp], values: NDArray[np.float64], counts: NDArray[np.float32] | None = None
) -> NDArray[np.float64]:
    """Return the mean of the values in each group, numbered from 0 without gaps.

    A value may count several times.
    """
    totals = np.bincount(groups, values if counts is None else values * counts)
    return totals / np.bincount(groups, counts)


def ranks_of(numbers: NDArray[np.integer]) -> NDArray[np.intp]:
    """Return small whole numbers from 0 up, renumbered without gaps. It needs no sort."""
    return (np.cumsum(np.bincount(numbers) > 0) - 1)[numbers]


def fitted_folds(answers: Answers, method: Method, random: np.random.Generator) -> list[Fold]:
    """Fit each split by question. One whose rows mention too few items is left out."""
    splits = question_folds(answers, random)
    maps = fit_subsets(answers, [split.training for split in splits], method) if splits else []
    return [
        Fold(split.training, fitted, answers[split.scored], split.questions)
        for split, fitted in zip(splits, maps, strict=True)
        if fitted
    ]


def credit_by_question(folds: Sequence[Fold]) -> NDArray[np.float64]:
    """Return the share of right predictions for each question of each fold."""
    return np.concatenate([[], *(fold.credit() for fold in folds)])


def loss_by_question(folds: Sequence[Fold]) -> NDArray[np.float64]:
    """Return the mean log-loss of the first picks, for each question of each fold."""
    losses = (-np.log(fold.map.likelihoods(fold.scored).clip(1e-9)) for fold in folds)
    return np.concatenate(
        [
            mean_by(fold.questions, own, fold.scored.counts)
            for fold, own in zip(folds, losses, strict=True)
        ]
    )


def by_other_people(
    answers: Answers, method: Method, unseen: Mask, random: np.random.Generator
) -> tuple[Verdicts, Sequence[Map | None]]:
    """Leave out some of the people at a time, and judge their answers by a map of the others.

    Return the verdicts, and those maps if they are of two halves of the study.

    Where people share questions, leaving a person out does not hide theirs from the fit. So no fit
    sees the shared questions among the `unseen` rows.
    """
    assert answers.participant is not None
    is_large = len(answers) > MANY_ANSWERS  # then half of them give nearly the same map
    halves = halves_of_people(answers, random) if is_large else None
    if halves is None:
        people = ranks_of(answers.participant.codes + 1)
        n_folds = min(2 if is_large else _FOLDS, int(people.max()) + 1)
        folds = (random.permutation(people.max() + 1) % n_folds)[people]
    else:
        folds, n_folds = halves.astype(np.intp), 2
    is_shared = _in_several(question_keys(answers), folds)
    if answers.question is not None:
        is_shared |= _in_several(answers.question.groups(), folds)
    masks = [~(is_shared & unseen) & (folds != fold) for fold in range(n_folds)]
    credit, likelihoods, ease = (answers.chance.copy() for _ in range(3))
    has_chosen = chosen_rows(answers).any()
    is_judged = np.zeros(len(answers), bool)
    for fold, fitted in enumerate(maps := fit_subsets(answers, masks, method)):
        if fitted:
            left_out = answers[is_out := folds == fold]
            credit[is_out], is_judged[is_out] = fitted.credit(left_out), fitted.knows(left_out)
            likelihoods[is_out] = fitted.likelihoods(left_out)
            if has_chosen:
                ease[is_out] = fitted.probabilities(left_out.in_memory()).max(axis=1)
    is_new = unseen | ~is_shared
    # Where many people met the held-out questions, those maps lack too much to stand for halves.
    are_halves = halves is not None and (masks[0] | masks[1]).mean() > _NEARLY_ALL
    verdicts = Verdicts(credit, likelihoods, ease if has_chosen else None, is_judged, is_new)
    return verdicts, maps if are_halves else ()


def within_conditions(
    answers: Answers, method: Method, pooled: Verdicts, random: np.random.Generator
) -> Verdicts:
    """Return the verdicts, by a condition's own people wherever they predict it better.

    Someone who was told to judge by colour is not careless for disagreeing with those who were not.
    """
    conditions = answers.kept.get("condition")
    if conditions is None or not 1 < len(conditions.in_use()) <= _MOST_CONDITIONS:
        return pooled
    verdicts = deepcopy(pooled)
    for label in conditions.in_use():
        if (part := answers[is_in := np.asarray(conditions == label)]).people:
            own, _ = by_other_people(part, method, np.zeros(len(part), bool), random)
            if np.log((own.likelihoods + 1e-9) / (pooled.likelihoods[is_in] + 1e-9)).sum() > 0:
                for column, values in zip(verdicts, own, strict=True):
                    if column is not None and values is not None:
                        column[is_in] = values
    return verdicts


def _in_several(keys: NDArray[np.integer], folds: NDArray[np.intp]) -> Mask:
    """Return a mask of the rows whose key also occurs in another fold."""
    rows = are_repeated(keys)
    frame = pl.DataFrame({"key": keys[rows], "fold": folds[rows].astype(np.int8)})
    spans = pl.col("fold").min().over("key") < pl.col("fold").max().over("key")
    rows[rows] = frame.select(spans).to_series().to_numpy()
    return rows
