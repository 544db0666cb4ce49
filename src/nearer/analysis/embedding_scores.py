"""How well embeddings predict people, as they are and after a learned linear transform.

The items are dealt into thirds, several times over. A transform is learned from the questions that
avoid one third, and tested on those that lie wholly within it. Every other score is taken on those
same questions.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from nearer.analysis.cross_validation import mean_by
from nearer.analysis.noise_ceiling import noise_ceiling
from nearer.data.answers import Answers
from nearer.data.conventions import Z_TWO_SIDED
from nearer.data.features import Features
from nearer.data.labels import Labels, positions
from nearer.data.questions import in_canonical_order, question_keys
from nearer.data.splits import Mask, folds_holding_out, testable
from nearer.errors import InputError
from nearer.methods.bayesian.features.space import FeatureSpace
from nearer.methods.bayesian.method import OrdinalEmbedding
from nearer.methods.fitting import fit_subsets
from nearer.model.choice_model import Map
from nearer.model.comparisons import comparisons, rows_compared
from nearer.model.losses import LOGISTIC
from nearer.model.transforms import SQUARED_DISTANCE

_OWN_MAP, _CEILING = "nearer's map", "noise ceiling"
_COLUMNS = "accuracy", "cosine", "learned"
_ON_REPEATS = "repeats", "learned_repeats"  # the first and the last, on questions that recur

_PARTS, _MOST_DEALS, _AMPLE_QUESTIONS, _LEAST_QUESTIONS = 3, 8, 10_000, 20


def score_embeddings(
    embeddings: Mapping[str, Features], answers: Answers, random: np.random.Generator
) -> pl.DataFrame:
    """Return a row for each embedding, the best first, and then those to set them beside."""
    answers = in_canonical_order(answers.in_memory())
    # No question with many options lies wholly within a third, but its comparisons do.
    judged, source = answers, np.arange(len(answers))
    if any(kind.width > 4 for kind in answers.kinds):
        judged, source = comparisons(answers), rows_compared(answers)
    is_known = np.logical_and.reduce(
        [positions(answers.items, blocks[0].items) >= 0 for blocks in embeddings.values()]
    )
    is_fair = is_known[judged.rows].all(axis=1) & testable(answers)[source]
    thirds, tester = _deal(judged, is_fair, is_known & (answers.uses() > 0), random)
    if len(np.unique(question_keys(judged)[tester >= 0])) < _LEAST_QUESTIONS:
        raise InputError(
            "Too few questions lie wholly among held-out items to score anything. That takes about "
            "12 items that every table has, and 100 different questions about them."
        )
    tested, tester, source = judged[tester >= 0], tester[tester >= 0], source[tester >= 0]
    questions = np.unique(question_keys(tested), return_inverse=True)[1]
    votes = None if tested.counts is None else tested.counts.round().clip(1)
    repeats, ceiling = np.bincount(questions, votes)[questions] >= 2, noise_ceiling(tested, [])

    def scores(
        name: str, credit: NDArray[np.float64], again: str | None = None
    ) -> dict[str, float]:
        over_items = name == "learned"
        found = _interval(name, credit, tested, over_items=over_items)
        if ceiling and again:
            found |= _interval(again, credit[repeats], tested[repeats], over_items=over_items)
        return found

    trainings = [np.logical_and.reduce(~third[judged.rows], axis=1) for third in thirds]

    rows: list[dict[str, Any]] = []
    for name, blocks in embeddings.items():
        points = _points(blocks, answers.items)
        lengths = np.linalg.norm(points, axis=1, keepdims=True).clip(1e-30)
        plain, cosine = (
            Map(answers.items, own, SQUARED_DISTANCE, LOGISTIC).credit(tested)
            for own in (points, points / lengths)
        )
        space = replace(FeatureSpace.of(blocks, judged), may_be_ignored=False)
        method = OrdinalEmbedding().guided_by(space)
        learned = _credit(fit_subsets(judged, trainings, method), tester, tested)
        rows.append(
            {"embedding": name}
            | scores("accuracy", plain, "repeats")
            | scores("cosine", cosine)
            | scores("learned", learned, "learned_repeats")
        )
    rows.sort(key=lambda row: -row["accuracy"])
    trainings, tester = folds_holding_out(answers, source, random)
    own = _credit(fit_subsets(answers, trainings, OrdinalEmbedding()), tester, tested)
    rows.append({"embedding": _OWN_MAP} | scores("accuracy", own, "repeats"))
    if ceiling:
        # What the map has scored is within reach.
        estimate = min(max(ceiling.estimate, rows[-1]["repeats"]), ceiling.at_most)
        bounds = {"repeats_low": ceiling.at_least, "repeats_high": ceiling.at_most}
        rows.append({"embedding": _CEILING, "repeats": estimate} | bounds)
    columns = _COLUMNS + _ON_REPEATS * bool(ceiling)
    ends = [f"{name}{end}" for name in columns for end in ("", "_low", "_high")]
    table = pl.DataFrame(rows, {"embedding": pl.String, **dict.fromkeys(ends, pl.Float64)})
    return table.with_columns(
        questions=int(questions.max()) + 1,
        repeated_questions=len(np.unique(questions[repeats])),
        chance=tested.chance.mean(),
    )


def _deal(
    answers: Answers, is_fair: Mask, is_in_play: Mask, random: np.random.Generator
) -> tuple[list[Mask], NDArray[np.intp]]:
    """Return masks of held-out items, and for each row the one that tests it, or -1."""
    thirds, tester = list[Mask](), np.full(len(answers), -1)
    for _ in range(_MOST_DEALS):
        parts = np.full(len(is_in_play), -1)
        parts[is_in_play] = random.permutation(is_in_play.sum()) % _PARTS
        for part in range(_PARTS):
            is_new = is_fair & (tester < 0) & (parts[answers.rows] == part).all(axis=1)
            if is_new.any():
                tester[is_new] = len(thirds)
                thirds.append(parts == part)
        if len(np.unique(question_keys(answers)[tester >= 0])) >= _AMPLE_QUESTIONS:
            break
    return thirds, tester


def _points(blocks: Features, items: Labels) -> NDArray[np.float64]:
    """Return the items' features as they are, with a column's mean in its gaps."""
    values = np.hstack(
        [block.values[positions(items, block.items)] for block in blocks], dtype=float
    )
    means = np.nansum(values, axis=0) / np.isfinite(values).sum(axis=0).clip(1)
    return np.where(np.isnan(values), means, values)


def _credit(
    maps: Sequence[Map | None], tester: NDArray[np.intp], tested: Answers
) -> NDArray[np.float64]:
    """Return each row's credit under the map that is to test it, or a guess's without one."""
    credit = tested.chance.copy()
    for number, fitted in enumerate(maps):
        if fitted and (is_own := tester == number).any():
            credit[is_own] = fitted.credit(tested[is_own])
    return credit


def _interval(
    name: str,
    credit: NDArray[np.float64],
    tested: Answers,
    *,
    over_items: bool,
) -> dict[str, float]:
    """Return the mean over questions, with Wilson's interval for their effective number.

    With `over_items`, it also allows for having tested on these items and not on others.
    """
    _, firsts, questions = np.unique(question_keys(tested), return_index=True, return_inverse=True)
    scores = mean_by(questions, credit, tested.counts)
    mean, count = float(scores.mean()), float(len(scores))
    if over_items and (alone := np.square(errors := scores - mean).sum()):
        rows = np.sort(tested.rows[firsts])
        is_first = np.diff(rows, prepend=-1) > 0
        by_item = np.bincount(rows[is_first], (errors[:, None] * is_first)[is_first])
        shared = by_item @ by_item - errors**2 @ is_first.sum(axis=1)
        count /= 1 + max(shared, 0) / alone
    middle = (mean * count + Z_TWO_SIDED**2 / 2) / (count + Z_TWO_SIDED**2)
    reach = (
        Z_TWO_SIDED
        * math.sqrt(count * mean * (1 - mean) + Z_TWO_SIDED**2 / 4)
        / (count + Z_TWO_SIDED**2)
    )
    return {name: mean, f"{name}_low": middle - reach, f"{name}_high": middle + reach}
