"""Simulated studies whose similarity is the dot product of sparse, non-negative dimensions."""

import numpy as np
from scipy.optimize import linear_sum_assignment

import nearer
from nearer.data.kinds import ODD_ONE_OUT
from nearer.theory.triplets import random_triplets


def sparse_truth(n_items, n_dimensions, random, share=0.25, size=1.3):
    """Each weight is present with the probability `share`, and every item has one."""
    is_present = random.random((n_items, n_dimensions)) < share
    empty = np.flatnonzero(~is_present.any(axis=1))
    is_present[empty, random.integers(n_dimensions, size=len(empty))] = True
    return is_present * random.gamma(3, size / 3, is_present.shape)


def dot_product_answers(truth, count, random, kind=ODD_ONE_OUT):
    rows = random_triplets(len(truth), count, random, kind.width)
    values = np.array(
        [(truth[rows[:, a]] * truth[rows[:, b]]).sum(1) for a, b in kind.option_pairs]
    )
    picks = np.argsort(-kind.sign * values - random.gumbel(size=values.shape), axis=0).T
    answered = kind.answered(rows, picks[:, : kind.n_picks])
    return nearer.Answers(np.arange(len(truth)), answered, kinds=(kind,))


def recovery(truth, found):
    """Each true dimension's correlation with a found one of its own, or 0 without one."""
    r = np.nan_to_num(np.corrcoef(truth.T, found.T)[: truth.shape[1], truth.shape[1] :])
    ours, theirs = linear_sum_assignment(-r)
    return np.bincount(ours, r[ours, theirs], truth.shape[1])
