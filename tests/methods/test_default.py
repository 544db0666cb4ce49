"""The default method, against known truth, finite differences and brute-force integration."""

import json
from dataclasses import replace

import numpy as np
import pytest
from reference import (
    distances,
    finite_differences,
    random_questions,
    real_answers,
    shape_agreement,
    study,
)
from scipy.special import expit

import nearer
from nearer.data.kinds import kind_named
from nearer.design.simulation import paper_observer, random_points, simulate
from nearer.engine.factory import engine_for
from nearer.io.arrays import as_answers
from nearer.methods.bayesian.model import OBSERVER_PRIOR, likelihood, new_chain
from nearer.model.transforms import log_distance


def truth_of(observer, n_items, dimension, random):
    truth = paper_observer(*random_points(n_items, dimension, random), 4)
    ratio = replace(truth, transform=log_distance(1e-3)._replace(gain=2.0))
    return ratio if observer == "ratio" else truth


def evaluate(engine, points, observer):
    loss, gradients = likelihood(engine, {"points": points, "observer": observer})
    return loss, gradients["points"], gradients["observer"]


def chances(near, far, observer):
    """The model as the manual states it."""
    log_slope, power, log_offset, log_odds = observer
    offset, lapse = np.exp(log_offset), expit(log_odds)
    gain = np.exp(log_slope) * (1 + offset) ** (1 - power)
    margins = gain * ((far + offset) ** power - (near + offset) ** power) / power
    return (1 - lapse) * expit(margins) + lapse / 2


@pytest.mark.parametrize("power", [-0.7, 1e-3, 0.2, 1.4])
def test_gradients_in_the_points_and_the_observer(power):
    random = np.random.default_rng(0)
    rows, points = random_questions(random, 9, 400), random.normal(0, 0.6, (9, 3))
    observer = np.array([0.4, power, -1.5, -2.0])

    def loss(points, observer):
        return -np.log(chances(*distances(points, rows), observer)).mean()

    value, in_points, in_observer = evaluate(engine_for(as_answers(rows), 1), points, observer)
    assert value == pytest.approx(loss(points, observer), rel=1e-5)
    np.testing.assert_allclose(
        in_points, finite_differences(lambda x: loss(x, observer), points), atol=1e-5
    )
    np.testing.assert_allclose(
        in_observer, finite_differences(lambda o: loss(points, o), observer), atol=1e-5
    )


@pytest.mark.parametrize("kind", ["odd-one-out", "most-central", "rank-2-of-4", "pick-2-of-4"])
def test_observer_gradient_for_other_kinds(kind):
    random = np.random.default_rng(0)
    truth = truth_of("ratio", 9, 3, random)
    engine = engine_for(simulate(truth, 400, random, kinds=[kind_named(kind)]), 1)
    points, observer = truth.points / 2, np.array([0.4, 0.3, -1.5, -2.0])
    expected = finite_differences(lambda o: evaluate(engine, points, o)[0], observer, 0.01)
    np.testing.assert_allclose(evaluate(engine, points, observer)[2], expected, atol=3e-4)


def test_chain_matches_brute_force_integration():
    """Four items on a line, against draws from the prior that are weighted by their likelihood."""
    random = np.random.default_rng(0)
    rows = study(4, 1, 12, seed=3)[1]
    points = random.normal(size=(400_000, 4))
    observers = random.normal(
        OBSERVER_PRIOR.means, OBSERVER_PRIOR.variances**0.5, (len(points), 4)
    ).T
    weights = np.ones(len(points))
    for anchor, near, far in rows:
        weights *= chances(
            *(np.square(points[:, anchor] - points[:, end]) for end in (near, far)), observers
        )

    def shares(lines):
        gaps = np.abs(lines[:, :, None] - lines[:, None, :])[:, *np.triu_indices(4, 1)]
        return gaps / gaps.sum(axis=1, keepdims=True)

    chain, draws = (
        new_chain(engine_for(as_answers(rows), 1), points[:1].T, OBSERVER_PRIOR.means, 1, random),
        [],
    )
    for _ in range(6000):
        chain.run(5)
        draws.append([*chain.parameters["points"][:, 0], *chain.parameters["observer"]])
    draws = np.array(draws)
    expected = np.average(shares(points), axis=0, weights=weights)
    assert np.ptp(expected) > 0.1
    np.testing.assert_allclose(shares(draws[:, :4]).mean(axis=0), expected, atol=0.025)

    def at_unit_size(lines, observers):
        """No answer tells a larger map from a sharper observer, so take the two together."""
        log_slope, power, log_offset, log_odds = observers
        log_size = np.log(lines.var(axis=1))
        return np.array([log_slope + power * log_size, power, log_offset, log_odds])

    np.testing.assert_allclose(
        at_unit_size(draws[:, :4], draws[:, 4:].T).mean(axis=1),
        np.average(at_unit_size(points, observers), axis=1, weights=weights),
        atol=0.2,
    )


