"""How well a method's map of these answers predicts new questions, and new people."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nearer.analysis.cross_validation import (
    Fold,
    Verdicts,
    by_other_people,
    credit_by_question,
    mean_by,
    ranks_of,
)
from nearer.data.answers import Answers
from nearer.data.conventions import CONFIDENCE
from nearer.data.kinds import TRIPLET
from nearer.data.questions import question_keys
from nearer.data.splits import how_chosen, question_folds, testable, why_too_few
from nearer.data.study_design import StudyDesign, design_of, is_uneven
from nearer.methods.base import Method
from nearer.methods.settings import generator
from nearer.model.choice_model import Map
from nearer.model.fit import Fit
from nearer.theory.confidence import new_people_bound
from nearer.theory.fisher import FisherPrediction, fisher_prediction
from nearer.theory.triplets import random_triplets

_LEAST_QUESTIONS, _LEAST_PEOPLE = 10, 10
_FISHER_SAMPLE = 20_000


class Accuracy(NamedTuple):
    """A share of right predictions. Each bound holds with the probability CONFIDENCE."""

    estimate: float
    at_least: float
    at_most: float
    sample_size: int
    chance: float  # what guessing scores


class Assessment(NamedTuple):
    """All that is known of how well a map predicts."""

    new_questions: Accuracy | None  # its sample is of questions
    new_people: Accuracy | None  # approximate; its sample is of people
    fisher: FisherPrediction | None  # only for triplets, and a likelihood under the paper's model
    folds: list[Fold]  # behind `new_questions`
    by_other_people: Verdicts | None
    halves: Sequence[Map | None]  # the maps behind those verdicts, if of two halves of the people
    why_untested: str | None
    questions: Literal["unmarked", "random", "adaptive"]  # how the scored ones were chosen
    scope: str | None  # which questions the figures cover, where those were far from random


def assess(
    answers: Answers,
    method: Method,
    whole: Fit,
    design: StudyDesign,
    folds: list[Fold],
) -> Assessment:
    """Measure each accuracy with fits that never saw the questions behind it. None means too few.

    `whole`, the fit to all answers, enters only the Fisher prediction, and tells the fits that
    leave people out its dimension. `folds` are those of `fitted_folds`.
    """
    random = generator(method.random_state).spawn(1)[0]
    credit, new_questions, why_untested = credit_by_question(folds), None, None
    if len(credit) >= _LEAST_QUESTIONS:
        chances = [mean_by(fold.questions, fold.scored.chance) for fold in folds]
        new_questions = _bounded(credit, float(np.concatenate(chances).mean()), len(folds))
    elif (
        sum(split.questions.max() + 1 for split in question_folds(answers, random))
        < _LEAST_QUESTIONS
    ):
        why_untested = why_too_few(answers)
    else:
        why_untested = "the remaining answers mention too few items for this dimension"
    verdicts = None
    halves: Sequence[Map | None] = ()
    if answers.people:
        unseen = ~folds[0].training if folds else np.zeros(len(answers), bool)
        verdicts, halves = by_other_people(answers, method.briefly(whole.dimension), unseen, random)
    how = how_chosen(answers)
    scope = _scope(design_of(answers[testable(answers)]) if how == "random" else design)
    return Assessment(
        new_questions,
        verdicts and _for_new_people(answers, verdicts),
        _expected_errors(whole, method, count_questions(answers), random),
        folds if new_questions else [],
        verdicts,
        halves,
        why_untested,
        "unmarked" if scope and how == "random" else how,
        scope,
    )


def _bounded(credit: NDArray[np.float64], chance: float, n_folds: int) -> Accuracy:
    """Return the mean credit with Clopper and Pearson's bounds.

    They are exact for one fold. With several, two questions each sway the verdict on the other.
    That can double the variance, so the bounds count up to half as many questions.
    """
    from scipy.special import betaincinv

    estimate, count = float(credit.mean()), len(credit) / (1 + (n_folds - 1) / 4)
    at_least, at_most = (
        float(betaincinv(share * count, (1 - share) * count + 1, 1 - CONFIDENCE)) if share else 0.0
        for share in (estimate, 1 - estimate)
    )
    return Accuracy(estimate, at_least, 1 - at_most, len(credit), chance)


def _for_new_people(answers: Answers, verdicts: Verdicts) -> Accuracy | None:
    assert answers.participant is not None
    tested = testable(answers) & verdicts.is_new & (answers.participant.codes >= 0)
    whose = ranks_of(answers.participant.codes[tested])
    if (n_people := int(whose.max(initial=-1)) + 1) < _LEAST_PEOPLE or not verdicts.is_judged.any():
        return None
    counts = None if answers.counts is None else answers.counts[tested]
    accuracies, chance = (
        mean_by(whose, verdicts.credit[tested], counts),
        float(answers.chance[tested].mean()),
    )
    # If all of them met the same few questions, those limit what is known.
    n_questions = 1 + int(np.count_nonzero(np.diff(np.sort(question_keys(answers)[tested]))))
    by_questions = _bounded(np.broadcast_to(accuracies.mean(), n_questions), chance, 1)
    at_least = min(new_people_bound(accuracies, 1 - CONFIDENCE, chance), by_questions.at_least)
    return Accuracy(float(accuracies.mean()), at_least, 1.0, n_people, chance)


def count_questions(answers: Answers) -> int:
    """Return the number of answers, counting those that share a `question` label as one."""
    labels = answers.question
    return (
        answers.n_votes if labels is None else len(labels.in_use()) + int((labels.codes < 0).sum())
    )


def _scope(design: StudyDesign) -> str | None:
    if design.is_difference_scale:
        return "comparisons of intervals that do not overlap, as in difference scaling"
    if design.is_among_neighbours:
        return "questions whose options lie near the anchor"
    if not is_uneven(design.questions):
        return None
    if design.is_loose:
        return "questions within the sets of items that were asked about together"
    return "questions that favour the same items and pairs as those that were asked"


def _expected_errors(
    whole: Fit, method: Method, n_answers: int, random: np.random.Generator
) -> FisherPrediction | None:
    points = whole.map.points
    is_maximum_likelihood = whole.converged and whole.gram_factor is points
    if not (method.is_papers_likelihood and is_maximum_likelihood and whole.kinds == (TRIPLET,)):
        return None
    points = points[~np.isnan(points[:, 0])]
    sample = random_triplets(len(points), _FISHER_SAMPLE, random)
    prediction = fisher_prediction(points, n_answers, link=whole.map.link, triplets=sample)
    return prediction if np.isfinite(prediction.gram_error) else None
