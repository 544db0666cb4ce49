"""The log of a reading: how the tables were understood, and what became of every row."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum
from typing import Any, NamedTuple


class Reason(Enum):
    """Why a row is no answer. A row is counted under the first that applies."""

    EXCLUDED = "left out by --where"
    OTHER_SCREEN = "other screen"
    MISSING_ITEM = "an item is missing"
    ATTENTION_CHECK = "attention check"
    REPEATED_ITEM = "an item is repeated"
    UNANSWERED = "unanswered"
    TIED = "tied"
    NO_OPTION = "the winner was no option"
    RESENT = "resent duplicate"


class SetAside(NamedTuple):
    """How many rows were set aside for one reason, and where the first of them stands."""

    count: int  # type: ignore[assignment]
    first_place: str


class Part(NamedTuple):
    """One table of a reading, and the span of the answers that came from it."""

    source: str
    layout: str  # in words
    answers: slice
    coding: str | None  # how its choices were understood
    n_unused_columns: int  # their names may be people's ids


@dataclass(frozen=True)
class ReadingLog:
    """What `answers.account` holds. Printing it gives the account in words."""

    parts: tuple[Part, ...]  # one for each table
    example: str  # one answer in words
    example_place: str
    n_rows: int  # of the source. One may hold many answers
    n_answers: int  # counting each vote
    n_shared_participants: int  # whose label is in several tables
    n_items: int
    n_lines_above: int
    set_aside: dict[Reason, SetAside]
    are_questions: bool  # whose order is no answer
    is_swapped: bool
    compares_tables: bool  # whether a further table could change how these are read
    is_choice_named: bool = False  # whether the user said which column holds the choice
    notes: tuple[str, ...] = ()  # what else the user should know

    @property
    def layouts(self) -> list[str]:
        return list(dict.fromkeys(part.layout for part in self.parts))

    def without_folder(self, folder: str) -> ReadingLog:
        """Return the log with the paths that start in this folder made relative to it."""
        return replace(
            self,
            parts=tuple(
                part._replace(source=part.source.replace(folder, "", 1)) for part in self.parts
            ),
            example_place=self.example_place.replace(folder, "", 1),
            set_aside={
                why: SetAside(count, place.replace(folder, "", 1))
                for why, (count, place) in self.set_aside.items()
            },
        )

    def __str__(self) -> str:
        read = self.parts[0].source if len(self.parts) == 1 else f"{len(self.parts):,} tables"
        swapped = ", with near and far swapped" if self.is_swapped else ""
        return "\n".join(
            [
                f"Read {read} as {'; and as '.join(self.layouts)}{swapped}.",
                f"For example, {self.example_place} says: {self.example}.",
                f"Rows: {self.n_rows:,}. Answers: {self.n_answers:,}. Items: {self.n_items:,}.",
                *[f"Lines skipped above the table: {self.n_lines_above:,}."]
                * bool(self.n_lines_above),
                *[
                    "Number of participants' labels in several tables: "
                    f"{self.n_shared_participants:,}. "
                    "They were taken as the same people. --separate-participants parts them."
                ]
                * bool(self.n_shared_participants),
                *(
                    f"Set aside {count:,}: {reason.value} (the first in {place})."
                    for reason, (count, place) in self.set_aside.items()
                ),
            ]
        )

    def as_data(self) -> dict[str, Any]:
        """Return the entry `reading` of summary.json."""
        return {
            "layouts": self.layouts,
            "example": self.example,
            "swapped": self.is_swapped,
            "n_rows": self.n_rows,
            "set_aside": {why.name.lower(): aside.count for why, aside in self.set_aside.items()},
        }


def pooled_log(
    accounts: Sequence[ReadingLog], n_items: int, n_shared: int, example: str
) -> ReadingLog:
    """Return one log for readings whose answers follow one another, and have no counts."""
    parts, n_answers, set_aside = [], 0, dict[Reason, SetAside]()
    for account in accounts:
        for part in account.parts:
            span = slice(n_answers + part.answers.start, n_answers + part.answers.stop)
            parts.append(part._replace(answers=span))
        n_answers += account.n_answers
        for why, (count, place) in account.set_aside.items():
            earlier = set_aside.get(why, SetAside(0, place))
            set_aside[why] = earlier._replace(count=earlier.count + count)
    return replace(
        accounts[0],
        parts=tuple(parts),
        example=example,
        n_rows=sum(account.n_rows for account in accounts),
        n_answers=n_answers,
        n_shared_participants=n_shared,
        n_items=n_items,
        n_lines_above=sum(account.n_lines_above for account in accounts),
        set_aside=set_aside,
    )
