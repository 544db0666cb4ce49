"""People's own weights, clusters of people, and views of their own, against known truth."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from differing_people import SHARPNESS, answers_of, planted_clusters, population
from reference import real_file
from sklearn.metrics import adjusted_rand_score

import nearer
from nearer.data.kinds import kind_named
from nearer.data.questions import in_canonical_order


def in_order(values, model):
    """Rows of the model's participants, in the order in which they were simulated."""
    return np.asarray(values)[np.argsort([int(own[1:]) for own in model.participants_])]


def log_loss(model, answers):
    return -np.log(model.choice_probabilities(answers)[:, 0]).mean()


@pytest.fixture(scope="module")
def weighed():
    random = np.random.default_rng(0)
    points = random.standard_normal((25, 3))
    maps, sharpness = population(points, 24, 0.7, random), SHARPNESS * random.lognormal(0, 0.4, 24)
    answers, test = (answers_of(maps, count, random, sharpness) for count in (300, 400))
    return points, maps, sharpness, answers, test, nearer.IndividualEmbedding().fit(answers)


def test_axes_weights_and_sharpness_are_recovered(weighed):
    points, maps, sharpness, _, _, model = weighed
    likeness = np.abs(np.corrcoef(points.T, model.embedding_[:, :3].T)[:3, 3:])
    assert likeness.max(axis=1).min() > 0.95
    true = np.log([own.var(axis=0) / points.var(axis=0) for own in maps])
    found = np.log(in_order(model.axis_weights_, model)[:, likeness.argmax(axis=1)])
    true, found = (own - own.mean(axis=1, keepdims=True) for own in (true, found))
    assert np.corrcoef((true - true.mean(0)).ravel(), (found - found.mean(0)).ravel())[0, 1] > 0.9
    assert np.corrcoef(np.log(sharpness), np.log(in_order(model.sharpness_, model)))[0, 1] > 0.85


def test_known_people_are_predicted_better_and_new_ones_as_by_the_pooled_map(weighed):
    *_, answers, test, model = weighed
    pooled = nearer.OrdinalEmbedding().fit(answers)
    assert model.score(test) > pooled.score(test) + 0.01
    assert log_loss(model, test) < log_loss(pooled, test) - 0.03
    strangers = replace(test, participant=np.full(len(test), "someone new"))
    assert model.score(strangers) == model.score(np.asarray(test))
    assert log_loss(model, strangers) == pytest.approx(log_loss(pooled, test), abs=0.01)


def test_ids_stay_out_of_the_model_and_come_back_from_the_table_beside_it(weighed, tmp_path):
    *_, test, model = weighed
    model.save(tmp_path / "m.npz")
    assert b'"s1' not in (tmp_path / "m.npz").read_bytes()
    for copy in (nearer.load(tmp_path / "m.npz"), pickle.loads(pickle.dumps(model))):
        np.testing.assert_array_equal(
            copy.choice_probabilities(test), model.choice_probabilities(test)
        )
        assert (copy.clusters_, copy.participants_) == (model.clusters_, model.participants_)
    (tmp_path / "m.participants.csv").unlink()
    namesakes = replace(test, participant=np.full(len(test), "P01"))
    with pytest.warns(nearer.FitWarning, match="as for a new participant"):
        assert nearer.load(tmp_path / "m.npz").score(namesakes) == model.score(test.bare())


def test_the_table_of_ids_neither_replaces_a_users_file_nor_serves_another_model(weighed, tmp_path):
    *_, answers, _, model = weighed
    (table := tmp_path / "m.participants.csv").write_text("id,age\nx,3\n")
    with pytest.raises(nearer.InputError, match="would be overwritten"):
        model.save(tmp_path / "m.npz")
    assert table.read_text() == "id,age\nx,3\n"
    table.unlink()
    model.save(tmp_path / "m.npz")
    nearer.OrdinalEmbedding().fit(answers).save(tmp_path / "m.npz")
    with pytest.warns(nearer.FitWarning, match="pseudonyms"):
        assert "s1" not in nearer.load(tmp_path / "m.npz").participant_weights_


def test_three_answers_each_make_no_clusters():
    random = np.random.default_rng(0)
    answers = answers_of(planted_clusters("axes", (300, 300), 16, random)[0], 3, random)
    assert set(nearer.IndividualEmbedding().fit(answers).clusters_.values()) == {1}


