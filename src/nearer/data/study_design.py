"""What the questions show of a study's design.

Questions make a graph on the items, with an edge for each pair whose distance they are about.
Uniformly random questions link everything evenly. Most other designs leave a trace in that graph.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from nearer.data.answers import Answers
from nearer.data.questions import question_keys

_QUESTIONS_PER_ITEM, _LEAST_QUESTIONS = 12, 4000  # in the sample that shows the design
_NEIGHBOURS_QUESTIONS_PER_ITEM = 200  # in that which shows who the neighbours are
_LEAST_SCALE_QUESTIONS, _LEAST_SHARE_IN_ORDER = 6, 0.95  # by chance, a third would be
_MOST_PARTS = 24
_UNEVEN = 1.15  # times as many repeats of a pair as chance gives
_CONFINED = 0.22  # how much likelier than chance an anchor is to have met its option before
_LOOSE = 0.75  # a random walk along asked pairs keeps this much of some contrast at each step


class StudyDesign(NamedTuple):
    """The traits of a design that change how it must be fitted, or what its results mean."""

    questions: Answers  # a sample of the distinct ones; if most are among neighbours, of those
    is_difference_scale: bool  # its pairs never overlap in the order of the labels, as in MLDS
    is_loose: bool  # some sets of items share few questions with the rest

    # If each anchor only met items that lie near it: how often, beyond chance, two of those met one
    # another. It is above a half in a plane, and falls with the dimension.
    clustering: float | None

    @property
    def is_among_neighbours(self) -> bool:
        return self.clustering is not None

    @property
    def may_be_open(self) -> bool:
        """Whether it has parts whose arrangement the answers may leave open."""
        return self.is_loose and not self.is_among_neighbours

    @property
    def is_local(self) -> bool:
        """Whether the answers hold the map together only piece by piece, so that it may fold."""
        return self.is_among_neighbours or self.is_loose


def design_of(answers: Answers) -> StudyDesign:
    """Return the design of a study. It does not depend on the order of the rows."""
    questions = distinct_questions(answers, _QUESTIONS_PER_ITEM)
    persistence = slow_modes(questions, 1)[0][0]
    may_be_local = persistence > _LOOSE / 2 or len(answers.items) < 100
    is_scale = len(questions) >= _LEAST_SCALE_QUESTIONS and pairs_never_overlap(questions)
    clustering = _neighbours_clustering(questions) if may_be_local and not is_scale else None
    if clustering is not None:
        questions = _without_strangers(distinct_questions(answers, _NEIGHBOURS_QUESTIONS_PER_ITEM))
    return StudyDesign(questions, is_scale, not is_scale and persistence > _LOOSE, clustering)


def _without_strangers(questions: Answers) -> Answers:
    """Drop any random questions that are mixed in with more that are among neighbours.

    Their pairs neither recur, nor are they linked by two pairs that do.
    """
    recurs = (question_graph(questions) > 1).astype(np.float32)
    is_near = np.ones(len(questions), bool)
    for _, where, rows in questions.by_kind():
        anchors = recurs[rows[:, 0]]
        is_near[where] = np.all(
            [recurs[rows[:, 0], own] + (anchors * recurs[own]).sum(axis=1) for own in rows.T[1:]],
            axis=0,
        )
    return questions[is_near] if is_near.mean() > 0.5 else questions


def distinct_questions(answers: Answers, per_item: int) -> Answers:
    """Return a row for each distinct question, or for a sample of this many for each item."""
    keys, count = question_keys(answers), max(per_item * len(answers.items), _LEAST_QUESTIONS)
    rows = np.flatnonzero(keys <= min(2 * count / len(keys), 1) * 2.0**64)
    distinct, firsts = np.unique(keys[rows], return_index=True)
    if len(distinct) < count / 2 and len(rows) < len(keys):  # most rows are repeats
        rows, firsts = np.arange(len(keys)), np.unique(keys, return_index=True)[1]
    return answers[rows[firsts[:count]]].bare()


def question_graph(questions: Answers) -> Any:
    """Return a sparse symmetric matrix that counts the questions about each pair of items."""
    pairs, n_items = asked_pairs(questions), len(questions.items)
    ends = np.vstack([pairs, pairs[:, ::-1]]).T
    return csr_array((np.ones(ends.shape[1]), tuple(ends)), (n_items, n_items))


def slow_modes(questions: Answers, count: int) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return the contrasts between items that a random walk along asked pairs is slowest to blur.

    First comes the share of each that outlasts a step, in falling order. It is near 1 for a
    contrast between parts that few questions link. Then come the contrasts, as columns.
    """
    graph = question_graph(questions)
    roots = np.sqrt(graph.sum(axis=1).clip(1))[:, None]
    constant = roots / np.linalg.norm(roots)
    vectors = np.random.default_rng(0).standard_normal((len(roots), min(count, len(roots) - 1)))
    for _ in range(round((2 if count == 1 else 10) * math.log2(len(roots)))):
        vectors += graph @ (vectors / roots) / roots  # half the walkers stay, so none oscillates
        vectors -= constant @ (constant.T @ vectors)
        vectors = np.linalg.qr(vectors)[0] if count > 1 else vectors
    vectors /= np.linalg.norm(vectors, axis=0) + 1e-300
    shares, mixes = np.linalg.eigh(vectors.T @ (graph @ (vectors / roots) / roots))
    return shares[::-1], (vectors @ mixes / roots)[:, ::-1]


