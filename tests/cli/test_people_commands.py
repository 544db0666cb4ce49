"""What `nearer fit` says of people, `nearer compare`, and the pages that they write."""

import json

import numpy as np
import polars as pl
import pytest
from differing_people import answers_of
from reference import ROOT
from scipy.spatial.distance import pdist

import nearer

SQUARES = ROOT / "examples" / "squares.csv"
HOSTILE = "=<script>alert(1)</script>$^$"


def test_a_fit_finds_clusters_compares_groups_and_keeps_ids_private(run, tmp_path):
    table = pl.read_csv(SQUARES).with_columns(
        participant="secret" + pl.col("participant"), task=pl.col("group").replace("size", HOSTILE)
    )
    table.write_csv("answers.csv")
    status, output, _ = run("fit", "answers.csv", "--by", "task", "-o", "out")
    folder = tmp_path / "out"
    summary, people = (
        json.loads((folder / "summary.json").read_text()),
        pl.read_csv(folder / "participants.csv"),
    )

    assert status == 0
    assert "2 clusters of 12 and 8 people" in output
    assert people["cluster"].to_list() == [1] * 12 + [2] * 8
    assert not people["flagged"].any()
    assert summary["comparison"]["p_value"] < 0.01
    assert summary["comparison"]["correlation"] == pytest.approx(
        summary["differences"]["cluster_correlation"], abs=0.05
    )
    assert pl.read_csv(folder / "group_maps.csv")["group"].unique().sort().to_list() == [
        f"'{HOSTILE}",
        "shade",
    ]
    assert "<script>alert" not in (folder / "report.html").read_text("utf-8")
    assert [own.name for own in folder.iterdir() if b"secret" in own.read_bytes()] == [
        "participants.csv"
    ]
    first = pl.read_csv(folder / "cluster_maps.csv").filter(cluster=1)
    sizes = [["tiny", "small", "big", "huge"].index(own.split()[0]) for own in first["item"]]
    assert abs(np.corrcoef(sizes, first["dim1"])[0, 1]) > 0.97

    status, _, errors = run("compare", "answers.csv", "--by", "task", "-o", "out")
    assert "holds the results of a fit" in f"{status}{errors}"


def test_the_individual_method_predicts_for_each_participant(run, tmp_path):
    assert run("fit", SQUARES, "--method", "individual", "--no-report", "-o", "out")[0] == 0
    rows = [("tiny white", "tiny black", "huge white", own) for own in ("s1", "s20")]
    pl.DataFrame(rows, ["anchor", "a", "b", "participant"], orient="row").write_csv("asked.csv")
    assert run("predict", "out", "asked.csv", "-o", "said.csv")[0] == 0
    assert pl.read_csv("said.csv")["near"].to_list() == ["tiny black", "huge white"]


def test_compare_writes_its_folder_for_answers_and_for_two_models(run, tmp_path):
    assert "Their maps differ" in run("compare", SQUARES, "--by", "group", "--figures", "pdf")[1]
    assert {own.name for own in (tmp_path / "squares-comparison").iterdir()} == {
        "comparison.html",
        "comparison.pdf",
        "shifts.csv",
        "group_maps.csv",
        "summary.json",
    }
    answers = nearer.read(SQUARES)
    for name in ("size", "shade"):
        nearer.STE().fit(answers[answers.column("group") == name]).save(f"{name}.npz")
    assert (
        "on the 16 items that they share" in run("compare", "size.npz", "shade.npz", "-o", "two")[1]
    )
    assert pl.read_csv("two/shifts.csv").columns == ["item", "shift"]


def test_people_who_differ_only_in_noise_are_alike_and_reliability_is_true():
    random = np.random.default_rng(0)
    maps, sharpness = [random.standard_normal((20, 2))] * 30, np.tile([1.0, 4.0], 15)
    analysis = nearer.analyse(answers_of(maps, 100, random, sharpness))
    found = analysis.summary["differences"]
    assert (found["in_view"], found["in_consistency"], found["n_clusters"]) == (
        "alike",
        "differ",
        1,
    )
    assert analysis.axis_weights is None
    halves = [
        nearer.OrdinalEmbedding().fit(answers_of(maps[:15], 100, random, sharpness[:15]))
        for _ in range(2)
    ]
    true = np.corrcoef([pdist(own.embedding_[:, :2]) for own in halves])[0, 1]
    assert analysis.summary["reliability"]["split_half"] == pytest.approx(true, abs=0.04)


def test_two_fits_give_distances_in_one_unit():
    random = np.random.default_rng(1)
    points = random.standard_normal((15, 2))
    one, other = (
        nearer.analyse(answers_of([points], 1500, random, own).bare()).distances() for own in (2, 6)
    )
    assert (one["distance"] ** 2).mean() == pytest.approx(1)
    assert ((one["low"] > other["high"]) | (other["low"] > one["high"])).mean() < 0.03


def test_a_given_dimension_of_one_does_not_hide_that_people_differ():
    frame = pl.read_csv(SQUARES).rename({"group": "task"})
    summary = nearer.analyse(frame, nearer.OrdinalEmbedding(1), by="task").summary
    assert summary["differences"]["cluster_sizes"] == [12, 8]
    assert summary["comparison"]["p_value"] < 0.01
