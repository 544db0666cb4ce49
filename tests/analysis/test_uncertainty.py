"""Plausible maps, against known truth."""

from dataclasses import replace

import numpy as np
import pytest
from known_truth import distances_covered, items_covered, observer
from reference import distances, slow_but_first, study
from scipy.linalg import orthogonal_procrustes
from scipy.spatial.distance import pdist

import nearer
from nearer.design.simulation import simulate
from nearer.io.arrays import as_answers


@pytest.mark.parametrize("per_item", slow_but_first(40, 160))
@pytest.mark.parametrize("name", slow_but_first("paper", "ratio"))
def test_intervals_and_regions_cover_the_truth(name, per_item):
    shares = []
    for seed in range(8):
        random = np.random.default_rng(seed)
        truth = observer(name, 40, 2, random)
        answers = simulate(truth, 40 * per_item, random)
        shares.append(
            [cover(answers, truth.points) for cover in (distances_covered, items_covered)]
        )
    of_distances, of_items = np.mean(shares, axis=0)
    assert 0.92 < of_distances < 0.98
    assert 0.9 < of_items < 0.99


def test_people_who_differ_are_resampled():
    random = np.random.default_rng(0)
    truth = observer("sharp", 25, 2, random)
    views = [replace(truth, points=random.normal(truth.points, 0.35)) for _ in range(10)]
    rows = np.vstack([simulate(view, 1500, random).rows for view in views])
    named = nearer.Answers(truth.items, rows, participant=np.arange(len(rows)) // 1500)
    assert (
        distances_covered(named, truth.points, 2)
        > 0.85
        > distances_covered(rows, truth.points, 2) + 0.1
    )


@pytest.mark.parametrize("estimator", [nearer.OrdinalEmbedding(), nearer.STE(), nearer.SOE(3)])
def test_draws_are_aligned_and_a_rare_item_is_unsure(estimator):
    rows = study(30, 2, 6000)[1]
    is_about_it = (rows == 7).any(axis=1)
    rows = np.vstack([rows[~is_about_it], rows[rows[:, 1] == 7][:2], rows[rows[:, 2] == 7][:2]])
    model = estimator.fit(rows, n_objects=31)
    draws = nearer.sample_embeddings(model, rows, 60)
    assert draws.shape == (60, *model.embedding_.shape)
    assert np.isnan(draws[:, 30]).all()
    spreads = draws[:, :30].var(axis=0).sum(axis=1) ** 0.5
    assert spreads[7] > 3 * np.median(spreads)
    turn = orthogonal_procrustes(draws[0, :30, :2], model.embedding_[:30, :2])[0]
    np.testing.assert_allclose(turn, np.eye(2), atol=0.05)
    np.testing.assert_array_equal(draws, nearer.sample_embeddings(model, rows, 60))
    assert not np.array_equal(
        draws[:, :30], nearer.sample_embeddings(model, rows, 60, random_state=1)[:, :30]
    )


def test_intervals_and_comparisons_follow_from_the_draws():
    points, rows = study(20, 2, 1500)
    uncertainty = nearer.analyse(rows).uncertainty
    pairs = np.column_stack(np.triu_indices(20, 1))
    expected = np.quantile(
        list(map(pdist, uncertainty.wide_draws)), [0.1, 0.9], axis=0, method="weibull"
    )
    expected = np.sort([*expected, pdist(uncertainty.points)], axis=0)[::2]
    expected /= np.sqrt(np.square(pdist(uncertainty.points)).mean())
    np.testing.assert_allclose(uncertainty.distance_intervals(pairs, 0.8), expected.T, rtol=1e-4)

    chances = uncertainty.probability_nearer(rows)
    is_true = np.less(*distances(points, rows))
    assert is_true[chances > 0.95].mean() > 0.97
    assert 0.3 < is_true[abs(chances - 0.5) < 0.2].mean() < 0.7
    np.testing.assert_array_equal(uncertainty.probability_nearer(rows[:, [0, 1, 0, 2]]), chances)
    with pytest.raises(nearer.InputError, match="lacks 'x'"):
        uncertainty.distance_intervals([1, "x"])


def test_answers_about_other_items_are_refused():
    rows = study(12, 2, 600)[1]
    model = nearer.OrdinalEmbedding().fit(rows[(rows < 10).all(axis=1)])
    with pytest.raises(nearer.InputError, match="lacks: 10, 11"):
        nearer.sample_embeddings(model, as_answers(rows))
