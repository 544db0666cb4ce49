"""Simulated studies in the designs that labs run, and how a fit of one compares with its truth."""

import warnings
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

import numpy as np
from known_truth import unit_distances
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from scipy.stats import norm

import nearer
from nearer.data.kinds import QUADRUPLET, TRIPLET, kind_named
from nearer.design.simulation import paper_observer, random_points
from nearer.model.transforms import DISTANCE, log_distance
from nearer.theory.triplets import random_triplets

NOISES = ("none", "low", "ratio", "paper", "pure")
SCALES = ("MLDS triads", "MLDS quadruples")
_SCALE_GAINS = {"none": 1e9, "low": 34, "ratio": 17, "paper": 8.5, "pure": 1e-9}  # 1.7 / sigma


class Study(NamedTuple):
    answers: nearer.Answers
    truth: object  # the map that answered
    further: nearer.Answers  # more questions of the kind that held-out accuracy speaks of


def _within(groups, count, random):
    sizes = np.bincount(random.integers(len(groups), size=count), minlength=len(groups))
    return np.vstack(
        [
            own[random_triplets(len(own), size, random)]
            for own, size in zip(groups, sizes, strict=True)
        ]
    )


def uniform(points, count, random):
    return random_triplets(len(points), count, random)


def questionnaire(points, count, random):
    """Ten people answer the same list."""
    return np.tile(random_triplets(len(points), count // 10, random), (10, 1))


def clusters(points, count, random):
    """Two or three groups of items, which a few questions link."""
    groups = np.array_split(np.arange(len(points)), 2 + (len(points) > 80))
    links = [
        random.permutation([random.choice(one), *random.choice(other, 2, replace=False)])
        for one, other in combinations(groups, 2)
        for _ in range(max(count // 500, 2))
    ]
    return np.vstack([_within(groups, count, random), links])


def blocks(points, count, random):
    """A chain of blocks, each of which shares a third of its items with the next."""
    size = min(max(len(points) // 5, 12), 2 * len(points) // 3 + 1)
    starts = np.linspace(0, len(points) - size, -(-3 * (len(points) - size) // (2 * size)) + 1)
    return _within([start + np.arange(size) for start in starts.astype(int)], count, random)


def neighbours(points, count, random):
    """Both options are among the anchor's ten nearest, or its nearer half."""
    n_near = min(10, len(points) // 2)
    nearest = np.argsort(cdist(points, points))[:, 1 : 1 + n_near]
    anchors = random.integers(len(points), size=count)
    options = nearest[anchors[:, None], random_triplets(n_near, count, random, 2)]
    return np.column_stack([anchors, options])


def hubs(points, count, random):
    """Some items come up far more often than others."""
    shares = 1 / np.arange(1, len(points) + 1)
    rows = random.choice(len(points), (4 * count, 3), p=shares / shares.sum())
    return rows[~TRIPLET.repeats_an_item(rows)][:count]


def adaptive(points, count, random):
    """After a random fifth, each is the closest call of four on a rough map."""
    rough = random.normal(points, 0.3 * points.std())
    rows = random_triplets(len(points), 4 * count, random).reshape(count, 4, 3)
    near, far = (
        np.linalg.norm(rough[rows[..., 0]] - rough[rows[..., at]], axis=2) for at in (1, 2)
    )
    return rows[np.arange(count), np.abs(near - far).argmin(axis=1) * (np.arange(count) % 5 > 0)]


def rankings(points, count, random):
    """Each anchor ranks up to 19 others, which is worth about 40 triplets."""
    n_items, width = len(points), min(len(points), 20)
    anchors = np.arange(max(count // (2 * width), n_items)) % n_items
    others = random_triplets(n_items - 1, len(anchors), random, width - 1)
    return np.column_stack([anchors, others + (others >= anchors[:, None])])


def mlds_triads(points, count, random):
    return np.sort(random_triplets(len(points), count, random))[:, [1, 0, 2]]


def mlds_quadruples(points, count, random):
    return np.sort(random_triplets(len(points), count, random, 4))


DESIGNS = {
    "uniform": uniform,
    "questionnaire": questionnaire,
    "clusters": clusters,
    "distant clusters": clusters,
    "blocks": blocks,
    "neighbours": neighbours,
    "hubs": hubs,
    "adaptive": adaptive,
    "rankings": rankings,
    "MLDS triads": mlds_triads,
    "MLDS quadruples": mlds_quadruples,
}


def true_map(design, n_items, dimension, noise, random):
    items, points = random_points(n_items, dimension, random)
    if design in SCALES:
        scale = np.linspace(0, 1, n_items)[:, None] ** random.choice([0.4, 0.7, 1, 1.5, 2, 3])
        transform = DISTANCE._replace(gain=_SCALE_GAINS[noise])
        return replace(paper_observer(items, scale), transform=transform)
    if design == "distant clusters":
        for group in np.array_split(items, 2 + (n_items > 80)):
            points[group] += random.normal(0, dimension**-0.5 / 2, dimension)
    truth = paper_observer(items, points)
    gain = {"none": 1e9, "low": 12, "ratio": 2, "paper": 1, "pure": 1e-9}[noise]
    transform = log_distance(1e-3) if noise == "ratio" else truth.transform
    return replace(truth, transform=transform._replace(gain=gain))


def simulated_study(design, n_items, dimension, noise, per_item, seed):
    random = np.random.default_rng([seed, n_items, dimension, list(DESIGNS).index(design)])
    truth, count = true_map(design, n_items, dimension, noise, random), per_item * n_items

    def asked(ask, count):
        rows = ask(truth.points, count, random).astype(np.int32)
        kind = QUADRUPLET if ask is mlds_quadruples else kind_named("rank", rows.shape[1])
        return truth.answer(nearer.Answers(truth.items, rows, kinds=(kind,)), random)

    answers = asked(DESIGNS[design], count)
    if design == "adaptive":
        answers = replace(answers, sampler=np.where(np.arange(count) % 5, "adaptive", "random"))
    if design == "questionnaire":
        answers = replace(answers, participant=np.arange(len(answers)) * 10 // len(answers))
    like = uniform if design in ("adaptive", "questionnaire") else DESIGNS[design]
    return Study(answers, truth, asked(like, 200_000 if design == "rankings" else 20_000))


def share_ordered(points, truth):
    """Of random triplets, how many the map orders as the truth does."""
    rows = random_triplets(len(truth), 20_000, np.random.default_rng(0))
    ours, true = (cdist(each, each)[rows[:, :1], rows[:, 1:]] for each in (points, truth))
    return np.mean((ours[:, 0] < ours[:, 1]) == (true[:, 0] < true[:, 1]))


def share_covered(draws, truth):
    """Of the true distances at a common scale, how many lie in the draws' 95% intervals."""
    is_placed = ~np.isnan(draws[0, :, 0])
    distances = [unit_distances(each[is_placed]) for each in draws]
    low, high = np.quantile(distances, [0.025, 0.975], axis=0, method="weibull")
    true = unit_distances(truth[is_placed])
    return np.mean((low <= true) & (true <= high))


class Outcome(NamedTuple):
    bound_holds: bool
    covered: float
    ordered: float
    dimension_is_right: bool
    has_open_parts: bool


def outcome(design, n_items, dimension, noise, per_item, seed):
    """What `nearer.analyse` says of one simulated study, against its truth."""
    dimension = 1 if design in SCALES else dimension
    answers, truth, further = simulated_study(design, n_items, dimension, noise, per_item, seed)
    with warnings.catch_warnings(action="ignore", category=nearer.FitWarning):
        analysis = nearer.analyse(answers)
        accuracy = analysis.model.score(further)
    bound = analysis.summary["holdout_accuracy_lower_bound"]
    if noise == "pure":  # exactly, where a score on further answers would scatter around it
        accuracy = analysis.summary["chance_accuracy"]
    return Outcome(
        bound is None or bound <= accuracy,
        share_covered(analysis.uncertainty.wide_draws, truth.points),
        share_ordered(np.nan_to_num(analysis.model.embedding_), truth.points),
        analysis.model.dimension_ == dimension,
        bool(analysis.summary["open_parts"]),
    )


def plain_mlds(answers):
    """The scale by probit regression on signed differences, as R's MLDS fits it."""
    (kind,), n_items = answers.kinds, len(answers.items)
    design = np.zeros((len(answers), n_items))
    for pair, sign in zip(kind.candidates, (-1, 1), strict=True):
        low, high = np.sort(answers.rows[:, pair]).T
        np.add.at(design, (np.arange(len(answers)), high), sign)
        np.add.at(design, (np.arange(len(answers)), low), -sign)

    def loss(scale):
        margins = design[:, 1:] @ scale
        logs = norm.logcdf(margins)
        return -logs.sum(), -np.exp(norm.logpdf(margins) - logs) @ design[:, 1:]

    return np.append(0, minimize(loss, np.zeros(n_items - 1), jac=True, method="L-BFGS-B").x)
