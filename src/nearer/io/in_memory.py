"""Labelled rows that are handed straight to an estimator, where each must stay in its place."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from nearer.data.answers import Answers
from nearer.data.kinds import Kind
from nearer.data.labels import is_frame
from nearer.errors import InputError
from nearer.io.checks.doubts import refuse_doubtful
from nearer.io.checks.tally import refuse_any_loss
from nearer.io.formats.frames import array_sheet, frame_sheet
from nearer.io.options import ReadOptions
from nearer.io.reading import read_sources, triaged, warn_of
from nearer.io.tables.headers import recognise


def from_labels(
    source: Any, kind: str | None, *, is_answered: bool, usual: Sequence[Kind] = ()
) -> Answers:
    """Return the answers in a data frame or a matrix. Only a tool's export may lose rows."""
    sheet = frame_sheet(source) if is_frame(source) else array_sheet(source)
    if is_frame(source) and "".join(map(str, source.columns)) in ("ijk", "ijkl"):  # as in papers
        sheet = sheet._replace(has_header=False)
    options = ReadOptions(kind=kind, usual_kinds=usual, may_be_unanswered=not is_answered)
    found = recognise(sheet, options)
    if is_frame(source):
        refuse_doubtful(found, found.table.head(100), options)
    if is_answered and (found.layout.origin == "tool" or found.layout.votes):
        answers, notes = read_sources([source], ReadOptions(kind=kind))
        warn_of(answers, notes)
        return answers
    if found.layout.origin == "tool":  # as questions, the options stay in the order shown
        found = found._replace(layout=replace(found.layout, choice=()))
    # Each row must keep its place, so no label is taken for a timeout.
    (triage,) = triaged([found._replace(layout=replace(found.layout, missing=()))])
    refuse_any_loss(triage, " nearer.read sets such rows aside.")
    if triage.answers is None:
        raise InputError("There are no answers.")
    warn_of(triage.answers, found.table.notes)
    return triage.answers
