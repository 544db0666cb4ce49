"""Labelled rows that are handed straight to an estimator, where each must stay in its place."""

from collections.abc import Sequence
from typing import Any

from nearer.answers import Answers
from nearer.errors import InputError
from nearer.io.accounting import refuse_any_loss
from nearer.io.frames import array_sheet, frame_sheet, is_frame
from nearer.io.headers import recognise
from nearer.io.options import ReadOptions
from nearer.io.reading import answers_in, examine, read
from nearer.kinds import Kind


def from_labels(
    source: Any, kind: str | None, *, is_answered: bool, usual: Sequence[Kind] = ()
) -> Answers:
    """From a data frame or a matrix. Only a tool's export of answers may lose rows."""
    sheet = frame_sheet(source) if is_frame(source) else array_sheet(source)
    found = recognise(
        sheet, ReadOptions(kind=kind, usual_kinds=usual, may_be_unanswered=not is_answered)
    )
    if is_answered and found.layout.origin == "tool":
        return read(source, kind=kind)
    (triage,), (coding,) = examine([found])
    answers = answers_in(triage, coding)
    refuse_any_loss(triage)
    if answers is None:
        raise InputError("There are no answers.")
    return answers
