"""Which rows ask the same question, and chance that does not depend on the order of the rows."""

from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from nearer.data.answers import Answers
from nearer.data.categorical import Categorical

Keys = NDArray[np.uint64]

MOST_ROWS_TO_SORT = 1_000_000

# An analysis asks for them a dozen times.
_known_keys: WeakKeyDictionary[Answers, Keys] = WeakKeyDictionary()
_MOST_KEYS_KEPT = 10_000_000


def scrambled(numbers: NDArray[np.integer], seed: int = 0) -> Keys:
    """Return a hash of each number. It is the last step of the SplitMix64 generator."""
    bits = numbers.astype(np.uint64) + np.uint64((seed + 1) * 0x9E3779B97F4A7C15 % 2**64)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits ^= bits >> np.uint64(shift)
        bits *= np.uint64(factor)
    return bits ^ bits >> np.uint64(31)


def lots(keys: NDArray[np.integer], random: np.random.Generator) -> NDArray[np.float64]:
    """Return a random number from 0 to 1 for each key, equal where the keys are."""
    return (scrambled(keys, int(random.integers(2**62))) >> np.uint64(11)) * 2.0**-53


def question_keys(answers: Answers) -> Keys:
    """Return a hash for each row, equal where rows offer the same pairs, in whatever order."""
    if (keys := _known_keys.get(answers)) is None:
        keys, *others = answers.map_parts(_keys, False)
        keys = np.concatenate([keys, *others]) if others else keys
        keys.flags.writeable = False
        if len(keys) <= _MOST_KEYS_KEPT:
            _known_keys[answers] = keys
    return keys


def are_repeated(keys: NDArray[np.integer]) -> NDArray[np.bool_]:
    """Return a mask of the keys that occur more than once."""
    ordered = np.sort(keys)
    repeats = ordered[1:][ordered[1:] == ordered[:-1]]
    if not len(repeats):
        return np.zeros(len(keys), bool)
    return repeats[np.searchsorted(repeats, keys) % len(repeats)] == keys


def pick_keys(answers: Answers) -> Keys:
    """Return a hash for each row, equal where the same pairs were picked first."""
    return np.concatenate(answers.map_parts(_keys, True))


def _keys(answers: Answers, of_picks: bool) -> Keys:
    codes, keys = scrambled(np.arange(len(answers.items))) | 1, np.empty(len(answers), np.uint64)
    for span in answers.blocks():
        for kind, where, rows in answers[span].by_kind():
            columns = [codes[column] for column in rows.T]
            pairs = kind.option_pairs[kind.winners] if of_picks else kind.option_pairs
            keys[span][where] = sum(columns[one] * columns[other] for one, other in pairs)
    return keys


def content_keys(answers: Answers) -> Keys:
    """Return a hash for each row, equal where the items, their order and the kind are."""
    keys = np.zeros(len(answers), np.uint64)
    for column in np.asarray(answers.rows).T:
        keys = keys * np.uint64(0x9E3779B97F4A7C15) + column.astype(np.uint64)
    if answers.kind_of is not None:
        keys += scrambled(np.argsort(np.argsort(list(map(str, answers.kinds)))))[answers.kind_of]
    return scrambled(keys)


def in_canonical_order(answers: Answers) -> Answers:
    """Return the answers in an order that depends on them alone, unless they are very many.

    Sums round differently in another order, and a sampler would amplify that.
    """
    if len(answers) > MOST_ROWS_TO_SORT or not isinstance(answers.rows, np.ndarray):
        return answers
    keys = content_keys(answers)
    for column in answers.details().values():
        values = (
            column.codes if isinstance(column, Categorical) else column.astype(float).view(np.int64)
        )
        keys = scrambled(keys + values.astype(np.uint64))
    if (keys[1:] < keys[:-1]).any():
        answers = replace(answers[np.argsort(keys)], account=answers.account, is_checked=True)
    if answers.kind_of is None:
        return answers
    kinds = tuple(sorted(answers.kinds, key=str))
    places = np.array(list(map(kinds.index, answers.kinds)), np.uint16)
    return replace(answers, kinds=kinds, kind_of=places[answers.kind_of], is_checked=True)


def repeats_too_much(answers: Answers) -> bool:
    """Whether triplets recur far more often than random ones would, as those of a fixed list do."""
    counts, n_items = np.unique(question_keys(answers), return_counts=True)[1], len(answers.items)
    expected = len(answers) ** 2 / (n_items * (n_items - 1) * (n_items - 2))
    return bool(counts @ (counts - 1) / 2 > 1.5 * expected + 5 * expected**0.5 + 2)
