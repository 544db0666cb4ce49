"""From a table's cells to answers, with a reason for every row that is none."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nearer.account import Reason
from nearer.answers import Answers, Rows, Selection, write_rows
from nearer.errors import InputError
from nearer.io.cells import Cells
from nearer.io.choices import NO_OPTION, NOTHING, TIE, option_columns, picks_under
from nearer.io.codebook import Codes
from nearer.io.layouts import own_columns, plain_name
from nearer.io.pooling import relabelled
from nearer.io.screens import are_other_screens
from nearer.kinds import MAX_OPTIONS, Kind, kind_named, parse_kind
from nearer.tags import Tags

Mask = NDArray[np.bool_]

REASONS = list(Reason)
ANSWER, NO_ROW = -1, len(REASONS)  # beside positions in REASONS

_SIDES = np.array(["left", "right", *map(str, range(1, MAX_OPTIONS + 1))], object)


class _Shape(NamedTuple):
    """Rows that fill the same columns."""

    where: Selection
    kind: str
    columns: list[int]


@dataclass
class Triage:
    cells: Cells
    fates: NDArray[np.int8]
    passed_checks: Mask
    shapes: list[_Shape]

    @classmethod
    def of_questions(cls, cells: Cells) -> "Triage":
        """Set aside what is no question, whatever was chosen."""
        n_rows = len(cells.items)
        triage = cls(cells, np.full(n_rows, ANSWER, np.int8), np.zeros(n_rows, bool), [])
        triage.fates[cells.no_rows] = NO_ROW
        if cells.has_lists:
            triage._set_aside(slice(None), are_other_screens(cells), Reason.OTHER_SCREEN)
        for where, filled in _by_filled_columns(cells.items):
            if shape := triage._shape(where, filled):
                triage.shapes.append(shape)
                triage._set_aside_repeats(shape)
        return triage

    def _set_aside(self, where: Selection, marked: Mask | bool, reason: Reason) -> None:
        if np.any(marked):
            fates = self.fates[where]
            self.fates[where] = np.where(marked & (fates == ANSWER), REASONS.index(reason), fates)

    def _shape(self, where: Selection, filled: list[int]) -> _Shape | None:
        cells, layout, width = self.cells, self.cells.layout, self.cells.items.shape[1]
        kind = layout.kind or ("pick" if cells.has_lists else "triplet")
        if layout.origin == "own" and layout.kind is None:
            names = [plain_name(cells.table.names[at]) for at in layout.items]
            if found := own_columns([names[at] for at in filled]):
                return _Shape(where, found[0], [names.index(name) for name in found[1]])
        elif len(filled) == width and not cells.has_lists:
            return _Shape(where, kind, filled)
        elif (family := parse_kind(kind)[0]) in ("rank", "pick"):
            # Some questions may offer fewer options. Without a choice, a gap would shift the rest.
            has_no_gap = filled == list(range(len(filled)))
            if len(filled) > 2 and filled[0] == 0 and (layout.choice or has_no_gap):
                return _Shape(where, kind, filled)
        elif cells.has_lists and len(filled) == kind_named(family).width:
            return _Shape(where, kind, filled)
        reason = Reason.MISSING_ITEM if filled else Reason.OTHER_SCREEN
        is_unanswered = not layout.choice and filled == [0] and layout.kind == "triplet"
        self._set_aside(where, True, Reason.UNANSWERED if is_unanswered else reason)
        return None

    def _kind(self, shape: _Shape, n_chosen: int | None = None) -> Kind:
        family, n_picks, _ = parse_kind(shape.kind)
        if family in ("rank", "pick") and n_chosen:
            n_picks = min(n_picks or n_chosen, n_chosen) if family == "rank" else n_chosen
            return kind_named(f"{family}-{n_picks}", len(shape.columns))
        try:
            return kind_named(shape.kind, len(shape.columns))
        except InputError as error:
            first = self.cells.table.place(int(np.arange(len(self.fates))[shape.where][0]))
            raise InputError(f"{error} See {first}, and check --kind and --columns.") from None

    def _items(self, shape: _Shape) -> Rows:
        items = self.cells.items[shape.where]
        return items if shape.columns == list(range(items.shape[1])) else items[:, shape.columns]

    def _set_aside_repeats(self, shape: _Shape) -> None:
        kind, items = self._kind(shape, 1 if self.cells.layout.choice else None), self._items(shape)
        repeats = kind.repeats_an_item(items)
        sampler, layout = self.cells.details.get("sampler"), self.cells.layout
        if sampler is not None and {"check", "catch"} & set(sampler.labels):
            is_marked = ((sampler == "check") | (sampler == "catch"))[shape.where]
            self.passed_checks[shape.where] = is_marked & ~repeats  # nothing says otherwise
            self._set_aside(shape.where, is_marked, Reason.ATTENTION_CHECK)
        if not repeats.any():
            return
        if kind.has_anchor and (layout.choice or "participant" in layout.details):
            is_check = repeats.copy()
            is_check[repeats] = (items[repeats, 1:] == items[repeats, :1]).any(axis=1)
            self._set_aside(shape.where, is_check, Reason.ATTENTION_CHECK)
            if not layout.choice:
                self.passed_checks[shape.where] |= items[:, 1] == items[:, 0]
        self._set_aside(shape.where, repeats, Reason.REPEATED_ITEM)

    def answers(self, coding: str | None) -> Answers | None:
        """Set aside what is no answer, and gather the rest."""
        cells, details = self.cells, dict(self.cells.details)
        if coding is None:
            blocks = [(self._kind(shape), shape.where, self._items(shape)) for shape in self.shapes]
        else:
            picks, sides = picks_under(cells, coding), np.full(len(self.fates), -1, np.int32)
            blocks = [block for shape in self.shapes for block in self._chosen(shape, picks, sides)]
            details["side"] = Tags(_SIDES, sides)
        details.pop("query_id", None)
        is_kept = self.fates == ANSWER
        blocks = [block for block in blocks if is_kept[block[1]].any()]
        if not blocks:
            return None
        kinds = tuple(dict.fromkeys(kind for kind, *_ in blocks))
        rows, kind_of = blocks[0][2], None
        if not isinstance(blocks[0][1], slice):
            rows = np.empty((len(is_kept), max(kind.width for kind in kinds)), np.int32)
            kind_of = np.zeros(len(is_kept), np.uint16)
            for kind, where, block in blocks:
                write_rows(rows, where, list(block.T))
                kind_of[where] = kinds.index(kind)
        if len(kinds) > 1:
            details["kind_of"] = kind_of
        if not (is_whole := is_kept.all()):
            rows = rows.compress(is_kept, axis=0)
            details = {role: column[is_kept] for role, column in details.items()}
        answers = Answers(
            np.array(cells.labels, object), rows, kinds=kinds, is_checked=True, **details
        )
        if is_whole and not cells.names:
            return answers
        return relabelled(answers, [cells.names.get(label, label) for label in cells.labels])

    def _chosen(
        self, shape: _Shape, all_picks: Codes, sides: Codes
    ) -> Iterator[tuple[Kind, Selection, Rows]]:
        items, picks, where = self._items(shape), all_picks[shape.where], shape.where
        first = self._kind(shape, 1)
        options = [at for at in option_columns(self.cells) if at in shape.columns]
        offered = [at - option_columns(self.cells)[0] for at in options] or [0, 1]
        # Positions among the options that these rows offer. The negative codes index the end.
        among = np.full(max(picks.max(initial=0), *offered) + 4, NO_OPTION, np.int32)
        among[offered], among[[NOTHING, TIE]] = range(len(offered)), [NOTHING, TIE]
        picks = among[picks]
        if not picks.shape[1]:
            picks = np.full((len(items), 1), NOTHING, np.int32)

        is_made = picks >= 0
        n_chosen = is_made.sum(axis=1)
        is_wrong = (picks == NO_OPTION).any(axis=1) | (is_made[:, 1:] & ~is_made[:, :-1]).any(
            axis=1
        )
        if picks.shape[1] > 1:
            ordered = np.sort(picks)
            is_wrong |= ((ordered[:, 1:] == ordered[:, :-1]) & (ordered[:, 1:] >= 0)).any(axis=1)
        family = parse_kind(shape.kind)[0]
        is_tied = (picks == TIE).any(axis=1) | ((n_chosen == first.n_options) & (family != "rank"))
        self._set_aside(where, (picks == NOTHING).all(axis=1), Reason.UNANSWERED)
        self._set_aside(where, is_tied & ~is_wrong, Reason.TIED)
        is_wrong |= (n_chosen > 1) & (family not in ("rank", "pick"))
        self._set_aside(where, is_wrong, Reason.NO_OPTION)
        if first.has_anchor and (self.fates[where] == REASONS.index(Reason.ATTENTION_CHECK)).any():
            picked = np.take_along_axis(items, 1 + picks[:, :1].clip(0), axis=1)[:, 0]
            self.passed_checks[where] |= (picked == items[:, 0]) & is_made[:, 0]
        sides[where] = picks[:, 0] + (0 if first.n_options == 2 else 2)

        is_answer = self.fates[where] == ANSWER
        counts = np.flatnonzero(np.bincount(n_chosen[is_answer]))
        for count in counts.tolist():
            kind = self._kind(shape, count)
            part: Selection = slice(None)
            if len(counts) > 1:
                part = np.flatnonzero(is_answer & (n_chosen == count))
                where = np.arange(len(self.fates))[shape.where][part]
            columns = kind.answered(list(items[part].T), list(picks[part].T[: kind.n_picks]))
            yield kind, where, np.column_stack(columns)


def _by_filled_columns(items: Codes) -> Iterator[tuple[Selection, list[int]]]:
    if not items.size or items.min() >= 0:
        if len(items):
            yield slice(None), list(range(items.shape[1]))
        return
    patterns: NDArray[np.integer] = np.zeros(len(items), np.uint8)
    for begin in range(0, items.shape[1], 8):  # number the patterns, eight columns at a time
        bits = sum(
            (column >= 0).view(np.uint8) << at
            for at, column in enumerate(items.T[begin : begin + 8])
        )
        keys = 256 * patterns.astype(np.intp) + bits if begin else bits
        patterns = (np.cumsum(np.bincount(keys) > 0) - 1)[keys]
    groups = (np.flatnonzero(patterns == pattern) for pattern in range(patterns.max() + 1))
    for where in sorted(groups, key=lambda rows: rows[0]):
        yield where, np.flatnonzero(items[where[0]] >= 0).tolist()
