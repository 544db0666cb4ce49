"""The kinds of question. Each asks for the most alike of a few pairs of items, or the least.

A row holds a question's items: the anchor, if it has one, and then the options. In an answer
their order says what was chosen, as the names in `Kind.columns` spell out.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nearer.errors import InputError

Pairs = tuple[tuple[int, int], ...]  # of columns

MAX_OPTIONS = 100
MAX_UNORDERED_PICKS = 10  # their likelihood sums over every subset
# Where a pick stood: as one of two options, or in its place among more.
SIDES = np.array(["left", "right", *map(str, range(1, MAX_OPTIONS + 1))], object)

_ROWS_PER_BLOCK = 1 << 15
_FIXED_COLUMNS = {
    "triplet": ("anchor", "near", "far"),
    "quadruplet": ("near1", "near2", "far1", "far2"),
    "odd-one-out": ("first", "second", "odd"),
    "most-central": ("central", "first", "second"),
}
_NAME = re.compile(rf"({'|'.join(_FIXED_COLUMNS)})s?|(rank|pick)(?:-?(\d+))?(?:-of-(\d+))?")


@dataclass(frozen=True)
class Kind:
    """A kind of question: its family, how many options it offers, and how many are picked."""

    family: str
    n_options: int = 2
    n_picks: int = 1

    def __post_init__(self) -> None:
        # The kernels trust these numbers.
        n_items = len(_FIXED_COLUMNS.get(self.family, ()))
        if self.family in ("rank", "pick"):
            most = MAX_UNORDERED_PICKS if self.family == "pick" else MAX_OPTIONS
            is_valid = 1 <= self.n_picks < self.n_options <= MAX_OPTIONS and self.n_picks <= most
        else:
            is_valid = bool(n_items) and (self.n_picks, self.n_options) == (
                1,
                len(self.option_pairs),
            )
        if not is_valid or (self.family == "triplet" and self.n_options != 2):
            raise InputError(f"There is no such kind of question as {self!r}.")

    def __str__(self) -> str:
        if self.family in _FIXED_COLUMNS:
            return self.family
        return f"{self.family}-{self.n_picks}-of-{self.n_options}"

    @cached_property
    def columns(self) -> tuple[str, ...]:
        """The name of each item of an answer, as in nearer's own layout."""
        if self.family in _FIXED_COLUMNS:
            return _FIXED_COLUMNS[self.family]
        chosen = (f"{self.family}{place + 1}" for place in range(self.n_picks))
        others = (f"other{place + 1}" for place in range(self.n_options - self.n_picks))
        return "anchor", *chosen, *others

    @property
    def width(self) -> int:
        """The number of items in a question."""
        return len(self.columns)

    @property
    def has_anchor(self) -> bool:
        """Whether every option is compared with the first item."""
        return self.columns[0] == "anchor"

    @cached_property
    def sign(self) -> int:
        """1 if the most alike pair is picked, and -1 if the least alike."""
        return -1 if self.family == "most-central" else 1

    @cached_property
    def is_unordered(self) -> bool:
        """Whether several options are picked, in an order that is not known."""
        return self.family == "pick" and self.n_picks > 1

    @cached_property
    def option_pairs(self) -> Pairs:
        """The pair that each option stands for. To name one of three is to pick the other two."""
        if self.has_anchor:
            return tuple((0, option + 1) for option in range(self.n_options))
        return ((0, 1), (2, 3)) if self.family == "quadruplet" else ((1, 2), (0, 2), (0, 1))

    @property
    def winners(self) -> slice:
        """The options of an answer that may have been picked first."""
        if self.family == "odd-one-out":
            return slice(2, 3)
        return slice(0, self.n_picks if self.is_unordered else 1)

    @property
    def picked_columns(self) -> list[int]:
        """The columns of an answer that hold the first pick."""
        if self.family == "quadruplet":
            return [0, 1]
        return [self.has_anchor + option for option in range(self.n_options)[self.winners]]

    @cached_property
    def candidates(self) -> Pairs:
        """The pairs of an answer, those that were picked first."""
        return self.option_pairs[:: -1 if self.family == "odd-one-out" else 1]

    @property
    def chance(self) -> float:
        """The accuracy of guessing."""
        return (self.n_picks if self.is_unordered else 1) / self.n_options

    @property
    def n_outcomes(self) -> int:
        """The number of different answers to one question."""
        return (math.comb if self.is_unordered else math.perm)(self.n_options, self.n_picks)

    @cached_property
    def different_columns(self) -> Pairs:
        """Columns that must not hold the same item. A quadruplet's pairs may share one."""
        if self.family == "quadruplet":
            return self.option_pairs
        return tuple((left, right) for right in range(self.width) for left in range(right))

    def repeats_an_item(self, rows: NDArray[np.int32]) -> NDArray[np.bool_]:
        """Return a mask of the rows that have an item twice where they must not."""
        repeats = np.zeros(len(rows), bool)
        for begin in range(0, len(rows), _ROWS_PER_BLOCK):
            block = slice(begin, begin + _ROWS_PER_BLOCK)
            columns = rows[block].T.copy()  # NumPy compares contiguous values many at a time
            for left, right in self.different_columns:
                repeats[block] |= columns[left] == columns[right]
            if self.family == "quadruplet":
                a, b, c, d = columns
                repeats[block] |= ((a == c) & (b == d)) | ((a == d) & (b == c))
        return repeats

    def answered(self, rows: NDArray[np.int32], picks: NDArray[np.integer]) -> NDArray[np.int32]:
        """Return questions as answers.

        `picks` has a column for each turn, of positions of options.
        """
        options = np.arange(self.has_anchor, self.width).reshape(self.n_options, -1)
        if self.n_picks == 1:  # a look-up is much faster than sorting every row
            orders = np.argsort(1 - np.eye(self.n_options), kind="stable")
        else:
            turns = np.full((len(rows), self.n_options), self.n_picks, np.int8)
            np.put_along_axis(turns, picks[:, : self.n_picks], np.arange(self.n_picks), axis=1)
            orders = np.argsort(turns, kind="stable")
        if self.family == "odd-one-out":
            orders = np.roll(orders, -1, axis=1)
        columns = np.pad(
            options[orders].reshape(len(orders), -1), ((0, 0), (int(self.has_anchor), 0))
        )
        arranged = np.empty_like(rows)
        for begin in range(0, len(rows), _ROWS_PER_BLOCK):
            block = slice(begin, begin + _ROWS_PER_BLOCK)
            own = columns.take(picks[block, 0], axis=0) if self.n_picks == 1 else columns[block]
            arranged[block] = rows[block].take(own + self.width * np.arange(len(own))[:, None])
        return arranged

    @property
    def opposite(self) -> tuple[Kind, list[int]] | None:
        """What an answer says if near and far were mistaken: a kind, and its columns among ours."""
        if self.family == "quadruplet":
            return self, [2, 3, 0, 1]
        if self.family == "odd-one-out":
            return MOST_CENTRAL, [2, 0, 1]
        if self.family == "most-central":
            return ODD_ONE_OUT, [1, 2, 0]
        if self.n_picks == self.n_options - 1 and not self.is_unordered:
            return self, [0, *range(self.n_options, 0, -1)]
        return None  # "the least alike of many" is no kind

    def in_words(self, labels: Sequence[str]) -> str:
        """Return the answer with these labels as a sentence."""
        if self.family in _FIXED_COLUMNS:
            return {
                "triplet": "{0} is more like {1} than like {2}",
                "quadruplet": "{0} and {1} are more alike than {2} and {3}",
                "odd-one-out": "{2} is the odd one out beside {0} and {1}",
                "most-central": "{0} is the most central beside {1} and {2}",
            }[self.family].format(*labels)
        chosen = (" and " if self.is_unordered else ", then ").join(labels[1 : 1 + self.n_picks])
        others = ", ".join(labels[1 + self.n_picks :])
        return f"{labels[0]} is most like {chosen}, and less like {others}"


