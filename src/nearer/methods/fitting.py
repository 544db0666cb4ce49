"""From answers and any method to a fit: the checks before it, and the items that it lacks."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nearer.data.answers import Answers
from nearer.data.connectivity import answered_part, linked_groups, refuse_separate_groups
from nearer.data.splits import Mask
from nearer.engine.factory import bytes_needed
from nearer.errors import InputError, UndeterminedError
from nearer.methods.base import Method, Start
from nearer.methods.settings import check_settings, whole_seed
from nearer.methods.starts import carried_over, checked_init
from nearer.methods.unjudged import extended_to_features, with_predicted_points
from nearer.model.choice_model import Map
from nearer.model.feature_model import FeatureModel
from nearer.model.fit import Fit
from nearer.runtime.memory import refuse_beyond_memory
from nearer.runtime.threads import serial_blas
from nearer.solvers.subspace import Matrix

_BYTES_PER_COORDINATE = 200  # mostly the history of L-BFGS
_USUAL_WIDTH = 16  # of a map whose dimension is still to be found


def fit(
    answers: Answers,
    method: Method,
    init: ArrayLike | Fit | None = None,
    *,
    must_connect: bool = True,
) -> Fit:
    """Fit a map, in which an item without answers has a row of NaN.

    `init` is a map to start from, a stack of them, or an earlier fit. Unless `must_connect` is
    False, groups of items that no question connects are refused. If the method has features, the
    map gains every item that they describe.
    """
    settings = method.settings()
    if method.chooses_dimension and method.n_components is None:
        del settings["n_components"]
    check_settings(**settings)
    if method.needs_participants and not answers.people:
        raise InputError(
            "Individual weights need answers by at least two participants, and these "
            + (
                "are all by one."
                if answers.participant
                else "do not say who gave them. Read them from a table with a participant column."
            )
        )
    found = answers.run_jobs(
        partial(_fit, _for_a_job(method), must_connect), method.n_jobs, [init]
    )[0]
    return extended_to_features(found, method.features.given)[0] if method.features else found


def fit_subsets(answers: Answers, masks: Sequence[Mask], method: Method) -> list[Map | None]:
    """Return the map of the rows in each mask, or None if they are too few for one."""
    method = method.copy(random_state=whole_seed(method.random_state))
    return answers.run_jobs(partial(_fit_subset, _for_a_job(method)), method.n_jobs, masks)


def _for_a_job(method: Method) -> Method:
    """Return the method without what no fit needs, as a cluster gets a copy for each."""
    return method.guided_by(method.features and replace(method.features, given=()))


def _fit_subset(method: Method, answers: Answers, n_jobs: int | None, rows: Mask) -> Map | None:
    if not rows.any() or np.count_nonzero((part := answers[rows]).uses()) <= (
        method.given_dimension or 2
    ):
        return None
    try:
        return _fit(method, False, part, n_jobs, None).map
    except UndeterminedError:
        return None


def _fit(
    method: Method,
    must_connect: bool,
    answers: Answers,
    n_jobs: int | None,
    init: ArrayLike | Fit | None,
) -> Fit:
    part, answered = answered_part(answers, must_connect=must_connect and not method.features)
    n_items, dimension = len(part.items), method.given_dimension
    if dimension is not None and dimension >= n_items:
        raise InputError(
            f"{n_items} items span at most {n_items - 1} dimensions, so the dimension cannot be "
            f"{dimension}."
        )
    width = dimension or _USUAL_WIDTH
    refuse_beyond_memory(
        _BYTES_PER_COORDINATE * n_items * width + bytes_needed(part),
        f"Fitting {len(part):,} answers about {n_items:,} items in {width} dimensions",
        "Fewer dimensions need less, and a cluster can share the answers out.",
    )
    if isinstance(init, Fit):
        start = Start(carried_over(init, part.items, dimension), init.map)
    else:
        start = Start(None if init is None else checked_init(init, answered, dimension))
    with serial_blas():
        found = method.copy(n_jobs=n_jobs).solve(part, start)
    if must_connect and found.features:
        found = replace(found, notes=(*found.notes, *_notes_on_groups(part, found.features)))
    points = _with_gaps(found.map.points, answered, dimension or 0)
    arrays = {name: _with_gaps(own, answered) for name, own in found.item_details.items()}
    whole = replace(found.map, items=answers.items, points=points)
    if people := whole.people:  # it too gets any columns that were asked for and not found
        whole = replace(
            whole, people=replace(people, weights=people.views(points.shape[1])[:-1, :-1])
        )
    return with_predicted_points(replace(found, map=whole, details={**found.details, **arrays}))


def _notes_on_groups(answers: Answers, features: FeatureModel) -> list[str]:
    """Return a note if only features link some groups of items. If they do not either, refuse."""
    groups = linked_groups(answers)
    if (count := len(np.unique(groups))) == 1:
        return []
    is_described = (features.rows_for(answers.items)[0] != -features.projection.centre).any(axis=1)
    if len(np.unique(groups[is_described])) < count:
        refuse_separate_groups(answers, groups)
    return [
        f"The items fall into {count:,} groups that no question connects. Where those lie relative "
        "to one another rests on the features alone. The command “nearer ask” chooses questions "
        "that link them."
    ]


def _with_gaps(points: Matrix, answered: NDArray[np.bool_], width: int = 0) -> NDArray[np.float64]:
    """A row for every item, NaN if it has no answers, and zero columns up to `width`."""
    full = np.zeros((len(answered), max(width, points.shape[1])))
    full[answered, : points.shape[1]] = points
    full[~answered] = np.nan
    return full
