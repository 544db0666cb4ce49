"""Operators, recovery and errors, against brute force."""

from itertools import combinations

import numpy as np
import pytest
from reference import relative_error
from scipy.linalg import orthogonal_procrustes
from scipy.spatial.distance import pdist, squareform

import nearer
from nearer import theory

SEEDS = range(8)


def distance_matrix(points):
    return squareform(pdist(points, "sqeuclidean"))


def random_symmetric(random, n_items, hollow=True):
    upper = np.triu(random.normal(size=(n_items, n_items)), int(hollow))
    return upper + upper.T


def all_triplets(n_items):
    items = range(n_items)
    return np.array(
        [(i, j, k) for i in items for j, k in combinations(items, 2) if i not in (j, k)]
    )


def points_of(kind, random, n_items, dimension):
    points = random.normal(size=(n_items, dimension))
    if kind == "spherical":
        points /= np.linalg.norm(points, axis=1, keepdims=True)
    if kind == "repeated":
        points = points[np.arange(n_items) % max(n_items // 3, 2)]
    if kind == "polygon":
        angles = 2 * np.pi * np.arange(n_items) / n_items
        points = np.c_[np.cos(angles), np.sin(angles), np.zeros((n_items, dimension - 2))]
    return points


@pytest.mark.parametrize("seed", SEEDS)
def test_operators_and_adjoints_match_their_definitions(seed):
    random, n_items = np.random.default_rng(seed), 3 + seed
    everything = all_triplets(n_items)
    some = random.permuted(everything[random.integers(len(everything), size=20)], axis=1)
    D, G = random_symmetric(random, n_items), random_symmetric(random, n_items, hollow=False)
    for given, (i, j, k) in ((None, everything.T), (some, some.T)):
        for operator, matrix, expected in [
            (theory.DistanceOperator(n_items, given), D, D[i, j] - D[i, k]),
            (theory.GramOperator(n_items, given), G, G[j, j] - 2 * G[i, j] - G[k, k] + 2 * G[i, k]),
        ]:
            z = random.normal(size=len(operator))
            np.testing.assert_array_equal(operator.triplets(), np.c_[i, j, k])
            np.testing.assert_allclose(operator(matrix), expected, atol=1e-12)
            assert np.vdot(operator.adjoint(z), matrix) == pytest.approx(z @ expected)
            np.testing.assert_allclose(
                operator.normal(matrix), operator.adjoint(expected), atol=1e-9
            )
            assert operator.squared_norm(matrix) == pytest.approx(expected @ expected)


def test_the_matrix_of_one_triplet_is_the_papers():
    expected = [[0, -1, 1, 0], [-1, 1, 0, 0], [1, 0, -1, 0], [0, 0, 0, 0]]
    assert theory.triplet_matrix(4, (0, 1, 2)).tolist() == expected


@pytest.mark.parametrize("n_items", [4, 5, 9])
def test_the_kernel_is_j_and_the_isometry_attains_both_ends(n_items):
    operator = theory.DistanceOperator(n_items)
    basis = [squareform(unit) / np.sqrt(2) for unit in np.eye(n_items * (n_items - 1) // 2)]
    _, singular, directions = np.linalg.svd(np.column_stack([operator(unit) for unit in basis]))
    assert singular[-1] == pytest.approx(0, abs=1e-12)
    np.testing.assert_allclose(directions[-1], directions[-1, 0])
    assert singular[-2] ** 2 == pytest.approx(n_items / 2)
    assert singular[0] ** 2 == pytest.approx(n_items - 1)


def test_norms_need_no_list_of_triplets():
    n_items, random = 1200, np.random.default_rng(0)
    centre = np.eye(n_items) - 1 / n_items
    E = centre @ random_symmetric(random, n_items, hollow=False) @ centre
    traceless = E - np.trace(E) * centre / (n_items - 1)
    expected = 4 * (n_items - 1) * np.square(traceless).sum()
    expected += n_items * (n_items - 2) * np.square(traceless.diagonal()).sum()
    assert theory.GramOperator(n_items).squared_norm(E) == pytest.approx(expected)
    with pytest.raises(nearer.InputError, match="limit for storing"):
        theory.GramOperator(n_items)(E)


@pytest.mark.parametrize("seed", SEEDS)
def test_gram_distances_and_the_split(seed):
    points = np.random.default_rng(seed).normal(3, 1, (4 + seed, 3))
    D, offsets = distance_matrix(points), points - points.mean(axis=0)
    C, sigma = theory.split_distances(D)
    np.testing.assert_allclose(theory.gram_to_distances(points @ points.T), D, atol=1e-12)
    np.testing.assert_allclose(theory.distances_to_gram(D), offsets @ offsets.T, atol=1e-12)
    np.testing.assert_allclose(C + sigma * (1 - np.eye(len(D))), D)
    assert theory.center_distances(D).sum() == pytest.approx(0, abs=1e-9)
    assert sigma == pytest.approx(2 * np.square(offsets).sum() / (len(D) - 1))


@pytest.mark.parametrize("kind", ["random", "spherical", "repeated", "polygon"])
@pytest.mark.parametrize(("n_items", "dimension"), [(5, 2), (6, 3), (11, 8), (40, 2), (1100, 3)])
def test_recovery_is_exact(kind, n_items, dimension):
    points = points_of(kind, np.random.default_rng(n_items), n_items, dimension)
    D = distance_matrix(points)
    C = theory.center_distances(D)
    for given in (None, dimension):
        np.testing.assert_allclose(theory.recover_distances(C, given), D, atol=1e-8)
    if n_items < 100:
        recovered = theory.recover_points(theory.DistanceOperator(n_items)(D), dimension)
        np.testing.assert_allclose(distance_matrix(recovered), D, atol=1e-8)


@pytest.mark.parametrize("n_items", [200, 1100])
def test_noise_biases_the_second_eigenvalue_but_not_the_mean(n_items):
    random = np.random.default_rng(0)
    D = distance_matrix(random.normal(size=(n_items, 3)))
    C = theory.center_distances(D + 0.05 * random_symmetric(random, n_items))
    plain, unbiased = (theory.recover_distances(C, given) for given in (None, 3))
    assert plain[0, 1] - C[0, 1] == pytest.approx(np.linalg.eigvalsh(C)[-2], rel=1e-4)
    assert (plain - D).mean() > 0.08 * np.sqrt(n_items)
    assert abs((unbiased - D).mean()) < 0.02


@pytest.mark.parametrize("seed", SEEDS)
def test_errors_match_their_dense_forms(seed):
    random = np.random.default_rng(seed)
    truth, estimate = random.normal(size=(12, 3)), random.normal(2, 1, (12, 1 + seed % 5))
    true, ours = (
        np.pad(x - x.mean(axis=0), ((0, 0), (0, 5 - x.shape[1]))) for x in (truth, estimate)
    )
    C, true_C = (theory.center_distances(distance_matrix(x)) for x in (ours, true))
    aligned = ours @ orthogonal_procrustes(ours, true)[0]
    assert theory.gram_error(estimate, truth) == pytest.approx(
        relative_error(ours @ ours.T, true @ true.T)
    )
    assert theory.centered_distance_error(estimate, truth) == pytest.approx(
        relative_error(C, true_C)
    )
    assert theory.procrustes_error(estimate, truth, relative=False) == pytest.approx(
        np.linalg.norm(aligned - true)
    )

    moved = truth @ np.linalg.qr(random.normal(size=(3, 3)))[0] + 5
    assert theory.gram_error(moved, truth) < 1e-12
    assert theory.procrustes_error(3 * moved, truth, rescale=True) < 1e-12


def test_the_gram_error_of_many_items_needs_no_square_matrix():
    truth = np.random.default_rng(0).normal(size=(300_000, 2))
    assert theory.gram_error(2 * truth, truth) == pytest.approx(3)
    with pytest.raises(nearer.InputError, match="looks like a Gram matrix"):
        theory.gram_error(truth[:9] @ truth[:9].T, truth[:9])


SQUARE = distance_matrix(np.array([[0, 0], [0, 1], [1, 0], [1, 1]]))


@pytest.mark.parametrize("function", [theory.center_distances, theory.recover_distances])
@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        (SQUARE[:3], "square"),
        (SQUARE[0], "square"),
        (np.triu(SQUARE), r"symmetric, but \[0, 3\] is 2 and \[3, 0\] is 0"),
        (SQUARE + np.eye(4), "hollow"),
        (SQUARE * np.nan, "finite"),
        ([["a"]], "numbers"),
    ],
)
def test_bad_matrices(function, matrix, message):
    with pytest.raises(nearer.InputError, match=message):
        function(matrix)


def test_recovery_refuses_what_it_cannot_determine():
    with pytest.raises(nearer.InputError, match=r"more than d \+ 2 items"):
        theory.recover_distances(theory.center_distances(SQUARE), n_components=2)
    with pytest.raises(nearer.InputError, match="n_components"):
        theory.recover_distances(SQUARE, n_components=0)
    with pytest.raises(nearer.InputError, match="vector of"):
        theory.recover_points(np.zeros(31), 1)
