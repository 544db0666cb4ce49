"""Simulated studies and their measures against the truth. The benchmarks use them too."""

from dataclasses import replace

import numpy as np
from scipy.optimize import brentq
from scipy.spatial.distance import pdist

import nearer
from nearer.design.simulation import paper_observer, random_points, simulate
from nearer.model.geometry import aligned
from nearer.model.transforms import log_distance


def observer(name, n_items, dimension, random):
    truth = paper_observer(*random_points(n_items, dimension, random), 4 if name == "sharp" else 1)
    return (
        replace(truth, transform=log_distance(1e-3)._replace(gain=2.0))
        if name == "ratio"
        else truth
    )


def unit_distances(points):
    distances = pdist(points)
    return distances / np.sqrt(np.square(distances).mean())


def distances_covered(answers, truth, dimension=None):
    draws = nearer.sample_embeddings(nearer.OrdinalEmbedding(dimension).fit(answers), answers)
    low, high = np.percentile(list(map(unit_distances, draws)), [2.5, 97.5], axis=0)
    true = unit_distances(truth)
    return np.mean((low <= true) & (true <= high))


def items_covered(answers, truth):
    uncertainty = nearer.analyse(answers).uncertainty
    offsets = (aligned(truth, uncertainty.points) - uncertainty.points)[:, :2]
    return np.mean(
        np.einsum("ni,nij,nj->n", offsets, np.linalg.inv(uncertainty.regions()), offsets) <= 1
    )


def careless_study(name, n_items, n_people, random):
    """100 answers each. A tenth guess, a tenth always pick left, and the rest are 75% right."""
    truth = observer(name, n_items, 3, random)
    right = simulate(truth, 100 * n_people, random, noise_free=True)

    def sharpened(gain):
        return replace(truth, transform=truth.transform._replace(gain=gain))

    honest = sharpened(brentq(lambda gain: sharpened(gain).likelihoods(right).mean() - 0.75, 0, 99))
    who, is_left = np.arange(len(right)) // 100, random.random(len(right)) < 0.5
    is_right = random.random(len(right)) < np.where(who % 10 < 2, 0.5, honest.likelihoods(right))
    side = np.where(is_left | (who % 10 == 1), "left", "right")
    return replace(right.reordered(is_right), participant=who, side=side)


def chosen_study(truth, per_item, random):
    """Batches of 10 per item: a first design, and then chosen questions with a tenth random."""
    count, rows = 10 * len(truth.items), None
    for _ in range(per_item // 10):
        items = None if rows is not None else len(truth.items)
        asked = nearer.next_questions(
            None, rows, count, items=items, random_share=0.1, random_state=random
        )
        new = truth.answer(nearer.Answers(truth.items, asked.astype(np.int32)), random).rows
        rows = new if rows is None else np.vstack([rows, new])
    return rows


def margins(points, rows):
    anchor, near, far = (points[column] for column in rows.T)
    return np.square(anchor - far).sum(axis=1) - np.square(anchor - near).sum(axis=1)
