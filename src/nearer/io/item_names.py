"""Names for numbered items, from a list or a table of two columns."""

import csv
import warnings
from collections import Counter
from collections.abc import Mapping
from os import PathLike
from pathlib import Path

from nearer.answers import Answers
from nearer.errors import FitWarning, InputError
from nearer.io.files import File
from nearer.io.layouts import plain_name
from nearer.io.options import ItemNames
from nearer.io.pooling import relabelled
from nearer.io.spelling import from_cell
from nearer.labels import as_text, is_number

_HEADERS = {"name", "names", "label", "labels", "item", "items", "filename", "stimulus", "stimuli"}


def with_names(answers: Answers, given: ItemNames) -> Answers:
    source = str(given) if isinstance(given, str | PathLike) else "labels"
    labels = list(map(as_text, answers.items.tolist()))
    if unnumbered := [label for label in labels if not is_number(label)]:
        raise InputError(
            f"{source} names numbered items, but these have names, such as {unnumbered[0]!r}."
        )
    ids = list(map(float, labels))
    known = _in_file(Path(given)) if isinstance(given, str | PathLike) else given
    if not isinstance(known, Mapping):
        known = dict(enumerate(known, _first_id(ids, len(known), source)))
    by_id = {float(number): str(name) for number, name in known.items()}
    names = [by_id.get(number, "") for number in ids]
    if "" in names:
        raise InputError(f"{source} has no name for item {labels[names.index('')]}.")
    name, uses = Counter(names).most_common(1)[0]
    if uses > 1:
        sharing = [label for label, own in zip(labels, names, strict=True) if own == name]
        raise InputError(f"{source} calls both item {sharing[0]} and item {sharing[1]} {name!r}.")
    return relabelled(answers, names)


def _in_file(path: Path) -> list[str] | dict[float, str]:
    lines = File.at(path).text().strip().splitlines()
    for separator in "\t;,":
        rows = [
            row for row in csv.reader(lines, delimiter=separator, skipinitialspace=True) if any(row)
        ]
        for body in (rows, rows[1:]):
            for at in (0, 1):
                if len(body) > 1 and all(
                    len(row) > 1 and is_number(row[at].strip()) for row in body
                ):
                    names = {float(row[at]): from_cell(row[1 - at].strip()) for row in body}
                    if len(names) < len(body):
                        raise InputError(f"{path} has more than one row for the same number.")
                    return names
    names_in_order = [_unquoted(line.strip()) for line in lines if line.strip()]
    return names_in_order[bool(lines) and plain_name(lines[0]) in _HEADERS :]


def _unquoted(line: str) -> str:
    return from_cell(next(csv.reader([line]))[0] if line.startswith('"') else line)


def _first_id(ids: list[float], n_names: int, source: str) -> int:
    """Python counts from 0, and MATLAB and R from 1. The ids must show which."""
    low, high = min(ids), max(ids)
    numbered = f"{source} has {n_names:,} names, and the items are numbered {low:g} to {high:.0f}"
    if high - (low > 0) >= n_names:
        raise InputError(f"{numbered}.")
    if low > 0 and high < n_names:
        raise InputError(
            f"{numbered}, so they could count from 0 or from 1. Give each name its number, in a "
            "table of two columns."
        )
    if low <= 0 and high < n_names - 1:
        warnings.warn(f"{numbered}. The first line names item 0.", FitWarning, stacklevel=2)
    return int(low > 0)
