"""Difference scaling, against an independent probit regression and known truth."""

import json
from collections import Counter
from itertools import combinations

import numpy as np
import polars as pl
import pytest
from difference_scales import coverage, power_scale, scale_answers
from reference import ROOT, real_export, study
from scipy.optimize import minimize
from scipy.stats import norm

import nearer
from nearer.data.kinds import QUADRUPLET, TRIPLET

GREYS = ROOT / "examples" / "greys.csv"


def design_matrix(table):
    """From R's columns alone: the second interval less the first."""
    pairs = ("S1", "S2"), ("S3", "S4") if "S4" in table.columns else ("S2", "S3")
    ends = np.hstack([np.sort(table.select(own).to_numpy()) for own in pairs])
    return np.einsum("ijk,j->ik", np.eye(ends.max())[ends - 1], [1, -1, -1, 1])[:, 1:]


def probit(design, responses, firth=False):
    def weights(scale):
        return np.exp(2 * norm.logpdf(m := design @ scale) - norm.logcdf(m) - norm.logcdf(-m))

    def loss(scale):
        penalty = np.linalg.slogdet(design.T * weights(scale) @ design)[1] / 2 if firth else 0
        return -norm.logcdf((2 * responses - 1) * (design @ scale)).sum() - penalty

    scale = minimize(loss, np.zeros(design.shape[1]), method="BFGS", jac="3-point").x
    errors = np.sqrt(np.diag(np.linalg.inv(design.T * weights(scale) @ design)))
    return np.append(0, scale), np.append(0, errors)


@pytest.mark.parametrize("name", ["mlds_triads11.csv", "mlds_quadruples10.csv"])
def test_the_exports_match_a_probit_regression(run, name):
    table = pl.read_csv(real_export(name))
    assert not run("scale", real_export(name), "-o", "out")[0]
    found = pl.read_csv("out/scale.csv")
    assert found.columns == ["item", "level", "value", "low", "high"]
    expected = probit(design_matrix(table), table["resp"].to_numpy())[0]
    np.testing.assert_allclose(found["value"], expected, atol=1e-3)
    if "Obs" not in table.columns:
        centres, errors = probit(design_matrix(table), table["resp"].to_numpy(), firth=True)
        np.testing.assert_allclose(found["low"], centres - 1.96 * errors, atol=2e-3)
        np.testing.assert_allclose(found["high"], centres + 1.96 * errors, atol=2e-3)
        return
    assert not run("scale", real_export(name), "--by", "Obs", "--normalize", "-o", "out")[0]
    for (observer,), own in table.group_by("Obs"):
        expected = probit(design_matrix(own), own["resp"].to_numpy())[0]
        found = pl.read_csv("out/scale.csv").filter(group=observer)["value"]
        np.testing.assert_allclose(found, expected / expected[-1], atol=1e-3)


def test_an_observer_without_noise_gets_the_penalised_scale():
    triads = np.array(list(combinations(range(1, 7), 3)))
    design = design_matrix(table := pl.DataFrame(triads, ["S1", "S2", "S3"]))
    responses = (design @ np.arange(1, 6) ** 0.6 > 0).astype(int)
    with pytest.warns(nearer.FitWarning, match="no maximum"):
        model = nearer.MLDS().fit(nearer.read(table.with_columns(resp=responses)))
    np.testing.assert_allclose(model.scale_, probit(design, responses, firth=True)[0], atol=2e-3)


@pytest.mark.filterwarnings("ignore::nearer.FitWarning")
@pytest.mark.parametrize(
    "case",
    [
        (10, 0.15, True, 2, 1, 0, False),
        (10, 0.15, False, 1, 1, 0, True),
        (8, 0.2, True, 2, 4, 0, False),
    ],
)
@pytest.mark.slow
def test_intervals_cover(case):
    assert 0.92 <= np.mean([coverage(*case, seed) for seed in range(250)]) <= 0.98


