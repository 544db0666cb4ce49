"""Scores of embeddings, where it is known how well each predicts."""

from dataclasses import replace

import numpy as np
import pytest
from known_truth import described_study, observer
from reference import slow_but_first

import nearer
from nearer.data.kinds import kind_named
from nearer.design.simulation import simulate


def by_name(table):
    return {row["embedding"]: row for row in table.iter_rows(named=True)}


@pytest.mark.parametrize("kind", ["triplet", "odd-one-out"])
@pytest.mark.slow
def test_a_transform_recovers_a_distorted_map_and_gains_nothing_from_noise(kind):
    random = np.random.default_rng(0)
    truth = observer("ratio", 60, 3, random)
    answers, further = (
        simulate(truth, n, random, kinds=[kind_named(kind)]) for n in (9000, 90_000)
    )
    stretched, noise = truth.points * [1, 1, 8], random.standard_normal((60, 200))
    embeddings = {"noise": noise, "stretched": stretched, "true": truth.points}
    table = nearer.score_features(embeddings, answers)
    assert table["embedding"][:4].to_list() == ["true", "stretched", "noise", "nearer's map"]
    rows, best = by_name(table), truth.accuracy(further)
    assert rows["true"]["accuracy_low"] < best < rows["true"]["accuracy_high"]
    assert rows["stretched"]["accuracy_high"] < best - 0.03 < rows["stretched"]["learned"]
    assert rows["noise"]["learned_low"] <= table["chance"][0] <= rows["noise"]["learned_high"]
    assert rows["nearer's map"]["accuracy"] == pytest.approx(best, abs=0.025)


@pytest.mark.parametrize("kind", slow_but_first("triplet", "rank-2-of-8"))
def test_repeats_and_rankings_do_not_leak_into_the_own_map(kind):
    random = np.random.default_rng(1)
    truth = observer("paper", 30, 2, random)
    guesser = replace(truth, points=0 * truth.points)
    answers = simulate(guesser, 500, random, kinds=[kind_named(kind)])[np.tile(np.arange(500), 4)]
    rows = by_name(nearer.score_features(truth.points, answers))
    assert rows["nearer's map"]["accuracy"] < 0.58
    assert kind != "triplet" or rows["noise ceiling"]["repeats"] > 0.95


def test_too_few_questions_are_refused():
    answers, _, features = described_study(0.9, 10, 2, 3, np.random.default_rng(0))
    with pytest.raises(nearer.InputError, match="Too few questions"):
        nearer.score_features(features, answers)
