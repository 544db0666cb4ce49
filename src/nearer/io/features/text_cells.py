"""Cells of a feature table that are no plain numbers: gaps, slips, categories and lists."""

import unicodedata
from collections.abc import Mapping
from contextlib import suppress

import numpy as np
import polars as pl
from numpy.typing import NDArray

from nearer.data.features import FeatureBlock
from nearer.data.labels import Labels
from nearer.errors import InputError
from nearer.io.formats.codebook import spelled
from nearer.io.formats.sheets import Table
from nearer.io.spelling import is_missing_word

_MOST_CATEGORIES = 500
_COLUMNS_AT_ONCE = 256
_THOUSANDS = r"^\s*-?[1-9][0-9]{0,2}(,[0-9]{3})+(\.[0-9]*)?\s*$"


def texts_in(
    table: Table, no_number: Mapping[int, NDArray[np.bool_]], rows: NDArray[np.intp]
) -> dict[int, Labels]:
    """Return the cells of those columns that hold text, with "" for a gap.

    `no_number` has a mask of the `rows` for each column in question. Text among numbers is refused.
    """
    texts, columns = {}, list(no_number)
    for begin in range(0, len(columns), _COLUMNS_AT_ONCE):
        frame = table.frame(some := columns[begin : begin + _COLUMNS_AT_ONCE])
        for at in some:
            cells = _filled(frame[str(at)].gather(others := rows[no_number[at]]))
            if not len(words := np.flatnonzero(cells != "")):
                continue
            if len(words) < len(rows) - len(others):
                word, place = cells[words[0]][:40], table.place(others[words[0]])
                raise InputError(
                    f"The column {table.names[at]!r} holds numbers, but {word!r} in {place}. "
                    "Leave the cell empty if the value is unknown."
                )
            texts[at] = _filled(frame[str(at)].gather(rows))
    return texts


def _filled(cells: pl.Series) -> Labels:
    texts = [cell.strip() for cell in spelled(cells).fill_null("")]
    gaps = set(filter(is_missing_word, set(texts)))
    if set(texts) - gaps - {""}:  # a category may well be called none
        gaps = {cell for cell in gaps if cell.casefold() != "none"}
    return np.array(["" if cell in gaps else cell for cell in texts], object)


def refuse_thousands(table: Table, columns: list[int]) -> None:
    """Raise `InputError` if a column's commas may separate thousands, and not decimals."""
    for cells in table.frame(columns).select(pl.col(pl.String)):
        has_comma, may_be = cells.str.contains(","), cells.str.contains(_THOUSANDS)
        if may_be.any() and (may_be == has_comma).all() and not has_comma.all():
            row = may_be.arg_true()[0]
            raise InputError(
                f"The comma of {cells[row]!r} in {table.place(row)} could mark thousands or "
                "decimals. Save the table without separators of thousands, or with a decimal point."
            )


def block_of_text(table: str, column: str, items: Labels, cells: Labels) -> FeatureBlock | None:
    """Return the block of a column of categories, or of lists of numbers. Other text has none."""
    name = f"{table}:{column}"
    if all(cell.startswith("[") for cell in cells):
        with suppress(ValueError, pl.exceptions.PolarsError):
            lists = pl.Series(cells.tolist()).str.strip_chars("[] ").str.extract_all(r"[^\s,]+")
            values = np.array(lists.cast(pl.List(pl.Float32)).to_list(), np.float32)
            values[np.isinf(values)] = np.nan
            return FeatureBlock(
                name, tuple(f"{column}:{at}" for at in range(values.shape[1])), items, values
            )
        return None
    plain = np.array([unicodedata.normalize("NFC", cell).casefold() for cell in cells], object)
    levels, codes, sizes = np.unique(plain, return_inverse=True, return_counts=True)
    kept = np.flatnonzero(levels != "")
    if len(kept) > _MOST_CATEGORIES:
        kept = kept[sizes[kept] > 1]
    if not 0 < len(kept) <= _MOST_CATEGORIES:
        return None
    values = (codes[:, None] == kept).astype(np.float32)
    values[plain == ""] = np.nan
    columns = tuple(f"{column}={level}" for level in levels[kept])
    return FeatureBlock(name, columns, items, values, are_categories=True)