def test_observers_who_differ_widen_the_pooled_intervals_and_get_their_own_scales():
    random = np.random.default_rng(0)
    truths = np.array([power_scale(8, 0.15, own) for own in (0.3, 0.4, 0.6, 1.0)])
    answers = scale_answers(truths, TRIPLET, 12, random)
    wide, narrow = (
        np.ptp(nearer.MLDS().fit(own).intervals_[3]) for own in (answers, answers.bare())
    )
    assert wide > 2 * narrow
    found = nearer.scale(answers)
    for participant, pseudonym in found.participants.iter_rows():
        own = found.observers.filter(pseudonym=pseudonym)["value"]
        assert np.corrcoef(own, truths[int(participant[-1])])[0, 1] > 0.99
    assert len(found.figure("observers").axes) == 4


def test_normalising_saving_and_predicting(tmp_path):
    answers = nearer.read(GREYS)
    plain, model = (nearer.MLDS(normalize=own).fit(answers) for own in (False, True))
    assert (plain.scale_[0], plain.sigma_, model.scale_[-1]) == (0, 1, 1)
    np.testing.assert_allclose(model.scale_ / model.sigma_, plain.scale_)
    model.save(tmp_path / "scale.npz")
    again, (a, b, c) = nearer.load(tmp_path / "scale.npz"), plain.scale_[[0, 3, 8]]
    np.testing.assert_array_equal(again.intervals_, model.intervals_)
    chance = again.choice_probabilities([answers.items[[3, 0, 8]].tolist()])[0, 0]
    assert chance == pytest.approx(norm.cdf(c - 2 * b + a), abs=1e-4)


def test_levels_order_the_items_and_names_alone_may_not(run, tmp_path):
    names = np.array(["coal", "slate", "ash", "mist", "bone", "snow"], object)
    answers = scale_answers(power_scale(6, 0.2), TRIPLET, 60, np.random.default_rng(0))
    pl.DataFrame(names[answers.rows].tolist(), ["anchor", "near", "far"], orient="row").write_csv(
        "a.csv"
    )
    assert "--levels" in run("scale", "a.csv")[0]
    (tmp_path / "levels.csv").write_text(
        "Item;Level\n" + "".join(f"{own.upper()};{at},5\n" for at, own in enumerate(names))
    )
    assert not run("scale", "a.csv", "--levels", "levels.csv", "--figures", "pdf")[0]
    found = pl.read_csv("a-scale/scale.csv")
    assert (found["item"].to_list(), found["level"][1]) == (names.tolist(), 1.5)
    np.testing.assert_allclose(found["value"], nearer.MLDS().fit(answers).scale_)
    assert (tmp_path / "a-scale" / "scale.pdf").read_bytes().startswith(b"%PDF")


def test_what_gives_no_scale_is_refused():
    answers = nearer.read(GREYS)
    for source, settings, message in [
        (answers.swapped(), {}, "wrong way round.*--swap"),
        (answers[:3], {}, "too few"),
        (answers, {"levels": {2: 1}}, "no level for"),
        (answers, {"levels": dict.fromkeys(answers.items, 1)}, "all have the level 1"),
        (answers, {"n_components": 2}, "one dimension"),
        (nearer.read(answers.rows, kind="odd-one-out"), {}, "triads or quadruples"),
    ]:
        with pytest.raises(nearer.InputError, match=message):
            nearer.MLDS(**settings).fit(source)


def test_guessing_is_called_that():
    answers = scale_answers(np.zeros(8), TRIPLET, 3, np.random.default_rng(0))
    with pytest.warns(nearer.FitWarning, match="no better than guessing|does not rise"):
        nearer.scale(answers)


@pytest.mark.parametrize("by", [[], ["--by", "participant"]])
def test_what_is_shared_holds_no_ids(run, tmp_path, by):
    pl.read_csv(GREYS).with_columns(participant="secret-" + pl.col("participant")).write_csv(
        "a.csv"
    )
    assert not run("scale", "a.csv", "--figures", "svg", *by)[0]
    holding = {
        own.name for own in (tmp_path / "a-scale").iterdir() if "secret" in own.read_text("utf-8")
    }
    assert holding == {"participants.csv", *["scale.csv"] * bool(by)}
    assert len(
        json.loads((tmp_path / "a-scale" / "summary.json").read_text())["scales"]
    ) == 4 - bool(by)


