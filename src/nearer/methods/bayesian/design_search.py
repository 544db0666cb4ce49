"""The search for the likeliest maps, as each design needs it."""

import numpy as np

from nearer.data.answers import Answers
from nearer.data.study_design import StudyDesign
from nearer.engine.protocol import Engine
from nearer.methods.base import Start
from nearer.methods.bayesian.design_prior import with_design_prior
from nearer.methods.bayesian.dimension import Search, search_maps
from nearer.methods.bayesian.layouts import align_parts

_TO_TURN = 10  # nats by which a scale that turns back must beat one that was started rising
_FURTHER_GAIN = 0.2  # over guessing, that a map of several dimensions needs to replace the scale


def search_in_design(
    plain: Engine,
    answers: Answers,
    design: StudyDesign,
    start: Start,
    dimension: int | None,
    random: np.random.Generator,
) -> tuple[StudyDesign, Search]:
    """Return the design as far as the answers confirm it, and the likeliest maps under it."""
    engine = with_design_prior(plain, design, random)
    if not design.is_difference_scale:
        search = search_maps(plain, engine, design, start, dimension, random)
        if design.may_be_open:
            align_parts(search, answers, design, dimension)
        return design, search
    scale, other = Search(engine, design, random), design._replace(is_difference_scale=False)
    rising = scale.attempt(np.linspace(-1, 1, plain.n_items)[:, None])
    free = search_maps(plain, plain, other, start, dimension, random)
    turning = Search(engine, design, random).attempt(free.best.points[:, :1], free.best.observer)
    if turning.loss < rising.loss - _TO_TURN:
        scale.modes[1] = turning
    # A list of all combinations has this form too, but then the labels are no levels.
    lead, gain = scale.best.loss - free.cost(free.best), plain.totals.log_outcomes - rising.loss
    is_better = free.best.width > 1 and lead > max(_FURTHER_GAIN * gain, plain.n_items)
    return (other, free) if is_better else (design, scale)
