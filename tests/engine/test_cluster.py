"""A real Dask cluster of worker processes on loopback, against the same work in this process."""

import json
from dataclasses import replace
from itertools import count

import numpy as np
import polars as pl
import psutil
import pytest
from differing_people import answers_of, population
from distributed import Client, LocalCluster
from reference import ROOT, relative_error, slow_but_first, study
from scipy.spatial.distance import pdist

import nearer
from nearer.analysis.noise_ceiling import noise_ceiling
from nearer.data.kinds import kind_named
from nearer.design.simulation import paper_observer, random_points, simulate
from nearer.engine.dask import reading as cluster_reading
from nearer.engine.dask.rows import ClusterRows
from nearer.engine.factory import engine_for
from nearer.engine.workers import workers_of
from nearer.io.arrays import as_answers
from nearer.io.write.tidy import answers_table
from nearer.methods.bayesian.model import FIRST_OBSERVER, observer_model
from nearer.model.choice_model import Map
from nearer.model.people import People
from nearer.runtime import progress


def new_cluster():
    return LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        silence_logs=50,
    )


@pytest.fixture(autouse=True)
def small_studies_are_shared_out(monkeypatch):
    monkeypatch.setattr("nearer.engine.dask.answers._LEAST_ANSWERS_TO_SHARE", 0)
    monkeypatch.setattr(cluster_reading, "_LEAST_BYTES_TO_SHARE", 0)


