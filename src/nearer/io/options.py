"""What a user may say about how to read their files."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from os import PathLike
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:  # `nearer --help` needs this module, and no NumPy
    from nearer.data.kinds import Kind

Names = str | Sequence[str | int]  # a list, or one text with commas
Where = str | Sequence[str] | Mapping[str, Any]  # "stage=main", or the values for each column
ItemNames = str | PathLike[str] | Sequence[str] | Mapping[int, str]


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """See `nearer.read`."""

    kind: str | None = None
    columns: Names | None = None
    choice: Names | int | None = None
    choice_values: Names | None = None
    participant: str | int | None = None
    question: str | int | None = None
    sampler: str | int | None = None
    response_time: str | int | None = None
    query_id: str | int | None = None
    where: Where | None = None
    votes: Names | int | None = None
    total: str | int | None = None
    raters: Names | None = None
    ranks: Names | None = None
    question_columns: Names | None = None
    missing: Names | int | None = None
    separate_participants: bool | None = None
    keep: Names | None = None
    header: bool | None = None
    sheet: str | None = None
    labels: ItemNames | None = None
    swap: bool | None = None
    command: Sequence[str] = ()  # the words that the user typed, for a proposal to add to
    # For questions that are put to a map:
    may_be_unanswered: bool = False
    usual_kinds: "Sequence[Kind]" = ()  # those that it was fitted to


USERS_OPTIONS = [
    field.name
    for field in fields(ReadOptions)
    if field.name not in ("command", "may_be_unanswered", "usual_kinds")
]


def listed(names: Names | int | None) -> list[str]:
    """Return the names in a list, or in one text with commas."""
    if names is None:
        return []
    parts = str(names).split(",") if isinstance(names, str | int) else names
    return [str(name).strip() for name in parts]
