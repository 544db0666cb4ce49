"""A fitted map, and what it predicts."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nearer.data.answers import Answers
from nearer.data.kinds import Kind
from nearer.data.labels import Labels, name_some, positions, united
from nearer.data.rows import Rows
from nearer.model.comparisons import refuse_other_links
from nearer.model.geometry import pair_distances, pair_products
from nearer.model.losses import Loss
from nearer.model.people import People
from nearer.model.sparse_dimensions import SparseDimensions
from nearer.model.transforms import Transform


@dataclass(frozen=True, eq=False)
class Map:
    """Points for the items, and the observer who answers from them."""

    items: Labels
    points: NDArray[np.float64]  # NaN for an item without answers
    transform: Transform
    link: Loss  # a likelihood
    people: People | None = None  # if participants have views of their own
    sparse: SparseDimensions | None = None  # if given, they predict in place of the points

    @property
    def spatial(self) -> Map:
        """The map as it predicts from distances, without any sparse dimensions."""
        return replace(self, sparse=None)

    @property
    def embedding(self) -> NDArray[np.float64]:
        """What predicts: each item's sparse weights if there are any, or else its point."""
        return self.sparse.of(self.items) if self.sparse else self.points

    def unknown_items(self, questions: Answers) -> Labels:
        """Return the items that the questions ask about and the map has never heard of."""
        unknown = positions(questions.items, self.items) < 0
        if unknown.any():
            unknown &= questions.uses() > 0
        return questions.items[unknown]

    def points_of(self, items: Labels) -> NDArray[np.float64]:
        """Return the points of these items, with NaN for those that the map lacks."""
        if items is self.items:
            return self.points
        found = positions(items, self.items)
        return np.where(found[:, None] < 0, np.nan, self.points[found])

    def widened_to(self, items: Labels) -> Map:
        """Return a copy that also has these items, without positions. Row numbers stay so."""
        labels = united(self.items, items)
        are_rows = labels.dtype.kind == "i" and np.array_equal(self.items, range(len(self.items)))
        if are_rows and labels[-1] < 10 * len(labels):
            labels = np.arange(labels[-1] + 1)
        return replace(self, items=labels, points=self.points_of(labels).copy())

    def _judge(self, questions: Answers) -> Callable[[Kind, Rows], NDArray[np.float64]]:
        """For all rows of one kind, h(D) of each option, signed so that the lowest is likeliest.

        They are all zero where the map lacks one of the row's items.
        """
        points = (self.sparse.of if self.sparse else self.points_of)(questions.items)
        if self.people:
            views, whose = self.people.views(points.shape[1]), self.people.rows_of(questions)
            owners = {kind: whose[where] for kind, where, _ in questions.by_kind()}

        def costs(kind: Kind, rows: Rows) -> NDArray[np.float64]:
            weighing = (views[:, :-1], owners[kind]) if self.people else None
            if self.sparse:
                values = -pair_products(points, rows, kind.option_pairs)
            else:
                values = self.transform(pair_distances(points, rows, kind.option_pairs, weighing))
            values = values * (kind.sign * views[owners[kind], -1] if self.people else kind.sign)
            values[:, np.isnan(values).any(axis=0)] = 0
            return values

        return costs

    def probabilities(self, questions: Answers) -> NDArray[np.float64]:
        """Return for each option, as the row has them, the probability that it is picked first."""
        costs = self._judge(questions)
        table = np.zeros((len(questions), max(kind.n_options for kind in questions.kinds)))
        for kind, where, rows in questions.by_kind():
            table[where, : kind.n_options] = self._first_pick(kind, costs(kind, rows)).T
        return table

    def _first_pick(self, kind: Kind, costs: NDArray[np.float64]) -> NDArray[np.float64]:
        attentive = self._attentive_pick(kind, costs)
        return attentive + self.link.lapse * (1 / kind.n_options - attentive)

    def _attentive_pick(self, kind: Kind, costs: NDArray[np.float64]) -> NDArray[np.float64]:
        if kind.n_options > 2:
            refuse_other_links(self.link, kind)
            odds = np.exp(costs.min(axis=0) - costs)
            return odds / odds.sum(axis=0)
        margins = costs[1] - costs[0]
        # From the less likely side, where small probabilities keep their digits.
        lesser = np.where(margins == 0, 0.5, np.exp(-self.link(-np.abs(margins))))
        return np.where(margins < 0, [lesser, 1 - lesser], [1 - lesser, lesser])

    def answer(self, questions: Answers, random: np.random.Generator | None = None) -> Answers:
        """Return the likeliest answers, or with `random`, answers drawn as the observer
        gives them.
        """
        costs = self._judge(questions)

        def choose(kind: Kind, rows: Rows) -> NDArray[np.integer]:
            values = costs(kind, rows)
            if random is not None and kind.n_options == 2:
                is_second = self._first_pick(kind, values)[0] < random.random(len(rows))
                return is_second.view(np.int8)[:, None]
            if random is not None:  # sorting with Gumbel noise picks by a softmax, in turn
                refuse_other_links(self.link, kind)
                if self.link.lapse:
                    values *= random.random(len(rows)) > self.link.lapse
                values -= random.gumbel(size=values.shape)
            if kind.family == "odd-one-out":  # a tie keeps the row as it is
                return 2 - values[::-1].argmin(axis=0)[:, None]
            picks = np.argsort(values.T, kind="stable")[:, : kind.n_picks]
            return np.sort(picks) if kind.is_unordered else picks

        return questions.answered(choose)

    def likelihoods(self, answers: Answers) -> NDArray[np.float64]:
        """Return the probability that the first pick is the answer's, or among its
        unordered picks.
        """
        return np.concatenate(self._blockwise(_likelihoods, answers))

    def credit(self, answers: Answers) -> NDArray[np.float64]:
        """Return 1 where the map's first pick is the answer's, else 0.

        Options that tie share it.
        """
        return np.concatenate(self._blockwise(_credit, answers))

    def knows(self, answers: Answers) -> NDArray[np.bool_]:
        """Return a mask of the rows whose items all have a position."""
        return np.concatenate(self._blockwise(_knows, answers))

    def accuracy(self, answers: Answers) -> float:
        """Return the mean `credit`, with each row weighted by its count."""
        right, count = np.sum(self._blockwise(_tally, answers), axis=0)
        return float(right / count)

    def _blockwise(self, work: Callable[[Map, Answers], Any], answers: Answers) -> list[Any]:
        """Return `work(map, block)` for one block of answers after another."""
        points = self.points_of(answers.items)
        sparse = self.sparse and SparseDimensions(answers.items, self.sparse.of(answers.items))
        numbered = replace(self, items=np.arange(len(points)), points=points, sparse=sparse)
        if self.people:  # a cluster's pieces do not say who answered
            blocks = (np.arange(own.start, own.stop) for own in answers.blocks())
            return [work(self, answers[own].in_memory()) for own in blocks]
        return list(chain(*answers.map_parts(_by_block, work, numbered)))


