"""Whether each 95% statement is true of one simulated study. A benchmark runs many more."""

from typing import NamedTuple

import numpy as np
from known_truth import margins
from scipy.special import expit

import nearer
from nearer import theory
from nearer.analysis.accuracy import assess
from nearer.analysis.cross_validation import fitted_folds
from nearer.data.study_design import design_of
from nearer.methods.bayesian.method import OrdinalEmbedding
from nearer.methods.fitting import fit
from nearer.methods.settings import generator
from nearer.theory.triplets import random_triplets


class Design(NamedTuple):
    n_people: int = 20
    answers_each: int = 150
    n_items: int = 20
    people_differ: bool = True
    careless: float = 0.0  # the share of people who answer at random
    copies: int = 1  # rows per question, all with the same answer
    close: float = 1.0  # only questions this near to a toss-up are copied
    hard_share: float = 0.0  # of questions, which a sampler chose for being close calls


DESIGNS = {
    "20 identical people": Design(people_differ=False),
    "20 people who differ": Design(),
    "10 who differ, a tenth careless": Design(10, 300, careless=0.1),
    "40 who differ, a fifth careless": Design(40, 100, careless=0.2),
    "Each answer recorded 5 times": Design(answers_each=60, copies=5),
    "Only close calls recorded 5 times": Design(answers_each=60, copies=5, close=0.25),
    "Two thirds chosen adaptively": Design(hard_share=2 / 3),
    "Sparse: 3 answers per item": Design(answers_each=15, n_items=100),
}


def draw_people(design, count, random):
    """Each person's weight on the two axes, which holds their sharpness too."""
    weights = np.full((count, 2), 2.0)
    if design.people_differ:
        weights *= random.lognormal(0, 0.6, (count, 1)) * random.lognormal(0, 0.5, (count, 2))
    return weights * (random.random((count, 1)) >= design.careless)


def axis_margins(points, rows):
    return np.column_stack([margins(points[:, [axis]], rows) for axis in range(2)])


def simulate_study(design, points, people, random):
    count = design.n_people * design.answers_each
    person = np.arange(count) % design.n_people
    rows, others = (random_triplets(design.n_items, count, random) for _ in range(2))
    is_chosen = random.random(count) < design.hard_share
    is_harder = is_chosen & (abs(margins(points, others)) < abs(margins(points, rows)))
    rows[is_harder] = others[is_harder]
    in_order = expit((axis_margins(points, rows) * people[person]).sum(axis=1))
    is_close = abs(in_order - 0.5) < design.close
    answers = nearer.Answers(
        np.arange(design.n_items),
        rows,
        participant=person.astype(object),
        question=np.arange(count).astype(object),
        sampler=np.where(is_chosen, "adaptive", "random").astype(object),
    ).reordered(random.random(count) < in_order)
    return answers[np.repeat(np.arange(count), np.where(is_close, design.copies, 1))]


def true_accuracy(estimate, points, people, random):
    """The expected accuracy for these people, on fresh random questions."""
    rows = random_triplets(len(points), 100_000, random)
    who = people[np.arange(len(rows)) % len(people)]
    lean = expit((axis_margins(points, rows) * who).sum(axis=1)) - 0.5
    return 0.5 + np.mean(np.sign(np.nan_to_num(margins(estimate, rows))) * lean)


def assessed(answers, method, whole):
    folds = fitted_folds(answers, method, generator(method.random_state))
    return assess(answers, method, whole, design_of(answers), folds)


def accuracy_statements_hold(design, seed, method_class=OrdinalEmbedding):
    """For the folds' fits on average, for the saved map, and for the saved map on new people."""
    random = np.random.default_rng([seed, 1])
    points = random.normal(0, 0.7, (design.n_items, 2))
    people, strangers = (draw_people(design, count, random) for count in (design.n_people, 20_000))
    answers, method = (
        simulate_study(design, points, people, random),
        method_class(random_state=seed),
    )
    saved = fit(answers, method, must_connect=False)
    assessment = assessed(answers, method, saved)
    further, new_people = assessment.new_questions, assessment.new_people
    return (
        np.mean(
            [true_accuracy(fold.map.points, points, people, random) for fold in assessment.folds]
        )
        >= further.at_least,
        true_accuracy(saved.map.points, points, people, random) >= further.at_least,
        true_accuracy(saved.map.points, points, strangers, random) >= new_people.at_least,
    )


def certificate_holds(seed):
    random = np.random.default_rng([seed, 2])
    points = random.normal(0, 0.7, (8, 2))
    questions = nearer.Answers(np.arange(8), random_triplets(8, 5500, random))
    answers = questions.reordered(random.random(5500) < expit(margins(points, questions.rows)))
    model = nearer.NuclearPGD(radius=5.0).fit(answers[:500])
    radius = float(points.var(axis=0).sum() * 8)
    certificate = theory.probability_certificate(model, answers[500:], radius=radius)
    rows = theory.DistanceOperator(8).triplets()
    errors = model.choice_probabilities(rows)[:, 0] - expit(margins(points, rows))
    return np.mean(errors**2) <= certificate.bound
