"""Whether a block of features has anything to do with the answers.

It is the score test for the block's weight in the prior: do the options that people passed over lie
further away in the features than those that they picked? Shuffling the items gives the null
distribution, whose mean and variance are known in closed form (Kazi-Aoual and others, 1995).
"""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, diags_array

from nearer.data.answers import Answers
from nearer.model.comparisons import comparisons
from nearer.model.geometry import centred
from nearer.runtime.jit import Floats

_AMPLE_ANSWERS, _AMPLE_PER_ITEM = 20_000, 10


def relevance(answers: Answers, basis: Floats, kernels: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return by how many standard errors each kernel fits the answers better than shuffled."""
    if (n := len(basis)) < 4:
        return np.zeros(len(kernels))
    laplacian, basis = _laplacian(answers), centred(basis)
    gram = (basis.T @ basis).astype(np.float64)
    pulls = basis.T @ (laplacian @ basis)

    def moments(diagonal: NDArray[np.floating], squares: float) -> tuple[float, float, float]:
        trace, own = float(diagonal.sum(dtype=float)), float(np.square(diagonal, dtype=float).sum())
        return (
            trace,
            (n - 1) * squares - trace**2,
            n * (n + 1) * own - (n - 1) * (trace**2 + 2 * squares),
        )

    theirs, scores = moments(laplacian.diagonal(), float(np.square(laplacian.data).sum())), []
    for kernel in kernels:
        diagonal, product = np.einsum("ij,ij->i", basis @ kernel.astype("f4"), basis), gram @ kernel
        traces, squares, diagonals = np.multiply(
            theirs, moments(diagonal, np.vdot(product, product.T))
        )
        variance = (2 * squares / (n - 1) + diagonals / n / (n - 3)) / (n * n - 1) / (n - 2)
        scores.append((np.vdot(pulls, kernel) - traces / (n - 1)) / np.sqrt(max(variance, 1e-12)))
    return np.array(scores)


def _laplacian(answers: Answers) -> csr_array:
    """Return the Laplacian of a graph with +1 on each pair passed over and -1 on each picked."""
    step = 1 + len(answers) // max(_AMPLE_ANSWERS, _AMPLE_PER_ITEM * len(answers.items))
    implied = comparisons(answers[np.arange(0, len(answers), step)].in_memory())
    assert implied.counts is not None
    pairs, weights = [], []
    for kind, where, rows in implied.by_kind():
        pairs += [rows[:, list(pair)] for pair in kind.candidates]
        weights += [-implied.counts[where], implied.counts[where]]
    shape = (len(answers.items),) * 2
    graph = csr_array((np.concatenate(weights), tuple(np.vstack(pairs).T)), shape)
    graph = graph + graph.T
    return csr_array(diags_array(graph.sum(axis=1)) - graph)
