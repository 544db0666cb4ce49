"""Who is in which group, and in which other ways the labels could have fallen.

A *unit* is all of one participant's answers under one label. The test moves labels among units, so
it does not matter how the rows of a unit depend on one another. The units of someone with several
labels form a *stratum*, and swap only with each other. Everyone else forms one more.
"""

import math
from collections import Counter
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from nearer.analysis.agreement import LEAST_ITEMS
from nearer.analysis.groups.results import LEVEL
from nearer.data.answers import Answers
from nearer.data.categorical import Categorical
from nearer.data.labels import as_text, is_number, sort_naturally
from nearer.data.splits import Mask
from nearer.errors import InputError
from nearer.io.spelling import is_missing_word

Numbers = NDArray[np.intp]

MAX_GROUPS = 20


@dataclass(frozen=True, eq=False)
class Units:
    """The group and the participant of each unit, as numbers."""

    groups: Numbers
    people: Numbers

    @property
    def strata(self) -> Numbers:
        """A number for each unit: 0 if its participant has no other."""
        return (1 + self.people) * (np.bincount(self.people)[self.people] > 1)

    @property
    def design(self) -> Literal["between", "within", "mixed"]:
        """Whether labels can move between people, within them, or both."""
        if not self.strata.any():
            return "between"
        return "mixed" if len(np.unique(self.groups[self.strata == 0])) > 1 else "within"

    def among(self, is_kept: NDArray[np.bool_]) -> Units:
        """Return some of the units, with their groups numbered anew."""
        return Units(np.unique(self.groups[is_kept], return_inverse=True)[1], self.people[is_kept])

    def count_arrangements(self) -> tuple[int, int]:
        """Return in how many ways the labels can fall, and how many of those only rename groups."""
        strata = np.unique(self.strata, return_inverse=True)[1]
        table = np.zeros((strata.max() + 1, self.groups.max() + 1), np.intp)
        np.add.at(table, (strata, self.groups), 1)
        ways = math.prod(
            math.factorial(sum(row)) // math.prod(map(math.factorial, row))
            for row in table.tolist()
        )
        return ways, math.prod(map(math.factorial, Counter(map(bytes, table.T.copy())).values()))

    def shuffled(self, count: int, random: np.random.Generator) -> NDArray[np.int8]:
        """Return so many random arrangements, each with a group for every unit."""
        strata, found = self.strata, np.empty((count, len(self.groups)), np.int8)
        in_order = self.groups[np.argsort(strata, kind="stable")]
        for row in found:
            row[np.argsort(strata + random.random(len(strata)))] = in_order
        return found

    def arrangements(self, count: int, random: np.random.Generator) -> NDArray[np.int8]:
        """Return the true arrangement, then `count` random ones, or all others if fewer."""
        true, ways = self.groups.astype(np.int8)[None], self.count_arrangements()[0]
        if ways > count:
            return np.vstack([true, self.shuffled(count, random)])
        found = true
        while len(found) < ways:
            found = np.unique(np.vstack([found, self.shuffled(ways, random)]), axis=0)
        return np.vstack([true, found[(found != true).any(axis=1)]])


@dataclass(frozen=True, eq=False)
class Grouping:
    """Answers that can be compared, by a column."""

    answers: Answers  # without the rows that cannot take part
    by: str
    names: list[str]  # of the groups
    units: Units
    unit_of: NDArray[np.int32]  # for each row
    is_shared: Mask  # for each item with answers: whether two groups or more met it
    notes: tuple[str, ...]


