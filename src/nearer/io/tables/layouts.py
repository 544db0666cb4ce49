"""What a table's columns mean: in the exports of known tools, in nearer's own, or as named."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from nearer.data.kinds import FIXED_KINDS, kind_for, kind_named, parse_kind
from nearer.errors import InputError
from nearer.io.options import ReadOptions, listed
from nearer.io.spelling import as_list, items_in_name
from nearer.io.tables.names import Header
from nearer.io.tables.roles import NOT_GIVEN, OWN_COLUMN, Layout, with_options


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
    _Tool("MLDS", "s1 s2 s3 s4", "resp response", "quadruplet", ("1", "0")),
    _Tool("MLDS", "s2 s1 s3", "resp response", "triplet", ("1", "0")),
]
_QUESTIONS = {  # with their kind, where the map was fitted to none like them
    "anchor a b": "triplet",
    "anchor left right": "triplet",
    "anchor option*": "pick",
    "a b c d": "quadruplet",
    "a b c": "odd-one-out",
}


def layout_under(header: Header, options: ReadOptions) -> Layout | None:
    """The layout for a row that may be the header, if it has the columns of one."""
    if options.columns is not None:
        if not all(map(header.find, listed(options.columns))):
            return None
        return named_layout(header, options)
    layout = _own_layout(header) or _tools_layout(header, options)
    if layout is None and (wide := _wide_layout(header, options)):
        return with_options(wide, header, options)
    if layout is None and (other := _layout_beside_choices(header, options)):
        return other
    if layout is None and options.may_be_unanswered:
        layout = _question_layout(header, options)
    elif layout and options.kind and not _may_be(layout, header, options.kind):
        raise InputError(
            f"{header.source} has the columns of {layout.title}, whose kind is "
            f"{layout.kind or 'another'}. "
            f"To read it as {options.kind}, name the columns with --columns."
        )
    return layout and with_options(layout, header, options)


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
    return with_options(Layout("the columns named", "named", options.kind, items), header, options)


def assumed_layout(header: Header, options: ReadOptions, n_spare: int = 0) -> Layout:
    """Return the layout of a table without a header: columns with no other role hold the items.

    The last `n_spare` do not. Vectors beside a matrix have names, and some of those a meaning.
    """
    has_y = "y" in header.names and not options.choice and not options.votes
    layout = Layout(
        "columns without a header",
        "assumed",
        options.kind,
        (),
        choice=header.find_all(["y"] * has_y),
    )
    layout = with_options(layout, header, options)
    taken = set(layout.columns)
    items = tuple(at for at in range(len(header.names) - n_spare) if at not in taken)
    if any(kind.width == len(items) for kind in options.usual_kinds):
        layout = replace(layout, kind=str(kind_for(len(items), options.kind, options.usual_kinds)))
    return replace(layout, items=items)


def _own_layout(header: Header) -> Layout | None:
    kinds = [kind for kind in FIXED_KINDS if header.has(" ".join(kind.columns))]
    names = [name for kind in kinds for name in kind.columns]
    is_ranked = header.has("anchor rank1") or header.has("anchor pick1")
    if is_ranked:
        names += ["anchor", *filter(OWN_COLUMN.fullmatch, header.plain)]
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
        lists_unasked=title in ("MLDS", "answers to nearer's questions"),
        is_timed_in_ms=title in ("jsPsych", "tripletTools"),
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


def _wide_layout(header: Header, options: ReadOptions) -> Layout | None:
    """Return the layout of a table whose columns are named by the items of a question each."""
    wanted = listed(options.question_columns)
    if wanted and not all(map(header.find, wanted)):
        return None
    columns = header.find_all(wanted) if wanted else range(len(header.names))
    least = kind_named(options.kind, None).width if _has_fixed_width(options.kind) else 3
    questions = sorted(
        {
            at
            for at in columns
            if (wanted or as_list(header.names[at]))
            and len(items_in_name(header.names[at])) >= least
        }
    )
    if len(questions) < 2 or not (kind := options.kind or (wanted and "triplet")):
        return None
    return Layout("a column for each question", "named", kind, (), questions=(*questions,))


def _has_fixed_width(kind: str | None) -> bool:
    return kind is not None and not parse_kind(kind).has_any_width


def _layout_beside_choices(header: Header, options: ReadOptions) -> Layout | None:
    """Return the layout of a table whose votes or raters are named, but whose items are not."""
    names = [name for name in listed(options.votes) + listed(options.raters) if name != NOT_GIVEN]
    if not any(names) or not all(header.find(name) and not name.isdecimal() for name in names):
        return None
    if layout := _question_layout(header, options):
        return with_options(replace(layout, title="questions", origin="named"), header, options)
    layout = replace(assumed_layout(header, options), title="the other columns", origin="named")
    if len({re.sub("[0-9]+$", "", header.plain[at]) for at in layout.items}) == 1:
        in_order = sorted(layout.items, key=lambda at: (len(header.plain[at]), header.plain[at]))
        layout = replace(layout, items=tuple(in_order))  # as a position among them means
    return layout if len(layout.items) == 3 or (options.kind and len(layout.items) > 3) else None
