"""Labels in a file are kept as typed. This is what tools do to them on the way, and the slips."""

import ast
import json
import re
import unicodedata
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import nullcontext, suppress

import numpy as np
from bs4 import BeautifulSoup

from nearer.data.labels import Labels, as_text, is_number, name_some, well_formed

BRACKETS = "[]"

_SEPARATORS = "|;,\t\n~ "  # of a list's entries; those that are rare within labels come first
_WHOLE_FLOAT = re.compile(r"-?[0-9]+\.0")
_PRINTED_FLOAT = re.compile(r"[0-9]\.[0-9]{7,}e\+0[0-9]")  # by NumPy's savetxt, or MATLAB's -ascii
# A spreadsheet takes a cell that starts like this for a formula, unless an apostrophe leads.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_ID = re.compile(r"(0|[1-9][0-9]*)(\.0)?")
_MISSING = re.compile(
    r"na|nan|n/a|<na>|null|none|undefined|-?inf|#[a-z/0]+[!?]|#n/a", re.IGNORECASE
)


def as_cell(label: object) -> str:
    """A label as it is written to a table."""
    text = str(label)
    return f"'{text}" if _FORMULA.match(text) and not is_number(text) else text


def from_cell(cell: str) -> str:
    """The label that `as_cell` wrote."""
    return cell[1:] if cell.startswith("'") and as_cell(cell[1:]) == cell else cell


def is_missing_word(cell: str) -> bool:
    """Whether R, pandas or a spreadsheet writes this for a gap. It may also be someone's label."""
    return _MISSING.fullmatch(cell) is not None


def is_id(label: str) -> bool:
    """Whether the label is a whole number without leading zeros."""
    return _ID.fullmatch(label) is not None


def as_meant(cells: list[str]) -> list[str]:
    """The labels for a table's distinct cells."""
    cells = [cell.lstrip("\ufeff").strip() for cell in cells]  # joined files repeat their mark
    if all(map(_PRINTED_FLOAT.fullmatch, cells)) and all(float(x).is_integer() for x in cells):
        return [as_text(float(cell)) for cell in cells]
    if all(_WHOLE_FLOAT.fullmatch(cell) or not cell or is_missing_word(cell) for cell in cells):
        return [cell.removesuffix(".0") for cell in cells]  # ids that were saved as floats
    return unified([from_cell(cell) for cell in cells])


def unified(labels: list[str]) -> list[str]:
    """Return the labels with the two Unicode encodings of an accented letter as one, where
    both occur.
    """
    if all(map(str.isascii, labels)):
        return labels
    spellings = Counter(unicodedata.normalize("NFC", label) for label in set(labels))
    composed = (unicodedata.normalize("NFC", label) for label in labels)
    return [one if spellings[one] > 1 else own for own, one in zip(labels, composed, strict=True)]


def as_list(cell: str) -> list[str] | None:
    """The entries of a cell that holds a list, in JSON's or Python's notation."""
    cell, entries = cell.strip(), None
    if cell.startswith("[") and cell.endswith("]"):
        try:
            entries = json.loads(cell, parse_int=str, parse_float=str)
        except ValueError, RecursionError:
            if "," not in cell:  # as NumPy and MATLAB print one
                found = re.findall(r"""'([^']*)'|"([^"]*)"|(\S+)""", cell[1:-1])
                return list(map("".join, found))
            entries = [own.strip().strip("'\"") for own in cell[1:-1].split(",")]  # as in [03, 12]
            with (
                suppress(ValueError, SyntaxError, RecursionError, MemoryError, TypeError),
                warnings.catch_warnings(action="ignore") if "\\" in cell else nullcontext(),
            ):
                entries = ast.literal_eval(cell)
    if not isinstance(entries, list):
        return None
    texts = ["" if entry is None else as_text(entry) for entry in entries]
    return list(map(well_formed, texts)) if "\\" in cell else texts


def notation_of(cells: Iterable[str]) -> str | None:
    """Return how these cells write lists: BRACKETS or a separator. None means that none could."""
    cells = list(cells)
    if any(as_list(cell) is not None for cell in cells):
        return BRACKETS
    return next((own for own in _SEPARATORS if any(own in cell for cell in cells)), None)


def items_in_name(name: str) -> list[str]:
    """Return the items that a column's name lists, as in "[a, b, c]", "a|b|c" or "a_b_c"."""
    name = re.sub(r"^\((.*)\)$", r"[\1]", name.strip(), flags=re.DOTALL)
    if name.endswith("]") and "," in (bracketed := name[name.find("[") :]):  # after any prompt
        name = bracketed
    if (entries := as_list(name)) is not None:
        return entries
    for separator in (*_SEPARATORS[:-1], " vs ", "/", "_", "-", " ", "."):
        if len(entries := [entry.strip() for entry in name.split(separator)]) >= 3 and all(entries):
            return entries
    return []


def without_markup(label: str) -> str:
    """Return what a piece of HTML shows: its picture's file, or else its words."""
    if "<" not in label:
        return label
    page = BeautifulSoup(label, "html.parser")
    picture = page.select_one("[src]")
    return str(picture["src"]) if picture else page.get_text().strip() or label


def half_float_ids(labels: list[str]) -> list[str]:
    """Return ids such as "7.0" if many also occur as "7", which would split each item in two."""
    known = set(labels)
    twins = [label for label in labels if label[-2:] == ".0" and label[:-2] in known]
    twins = list(filter(_WHOLE_FLOAT.fullmatch, twins))
    return twins if len(twins) > max(len(labels) // 4, 1) else []


def notes_on_lookalikes(items: Labels) -> list[str]:
    """Return a note on labels such as a and A.

    They are never merged, as a study of letters has both.
    """
    alike = defaultdict(list)
    for label in items.tolist():
        plain = unicodedata.normalize("NFKC", label).casefold().rstrip(".")
        alike[float(plain) if is_number(plain) and len(plain) < 16 else plain].append(label)
    if suspects := [label for group in alike.values() if len(group) > 1 for label in group]:
        return [
            f"These labels differ only in how they are written, and are read as different items: "
            f"{name_some(np.array(suspects, object))}."
        ]
    return []
