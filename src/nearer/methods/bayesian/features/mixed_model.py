"""How much variance each block explains in noisy measurements of a map, as in a mixed model.

A block's *odds* are its variance over that which no block explains.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Doubles = NDArray[np.float64]

USUAL_ODDS = 8.0  # their sum, before any answer
_DOUBT_OF_LOG_ODDS, _MOST_ODDS = 1.5, 50.0
_NEWTON_STEPS, _LONGEST_STEP = 2, 1.5


class Measurements(NamedTuple):
    """What the answers alone say of the strongest axes. Both have a row for each axis."""

    values: Doubles
    variances: Doubles


def likeliest_odds(
    found: Measurements, basis: Doubles, kernels: Doubles, noises: Doubles, log_odds: Doubles
) -> Doubles:
    """Return better log odds, by Newton's method with the average information.

    An axis' measurements have the covariance s (I + sum of odds[b] K[b]) + diag(variances), where
    K[b] = basis kernels[b] basis' + diag(noises[b]), and s is the axis' own scale.
    """
    n_blocks, n_axes = len(kernels), len(found.values)
    # A first guess at each scale, from the variance beyond the noise, but no less than its error.
    precisions = 1 / (found.variances + np.median(found.values**2, axis=1, keepdims=True)) ** 2
    excess = np.average(found.values**2 - found.variances, axis=1, weights=precisions)
    scales = np.maximum(excess, np.sqrt(2 / precisions.sum(axis=1))) / (1 + np.exp(log_odds).sum())
    usual, logs = np.log(USUAL_ODDS / n_blocks), np.concatenate([log_odds, np.log(scales)])
    holds = np.concatenate([np.full(n_blocks, _DOUBT_OF_LOG_ODDS**-2), np.full(n_axes, 0.25)])
    means = np.concatenate([np.full(n_blocks, usual), logs[n_blocks:]])
    for _ in range(_NEWTON_STEPS):
        slope, information = holds * (means - logs), np.diag(holds)
        odds = np.exp(logs[:n_blocks])
        for axis, scale in enumerate(np.exp(logs[n_blocks:])):
            parts, rests = scale * odds[:, None, None] * kernels, scale * odds[:, None] * noises
            parts = np.concatenate([parts, parts.sum(axis=0, keepdims=True)])
            rests = np.vstack([rests, scale + rests.sum(axis=0)])
            own = [*range(n_blocks), n_blocks + axis]
            gradient, curvature = _derivatives(
                found.values[axis], found.variances[axis], basis, parts, rests
            )
            slope[own] += gradient
            information[np.ix_(own, own)] += curvature
        step = np.linalg.solve(information, slope)
        logs += step.clip(-_LONGEST_STEP, _LONGEST_STEP)
    return logs[:n_blocks] - max(np.log(np.exp(logs[:n_blocks]).sum() / _MOST_ODDS), 0)


def _derivatives(
    values: Doubles, variances: Doubles, basis: Doubles, parts: Doubles, rests: Doubles
) -> tuple[Doubles, Doubles]:
    """Return the log-likelihood's gradient and average information in the logs of some factors.

    Factor k multiplies basis parts[k] basis' + diag(rests[k]). The last is the whole prior.
    """
    precisions = 1 / (variances + rests[-1])
    weighted = basis * precisions[:, None]
    gram = basis.T @ weighted
    inner = np.linalg.solve(np.eye(len(gram)) + parts[-1] @ gram, parts[-1])
    reach = weighted @ inner

    def solved(rows: Doubles) -> Doubles:
        return rows * precisions - rows @ reach @ weighted.T

    residuals = solved(values)
    changes = parts @ (residuals @ basis) @ basis.T + rests * residuals
    traces = np.tensordot(parts, gram - gram @ inner @ gram, 2)
    traces += rests @ (precisions - np.einsum("ij,ij->i", reach, weighted))
    return (changes @ residuals - traces) / 2, solved(changes) @ changes.T / 2
