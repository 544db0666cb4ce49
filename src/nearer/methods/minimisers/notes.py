"""What to tell the user about a result."""

import numpy as np

from nearer.data.labels import Labels, name_some
from nearer.solvers.descent import Ending, Solution
from nearer.theory.map_errors import procrustes_error

COLLAPSED = "The penalty outweighs the answers, and has shrunk the map to almost a point."
NOT_CONVEX = (
    "This link is not log-concave, so the problem is not convex: the fit is a local optimum, and "
    "no duality gap bounds it."
)
SURE_OF_EVERY_ANSWER = (
    "The map agrees with every answer, so the likelihood that sets its probabilities has no "
    "minimum. They are finite, but exaggerated."
)

_RIVAL_LOSS = 1.03  # times the best
_RIVAL_DIFFERENCE = 0.5  # relative Procrustes error


def on_ending(solution: Solution, max_iterations: int, unheld: Labels | None = None) -> list[str]:
    """Return a warning unless the solver converged.

    `unheld` are items that no answer holds back.
    """
    gap = solution.duality_gap
    within = "" if gap is None else f" The loss is within {gap:.1e} of the optimum."
    match solution.ending:
        case Ending.CONVERGED:
            return []
        case Ending.NO_MINIMUM:
            cause = "The answers are too few or too consistent to pin it down"
            if unheld is not None and len(unheld):
                cause = f"No answer has these items as near: {name_some(unheld)}"
            return [
                f"The likelihood has no minimum: it keeps improving as the map stretches. {cause}. "
                "The fit stopped at finite coordinates, whose distances and probabilities are "
                "exaggerated. The default method, which has a penalty, does not have this problem."
            ]
        case Ending.SCALE_UNBOUNDED:
            return [
                "The likelihood has no minimum in the map's size: it keeps improving slightly as "
                "the map grows. The shape has converged, and the size is arbitrary."
            ]
        case Ending.OUT_OF_ITERATIONS:
            return [f"The fit did not converge in max_iter={max_iterations} iterations.{within}"]
        case Ending.GAP_OPEN:
            return [f"The duality gap stopped shrinking before it reached the tolerance.{within}"]


def on_rivals(best: Solution, runner_up: Solution | None = None) -> list[str]:
    """Return a warning if another start fitted almost as well with a clearly different map."""
    if (
        runner_up is None
        or runner_up.value > _RIVAL_LOSS * best.value
        or not np.ptp(best.points, axis=0).any()
    ):
        return []
    if procrustes_error(runner_up.points, best.points, rescale=True) < _RIVAL_DIFFERENCE:
        return []
    return [
        "Another start fitted the answers almost as well with a clearly different map, so they do "
        "not settle the layout. More answers or more dimensions may."
    ]
