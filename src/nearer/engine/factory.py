"""The one place that chooses an engine."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from nearer.data.answers import Answers
from nearer.engine.dask.answers import ClusterAnswers
from nearer.engine.dask.engine import DaskEngine
from nearer.engine.numba.blocks import bytes_of_engine
from nearer.engine.numba.engine import NumbaEngine
from nearer.engine.protocol import Engine


def engine_for(
    answers: Answers,
    n_threads: int = 1,
    weights: NDArray[Any] | None = None,
    *,
    may_reweigh: bool = False,
    owners: NDArray[np.int32] | None = None,
) -> Engine:
    """Arrange the answers for many passes, where their rows are.

    `weights` multiply each row's `counts`, and may be a mask. `may_reweigh` spends four more bytes
    on each row, so that `Engine.reweighted` can be called. `owners` number the people who gave
    the rows, from 0, so that each can have a view of the map.
    """
    backend = DaskEngine if isinstance(answers, ClusterAnswers) else NumbaEngine
    return backend(answers, n_threads, weights, may_reweigh, owners)


def bytes_needed(answers: Answers) -> int:
    """Return about how much of this process's memory their engine would take."""
    return 0 if isinstance(answers, ClusterAnswers) else bytes_of_engine(answers)
