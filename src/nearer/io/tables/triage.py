"""From a table's cells to answers, with a reason for every row that is none."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nearer.data.answers import Answers
from nearer.data.categorical import Categorical
from nearer.data.checks import are_passed
from nearer.data.kinds import ODD_ONE_OUT, SIDES, Kind, kind_named, parse_kind
from nearer.data.reading_log import Reason
from nearer.data.rows import Rows, Selection, write_rows
from nearer.io.formats.codebook import Codes
from nearer.io.pooling import relabelled
from nearer.io.tables.cells import Cells
from nearer.io.tables.choices import among_offered, faults_of, picks_under
from nearer.io.tables.screens import are_other_screens
from nearer.io.tables.shapes import Shape, shapes_in
from nearer.io.tables.two_rows import join_showings

Mask = NDArray[np.bool_]
Block = tuple[Kind, Selection, Rows]

REASONS = list(Reason)
ANSWER, NO_ROW = -1, len(REASONS)  # beside positions in REASONS


class Triage:
    """The fate of each row of a table.

    What is no question is set aside at once, and `settle` reads the choices.
    """

    def __init__(self, cells: Cells) -> None:
        self.cells = cells
        self.fates = np.full(len(cells.items), ANSWER, np.int8)
        self.passed_checks = np.zeros(len(cells.items), bool)
        self.coding: str | None = None
        self.answers: Answers | None = None
        self.questions: list[tuple[Kind, Shape]] = []

        self.fates[cells.no_rows] = NO_ROW
        self.set_aside(slice(None), join_showings(cells), Reason.OTHER_SCREEN)
        if cells.layout.missing:
            self.set_aside(slice(None), cells.mention(cells.layout.missing), Reason.UNANSWERED)
        if cells.may_hold_lists:
            self.set_aside(slice(None), are_other_screens(cells), Reason.OTHER_SCREEN)
        is_marked = self._marked_checks()
        for shape in shapes_in(cells, self.fates == ANSWER):
            if shape.kind is None:
                self.set_aside(shape.where, True, self._why_no_question(shape))
            else:
                self.questions.append((shape.kind, shape))
                self._set_aside_repeats(shape.kind, shape, is_marked[shape.where])

    def set_aside(self, where: Selection, marked: Mask | bool, reason: Reason) -> None:
        """Give this reason to the `marked` among the rows `where`, unless they have one already."""
        if np.any(marked):
            fates = self.fates[where]
            self.fates[where] = np.where(marked & (fates == ANSWER), REASONS.index(reason), fates)

    def rows_with(self, reason: Reason) -> NDArray[np.intp]:
        """Return the rows that were set aside for this reason."""
        return np.flatnonzero(self.fates == REASONS.index(reason))

    def _why_no_question(self, shape: Shape) -> Reason:
        if (
            shape.columns == [0]
            and self.cells.kind_name == "triplet"
            and not self.cells.layout.choice
        ):
            return Reason.UNANSWERED
        return Reason.MISSING_ITEM if shape.columns else Reason.OTHER_SCREEN

    def _marked_checks(self) -> Mask:
        sampler = self.cells.details.get("sampler")
        if sampler is None or not {"check", "catch"} & set(sampler.labels):
            return np.zeros(len(self.fates), bool)
        return (sampler == "check") | (sampler == "catch")

    def _set_aside_repeats(self, kind: Kind, shape: Shape, is_marked: Mask) -> None:
        items, layout = shape.items(self.cells), self.cells.layout
        repeats = kind.repeats_an_item(items)
        if not (repeats.any() or is_marked.any()):
            return
        is_check, is_passed = is_marked.copy(), is_marked & ~repeats  # nothing says otherwise
        if layout.choice or "participant" in layout.details:
            if kind.has_anchor:
                is_check[repeats] |= (items[repeats, 1:] == items[repeats, :1]).any(axis=1)
            elif kind == ODD_ONE_OUT:  # of an item that is shown twice and another
                is_check[repeats] |= np.ptp(items[repeats], axis=1) > 0
        if not layout.choice:
            is_passed |= items[:, 1] == items[:, 0]
        self.passed_checks[shape.where] = is_passed
        self.set_aside(shape.where, is_check, Reason.ATTENTION_CHECK)
        self.set_aside(shape.where, repeats, Reason.REPEATED_ITEM)

    def settle(self, coding: str | None) -> None:
        """Set aside what is no answer, and gather the rest in `answers`."""
        self.coding, details = coding, dict(self.cells.details)
        details.pop("query_id", None)
        if coding is None:
            blocks = [
                (kind, shape.where, shape.items(self.cells)) for kind, shape in self.questions
            ]
        else:
            picks, sides = picks_under(self.cells, coding), np.full(len(self.fates), -1, np.int32)
            details["side"], blocks = Categorical(SIDES, sides), []
            for kind, shape in self.questions:
                own = among_offered(picks[shape.where], self.cells, shape.columns)
                self._judge_choices(kind, shape, own)
                sides[shape.where] = own[:, 0] + (0 if kind.n_options == 2 else 2)
                blocks += self._answered(shape, own)
            if "counts" in details:  # votes are pooled over the sides on which options stood
                del details["side"]
        self.answers = self._gathered(blocks, details)

    def _judge_choices(self, kind: Kind, shape: Shape, picks: Codes) -> None:
        for reason, marked in faults_of(picks, kind.n_options, self.cells.kind_name).items():
            self.set_aside(shape.where, marked, reason)
        has_checks = (self.fates[shape.where] == REASONS.index(Reason.ATTENTION_CHECK)).any()
        if has_checks:
            offered = np.where(picks < kind.n_options, picks.clip(-1), -1)
            self.passed_checks[shape.where] |= are_passed(kind, shape.items(self.cells), offered)

    def _answered(self, shape: Shape, picks: Codes) -> Iterator[Block]:
        """A block for each number of picks."""
        items, named = shape.items(self.cells), parse_kind(self.cells.kind_name)
        is_answer, n_chosen = self.fates[shape.where] == ANSWER, (picks >= 0).sum(axis=1)
        if named.family == "rank" and named.n_picks:
            n_chosen = n_chosen.clip(max=named.n_picks)
        counts = np.flatnonzero(np.bincount(n_chosen[is_answer])).tolist()
        for count in counts:
            name = f"{named.family}-{count}" if named.has_any_width else named.family
            kind, where = kind_named(name, items.shape[1]), shape.where
            part: Selection = slice(None)
            if len(counts) > 1:
                part = np.flatnonzero(is_answer & (n_chosen == count))
                where = part if isinstance(where, slice) else where[part]
            yield kind, where, kind.answered(items[part], picks[part].clip(0))

    def _gathered(self, blocks: list[Block], details: dict[str, Any]) -> Answers | None:
        is_kept = self.fates == ANSWER
        blocks = [block for block in blocks if is_kept[block[1]].any()]
        if not blocks:
            return None
        kinds, rows = tuple(dict.fromkeys(kind for kind, *_ in blocks)), blocks[0][2]
        if not isinstance(blocks[0][1], slice):
            rows = np.empty((len(is_kept), max(kind.width for kind in kinds)), np.int32)
            kind_of = np.zeros(len(is_kept), np.uint16)
            for kind, where, block in blocks:
                write_rows(rows, where, block)
                kind_of[where] = kinds.index(kind)
            details |= {"kind_of": kind_of} if len(kinds) > 1 else {}
        further = self.cells.kept
        if not is_kept.all():
            rows = rows.compress(is_kept, axis=0)
            further = {name: column[is_kept] for name, column in further.items()}
            details = {role: column[is_kept] for role, column in details.items()}
        labels, names = self.cells.labels, self.cells.names
        answers = Answers(
            np.array(labels, object), rows, kinds=kinds, kept=further, is_checked=True, **details
        )
        return relabelled(answers, [names.get(label, label) for label in labels])
