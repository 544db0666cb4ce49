"""Columns as numbers that point into their distinct cells.

Everything that depends on a cell's text is then done once for each distinct cell.
"""

import json
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate

import numpy as np
import polars as pl
from numpy.typing import NDArray

Codes = NDArray[np.int32]

_SLOT_BITS, _MOST_SLOT_BITS = 18, 24
_LEAST_ROWS_TO_CACHE = 10_000


class Codebook:
    """Numbers the cells of some columns alike, a batch at a time. A null is -1."""

    def __init__(self, columns: Sequence[int]) -> None:
        self.columns = columns
        self._categories = pl.Categories.random()
        # Polars forgets the categories once no column has them.
        self._coded = pl.Series([], dtype=pl.Categorical(self._categories))
        self._batches: list[Codes] = []
        self._new_cache(_SLOT_BITS)

    def _new_cache(self, n_bits: int) -> None:
        self._n_bits, self._hashes = n_bits, np.zeros(1 << n_bits, np.uint64)
        self._hashes[0] = ~np.uint64(0)  # or a hash of zero would seem to be known
        self._codes = np.zeros(1 << n_bits, np.int32)

    def add(self, batch: pl.DataFrame) -> None:
        """Number the cells of a batch, which names columns by their position and has their
        `hashes`.
        """
        codes = np.empty((len(self.columns), batch.height), np.int32)
        for out, column in zip(codes, self.columns, strict=True):
            if batch.height < _LEAST_ROWS_TO_CACHE:
                out[:] = self._look_up(batch[str(column)])
            else:
                self._through_cache(batch[str(column)], batch[f"hash {column}"].to_numpy(), out)
        self._batches += [codes] * bool(batch.height)

    def hashes(self, schema: pl.Schema) -> list[pl.Expr]:
        """Return an expression for each column's hashes, equal for equal cells even across
        types.
        """
        hashes = []
        for column in self.columns:
            cells, dtype = pl.col(str(column)), schema[str(column)]
            if dtype.is_float() or (dtype.is_integer() and dtype not in (pl.UInt64, pl.Int128)):
                cells = cells.cast(pl.Float64 if dtype.is_float() else pl.Int64)
            elif dtype.is_nested() or dtype.is_decimal() or dtype in (pl.Duration, pl.Binary):
                cells = cells.map_batches(spelled, pl.String)
            elif not dtype.is_numeric():
                cells = cells.cast(pl.String)
            hashes.append(cells.hash().alias(f"hash {column}"))
        return hashes

    def _through_cache(self, cells: pl.Series, hashes: NDArray[np.uint64], out: Codes) -> None:
        """Polars hashes text several times faster than it looks text up."""
        slots = (hashes >> np.uint64(64 - self._n_bits)).view(np.intp)
        self._codes.take(slots, out=out, mode="wrap")
        new = np.flatnonzero(self._hashes.take(slots, mode="wrap") != hashes)
        if len(new):
            # A participant's rows come in a run, of which one needs looking up.
            starts = np.flatnonzero(np.diff(hashes[new], prepend=~hashes[new[:1]]))
            firsts = new[starts]
            codes = self._codes[slots[firsts]] = self._look_up(cells[firsts])
            self._hashes[slots[firsts]] = hashes[firsts]
            out[new] = np.repeat(codes, np.diff(starts, append=len(new)))
            if self._n_bits < _MOST_SLOT_BITS and codes.max() > len(self._codes) // 8:
                self._new_cache(self._n_bits + 2)

    def _look_up(self, cells: pl.Series) -> Codes:
        codes = spelled(cells).cast(self._coded.dtype).to_physical().cast(pl.Int32)
        return (codes.fill_null(-1) if codes.has_nulls() else codes).to_numpy()

    def cells(self) -> list[str]:
        """The distinct cells, in the order of their codes."""
        return self._categories.to_series().to_list()

    def rows(self, meanings: Sequence[int] | Codes) -> Codes:
        """A column for each of ours, with each code replaced by its meaning. -1 stays.

        It uses the batches up, so that they and the rows are not both in memory.
        """
        meaning = np.append(np.asarray(meanings, np.int32), np.int32(-1))
        ends = list(accumulate(batch.shape[1] for batch in self._batches))
        rows = np.empty((ends[-1] if ends else 0, len(self.columns)), np.int32)

        batches, self._batches = dict(zip(ends, self._batches, strict=True)), []

        def fill(end: int) -> None:
            batch = batches.pop(end)
            for column, codes in enumerate(batch):
                rows[end - len(codes) : end, column] = meaning.take(codes)

        if len(ends) == 1:
            fill(ends[0])
        else:
            with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
                list(pool.map(fill, ends))
        return rows


def spelled(cells: pl.Series) -> pl.Series:
    """Return cells as text.

    A whole number is the same id in a column of floats as among integers.
    """
    if cells.dtype.is_float():
        numbers = cells.fill_nan(None)
        whole = numbers.cast(pl.Int64, strict=False)
        is_whole = (whole == numbers).fill_null(False)
        return whole.cast(pl.String).zip_with(is_whole, numbers.cast(pl.String))
    if cells.dtype.is_decimal():
        return cells.cast(pl.String).str.replace(r"\.0+$|(\.[0-9]*[1-9])0+$", "${1}")
    if cells.dtype == pl.Duration:
        return spelled(cells.dt.total_microseconds() / 1e6)
    if cells.dtype == pl.Binary:
        texts = [cell and cell.decode(errors="backslashreplace") for cell in cells]
        return pl.Series([text or None for text in texts], dtype=pl.String)
    if cells.dtype.is_nested():
        lists = [
            None if cell is None else json.dumps(cell, default=str) for cell in cells.to_list()
        ]
        return pl.Series(lists, dtype=pl.String)
    return cells.cast(pl.String)
