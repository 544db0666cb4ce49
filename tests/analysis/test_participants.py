"""Flags and the noise ceiling, on simulated people whose faults are known."""

import json
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from known_truth import careless_study
from reference import random_questions, study

import nearer
from nearer.analysis.noise_ceiling import noise_ceiling
from nearer.io.arrays import as_answers
from nearer.io.write.tidy import answers_table


def test_careless_people_are_flagged_and_honest_ones_are_not():
    answers = careless_study("ratio", 50, 300, np.random.default_rng(0))
    table = nearer.analyse(answers).participants
    flagged = table["flagged"].to_numpy().reshape(-1, 10)
    assert flagged[:, :2].mean() >= 0.95
    assert flagged[:, 2:].mean() <= 0.02
    assert table["reason"][1::10].str.contains("'left' in 100%").all()
    assert abs(table["agreement"].median() - 0.73) < 0.02


def test_agreement_comes_from_a_map_without_them():
    # A map of this size would memorise much of these coin tosses.
    answers = replace(
        as_answers(study(100, 2, 1200, scale=1e-9)[1]), participant=np.arange(1200) % 4
    )
    with pytest.warns(nearer.FitWarning):
        analysis = nearer.analyse(answers, nearer.STE(6))
    assert analysis.summary["training_accuracy"] > 0.8
    assert analysis.participants["agreement"].max() < 0.6


def test_each_sign_gives_its_own_reason():
    who = np.arange(3000) // 300
    answers = replace(
        as_answers(study(20, 2, 3000)[1]).reordered(who != 3),
        participant=who,
        response_time=np.where(who == 1, 0.4, 3.0),
        attention_checks=np.full(3000, 10.0),
        failed_checks=np.where(who == 2, 4.0, 1.0),
        side=np.full(3000, "left"),  # by design, so it singles nobody out
    )
    reasons = nearer.analyse(answers).participants["reason"].to_list()
    assert reasons[1].startswith("too fast: 0.4 s")
    assert reasons[2] == "failed 4 of 10 attention checks"
    assert reasons[3].startswith("seems to answer the opposite")
    assert reasons.count(None) == 7


def test_nobody_is_dropped_unless_asked(run, tmp_path):
    answers = careless_study("sharp", 20, 20, np.random.default_rng(1))
    names = np.array([f"=p{person}" for person in answers.participant], object)
    answers_table(replace(answers, participant=names)).write_csv(tmp_path / "a.csv")
    for options, n_answers in [([], 2000), (["--drop-flagged"], 1600)]:
        status, out, _ = run("fit", "a.csv", "--no-report", *options)
        summary = json.loads((tmp_path / "a-map" / "summary.json").read_text())
        table = pl.read_csv(tmp_path / "a-map" / "participants.csv")
        assert not status
        assert "4 participants. participants.csv says why" in out
        assert summary["n_answers"] == n_answers
        careless = sorted(table["pseudonym"][[0, 1, 10, 11]])
        assert summary["dropped_participants"] == careless * len(options)
        assert table.columns[:5] == ["participant", "answers", "agreement", "flagged", "reason"]
        assert table["participant"].to_list() == [f"'=p{person}" for person in range(20)]


@pytest.mark.parametrize("repeats", [2, 10])
@pytest.mark.parametrize("shape", [0.3, 1, 4])
def test_noise_ceiling(repeats, shape):
    random = np.random.default_rng(0)
    rows, chances = random_questions(random, 300, 4000), random.beta(shape, shape, 4000)
    answers = as_answers(
        np.tile(rows, (repeats, 1)), random.random(4000 * repeats) < np.tile(chances, repeats)
    )
    ceiling, best = noise_ceiling(answers, []), np.maximum(chances, 1 - chances).mean()
    assert ceiling.at_least < best < ceiling.at_most
    assert ceiling.estimate == pytest.approx(best, abs=0.02)
    assert noise_ceiling(as_answers(rows), []) is None