def _by_block(answers: Answers, work: Callable[[Map, Answers], Any], numbered: Map) -> list[Any]:
    sparse = numbered.sparse and numbered.sparse._replace(items=answers.items)
    fitted = replace(numbered, items=answers.items, sparse=sparse)
    blocks = answers.blocks()
    return [work(fitted, answers[block] if len(blocks) > 1 else answers) for block in blocks]


def _likelihoods(fitted: Map, answers: Answers) -> NDArray[np.float64]:
    probabilities, picked = fitted.probabilities(answers), np.empty(len(answers))
    for kind, where, _ in answers.by_kind():
        picked[where] = probabilities[where, kind.winners].sum(axis=1)
    return picked


def _credit(fitted: Map, answers: Answers) -> NDArray[np.float64]:
    costs, credit = fitted._judge(answers), np.empty(len(answers))
    for kind, where, rows in answers.by_kind():
        values = costs(kind, rows)
        is_best = values == values.min(axis=0)
        credit[where] = is_best[kind.winners].sum(axis=0) / is_best.sum(axis=0)
    return credit


def _knows(fitted: Map, answers: Answers) -> NDArray[np.bool_]:
    return np.logical_and.reduce(~np.isnan(fitted.points[:, 0])[answers.rows], axis=1)


def _tally(fitted: Map, answers: Answers) -> tuple[float, float]:
    counts = np.ones(len(answers)) if answers.counts is None else answers.counts.astype(np.float64)
    return float((counts * _credit(fitted, answers)).sum()), float(counts.sum())


def note_on_unknown(items: Labels) -> str:
    """Return the warning for questions about items that a map lacks."""
    return f"Questions about items that are not in the map count as chance: {name_some(items)}."
