"""The paper's convex problem: minimise the loss over centred PSD G with tr G <= radius.

Each round takes one projected gradient step on G, which sets the rank: directions in which the
gradient promises a gain come in, and spent ones drop out. L-BFGS on the factor of G then does
the work of many further steps at that rank.

Convexity gives a certificate. For any G with gradient g, and any multipliers v >= 0,

    optimum >= loss(G) - <g, G> - max_diagonal * sum(v) + radius * min(0, lowest(g + diag(v))),

where lowest() is the smallest eigenvalue on centred vectors. The solver stops when its best
feasible loss is within the tolerance of that bound.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nearer.engine.objective import Objective, Operator
from nearer.model.geometry import centred, principal_axes
from nearer.runtime.jit import Floats
from nearer.solvers.descent import ROUNDING_NOISE, Descent, Ending, Solution
from nearer.solvers.subspace import Matrix, Subspace, extend, fixed_probes, orthonormal
from nearer.solvers.trace_ball import TraceBall

_KRYLOV_DEPTH = 6
_LEAST_STEPS_PER_ROUND, _USUAL_STEPS_OF_MANY_ITEMS, _MOST_STEPS_PER_ROUND = 12, 18, 60
_MOST_IDLE_ROUNDS = 25
_HINGE_ROUNDING = 0.3


class _Survey(NamedTuple):
    """The gradient in G, seen in a subspace that holds G and the most promising directions."""

    basis: Matrix
    slope: Matrix
    lowest: float
    frontier: Matrix  # those directions, where the next search starts


def default_tolerance(n_items: int) -> float:
    """Return the least duality gap that float32 reaches promptly with this many items."""
    return 5e-6 * max(n_items / 2000, 1)


def solve_nuclear(
    objective: Objective,
    start: Matrix,
    radius: float,
    max_diagonal: float | None,
    tolerance: float,
    max_iterations: int,
) -> Solution:
    """Minimise within the bounds on the trace and the diagonal, until the gap is below
    `tolerance`.
    """
    n_items = objective.engine.n_items
    ball = TraceBall(_rounded(objective), radius, max_diagonal or np.inf, np.zeros(n_items))
    best = points = ball.shrunk_to_fit(principal_axes(start))
    # Each round can raise the rank by this many, and more items need a higher one.
    frontier = fixed_probes(n_items, 16 if n_items < 500 else 32 if n_items < 4000 else 64)
    upper, least_gap, step, care = np.inf, np.inf, n_items**2 / 32, 1e-3
    spent = idle = 0
    while True:
        pulls = ball.penalty(points)[1]
        found, laplacian = ball.objective.linearize(points)
        value, gradient, in_margins = found.loss, found.gradient, found.margin_gradient
        along = float(np.vdot(gradient, points)) / 2  # <g, G>

        feasible, exact = ball.shrunk_to_fit(points), value
        if max_diagonal or objective.loss.has_corner:
            exact = objective(feasible)[0]
        idle = 0 if exact < upper - tolerance / 100 else idle + 1
        if exact < upper * (1 + ROUNDING_NOISE):
            best, upper = feasible, exact

        intercept, following = value - along, objective
        if in_margins is not None:
            # A hinge lies above pull * (1 - margin) for any pull from 0 to 1.
            hinge_pulls = -in_margins
            intercept = np.average(
                hinge_pulls.astype(float), weights=objective.engine.distinct_counts()
            )
            following = _rounded(objective, hinge_pulls)
        intercept -= (max_diagonal or 0) * pulls.sum()
        # The lowest eigenvalue is approached from above, so a closed gap must survive searches
        # that carry on from the last one.
        for _ in range(3):
            survey = _survey(laplacian, pulls, points, frontier)
            frontier = survey.frontier
            lower = intercept + radius * min(survey.lowest, 0)
            gap = max(upper - max(lower, 0), 0.0)
            if gap > tolerance:
                break
        else:
            return Solution(best, upper, spent, Ending.CONVERGED, gap)
        if gap < 0.9 * least_gap:
            least_gap, idle = gap, 0
        if idle > _MOST_IDLE_ROUNDS:
            # Radius that the solution has no use for only magnifies the gradient's rounding.
            is_closed = gap * float(np.vdot(best, best)) <= tolerance * radius
            return Solution(
                best, upper, spent, Ending.CONVERGED if is_closed else Ending.GAP_OPEN, gap
            )
        if spent >= max_iterations:
            return Solution(best, upper, spent, Ending.OUT_OF_ITERATIONS, gap)

        price = max(-along, 0) / (float(np.vdot(points, points)) or 1)
        points, step = ball.projected_step(points, value, survey.basis, survey.slope, 2 * step)
        ball = replace(ball, objective=following, multipliers=pulls)
        # The gap is of first order in the distance from the optimum, and the loss of second.
        care = min(care / 2, 0.003 * gap**2)
        # Projected steps settle the weakest axes best, so rounds stay short while they pay.
        # More items are worse conditioned, and L-BFGS needs longer to learn their curvature.
        usual = min(n_items // 150, _USUAL_STEPS_OF_MANY_ITEMS)
        steps = min(max(_LEAST_STEPS_PER_ROUND * (1 + idle), usual), _MOST_STEPS_PER_ROUND)
        descent = Descent(care, min(steps, max_iterations - spent - 1))
        points = ball.refine_factor(points, price, descent)
        spent += 1 + descent.n_iterations


def _rounded(objective: Objective, pulls: Floats | None = None) -> Objective:
    """A hinge, rounded off so that an answer right at the corner pulls as hard as it did before.

    This is the method of multipliers again. It reaches the sharp hinge's optimum at a fixed
    rounding, where shrinking the rounding to nothing would be beyond float32.
    """
    if not objective.loss.has_corner:
        return objective
    loss = objective.loss.rounded(_HINGE_ROUNDING)
    if pulls is None:
        return replace(objective, loss=loss, shifts=0 * objective.engine.distinct_counts())
    return replace(objective, loss=loss, shifts=loss.width * (0.5 - pulls))


def _survey(
    laplacian: Operator, pulls: NDArray[np.float64], points: Matrix, frontier: Matrix
) -> _Survey:
    def gradient_times(vectors: Matrix) -> Matrix:
        return centred(laplacian(vectors) + pulls[:, None] * centred(vectors))

    basis = orthonormal(points)
    rank, width = basis.shape[1], frontier.shape[1]
    subspace = Subspace(basis, gradient_times(basis))
    subspace = extend(subspace, gradient_times, centred(frontier), _KRYLOV_DEPTH)
    slope = subspace.compressed()
    outside = np.linalg.eigh(slope[rank:, rank:])[1][:, :width]
    frontier = np.hstack([subspace.basis[:, rank:] @ outside, frontier[:, outside.shape[1] :]])
    return _Survey(subspace.basis, slope, float(np.linalg.eigvalsh(slope)[0]), frontier)