@pytest.mark.parametrize("dimension", [1, 2, 3, 5, 8])
@pytest.mark.parametrize(("observer", "power"), [("squares", 1), ("ratio", 0)])
def test_finds_the_dimension_and_the_transform(observer, power, dimension):
    random = np.random.default_rng(dimension)
    truth = truth_of(observer, 40, dimension, random)
    model = nearer.OrdinalEmbedding().fit(simulate(truth, 40_000, random))
    assert model.dimension_ == dimension <= model.embedding_.shape[1]
    assert shape_agreement(model.embedding_, truth.points) > 0.97
    assert abs(model.power_ - power) < 0.35
    assert (np.diff(model.embedding_.var(axis=0)) <= 0).all()
    assert model.dimension_curve_.log_losses[dimension - 1] < np.log(2)


@pytest.mark.parametrize("observer", ["squares", "ratio"])
@pytest.mark.parametrize("per_item", [5, 40])
def test_probabilities_are_calibrated(observer, per_item):
    random = np.random.default_rng(0)
    truth = truth_of(observer, 150, 3, random)
    training, test = (simulate(truth, count, random) for count in (150 * per_item, 50_000))
    model = nearer.OrdinalEmbedding().fit(training)
    confidence = model.choice_probabilities(test).max(axis=1).mean()
    # With few answers, the prior makes it cautious about a sharp observer.
    assert (
        (-0.07 if per_item == 5 else -0.015)
        < confidence - model.score(test)
        < (0.04 if per_item == 5 else 0.015)
    )


def test_a_large_sparse_study_does_as_well_as_when_told_the_dimension():
    random = np.random.default_rng(0)
    truth = truth_of("ratio", 2000, 3, random)
    training, test = (simulate(truth, count, random) for count in (40_000, 30_000))
    told = nearer.OrdinalEmbedding(3).fit(training)
    assert told.embedding_.shape == (2000, 3)
    assert nearer.OrdinalEmbedding().fit(training).score(test) > told.score(test) - 0.007


@pytest.mark.parametrize(("n_items", "dimension", "count"), [(20, 1, 2000), (600, 5, 150_000)])
def test_noise_free_answers(n_items, dimension, count):
    rows = study(n_items, dimension, count + 20_000, link=None)[1]
    model = nearer.OrdinalEmbedding().fit(rows[:count])
    assert model.dimension_ == dimension
    assert model.score(rows[count:]) > 0.985


@pytest.mark.parametrize("seed", range(30))
def test_tiny_studies_give_finite_maps_no_worse_than_guessing(seed):
    random = np.random.default_rng(seed)
    rows = study(
        3 + seed % 2, 2, random.choice([1, 2, 5, 30]), seed, link=random.choice([None, expit])
    )[1]
    model = nearer.OrdinalEmbedding().fit(np.tile(rows, (random.choice([1, 20]), 1)))
    assert np.isfinite(model.embedding_[np.unique(rows)]).all()
    assert 0 <= model.loss_ < 0.71


def test_careless_participants_lose_their_weight():
    random = np.random.default_rng(0)
    truth, who = truth_of("squares", 50, 3, random), np.arange(4000) // 100
    answers, test = (simulate(truth, count, random) for count in (4000, 30_000))
    answers = answers.reordered((who % 5 > 0) | (random.random(4000) < 0.5))
    model = nearer.OrdinalEmbedding().fit(replace(answers, participant=who))
    weights = np.array([model.participant_weights_[str(person)] for person in range(40)])
    assert ((weights < 0.5) == (np.arange(40) % 5 == 0)).all()
    without = nearer.OrdinalEmbedding().fit(answers[who % 5 > 0])
    assert model.score(test) > without.score(test) - 0.005


def test_copies_of_one_answer_do_not_pass_for_evidence():
    rows = study(40, 2, 21_000)[1]
    copies = replace(as_answers(np.tile(rows[:1000], (5, 1))), question=np.arange(5000) % 1000)
    model = nearer.OrdinalEmbedding().fit(copies)
    assert model.dimension_ == 2
    assert (
        model.choice_probabilities(rows[1000:]).max(axis=1).mean() < model.score(rows[1000:]) + 0.03
    )