def test_fits_and_scales_keep_out_of_one_anothers_folders(run):
    assert not run("fit", GREYS, "--no-report", "--method", "mlds", "-o", "out")[0]
    assert "another command" in run("scale", GREYS, "-o", "out")[0]
    assert not run("scale", GREYS, "-o", "scale")[0]
    assert "results of `nearer scale`" in run("fit", GREYS, "-o", "scale")[0]


@pytest.mark.parametrize("kind", [TRIPLET, QUADRUPLET])
def test_the_design_has_each_ordered_question_equally_often_and_reads_back(run, tmp_path, kind):
    levels = dict(zip("gfedcba", range(7), strict=True))
    pl.DataFrame({"item": list(levels), "level": levels.values()}).write_csv("levels.csv")
    arguments = "--design", "scale", "--levels", "levels.csv", "--ask-kind", kind, "--count", 700
    assert not run("ask", *arguments, "--seed", 0, "-o", "asked.csv")[0]
    asked = pl.read_csv("asked.csv")
    ranks = asked.select(pl.all().replace_strict(levels)).to_numpy()
    assert Counter(map(tuple, np.sort(ranks).tolist())) == dict.fromkeys(
        combinations(range(7), kind.width), 20
    )
    first, second = (np.sort(ranks[:, own]) for own in kind.option_pairs)
    is_lower = first[:, 1] <= second[:, 0]
    assert (is_lower | (second[:, 1] <= first[:, 0])).all()
    assert is_lower.mean() == 0.5

    truth = power_scale(7, 0.2)
    gaps = np.diff(truth[second] - truth[first])[:, 0] + np.random.default_rng(0).standard_normal(
        700
    )
    asked.with_columns(choice=(gaps < 0).astype(int)).write_csv("answers.csv")
    reading = ["--kind", kind, "--columns", ",".join(asked.columns), "--choice", "choice"]
    assert not run("scale", "answers.csv", "--levels", "levels.csv", *reading, "-o", "out")[0]
    assert np.corrcoef(pl.read_csv("out/scale.csv")["value"], truth)[0, 1] > 0.99
    assert len(nearer.scale_questions(levels=levels, kind=str(kind))) == 35


@pytest.mark.filterwarnings("ignore::nearer.FitWarning")
def test_conditions_keep_their_names_and_sessions_hide_their_ids():
    table = pl.read_csv(GREYS).with_row_index()
    numbered = table.with_columns(
        participant=pl.col("participant").str.slice(1), condition=1 + pl.col("index") % 2
    )
    found = nearer.scale(numbered.drop("index"), by="condition")
    assert [own["group"] for own in found.summary["scales"][:2]] == ["1", "2"]

    long = table.drop("index").with_columns(participant="secret-" + pl.col("participant"))
    found = nearer.scale(long.with_columns(visit=pl.col("participant") + "_day1"), by="visit")
    assert "secret" not in found.html() + json.dumps(found.summary)
    assert found.table["group"][0] == "secret-s1_day1"


@pytest.mark.parametrize("normalize", [False, True])
def test_each_observer_in_doubt_is_named_with_their_own_reason(normalize):
    scales = power_scale(7, 0.2) * np.array([[1], [1], [1], [-1], [1]])
    answers = scale_answers(scales, TRIPLET, 4, np.random.default_rng(0))[:-136]
    with pytest.warns(nearer.FitWarning):
        found = nearer.scale(answers, normalize=normalize)
    names = dict(found.participants.iter_rows())
    for person, reason in (("person-3", "wrong way round"), ("person-4", "too few")):
        assert [reason in own for own in found.notes if names[person] in own] == [True]
    assert "could not be estimated" in found.html()


def test_two_observers_who_differ_keep_the_intervals_of_their_answers():
    scales = [power_scale(8, 0.15, own) for own in (0.3, 1.0)]
    answers = scale_answers(scales, TRIPLET, 5, np.random.default_rng(0))
    np.testing.assert_allclose(
        *(nearer.MLDS().fit(own).intervals_ for own in (answers, answers.bare()))
    )
    assert "speak only of them" in str(nearer.scale(answers))


def test_numbered_items_without_an_order_get_a_warning():
    with pytest.warns(nearer.FitWarning, match="does not rise"):
        nearer.MLDS().fit(study(30, 3, 3000)[1])
