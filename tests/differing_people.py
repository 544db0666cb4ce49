"""Simulated studies of people who differ. The benchmarks use them too."""

from dataclasses import replace

import numpy as np

import nearer
from nearer.analysis.groups.comparison import permute_labels
from nearer.analysis.groups.grouping import group_answers
from nearer.data.kinds import TRIPLET
from nearer.design.simulation import simulate
from nearer.methods import fitting
from nearer.methods.registry import method_named
from nearer.model.choice_model import Map
from nearer.model.geometry import centred, resized
from nearer.model.losses import LOGISTIC
from nearer.model.transforms import DISTANCE

SHARPNESS = 3.5  # at which about 82% of answers agree with the person's own map


def answers_of(maps, n_each, random, sharpness=SHARPNESS, kinds=(TRIPLET,), **columns):
    """Each map's owner answers random questions. `columns` have a label for each owner."""
    counts, gains = (np.broadcast_to(own, len(maps)) for own in (n_each, sharpness))
    items = np.arange(len(maps[0]))
    parts = [
        simulate(
            Map(items, resized(centred(own), 1.0), DISTANCE._replace(gain=gain), LOGISTIC),
            int(count),
            random,
            kinds=kinds,
        )
        for own, count, gain in zip(maps, counts, gains, strict=True)
    ]
    who = columns.pop("participant", [f"s{at}" for at in range(len(maps))])
    return nearer.Answers(
        items,
        np.vstack([part.rows for part in parts]),
        participant=np.repeat(who, counts),
        kinds=tuple(kinds),
        kind_of=np.concatenate([part.kind_of for part in parts]) if len(kinds) > 1 else None,
        kept={name: np.repeat(labels, counts) for name, labels in columns.items()},
    )


def population(points, n_people, spread, random):
    """Maps whose axes have log-normal weights."""
    return [
        points * np.exp(spread * random.standard_normal(points.shape[1]) / 2)
        for _ in range(n_people)
    ]


def planted_clusters(how, sizes, n_items, random):
    """The map of each person, and their cluster. Within a cluster, weights still vary a little."""
    count = len(sizes)
    if how == "axes":  # each cluster attends to one axis of a shared map, five times the others
        shared = random.standard_normal((n_items, count))
        centres = [shared * np.sqrt(0.2 + 0.8 * own) for own in np.eye(count)]
    elif how == "maps":  # unrelated maps
        centres = [random.standard_normal((n_items, 2)) for _ in sizes]
    else:  # one axis in common, and one of each cluster's own
        common = random.standard_normal((n_items, 1))
        centres = [np.hstack([common, random.standard_normal((n_items, 1))]) for _ in sizes]
    maps = [
        own
        for centre, size in zip(centres, sizes, strict=True)
        for own in population(centre, size, 0.2, random)
    ]
    return maps, np.repeat(np.arange(count), sizes)


def swapped_groups(n_items, dimension, sizes, random):
    """Two groups' maps, in the second of which two items have changed places; and those items."""
    points, pair = (
        random.standard_normal((n_items, dimension)),
        random.choice(n_items, 2, replace=False),
    )
    other = points.copy()
    other[pair] = points[pair[::-1]]
    return [points] * sizes[0] + [other] * sizes[1], np.repeat(["a", "b"], sizes), pair


def in_groups(answers, labels):
    """The answers with a `group` for each participant, in the order of their labels."""
    return replace(answers, kept={"group": np.asarray(labels, object)[answers.participant.codes]})


def outcome_of(answers, fit, n_permutations, random):
    """The permutation test of the column `group`, without the fits of each group."""
    grouping, method = group_answers(answers, "group"), method_named("auto")
    return permute_labels(
        grouping, fit or fitting.fit(grouping.answers, method), n_permutations, random, 1
    )
