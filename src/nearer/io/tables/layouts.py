"""What a table's columns mean: in the exports of known tools, in nearer's own, or as named."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from typing import Literal, NamedTuple

from nearer.data.answers import CATEGORICAL, MEASURES
from nearer.data.kinds import FIXED_KINDS, kind_for, kind_named, parse_kind
from nearer.data.labels import plain_name, sort_naturally
from nearer.errors import InputError
from nearer.io.options import ReadOptions, listed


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


class _Tool(NamedTuple):
    title: str
    items: str
    choice: str = ""  # its possible names
    kind: str | None = "triplet"
    choice_values: tuple[str, ...] = ()
    name_endings: tuple[str, ...] = ()


# The first that matches wins, so one with more columns comes before one with fewer of the same.
_TOOLS = [
    _Tool("tripletTools", "center left right", "answer"),
    _Tool(
        "NEXT",
        "target_center target_left target_right",
        "target_winner",
        name_endings=("description",),
    ),
    _Tool("Salmon", "head left right", "winner", name_endings=("filename", "html", "object")),
    _Tool("tripletTools", "head winner loser"),
    _Tool("answers to nearer's questions", "anchor left right", "choice"),
    _Tool("jsPsych", "stimulus choices", "response button_pressed key_press", kind=None),
    _Tool("MLDS", "s1 s2 s3 s4", "resp", "quadruplet", ("1", "0")),
    _Tool("MLDS", "s2 s1 s3", "resp", "triplet", ("1", "0")),
]
_QUESTIONS = {  # with their kind, where the map was fitted to none like them
    "anchor a b": "triplet",
    "anchor left right": "triplet",
    "anchor option*": "pick",
    "a b c d": "quadruplet",
    "a b c": "odd-one-out",
}

_DETAILS = {
    "participant": "participant participant_id participant_uid puid worker_id subject subject_id "
    "rater observer obs",
    "question": "question",
    "sampler": "sampler alg_ident alg_id sample_alg orig_alg_label alg_label",
    "response_time": "response_time response_time_s rt",
    "query_id": "query_uid query_id",
}
_OWN_DETAILS = {name: name for name in ("side", "attention_checks", "failed_checks")}
_ALWAYS_KEPT = ("group", "condition")
_OWN_COLUMN = re.compile(r"(rank|pick|other)([1-9][0-9]?)")


class Header:
    """A table's column names, looked up whatever their case and punctuation."""

    def __init__(self, source: str, names: Sequence[str]) -> None:
        self.source, self.names = source, [name.strip() for name in names]
        self.plain = list(map(plain_name, names))

    def has(self, names: str) -> bool:
        """Whether it has all of these names, which spaces separate."""
        return all(name.replace("_", "") in self.plain for name in names.split())

    def find(self, name: str) -> list[int]:
        """The columns with this name, or that match it as a pattern, or that stand at it."""
        for known, wanted in ((self.names, name), (self.plain, plain_name(name))):
            if wanted in known and name and (known is self.names or "*" not in name):
                if known.count(wanted) > 1:
                    raise InputError(f"{self.source} has more than one column named {name!r}.")
                return [known.index(wanted)]
        if name.isdecimal():
            return [int(name) - 1] if 1 <= int(name) <= len(self.names) else []
        pattern = name.casefold()
        matches = {
            own: at for at, own in enumerate(self.names) if fnmatchcase(own.casefold(), pattern)
        }
        return [matches[own] for own in sort_naturally(list(matches)) if own]

    def find_all(self, names: Sequence[str]) -> tuple[int, ...]:
        """Return the columns that `find` gives for each name, or raise `InputError`."""
        for name in names:
            if not self.find(name):
                raise InputError(f"{self.source} has no column {name!r}. {self.listing()}")
        return tuple(column for name in names for column in self.find(name))

    def listing(self) -> str:
        """Return a sentence that lists the columns."""
        shown = ", ".join(repr(name)[:40] for name in self.names[:60])
        return f"Its columns are {shown}{' and more' * (len(self.names) > 60)}."


def layout_under(header: Header, options: ReadOptions) -> Layout | None:
    """The layout for a row that may be the header, if it has the columns of one."""
    if options.columns is not None:
        if not all(map(header.find, listed(options.columns))):
            return None
        return named_layout(header, options)
    layout = _own_layout(header) or _tools_layout(header, options)
    if layout is None and options.may_be_unanswered:
        layout = _question_layout(header, options)
    elif layout and options.kind and not _may_be(layout, header, options.kind):
        raise InputError(
            f"{header.source} has the columns of {layout.title}, whose kind is "
            f"{layout.kind or 'another'}. "
            f"To read it as {options.kind}, name the columns with --columns."
        )
    return layout and _with_options(layout, header, options)


def _may_be(layout: Layout, header: Header, kind: str) -> bool:
    named = parse_kind(kind)
    if layout.kind is None:  # nearer's own, with several kinds or any number of options
        return header.has(
            "anchor other1" if named.has_any_width else " ".join(kind_named(kind).columns)
        )
    return parse_kind(layout.kind).family == named.family


def named_layout(header: Header, options: ReadOptions) -> Layout:
    """Return the layout that the user's options describe."""
    items = header.find_all(listed(options.columns))
    if len(set(items)) < len(items):
        raise InputError("--columns names a column twice.")
    return _with_options(Layout("the columns named", "named", options.kind, items), header, options)


