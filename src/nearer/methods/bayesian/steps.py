"""What a fit of the default method did, in sentences for a paper."""

from nearer.data.study_design import StudyDesign
from nearer.methods.bayesian.averaging import SHARE_OF_THE_MODE
from nearer.methods.bayesian.weights import Weights
from nearer.model.choice_model import Map


def describe_steps(
    fitted: Map,
    design: StudyDesign,
    weights: Weights,
    dimension: int,
    share_of_votes: float,
    *,
    is_given: bool,
    share_shown: float | None,
) -> tuple[str, ...]:
    """Return a sentence for each step that was taken.

    `share_of_votes` is what remained of them once no question had too many. With features,
    `share_shown` is what the dimension had to keep of the gain over guessing.
    """
    steps = [
        "We fitted a Bayesian ordinal embedding, a spatial model of the kind analysed by Jain et "
        "al. (2016). The probability of choosing a pair of items followed a softmax choice rule "
        "(Luce, 1959) on a Box-Cox transform of their squared Euclidean distance, with an "
        f"estimated exponent ({fitted.transform.power:.2f}) and lapse rate "
        f"({fitted.link.lapse:.1%}). "
        "A hierarchical prior shrank unneeded dimensions. The map is the posterior mean, from "
        "Langevin Monte Carlo (Leimkuhler and Matthews, 2013)."
    ]
    if design.is_among_neighbours:
        steps.append(
            "As options had been drawn from each anchor's neighbours, the prior also held chosen "
            "options nearer to the anchor than items that were never offered with it."
        )
    if design.may_be_open:
        steps.append(
            "As few questions link some parts of the map, it was also fitted from scattered starts."
        )
    if share_of_votes < 1:
        steps.append(
            "No question counted for more than ten times the median number of votes, which left "
            f"{share_of_votes:.0%} of their weight."
        )
    if weights.participants is not None and weights.participants.min() < 0.95:
        steps.append(
            "Participants were weighted by the posterior probability that they were not guessing."
        )
    if weights.overall < 0.95:
        steps.append(
            "As responses to the same question were correlated, each was given a weight of "
            f"{weights.overall:.2f}, the inverse of the design effect."
        )
    if design.is_difference_scale:
        steps.append(
            "As the design is that of difference scaling, the map has one dimension, under a prior "
            "that favours rising with the level and allows dips."
        )
    elif is_given:
        steps.append(f"The map's dimension was set to {dimension}.")
    elif share_shown:
        steps.append(
            f"The map's dimension, {dimension}, is the least that penalised likelihood allowed "
            f"and that kept {share_shown:.0%} of the map's gain in log-likelihood over guessing."
        )
    else:
        steps.append(
            f"The map's dimension, {dimension}, was chosen by penalised likelihood, and the "
            "maximum a posteriori map of that dimension was averaged in, with "
            f"{SHARE_OF_THE_MODE:.0%} of "
            "the weight of the posterior mean."
        )
    return tuple(steps)
