"""Planning a study, choosing its questions, and placing new items."""

import io

import numpy as np
import polars as pl
import pytest
from known_truth import chosen_study, observer
from reference import shape_agreement, study
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

import nearer
from nearer.design.simulation import simulate


@pytest.mark.parametrize("kind", ["triplet", "odd-one-out", "quadruplet", "rank-2-of-5"])
@pytest.mark.parametrize(("n_items", "count"), [(6, 3), (7, 100), (41, 20), (50, 137), (500, 1000)])
def test_first_design_is_balanced_and_connected(kind, n_items, count):
    rows = nearer.next_questions(count=count, items=n_items, kind=kind, random_state=count)
    assert len(rows) == count
    assert (np.diff(np.sort(rows)) > 0).all()
    assert np.ptp(np.bincount(rows.ravel(), minlength=n_items)) <= 2
    links = coo_array(
        (np.ones(rows.size), (rows[:, 0].repeat(rows.shape[1]), rows.ravel())), (n_items, n_items)
    )
    assert connected_components(links, directed=False)[0] == 1


def test_too_few_questions_to_connect_the_items():
    with pytest.raises(nearer.InputError, match="at least 50 questions"):
        nearer.next_questions(count=49, items=100)


@pytest.mark.slow
def test_chosen_questions_match_twice_as_many_random_ones():
    errors = []
    for seed in range(12):
        random = np.random.default_rng(seed)
        truth = observer("ratio", 30, 2, random)
        studies = chosen_study(truth, 80, random), simulate(truth, 30 * 160, random)
        test = simulate(truth, 20_000, random, noise_free=True)
        errors.append([1 - nearer.OrdinalEmbedding().fit(each).score(test) for each in studies])
    chosen, drawn = np.mean(errors, axis=0)
    assert chosen < drawn


def test_a_batch_is_varied_shuffled_and_marked():
    rows = study(40, 2, 2000)[1]
    model = nearer.OrdinalEmbedding().fit(rows)
    table = nearer.next_questions(model, rows, 400, as_table=True, random_state=0)
    assert table.columns == ["anchor", "left", "right", "sampler"]
    assert 120 < np.flatnonzero(table["sampler"] == "random").mean() < 280
    chosen = table.filter(sampler="adaptive").drop("sampler").to_numpy()
    assert len({(anchor, *sorted(options)) for anchor, *options in chosen.tolist()}) == 360
    assert np.bincount(chosen.ravel()).max() < 2 * chosen.size / 40
    assert 0.4 < model.score(chosen) < 0.6

    about_new = (nearer.next_questions(model, rows, 100, items=41, random_state=0) == 40).sum()
    assert about_new > 3 * 300 / 41
    asked = nearer.next_questions(None, rows + 1, 1000, random_state=0)
    assert asked.min() == 1  # 0 is only a gap among the ids


def test_plan_matches_studies_that_were_run():
    plan = nearer.plan(n_items=40, dimension=2, noise=0.2, budgets=[4000, 400])
    assert plan["answers"].to_list() == [400, 4000]
    assert plan["best_accuracy"][0] == pytest.approx(0.8, abs=0.01)
    assert plan["map_error"][0] > 2 * plan["map_error"][1]
    assert (plan["paper_bound"] > plan["excess_loss"]).all()

    random = np.random.default_rng(0)
    truth = observer("ratio", 200, 3, random)
    answers, test = (simulate(truth, count, random) for count in (16_000, 50_000))
    expected = nearer.plan(answers[:4000], budgets=[16_000])["accuracy"][0]
    scores = [nearer.OrdinalEmbedding().fit(part).score(test) for part in (answers[:4000], answers)]
    assert scores[0] + 0.02 < expected == pytest.approx(scores[1], abs=0.015)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, "number of items"),
        ({"n_items": 20, "noise": 0.7}, "noise must be"),
        ({"n_items": 5, "dimension": 5}, "at most 4 dimensions"),
        ({"n_items": 20, "budgets": [10**9]}, "too many to simulate"),
        ({"pilot": [[0, 1, 2]] * 60, "n_items": 3}, "Leave those out"),
    ],
)
def test_bad_plans(settings, message):
    with pytest.raises(nearer.InputError, match=message):
        nearer.plan(**settings)


