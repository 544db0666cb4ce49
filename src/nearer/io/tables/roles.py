"""The role of each column of a table, and the roles that the user's options give."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from nearer.data.answers import CATEGORICAL, MEASURES
from nearer.data.kinds import FIXED_KINDS
from nearer.data.labels import plain_name
from nearer.errors import InputError
from nearer.io.options import ReadOptions, listed
from nearer.io.tables.names import Header

OWN_COLUMN = re.compile(r"(rank|pick|other)([1-9][0-9]*)")
NOT_GIVEN = "-"  # in --votes

DETAILS = {
    "participant": "participant participant_id participant_uid puid worker_id subject subject_id "
    "rater observer obs p_id pid person subj subj_id sub_id prolific_pid prolific_id respondent",
    "question": "question",
    "sampler": "sampler alg_ident alg_id sample_alg orig_alg_label alg_label",
    "response_time": "response_time response_time_s rt response_time_ms rt_ms",
    "query_id": "query_uid query_id",
}
_OWN_DETAILS = {name: name for name in ("side", "attention_checks", "failed_checks")}
_ALWAYS_KEPT = ("group", "condition")


@dataclass(frozen=True)
class Layout:
    """Columns by position. Without `choice`, the order of `items` is the answer."""

    title: str
    origin: Literal["tool", "own", "named", "assumed", "questions"]
    kind: str | None  # None where the columns that a row fills decide
    items: tuple[int, ...]
    choice: tuple[int, ...] = ()
    choice_values: tuple[str, ...] = ()  # what the choice holds for each option
    is_chosen_by_item: bool = False  # known to hold the chosen item, and not its position
    has_rival_choices: bool = False  # the choice is in just one of its columns
    item_names: tuple[tuple[int, ...], ...] = ()  # each may name the ids in `items`
    details: dict[str, int] = field(default_factory=dict)
    kept: dict[str, int] = field(default_factory=dict)  # further columns, by name
    missing: tuple[str, ...] | None = None  # cells that the user says stand for no answer
    lists_unasked: bool = False  # it has a row for every question that could have been asked
    is_timed_in_ms: bool = False  # known to be, whatever the numbers look like
    unused: tuple[int, ...] = ()  # the columns that had no role before any reshaping

    # These take reshaping, after which a row is one answer.
    votes: tuple[int | None, ...] = ()  # for each option, or one that counts each row's answer
    total: int | None = None
    raters: tuple[int, ...] = ()
    ranks: tuple[int, ...] = ()
    questions: tuple[int, ...] = ()  # whose names list their items
    reshaped: str = ""  # how, in words

    @property
    def columns(self) -> list[int]:
        """All that have a role."""
        roles = (
            *(self.items, self.choice, *self.item_names, self.details.values(), self.kept.values()),
            *(self.votes, [self.total], self.raters, self.ranks, self.questions),
        )
        return sorted({column for role in roles for column in role if column is not None})


def with_options(layout: Layout, header: Header, options: ReadOptions) -> Layout:
    """Return the layout with the roles that the options give, and the details that it has."""
    if options.choice is not None:
        layout = replace(layout, is_chosen_by_item=False, has_rival_choices=False)
    choice = header.find_all(listed(options.choice)) or layout.choice
    if set(choice) & set(layout.items):
        raise InputError("The column of the choice cannot also be one of the items.")
    details = _details(layout, header, options)
    timed = header.plain[details["response_time"]] if "response_time" in details else ""
    is_jspsychs = timed == "rt" and header.has("trial_type")
    layout = replace(
        layout,
        choice=choice,
        choice_values=tuple(listed(options.choice_values)) or layout.choice_values,
        details=details,
        missing=None if options.missing is None else tuple(filter(None, listed(options.missing))),
        is_timed_in_ms=(layout.is_timed_in_ms and timed == "rt")
        or is_jspsychs
        or timed in ("rtms", "responsetimems"),
    )
    layout = replace(layout, kept=_kept_columns(layout, header, listed(options.keep)))
    layout = _with_shape(layout, header, options)
    if options.choice_values is not None and not (choice or layout.raters or layout.questions):
        raise InputError("--choice-values describes the column that --choice names.")
    return replace(layout, unused=tuple(sorted({*range(len(header.plain))} - {*layout.columns})))


def _details(layout: Layout, header: Header, options: ReadOptions) -> dict[str, int]:
    usual = DETAILS | (_OWN_DETAILS if layout.origin == "own" else {})
    if "jsPsych" in layout.title:  # where a `question` is a survey's prompt
        usual |= {"sampler": "trial_category sample_alg", "question": ""}
    details = {}
    for role, names in usual.items():
        given = getattr(options, role, None)
        wanted = (
            [name for name in names.split() if header.has(name)] if given is None else [str(given)]
        )
        if wanted and wanted[0]:  # an empty name leaves the role out
            details[role] = header.find_all(wanted[:1])[0]
    return details


def _with_shape(layout: Layout, header: Header, options: ReadOptions) -> Layout:
    """Give the roles that take reshaping. A pattern passes over columns that have another role."""
    shapes = [name for name in ("votes", "raters", "ranks") if any(listed(getattr(options, name)))]
    if len(shapes) + bool(layout.questions) > 1:
        raise InputError("Give only one of --votes, --raters, --ranks and --question-columns.")
    if options.total is not None and shapes != ["votes"]:
        raise InputError("--total goes with --votes, as in --votes -,chose_second --total asked.")
    if not shapes:
        is_counted = layout.origin == "own" or "y" in (header.names[at] for at in layout.choice)
        has_count = options.votes is None and is_counted and header.has("count")
        return replace(layout, votes=header.find_all(["count"])) if has_count else layout
    total = None if options.total is None else header.find_all([str(options.total)])[0]
    taken, columns = {*layout.columns, total}, list[int | None]()
    for name in listed(getattr(options, shapes[0])):
        found = () if name == NOT_GIVEN and shapes == ["votes"] else header.find_all([name])
        if found and not (free := [column for column in found if column not in taken]):
            raise InputError(f"The column {name!r} of --{shapes[0]} already has another role.")
        columns += free if found else [None]
        taken.update(found)
    if options.choice is not None and (shapes != ["votes"] or len(columns) > 1):
        raise InputError(f"--{shapes[0]} says what was chosen, so leave --choice out.")
    return replace(layout, total=total, **{shapes[0]: tuple(columns)})  # type: ignore[arg-type]


def _kept_columns(layout: Layout, header: Header, wanted: Sequence[str]) -> dict[str, int]:
    kept = {
        name: header.plain.index(name) for name in _ALWAYS_KEPT if header.plain.count(name) == 1
    }
    kept = {name: at for name, at in kept.items() if at not in (*layout.items, *layout.choice)}
    roles = {
        plain_name(role): layout.details.get(role) for role in (*CATEGORICAL, *MEASURES, "count")
    }
    for column in header.find_all(wanted):
        name, plain = header.names[column] or str(column + 1), header.plain[column]
        if roles.get(plain) == column:  # it is kept as a detail already
            continue
        # Written beside nearer's own columns, it would be read back as one of them.
        is_item = OWN_COLUMN.fullmatch(plain) or any(plain in kind.columns for kind in FIXED_KINDS)
        if is_item or plain in roles:
            raise InputError(
                f"The column {name!r} of {header.source} cannot be kept, as that name has another "
                "meaning in nearer's own layout. Rename it."
            )
        kept[plain if plain in _ALWAYS_KEPT else name] = column
    return kept
