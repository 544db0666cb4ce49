"""The default method and its statements in the designs that labs run, against known truth."""

from dataclasses import replace
from itertools import combinations, permutations

import numpy as np
import pytest
from designs import (
    DESIGNS,
    SCALES,
    outcome,
    plain_mlds,
    share_covered,
    share_ordered,
    simulated_study,
)
from known_truth import chosen_study, observer
from reference import real_export, slow_but_first, study
from scipy.stats import binom

import nearer
from nearer.data.kinds import QUADRUPLET
from nearer.data.study_design import design_of
from nearer.design.simulation import simulate
from nearer.methods.bayesian import posterior
from nearer.solvers.sampler import Chain

pytestmark = pytest.mark.filterwarnings("ignore::nearer.FitWarning")


@pytest.mark.parametrize("design", slow_but_first(*DESIGNS))
def test_bounds_hold_and_intervals_cover(design):
    cases = [(8, "low"), (20, "none"), (20, "ratio"), (20, "paper"), (40, "low"), (20, "pure")]
    found = [outcome(design, n, 2, noise, 40, 500 + at) for at, (n, noise) in enumerate(cases)]
    assert sum(each.bound_holds for each in found) >= 5
    assert 0.87 < np.mean([each.covered for each in found[:-1]]) < 0.995  # of only five studies


@pytest.mark.slow
def test_the_bound_holds_on_pure_noise_although_folds_are_correlated():
    model, n_studies = nearer.STE(2), 100
    studies = (simulated_study("uniform", 10, 2, "pure", 20, seed) for seed in range(n_studies))
    bounds = [
        nearer.analyse(each.answers, model).summary["holdout_accuracy_lower_bound"]
        for each in studies
    ]
    assert np.greater(bounds, 0.5).sum() <= binom.ppf(0.95, n_studies, 0.05)


@pytest.mark.parametrize("design", [name for name in DESIGNS if name not in SCALES])
@pytest.mark.slow
def test_the_dimension_is_right_with_ample_answers(design):
    cases = [(2, "none"), (3, "low"), (4, "ratio"), (2, "ratio")]
    studies = [simulated_study(design, 30, d, noise, 300, 500) for d, noise in cases]
    found = [nearer.OrdinalEmbedding().fit(each.answers).dimension_ for each in studies]
    assert np.equal(found, [2, 3, 4, 2]).sum() >= 3


def test_every_answer_about_ten_items_in_a_plane_is_reproduced():
    rows, scores = np.array(list(permutations(range(10), 3))), []
    for seed in range(8):
        points = study(10, 2, 1, seed)[0]
        near, far = (np.square(points[rows[:, 0]] - points[end]).sum(axis=1) for end in rows.T[1:])
        model = nearer.OrdinalEmbedding().fit(rows[near < far])
        scores.append((model.dimension_, model.score(rows[near < far])))
    assert scores[0][0] == 2
    assert sum(dimension == 2 for dimension, _ in scores) >= 7
    assert np.mean(scores, axis=0)[1] > 0.997


def test_a_fixed_questionnaire_is_scored_on_new_questions():
    random = np.random.default_rng(0)
    truth = observer("ratio", 60, 3, random)
    asked = simulate(truth, 150, random)
    answers = truth.answer(asked[np.tile(np.arange(150), 30)], random)
    analysis = nearer.analyse(answers)
    accuracy = analysis.model.score(simulate(truth, 20_000, random))
    assert analysis.model.score(answers) > accuracy + 0.1
    assert analysis.summary["n_holdout"] == 150
    assert analysis.summary["holdout_accuracy_lower_bound"] < accuracy
    assert analysis.summary["holdout_accuracy"] == pytest.approx(accuracy, abs=0.08)


def test_too_few_questions_are_not_called_no_better_than_chance():
    pages = [nearer.analyse(study(12, 2, 25, seed)[1]).html() for seed in range(4)]
    assert any("too few to tell how well" in page for page in pages)
    assert not any("Do not interpret" in page for page in pages)


