"""A fitted map, and what it predicts."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from nearer.answers import Answers
from nearer.labels import Labels, positions
from nearer.model.geometry import squared_norms
from nearer.model.losses import Loss
from nearer.model.transforms import Transform

_VALUES_PER_BLOCK = 1 << 16


@dataclass(frozen=True, eq=False)
class Map:
    """Points for the items, and the observer who answers from them."""

    items: Labels
    points: NDArray[np.float64]  # NaN for an item without answers
    transform: Transform
    link: Loss  # a likelihood

    def unknown_items(self, questions: Answers) -> Labels:
        """The items that the questions ask about and the map has never heard of."""
        unknown = positions(questions.items, self.items) < 0
        if unknown.any():
            unknown &= np.bincount(questions.rows.ravel(), minlength=len(unknown)) > 0
        return questions.items[unknown]

    def margins(self, questions: Answers) -> NDArray[np.float64]:
        """How much the map favours each row's order. Zero where it lacks one of the items."""
        found = positions(questions.items, self.items)
        points = np.where(found[:, None] < 0, np.nan, self.points[found])
        margins = np.empty(len(questions))
        block = max(_VALUES_PER_BLOCK // points.shape[1], 1)
        for begin in range(0, len(questions), block):
            columns = [points.take(ids, axis=0) for ids in questions.rows[begin : begin + block].T]
            picked, passed = (
                self.transform(squared_norms(columns[head] - columns[partner]))
                for head, partner in questions.candidates
            )
            margins[begin : begin + block] = passed - picked
        return np.nan_to_num(margins, copy=False)

    def probabilities(self, margins: NDArray[np.float64]) -> NDArray[np.float64]:
        """A column for the row's order and one for its reverse."""
        # From the less likely side, where small probabilities keep their digits.
        lesser = np.where(margins == 0, 0.5, np.exp(-self.link(-np.abs(margins))))
        sides = np.column_stack([1 - lesser, lesser])
        return np.where(margins[:, None] < 0, sides[:, ::-1], sides)

    def credit(self, answers: Answers) -> NDArray[np.float64]:
        """1 for an answer that the map predicts, 0 for one that it does not, and half for a tie."""
        return (np.sign(self.margins(answers)) + 1) / 2

    def accuracy(self, answers: Answers) -> float:
        return float(np.average(self.credit(answers), weights=answers.counts))


@dataclass(frozen=True, eq=False)
class Fit:
    """A map, with the record of how its fit went."""

    map: Map
    loss: float  # the mean over answers, without any penalty
    stress: float  # the objective that was minimised, on cblearn's scale
    n_iterations: int
    converged: bool
    notes: tuple[str, ...]
    gram_factor: NDArray[np.float64] | None = None  # where G has more dimensions than the map
    radius: float | None = None
    duality_gap: float | None = None

    @property
    def factor(self) -> NDArray[np.float64]:
        """F with G = FF'."""
        return self.map.points if self.gram_factor is None else self.gram_factor
