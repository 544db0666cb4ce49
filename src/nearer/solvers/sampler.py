"""A Markov chain over named blocks of parameters, for any likelihood and priors."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nearer.engine.protocol import Engine
from nearer.model.priors import Prior, Pull
from nearer.runtime import progress
from nearer.solvers.langevin import advance_points, advance_scalars
from nearer.solvers.parameters import Parameters

# The mean loss of an engine's answers under some parameters, and its gradient in each block.
Likelihood = Callable[[Engine, Parameters], tuple[float, Parameters]]

_WALL = 8.0  # nats in one step, beyond the half per coordinate that leaving a minimum costs


class Block:
    """Parameters with their prior: a matrix with a row for each item, or a vector.

    `stiffness` is a first guess at the curvature of the summed loss in each row or entry.
    """

    def __init__(self, start: NDArray[Any], prior: Prior, stiffness: NDArray[Any]) -> None:
        are_points = start.ndim == 2
        self.prior, self.advance = prior, advance_points if are_points else advance_scalars
        self.state = np.zeros((5, *start.shape), np.float32 if are_points else np.float64)
        self.values, self.momenta, self.sums = self.state[:3]
        self.values[:], self.stiffness = start, stiffness.astype(self.state.dtype)
        self.pull = Pull(0 * self.values, *np.zeros((2, start.shape[-1]), self.state.dtype))


class Chain:
    """Langevin dynamics on the posterior, whose noise comes from `random`."""

    def __init__(
        self,
        engine: Engine,
        likelihood: Likelihood,
        blocks: Mapping[str, Block],
        random: np.random.Generator,
    ) -> None:
        self.engine, self.losses = engine, list[float]()  # the mean loss at each step so far
        self.parameters = {name: block.values for name, block in blocks.items()}
        self._likelihood, self._blocks, self._limit = likelihood, blocks, math.inf
        self._counter = int(random.integers(2**32))
        for block in blocks.values():
            if block.values.ndim == 2:  # at a minimum all the energy is still to come
                block.momenta[:] = math.sqrt(2) * random.standard_normal(block.values.shape)
            block.state[3:] = block.state[:2]

    def switch_to(self, engine: Engine) -> None:
        """Go on with other answers, or other weights, for the same items."""
        self.engine, self._limit = engine, math.inf

    def extended(
        self,
        engine: Engine,
        likelihood: Likelihood,
        blocks: Mapping[str, Block],
        random: np.random.Generator,
    ) -> Chain:
        """Return a chain of a larger model, which takes over this one's blocks beside new ones."""
        return Chain(engine, likelihood, {**self._blocks, **blocks}, random)

    def set_prior(self, name: str, prior: Prior) -> None:
        """Go on with another prior for one block."""
        self._blocks[name].prior, self._limit = prior, math.inf

    def run(self, n_steps: int) -> Parameters:
        """Take some steps, and return the mean of each block along them."""
        engine, blocks, n_answers = self.engine, self._blocks, self.engine.n_answers
        size = sum(block.values.size for block in blocks.values())
        for block in blocks.values():
            block.sums[:] = 0
        for _ in range(n_steps):
            loss, gradients = self._likelihood(engine, self.parameters)
            if not loss <= self._limit:
                # Answers without noise are walls. A step through one bounces back, and the
                # next are shorter.
                for block in blocks.values():
                    block.values[:], block.momenta[:] = block.state[3], -block.state[4]
                    block.stiffness *= 2
                loss, gradients = self._likelihood(engine, self.parameters)
            self._limit, counter = loss + (_WALL + size / 2) / n_answers, self._counter
            for name, block in blocks.items():
                block.prior.pull(block.values, pull := block.pull)
                block.advance(
                    block.state, block.stiffness, gradients[name], n_answers, *pull, counter
                )
                counter += block.values.size
            self._counter = counter
            self.losses.append(loss)
            progress.report(loss)
        return {name: block.sums / max(n_steps, 1) for name, block in blocks.items()}
