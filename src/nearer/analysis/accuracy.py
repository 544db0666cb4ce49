"""How far a method's map of these answers can be trusted."""

from typing import Literal, NamedTuple

import numpy as np

from nearer.analysis.cross_validation import Verdicts, cross_fit
from nearer.analysis.results import CONFIDENCE
from nearer.data.answers import Answers
from nearer.data.kinds import TRIPLET
from nearer.data.splits import (
    Mask,
    choose_held_out,
    count_questions,
    how_chosen,
    one_row_per_question,
    question_numbers,
    testable,
    why_too_few,
)
from nearer.methods.base import Method
from nearer.methods.fitting import fit_subsets
from nearer.methods.settings import generator
from nearer.model.choice_model import Map
from nearer.model.fit import Fit
from nearer.theory.confidence import error_bound, new_people_bound
from nearer.theory.fisher import FisherPrediction, fisher_prediction
from nearer.theory.triplets import random_triplets

_LEAST_HELD_OUT = 10
_LEAST_PEOPLE = 10
_FISHER_SAMPLE = 20_000


class Accuracy(NamedTuple):
    estimate: float
    at_least: float  # with CONFIDENCE
    sample_size: int
    chance: float  # what guessing scores


class Test(NamedTuple):
    training: Mask
    map: Map
    scored: Answers


class Assessment(NamedTuple):
    further_answers: Accuracy | None  # exact; its sample is of independent answers
    new_people: Accuracy | None  # approximate; its sample is of people
    fisher: FisherPrediction | None  # only for triplets, and a likelihood under the paper's model
    test: Test | None  # behind `further_answers`
    by_other_people: Verdicts | None  # on each row, from a map fitted without its participant
    why_untested: str | None
    questions: Literal["unmarked", "random", "adaptive"]  # how the scored ones were chosen
    has_repeats: bool  # whether some rows share a question


def assess(answers: Answers, method: Method, whole: Fit) -> Assessment:
    """Each accuracy comes from fits that never saw the answers behind it. None means too few.

    `whole`, the fit to all answers, enters only the Fisher prediction.
    """
    random = generator(method.random_state)
    held = choose_held_out(answers, random)
    scored = one_row_per_question(answers, held & testable(answers), random)
    tested, why_untested = None, None
    if len(scored) < _LEAST_HELD_OUT:
        why_untested = why_too_few(answers)
    elif not (tested := fit_subsets(answers, [~held], method)[0]):
        why_untested = "the remaining answers mention too few items for this dimension"
    test = Test(~held, tested, answers[scored]) if tested else None
    further = _on_further_answers(test.map, test.scored, random) if test else None
    verdicts, new_people = _by_other_people(answers, method, held, random)
    n_questions = count_questions(answers)
    return Assessment(
        further_answers=further,
        new_people=new_people,
        fisher=_expected_errors(whole, method, int(n_questions), random),
        test=test,
        by_other_people=verdicts,
        why_untested=why_untested,
        questions=how_chosen(answers),
        has_repeats=bool(n_questions < len(answers)),
    )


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


def _on_further_answers(tested: Map, answers: Answers, random: np.random.Generator) -> Accuracy:
    credit = tested.credit(answers)
    # Where the map has no preference, toss a coin: the count of mistakes is then binomial.
    mistakes = int((credit <= random.random(len(credit))).sum())
    at_least = 1 - error_bound(mistakes, len(credit), 1 - CONFIDENCE)
    estimate = float(credit.mean())
    return Accuracy(estimate, min(at_least, estimate), len(credit), float(answers.chance.mean()))


def _by_other_people(
    answers: Answers, method: Method, held: Mask, random: np.random.Generator
) -> tuple[Verdicts | None, Accuracy | None]:
    if answers.participant is None or not answers.people:
        return None, None
    person, question = answers.participant.groups(), question_numbers(answers)
    tested = testable(answers) & (answers.participant.codes >= 0)
    usable, asked_of = np.ones(len(answers), bool), np.empty(question.max() + 1, np.intp)
    asked_of[question] = person
    if (person != asked_of[question]).any():
        # People share questions, so leaving a person out does not hide theirs from the fit.
        tested, usable = tested & held, ~held
    verdicts = cross_fit(answers, method, person, random, usable)
    people, whose = np.unique(person[tested], return_inverse=True)
    if len(people) < _LEAST_PEOPLE or not verdicts.is_judged.any():
        return verdicts, None
    accuracies = np.bincount(whose, verdicts.credit[tested]) / np.bincount(whose)
    chance = float(answers.chance[tested].mean())
    at_least = new_people_bound(accuracies, 1 - CONFIDENCE, chance)
    return verdicts, Accuracy(float(accuracies.mean()), at_least, len(people), chance)