def assumed_layout(header: Header, options: ReadOptions) -> Layout:
    """Return the layout of a table without a header: columns with no other role hold the items."""
    layout = _with_options(
        Layout("columns without a header", "assumed", options.kind, ()), header, options
    )
    taken = {*layout.choice, *layout.details.values(), *layout.kept.values()}
    items = tuple(at for at in range(len(header.names)) if at not in taken)
    if any(kind.width == len(items) for kind in options.usual_kinds):
        layout = replace(layout, kind=str(kind_for(len(items), options.kind, options.usual_kinds)))
    return replace(layout, items=items)


def _own_layout(header: Header) -> Layout | None:
    kinds = [kind for kind in FIXED_KINDS if header.has(" ".join(kind.columns))]
    names = [name for kind in kinds for name in kind.columns]
    is_ranked = header.has("anchor rank1") or header.has("anchor pick1")
    if is_ranked:
        names += ["anchor", *filter(_OWN_COLUMN.fullmatch, header.plain)]
    if not names:
        return None
    kind = kinds[0].family if len(kinds) == 1 and not is_ranked else None
    return Layout("nearer's own layout", "own", kind, header.find_all(list(dict.fromkeys(names))))


def own_columns(filled: Sequence[str]) -> tuple[str, list[str]] | None:
    """The kind of a row that fills just these columns of nearer's own, and their order."""
    for kind in FIXED_KINDS:
        if set(filled) == set(kind.columns):
            return kind.family, list(kind.columns)
    for family in ("rank", "pick"):
        chosen, others = (
            [f"{stem}{at + 1}" for at in range(sum(name.startswith(stem) for name in filled))]
            for stem in (family, "other")
        )
        if chosen and set(filled) == {"anchor", *chosen, *others}:
            return f"{family}-{len(chosen)}", ["anchor", *chosen, *others]
    return None


def _tools_layout(header: Header, options: ReadOptions) -> Layout | None:
    for tool in _TOOLS:
        choices = list(filter(header.has, tool.choice.split()))
        if header.has(tool.items) and bool(choices) == bool(tool.choice):
            break
    else:
        return None
    title, items = tool.title, tool.items.split()
    if tool.choice == "answer" and not (header.has("sample_alg") or header.has("head winner")):
        title = "NEXT"  # whose columns tripletTools took over
    if tool.kind is None and options.kind and not parse_kind(options.kind).has_anchor:
        items = items[1:]  # the stimulus is only a prompt
    stems = [name.removeprefix("target_") for name in items]
    names = [" ".join(f"{stem}_{ending}" for stem in stems) for ending in tool.name_endings]
    return Layout(
        f"an export of {title}",
        "tool",
        tool.kind or options.kind,
        header.find_all(items),
        header.find_all(choices),
        tool.choice_values,
        is_chosen_by_item=tool.choice in ("answer", "winner", "target_winner"),
        has_rival_choices=len(choices) > 1,
        item_names=tuple(
            header.find_all(own.split())
            for own in names
            if header.has(own) and options.labels is None
        ),
    )


def _question_layout(header: Header, options: ReadOptions) -> Layout | None:
    for names in _QUESTIONS:
        if header.has(names.replace("*", "1")):
            items = header.find_all(names.split())
            usual = [kind for kind in options.usual_kinds if kind.has_anchor == ("anchor" in names)]
            if not (options.kind or any(kind.width == len(items) for kind in usual)):
                usual = [kind_named(_QUESTIONS[names], len(items))]
            return Layout(
                "questions", "questions", str(kind_for(len(items), options.kind, usual)), items
            )
    return None


def _with_options(layout: Layout, header: Header, options: ReadOptions) -> Layout:
    if options.choice is not None:
        layout = replace(layout, is_chosen_by_item=False, has_rival_choices=False)
    choice = header.find_all(listed(options.choice)) or layout.choice
    if set(choice) & set(layout.items):
        raise InputError("The column of the choice cannot also be one of the items.")
    if options.choice_values is not None and not choice:
        raise InputError("--choice-values describes the column that --choice names.")
    usual = _DETAILS | (_OWN_DETAILS if layout.origin == "own" else {})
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
    values = tuple(listed(options.choice_values)) or layout.choice_values
    layout = replace(layout, choice=choice, choice_values=values, details=details)
    return replace(layout, kept=_kept_columns(layout, header, listed(options.keep)))


def _kept_columns(layout: Layout, header: Header, wanted: Sequence[str]) -> dict[str, int]:
    kept = {
        name: header.plain.index(name) for name in _ALWAYS_KEPT if header.plain.count(name) == 1
    }
    kept = {name: at for name, at in kept.items() if at not in (*layout.items, *layout.choice)}
    roles = {plain_name(role): layout.details.get(role) for role in (*CATEGORICAL, *MEASURES)}
    for column in header.find_all(wanted):
        name, plain = header.names[column] or str(column + 1), header.plain[column]
        if roles.get(plain) == column:  # it is kept as a detail already
            continue
        # Written beside nearer's own columns, it would be read back as one of them.
        is_item = _OWN_COLUMN.fullmatch(plain) or any(plain in kind.columns for kind in FIXED_KINDS)
        if is_item or plain in roles:
            raise InputError(
                f"The column {name!r} of {header.source} cannot be kept, as that name has another "
                "meaning in nearer's own layout. Rename it."
            )
        kept[plain if plain in _ALWAYS_KEPT else name] = column
    return kept
