"""Defaults that protect the user: from swapped columns, leaked ids and replaced results."""

import json
import shutil
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from designs import DESIGNS, simulated_study
from reference import ROOT, study

import nearer
from nearer.workflow.swap_check import stop_if_swapped

COLOURS = ROOT / "examples" / "colours.csv"
IDS = ["5f3a9c1e7b2d4e6f8a0b1c2d", "A2XK7Q9PLM4ZT1", "kim@example.org", "=anna"]


def test_python_stops_at_swapped_columns(tmp_path):
    pl.read_csv(COLOURS).rename({"near": "far", "far": "near"}).write_csv(
        path := tmp_path / "a.csv"
    )
    for use in (nearer.analyse, nearer.OrdinalEmbedding().fit):
        with pytest.raises(nearer.InputError, match="look swapped"):
            use(nearer.read(path))
    assert nearer.analyse(nearer.read(path, swap=True)).summary["holdout_accuracy"] > 0.88
    as_it_is = nearer.OrdinalEmbedding().fit(nearer.read(path, swap=False))
    assert as_it_is.score(nearer.read(COLOURS)) < 0.2


@pytest.mark.parametrize("design", DESIGNS)
def test_no_design_looks_swapped(design):
    for seed, (n_items, noise) in enumerate([(8, "none"), (20, "ratio"), (60, "paper")] * 2):
        assert stop_if_swapped(simulated_study(design, n_items, 2, noise, 40, seed).answers) is None


def test_a_y_of_one_and_two_is_not_taken_for_counts():
    rows = study(10, 2, 200)[1]
    with pytest.raises(nearer.InputError, match="only 1 and 2"):
        nearer.OrdinalEmbedding().fit(rows, 1 + np.arange(200) % 2)
    assert nearer.STE().fit(rows, 1 + np.arange(200) % 3).score(rows) > 0.6


@pytest.mark.parametrize("is_fixed", [False, True])
def test_a_tools_test_questions_count_as_random_only_if_they_are(tmp_path, is_fixed):
    rows = study(30, 2, 1000)[1]
    rows[:300] = rows[np.arange(300) % (10 if is_fixed else 300)]
    table = pl.DataFrame(rows, ["Center", "Left", "Right"], orient="row").with_columns(
        pl.lit("p").alias("Participant ID"),
        pl.Series("Alg Label", ["Test"] * 300 + ["CrowdKernel"] * 700),
        Answer="Left",
    )
    table.write_csv(tmp_path / "next.csv")
    assert (nearer.read(tmp_path / "next.csv").sampler == "random").sum() == 300 * (not is_fixed)


def test_ids_stay_in_the_table_of_participants(run, tmp_path):
    (tmp_path / "raw").mkdir()
    for own, part in zip(IDS, pl.read_csv(COLOURS).iter_slices(500), strict=True):
        part.with_columns(participant=pl.lit(own)).write_csv(tmp_path / "raw" / f"run_{own}.csv")
    assert not run("fit", "raw", "-o", "out", "--figures", "svg")[0]
    for path in (tmp_path / "out").iterdir():
        held = [own.lstrip("=").encode() in path.read_bytes() for own in IDS]
        assert held == [path.name == "participants.csv"] * 4 or path.name == "report.html"
    page = (tmp_path / "out" / "report.html").read_text("utf-8")
    assert not any(own in page for own in IDS)

    assert set(nearer.load("out").participant_weights_) == set(IDS)
    shutil.copy("out/model.npz", "alone.npz")
    with pytest.warns(nearer.FitWarning, match="go by their pseudonyms"):
        names = set(nearer.load("alone.npz").participant_weights_)
    assert names == set(pl.read_csv("out/participants.csv")["pseudonym"])


def test_a_pseudonym_does_not_depend_on_the_id():
    table = pl.read_csv(COLOURS)
    weights = [
        nearer.analyse(
            nearer.read(table.with_columns(participant=pl.Series(ids * 500)))
        ).participants.select("pseudonym", "agreement")
        for ids in (["a", "b", "c", "d"], ["z", "y", "x", "w"])
    ]
    assert weights[0]["pseudonym"].to_list() == weights[1]["pseudonym"].to_list()[::-1]


def test_another_study_of_the_same_name_gets_a_folder_of_its_own(run):
    for name, count in (("a", 600), ("b", 900)):
        Path(name).mkdir()
        pl.read_csv(COLOURS).head(count).write_csv(f"{name}/responses.csv")
    for name in "abab":
        assert not run("fit", f"{name}/responses.csv", "--no-report")[0]
    sizes = {
        path.parent.name: json.loads(path.read_text())["n_answers"]
        for path in Path().glob("*/summary.json")
    }
    assert sizes == {"responses-map": 600, "responses-map-2": 900}


@pytest.mark.parametrize("locked", ["embedding.csv", "summary.json", "distances.csv"])
def test_a_locked_output_leaves_the_whole_folder_as_it_was(run, monkeypatch, locked):
    run("fit", COLOURS, "-o", "out", "--method", "ste")
    before = {path.name: path.read_bytes() for path in Path("out").iterdir()}

    def guarded(action):
        def attempt(*paths, **options):
            if Path(paths[-1]).name == locked:
                raise PermissionError(13, "The file is in use")
            return action(*paths, **options)

        return attempt

    for name in ("replace", "unlink"):
        monkeypatch.setattr(Path, name, guarded(getattr(Path, name)))
    message = run("fit", COLOURS, "-o", "out", "--no-report")[0]
    assert locked in message
    assert {path.name: path.read_bytes() for path in Path("out").iterdir()} == before


def people_with_a_guesser():
    rows = study(15, 2, 1200)[1]
    rows[:200:2] = rows[:200:2][:, [0, 2, 1]]
    table = pl.DataFrame(rows, ["anchor", "near", "far"], orient="row")
    names = np.repeat(["frank", "grace", "heidi", "irene", "james", "karen"], 200)
    return table.with_columns(participant=names)


def test_other_rows_get_another_folder_and_nobody_left_out_is_named(run):
    Path("d").mkdir()
    for (name,), table in people_with_a_guesser().group_by("participant"):
        table.write_csv(f"d/{name}.csv")
    for name in ("frank", "grace", "frank"):
        assert not run("fit", "d", "--where", f"participant!={name}", "--no-report")[0]
    assert sorted(path.name for path in Path().glob("d-*")) == ["d-map", "d-map-2"]
    assert "frank" not in Path("d-map/summary.json").read_text()


def test_a_loaded_model_weighs_the_right_people(tmp_path):
    table = people_with_a_guesser()
    nearer.analyse(table, drop_flagged=True).save(tmp_path / "a", report=False)
    assert "grace" in nearer.load(tmp_path / "a").participant_weights_
    nearer.OrdinalEmbedding().fit(table).save(tmp_path / "model.npz")
    for step in (37, 41):
        fewer = table.filter(pl.int_range(pl.len()) % step > 0)
        people = nearer.analyse(fewer, nearer.load(tmp_path / "model.npz")).participants
        assert people.filter(pl.col("weight") < 0.5)["participant"].to_list() == ["frank"]
