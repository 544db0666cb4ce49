"""From what a user passes as `features` to blocks whose rows are named as the study's items are."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from nearer.data.features import FeatureBlock
from nearer.data.labels import Labels, as_text, is_frame, name_some, positions
from nearer.errors import InputError
from nearer.io.features.columns import blocks_in
from nearer.io.features.header import item_column, table_in
from nearer.io.features.matching import relabelled
from nearer.io.formats.files import File, opening
from nearer.io.formats.frames import frame_sheet
from nearer.io.formats.sheets import Table
from nearer.io.formats.sources import sheets_in, unpacked

MAX_BLOCKS = 100


class FeatureTable(NamedTuple):
    """One file, frame or array. Its blocks share their items."""

    name: str
    blocks: list[FeatureBlock]
    notes: list[str]  # the account of what it lacks and what was left out


def read_features(given: Any, items: Labels) -> list[FeatureTable]:
    """Read a file, a frame or an array, or a list or a mapping by name of several.

    An array has a row for each of the `items`, in their order.
    """
    if isinstance(given, Mapping) and given and not any(map(_is_source, given.values())):
        vectors = _of_array(
            "features", list(given.values()), np.array(list(map(as_text, given)), object)
        )
        labels = relabelled(vectors.blocks[0].items, items, "features")
        return [vectors._replace(blocks=[vectors.blocks[0]._replace(items=labels)])]
    if isinstance(given, Mapping):
        sources = [(str(name), source) for name, source in given.items()]
    elif isinstance(given, list | tuple) and all(map(_is_source, given)):
        sources = [(_name_of(own, f"features {at}"), own) for at, own in enumerate(given, 1)]
    else:
        sources = [(_name_of(given, "features"), given)]
    if not sources:
        raise InputError("The list of features is empty.")
    names, tables = [name for name, _ in sources], []
    for at, (name, source) in enumerate(sources):
        tables.append(_read(f"{name} {at + 1}" if names.count(name) > 1 else name, source, items))
    if (count := sum(len(table.blocks) for table in tables)) > MAX_BLOCKS:
        raise InputError(f"The features form {count:,} blocks. The limit is {MAX_BLOCKS}.")
    return tables


def _is_source(value: Any) -> bool:
    return (
        isinstance(value, str | PathLike)
        or hasattr(value, "to_numpy")
        or getattr(value, "ndim", 0) == 2
    )


def _name_of(source: Any, otherwise: str) -> str:
    if not isinstance(source, str | PathLike):
        return otherwise
    stem = Path(Path(source).name.removesuffix(".gz")).stem
    return f"{Path(source).resolve().parent.name}/{stem}" if stem == "embedding" else stem


def _read(name: str, source: Any, items: Labels) -> FeatureTable:
    if type(getattr(source, "index", None)).__name__.endswith("Index") and source.ndim == 1:
        is_plain = type(source.index).__name__ == "RangeIndex" and source.index.step == 1
        source = (
            source.to_numpy()
            if is_plain
            else source.rename_axis("item").to_frame(name).reset_index()
        )
    if isinstance(source, str | PathLike):
        if (path := Path(source)).is_dir():
            raise InputError(f"{path} is a folder. `nearer features {path}` makes a table of it.")
        if path.suffix.lower() == ".npy":
            with opening(File.at(path), "a NumPy array of numbers"):
                return _of_array(name, np.load(path, allow_pickle=False), items)
    elif not is_frame(source):
        return _of_array(name, source, items)
    table, frame, where = item_table(source, name, items, "features")
    blocks, notes = blocks_in(table, item_column(table, items), name, frame)
    labels = relabelled(blocks[0].items, items, where)
    return FeatureTable(name, [block._replace(items=labels) for block in blocks], notes)


def item_table(source: Any, name: str, items: Labels, contents: str) -> tuple[Table, Any, str]:
    """Return the one table of a file or frame, any frame behind it, and its name for messages."""
    if (frame := _with_its_index(source) if is_frame(source) else None) is not None:
        where, sheets = name, [frame_sheet(frame, name)]
    else:
        files = unpacked(Path(source), is_from_folder=False)
        where, sheets = str(source), [sheet for own in files for sheet in sheets_in(own.file)]
    if len(sheets) != 1:
        raise InputError(f"{where} must hold one table of {contents}, not {len(sheets)}.")
    return table_in(sheets[0], items, contents), frame, where


def _with_its_index(frame: Any) -> Any:
    """Return a pandas frame with its index as the first column, if that is what names the items."""
    if isinstance(frame, pl.DataFrame) or not frame.shape[1] or "item" in frame.columns:
        return frame
    index, first = frame.index, frame.iloc[:, 0]
    if index.nlevels > 1:
        raise InputError("A frame of features needs one label for each item, not a MultiIndex.")
    is_named = index.name is not None or index.dtype.kind not in "iu"
    holds_no_labels = first.dtype.kind == "f" and type(index).__name__ != "RangeIndex"
    return frame.rename_axis("item").reset_index() if is_named or holds_no_labels else frame


def _of_array(name: str, source: Any, items: Labels) -> FeatureTable:
    try:
        values = np.asarray(source)
        values = values if values.dtype in (np.float32, np.float64) else values.astype(float)
    except (TypeError, ValueError, RuntimeError) as error:
        raise InputError(f"{name} is no file, frame or array of numbers: {error}.") from error
    values = values[:, None] if values.ndim == 1 else values
    if values.ndim != 2 or not values.size:
        raise InputError(f"{name} must have a row for each item, not the shape {values.shape}.")
    numbers = np.arange(len(values))
    if len(values) > len(items) and np.array_equal(
        positions(items, numbers), numbers[: len(items)]
    ):
        items = numbers  # the items are row numbers, and nobody judged the last ones
    if len(values) != len(items):
        raise InputError(
            f"{name} has {len(values):,} rows for {len(items):,} items. An array needs one for "
            f"each, in the order {name_some(items, 3)}. A frame can name them in its first column."
        )
    if np.isinf(values).any():
        values = np.where(np.isinf(values), np.nan, values)
    columns = tuple(map(str, range(values.shape[1])))
    return FeatureTable(name, [FeatureBlock(name, columns, items, values)], [])
