"""Bad answers and settings get a clear error, and never reach a kernel."""

import numpy as np
import pandas as pd
import pytest
from reference import study

import nearer

_, ROWS = study(10, 2, 200)


@pytest.fixture(autouse=True)
def no_engine(monkeypatch):
    monkeypatch.setattr(
        "nearer.engine.factory.NumbaEngine", lambda *_: pytest.fail("reached the engine")
    )


def with_cell(value):
    rows = ROWS.astype(type(value))
    rows[7, 1] = value
    return rows


@pytest.mark.parametrize(
    ("answers", "message"),
    [
        ([], "no answers"),
        (np.zeros((0, 3), int), "no answers"),
        (pd.DataFrame(columns=["anchor", "near", "far"]), "no answers"),
        (with_cell(np.nan), "row 7, column 1, NaN is not an id"),
        (with_cell(np.inf), "row 7, column 1, inf is not an id"),
        (with_cell(-1), "row 7, column 1, -1 is negative"),
        (with_cell(2.5), "row 7, column 1, 2.5 is not a whole number"),
        (with_cell(2**32 + 1), "row 7, column 1, 4294967297 is too large to be a row number"),
        (with_cell(1e300), "too large"),
        (with_cell(int(ROWS[7, 0])), "row 7 repeats an item"),
        ([[0, 1, 2], [0, None, 2]], "row 1, column 1, NaN"),
        ([[0, 1, 2], [0, 1]], "three items"),
        (ROWS[:, :2], r"shape \(200, 2\)"),
        (ROWS > 3, "not bool"),
        ("answers.csv", "nearer.read"),
        (pd.DataFrame(with_cell(np.nan)), "row 7 .* is missing"),
        (
            pd.DataFrame({"anchor": ["a", "b"], "near": ["b", None], "far": "c"}),
            "row 1 .* is missing",
        ),
        (pd.DataFrame(ROWS, columns=["left", "right", "centre"]), "columns are 'left', 'right'"),
    ],
)
def test_bad_answers(answers, message):
    with pytest.raises(nearer.InputError, match=message):
        nearer.STE().fit(answers)


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (nearer.STE(0), "n_components must be a whole number from 1"),
        (nearer.STE(2.5), "n_components"),
        (nearer.TSTE("2"), "n_components"),
        (nearer.RankPGD(10), "10 items span at most 9 dimensions"),
        (nearer.STE(max_iter=0), "max_iter"),
        (nearer.STE(random_state=-1), "random_state"),
        (nearer.STE(n_jobs=0), "n_jobs"),
        (nearer.CKL(mu=-1), "mu must be"),
        (nearer.GNMDS(lambd=np.nan), "lambd must be"),
        (nearer.SOE(margin=0), "margin must be"),
        (nearer.SOE(n_init=0), "n_init must be"),
        (nearer.NuclearPGD(radius="large"), "radius must be .* or 'auto'"),
        (nearer.NuclearPGD(max_diagonal=0), "max_diagonal must be"),
        (nearer.RankPGD(loss="0-1"), "score"),
        (nearer.RankPGD(loss=lambda z: np.clip(0.5 + z / 4, 0, 1)), "must not reach 0 or 1"),
        (nearer.STE(heavy_tailed=True, loss="hinge"), "must be 'logistic'"),
        (nearer.RankPGD(loss=np.tanh), "A link must be"),
        (nearer.RankPGD(loss=lambda z: z > 0), "A link must be"),
        (nearer.RankPGD(loss=lambda z: max(z, 0)), "array of margins"),
    ],
)
def test_bad_settings(estimator, message):
    with pytest.raises(nearer.InputError, match=message):
        estimator.fit(ROWS)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"y": np.ones(3)}, "each of the 200 rows"),
        ({"y": np.r_[-1, 0, np.ones(198)]}, r"y\[1\] is 0"),
        ({"y": np.r_[0.5, np.ones(199)]}, r"y\[0\] is 0.5"),
        ({"n_objects": 9}, "above the largest id, 9"),
        ({"init": np.ones((10, 3))}, r"\(10, 2\)"),
        ({"init": np.full((10, 2), np.nan)}, "finite"),
        ({"init": np.ones((10, 2))}, "one point"),
    ],
)
def test_bad_fit_options(options, message):
    with pytest.raises(nearer.InputError, match=message):
        nearer.STE().fit(ROWS, **options)


def test_unconnected_groups_are_named():
    rows = [["ant", "bee", "cow"], ["cow", "dog", "ant"], ["oak", "elm", "ash"]]
    with pytest.raises(nearer.InputError) as error:
        nearer.OrdinalEmbedding().fit(rows)
    assert "2 groups" in str(error.value)
    assert "4 items: 'ant', 'bee', 'cow', 'dog'\n  3 items: 'ash', 'elm', 'oak'" in str(error.value)


def test_answers_cannot_be_built_out_of_range():
    for row in ([0, 1, 3], [0, 1, -1]):
        with pytest.raises(nearer.InputError, match="positions among the 3 items"):
            nearer.Answers(np.arange(3), np.array([row], np.int32))
    rows = np.array([[0, 1, 2]], np.int32)
    with pytest.raises(nearer.InputError, match="twice"):
        nearer.Answers(np.array([4, 5, 4]), rows)
    with pytest.raises(nearer.InputError, match="positive and finite"):
        nearer.Answers(np.arange(3), rows, counts=np.array([np.nan], np.float32))
