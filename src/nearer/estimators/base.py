"""What every estimator does, whatever its method."""

import sys
import warnings
from functools import partial
from itertools import count
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags, TransformerTags

from nearer.data.answers import Answers
from nearer.data.features import Features
from nearer.data.labels import Labels
from nearer.engine.workers import workers_of
from nearer.errors import FitWarning, InputError
from nearer.io.arrays import as_answers, as_questions
from nearer.io.write.atomic import write_atomically
from nearer.io.write.model_file import SavedModel, write_model
from nearer.io.write.participant_ids import id_writers
from nearer.methods import fitting
from nearer.methods.base import Method
from nearer.model.choice_model import Map, note_on_unknown
from nearer.model.fit import EVERYONE_IS_NEW, Fit
from nearer.runtime import progress
from nearer.workflow.features import STARTED_WITH_FEATURES, with_features
from nearer.workflow.placing import place_items
from nearer.workflow.swap_check import stop_if_swapped


class Estimator(Method, BaseEstimator):
    """What a method gains as a scikit-learn estimator.

    Attributes
    ----------
    embedding_ : ndarray of shape (n_items, n_components)
        The map. An item without answers has a row of NaN.
    items_ : ndarray of shape (n_items,)
        The label of each row.
    converged_ : bool
        Whether the fit settled. If not, a `FitWarning` says why.
    loss_ : float
        The mean training loss, without any penalty.
    stress_ : float
        The objective as cblearn reports it: summed over the answers and with the penalty,
        except for SOE, where it is the mean.
    n_iter_ : int
        The iterations taken from the start that won.
    """

    def fit(
        self,
        X: Any,
        y: ArrayLike | None = None,
        init: ArrayLike | Estimator | None = None,
        n_objects: int | None = None,
        kind: str | None = None,
        client: Any = None,
        features: Any = None,
    ) -> Self:
        """Fit the map.

        Parameters
        ----------
        X : Answers, data frame or array of shape (n_answers, 3)
            The answers. A row of an array is (anchor, near, far), and in an integer array item i
            becomes row i of the map.
        y : array of shape (n_answers,), optional
            True or +1 where column 1 is nearer, False or -1 where column 2 is. A larger magnitude
            counts repeats.
        init : array or estimator, optional
            Coordinates to start from, or a stack of them of which the best result is kept. Or an
            earlier model, whose items are matched by label.
        n_objects : int, optional
            The number of items, if an integer array does not reach the last one.
        kind : str, optional
            What the rows of an array are, if not triplets: "quadruplet", "odd-one-out", "most-
            central", "rank" or "pick". Later calls take arrays to be of the same kind.
        client : distributed.Client, optional
            Run on this Dask cluster.
        features : path, data frame or array, or a list of those, optional
            What is known about the items, for `OrdinalEmbedding`. A table's first column names
            them, and an array has a row for each. Items that nobody judged are placed too.

        Returns
        -------
        self
            The fitted estimator.
        """
        if init is None and getattr(self, "warm_start", False) and hasattr(self, "_fit"):
            init = self
        start = init._fitted() if isinstance(init, Estimator) else init
        answers = workers_of(client).keep(as_answers(X, y, n_objects, kind, self.array_kinds))
        if self.checks_swaps and answers.column_order == "unconfirmed":
            stop_if_swapped(answers, self.n_jobs)
        method = with_features(self, features, answers)
        if isinstance(start, Fit) and start.features and features is None:
            warnings.warn(STARTED_WITH_FEATURES, FitWarning, stacklevel=2)
        with self._reporting():
            result = fitting.fit(answers, method, start)
        for note in result.notes:
            warnings.warn(note, FitWarning, stacklevel=2)
        return self._adopt(result, method.features.given if method.features else None)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags = TransformerTags(preserves_dtype=[])
        # A row names items, so scikit-learn's matrices of random features are no input.
        tags.input_tags.two_d_array = False
        tags.input_tags.categorical = tags.input_tags.string = True
        return tags

    def _reporting(self) -> Any:
        return progress.listening(partial(_print_step, count()) if self.verbose else None)

    def _adopt(self, result: Fit, features: Features | None = None) -> Self:
        self._fit, self._features = result, features  # which `analyse` needs for further fits
        self.embedding_, self.items_ = result.map.embedding, result.map.items
        self.loss_, self.stress_ = result.loss, result.stress
        self.converged_, self.n_iter_ = result.converged, result.n_iterations
        self.n_features_in_ = max(kind.width for kind in result.kinds)
        return self

    def _fitted(self) -> Fit:
        if not hasattr(self, "_fit"):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")
        return self._fit

    def _ask(
        self, source: Any, kind: str | None, y: Any = None, *, are_questions: bool = True
    ) -> tuple[Map, Answers]:
        fitted = self._fitted().map
        asked = self._answers(source, y, kind, are_questions=are_questions)
        if len(unknown := fitted.unknown_items(asked)):
            warnings.warn(note_on_unknown(unknown), FitWarning, stacklevel=3)
        if fitted.people and not fitted.people.are_known and asked.participant is not None:
            warnings.warn(EVERYONE_IS_NEW, FitWarning, stacklevel=3)
        return fitted, asked

    def _answers(
        self, source: Any, y: Any = None, kind: str | None = None, *, are_questions: bool = False
    ) -> Answers:
        fit, is_answered = self._fitted(), y is None and not are_questions
        return as_questions(
            source, fit.map.items, y, is_answered=is_answered, kind=kind, usual=fit.kinds
        )

    def place(
        self,
        X: Any = None,
        y: ArrayLike | None = None,
        kind: str | None = None,
        features: Any = None,
    ) -> Self:
        """Put new items on the map, without moving any other.

        Parameters
        ----------
        X : Answers, data frame or array, optional
            Answers that link the new items to those on the map.
        y : array of shape (n_answers,), optional
            Which option was nearer, as for `fit`.
        kind : str, optional
            The kind of question in an array, if not the one that was fitted.
        features : path, data frame or array, or a list of those, optional
            Features like those that the model was fitted with. They place items without answers.

        Returns
        -------
        estimator
            A new model that also has those items.
        """
        answers = None if X is None else self._answers(X, y, kind)
        fit, _, notes = place_items(self._fitted(), answers, features, self.n_jobs)
        for note in notes:
            warnings.warn(note, FitWarning, stacklevel=2)
        # The blocks that were fitted lack items that get both answers and features here.
        kept = self._features if X is None or features is None else None
        return type(self)(**self.settings())._adopt(fit, kept)

    def transform(self, X: Any = None) -> NDArray[np.float64]:
        """Return the map.

        Parameters
        ----------
        X : ignored
            As in cblearn, it plays no part.

        Returns
        -------
        ndarray of shape (n_items, n_components)
            `embedding_`.
        """
        return self._fitted().map.embedding

    def fit_transform(
        self, X: Any, y: ArrayLike | None = None, **options: Any
    ) -> NDArray[np.float64]:
        """Fit the map and return it.

        Parameters
        ----------
        X : Answers, data frame or array of shape (n_answers, 3)
            The answers, as for `fit`.
        y : array of shape (n_answers,), optional
            Which option was nearer, as for `fit`.
        **options
            Further arguments of `fit`.

        Returns
        -------
        ndarray of shape (n_items, n_components)
            `embedding_`.
        """
        return self.fit(X, y, **options).embedding_

    def choice_probabilities(self, questions: Any, kind: str | None = None) -> NDArray[np.float64]:
        """Predict how likely each option is to be picked first.

        Parameters
        ----------
        questions : Answers, data frame or array
            The questions. A triplet is (anchor, a, b).
        kind : str, optional
            The kind of question in an array, if not the one that was fitted.

        Returns
        -------
        ndarray of shape (n_questions, n_options)
            A column for each option, in the order given.
        """
        fitted, asked = self._ask(questions, kind)
        return fitted.probabilities(asked)

    def predict(self, X: Any, result_format: Any = None, kind: str | None = None) -> Labels:
        """Predict the likeliest answers.

        Parameters
        ----------
        X : Answers, data frame or array
            The questions. A triplet is (anchor, a, b).
        result_format : {"list-order", "list-boolean", "list-count"}, optional
            As in cblearn, also as a tuple. The last two give a `y` for the rows as they stand.
        kind : str, optional
            The kind of question in an array, if not the one that was fitted.

        Returns
        -------
        ndarray
            Rows (anchor, near, far), and other kinds likewise; or a `y`.
        """
        if isinstance(result_format, tuple):  # of texts, or of cblearn's enums
            result_format = "-".join(str(getattr(part, "value", part)) for part in result_format)
        if result_format not in (None, "list-order", "list-boolean", "list-count"):
            raise InputError(
                "result_format must be 'list-order', 'list-boolean' or 'list-count', "
                f"not {result_format!r}."
            )
        fitted, asked = self._ask(X, kind)
        answers = fitted.answer(asked)
        if result_format in (None, "list-order"):
            return np.asarray(answers)
        is_in_order = (answers.rows == asked.rows).all(axis=1)
        return is_in_order if result_format == "list-boolean" else np.where(is_in_order, 1, -1)

    def score(self, X: Any, y: ArrayLike | None = None, kind: str | None = None) -> float:
        """Measure how well the map predicts answers.

        Parameters
        ----------
        X : Answers, data frame or array of shape (n_answers, 3)
            The answers, as for `fit`.
        y : array of shape (n_answers,), optional
            Which option was nearer, as for `fit`.
        kind : str, optional
            The kind of question in an array, if not the one that was fitted.

        Returns
        -------
        float
            The share of first picks predicted. An item without a position scores chance.
        """
        fitted, answers = self._ask(X, kind, y, are_questions=False)
        return fitted.accuracy(answers)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the fitted model, for `nearer.load`.

        Parameters
        ----------
        path : str or path
            The file, usually ending in .npz. It is replaced only once the new one is whole.
            It holds no participant's id. `IndividualEmbedding` needs those to predict, and writes
            them beside it, to NAME.participants.csv. Keep that table private.
        """
        model = SavedModel(self.name, self.settings(), self._fitted())
        write_atomically(
            {Path(path): partial(write_model, model), **id_writers(Path(path), model.fit)}
        )


def _print_step(steps: count[int], _: str, loss: float) -> None:
    print(f"step {next(steps)}: loss {loss:.7f}", file=sys.stderr)
