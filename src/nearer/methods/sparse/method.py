"""Sparse dimensions, step by step."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from nearer.data.answers import Answers
from nearer.errors import UndeterminedError
from nearer.methods.base import Start
from nearer.methods.bayesian.averaging import pooled_average
from nearer.methods.bayesian.method import OrdinalEmbedding
from nearer.methods.bayesian.settling import settle
from nearer.methods.sparse.factoring import factored, first_weights
from nearer.methods.sparse.sampling import Posterior, sample_weights
from nearer.methods.sparse.similarity import Similarity, similarity_of
from nearer.methods.sparse.sparsest import Judge, sparsest, with_weights
from nearer.model.fit import Fit
from nearer.model.transforms import DOT_PRODUCT
from nearer.runtime.jit import Floats

MAX_SPARSE_DIMENSIONS = 128

_FADED, _WEAK, _CLEAR_GAP = 0.15, 0.4, 0.35  # shares of signal in a dimension
_QUESTIONS_COMPARED = 6000


@dataclass(eq=False, repr=False)
class SparseEmbedding(OrdinalEmbedding):
    """Sparse, non-negative dimensions that can be named, as those of SPoSE and VICE.

    `embedding_` has each item's weight on each dimension, the strongest dimension first. Most are
    zero, and the similarity of two items is the dot product of their rows.

    Parameters
    ----------
    n_components : int, optional
        The number of sparse dimensions, up to 128. By default, as many as the answers determine.
    warm_start : bool, default=False
        Start each `fit` from the last one's map, as `init=` an earlier model does.
    verbose : bool, default=False
        Print the loss at each step to standard error.
    random_state : int or numpy.random.Generator, optional
        Seeds all that is arbitrary in the fit, and in `nearer.analyse`. None means 0.
    n_jobs : int, optional
        Threads; by default every allotted core. The result does not depend on it.

    Examples
    --------
    >>> model = nearer.SparseEmbedding().fit(nearer.read("examples/colours.csv"))
    >>> model.items_[model.embedding_[:, 0].argsort()[::-1][:3]]
    """

    @property
    def given_dimension(self) -> None:
        """None: the spatial map behind the sparse dimensions always chooses its own."""

    def solve(self, answers: Answers, start: Start) -> Fit:
        most = min(MAX_SPARSE_DIMENSIONS, len(answers.items))
        if (self.n_components or 0) > most:
            raise UndeterminedError(
                f"These items can have at most {most} sparse dimensions, not {self.n_components}."
            )
        settled = settle(answers, self, start)
        average = pooled_average(settled)
        fit, random = self._recorded(settled, average, answers.n_votes), settled.random
        spatial = similarity_of(average.map, random)
        width = self.n_components or min(_ample_width(average.dimension), most)
        first = factored(spatial.above(0.3), first_weights(spatial.above(0.5), width, random), 10)
        posterior = sample_weights(settled.plain, first, random)
        share = _share_of_the_sparse_model(spatial, posterior)
        rows = np.sort(random.permutation(len(settled.answers))[:_QUESTIONS_COMPARED])
        judge = Judge.between(fit.map, posterior.weights, share, settled.answers[rows].in_memory())
        count = self.n_components or _count_of(posterior.signal)
        strongest = posterior.weights[:, np.argsort(-posterior.signal)[:count]]
        similarity = spatial.mixed_with(posterior.weights, share)
        weights = sparsest(similarity, strongest, judge)
        # Scarce answers may determine a map, and yet few dimensions of the second model.
        while count < width and not judge.is_nearly_as_good(weights):
            count = min(count + 1 + count // 3, width)
            weights = sparsest(
                similarity, first_weights(similarity.above(0.5), count, random), judge
            )
        if not self.n_components and weights.any():
            weights = weights[:, weights.any(axis=0)]
        weights = weights[:, np.argsort(-np.square(weights).sum(axis=0), kind="stable")]
        loss = settled.plain.evaluate(weights, DOT_PRODUCT, fit.map.link).loss
        return replace(
            fit,
            map=with_weights(fit.map, weights),
            loss=loss,
            stress=loss * settled.answers.n_votes,
            steps=(*fit.steps, _step(weights.shape[1], share, is_given=bool(self.n_components))),
        )

    @property
    def dimension_(self) -> int:
        """int: The number of sparse dimensions."""
        return self._fitted().map.embedding.shape[1]

    @property
    def map_(self) -> NDArray[np.float64]:
        """ndarray of shape (n_items, d): The spatial map, which the report draws beside them."""
        return self._fitted().leading_map.points


def _ample_width(dimension: int) -> int:
    """Return how many dimensions the chain gets. The engine works in strips of 16."""
    return max(32, 16 * round((1.5 * dimension + 8) / 16))


def _count_of(signal: Floats) -> int:
    """Return how many dimensions have not faded out.

    Fading takes long. So if a clear gap parts some weak ones from all others, those go too.
    """
    falling = np.sort(signal)[::-1]
    gaps = np.flatnonzero((-np.diff(falling) > _CLEAR_GAP) & (falling[1:] < _WEAK))
    return int(gaps[-1]) + 1 if len(gaps) else max(int((signal > _FADED).sum()), 1)


def _share_of_the_sparse_model(spatial: Similarity, posterior: Posterior) -> float:
    """Return its share in the average of the two models' similarities.

    It is a half where its own doubt is as large as their disagreement, and falls as that grows.
    """
    differences = Similarity(posterior.weights, posterior.weights).sample() - spatial.sample()
    return 1 / (1 + (posterior.doubt / (float(differences.var()) + 1e-12)) ** 2)


def _step(count: int, share: float, *, is_given: bool) -> str:
    number = (
        f"Their number was set to {count}."
        if is_given
        else f"Their number, {count}, is that of the dimensions that the second model's shrinkage "
        "prior retained, raised if they predicted less well than the map."
    )
    return (
        "To obtain sparse, non-negative dimensions (Hebart et al., 2020), we also sampled the "
        "posterior of a model in which similarity is the dot product of such weights. Its mean "
        f"similarities were averaged with the map's (weights {share:.2f} and {1 - share:.2f}) and "
        f"decomposed by symmetric non-negative matrix factorisation. {number}"
    )
