"""Settling the answers' weights while a chain runs."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nearer.data.answers import Answers
from nearer.data.splits import Split
from nearer.methods.bayesian.design_effect import design_effect
from nearer.methods.bayesian.guessers import participant_weights
from nearer.methods.bayesian.model import current_map
from nearer.solvers.sampler import Chain

_MOST_SHARE_OF_THE_OTHERS, _AMPLE_PER_ITEM = 0.25, 10
_REWEIGHINGS = 7
_CHANGE_THAT_MATTERS, _SETTLED = 0.1, 0.02  # in any one weight, and on average


class Weights(NamedTuple):
    participants: NDArray[np.float64] | None = None  # for each label, and last for none
    overall: float = 1.0

    def changes_from(self, other: "Weights") -> NDArray[np.float64]:
        own, others = (
            1 if each.participants is None else each.participants for each in (self, other)
        )
        return np.abs(np.atleast_1d(own * self.overall / other.overall - others))

    def of_rows(self, answers: Answers, left: NDArray[Any] | None = None) -> NDArray[Any] | None:
        """Return each row's weight, times the share of it that is `left` to fit."""
        if self.participants is None and self.overall == 1:
            return left
        weights = np.full(len(answers), self.overall, np.float32)
        if self.participants is not None and answers.participant is not None:
            weights *= self.participants.astype(np.float32)[answers.participant.codes]
        return weights if left is None else weights * left


def balanced(answers: Answers) -> Weights:
    """To start with, nobody may outvote all the others, or they could not be found out."""
    if not (people := answers.people):
        return Weights()
    sizes = people.sizes
    typical, others = np.median(sizes[sizes > 0]), sizes.sum() - sizes
    most = np.maximum(
        _MOST_SHARE_OF_THE_OTHERS * others, max(2 * typical, _AMPLE_PER_ITEM * len(answers.items))
    )
    return (
        Weights(np.append(np.minimum(most / sizes.clip(1), 1), 1))
        if (sizes > most).any()
        else Weights()
    )


def reweigh(chain: Chain, whole: Answers, split: Split, first: Weights, n_steps: int) -> Weights:
    """The chain has run on the weights `first`.

    Once answers count less, the map fits their noise less, and it stands out more.
    """
    if not (whole.people or whole.question):
        return first
    answers = split.training(whole)
    people, questions, used, is_final = answers.people, answers.question, first, False
    for turn in range(_REWEIGHINGS):
        draw = current_map(chain, answers.items)
        new = Weights(
            participant_weights(answers, people, draw, is_final=is_final) if people else None,
            1 / design_effect(answers, questions, draw) if questions else 1.0,
        )
        if not (is_final or first.participants is None or new.participants is None):
            new = new._replace(participants=new.participants * first.participants)
        changes = new.changes_from(used)
        if changes.max() > _CHANGE_THAT_MATTERS or (is_final and first.participants is not None):
            used = new
            chain.switch_to(chain.engine.reweighted(used.of_rows(whole, split.left)))
            chain.run(n_steps)
        if is_final:
            break
        is_final = changes.mean() < _SETTLED or turn == _REWEIGHINGS - 2
    return used
