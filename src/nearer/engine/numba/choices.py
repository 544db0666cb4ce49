"""The loss of a run of answers, and its derivative in the value h(D) of each pair.

`slots` has a row for each candidate pair, those picked first. The pair with the lowest value is
the likeliest pick.
"""

import numpy as np
from numpy.typing import NDArray

from nearer.engine.numba.panels import Panels
from nearer.model import formulas
from nearer.model.elementary import at_least
from nearer.runtime.jit import Floats, allocating_stage, stage

Settings = tuple[int, np.float32, np.float32]  # which formula, and its two constants
Sums = tuple[float, float]  # of the loss, and of the chances that answers are guesses


@stage
def choose_between(
    panels: Panels,
    begin: int,
    end: int,
    loss: Settings,
    cubics: Floats,
    guessing: np.float32,
    per_answer: Floats,
    values: Floats,
    scratch: Floats,
    derivatives: Floats,
) -> Sums:
    """Add to `derivatives` for answers that pick one of two pairs, under any loss.

    Return their sums.
    """
    picked, passed = panels.slots[0, begin:end], panels.slots[1, begin:end]
    counts, extras = panels.counts[begin:end], per_answer[begin:end]
    margins, losses = scratch[0, : end - begin], scratch[1, : end - begin]
    for answer in range(len(margins)):
        margins[answer] = values[passed[answer]] - values[picked[answer]]
    for answer in range(len(extras)):
        margins[answer] += extras[answer, 0]
    _apply_loss(loss, cubics, margins, losses)
    for answer in range(len(extras)):
        extras[answer, 1] = margins[answer]
    sums = _weigh(counts, guessing, losses)
    for answer in range(len(margins)):
        slope, lower, higher = margins[answer] * losses[answer], picked[answer], passed[answer]
        derivatives[higher] += slope
        derivatives[lower] -= slope
    return sums


@stage
def _weigh(counts: Floats, guessing: np.float32, losses: Floats) -> Sums:
    """Sum the losses, and replace each by the weight of its derivative.

    `guessing` is the log odds of a guess, plus the log of the chance that a guess gives this
    answer; or NaN where nobody guesses.
    """
    summed, discounts, guesses = 0.0, np.float32(0), np.float32(0)
    if not np.isnan(guessing):  # past this it is surely a guess, and the digits would cancel
        for answer in range(len(losses)):
            losses[answer] = -at_least(-losses[answer], np.float32(-60))
    for answer in range(len(losses)):  # a loop of its own: float64 halves the vector width
        summed += counts[answer] * losses[answer]
    if np.isnan(guessing):
        for answer in range(len(losses)):
            losses[answer] = counts[answer]
    else:
        for answer in range(len(losses)):
            discount, slope = formulas.logistic(-guessing - losses[answer])
            discounts, guesses = (
                discounts + counts[answer] * discount,
                guesses - counts[answer] * slope,
            )
            losses[answer] = counts[answer] * (np.float32(1) + slope)
    return summed - np.float64(discounts), np.float64(guesses)


@stage
def _apply_loss(loss: Settings, cubics: Floats, margins: Floats, losses: Floats) -> None:
    """Replace each margin by the slope of its loss. A loop per formula, so that each vectorises."""
    kind, unit, width = loss
    if kind == formulas.LOGISTIC:
        for at in range(len(margins)):
            losses[at], margins[at] = formulas.logistic(margins[at])
    elif kind == formulas.HINGE:
        for at in range(len(margins)):
            losses[at], margins[at] = formulas.hinge(margins[at], unit, width)
    elif kind == formulas.SQUARED_HINGE:
        for at in range(len(margins)):
            losses[at], margins[at] = formulas.squared_hinge(margins[at], unit)
    else:
        for at in range(len(margins)):
            losses[at], margins[at] = formulas.tabulated(margins[at], unit, width, cubics)


