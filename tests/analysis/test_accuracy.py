"""Holding answers out, and simulating them."""

from dataclasses import replace

import numpy as np
import pytest
from known_truth import observer
from reference import distances, study
from scipy.special import expit
from scipy.stats import chisquare
from stated_confidence import assessed

import nearer
from nearer.data.answers import Answers
from nearer.data.splits import question_folds, random_questions
from nearer.design.simulation import paper_observer, random_points, simulate
from nearer.io.arrays import as_answers
from nearer.methods.fitting import fit
from nearer.methods.minimisers.ste import STE


def test_questions_stay_together_and_only_random_ones_are_held_out():
    random = np.random.default_rng(0)
    question = random.integers(400, size=2000).astype(object)
    sampler = np.where(question % 2 == 0, "random", "adaptive").astype(object)
    answers = replace(as_answers(study(20, 2, 2000)[1]), question=question, sampler=sampler)
    folds = question_folds(answers, random)
    assert len(folds) == 5
    for training, scored, _ in folds:
        assert 130 <= len(scored) <= 230
        assert not set(question[scored]) & set(question[training])
        assert set(sampler[scored]) == {"random"}


def test_held_out_accuracy_is_chance_on_coin_tosses():
    # A map with this many parameters fits the noise, so any leak would show.
    _, rows = study(200, 2, 5000, scale=1e-9)
    answers, method = as_answers(rows), STE(6, random_state=0)
    accuracy = assessed(answers, method, fit(answers, method)).new_questions
    assert accuracy.sample_size > 4990
    assert abs(accuracy.estimate - 0.5) < 0.03


def test_new_people_are_tested_on_questions_that_the_fit_never_saw():
    # Twelve people copy the same coin tosses, which a map of this size can partly memorise.
    _, rows = study(60, 2, 1500, scale=1e-9)
    copies = np.arange(12 * 1500)
    answers = replace(
        as_answers(np.tile(rows, (12, 1))),
        participant=(copies // 1500).astype(object),
        question=(copies % 1500).astype(object),
    )
    method = STE(4, random_state=0)
    whole = fit(answers, method)
    further, new_people, *_ = assessed(answers, method, whole)
    assert whole.map.accuracy(answers) > 0.65
    assert 1480 < further.sample_size <= 1500
    assert max(further.estimate, new_people.estimate) < 0.58


def test_simulated_questions_are_uniform_and_answers_follow_the_model():
    random = np.random.default_rng(0)
    truth = paper_observer(*random_points(5, 2, random), scale=3)
    rows = simulate(truth, 120_000, random).rows
    distinct, counts = np.unique(rows, axis=0, return_counts=True)
    near, far = distances(truth.points, distinct)
    assert len(distinct) == 5 * 4 * 3
    assert chisquare(counts, 120_000 / 30 * expit(far - near)).pvalue > 0.001

    near, far = distances(truth.points, simulate(truth, 500, random, noise_free=True).rows)
    assert (near < far).all()


def test_random_points_have_the_papers_spread():
    _, points = random_points(20_000, 4, np.random.default_rng(0))
    assert abs(points.var() - 1 / 8) < 0.003


def test_random_parts_do_not_follow_questions_that_were_drawn_with_the_same_seed():
    anchors = np.random.default_rng(0).integers(16, size=4000)
    options = 16 + np.column_stack(np.triu_indices(90, 1))[:4000]
    answers = Answers(np.arange(106), np.column_stack([anchors, options]).astype(np.int32))
    is_taken = random_questions(answers, 0.5, np.random.default_rng(0))
    np.testing.assert_allclose(
        np.bincount(anchors, is_taken) / np.bincount(anchors), 0.5, atol=0.12
    )


def test_each_stage_of_the_learning_curve_doubles_the_answers():
    random = np.random.default_rng(0)
    answers = simulate(observer("ratio", 60, 2, random), 8000, random)
    figure = nearer.analyse(answers).figure("learning")
    counts = figure.axes[0].get_xticks()
    assert counts[1:] / counts[:-1] == pytest.approx([2] * 4, rel=0.1)
