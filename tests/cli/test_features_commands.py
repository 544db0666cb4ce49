"""The commands that take features."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from known_truth import described_study

from nearer.io.write.tidy import answers_table


@pytest.fixture
def files(run):
    answers, truth, features = described_study(0.95, 60, 2, 15, np.random.default_rng(0))
    answers_table(answers).write_csv("answers.csv")
    table = pl.DataFrame(features).insert_column(0, pl.Series("item", truth.items))
    table.write_csv("all.csv")
    table[:48].write_csv("judged.csv")


def test_a_fit_says_what_features_did_and_marks_predicted_items(run, files):
    status, out, _ = run("fit", "answers.csv", "--features", "all.csv", "-o", "map")
    summary = json.loads(Path("map/summary.json").read_text())
    assert (status, summary["n_items"], summary["n_predicted_items"]) == (0, 60, 12)
    assert summary["holdout_accuracy"] > summary["holdout_accuracy_without_features"]
    assert summary["answers_needed"]["with_features"] < 0.7 * summary["answers_needed"]["without"]
    sentence = f"The features explain {summary['feature_share']:.0%}"
    assert sentence in out
    assert sentence in Path("map/report.html").read_text()
    points, pairs = (pl.read_csv(f"map/{name}.csv") for name in ("embedding", "distances"))
    assert (points["predicted"] == (points["item"] >= 48)).all()
    assert (points["radius"].is_not_null() == points["predicted"]).all()
    assert (pairs["predicted"] == (pairs["other"] >= 48)).all()


def test_placing_by_features_moves_no_other_item(run, files):
    run("fit", "answers.csv", "--features", "judged.csv", "--no-report", "-o", "map")
    Path("judged.csv").unlink()
    status, out, _ = run("place", "map", "--features", "all.csv", "-o", "more")
    before, after = (pl.read_csv(f"{name}/embedding.csv") for name in ("map", "more"))
    assert (status, after["predicted"].sum()) == (0, 12)
    assert "Placed 12 new items" in out
    assert after[:48].select(before.columns).equals(before)
    assert "answers about the new items, or their features" in run("place", "map")[0]


def test_ask_plan_and_score_take_features(run, files):
    given = "answers.csv", "--features", "all.csv"
    assert run("ask", *given, "--items", 54, "-o", "next.csv")[0] == 0
    assert pl.read_csv("next.csv").drop("sampler").to_numpy().max() == 53
    assert "Accuracy" in run("plan", *given, "--answers", 300)[1]
    assert "nearer's map" in run("score", *given, "-o", "scores.csv")[1]
    assert pl.read_csv("scores.csv")["learned"][0] > 0.65


def test_mistakes_are_named(run, files):
    Path("other.csv").write_text("item,x\na,1\nb,2\n")
    assert "must name the items" in run("fit", "answers.csv", "--features", "other.csv")[0]
    assert "first design" in run("ask", "--items", 9, "--features", "all.csv")[0]
    assert "pilot" in run("plan", "--items", 9, "--features", "all.csv")[0]
    assert "nearer features ." in run("fit", "answers.csv", "--features", ".")[0]
    kept = Path("all.csv").read_bytes()
    assert run("score", "answers.csv", "--features", "all.csv", "-o", "all.csv")[0]
    assert Path("all.csv").read_bytes() == kept
