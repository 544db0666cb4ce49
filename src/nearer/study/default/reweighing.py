"""Settling the answers' weights while a chain runs."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nearer.answers import Answers
from nearer.model.joined import engine_for
from nearer.solvers.chain import Chain
from nearer.study.default.design_effect import design_effect
from nearer.study.default.guessers import participant_weights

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

    def on(self, answers: Answers) -> Answers:
        if self.participants is None and self.overall == 1:
            return answers
        counts = np.full(len(answers), self.overall, np.float32)
        if self.participants is not None and answers.participant is not None:
            counts *= self.participants[answers.participant.codes]
        if answers.counts is not None:
            counts *= answers.counts
        return replace(answers, counts=counts, is_checked=True)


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


def reweigh(chain: Chain, answers: Answers, first: Weights, n_steps: int) -> Weights:
    """The chain has run on the weights `first`.

    Once answers count less, the map fits their noise less, and it stands out more.
    """
    people, questions, used, is_final = answers.people, answers.question, first, False
    for turn in range(_REWEIGHINGS if people or questions else 0):
        draw = chain.as_map(answers.items)
        new = Weights(
            participant_weights(answers, people, draw, is_final=is_final) if people else None,
            1 / design_effect(answers, questions, draw) if questions else 1.0,
        )
        if not (is_final or first.participants is None or new.participants is None):
            new = new._replace(participants=new.participants * first.participants)
        changes = new.changes_from(used)
        if changes.max() > _CHANGE_THAT_MATTERS or (is_final and first.participants is not None):
            used = new
            chain.switch_to(engine_for(used.on(answers), chain.engine.n_threads))
            chain.run(n_steps)
        if is_final:
            break
        is_final = changes.mean() < _SETTLED or turn == _REWEIGHINGS - 2
    return used
