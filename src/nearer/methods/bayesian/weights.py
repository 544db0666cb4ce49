"""Settling the answers' weights while a chain runs."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nearer.data.answers import Answers
from nearer.data.categorical import Categorical
from nearer.data.labels import as_text
from nearer.data.splits import Mask
from nearer.methods.bayesian.design_effect import design_effect
from nearer.methods.bayesian.guessers import participant_weights, types_under
from nearer.methods.bayesian.model import current_map
from nearer.methods.bayesian.own_views import have_own_views
from nearer.model.choice_model import Map
from nearer.runtime.jit import Floats
from nearer.solvers.sampler import Chain

_MOST_SHARE_OF_THE_OTHERS, _AMPLE_PER_ITEM = 0.25, 10
_REWEIGHINGS = 7
_IN_DOUBT = 0.9  # a weight
_CHANGE_THAT_MATTERS, _SETTLED = 0.1, 0.02  # in any one weight, and on average


class Weights(NamedTuple):
    """How much each participant's answers count, and a factor on all."""

    participants: NDArray[np.float64] | None = None  # for each label, and last for none
    overall: float = 1.0
    own_views: Mask | None = None  # for each label: who counts fully despite disagreeing

    def changes_from(self, other: Weights) -> NDArray[np.float64]:
        """Return by how much each participant's answers count differently than under the
        `other`.
        """
        own, others = (
            1 if each.participants is None else each.participants for each in (self, other)
        )
        return np.abs(np.atleast_1d(own * self.overall / other.overall - others))

    def of_rows(self, answers: Answers) -> Floats | None:
        """Return the weight of each row, or None if all count once."""
        if self.participants is None or answers.participant is None:
            return None if self.overall == 1 else np.full(len(answers), self.overall, np.float32)
        return (self.overall * self.participants).astype(np.float32)[answers.participant.codes]

    def attention(self, people: Categorical) -> NDArray[np.float64]:
        """Return the weight of each participant who has answers."""
        own = np.ones(len(people.labels) + 1) if self.participants is None else self.participants
        return own[:-1][people.sizes > 0]

    def details(self, answers: Answers) -> dict[str, Any]:
        """Return for `Fit.details` each participant's weight, and who has a view of their own."""
        if not (people := answers.people):
            return {"participant_weights": None}
        names = map(as_text, people.in_use().tolist())
        own = [] if self.own_views is None else people.labels[self.own_views].tolist()
        return {
            "participant_weights": dict(zip(names, self.attention(people).tolist(), strict=True)),
            "participant_own_views": dict.fromkeys(map(as_text, own), True),
        }


def balanced(answers: Answers) -> Weights:
    """Return the first weights, under which nobody outvotes all the others and so escapes
    notice.
    """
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


def weights_under(fitted: Map, answers: Answers) -> Weights:
    """Return the weights of the participants, as a finished map judges them."""
    if not (people := answers.people):
        return Weights()
    weights = Weights(
        participant_weights(types_under(fitted, answers, people, 0), people, is_final=True)
    )
    return _with_own_views(weights, answers, fitted)


def _with_own_views(weights: Weights, answers: Answers, shared: Map) -> Weights:
    """Return the weights, with a full one for those who only seemed to guess."""
    if (own := weights.participants) is None:
        return weights
    found = have_own_views(answers, own[:-1] < _IN_DOUBT, shared)
    return weights._replace(participants=np.maximum(own, np.append(found, False)), own_views=found)


def reweigh(
    chain: Chain,
    answers: Answers,
    ties: Categorical | None,
    first: Weights,
    n_steps: int,
    random: np.random.Generator,
) -> Weights:
    """Settle the weights of a chain that has run on the `first`, and return them.

    It takes some rounds: once answers count less, the map fits their noise less, and it stands out.
    """
    people, used, is_final, seed = answers.people, first, False, int(random.integers(2**32))
    has_changed = True
    for turn in range(_REWEIGHINGS if people or ties else 0):
        if has_changed:  # or else the chain still stands where it did
            draw = current_map(chain, answers.items)
            types = types_under(draw, answers, people, seed) if people else np.zeros(0)
            overall = 1 / design_effect(answers, ties, draw, seed) if ties else 1.0
        own = participant_weights(types, people, is_final=is_final) if people else None
        new = Weights(own, overall)
        new = _with_own_views(new, answers, draw) if is_final else new
        if not (is_final or first.participants is None or new.participants is None):
            new = new._replace(participants=new.participants * first.participants)
        changes = new.changes_from(used)
        has_changed = float(changes.max()) > _CHANGE_THAT_MATTERS
        if has_changed or (is_final and first.participants is not None):
            used = new
            chain.switch_to(chain.engine.reweighted(used.of_rows(answers)))
            chain.run(n_steps)
        if is_final or not (people or has_changed):
            break
        is_final = float(changes.mean()) < _SETTLED or turn == _REWEIGHINGS - 2
    return used._replace(own_views=new.own_views) if people else used
