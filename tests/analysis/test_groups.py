"""Comparing groups and conditions: the permutations, their error rates, and the refusals."""

from dataclasses import replace
from itertools import permutations

import numpy as np
import polars as pl
import pytest
from differing_people import answers_of, outcome_of, population, swapped_groups
from scipy.spatial.distance import pdist
from scipy.stats import kstest

import nearer
from nearer.analysis.groups.grouping import Units
from nearer.io.write.tidy import answers_table


def study(sizes, random, n_each=60, **columns):
    maps = population(random.standard_normal((12, 2)), sum(sizes), 0.5, random)
    return answers_of(
        maps, n_each, random, group=np.repeat(list("abc")[: len(sizes)], sizes), **columns
    )


@pytest.mark.parametrize(
    ("groups", "people"),
    [
        ([0, 0, 1, 1, 1, 2], [0, 1, 2, 3, 4, 5]),
        ([0, 1, 0, 1, 0, 1], [0, 0, 1, 1, 2, 2]),
        ([0, 1, 2, 0, 1, 0, 1], [0, 0, 0, 1, 1, 2, 3]),
    ],
)
def test_arrangements_are_those_that_brute_force_finds(groups, people):
    units = Units(np.array(groups), np.array(people))
    strata = [own if people.count(own) > 1 else -1 for own in people]
    allowed = {
        own
        for own in permutations(groups)
        if sorted(zip(strata, own, strict=True)) == sorted(zip(strata, groups, strict=True))
    }
    found = units.arrangements(1000, np.random.default_rng(0)).tolist()
    assert found[0] == groups
    assert sorted(map(tuple, found)) == sorted(allowed)
    assert units.count_arrangements()[0] == len(allowed)


def test_two_swapped_items_are_found_and_named():
    random = np.random.default_rng(0)
    maps, groups, pair = swapped_groups(20, 2, (15, 15), random)
    result = nearer.compare(answers_of(maps, 200, random, group=groups), by="Group")
    assert result.p_value < 0.01
    assert set(result.moved) == set(pair) == set(result.items["item"][:2].cast(int))
    assert result.correlation < result.chance_correlation - 0.03
    assert result.correlation == pytest.approx(
        np.corrcoef(list(map(pdist, result.maps.values())))[0, 1]
    )
    true = np.linalg.norm(np.subtract(*maps[0][pair])) / np.sqrt(np.square(pdist(maps[0])).mean())
    np.testing.assert_allclose(result.items["shift"][:2], true, atol=0.2)
    assert result.items["shift"][2:].max() < 0.2


@pytest.mark.parametrize("is_within", [False, True])
def test_p_values_are_uniform_for_random_labels_of_people_who_differ(is_within):
    random = np.random.default_rng(1)
    answers = study(
        (24,), random, random.integers(10, 120, 24), participant=np.arange(24) // (1 + is_within)
    )
    unit = np.cumsum(np.append(0, answers.participant.codes[1:] != answers.participant.codes[:-1]))
    halves = random.random(len(answers)) < 0.5
    answers, unit, halves = (
        own[np.arange(len(unit)).repeat(3)] for own in (answers, unit, halves)
    )  # dependent rows
    fit, p_values = nearer.OrdinalEmbedding().fit(answers)._fitted(), []
    for _ in range(60):
        labels = (
            (random.random(12) < 0.5)[unit] ^ halves
            if is_within
            else (random.permutation(24) < 6)[unit]
        )
        p_values.append(
            outcome_of(replace(answers, kept={"group": labels}), fit, 99, random).p_value
        )
    assert kstest(p_values, "uniform").pvalue > 0.01


def test_few_items_are_named_falsely_when_several_move_clearly():
    named = []
    for random in map(np.random.default_rng, range(12)):
        points = random.standard_normal((20, 2))
        other = np.vstack([random.standard_normal((6, 2)), points[6:]])
        answers = answers_of(
            [points] * 20 + [other] * 20, 500, random, group=np.repeat(["a", "b"], 20)
        )
        named += np.flatnonzero(outcome_of(answers, None, 199, random).q_values <= 0.05).tolist()
    assert np.count_nonzero(np.less(named, 6)) >= 54
    assert np.mean(np.greater(named, 5)) < 0.05


