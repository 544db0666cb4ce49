"""Clusters of people who weigh the axes alike.

A person's profile is the share of their map's variance that lies along each axis. Clusters come
from k-means on the profiles.
"""

from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Doubles = NDArray[np.float64]
Members = NDArray[np.intp]

_MOST_CLUSTERS, _MOST_PEOPLE, _RESTARTS = 6, 1000, 15
_LEAST_PEOPLE, _LEAST_SHARE = 3, 0.05  # in a cluster
_ENOUGH_ANSWERS = 0.4  # of the typical person's. With fewer, a profile is shrunk into any gap
_LEAST_ANSWERS = 20  # with fewer, the few possible profiles have gaps of their own
# Halves of an even spread lie 3.5 of their standard deviations apart, and by luck further.
_GAP, _GAP_BY_LUCK = 3.0, 13.0
_SAME_MAP = 0.97  # a correlation of two clusters' distances
_FAR_ENDS = 0.165  # 1 less that correlation, for ends of equal size
_MOST_ITEMS = 200


class Clusters(NamedTuple):
    """A division of the people."""

    numbers: NDArray[np.intp]  # for each person, from 1 for the largest cluster
    have_gaps: bool  # or else they are one cluster, or the two ends of a continuum


def find_clusters(
    points: Doubles, weights: Doubles, sizes: Doubles, random: np.random.Generator
) -> Clusters:
    """Divide people with these weights on the axes of these points, and these numbers of answers.

    They form as many clusters as clear gaps part. Without any gap they are one, unless the two
    ends of their continuum have very different maps.
    """
    shares = weights * points.var(axis=0)
    shares /= shares.sum(axis=1, keepdims=True)
    axes = random.permutation(points)[:_MOST_ITEMS] / (points.std(axis=0) + 1e-300)
    typical = np.quantile(sizes, 0.5, weights=sizes, method="inverted_cdf")
    is_sure = sizes >= max(min(_ENOUGH_ANSWERS * typical, np.median(sizes)), _LEAST_ANSWERS)
    sample = random.permutation(np.flatnonzero(is_sure))[:_MOST_PEOPLE]
    most = min(_MOST_CLUSTERS, len(sample) // _LEAST_PEOPLE) * (points.shape[1] > 1)
    if most < 2:
        return Clusters(np.ones(len(weights), np.intp), False)

    def agreement(*parts: Members) -> float:
        from scipy.spatial.distance import pdist

        return np.corrcoef([pdist(axes * shares[own].mean(axis=0) ** 0.5) for own in parts])[0, 1]

    roots = np.sqrt(shares)  # on this scale a cluster is about as wide wherever it lies
    for count in range(most, 1, -1):
        pairs = list(combinations(parts := _parts(roots, sample, count, random), 2))
        if pairs and all(
            _has_gap(roots[a], roots[b]) and agreement(a, b) < _SAME_MAP for a, b in pairs
        ):
            return Clusters(_nearest(roots, parts), True)
    # A continuum is cut by which axes dominate, as the many weak ones are poorly known.
    directions = shares**2 / np.linalg.norm(shares**2, axis=1, keepdims=True)
    ends = _parts(directions, sample, 2, random)
    balance = 4 * len(ends[0]) * len(ends[1]) / len(sample) ** 2 if len(ends) == 2 else 0
    are_two = balance > 0 and balance * (1 - agreement(*ends)) > _FAR_ENDS
    return Clusters(_nearest(directions, ends if are_two else [sample]), False)


def _parts(
    profiles: Doubles, sample: Members, count: int, random: np.random.Generator
) -> list[Members]:
    """Return the people of the sample in each cluster of k-means. A few strays make no cluster."""
    from scipy.cluster.vq import kmeans, vq

    # SciPy's own restarts would keep the least sum of distances, and not of their squares.
    rows = profiles[sample]
    tries = (vq(rows, kmeans(rows, count, 1, 0, rng=random)[0]) for _ in range(_RESTARTS))
    nearest = min(tries, key=lambda own: own[1] @ own[1])[0]
    parts = (sample[nearest == own] for own in range(count))
    return [own for own in parts if len(own) >= max(_LEAST_PEOPLE, _LEAST_SHARE * len(sample))]


def _has_gap(one: Doubles, other: Doubles) -> bool:
    """Whether two clusters lie further apart than the halves of one could."""
    line, count = one.mean(axis=0) - other.mean(axis=0), len(one) + len(other)
    scatter = sum(len(own) * (own @ line).var() for own in (one, other)) / (count - 2)
    return bool(line @ line > (_GAP + _GAP_BY_LUCK / count**0.5) * scatter**0.5)


def _nearest(profiles: Doubles, parts: list[Members]) -> NDArray[np.intp]:
    gaps = [np.square(profiles - profiles[own].mean(axis=0)).sum(axis=1) for own in parts]
    nearest = np.argmin(gaps, axis=0)
    return 1 + np.argsort(np.argsort(-np.bincount(nearest), kind="stable"))[nearest]
