"""Labels in a file are kept as typed. This is what tools do to them on the way, and the slips."""

import re
import unicodedata
import warnings
from collections import Counter, defaultdict

import numpy as np
from numpy.typing import NDArray

from nearer.answers import Answers, Place
from nearer.errors import FitWarning, InputError
from nearer.labels import Labels, is_number, name_some

_WHOLE_FLOAT = re.compile(r"-?[0-9]+\.0")
# A spreadsheet takes a cell that starts like this for a formula, unless an apostrophe leads.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_ID = re.compile(r"0|[1-9][0-9]*")
_MISSING = re.compile(r"na|nan|n/a|<na>|null|none|-?inf|#[a-z/0]+[!?]?", re.IGNORECASE)


def as_cell(label: object) -> str:
    """A label as it is written to a table."""
    text = str(label)
    return f"'{text}" if _FORMULA.match(text) and not is_number(text) else text


def from_cell(cell: str) -> str:
    """The label that `as_cell` wrote."""
    return cell[1:] if cell.startswith("'") and as_cell(cell[1:]) == cell else cell


def as_meant(cells: list[str]) -> list[str]:
    """The labels for a file's distinct cells."""
    present = [cell for cell in cells if not _MISSING.fullmatch(cell)]
    if all(map(_WHOLE_FLOAT.fullmatch, present)):  # ids that a table library saved as floats
        return [cell.removesuffix(".0") for cell in cells]
    # An accented letter has two encodings that look the same, and macOS prefers the rarer one.
    labels = [from_cell(cell) for cell in cells]
    composed = [unicodedata.normalize("NFC", label) for label in labels]
    spellings = Counter(composed)
    return [one if spellings[one] > 1 else own for own, one in zip(labels, composed, strict=True)]


def check_missing_values(answers: Answers, place: Place) -> None:
    """Among names, NA may be one. Among numbered items it is a gap that R or a spreadsheet left."""
    labels = answers.items.tolist()
    is_missing = np.array([bool(_MISSING.fullmatch(label)) for label in labels])
    if not is_missing.any():
        return
    row, label = _first_use(answers, is_missing)
    if all(map(_ID.fullmatch, answers.items[~is_missing])):
        raise InputError(f"An item's number is missing in {place(row)}: {label!r}.")
    message = f"{label!r} in {place(row)} is read as an item, not as a missing value."
    warnings.warn(message, FitWarning, stacklevel=4)


def refuse_half_float_ids(answers: Answers, place: Place) -> None:
    """One column saved as floats would split each item in two, and give the answers away."""
    labels = answers.items.tolist()
    known = set(labels)
    has_twin = np.array(
        [bool(_WHOLE_FLOAT.fullmatch(label)) and label[:-2] in known for label in labels]
    )
    if has_twin.sum() > max(len(labels) // 4, 1):
        row, label = _first_use(answers, has_twin)
        raise InputError(
            f"Ids are written in two ways, such as {label!r} in {place(row)} and {label[:-2]!r} "
            "elsewhere. Save all the item columns as whole numbers."
        )


def _first_use(answers: Answers, is_marked: NDArray[np.bool_]) -> tuple[int, str]:
    """The first row that holds one of the marked items, and that item."""
    row, column = divmod(int(is_marked[answers.rows].argmax()), answers.rows.shape[1])
    return row, answers.items[answers.rows[row, column]]


def warn_of_lookalikes(items: Labels) -> None:
    """They are never merged, since a study of letters has both a and A."""
    alike = defaultdict(list)
    for label in items.tolist():
        plain = unicodedata.normalize("NFKC", label).casefold().rstrip(".")
        alike[float(plain) if is_number(plain) and len(plain) < 16 else plain].append(label)
    if suspects := [label for group in alike.values() if len(group) > 1 for label in group]:
        warnings.warn(
            f"These labels differ only in how they are written, and are read as different items: "
            f"{name_some(np.array(suspects, object))}.",
            FitWarning,
            stacklevel=4,
        )
