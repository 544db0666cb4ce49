"""The public function that ranks embeddings."""

import warnings
from typing import Any

import polars as pl

from nearer.errors import FitWarning
from nearer.io.arrays import as_answers
from nearer.methods.base import Seed
from nearer.methods.settings import check_settings, generator
from nearer.workflow.scoring import score_tables


def score_features(
    features: Any, answers: Any, *, y: Any = None, random_state: Seed = 0
) -> pl.DataFrame:
    """Rank embeddings of the items by how well they predict people's answers.

    Parameters
    ----------
    features : path, data frame or array, or a list or a dict by name of those
        The embeddings, such as a network's features or any tool's embedding.csv.
    answers : Answers, data frame or array
        The answers, as for `fit`.
    y : array of shape (n_answers,), optional
        Which option was nearer, as for `fit`.
    random_state : int or numpy.random.Generator
        Seeds the choice of held-out items.

    Returns
    -------
    polars.DataFrame
        A row for each `embedding`, the best first, and then for nearer's own map and any noise
        ceiling. `accuracy` is by Euclidean distance, `cosine` by angle, and `learned` after a
        linear transform that was fitted on other items. Columns that end in `_low` and `_high`
        give 95% intervals.

    Examples
    --------
    >>> nearer.score_features(["clip.csv", "word2vec.csv"], nearer.read("answers.csv"))
    """
    check_settings(random_state=random_state)
    table, notes = score_tables(features, as_answers(answers, y), generator(random_state))
    for note in notes:
        warnings.warn(note, FitWarning, stacklevel=2)
    return table