def test_weights_shrink_where_people_are_alike():
    random = np.random.default_rng(1)
    answers = answers_of([random.standard_normal((25, 2))] * 40, 100, random)
    model = nearer.IndividualEmbedding().fit(answers)
    assert model.dimension_ == 2
    assert np.log(model.axis_weights_[:, :2]).std() < 0.08
    assert set(model.clusters_.values()) == {1}


@pytest.mark.parametrize(
    ("how", "sizes"), [("axes", (20, 10)), ("maps", (12, 12, 12)), ("one axis each", (24, 6))]
)
def test_planted_clusters_are_recovered(how, sizes):
    random = np.random.default_rng(2)
    maps, truth = planted_clusters(how, sizes, 24, random)
    clusters = nearer.IndividualEmbedding().fit(answers_of(maps, 100, random)).clusters_
    found = [clusters[f"s{at}"] for at in range(len(maps))]
    assert adjusted_rand_score(truth, found) > 0.9
    assert np.bincount(found)[1] == np.bincount(found).max()


def test_mixed_kinds_features_unnamed_rows_and_uneven_people():
    random = np.random.default_rng(3)
    points = random.standard_normal((30, 2))
    maps, counts = population(points[:26], 16, 1.0, random), random.integers(1, 300, 16)
    kinds = list(map(kind_named, ["odd-one-out", "rank-2-of-4", "quadruplet", "pick-2-of-5"]))
    answers, test = (answers_of(maps, own, random, kinds=kinds) for own in (4 * counts, 400))
    answers = replace(
        answers, participant=np.where(random.random(len(answers)) < 0.1, None, answers.participant)
    )
    features = points @ random.standard_normal((2, 8))
    model, pooled = (
        own().fit(answers, features=features)
        for own in (nearer.IndividualEmbedding, nearer.OrdinalEmbedding)
    )
    assert model.score(test) > pooled.score(test) + 0.02
    assert model.predicted_.sum() == 4
    assert model.feature_share_ > 0.8


def test_the_fit_depends_neither_on_threads_nor_on_the_order_of_rows(weighed):
    *_, answers, _, model = weighed
    other = nearer.IndividualEmbedding(n_jobs=1).fit(in_canonical_order(answers)[::-1])
    np.testing.assert_array_equal(other.axis_weights_, model.axis_weights_)


def test_answers_without_several_participants_are_refused(weighed):
    answers = weighed[3]
    with pytest.raises(nearer.InputError, match="do not say who"):
        nearer.IndividualEmbedding().fit(answers.bare())
    with pytest.raises(nearer.InputError, match="all by one"):
        nearer.IndividualEmbedding().fit(answers[:300])


def test_a_view_of_ones_own_is_not_carelessness():
    random = np.random.default_rng(4)
    shared, own, minority = random.standard_normal((3, 20, 2))
    maps = [own, *[minority] * 3, *[shared] * 20]
    sharpness = np.append(np.full(21, SHARPNESS), [1e-9, 1e-9, -SHARPNESS])
    analysis = nearer.analyse(answers_of(maps, 200, random, sharpness))
    table = analysis.participants
    assert table.filter("flagged")["participant"].to_list() == ["s21", "s22", "s23"]
    assert table["weight"][:21].min() > 0.95
    assert table["weight"][21:].max() < 0.1


def test_faces_part_into_those_who_go_by_expression_and_by_race():
    answers = nearer.read(real_file("faces36"))
    clusters = nearer.IndividualEmbedding().fit(answers).clusters_
    numbers = np.array([clusters[own] for own in answers.participant])
    assert 24 <= list(clusters.values()).count(1) <= 28
    assert set(clusters.values()) == {1, 2}
    leads = []
    for trait in ([own[4] for own in answers.items], [own.split("-")[-1] for own in answers.items]):
        anchor, near, far = np.array(trait)[answers.rows].T
        is_telling = (anchor == near) != (anchor == far)
        leads.append([(anchor == near)[is_telling & (numbers == own)].mean() for own in (1, 2)])
    by_race, by_expression = leads
    assert by_expression[0] > by_race[0] + 0.2
    assert by_race[1] > by_expression[1]