@stage
def choose_in_turn(
    panels: Panels,
    begin: int,
    end: int,
    n_picks: int,
    guessing: np.float32,
    values: Floats,
    scratch: Floats,
    derivatives: Floats,
) -> Sums:
    """Several pairs, each by a softmax over those that are left (Plackett and Luce).

    A softmax is a logistic choice between one pair and the soft minimum of the pairs after it,
    and the loss of that choice gives the next soft minimum. So one pass from the last pair to the
    first serves every pick, at one logistic function a pair.
    """
    last, size, counts = len(panels.slots) - 1, end - begin, panels.counts[begin:end]
    running, losses, own = scratch[0, :size], scratch[1, :size], scratch[2, :size]
    _gather(values, panels.slots[last, begin:end], running)
    for pair in range(last - 1, -1, -1):
        slopes, is_picked = scratch[3 + pair, :size], np.float32(pair < n_picks)
        _gather(values, panels.slots[pair, begin:end], own)
        for answer in range(size):
            loss, slopes[answer] = formulas.logistic(running[answer] - own[answer])
            running[answer] = own[answer] - loss
            losses[answer] = is_picked * loss + (
                losses[answer] if pair < last - 1 else np.float32(0)
            )
    sums = _weigh(counts, guessing, losses)
    for answer in range(size):
        running[answer] = 0  # from here on, the derivative in the soft minimum
    for pair in range(last):
        slopes, is_picked = scratch[3 + pair, :size], np.float32(pair < n_picks)
        for answer in range(size):
            onward = (is_picked * losses[answer] - running[answer]) * slopes[answer]
            own[answer], running[answer] = running[answer] - onward, onward
        _scatter(own, panels.slots[pair, begin:end], derivatives)
    _scatter(running, panels.slots[last, begin:end], derivatives)
    return sums


@stage
def _gather(values: Floats, slots: NDArray[np.uint32], out: Floats) -> None:
    for answer in range(len(slots)):
        out[answer] = values[slots[answer]]


@stage
def _scatter(terms: Floats, slots: NDArray[np.uint32], out: Floats) -> None:
    for answer in range(len(slots)):
        out[slots[answer]] += terms[answer]


@allocating_stage
def choose_in_any_order(
    panels: Panels,
    begin: int,
    end: int,
    n_picks: int,
    guessing: np.float32,
    values: Floats,
    derivatives: Floats,
) -> Sums:
    """Do as `choose_in_turn` for picks in no order, by summing over the subsets of the picks."""
    slots, full = panels.slots, (1 << n_picks) - 1
    odds, pulls = np.empty(len(slots)), np.empty(n_picks)
    # Per subset: the odds left once it is picked, the chance to get there, and to finish from it.
    left, reach, finish = np.empty(full + 1), np.empty(full + 1), np.ones(full + 1)
    summed, guesses, weight = 0.0, 0.0, np.empty(1, np.float32)
    for answer in range(begin, end):
        least, left[full] = values[slots[0, answer]], 0.0
        for pair in range(len(slots)):
            least = min(least, values[slots[pair, answer]])
        for pair in range(len(slots)):
            # The cap keeps a product of ten odds above zero.
            odds[pair] = np.exp(-min(np.float64(values[slots[pair, answer]] - least), 60.0))
            left[full] += odds[pair] * (pair >= n_picks)
        for subset in range(full - 1, -1, -1):
            left[subset], reach[subset + 1], onward = left[full], 0.0, 0.0
            for pick in range(n_picks):
                if not subset >> pick & 1:
                    left[subset] += odds[pick]
                    onward += odds[pick] * finish[subset | 1 << pick]
            finish[subset] = onward / left[subset]
        reach[0], pull_on_all, pulls[:] = 1.0, 0.0, 0.0
        for subset in range(full):
            pull = reach[subset] * finish[subset] / (finish[0] * left[subset])
            pull_on_all += pull
            for pick in range(n_picks):
                if not subset >> pick & 1:
                    reach[subset | 1 << pick] += reach[subset] * odds[pick] / left[subset]
                    pulls[pick] += pull
        weight[0] = -np.log(finish[0])
        loss, guess = _weigh(panels.counts[answer : answer + 1], guessing, weight)
        summed, guesses = summed + loss, guesses + guess
        for pair in range(len(slots)):
            slope = 1 - odds[pair] * pulls[pair] if pair < n_picks else -odds[pair] * pull_on_all
            derivatives[slots[pair, answer]] += weight[0] * slope
    return summed, guesses