@pytest.mark.parametrize("share_random", [0, 0.1])
@pytest.mark.slow
def test_questions_among_neighbours_give_the_global_map(share_random):
    answers, truth, _ = simulated_study("neighbours", 200, 2, "ratio", 40, 500)
    mixed_in = simulate(truth, 1 + int(share_random * len(answers)), np.random.default_rng(0))
    analysis = nearer.analyse(np.vstack([answers.rows, mixed_in.rows]))
    assert analysis.model.dimension_ == 2
    assert share_ordered(analysis.model.embedding_, truth.points) > 0.9
    assert "near the anchor" in analysis.summary["holdout_scope"]


def test_options_from_an_arbitrary_window_are_not_taken_for_neighbours():
    random = np.random.default_rng(0)
    truth, anchors = observer("ratio", 60, 2, random), random.integers(60, size=6000)
    steps = random.permuted(np.tile([-4, -3, -2, -1, 1, 2, 3, 4], (6000, 1)), axis=1)[:, :2]
    rows = np.column_stack([anchors, (anchors[:, None] + steps) % 60]).astype(np.int32)
    answers = truth.answer(nearer.Answers(truth.items, rows), random)
    assert not design_of(answers).is_among_neighbours


def test_chosen_questions_are_not_taken_for_neighbours_or_for_many_dimensions():
    random = np.random.default_rng(0)
    rows = chosen_study(observer("ratio", 100, 2, random), 40, random)
    assert not design_of(nearer.read(rows)).is_among_neighbours
    assert nearer.OrdinalEmbedding().fit(rows).dimension_ == 2


