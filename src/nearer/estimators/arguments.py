"""Checking that the model, answers and features given to a function belong together."""

from typing import Any

import numpy as np

from nearer.data.answers import Answers
from nearer.data.labels import is_frame
from nearer.errors import InputError
from nearer.estimators.base import Estimator
from nearer.methods.base import Method
from nearer.methods.bayesian.features.space import FeatureSpace
from nearer.model.feature_matching import refuse_other_features
from nearer.workflow.features import with_features
from nearer.workflow.reading import read

_ROWS_CHECKED = 5000


def checked_estimator(model: object) -> Estimator:
    """Return the model, or raise `InputError` if it is no estimator."""
    if not isinstance(model, Estimator):
        raise InputError(f"Expected an estimator such as nearer.OrdinalEmbedding(), not {model!r}.")
    return model


def answers_for(model: Estimator, source: Any, y: Any) -> Answers:
    """Return the answers that a model was fitted to. Rows that lack their `y` are refused."""
    fit, answers = model._fitted(), model._answers(source, y)
    if fit.details.get("participant_weights") is None:
        sample = answers[np.arange(0, len(answers), 1 + len(answers) // _ROWS_CHECKED)]
        gains = np.log(fit.map.likelihoods(sample).clip(0.01) / sample.chance)
        if gains.sum() < -4 * np.linalg.norm(gains):
            raise InputError(
                "The model predicts these answers worse than guessing does, so it was not fitted "
                "to them. If `fit` had a `y`, pass it here too."
            )
    return answers


def method_of(model: Estimator, unfitted: Method, features: Any, answers: Answers) -> Method:
    """Return the method that repeats a model's fit on parts of its answers."""
    if not (learned := model._fitted().features) and features is not None:
        raise InputError(
            "This model was fitted without features. Pass them to `fit`, or leave the model out."
        )
    if not (learned and learned.is_trusted):
        return unfitted
    if features is None and model._features:
        return unfitted.guided_by(FeatureSpace.of(model._features, answers))
    if not (space := (method := with_features(unfitted, features, answers)).features):
        raise InputError(
            "This model was fitted with features, and no longer has their tables. To judge it on "
            "held-out questions, pass them as features=."
        )
    refuse_other_features(learned, space.given)
    return method


def with_column(source: Any, name: str | None) -> Any:
    """Return a data frame as answers that keep this column, and any other source as it is."""
    return read(source, keep=[name]) if name is not None and is_frame(source) else source
