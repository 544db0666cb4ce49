"""The public functions of difference scaling."""

import warnings
from typing import Any

import polars as pl

from nearer.design.scale_design import scale_design
from nearer.errors import FitWarning
from nearer.estimators.arguments import with_column
from nearer.io.arrays import as_answers
from nearer.io.features.attributes import read_scale_items
from nearer.io.write.tidy import questions_table
from nearer.methods.base import Seed
from nearer.methods.scaling.method import MLDS
from nearer.methods.settings import check_settings, generator
from nearer.workflow.scaling import Scaling, run_scaling


def scale(
    answers: Any,
    *,
    y: Any = None,
    levels: Any = None,
    by: str | None = None,
    normalize: bool = False,
) -> Scaling:
    """Find all that `nearer scale` does: difference scales, with intervals, for each observer too.

    Parameters
    ----------
    answers : Answers, data frame or array
        Triads or quadruples, as for `MLDS.fit`.
    y : array of shape (n_answers,), optional
        Which option was nearer, as for `fit`.
    levels : mapping, path or data frame, optional
        The physical level of each item. By default its label, or if those are no numbers, its rank.
    by : str, optional
        A column for each of whose values to fit a scale.
    normalize : bool, default=False
        Make each scale end at 1, rather than give it in units of d′.

    Returns
    -------
    Scaling
        The results, which `save` writes as a folder.

    Examples
    --------
    >>> nearer.scale(nearer.read("examples/greys.csv")).table
    """
    study = as_answers(
        with_column(answers, by) if y is None else answers, y, usual=MLDS.array_kinds
    )
    found = run_scaling(study, levels, by, normalize)
    for note in found.notes:
        warnings.warn(note, FitWarning, stacklevel=2)
    return found


def scale_questions(
    items: Any = None,
    count: int | None = None,
    *,
    levels: Any = None,
    kind: str = "triad",
    random_state: Seed = None,
) -> pl.DataFrame:
    """Write the design of difference scaling, in which the two intervals never overlap.

    Parameters
    ----------
    items : int, labels or path, optional
        The items. By default, those of `levels`.
    count : int, optional
        How many questions. By default, each one of the design once.
    levels : mapping, path or data frame, optional
        The physical level of each item. By default the items are in the order of their labels.
    kind : {"triad", "quadruple"}, default="triad"
        Whether the intervals share their middle level, or have four.
    random_state : int or numpy.random.Generator
        Seeds the order of the questions, and their sides.

    Returns
    -------
    polars.DataFrame
        The columns anchor, left and right; or a, b, c and d for the intervals (a, b) and (c, d).

    Examples
    --------
    >>> nearer.scale_questions([0, 20, 40, 60, 80, 100])
    """
    check_settings(random_state=random_state)
    labels, given = read_scale_items(items, levels)
    return questions_table(scale_design(labels, given, kind, count, generator(random_state)))