@pytest.fixture(scope="module")
def client():
    with new_cluster() as cluster, Client(cluster, set_as_default=False) as client:
        yield client


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Five files of 24,000 answers, which each lack some item."""
    folder, rows = tmp_path_factory.mktemp("answers"), study(60, 3, 125_000)[1]
    for number, part in enumerate(np.array_split(rows, 5)):
        labels = np.char.add("item", part[(part != number).all(axis=1)].astype(str))
        pl.DataFrame(labels, ["anchor", "near", "far"], orient="row").write_parquet(
            folder / f"{number}.parquet"
        )
    return folder


def difference(one, other):
    return relative_error(pdist(one.embedding_), pdist(other.embedding_))


@pytest.mark.parametrize(
    "estimator",
    slow_but_first(
        nearer.OrdinalEmbedding(),
        nearer.STE(3),
        nearer.RankPGD(3),
        nearer.NuclearPGD(3, radius=120),
        nearer.SOE(3, n_init=1),
    ),
    ids=lambda estimator: estimator.name,
)
def test_workers_keep_their_rows_and_give_the_same_map(client, folder, estimator, monkeypatch):
    fetched, fetch = [], ClusterRows._fetched.func
    monkeypatch.setattr(
        ClusterRows, "_fetched", property(lambda rows: fetched.append(len(rows)) or fetch(rows))
    )
    here, there = nearer.read(folder), nearer.read(folder, client=client, swap=False)
    client.gather(client.map(len, there.rows.pieces))
    assert len({client.who_has([piece])[piece.key][0] for piece in there.rows.pieces}) == 2
    expected, found = (
        type(estimator)(**estimator.get_params()).fit(each) for each in (here, there)
    )
    assert (found.items_ == expected.items_).all()
    assert found.loss_ == pytest.approx(expected.loss_, abs=1e-5)
    assert difference(found, expected) < 1e-3
    assert found.score(there) == found.score(here)
    assert sum(fetched) < 5000  # only the sample that shows the design


@pytest.mark.slow
def test_the_reading_is_the_same_with_details_and_mixed_kinds(client, tmp_path):
    random = np.random.default_rng(0)
    truth = paper_observer(*random_points(15, 2, random), 4)
    for number, kind in enumerate(["triplet", "rank-2-of-4", "odd-one-out"]):
        answers = replace(
            simulate(truth, 2000, random, kinds=[kind_named(kind)]),
            participant=np.arange(2000) % 3 + number,
        )
        answers_table(answers).write_csv(tmp_path / f"{number}.csv")
    here, there = nearer.read(tmp_path), nearer.read(tmp_path, client=client)
    assert answers_table(there).equals(answers_table(here))
    assert there.account.as_data() == here.account.as_data()
    assert difference(nearer.STE().fit(there), nearer.STE().fit(here)) < 1e-3

    (tmp_path / "3.csv").write_text("anchor,near,far\n1,2,3,4\n")
    with pytest.raises(nearer.InputError, match=r"3\.csv"):
        nearer.read(tmp_path, client=client)
    (tmp_path / "3.csv").write_bytes((tmp_path / "0.csv").read_bytes() + b"1,2,3,4\n")
    with pytest.raises(nearer.InputError, match="same rows"):
        nearer.read(tmp_path, client=client)


def awkward_files(name, folder):
    """Files whose reading depends on one another. Returns the options that they need."""
    rows = study(12, 2, 800)[1]
    parts = [
        pl.DataFrame(part, ["anchor", "near", "far"], orient="row") for part in np.split(rows, 2)
    ]
    options = {}
    if name == "choices":  # alone, the second would count from 0
        choices = [np.arange(400) % 2 + 1, (np.arange(400) > 0).astype(int)]
        parts = [
            part.rename({"near": "left", "far": "right"}).with_columns(choice=own)
            for part, own in zip(parts, choices, strict=True)
        ]
    elif name == "empty":
        parts = [parts[0][:0], parts[0], parts[0][:0], parts[1], parts[0][:0]]
    elif name == "checks":
        check = pl.DataFrame([[1, 1, 2]], parts[0].schema, orient="row")
        parts = [part.vstack(check).with_columns(participant=1) for part in parts]
    elif name == "resent":
        parts = [
            part.with_row_index("query_id")
            for part in (parts[0], pl.concat([parts[0][:5], parts[1]]))
        ]
    elif name == "labels":
        parts[1] = parts[1].filter(pl.all_horizontal(pl.all() % 11 > 0))
        (folder / "names.csv").write_text("\n".join("abcdefghijkl"))
        options = {"labels": folder / "names.csv"}
    for number, part in enumerate(parts):
        part.write_csv(folder / f"{number}.csv")
    return options


@pytest.mark.parametrize("name", ["choices", "empty", "checks", "resent", "labels"])
def test_files_are_read_as_in_one_process(client, tmp_path, name):
    options = awkward_files(name, tmp_path)
    (tmp_path / "old").mkdir()
    (tmp_path / "old" / "a.csv").touch()
    readings = []
    for who in (None, client):
        with pytest.warns(nearer.FitWarning) as notes:
            answers = nearer.read(tmp_path, client=who, **options)
        readings.append(
            (answers_table(answers).rows(), answers.account, [str(note.message) for note in notes])
        )
    assert readings[1] == readings[0]


def test_selecting_and_pooling_leave_the_rows_on_the_workers(client, folder):
    here, there = (
        [nearer.read(folder / f"{at}.parquet", client=who) for at in (0, 1)]
        for who in (None, client)
    )
    for change in (nearer.read, lambda parts: parts[0][10:5000:2]):
        assert isinstance(change(there).rows, ClusterRows)
        np.testing.assert_array_equal(np.asarray(change(there)), np.asarray(change(here)))
    with pytest.raises(IndexError):
        there[0][np.array([10**6])]


@pytest.mark.slow
def test_participants_are_weighed_alike(client):
    rows, who = study(30, 2, 100_000)[1], np.arange(100_000) % 20
    answers = nearer.Answers(np.arange(30), rows.astype(np.int32), participant=who)
    answers = answers.reordered((who > 2) | (np.random.default_rng(0).random(len(who)) < 0.5))
    here, there = (nearer.OrdinalEmbedding().fit(answers, client=own) for own in (None, client))
    assert there.participant_weights_ == pytest.approx(here.participant_weights_, abs=0.01)
    assert there.participant_weights_["0"] < 0.1
    assert difference(there, here) < 0.02


def test_unconnected_groups_are_found_across_workers(client):
    rows = study(10, 2, 200)[1]
    with pytest.raises(nearer.InputError, match="2 groups"):
        nearer.STE().fit(np.vstack([rows, rows + 10]), client=client)
    assert np.isnan(nearer.STE().fit(rows + 1, client=client).embedding_[0]).all()


def test_trials_and_draws_run_on_the_workers(client):
    rows, settings = study(12, 2, 600)[1], {"n_items": 100, "budgets": [1000]}
    assert nearer.plan(client=client, **settings).equals(nearer.plan(**settings))
    model = nearer.OrdinalEmbedding().fit(rows)
    np.testing.assert_array_equal(
        nearer.sample_embeddings(model, rows, client=client), nearer.sample_embeddings(model, rows)
    )


def test_a_small_study_is_fitted_whole_and_a_closed_client_is_named(client, monkeypatch):
    monkeypatch.undo()
    monkeypatch.chdir(ROOT)
    with Client(client.scheduler.address, set_as_default=False) as own:
        here, there = (nearer.read("examples/colours.csv", client=who) for who in (None, own))
        assert there.account == here.account
        maps = [nearer.OrdinalEmbedding().fit_transform(each) for each in (here, there)]
        np.testing.assert_array_equal(*maps)
    for use in (lambda: nearer.STE().fit(there), lambda: nearer.STE().fit(here, client=own)):
        with pytest.raises(ConnectionError, match="closed"):
            use()


def test_chosen_questions_stay_out_of_the_noise_ceiling(client):
    random = np.random.default_rng(0)
    rows = study(8, 2, 3000)[1]
    is_chosen = np.arange(3000) < 2000
    answers = as_answers(rows).reordered(~is_chosen | (random.random(3000) < 0.5))
    answers = replace(answers, sampler=np.where(is_chosen, "adaptive", "random"))
    there = workers_of(client).keep(answers)
    assert type(there) is not type(answers)
    assert noise_ceiling(there, []) == noise_ceiling(answers[~is_chosen], [])


@pytest.mark.slow
def test_the_command_line(client, folder, run, tmp_path, monkeypatch):
    monkeypatch.setattr("nearer.engine.dask.answers._LEAST_ANSWERS_TO_SHARE", 100_000)
    assert not run("fit", folder, "-o", "here")[0]
    assert not run("fit", folder, "-o", "there", "--scheduler", client.scheduler.address)[0]
    here, there = (
        json.loads((tmp_path / name / "summary.json").read_text()) for name in ("here", "there")
    )
    for key in ("n_answers", "n_holdout", "dimension", "outputs"):
        assert there[key] == here[key]
    for key in ("holdout_accuracy", "noise_ceiling"):
        assert there[key] == pytest.approx(here[key], abs=3e-4)
    assert difference(nearer.load("there"), nearer.load("here")) < 1e-3


@pytest.mark.parametrize(
    "estimator", [nearer.RankPGD(3), nearer.OrdinalEmbedding(3)], ids=lambda each: each.name
)
@pytest.mark.slow
def test_a_worker_may_die_mid_fit(folder, estimator, monkeypatch):
    monkeypatch.setattr("nearer.methods.bayesian.posterior._MOST_STRETCHES", 0)  # the shortest run
    with new_cluster() as cluster, Client(cluster, set_as_default=False) as client:
        answers, steps = nearer.read(folder, client=client), count()
        undisturbed = estimator.fit(answers).embedding_
        victim = psutil.Process(next(iter(cluster.workers.values())).pid)
        monkeypatch.setattr(progress, "report", lambda _: next(steps) == 5 and victim.kill())
        np.testing.assert_array_equal(estimator.fit(answers).embedding_, undisturbed)
        assert next(steps) > 6
        assert not victim.is_running()


def test_each_owners_view_is_the_same_on_a_cluster(client):
    random = np.random.default_rng(0)
    points = random.standard_normal((20, 2))
    answers = answers_of(population(points, 9, 0.5, random), 500, random)
    remote, views = workers_of(client).keep(answers), random.lognormal(0, 0.5, (9, 3))
    model = points, *observer_model(FIRST_OBSERVER)
    here, there = (
        engine_for(own, owners=answers.participant.codes).evaluate(*model, views)
        for own in (answers, remote)
    )
    np.testing.assert_allclose(there.view_gradient, here.view_gradient, atol=1e-6)
    fitted = Map(
        answers.items, *model, People(tuple(answers.participant.labels), views[:, :2], views[:, 2])
    )
    assert fitted.accuracy(remote) == fitted.accuracy(answers)
