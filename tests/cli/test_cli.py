"""The commands, and the care that they take of files."""

import csv
import json
import re
import subprocess
import sys

import numpy as np
import pytest
from reference import ROOT, real_file, shape_agreement
from scipy.stats import beta

import nearer
from nearer.cli import terminal
from nearer.methods.registry import METHODS

COLOURS = ROOT / "examples" / "colours.csv"


def coordinates(path):
    with path.open(encoding="utf-8") as file:
        return {item: list(map(float, rest)) for item, *rest in list(csv.reader(file))[1:]}


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("method", [own for own in METHODS if own not in ("individual", "mlds")])
def test_each_method_recovers_the_colours(run, tmp_path, method):
    status, output, _ = run("fit", COLOURS, "--method", method)
    folder = tmp_path / "colours-map"
    summary = json.loads((folder / "summary.json").read_text())
    fitted = coordinates(folder / "embedding.csv")
    truth = coordinates(ROOT / "examples" / "colour_points.csv")
    model = nearer.load(folder / "model.npz")

    assert status == 0
    assert f"predicts {summary['holdout_accuracy']:.1%} of these participants' answers" in output
    assert summary.items() >= {"n_items": 16, "n_answers": 2000, "method": method}.items()
    assert 0.8 < summary["holdout_accuracy"] < 0.95
    assert shape_agreement(list(fitted.values()), [truth[item] for item in fitted]) > 0.9
    assert list(fitted) == model.items_.tolist()
    np.testing.assert_array_equal(list(fitted.values()), model.embedding_)


@pytest.mark.slow
def test_real_answers_give_the_librarys_map(run, tmp_path):
    path = real_file("faces36")
    run("fit", path, "-o", "out", "--dim", 3)
    summary = json.loads((tmp_path / "out" / "summary.json").read_text())
    assert summary["n_participants"] == 39
    assert summary["holdout_accuracy"] > 0.7
    np.testing.assert_array_equal(
        nearer.load(tmp_path / "out" / "model.npz").embedding_,
        nearer.OrdinalEmbedding(3).fit_transform(nearer.read(path)),
    )


def test_simulate_fit_predict(run, tmp_path):
    run("simulate", "--items", 12, "--scale", 4, "-o", "answers.csv", "--truth", "truth.csv")
    assert run("simulate", "--items", 12, "--scale", 4)[1] == (tmp_path / "answers.csv").read_text()
    run("fit", "answers.csv", "--method", "ste")
    truth, fitted = (
        coordinates(tmp_path / name) for name in ("truth.csv", "answers-map/embedding.csv")
    )
    assert shape_agreement(list(truth.values()), list(fitted.values())) > 0.99

    (tmp_path / "questions.csv").write_text("anchor,left,right\n0,1,2\n0,2,1\n0,1,new\n")
    status, output, notes = run("predict", "answers-map", "questions.csv")
    header, first, second, unknown = output.splitlines()
    model = nearer.load(tmp_path / "answers-map" / "model.npz")
    *order, probability = first.split(",")
    assert (status, header, unknown) == (0, "anchor,near,far,probability", "0,1,new,0.5")
    assert first == second
    assert float(probability) == model.choice_probabilities([order])[0, 0] > 0.5
    assert "'new'" in notes


def test_the_example_is_what_its_command_simulates(run):
    points = ROOT / "examples" / "colour_points.csv"
    assert run("simulate", "--points", points, "--answers", 2000)[1] == COLOURS.read_text()


def test_a_formula_stays_text(run, tmp_path):
    (tmp_path / "a.csv").write_text(re.sub(r"\bred\b", "=1+1", COLOURS.read_text()))
    run("fit", "a.csv")
    assert "'=1+1" in coordinates(tmp_path / "a-map" / "embedding.csv")
    run("predict", "a-map", "a.csv", "-o", "predicted.csv")
    assert not re.search("(^|,)=", (tmp_path / "predicted.csv").read_text(), re.MULTILINE)
    assert "=1+1" in nearer.read(tmp_path / "predicted.csv").items


def test_few_answers_say_so(run, tmp_path):
    (tmp_path / "few.csv").write_text("anchor,near,far\na,b,c\nb,c,d\nd,a,b\n")
    status, output, notes = run("fit", "few.csv", "--method", "ste")
    summary = json.loads((tmp_path / "few-map" / "summary.json").read_text())
    assert (status, summary["holdout_accuracy"], summary["converged"]) == (0, None, False)
    assert "not measured" in output
    assert "no minimum" in notes


def test_the_run_ends_with_the_guarantee(run, tmp_path):
    header, *rows = COLOURS.read_text().splitlines()
    for n_people in (9, 10):
        lines = (f"{row},p{number % n_people}" for number, row in enumerate(rows))
        (tmp_path / "a.csv").write_text("\n".join([f"{header},participant", *lines]))
        output = run("fit", "a.csv", "--method", "ste")[1]
        summary = json.loads((tmp_path / "a-map" / "summary.json").read_text())
        accuracy, count = summary["holdout_accuracy"], summary["n_holdout"] / 2  # for five folds
        assert summary["n_holdout"] == len({(a, *sorted(b)) for a, *b in csv.reader(rows)})
        bound = beta.ppf(0.05, accuracy * count, (1 - accuracy) * count + 1)
        assert summary["holdout_accuracy_lower_bound"] == pytest.approx(bound)
        assert output.endswith(
            f"predicts {accuracy:.1%} of these participants' answers to new questions; "
            f"at least {int(1000 * bound) / 10}%, with 95% confidence.\n"
        )
        assert ("New people (approximate)" in output) == (n_people == 10)
        assert f"relative error of {summary['fisher_gram_error']:.2g}" in output


