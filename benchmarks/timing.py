"""Timing, the same for nearer and for its peer. It imports neither."""

import statistics
import time
from collections.abc import Callable


def timed[Result](work: Callable[[], Result], patience: float = 1.0) -> tuple[float, Result]:
    """The median time of up to 25 runs, repeated until `patience` seconds are spent."""
    times = []
    while not times or (sum(times) < patience and len(times) < 25):
        began = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - began)
    return statistics.median(times), result
