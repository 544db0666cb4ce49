"""What to ask next: a balanced design at first, and then what the answers so far leave open."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from nearer.data.answers import Answers
from nearer.data.kinds import Kind, kind_named
from nearer.data.labels import Labels, as_text, positions, united
from nearer.data.questions import question_keys
from nearer.data.rows import Rows
from nearer.errors import InputError
from nearer.methods.bayesian.draws import plausible_maps
from nearer.methods.unjudged import judged_only
from nearer.model.choice_model import Map
from nearer.model.fit import Fit
from nearer.runtime.threads import serial_blas, thread_count
from nearer.runtime.validation import enforce, number, whole
from nearer.theory.triplets import random_triplets

MAX_QUESTIONS = 1_000_000
FEATURES_NEED_ANSWERS = (
    "Features guide the choice of questions once some answers show how far to trust them. Leave "
    "them out of the first design."
)

_RULES = {"count": whole(1, MAX_QUESTIONS), "random_share": number(0, 1)}
_DRAWS = 32
_CANDIDATES_EACH, _LEAST_CANDIDATES, _AMPLE_CANDIDATES = 30, 3000, 300_000
_USES_OVER_FAIR = 1.25
_FIRST_ROUND = 2  # questions for each item
_WORTH_OF_A_REPEAT = 0.5  # the model takes a repeat for fresh, but people repeat their quirks


def first_questions(
    items: Labels, name: str | None, count: int, random: np.random.Generator
) -> Answers:
    """Return a balanced random design.

    In each round of as many questions as items, every item has every place once.
    """
    enforce(_RULES, {"count": count})
    kind = kind_named(name or "triplet")
    n_items, width = _enough(items, kind), kind.width
    if count < (least := math.ceil((n_items - 1) / (width - 1))):
        raise InputError(
            f"It takes at least {least:,} questions to connect {n_items:,} items, not {count:,}."
        )
    places, n_rounds = np.arange(n_items), math.ceil(count / n_items)
    orders = random.permuted(np.tile(places.astype(np.int32), (n_rounds, 1)), axis=1)
    offsets = random_triplets(n_items, n_rounds, random, width)
    # The first round starts with a chain through all items, and the last with disjoint rows.
    offsets[0] = offsets[-1] = np.arange(width)
    starts = np.tile(places, (n_rounds, 1))
    starts[-1] = np.argsort(places % width, kind="stable")
    starts[0] = np.argsort(places % (width - 1), kind="stable")
    spots = (starts[:, :, None] + offsets[:, None]) % n_items
    rows = orders[np.arange(n_rounds)[:, None, None], spots].reshape(-1, width)[:count]
    return _shuffled(Answers(items, rows, sampler=np.full(count, "random"), kinds=(kind,)), random)  # type: ignore[arg-type]


def next_questions(
    fit: Fit,
    answers: Answers,
    count: int,
    random: np.random.Generator,
    items: Labels | None,
    kind: str | None,
    random_share: float,
    n_jobs: int | None = None,
) -> Answers:
    """Questions in random order, with `sampler` set. Any further `items` take part too."""
    enforce(_RULES, {"count": count, "random_share": random_share})
    fitted, answers, asked_kind = _prepared(fit, answers, items, kind)
    n_random = round(count * random_share)
    rows = random_triplets(len(fitted.items), count, random, asked_kind.width)
    if n_chosen := count - n_random:
        ranked = _ranked(fit, fitted, answers, asked_kind, n_chosen, random, n_jobs)
        rows[n_random:] = ranked[_spread_out(ranked, answers.uses(), n_chosen)]
    sampler = np.where(np.arange(count) < n_random, "random", "adaptive")
    return _shuffled(Answers(fitted.items, rows, sampler=sampler, kinds=(asked_kind,)), random)  # type: ignore[arg-type]


def best_first(
    fit: Fit, answers: Answers, count: int, random: np.random.Generator, items: Labels, kind: str
) -> Answers:
    """Return three times `count` questions, for a live study that expects to ask `count` or fewer.

    They come in rounds that double in length, each the best of what is left.
    """
    fitted, answers, asked_kind = _prepared(fit, answers, items, kind)
    left, exposure = _ranked(fit, fitted, answers, asked_kind, count, random, None), answers.uses()
    rows = left[:0]
    while most := min(3 * count - len(rows), len(left)):
        size = min(max(len(rows), _FIRST_ROUND * len(exposure)), most)
        places = random.permutation(_spread_out(left, exposure, size))
        rows, left = np.vstack([rows, left[places]]), np.delete(left, places, axis=0)
    return Answers(fitted.items, rows, kinds=(asked_kind,))


def _prepared(
    fit: Fit, answers: Answers, items: Labels | None, kind: str | None
) -> tuple[Map, Answers, Kind]:
    """Return the map of the items to ask about, the answers among them, and the kind to ask."""
    answers, used = answers.in_memory(), answers.uses() > 0
    fitted = _map_to_ask_about(fit, answers.items[used], items)
    asked_kind = kind_named(kind) if kind else answers.commonest_kind
    _enough(fitted.items, asked_kind)
    return fitted, answers.among(fitted.items), asked_kind


def _ranked(
    fit: Fit,
    fitted: Map,
    answers: Answers,
    kind: Kind,
    count: int,
    random: np.random.Generator,
    n_jobs: int | None,
) -> Rows:
    """Return enough distinct candidates to choose `count` from, the most informative first."""
    n_candidates = max(
        min(_CANDIDATES_EACH * count, _AMPLE_CANDIDATES), _LEAST_CANDIDATES, 3 * count
    )
    candidates = random_triplets(len(fitted.items), n_candidates, random, kind.width)
    pool = Answers(fitted.items, candidates, kinds=(kind,))
    keys, firsts = np.unique(question_keys(pool), return_index=True)
    pool = pool[firsts]
    with serial_blas():
        maps = plausible_maps(fitted, answers, _DRAWS, random, thread_count(n_jobs), fit.features)
        worth = _information(pool, list(maps))
    asked = np.sort(question_keys(answers))
    worth[asked[np.searchsorted(asked, keys) % len(asked)] == keys] *= _WORTH_OF_A_REPEAT
    return pool.rows[np.argsort(-worth)]


def _map_to_ask_about(fit: Fit, asked: Labels, wanted: Labels | None) -> Map:
    """Of the items that answers placed, `asked` about or `wanted`, and not of gaps among ids."""
    labels = united(judged_only(fit, asked).map.items, asked)
    is_in = ~np.isnan(fit.map.points_of(labels)[:, 0]) | (positions(labels, asked) >= 0)
    labels = labels[is_in]
    if wanted is not None:  # a folder of stimuli has their names without the experiment's paths
        names = np.array([as_text(label).rpartition("/")[2] for label in labels.tolist()], object)
        labels = united(labels, wanted[positions(wanted, names) < 0])
    # One more axis than was found, so that a weak one gets its chance to show.
    points = np.pad(fit.map.points_of(labels), ((0, 0), (0, 1)))[:, : fit.dimension + 1]
    return replace(fit.map.spatial, items=labels, points=points)


def _information(questions: Answers, maps: list[Map]) -> NDArray[np.float64]:
    """What the first pick would tell of the map: most where plausible maps are sure, and differ."""

    def entropy(probabilities: NDArray[np.float64]) -> NDArray[np.float64]:
        return -np.einsum("ij,ij->i", probabilities, np.log(probabilities + 1e-12))

    mean: NDArray[np.float64] = np.zeros((len(questions), questions.kinds[0].n_options))
    noise = np.zeros(len(questions))
    for each in maps:
        probabilities = each.probabilities(questions)
        mean += probabilities / len(maps)
        noise += entropy(probabilities) / len(maps)
    return entropy(mean) - noise


def _spread_out(ranked: Rows, exposure: NDArray[np.intp], count: int) -> NDArray[np.intp]:
    """Return the places of the best rows that use no item much more than its share.

    An item that has been seen less than most may catch up. If rows run short, the best fill in.
    """
    fair = count * ranked.shape[1] / len(exposure)
    behind = (np.median(exposure) - exposure).clip(0)
    left, chosen = np.ceil(_USES_OVER_FAIR * fair + behind / 4).tolist(), []
    for place, row in enumerate(map(np.ndarray.tolist, ranked)):
        if all(left[item] > 0 for item in row):
            chosen.append(place)
            for item in row:
                left[item] -= 1
            if len(chosen) == count:
                break
    order = np.concatenate([chosen, np.delete(np.arange(len(ranked)), chosen)]).astype(np.intp)
    return np.resize(order, count)


def _shuffled(questions: Answers, random: np.random.Generator) -> Answers:
    """In random order, and with the options on random sides."""
    (kind,), rows = questions.kinds, questions.rows.copy()
    options = rows[:, int(kind.has_anchor) :].reshape(len(rows), kind.n_options, -1)
    sides = random.permuted(np.tile(np.arange(kind.n_options), (len(rows), 1)), axis=1)
    rows[:, int(kind.has_anchor) :] = np.take_along_axis(options, sides[:, :, None], 1).reshape(
        len(rows), -1
    )
    return replace(questions, rows=rows, is_checked=True)[random.permutation(len(rows))]


def _enough(items: Labels, kind: Kind) -> int:
    if len(items) < kind.width:
        raise InputError(f"A question needs {kind.width} items, and there are {len(items)}.")
    return len(items)
