"""Settling the answers' weights while a chain runs."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nearer.answers import Answers
from nearer.model.engine import Engine
from nearer.solvers.chain import Chain
from nearer.study.weights import design_effect, participant_weights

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


def reweigh(chain: Chain, answers: Answers, n_steps: int) -> Weights:
    """Once answers count less, the map fits their noise less, and it stands out more."""
    people, questions, used = answers.participant, answers.question, Weights()
    if people is not None and len(people.in_use()) < 2:
        people = None

    is_final = False
    for turn in range(_REWEIGHINGS if people or questions else 0):
        draw = chain.as_map(answers.items)
        new = Weights(
            participant_weights(answers, people, draw, is_final=is_final) if people else None,
            1 / design_effect(answers, questions, draw) if questions else 1.0,
        )
        changes = new.changes_from(used)
        if changes.max() > _CHANGE_THAT_MATTERS:
            used = new
            chain.switch_to(Engine(used.on(answers), chain.engine.n_threads))
            chain.run(n_steps)
        if is_final:
            break
        is_final = changes.mean() < _SETTLED or turn == _REWEIGHINGS - 2
    return used