def test_groups_need_shared_items_and_a_map_each():
    random = np.random.default_rng(5)
    answers = study((6, 6), random, 400)
    is_first, rows = answers.column("group") == "a", answers.rows
    with pytest.raises(nearer.InputError, match="only 2 of the same items"):
        nearer.compare(answers[np.where(is_first, rows.max(axis=1) < 7, rows.min(axis=1) > 4)])
    with pytest.warns(nearer.FitWarning, match="asked about 2 of the items"):
        result = nearer.compare(answers[is_first | (rows.min(axis=1) > 1)])
    assert result.items.filter(pl.col("q_value").is_null())["item"].sort().to_list() == ["0", "1"]
    with pytest.raises(nearer.InputError, match="everyone in 'b' seems to guess"):
        nearer.compare(answers.reordered(is_first | (random.random(len(rows)) < 0.5)))


def test_chance_splits_have_no_more_answers_than_the_groups():
    random = np.random.default_rng(6)
    maps = [random.standard_normal((16, 2))] * 16
    result = nearer.compare(
        answers_of(maps, np.repeat([300, 10], 8), random, group=np.repeat(["a", "b"], 8))
    )
    assert result.chance_correlation < 0.92


def test_a_noisier_group_with_the_same_map_does_not_differ():
    p_values = []
    for random in map(np.random.default_rng, range(8)):
        maps, sharpness = [random.standard_normal((12, 2))] * 20, np.repeat([6.0, 1.5], 10)
        answers = answers_of(maps, 200, random, sharpness, group=np.repeat(["a", "b"], 10))
        p_values.append(outcome_of(answers, None, 199, random).p_value)
    assert np.median(p_values) > 0.2


def test_conditions_are_told_from_groups_and_odd_labels_are_noted():
    random = np.random.default_rng(2)
    maps, labels, _ = swapped_groups(10, 2, (6, 6), random)
    who, labels = [*range(6), *range(6), 0, 1], ["A", *labels[1:], "lone", None]
    frame = answers_table(
        answers_of([*maps, *maps[:2]], 150, random, participant=who, session=labels)
    )
    with pytest.warns(nearer.FitWarning) as notes:
        result = nearer.compare(frame, by="session")
    assert (
        result.summary.items()
        >= {"design": "within", "groups": ["a", "b"], "is_exact": True}.items()
    )
    assert result.p_value == 2 / 64
    for own, words in zip(
        notes, ["count as one", "150 of the rows", "1 of the values"], strict=True
    ):
        assert words in str(own.message)


def test_three_groups_say_which_pairs_differ():
    random = np.random.default_rng(3)
    points = random.standard_normal((12, 2))
    maps = [points] * 16 + [points * [1, 0.3]] * 8
    pairs = nearer.compare(answers_of(maps, 100, random, group=np.repeat(list("abc"), 8))).pairs
    assert pairs.filter(pl.col("p_value") < 0.05).select("first", "second").rows() == [
        ("a", "c"),
        ("b", "c"),
    ]


@pytest.mark.parametrize(
    ("sizes", "columns", "words"),
    [
        ((3, 3), {}, "only 10 different ways"),
        ((5, 5), {"participant": [*range(5)] * 2}, "only 16 different ways"),
        ((1, 30), {}, "too few people"),
        ((8,), {}, "only the value 'a'"),
    ],
)
def test_too_few_people_are_refused(sizes, columns, words):
    with pytest.raises(nearer.InputError, match=words):
        nearer.compare(study(sizes, np.random.default_rng(0), 5, **columns))


def test_missing_columns_are_named():
    answers = study((4, 4), np.random.default_rng(0), 5)
    with pytest.raises(nearer.InputError, match="no column 'age'"):
        nearer.compare(answers, by="age")
    with pytest.raises(nearer.InputError, match="do not say who"):
        nearer.compare(replace(answers, participant=None))


def test_two_models_are_aligned_on_the_items_that_they_share():
    random = np.random.default_rng(4)
    points = random.standard_normal((20, 2))
    answers = answers_of([points], 6000, random)
    first = nearer.OrdinalEmbedding().fit(answers[:3000])
    second = nearer.STE(3).fit(
        replace(answers[3000:], items=np.array([*map(str, range(18)), "x", "y"], object))
    )
    with pytest.warns(nearer.FitWarning, match="4 of the items"):
        result = nearer.compare(first, second)
    assert (result.p_value, len(result.items)) == (None, 18)
    assert result.correlation > 0.95
    assert result.items["shift"].median() < 0.3
    for own in result.maps.values():
        assert np.square(pdist(own)).mean() == pytest.approx(1)
