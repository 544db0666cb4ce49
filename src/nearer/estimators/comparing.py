"""The public function that compares groups, conditions or maps."""

import warnings
from os import PathLike
from typing import Any

from nearer.analysis.groups.saved_maps import compare_maps
from nearer.errors import FitWarning, InputError
from nearer.estimators.arguments import checked_estimator, with_column
from nearer.estimators.base import Estimator
from nearer.io.arrays import as_answers
from nearer.io.write.result_folder import Origin
from nearer.methods.base import Seed
from nearer.methods.bayesian.method import OrdinalEmbedding
from nearer.workflow.choices import N_PERMUTATIONS
from nearer.workflow.comparison import Comparison
from nearer.workflow.features import with_features
from nearer.workflow.study import item_pictures, run_comparison


def compare(
    answers: Any,
    by: str | Estimator = "group",
    *,
    n_permutations: int = N_PERMUTATIONS,
    n_components: int | None = None,
    features: Any = None,
    images: str | PathLike[str] | None = None,
    random_state: Seed = 0,
    n_jobs: int | None = None,
) -> Comparison:
    """Test whether groups or conditions have different maps, or align two fitted models.

    Parameters
    ----------
    answers : Answers, data frame or estimator
        Answers that say who gave them. Or the first of two fitted models.
    by : str or estimator, default="group"
        The column of the groups, or of conditions if participants have several. Or the second
        model, in which case there is no test.
    n_permutations : int, default=1000
        How many other arrangements of the labels to try. If there are fewer, all are.
    n_components : int, optional
        The dimension of the maps. By default, that which all the answers show.
    features : path, data frame or array, or a list of those, optional
        What is known about the items, as for `fit`.
    images : str or path, optional
        A folder of pictures that are named after the items.
    random_state : int or numpy.random.Generator
        Seeds what is drawn at random.
    n_jobs : int, optional
        Threads; by default every allotted core.

    Returns
    -------
    Comparison
        With `p_value`, `correlation`, `items` and more. Its `save` writes a folder.

    Examples
    --------
    >>> result = nearer.compare(nearer.read("examples/squares.csv"), by="group")
    >>> result.p_value, result.correlation, result.moved
    """
    method = OrdinalEmbedding(n_components, random_state=random_state, n_jobs=n_jobs)
    if isinstance(answers, Estimator):
        fits = [checked_estimator(own)._fitted() for own in (answers, by)]
        contrast = compare_maps(fits, ["first", "second"])
        result = Comparison(contrast, item_pictures(images, contrast.items, method), Origin(), [])
    elif not isinstance(by, str):
        raise InputError(
            f"`by` must be the name of a column, not {type(by).__name__}. To compare two sets of "
            "answers, put them in one table with a column for the group."
        )
    else:
        study = as_answers(with_column(answers, by), None)
        guided = with_features(method, features, study)
        result = run_comparison(
            study, by, guided, n_permutations, item_pictures(images, study.items, method)
        )
    for note in result.notes:
        warnings.warn(note, FitWarning, stacklevel=2)
    return result