def test_repeats_and_adaptive_questions_qualify_the_guarantee(run, tmp_path):
    header, *rows = COLOURS.read_text().splitlines()
    lines = (f"{row},{number // 2},greedy" for number, row in enumerate(rows))
    (tmp_path / "a.csv").write_text("\n".join([f"{header},question,sampler", *lines]))
    output = run("fit", "a.csv")[1]
    assert "No question is marked as random" in output
    assert "questions that were left out, counting each question once" in output


def test_a_bound_at_chance_says_so_first(run):
    run("simulate", "--scale", 1e-6, "--answers", 3000, "--seed", 1, "-o", "noise.csv")
    output = run("fit", "noise.csv")[1]
    assert output.startswith("This map predicts no better than chance")
    assert output.endswith("Guessing scores 50.0%.\n")


def test_paper_writes_its_figure_and_table(run, tmp_path):
    options = ["--items", 12, "--dim", 3, "--scale", 2, "--answers", 2000, "--answers", 500]
    status, output, _ = run("paper", *options, "--trials", 3, "-o", "out")
    with (tmp_path / "out" / "table.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert status == 0
    assert "no better than guessing" in output
    assert [row["answers"] for row in rows] == ["500"] * 4 + ["2000"] * 4
    assert float(rows[4]["gram_error"]) < float(rows[0]["gram_error"])
    assert (tmp_path / "out" / "figure.png").read_bytes().startswith(b"\x89PNG")


def test_a_column_that_prevents_holding_out_is_named(run, tmp_path):
    header, *rows = COLOURS.read_text().splitlines()
    (tmp_path / "a.csv").write_text(
        "\n".join([f"{header},question", *(f"{row},which?" for row in rows)])
    )
    assert (
        "the `question` column ties the answers into too few groups (1)" in run("fit", "a.csv")[1]
    )


def test_long_work_shows_progress(run, monkeypatch):
    assert "step" not in run("fit", COLOURS)[2]
    monkeypatch.setattr(terminal, "_QUIET_SECONDS", 0)
    assert "and all but some: pass" in run("fit", COLOURS)[2]


@pytest.mark.parametrize("failure", [OSError(28, "No space left on device"), KeyboardInterrupt()])
def test_a_failed_run_leaves_earlier_results_whole(run, tmp_path, monkeypatch, failure):
    run("fit", COLOURS, "-o", "out")
    before = contents(tmp_path / "out")

    def fail_midway(model, file):
        file.write(b"half")
        raise failure

    monkeypatch.setattr("nearer.io.write.result_folder.write_model", fail_midway)
    assert run("fit", COLOURS, "-o", "out", "--dim", 3)[0] != 0
    assert contents(tmp_path / "out") == before


def test_inputs_are_never_overwritten(run, tmp_path):
    run("fit", COLOURS, "-o", "out")
    (tmp_path / "embedding.csv").write_bytes(COLOURS.read_bytes())
    (tmp_path / "link.csv").symlink_to("embedding.csv")
    for command in (
        ["fit", "embedding.csv", "-o", "."],
        ["fit", "link.csv", "-o", "out/.."],
        ["fit", "embedding.csv", "-o", "absent/.."],
        ["predict", "out", "link.csv", "-o", "embedding.csv"],
        ["predict", "out", "link.csv", "-o", "out/model.npz"],
        ["simulate", "--points", "out/embedding.csv", "--truth", "out/embedding.csv"],
    ):
        assert "would overwrite an input" in run(*command)[0]
    assert (tmp_path / "embedding.csv").read_bytes() == COLOURS.read_bytes()


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (["fit", "absent.csv"], "absent.csv: No such file"),
        (["fit", COLOURS, "--dim", 16], "16 items span at most 15"),
        (["fit", COLOURS, "-o", COLOURS], "not a writable folder"),
        (["fit", COLOURS, COLOURS], "given twice"),
        (["predict", COLOURS, COLOURS], "not a nearer model"),
        (["simulate", "--points", COLOURS], "must have the columns item, dim1"),
        (["paper", "--items", 5], "more than d + 2 items"),
        (["simulate", "--scale", 0], "scale must be above 0"),
        (["simulate", "--answers", 10**12], "number of answers must be"),
    ],
)
def test_errors_are_one_message_and_write_nothing(run, tmp_path, command, message):
    assert message in run(*command)[0]
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("arguments", "absent"),
    [
        (["-c", "import nearer"], {"numba", "sklearn"}),
        (["-m", "nearer", "--help"], {"numba", "sklearn"}),
        (["-m", "nearer", "fit", str(COLOURS)], {"sklearn"}),
    ],
)
def test_heavy_libraries_load_only_when_needed(tmp_path, arguments, absent):
    command = [sys.executable, "-X", "importtime", *arguments]
    log = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stderr
    loaded = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "nearer" in loaded
    assert not loaded & absent