@pytest.mark.parametrize("name", ["OrdinalEmbedding", "STE", "CKL", "SOE", "NuclearPGD"])
def test_new_items_are_placed_and_the_rest_stay(name):
    points, rows = study(40, 2, 8000)
    is_new = np.arange(40) % 8 == 7
    is_about_new = is_new[rows].any(axis=1)
    model = getattr(nearer, name)().fit(rows[~is_about_new])
    before = model.embedding_.copy()
    placed = model.place(rows[is_about_new])
    np.testing.assert_array_equal(model.embedding_, before)
    np.testing.assert_array_equal(placed.embedding_[~is_new], before[~is_new[:39]])
    assert shape_agreement(placed.embedding_[is_new], points[is_new]) > 0.95
    assert (
        shape_agreement(placed.embedding_, points)
        > shape_agreement(before[~is_new[:39]], points[~is_new]) - 0.01
    )


def test_items_that_cannot_be_placed():
    model = nearer.OrdinalEmbedding().fit(study(10, 2, 300)[1].astype(str))
    with pytest.raises(nearer.InputError, match="none to place"):
        model.place([["1", "2", "3"]])
    with pytest.raises(nearer.InputError, match="'x', 'y', 'z'"):
        model.place([["x", "y", "z"], ["1", "2", "new"]])
    assert model.place([["1", "2", "-1"]]).items_[0] == "-1"


def test_a_whole_study_on_the_command_line(run, tmp_path):
    def done(*arguments):
        status, out, _ = run(*arguments)
        assert not status
        return out

    labels = ["=1+1", *(f"item {number}" for number in range(14))]
    points = 3 * study(15, 2, 1)[0]
    pl.DataFrame({"item": labels, "dim1": points[:, 0], "dim2": points[:, 1]}).write_csv(
        tmp_path / "truth.csv"
    )
    (tmp_path / "items.txt").write_text("\n".join(labels[:-1]))
    assert "Paper's bound" in done("plan", "--items", 14, "--answers", 300, "-o", "plan.csv")

    done("ask", "--items", "items.txt", "--count", 300, "--seed", 0, "-o", "q1.csv")
    assert "'=1+1" in (tmp_path / "q1.csv").read_text()
    done("simulate", "--points", "truth.csv", "--questions", "q1.csv", "-o", "a1.csv")
    assert "600" in done("plan", "a1.csv")
    asked = pl.read_csv(io.StringIO(done("ask", "a1.csv", "--seed", 0)))
    asked.write_csv(tmp_path / "q2.csv")
    near = pl.read_csv(
        io.StringIO(done("simulate", "--points", "truth.csv", "--questions", "q2.csv"))
    )["near"]
    asked.with_columns(choice=near).write_csv(tmp_path / "a2.csv")
    assert "random questions that were left out" in done(
        "fit", "a1.csv", "a2.csv", "--no-report", "-o", "map"
    )

    done("simulate", "--points", "truth.csv", "--answers", 400, "-o", "new.csv")
    assert "Placed 1 new item: 'item 13'" in done("place", "map", "new.csv")
    placed = nearer.load(tmp_path / "new-placed")
    assert shape_agreement(placed.embedding_, points) > 0.95
    table = pl.read_csv(io.StringIO(done("distances", "new-placed", "--nearest", 2)))
    assert table["rank"].to_list() == [1, 2] * 15
    assert "overwrite an input" in run("place", "map", "new.csv", "-o", "map")[0]


@pytest.mark.parametrize("above", ["", "# Exported: today\n", "Stimuli,\n\n", "sep=,\n"])
def test_a_list_of_items_may_have_a_title(tmp_path, above):
    (path := tmp_path / "items.csv").write_text(f"{above}id,name\n1,red\n2,green\n3,blue\n")
    assert set(nearer.next_questions(items=path, count=3).ravel()) == {"red", "green", "blue"}
