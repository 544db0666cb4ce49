"""JSON: lists of records or of rows, columns by name, JSON Lines, and NEXT's participant data."""

import json
import re
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nearer.errors import InputError
from nearer.io.formats.files import File, opening
from nearer.io.formats.frames import selecting
from nearer.io.formats.sheets import Sheet, Table, numbered, sheet_of
from nearer.io.formats.variables import sheets_of_variables

Record = dict[str, Any]

_SPACE = re.compile(r"\s*")
_NEXT_SIDES = ("center", "left", "right")


def sheets(file: File) -> list[Sheet]:
    """Return a sheet for each list of records or rows in the file."""
    with opening(file, "JSON", RecursionError):
        documents = list(_documents(file.text()))
    if not documents:
        raise InputError(f"{file.source} is empty.")
    content = documents[0] if len(documents) == 1 else documents
    if isinstance(content, list):
        return _sheets_of_list(file.source, content)
    if not isinstance(content, dict):
        return []
    if isinstance(people := content.get("participant_responses"), dict):
        with opening(file, "an export of NEXT's triplet app", KeyError, TypeError, AttributeError):
            records = [_flattened(who, query) for who, asked in people.items() for query in asked]
        return _sheets_of_list(file.source, records)
    if isinstance(content.get("columns"), list) and isinstance(content.get("data"), list):
        return _sheets_of_list(file.source, content["data"], columns=content["columns"])
    if arrays := _matrices_and_vectors(content):
        return sheets_of_variables(file.source, arrays)
    if records := _records_from_columns(content):
        return _sheets_of_list(file.source, records)
    return [
        sheet
        for name, value in content.items()
        if isinstance(value, list)
        for sheet in _sheets_of_list(f"{name!r} in {file.source}", value, name)
    ]


def _documents(text: str) -> Iterator[Any]:
    """One document, or several in a row. Numbers stay as they were typed."""
    decoder, end = json.JSONDecoder(parse_int=str, parse_float=str), 0
    while (start := _SPACE.match(text, end).end()) < len(text):  # type: ignore[union-attr]
        document, end = decoder.raw_decode(text, start)
        yield document


def _sheets_of_list(
    source: str, records: list[Any], name: str = "", columns: list[Any] | None = None
) -> list[Sheet]:
    if records and isinstance(records[0], list) and any(isinstance(x, dict) for x in records[0]):
        records = [
            record for run in records for record in (run if isinstance(run, list) else [run])
        ]  # JATOS saves a list for each run
    if not records or not isinstance(records[0], dict | list):
        return []

    def place(row: int) -> str:
        return f"record {row + 1} of {source}"

    is_named = isinstance(records[0], dict)
    for row, record in enumerate(records):
        if type(record) is not type(records[0]) or not (
            is_named or len(record) == len(columns or records[0])
        ):
            raise InputError(f"The {place(row)} does not have the shape of the first.")
    if is_named:
        names = list({key: None for record in records for key in record})
        select = selecting(lambda at: [record.get(names[at]) for record in records])
    else:
        names = list(map(str, columns)) if columns else numbered(len(records[0]))
        select = selecting(lambda at: [record[at] for record in records])
    table = Table(source, names, place, select)
    return [sheet_of(table, has_header=is_named or bool(columns), name=name)]


def _matrices_and_vectors(content: Record) -> dict[str, NDArray[Any]]:
    """Return the lists as arrays, if the answers are a matrix with others or a `y` beside it."""
    lists = {name: own for name, own in content.items() if isinstance(own, list) and own}
    arrays = {}
    for name, own in lists.items():
        rows = own if isinstance(own[0], list) else [own]
        if all(isinstance(row, list) and len(row) == len(rows[0]) for row in rows) and not any(
            isinstance(cell, list | dict) for row in rows for cell in row
        ):
            arrays[name] = np.array(own, object)
    matrices = [own for own in arrays.values() if own.ndim == 2]
    if len(arrays) < len(lists) or not any(own.shape[1] >= 3 for own in matrices):
        return {}
    lengths = {len(own) for own in matrices}
    beside = {name for name, own in arrays.items() if own.ndim == 1 and len(own) in lengths}
    return arrays if beside == {"y"} or (not beside and len(lengths) < len(matrices)) else {}


def _records_from_columns(content: Record) -> list[Record]:
    """From a list for each column, or a mapping from row names, as pandas writes by default."""
    first = next(iter(content.values()), None)
    rows = first if isinstance(first, dict) else ()
    columns = [
        list(map(cells.get, rows)) if isinstance(cells, dict) else cells
        for cells in content.values()
    ]
    if not all(
        isinstance(cells, list) and cells and len(cells) == len(columns[0]) for cells in columns
    ):
        return []
    if all(isinstance(cells[0], list | dict) for cells in columns):
        return []
    return [dict(zip(content, row, strict=True)) for row in zip(*columns, strict=True)]


def _flattened(participant: str, query: Record) -> Record:
    """Return a query in the columns of NEXT's CSV export.

    `q` is not used: it can contradict the winner. Other single values stay, for `--keep`.
    """
    record = {key: own for key, own in query.items() if not isinstance(own, list | dict)}
    record["alg_id"] = query.get("alg_id") or query.get("alg_label")  # a label can be anything
    record["participant_uid"] = participant
    record["target_winner"] = record.pop("index_winner", query.get("target_winner"))
    targets = {target["label"]: target for target in query["target_indices"]}
    for side in _NEXT_SIDES:
        target = {**targets[side].get("target", {}), **targets[side]}
        by_index = "index" in target and "target_winner" not in query
        record[f"target_{side}"] = target["index"] if by_index else target["target_id"]
        record[f"{side}_description"] = target.get("primary_description", target.get("target_id"))
    return record