def test_loosely_linked_clusters_are_named_covered_and_linked_first():
    answers, truth, _ = simulated_study("distant clusters", 40, 2, "low", 60, 500)
    analysis = nearer.analyse(answers)
    parts = sorted(sorted(map(int, part)) for part in analysis.summary["open_parts"])
    assert parts == [list(range(20)), list(range(20, 40))]
    assert share_covered(analysis.uncertainty.wide_draws, truth.points) > 0.85
    asked = nearer.next_questions(analysis.model, answers, 60, random_share=0, random_state=0)
    assert (np.ptp(asked // 20, axis=1) > 0).mean() > 0.9  # at random it would be three in four
    assert not nearer.analyse(simulate(truth, 2400, np.random.default_rng(0))).summary["open_parts"]


def test_convergence_is_measured(monkeypatch):
    rows = study(30, 2, 3000)[1]
    assert nearer.OrdinalEmbedding().fit(rows).converged_

    def drifting(chain, n_steps, run=Chain.run):
        means = run(chain, n_steps)
        chain.losses[-n_steps:] = np.add(chain.losses[-n_steps:], -len(chain.losses) / 1000)
        return means

    monkeypatch.setattr(posterior.Chain, "run", drifting)
    with pytest.warns(nearer.FitWarning, match="still drifting"):
        assert not nearer.OrdinalEmbedding().fit(rows).converged_


@pytest.mark.parametrize("design", SCALES)
@pytest.mark.parametrize("dimension", [None, 1, 2])
def test_difference_scaling_gives_one_rising_axis(design, dimension):
    for seed in range(5):
        answers, truth, _ = simulated_study(design, 9, 1, "ratio", 20, seed)
        model = nearer.OrdinalEmbedding(dimension).fit(answers)
        assert not model.embedding_[:, 1:].any()
        assert np.corrcoef(model.embedding_[:, 0], truth.points[:, 0])[0, 1] > 0.95


def test_a_scale_may_dip():
    random = np.random.default_rng(0)
    truth = simulated_study("MLDS quadruples", 8, 1, "ratio", 1, 0).truth
    truth = replace(truth, points=np.array([[0, 0.15, 0.3, 0.55, 0.45, 0.7, 0.85, 1]]).T)
    rows = np.tile(list(combinations(range(8), 4)), (20, 1)).astype(np.int32)
    answers = truth.answer(nearer.Answers(truth.items, rows, kinds=(QUADRUPLET,)), random)
    steps = np.diff(nearer.OrdinalEmbedding().fit_transform(answers)[:, 0])
    assert (steps > 0).tolist() == [True, True, True, False, True, True, True]


def test_each_real_observer_gets_the_scale_of_a_plain_mlds_fit():
    answers = nearer.read(real_export("mlds_quadruples10.csv"))
    for name in answers.participant.in_use():
        own = answers[answers.participant == name]
        (scale,) = nearer.OrdinalEmbedding().fit_transform(own).T
        assert np.corrcoef(scale, plain_mlds(own))[0, 1] > 0.97


def test_sorted_combinations_of_items_in_a_plane_are_no_difference_scale():
    random = np.random.default_rng(0)
    truth = observer("ratio", 14, 2, random)
    rows = np.tile(list(combinations(range(14), 4)), (2, 1)).astype(np.int32)
    answers = truth.answer(nearer.Answers(truth.items, rows, kinds=(QUADRUPLET,)), random)
    assert nearer.OrdinalEmbedding().fit(answers).dimension_ == 2


@pytest.mark.parametrize(
    "design", slow_but_first("rankings", "questionnaire", "blocks", "neighbours")
)
def test_row_order_changes_nothing_and_the_seed_changes_the_fit(design):
    answers = simulated_study(design, 24, 2, "ratio", 30, 0).answers
    shuffled = answers[np.random.default_rng(0).permutation(len(answers))]
    one, other = nearer.analyse(answers), nearer.analyse(shuffled)
    assert one.summary == other.summary
    assert one.distances().equals(other.distances())
    maps = [nearer.OrdinalEmbedding(random_state=seed).fit_transform(shuffled) for seed in (0, 1)]
    np.testing.assert_array_equal(maps[0], one.model.embedding_)
    assert not np.allclose(maps[0][:, 0], maps[1][:, 0], atol=1e-3)


def test_a_list_of_all_combinations_is_no_difference_scale():
    truth = observer("ratio", 16, 2, random := np.random.default_rng(0))
    rows = np.array(list(combinations(range(16), 4)), np.int32)
    answers = truth.answer(nearer.Answers(truth.items, rows, kinds=(QUADRUPLET,)), random)
    assert share_ordered(nearer.OrdinalEmbedding().fit(answers).embedding_, truth.points) > 0.85


@pytest.mark.parametrize("seed", range(3))
def test_a_scale_that_turns_back_is_found(seed):
    scale = np.array([0, 0.3, 0.55, 0.75, 0.9, 1, 0.9, 0.7, 0.5, 0.3])
    rows = np.array(list(combinations(range(10), 3)) * 3)[:, [1, 0, 2]]
    gaps = np.abs(scale[rows[:, :1]] - scale[rows[:, 1:]])
    is_first = gaps @ [-1, 1] > np.random.default_rng(seed).normal(0, 0.08, len(rows))
    found = nearer.OrdinalEmbedding().fit(rows, is_first).embedding_
    assert found.shape[1] == 1
    assert abs(np.corrcoef(found[:, 0], scale)[0, 1]) > 0.9


def test_clusters_that_lie_far_apart_are_parted_and_covered():
    random, groups = np.random.default_rng(0), np.arange(30) // 10
    truth = observer("ratio", 30, 2, random)
    centres = 10 * truth.points.std() * np.array([[0, 0], [1, 0], [0.4, 0.9]])
    truth = replace(truth, points=truth.points + centres[groups])
    within = np.argsort(random.random((1500, 10)))[:, :3] + 10 * (np.arange(1500) % 3)[:, None]
    rows = np.vstack([within, np.argsort(random.random((40, 30)))[:, :3]]).astype(np.int32)
    analysis = nearer.analyse(truth.answer(nearer.Answers(truth.items, rows), random))
    table = analysis.distances().to_numpy().astype(float)
    is_within = table[:, 0] // 10 == table[:, 1] // 10
    assert table[~is_within, 2].mean() > 1.5 * table[is_within, 2].mean()
    assert share_covered(analysis.uncertainty.wide_draws, truth.points) > 0.9
    assert len(analysis.summary["open_parts"]) == 3
