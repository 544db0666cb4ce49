"""What features added to a study: in accuracy, and in the answers that they stood in for."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nearer.analysis.cross_validation import Fold, credit_by_question, loss_by_question
from nearer.analysis.curves import Stage, learning_curve
from nearer.data.answers import Answers
from nearer.data.conventions import Z_ONE_SIDED
from nearer.methods.base import Method
from nearer.methods.fitting import fit_subsets
from nearer.methods.settings import generator
from nearer.model.fit import Fit


class FeatureWorth(NamedTuple):
    """A comparison with fits that had the same answers and no features."""

    accuracy_without: float
    # So many answers with features predicted as well as the folds' training answers did without.
    # It is None if the features' lead may be chance.
    answers_needed: int | None
    is_at_most: bool  # whether that is the fewest that were tried
    learning: list[Stage]
    folds_without: list[Fold]


def feature_worth(
    answers: Answers, method: Method, fit: Fit, folds: Sequence[Fold]
) -> FeatureWorth | None:
    """Return the comparison on the folds' questions, or None without trusted features or folds."""
    if not (folds and fit.features and fit.features.is_trusted):
        return None
    maps = fit_subsets(answers, [fold.training for fold in folds], method.guided_by(None))
    plain = [fold._replace(map=own or fold.map) for fold, own in zip(folds, maps, strict=True)]
    stages = learning_curve(answers, method, folds, generator(method.random_state))
    # The log-loss tells a small lead from chance with fewer questions than accuracy does.
    losses = loss_by_question(plain)
    leads, needed = losses - loss_by_question(folds), None
    if leads.mean() > Z_ONE_SIDED * leads.std() / len(leads) ** 0.5 and len(stages) > 1:
        needed = round(_answers_for(float(losses.mean()), stages))
    is_at_most = all(stage.log_loss <= losses.mean() for stage in stages)
    return FeatureWorth(float(credit_by_question(plain).mean()), needed, is_at_most, stages, plain)


def _answers_for(log_loss: float, stages: Sequence[Stage]) -> float:
    """Return the fewest answers from which the curve stays below this loss."""
    worst = np.maximum.accumulate([stage.log_loss for stage in stages[::-1]])
    counts = np.log([stage.n_answers for stage in stages[::-1]])
    return float(np.exp(np.interp(log_loss, worst, counts)))
