"""What to tell the user about a result."""

from nearer.labels import Labels, name_some
from nearer.solvers.descent import Ending, Solution


def notes_on(solution: Solution, never_near: Labels, max_iterations: int) -> tuple[str, ...]:
    """`never_near` are the items that no answer pulls towards another."""
    gap = f"The loss is within {solution.duality_gap or 0:.1e} of the optimum."
    match solution.ending:
        case Ending.CONVERGED:
            return ()
        case Ending.NO_MINIMUM:
            cause = "The answers are too few or too consistent to pin it down"
            if len(never_near):
                cause = f"No answer has these items as anchor or near: {name_some(never_near)}"
            note = (
                f"The likelihood has no minimum: it keeps improving as the map stretches. {cause}. "
                "The fit stopped at finite coordinates, whose distances and probabilities are "
                "exaggerated. The default method, which has a penalty, does not have this problem."
            )
        case Ending.SCALE_UNBOUNDED:
            note = (
                "The likelihood has no minimum in the map's size: it keeps improving slightly as "
                "the map grows. The shape has converged, and the size is arbitrary."
            )
        case Ending.OUT_OF_ITERATIONS:
            note = f"The fit did not converge in max_iter={max_iterations} iterations."
            note += "" if solution.duality_gap is None else f" {gap}"
        case Ending.GAP_OPEN:
            note = f"The duality gap stopped shrinking before it reached the tolerance. {gap}"
    return (note,)


def note_on_unknown(items: Labels) -> str:
    return f"Questions about items that are not in the map count as chance: {name_some(items)}."
