"""The report's words, figures and tables, and the folder that holds them."""

import json
import re
from collections import Counter

import numpy as np
import polars as pl
import pytest
from bs4 import BeautifulSoup
from known_truth import unit_distances
from labelled_studies import labelled_study
from reference import ROOT, study
from scipy.spatial.distance import pdist, squareform

import nearer
from nearer.methods.registry import METHODS
from nearer.report.references import references


def test_distance_tables_match_brute_force():
    analysis = nearer.analyse(study(25, 3, 4000)[1])
    points, table = analysis.uncertainty.points, analysis.distances()
    np.testing.assert_allclose(table["distance"], unit_distances(points))
    assert table["distance"].is_between(table["low"], table["high"]).all()
    nearest = squareform(pdist(points)).argsort()[:, 1:4]
    assert analysis.neighbours(3)["other"].cast(int).to_list() == nearest.ravel().tolist()


@pytest.mark.parametrize(("kind", "start"), [("pdf", b"%PDF"), ("svg", b"<?xml")])
def test_figures_for_papers(tmp_path, kind, start):
    nearer.analyse(labelled_study(12, 2, 1000)).save(tmp_path, figures=kind)
    assert [path.read_bytes()[: len(start)] for path in tmp_path.glob(f"*.{kind}")] == [start] * 5
    assert "'=1+1" in pl.read_csv(tmp_path / "distances.csv")["item"]


def test_only_results_of_an_earlier_fit_are_replaced_or_removed(run, tmp_path):
    colours, folder = ROOT / "examples" / "colours.csv", tmp_path / "map"
    folder.mkdir()
    (folder / "participants.csv").write_text("the lab's own")
    for name in ("report.html", "embedding.csv", "summary.json"):
        (folder / name).write_text("the lab's own")
        assert "not from an earlier fit" in run("fit", colours, "-o", folder)[0]
        (folder / name).unlink()
    assert not run("fit", colours, "-o", folder)[0]
    assert "report.html" in json.loads((folder / "summary.json").read_text())["outputs"]
    assert "overwrite an input" in run("distances", folder, "-o", folder / "embedding.csv")[0]
    assert not run("fit", colours, "-o", folder, "--no-report")[0]
    names = sorted(path.name for path in folder.iterdir())
    assert names == ["embedding.csv", "model.npz", "participants.csv", "summary.json"]
    assert (folder / "participants.csv").read_text() == "the lab's own"


def text_of(analysis, section):
    return BeautifulSoup(analysis.html(), "html.parser").select_one(section).get_text(" ")


def test_positions_on_one_axis_have_intervals_that_hold_the_truth(tmp_path):
    truth, rows = study(40, 1, 3000)[:2]
    analysis = nearer.analyse(rows, nearer.OrdinalEmbedding(1))
    analysis.save(tmp_path)
    table = pl.read_csv(tmp_path / "positions.csv")
    assert table.columns == ["item", "position", "low", "high"]
    assert table["position"].is_sorted()
    true = np.ravel(getattr(truth, "points", truth))[table["item"]]
    true = (true - true.mean()) / np.sqrt(2 * true.var(ddof=1))
    true *= np.sign(true @ table["position"].to_numpy())
    assert ((table["low"].to_numpy() < true) & (true < table["high"].to_numpy())).mean() >= 0.85


def test_the_ceiling_stands_beside_the_score_on_the_same_questions():
    repeated = study(30, 2, 60)[1].repeat(20, axis=0)
    flips = np.random.default_rng(0).random(len(repeated)) < 0.35  # so these are harder
    repeated[flips] = repeated[flips][:, [0, 2, 1]]
    analysis = nearer.analyse(np.vstack([study(30, 2, 1500)[1], repeated]))
    ceiling, asked = (
        analysis.summary["noise_ceiling"],
        Counter((a, frozenset(rest)) for a, *rest in analysis.findings.answers.rows.tolist()),
    )
    credit = [
        right
        for fold in analysis.findings.assessment.folds
        for (a, *rest), right in zip(
            fold.scored.rows.tolist(), fold.map.credit(fold.scored), strict=True
        )
        if asked[a, frozenset(rest)] > 1
    ]
    assert ceiling["score"] == pytest.approx(np.mean(credit))
    assert ceiling["score"] <= ceiling["estimate"] <= ceiling["at_most"]
    assert f"the map predicts {ceiling['score']:.1%} of the answers" in text_of(analysis, "#trust")


@pytest.mark.parametrize("drop", [False, True])
def test_the_methods_state_exclusions_and_list_what_they_cite(tmp_path, drop):
    table = pl.DataFrame(study(12, 2, 1200)[1], ["anchor", "near", "far"]).with_row_index()
    table = table.with_columns(
        participant=pl.col("index") % 6,
        response_time=pl.when(pl.col("index") % 6 == 0).then(0.1).otherwise(2.0),
        near=pl.when(pl.col("index") >= 7).then("near"),
    )
    table.drop("index").write_csv(tmp_path / "answers.csv")
    with pytest.warns(nearer.FitWarning, match="set aside"):
        answers = nearer.read(tmp_path / "answers.csv")
    analysis = nearer.analyse(answers, drop_flagged=drop)
    text, works = (text_of(analysis, own) for own in ("#methods p", ".references"))
    assert "Of 1,200 records, we first excluded 7 " in text
    assert (
        f"Of 6, 1 (with 198 judgments) met a criterion and was {'excluded' if drop else 'retained'}"
        in text
    )
    years = re.findall(r"[ (]((?:19|20)\d\d)\)", text)
    assert len(years) >= 5
    assert set(years) == set(re.findall(r"\((\d{4})\)", works))


def test_every_work_that_the_source_cites_for_a_paper_has_a_reference():
    titles = [getattr(entry.load(), "title", "") for entry in METHODS.values()]
    assert all(len(references(title)) == 1 for title in titles if title)