def group_answers(answers: Answers, by: str) -> Grouping:
    """Divide the answers by a column, or raise `InputError` if no test of that could succeed."""
    names, groups, notes = labels_in_column(answers, by)
    if (people := answers.participant) is None:
        raise InputError(
            "A comparison moves whole participants between the groups, and these answers do not "
            "say who gave them. Name that column with --participant, or participant= in Python."
        )
    is_labelled = (groups >= 0) & (people.codes >= 0)
    if count := np.count_nonzero(~is_labelled):
        notes.append(
            f"The comparison leaves out {count:,} of the rows, which lack a participant or a "
            f"{by!r}."
        )
    keys = people.codes.astype(np.int64) * len(names) + groups
    n_people = np.bincount(np.unique(keys[is_labelled]) % len(names), minlength=len(names))
    if (n_groups := np.count_nonzero(n_people > 1)) < 2:
        raise InputError(
            f"There are too few people for any test. It needs two values of {by!r} with several "
            f"participants each, and {'only one has' if n_groups else 'none has'} more than one."
        )
    if n_groups > MAX_GROUPS:
        raise InputError(
            f"{by!r} has {n_groups:,} values, and at most {MAX_GROUPS} can be compared."
        )
    if count := np.count_nonzero(n_people == 1):  # such a value may tell who it was
        notes.append(
            f"The comparison leaves out {count:,} of the values of {by!r}, which only one "
            "participant had."
        )
    is_kept = is_labelled & (n_people > 1)[groups]
    keys, unit_of = np.unique(keys[is_kept], return_inverse=True)
    people_of, groups_of = np.divmod(keys, len(names))
    units = Units(np.unique(groups_of, return_inverse=True)[1], people_of)
    kept, tested = answers if is_kept.all() else answers[is_kept], names[n_people > 1].tolist()
    _refuse_too_few(tested, units)
    is_shared = _shared_items(kept, units.groups[unit_of])
    if count := np.count_nonzero(~is_shared):
        notes.append(
            f"Only one group was asked about {count:,} of the items, so those are not tested."
        )
    return Grouping(kept, by, tested, units, unit_of.astype(np.int32), is_shared, tuple(notes))


def _shared_items(answers: Answers, groups: Numbers) -> Mask:
    """Return which of the answered items two groups or more met, and refuse if they are too few."""
    n_groups = sum(answers[groups == own].uses() > 0 for own in range(groups.max() + 1))
    is_shared = np.compress(n_groups > 0, n_groups) > 1
    if (count := np.count_nonzero(is_shared)) < LEAST_ITEMS:
        raise InputError(
            f"The groups were asked about only {count} of the same items, and comparing their "
            f"maps takes {LEAST_ITEMS}."
        )
    return is_shared


def labels_in_column(answers: Answers, by: str) -> tuple[NDArray[np.object_], Numbers, list[str]]:
    """Return the names in a column, each row's position among them or -1, and any notes."""
    column = Categorical.of(answers.stored_column(by))
    spellings: dict[str, list[int]] = {}
    for code in np.argsort(-column.sizes, kind="stable")[: len(column.in_use())].tolist():
        text = as_text(column.labels[code]).strip().casefold()
        if text == "none" or not is_missing_word(text):  # "none" is often a condition
            spellings.setdefault(as_text(float(text)) if is_number(text) else text, []).append(code)
    codes = {as_text(column.labels[own[0]]): own for own in spellings.values()}
    names, places = sort_naturally(list(codes)), np.full(len(column.labels) + 1, -1)
    if len(names) < 2:
        found = f"only the value {names[0]!r}" if names else "no values"
        raise InputError(f"The column {by!r} has {found}, so there is nothing to compare.")
    for place, name in enumerate(names):
        places[codes[name]] = place
    is_merged = any(len(own) > 1 for own in codes.values())
    notes = [f"Values of {by!r} that differ only in how they are written count as one."] * is_merged
    return np.array(names, object), places[column.codes], notes


def _refuse_too_few(names: list[str], units: Units) -> None:
    ways, renamings = units.count_arrangements()
    if (count := ways // renamings) < 1 / LEVEL:
        sizes = zip(names, np.bincount(units.groups).tolist(), strict=True)
        advice = (
            "Two groups need about 4 people each."
            if units.design == "between"
            else "The same ids have several labels, so those count as conditions. Two "
            "conditions need 6 people who had both. If they are different people, "
            "give them different ids."
        )
        counts = ", ".join(f"{size} in {name!r}" for name, size in sizes)
        raise InputError(
            f"There are too few people for any test ({counts}). The labels can fall in only "
            f"{count} different way{'s' * (count > 1)}, so no p-value could be below "
            f"{1 / count:.2g}. {advice}"
        )
