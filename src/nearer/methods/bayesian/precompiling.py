"""A second process that fills the kernels' cache during a first run.

Numba compiles one kernel at a time. While a fit compiles its pass over the answers, this module,
run as a program, compiles what the fit needs next.
"""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from types import SimpleNamespace
from typing import Any, cast

import numpy as np

from nearer.data.answers import Answers
from nearer.engine.factory import engine_for
from nearer.engine.protocol import Engine
from nearer.methods.bayesian.model import (
    FIRST_OBSERVER,
    OBSERVER_PRIOR,
    POINTS_PRIOR,
    observer_model,
)
from nearer.runtime.jit import at_first_compilation
from nearer.runtime.threads import thread_count
from nearer.solvers.descent import Descent
from nearer.solvers.lbfgs import minimize_blocks
from nearer.solvers.parameters import Parameters
from nearer.solvers.sampler import Block, Chain


@contextmanager
def compiling_on_a_spare_core() -> Iterator[None]:
    """Start that process if a kernel is not in the cache. It ends with the block at the latest."""
    with ExitStack() as stack:

        def start() -> None:
            quiet: Any = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.DEVNULL)
            with suppress(OSError):  # the fit then compiles everything itself
                process = subprocess.Popen([sys.executable, "-P", "-m", __name__], **quiet)
                stack.callback(stack.enter_context(process).kill)

        if thread_count(None) > 1:
            stack.enter_context(at_first_compilation(start))
        yield


def compile_later_kernels() -> None:
    """Run the optimiser, the sampler and a pass with individual weights, each on a toy."""

    def bowl(parameters: Parameters) -> tuple[float, Parameters]:
        return sum(float(np.vdot(own, own)) for own in parameters.values()) / 2, parameters

    points = np.eye(3, dtype=np.float32)
    minimize_blocks(bowl, {"points": points}, {"points": points + 1}, 0 * points, Descent(0, 1))
    blocks = {
        "points": Block(points, POINTS_PRIOR, np.ones(3)),
        "observer": Block(FIRST_OBSERVER, OBSERVER_PRIOR, np.ones(4)),
    }
    engine = cast(Engine, SimpleNamespace(n_answers=1.0))
    Chain(engine, lambda _, values: bowl(values), blocks, np.random.default_rng(0)).run(1)
    answers = Answers(np.arange(3), np.array([[0, 1, 2]], np.int32))
    engine_for(answers, owners=np.zeros(1, np.int32)).evaluate(
        points, *observer_model(FIRST_OBSERVER), np.ones((1, 4), np.float32)
    )


if __name__ == "__main__":
    compile_later_kernels()
