"""Simulated studies and their measures against the truth. The benchmarks use them too."""

from dataclasses import replace

import numpy as np
from scipy.optimize import brentq
from scipy.spatial.distance import pdist

import nearer
from nearer.analysis.uncertainty import Uncertainty
from nearer.design.simulation import paper_observer, random_points, simulate
from nearer.io.write.tidy import embedding_table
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


def described_study(share, n_items, dimension, per_item, random, n_columns=40, kinds=None):
    """Simulated answers, their truth, and features that explain this share of it.

    Nobody judged the last fifth of the items.
    """
    hidden = random.standard_normal((n_items, 10))
    features = hidden @ random.standard_normal((10, n_columns))
    features += random.standard_normal(features.shape)
    points = share**0.5 * hidden[:, :dimension]
    points += (1 - share) ** 0.5 * random.standard_normal(points.shape)
    truth = replace(observer("ratio", n_items, dimension, random), points=points)
    n_judged = 4 * n_items // 5
    judged = replace(truth, items=truth.items[:n_judged], points=points[:n_judged])
    options = {"kinds": kinds} if kinds else {}
    return simulate(judged, per_item * n_judged, random, **options), truth, features


def covered_with_features(answers, truth, features):
    """The shares covered: of distances and of regions, for judged and then for unjudged items.

    Last comes the share of unjudged items within the radius of embedding.csv.
    """
    model = nearer.OrdinalEmbedding().fit(answers, features=features)
    draws, is_new = nearer.sample_embeddings(model, answers), model.predicted_
    low, high = np.percentile(list(map(unit_distances, draws)), [2.5, 97.5], axis=0)
    true = unit_distances(truth.points)
    is_inside, has_new = (low <= true) & (true <= high), is_new[np.triu_indices(len(is_new), 1)[1]]
    points, width = model.embedding_[:, : model.dimension_], min(model.dimension_, 2)
    offsets = aligned(truth.points, points, ~is_new) - points
    regions = Uncertainty(model.items_, points, draws, is_new).regions()
    sizes = np.einsum(
        "ni,nij,nj->n", offsets[:, :width], np.linalg.inv(regions), offsets[:, :width]
    )
    radii = embedding_table(model._fitted())["radius"].to_numpy()[is_new]
    return (
        is_inside[~has_new].mean(),
        (sizes[~is_new] <= 1).mean(),
        is_inside[has_new].mean(),
        (sizes[is_new] <= 1).mean(),
        (np.linalg.norm(offsets[is_new], axis=1) <= radii).mean(),
    )
