"""Stochastic triplet embedding."""

from dataclasses import KW_ONLY, dataclass

from nearer.errors import InputError
from nearer.methods.base import Seed
from nearer.methods.minimisers.base import GramMinimiser, Recipe
from nearer.model import transforms
from nearer.model.links import Link, resolve_loss
from nearer.model.losses import Loss


@dataclass(eq=False, repr=False)
class STE(GramMinimiser):
    """Stochastic triplet embedding (van der Maaten and Weinberger, 2012).

    It is also the factored method of Jain et al. (2016).

    Parameters
    ----------
    n_components : int, default=2
        The dimension of the map.
    heavy_tailed : bool, default=False
        Use the Student-t kernel, as `TSTE` does.
    verbose : bool, default=False
        Print the loss at each step to standard error.
    random_state : int or numpy.random.Generator, optional
        Seeds any held-out split, and `nearer.analyse`. No start depends on it.
    max_iter : int
        The most iterations from one start.
    loss : {"logistic", "hinge", "probit"} or callable, default="logistic"
        A callable is a link: it maps differences of squared distances to probabilities.
    n_init : int
        How many starts to try. Those after the first are scattered at random.
    n_jobs : int, optional
        Threads; by default every allotted core. The result does not depend on it.

    Examples
    --------
    >>> model = nearer.STE(2).fit(nearer.read("examples/colours.csv"))
    """

    n_components: int = 2
    heavy_tailed: bool = False
    verbose: bool = False
    random_state: Seed = None
    max_iter: int = 1000
    _: KW_ONLY
    loss: str | Link | Loss = "logistic"
    n_init: int = 1
    n_jobs: int | None = None

    title = "stochastic triplet embedding (van der Maaten and Weinberger, 2012)"

    def recipe(self) -> Recipe:
        if self.heavy_tailed:
            if self.loss != "logistic":
                raise InputError("With heavy_tailed=True, the loss must be 'logistic'.")
            return Recipe(transforms.student_t(self.n_components))
        return Recipe(loss=resolve_loss(self.loss))