def parts_of(questions: Answers) -> NDArray[np.intp]:
    """Return a number for each item, equal within each part that few questions link to the rest.

    It is spectral clustering by a pivoted QR decomposition (Damle, Minden and Ying).
    """
    from scipy.linalg import qr

    shares, modes = slow_modes(questions, _MOST_PARTS - 1)
    basis = np.linalg.qr(np.column_stack([np.ones(len(modes)), modes[:, shares > _LOOSE]]))[0]
    typical = qr(basis.T, mode="r", pivoting=True)[1][: basis.shape[1]]
    left, _, right = np.linalg.svd(basis[typical].T)
    return np.unique(np.abs(basis @ left @ right).argmax(axis=1), return_inverse=True)[1]


def _neighbours_clustering(questions: Answers) -> float | None:
    """Return `clustering`, if anchors keep meeting the same options as nearness would make them.

    Nearness is mutual, and two neighbours of an anchor are often neighbours of one another. But
    they are not always, as they would be in a block of items that was simply asked about together.
    """
    if not all(kind.has_anchor for kind in questions.kinds):
        return None
    pairs, n_items = asked_pairs(questions), len(questions.items)
    offered, counts = np.unique(pairs[:, 0] * n_items + pairs[:, 1], return_counts=True)
    anchor, one, other = np.vstack([questions.rows[:, :3], questions.rows[:, [0, 2, 1]]]).T

    def share_offered(anchors: NDArray[Any], options: NDArray[Any]) -> float:
        cells = (anchors.astype(np.int64) * n_items + options)[anchors != options]
        return float(np.isin(cells, offered).sum() / max(len(cells), 1))

    # Each of the three shares is taken less what it is when the rows are mismatched.
    by_chance, error = share_offered(anchor, np.roll(one, 1)), len(questions) ** -0.5
    again = counts[counts > 1].sum() / len(pairs) - by_chance
    # Questions that were chosen for being informative favour near options too, but far less.
    if again < max(1.2 * error, min(by_chance, _CONFINED)):
        return None
    mutual, between = (
        share_offered(one, end) - share_offered(one, np.roll(end, 1)) for end in (anchor, other)
    )
    is_like_nearness = mutual > 0.3 * again and -error < between < min(0.88 * again, again - error)
    if not is_like_nearness or _do_answers_ignore_the_graph(questions):
        return None
    return float(between / again)


def _do_answers_ignore_the_graph(questions: Answers) -> bool:
    """Whether people clearly prefer some options, but not those that are closest in the graph.

    Then the options were near in something else than what people see, such as their file names.
    """
    votes = np.concatenate(
        [
            np.tile(np.eye(kind.n_options)[0] - 1 / kind.n_options, len(rows))
            for kind, _, rows in questions.by_kind()
        ]
    )
    pairs, pair_of = np.unique(asked_pairs(questions), axis=0, return_inverse=True)
    scores = np.bincount(pair_of, votes) / np.sqrt(np.bincount(pair_of) * votes.var())
    graph, anchors = question_graph(questions), pairs[:, 0]
    shared = (graph.sign()[anchors] * graph.sign()[pairs[:, 1]]).sum(axis=1)

    def foretold(closeness: NDArray[np.float64]) -> float:
        """Return by how many standard errors the votes follow this measure of each pair."""
        offsets = (
            closeness - (np.bincount(anchors, closeness) / np.bincount(anchors).clip(1))[anchors]
        )
        return scores @ offsets / (np.linalg.norm(offsets) + 1e-9)

    possible = math.sqrt(max(scores @ scores - len(scores), 0))  # for a perfect measure
    found = max(foretold(shared), foretold(graph[anchors, pairs[:, 1]]))
    return bool(possible > 15 and found < 0.15 * possible)


def is_uneven(questions: Answers) -> bool:
    """Whether the same pairs of items come up clearly more often than in random questions."""
    counts, n_items = question_graph(questions).data, len(questions.items)
    expected = counts.sum() ** 2 / (n_items * (n_items - 1))
    return bool(counts @ (counts - 1) > _UNEVEN * expected + 8 * math.sqrt(expected) + 8)


def asked_pairs(questions: Answers) -> NDArray[np.int64]:
    """Return a row for each pair of items whose distance a question is about, anchors first."""
    pairs = [rows[:, kind.option_pairs].reshape(-1, 2) for kind, _, rows in questions.by_kind()]
    return np.vstack(pairs, dtype=np.int64)


def pairs_never_overlap(questions: Answers) -> bool:
    """Whether nearly every question compares two intervals that lie apart in the labels' order."""
    if any(kind.n_options > 2 for kind in questions.kinds):
        return False
    n_apart = 0
    for kind, _, rows in questions.by_kind():
        one, other = (np.sort(rows[:, pair]) for pair in kind.option_pairs)
        n_apart += int(((one[:, 1] <= other[:, 0]) | (other[:, 1] <= one[:, 0])).sum())
    return n_apart >= _LEAST_SHARE_IN_ORDER * len(questions)
