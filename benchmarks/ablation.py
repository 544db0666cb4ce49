"""What each part and constant of the default method is worth. Prints Markdown tables.

python benchmarks/ablation.py [parts] [sparse] [constants] [designs] [--splits N]
"""

import argparse
import warnings
from contextlib import ExitStack
from functools import cache
from itertools import product
from unittest.mock import patch

import numpy as np
from against_cblearn import table_head, table_row
from default_on_real import default_fit, log_loss
from designs import outcome
from every_design import run
from studies import REAL_SETS, accuracy_of, split

from nearer.methods.bayesian.model import OBSERVER_PRIOR, POINTS_PRIOR
from nearer.model.priors import NormalPrior

STUDIES = [*REAL_SETS, "cars60", "speakers160"]
BUDGETS = (2, 5, 10, 20, 40, 80)
DEFAULT = "nearer.methods.bayesian."


def observer_prior(at, mean):
    means = OBSERVER_PRIOR.means.copy()
    means[at] = mean
    prior = NormalPrior(means, OBSERVER_PRIOR.variances**0.5)
    return {"model.OBSERVER_PRIOR": prior, "mode.OBSERVER_PRIOR": prior}


def uncalibrated(points, engine, observers, least):
    return points, np.mean(observers, axis=0), ()


# Each setting names what to put in place of what.
WITHOUT = {
    "The share of the likeliest map": {"averaging.SHARE_OF_THE_MODE": 0},
    "Spare axes in the sampler": {"settling._SPARE_AXES": 0, "settling._SPARSE_WIDTH": 0},
    "Weights of participants and repeats": {"settling.reweigh": lambda *given: given[3]},
    "The prior of a design": {"design_search.with_design_prior": lambda engine, *_: engine},
    "Calibration": {"averaging.calibrate": uncalibrated},
}
CONSTANTS = {
    "Share of the likeliest map": {
        own: {"averaging.SHARE_OF_THE_MODE": own} for own in (0.15, 0, 0.3, 0.6)
    },
    "Concentration of the axes": {
        own: {"model.POINTS_PRIOR": POINTS_PRIOR._replace(concentration=own)}
        for own in (0.1, 0.03, 0.3, 1)
    },
    "Prior mean of log h'(1)": {own: observer_prior(0, own) for own in (1, 0.5, 1.5)},
    "Prior mean of p": {own: observer_prior(1, own) for own in (0.3, 0, 0.6)},
    "Width of the chain if sparse": {own: {"settling._SPARSE_WIDTH": own} for own in (16, 8, 24)},
}
WITHOUT_IN_DESIGN = {
    ("neighbours", "The prior of the design"): {
        "design_search.with_design_prior": lambda engine, *_: engine,
        "draws.with_design_prior": lambda engine, *_: engine,
    },
    ("distant clusters", "Other layouts among the draws"): {"draws.other_layouts": lambda *_: None},
    ("distant clusters", "Aligning the parts"): {"design_search.align_parts": lambda *_: None},
    ("distant clusters", "Moving the parts apart"): {
        "averaging.spread_parts": lambda mode, *_: mode.points
    },
    ("blocks", "Other layouts among the draws"): {"draws.other_layouts": lambda *_: None},
    ("blocks", "Aligning the parts"): {"design_search.align_parts": lambda *_: None},
}
SETTINGS = {
    None: {},
    **WITHOUT,
    **WITHOUT_IN_DESIGN,
    **{(name, own): each for name, grid in CONSTANTS.items() for own, each in grid.items()},
}


def patched(setting):
    stack = ExitStack()
    stack.enter_context(warnings.catch_warnings(action="ignore"))
    for name, value in SETTINGS[setting].items():
        stack.enter_context(patch(DEFAULT + name, value))
    return stack


def scores(setting, name, seed, budgets):
    """Accuracy and log-loss on one split, averaged over the budgets that the study can fill."""
    pool, test = split(name, seed)
    sizes = [own * len(pool.items) for own in budgets if own * len(pool.items) <= len(pool)]
    with patched(setting):
        maps = [default_fit(pool[:size]) for size in sizes]
    found = [(100 * accuracy_of(own.points, test), log_loss(own.likelihoods(test))) for own in maps]
    return np.mean(found, axis=0)


@cache
def by_study(setting, n_splits, budgets=BUDGETS):
    cases = product([setting], STUDIES, range(100, 100 + n_splits), [budgets])
    return run(scores, list(cases)).reshape(len(STUDIES), n_splits, 2).mean(axis=1)


def parts(options):
    table_head("Without", "Accuracy", "At worst", "Log-loss")
    for name in WITHOUT:
        accuracy, loss = (by_study(name, options.splits) - by_study(None, options.splits)).T
        worst = f"{accuracy.min():+.2f} ({STUDIES[accuracy.argmin()]})"
        table_row(name, f"{accuracy.mean():+.2f}", worst, f"{loss.mean():+.4f}")


def sparse(options):
    """The one part that pays only in very sparse studies."""
    table_head("Answers per item", "Accuracy without the share of the likeliest map")
    for budget in (2, 3):
        lacking, whole = (
            by_study(own, options.splits, (budget,))[:, 0]
            for own in ("The share of the likeliest map", None)
        )
        table_row(str(budget), f"{np.mean(lacking - whole):+.2f}")


def constants(options):
    """Each study is scored with the value that is best on the others."""
    table_head("Constant", "In use", "Also tried", "Chosen without each study", "Its lead")
    for name, grid in CONSTANTS.items():
        used, *others = values = list(grid)
        settings = [None, *((name, own) for own in others)]
        found = np.array([by_study(own, options.splits)[:, 0] for own in settings])
        chosen = (found.sum(axis=1, keepdims=True) - found).argmax(axis=0)
        lead = np.mean(found[chosen, np.arange(len(STUDIES))] - found[0])
        counts = (f"{values[at]} ({np.sum(chosen == at)})" for at in np.unique(chosen))
        table_row(name, str(used), ", ".join(map(str, others)), ", ".join(counts), f"{lead:+.2f}")


def design_scores(setting, *case):
    with patched(setting):
        found = outcome(*case)
    return found.ordered, found.covered


def designs(options):
    """Simulated answers, 40 per item, about 60 and 200 items in a plane."""
    table_head("Design", "Without", "Triplets ordered", "Intervals cover")
    for setting in WITHOUT_IN_DESIGN:
        cases = list(product((60, 200), [2], ("low", "ratio"), [40], range(1000, 1006)))
        whole, lacking = (
            run(design_scores, [(own, setting[0], *case) for case in cases]).mean(axis=0)
            for own in (None, setting)
        )
        cells = (f"{own:.1%} against {full:.1%}" for own, full in zip(lacking, whole, strict=True))
        table_row(*setting, *cells)


def main():
    sections = {each.__name__: each for each in (parts, sparse, constants, designs)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", default=list(sections))
    parser.add_argument("--splits", type=int, default=16)
    options = parser.parse_args()
    for section in options.sections:
        sections[section](options)


if __name__ == "__main__":
    main()