TRIPLET = Kind("triplet")
QUADRUPLET = Kind("quadruplet")
ODD_ONE_OUT = Kind("odd-one-out", 3)
MOST_CENTRAL = Kind("most-central", 3)
FIXED_KINDS = (TRIPLET, QUADRUPLET, ODD_ONE_OUT, MOST_CENTRAL)


class KindName(NamedTuple):
    """What the name of a kind says, which may leave its size open."""

    family: str
    n_picks: int | None  # where the name has them
    n_options: int | None

    @property
    def has_any_width(self) -> bool:
        return self.family not in _FIXED_COLUMNS

    @property
    def has_anchor(self) -> bool:
        return self.has_any_width or self.family == "triplet"


def parse_kind(name: object) -> KindName:
    """Return the parts of a name such as "rank-2-of-8", or raise `InputError`."""
    found = _NAME.fullmatch(re.sub(r"[\s_]+", "-", str(name).strip().casefold()))
    if not found:
        raise InputError(
            f"The kind of question must be {', '.join(_FIXED_COLUMNS)}, rank or pick, not "
            f"{name!r}. The last two take numbers, as in rank-2 or pick-3-of-8."
        )
    n_picks, n_options = (None if number is None else int(number) for number in found.group(3, 4))
    return KindName(found[1] or found[2], n_picks, n_options)


def kind_named(name: object, width: int | None = None) -> Kind:
    """The kind for a name, in rows of `width` items.

    Where no number says otherwise, "rank" ranks all the options and "pick" picks one.
    """
    family, n_picks, n_options = parse_kind(name)
    if family in _FIXED_COLUMNS:
        kind = next(kind for kind in FIXED_KINDS if kind.family == family)
    elif n_options is None and width is None:
        raise InputError(f"Say how many options {name!r} has, as in {family}-2-of-8.")
    else:
        n_options = (width or 0) - 1 if n_options is None else n_options
        if n_picks is None:
            n_picks = n_options if family == "rank" else 1
        kind = _with_anchor(family, n_picks, n_options)
    if width not in (None, kind.width):
        raise InputError(
            f"A question of the kind {kind} has {kind.width} items "
            f"({', '.join(kind.columns)}), not {width}."
        )
    return kind


def kind_for(width: int, name: str | None, usual: Sequence[Kind] = ()) -> Kind:
    """The kind of rows without a header: as named, the `usual` one of their width, or triplet."""
    if name is not None:
        return kind_named(name, width)
    fitting = [kind for kind in usual if kind.width == width]
    if len(fitting) > 1 or (not fitting and width != TRIPLET.width):
        options = " or ".join(map(str, fitting)) or "quadruplet, rank or pick"
        raise InputError(f"Say what kind of question rows of {width} items are: {options}.")
    return fitting[0] if fitting else TRIPLET


def _with_anchor(family: str, n_picks: int, n_options: int) -> Kind:
    if not 2 <= n_options <= MAX_OPTIONS:
        raise InputError(
            f"A question has an anchor and 2 to {MAX_OPTIONS} options, not {n_options}."
        )
    most = n_options if family == "rank" else min(n_options - 1, MAX_UNORDERED_PICKS)
    if not 1 <= n_picks <= most:
        raise InputError(f"Of {n_options} options one can {family} 1 to {most}, not {n_picks}.")
    n_picks = min(n_picks, n_options - 1)  # the last place is no choice
    return (
        TRIPLET if n_options == 2 else Kind(family if n_picks > 1 else "pick", n_options, n_picks)
    )
