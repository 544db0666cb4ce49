"""Whether participants see the items differently, judged on held-out questions."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nearer.analysis.agreement import mean_correlation
from nearer.analysis.cross_validation import Fold, loss_by_question, mean_by, ranks_of
from nearer.data.answers import Answers
from nearer.data.categorical import Categorical
from nearer.data.study_size import AMPLE_PER_ITEM, MANY_ANSWERS
from nearer.methods import fitting
from nearer.methods.base import Method
from nearer.methods.bayesian.method import OrdinalEmbedding, default_like
from nearer.methods.bayesian.people.method import IndividualEmbedding
from nearer.model.choice_model import Map
from nearer.model.fit import Fit
from nearer.model.geometry import at_unit_distance

Verdict = Literal["differ", "alike", "unknown", "one axis"]  # a single axis leaves nothing to weigh

_CLEAR, _BEYOND_DOUBT = 2.0, 4.0  # standard errors
# Shares of the map's gain in log-likelihood over guessing.
_NEGLIGIBLE, _SMALL = 0.005, 0.03
_FEW_ANSWERS, _MANY_PEOPLE = 10_000, 200


class Differences(NamedTuple):
    """How people differ. Gains are on held-out questions, over the same map for everyone."""

    in_view: Verdict  # whether their own weights on the axes predict better than even ones
    in_consistency: Verdict  # whether their own sharpness does
    accuracy_gain: float  # from both
    accuracy_gain_error: float  # its standard error
    log_loss_gain: float
    n_questions: int
    fit: Fit | None = None  # with everyone's weights, if they differ or those were asked for
    cluster_maps: Sequence[NDArray[np.float64]] = ()  # from each one's own answers, if several
    cluster_correlation: float | None = None  # of those maps' distances, the mean over pairs


def find_differences(
    answers: Answers, method: Method, fit: Fit, folds: Sequence[Fold]
) -> Differences | None:
    """Give people weights of their own, and see whether those predict their other answers.

    `fit` and `folds` are the method's. None means that there are no participants or no folds.
    """
    if not answers.people or not folds:
        return None
    # Views may need more axes than were asked for, so they never take a given dimension.
    individual = default_like(method, IndividualEmbedding).copy(n_components=None)
    parts: list[NDArray[np.float64]] = []
    for fold, pooled in _with_own_weights(answers, method, individual, fit, folds):
        parts.append(_gains(fold, pooled))
        by_weights, by_sharpness, in_accuracy, by_map = np.hstack(parts)
        if _verdict(by_weights, by_map, _BEYOND_DOUBT) == "alike":
            break  # further folds would only cost time
    found = Differences(
        _verdict(by_weights, by_map, _CLEAR) if by_weights.any() else "one axis",
        _verdict(by_sharpness, by_map, _CLEAR),
        float(in_accuracy.mean()),
        float(in_accuracy.std() / len(in_accuracy) ** 0.5),
        float((by_weights + by_sharpness).mean()),
        len(by_map),
    )
    if found.in_view != "differ" and not fit.map.people:
        return found
    fit = fit if fit.map.people else fitting.fit(answers, individual)
    maps = _cluster_maps(answers, fit, default_like(method))
    return found._replace(fit=fit, cluster_maps=maps, cluster_correlation=mean_correlation(maps))


def _with_own_weights(
    answers: Answers, method: Method, individual: Method, fit: Fit, folds: Sequence[Fold]
) -> Iterator[tuple[Fold, Map | None]]:
    """Yield each fold with a map that has everyone's weights, and any fair pooled map beside it."""
    if fit.map.people:
        yield from ((fold, None) for fold in folds)
        return
    is_fair = isinstance(method, OrdinalEmbedding) and not method.given_dimension
    if len(answers) > _FEW_ANSWERS:  # a small study needs all the power that it can get
        individual = individual.briefly(fit.dimension if is_fair else None)
    is_ample = len(answers) > max(MANY_ANSWERS, AMPLE_PER_ITEM * len(answers.items))
    if is_ample and len(Categorical.of(answers.participant).in_use()) >= _MANY_PEOPLE:
        folds, is_fair = [_half_of_the_people(answers, own) for own in folds], False
    for fold in folds:
        (own,), pooled = fitting.fit_subsets(answers, [fold.training], individual), fold.map.spatial
        yield fold._replace(map=own or pooled), pooled if is_fair else None


def _half_of_the_people(answers: Answers, fold: Fold) -> Fold:
    """Return the fold for a random half of the people, which tells enough in half the time."""
    people, scored = (Categorical.of(own.participant) for own in (answers, fold.scored))
    is_taken = np.random.default_rng(0).random(len(people.labels) + 1) < 0.5
    if not (is_scored := is_taken[scored.codes]).any():
        return fold
    questions = ranks_of(fold.questions[is_scored])
    return Fold(fold.training & is_taken[people.codes], fold.map, fold.scored[is_scored], questions)


def _gains(fold: Fold, pooled: Map | None) -> NDArray[np.float64]:
    """Return for each question the fall in log-loss from own weights, and from own sharpness; the
    rise in accuracy from both; and the fall in log-loss from guessing to the shared map.

    Accuracy is compared with the `pooled` map, if there is a fair one.
    """
    people = fold.map.people
    even, shared = (
        replace(fold.map, people=own) for own in (people and people.with_even_weights(), None)
    )
    losses = [loss_by_question([fold._replace(map=own)]) for own in (fold.map, even, shared)]
    guessing = mean_by(fold.questions, -np.log(fold.scored.chance))
    return np.array(
        [
            losses[1] - losses[0],
            losses[2] - losses[1],
            fold.credit() - fold.credit(pooled or shared),
            guessing - losses[2],
        ]
    )


def _verdict(gains: NDArray[np.float64], by_map: NDArray[np.float64], n_errors: float) -> Verdict:
    mean, leeway, scale = gains.mean(), n_errors * gains.std() / len(gains) ** 0.5, by_map.mean()
    if mean > max(leeway, _NEGLIGIBLE * scale):
        return "differ"
    # Shrunken weights gain nothing either where the answers are too few to learn a map.
    is_learned = scale > _BEYOND_DOUBT * by_map.std() / len(by_map) ** 0.5
    return "alike" if is_learned and mean + leeway < _SMALL * scale else "unknown"


def _cluster_maps(answers: Answers, fit: Fit, pooled: Method) -> list[NDArray[np.float64]]:
    assert fit.map.people is not None
    numbers = [fit.details["participant_clusters"][name] for name in fit.map.people.names]
    if max(numbers) == 1:
        return []
    cluster_of = np.array([*numbers, 0])[fit.map.people.rows_of(answers)]
    fits = (
        fitting.fit(answers[cluster_of == own], pooled.briefly(), must_connect=False)
        for own in range(1, max(numbers) + 1)
    )
    maps = [at_unit_distance(own.leading_map.points_of(answers.items)) for own in fits]
    # Which way an axis points is arbitrary, and opposite ways would look like opposite views.
    for points in maps[1:]:
        overlaps = np.nan_to_num(maps[0]).T @ np.nan_to_num(points)
        points *= np.copysign(1, overlaps[np.abs(overlaps).argmax(axis=0), range(points.shape[1])])
    return maps
