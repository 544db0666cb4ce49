"""Measures the paper's empirical claims that `nearer paper` does not, on its own simulation."""

from functools import partial

import numpy as np
from scipy.sparse.linalg import LinearOperator, eigsh
from timing import timed

import nearer
from nearer import theory
from nearer.design.simulation import paper_observer, random_points, simulate
from nearer.methods import fitting
from nearer.runtime import progress
from nearer.theory.triplets import random_triplets

TRIALS = range(12)


def study(n_items, dimension, n_answers, trial):
    random = np.random.default_rng([n_items, dimension, trial])
    items, points = random_points(n_items, dimension, random)
    truth = paper_observer(items, points - points.mean(axis=0))
    return truth.points, simulate(truth, n_answers, random)


def rank_against_factored(dimension, n_answers):
    """The difference of the Gram matrices, and the ratio of the times."""
    results = []
    for trial in TRIALS:
        _, answers = study(64, dimension, n_answers, trial)
        (slow, projected), (fast, factored) = (
            timed(partial(estimator(dimension).fit, answers), patience=0.1)
            for estimator in (nearer.RankPGD, nearer.STE)
        )
        results.append([theory.gram_error(projected.embedding_, factored.embedding_), slow / fast])
    return np.median(results, axis=0)


def hessian_condition(operator_class, truth):
    """Of the expected logistic Hessian at the truth, on the directions that answers can see."""
    n_items = len(truth)
    operator, centre = operator_class(n_items), np.eye(n_items) - 1 / n_items
    weights = 1 / np.cosh(theory.GramOperator(n_items)(truth @ truth.T) / 2) ** 2 / 4
    is_gram = operator_class is theory.GramOperator
    unseen = centre if is_gram else 1 - np.eye(n_items)

    def visible(matrix):
        matrix = (matrix + matrix.T) / 2
        matrix = centre @ matrix @ centre if is_gram else matrix - np.diag(matrix.diagonal())
        return matrix - unseen * np.vdot(unseen, matrix) / np.vdot(unseen, unseen)

    def times(vector):  # what answers cannot see is parked in the middle of the spectrum
        matrix = vector.reshape(n_items, n_items)
        seen = visible(matrix)
        middle = weights.mean() * n_items * (4 if is_gram else 1)
        return (
            visible(operator.adjoint(weights * operator(seen))) + middle * (matrix - seen)
        ).ravel()

    hessian = LinearOperator((n_items**2, n_items**2), times, dtype=float)
    least, most = (eigsh(hessian, 1, which=end, tol=1e-3)[0][0] for end in ("SA", "LA"))
    return most / least


def iterations_to_each_gap(dimension):
    """Linear convergence takes the same number of iterations for each factor of ten."""
    reached = []
    for trial in TRIALS:
        _, answers = study(64, dimension, 100_000, trial)
        losses = []
        start = np.random.default_rng(trial).normal(0, 0.3, (64, dimension))
        method = nearer.RankPGD(dimension)
        with progress.listening(lambda _, loss, losses=losses: losses.append(loss)):
            fitting.fit(answers, method, init=start)
        gaps = np.array(losses) - nearer.STE(dimension).fit(answers).loss_
        reached.append([np.argmax(gaps < 10.0**-power) for power in range(2, 7)])
    return np.median(reached, axis=0)


def effect_of_gamma(dimension, n_answers):
    """Expected 0-1 error and Gram error of the convex solution, without and with the true gamma."""
    results = []
    for trial in TRIALS:
        truth, answers = study(64, dimension, n_answers, trial)
        norms = np.square(truth).sum(axis=1)
        for gamma in (None, norms.max()):
            model = nearer.NuclearPGD(63, radius=norms.sum(), max_diagonal=gamma).fit(answers)
            error = theory.true_risk(model.embedding_, truth, loss="0-1")
            results.append([error, theory.gram_error(model.embedding_, truth)])
    return np.median(results[::2], axis=0), np.median(results[1::2], axis=0)


def answers_for_excess_loss(n_items, dimension, target=0.005):
    """By iteration, since the excess falls about as 1 / answers."""
    n_answers = 100 * n_items * dimension
    for _ in range(3):
        excess = []
        for trial in TRIALS:
            truth, answers = study(n_items, dimension, n_answers, trial)
            rows = random_triplets(n_items, 100_000, np.random.default_rng(0))
            risk = partial(theory.true_risk, truth=truth, triplets=rows)
            excess.append(risk(nearer.STE(dimension).fit_transform(answers)) - risk(truth))
        n_answers = round(n_answers * np.mean(excess) / target)
    return n_answers


def recovery_seconds(n_items=5000):
    random = np.random.default_rng(0)
    points = random.normal(size=(n_items, 4))
    exact = theory.center_distances(theory.gram_to_distances(points @ points.T))
    noise = np.triu(random.normal(0, 0.1, exact.shape), 1)
    for name, centred in (("exact", exact), ("noisy", exact + noise + noise.T)):
        for dimension in (None, 4):
            seconds, _ = timed(partial(theory.recover_distances, centred, dimension))
            print(f"Recovery, {n_items:,} items, {name}, n_components={dimension}: {seconds:.1f} s")


def main():
    for dimension in (2, 8):
        print(f"d = {dimension}")
        for n_answers in (10_000, 100_000):
            difference, ratio = rank_against_factored(dimension, n_answers)
            print(f"  {n_answers:,} answers: Gram difference {difference:.1e}, time {ratio:.1f}x")
        truth, _ = study(64, dimension, 1, 0)
        for operator in (theory.DistanceOperator, theory.GramOperator):
            print(f"  Condition, {operator.__name__}: {hessian_condition(operator, truth):.1f}")
        print("  Iterations to 1e-2 ... 1e-6:", iterations_to_each_gap(dimension))
        for n_answers in (1000, 10_000):
            print(
                f"  {n_answers:,} answers, without and with gamma:",
                *np.round(effect_of_gamma(dimension, n_answers), 3),
            )
        for n_items in (32, 128, 512):
            needed = answers_for_excess_loss(n_items, dimension)
            share = needed / n_items / dimension
            print(
                f"  n = {n_items}: {share:.0f} dn = {share / np.log(n_items):.0f} dn log n answers"
            )
    recovery_seconds()


if __name__ == "__main__":
    main()
