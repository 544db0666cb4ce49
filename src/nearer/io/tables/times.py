"""The unit of response times, where a table does not state it."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import polars as pl

from nearer.io.tables.cells import Cells

# Nobody takes this many seconds over a typical answer, or is honest in this few milliseconds.
_LEAST_MILLISECONDS = 100


def put_times_in_seconds(tables: Sequence[Cells]) -> None:
    """Divide milliseconds by 1,000. One tool calls them seconds, so that name does not decide.

    A table of small whole numbers follows the others with the same columns: it is a hasty person's.
    """
    alike = defaultdict(list)
    for cells in tables:
        if (times := cells.details.get("response_time")) is not None:
            times = cells.details["response_time"] = np.where(times >= 0, times, np.nan)  # Salmon
            column = str(cells.layout.details["response_time"])
            if cells.table.head(0).schema[column] != pl.Duration:
                sample = times[:: len(times) // 10_000 + 1]
                alike[tuple(cells.table.names)].append((cells, sample[~np.isnan(sample)]))
    for group in alike.values():
        are_long = [2 * (own >= _LEAST_MILLISECONDS).sum() > len(own) for _, own in group]
        for (cells, sample), is_long in zip(group, are_long, strict=True):
            follows = np.mean(are_long) >= 0.5 and (
                sample.max(initial=0) >= 20 or not any(sample % 1)
            )
            if cells.layout.is_timed_in_ms or is_long or follows:
                cells.details["response_time"] /= 1000