def test_refit_takes_fewer_steps_and_new_items(tmp_path):
    rows = study(60, 3, 26_000)[1]
    first = rows[:4000][(rows[:4000] < 55).all(axis=1)]
    nearer.OrdinalEmbedding().fit(first).save(tmp_path / "model.npz")
    warm = nearer.OrdinalEmbedding().fit(rows[:6000], init=nearer.load(tmp_path / "model.npz"))
    cold = nearer.OrdinalEmbedding().fit(rows[:6000])
    assert warm.n_iter_ < 0.6 * cold.n_iter_
    assert warm.score(rows[6000:]) > cold.score(rows[6000:]) - 0.004


def test_what_was_learned_survives_saving(tmp_path):
    answers = replace(as_answers(study(20, 2, 1000)[1]), participant=np.arange(1000) % 4)
    model = nearer.OrdinalEmbedding().fit(answers)
    model.save(tmp_path / "model.npz")
    loaded = nearer.load(tmp_path / "model.npz")
    for name in ("dimension_curve_", "power_", "gain_", "lapse_"):
        assert getattr(loaded, name) == getattr(model, name)
    with pytest.warns(nearer.FitWarning, match="go by their pseudonyms"):
        assert sorted(loaded.participant_weights_.values()) == sorted(
            model.participant_weights_.values()
        )
    assert (loaded.choice_probabilities(answers) == model.choice_probabilities(answers)).all()


@pytest.mark.parametrize("name", ["materials100", "shoes85"])
@pytest.mark.filterwarnings("ignore::nearer.FitWarning")
def test_beats_ste_on_real_answers(name):
    answers = real_answers(name)
    answers, count = (
        answers[np.random.default_rng(0).permutation(len(answers))],
        40 * len(answers.items),
    )
    ours, theirs = (
        nearer.OrdinalEmbedding().fit(answers[:count]),
        nearer.STE().fit(answers[:count]),
    )
    assert ours.score(answers[count:]) > theirs.score(answers[count:])


def test_command_chooses_the_dimension_and_updates_a_model(run, tmp_path):
    run("simulate", "--items", 25, "--dim", 3, "--scale", 4, "--answers", 8000, "-o", "a.csv")
    for options in ([], ["--init", "a-map"]):
        status, out, _ = run("fit", "a.csv", *options)
        assert not status
        assert "25 items in 3 dimensions" in out
        assert json.loads((tmp_path / "a-map" / "summary.json").read_text())["dimension"] == 3


@pytest.mark.parametrize("share_reversed", [0.5, 1])
def test_one_prolific_participant_cannot_outvote_the_rest(share_reversed):
    random = np.random.default_rng(0)
    points, rows = study(16, 2, 5000, scale=8)
    who = np.minimum(np.arange(5000) // 100, 10)
    answers = as_answers(rows).reordered((who < 10) | (random.random(5000) > share_reversed))
    model = nearer.OrdinalEmbedding().fit(replace(answers, participant=who))
    assert model.participant_weights_["10"] < 0.01
    assert shape_agreement(model.embedding_, points) > 0.97


@pytest.mark.slow
def test_small_studies_seldom_gain_a_dimension_by_luck():
    found = []
    for seed in range(60):
        random = np.random.default_rng(seed)
        truth = replace(
            truth_of("ratio", 16, 1, random), transform=log_distance(0)._replace(gain=3)
        )
        found.append(nearer.OrdinalEmbedding().fit(simulate(truth, 1000, random)).dimension_)
    assert found.count(1) >= 48


def test_counted_rows_are_judged_as_the_answers_that_they_stand_for():
    rows = study(8, 2, 5000)[1]
    distinct, counts = np.unique(rows, axis=0, return_counts=True)
    plain, counted = nearer.analyse(rows), nearer.analyse(distinct, y=counts)
    assert counted.summary["holdout_accuracy"] == pytest.approx(
        plain.summary["holdout_accuracy"], abs=0.04
    )
    np.testing.assert_allclose(
        nearer.OrdinalEmbedding().fit(distinct, counts).choice_probabilities(rows),
        plain.model.choice_probabilities(rows),
        atol=0.04,
    )


def test_rows_without_their_y_are_refused():
    rows, y = study(16, 2, 2000)[1], np.arange(2000) % 2 == 0
    shown = np.where(y[:, None], rows, rows[:, [0, 2, 1]])
    model = nearer.OrdinalEmbedding().fit(shown, y)
    assert nearer.analyse(shown, model, y=y).summary["holdout_accuracy"] > 0.7
    with pytest.raises(nearer.InputError, match="pass it here too"):
        nearer.analyse(shown, model)


def test_refits_do_not_grow_ever_wider():
    rows, model = study(300, 3, 6000)[1], nearer.OrdinalEmbedding(warm_start=True)
    assert max(model.fit(rows).embedding_.shape[1] for _ in range(4)) <= 32
