"""Projected gradient descent on Gram matrices of fixed rank."""

from dataclasses import KW_ONLY, dataclass

from nearer.methods.base import Seed
from nearer.methods.minimisers.base import GramMinimiser, Recipe
from nearer.model.links import Link, resolve_loss
from nearer.model.losses import Loss
from nearer.solvers.rank_pgd import rank_descent


@dataclass(eq=False, repr=False)
class RankPGD(GramMinimiser):
    """Projected gradient descent on Gram matrices of rank `n_components` (Jain et al., 2016).

    Parameters
    ----------
    n_components : int, default=2
        The dimension of the map.
    loss : {"logistic", "hinge", "probit"} or callable, default="logistic"
        A callable is a link: it maps differences of squared distances to probabilities.
    verbose : bool, default=False
        Print the loss at each step to standard error.
    random_state : int or numpy.random.Generator, optional
        Seeds any held-out split, and `nearer.analyse`. No start depends on it.
    max_iter : int
        The most iterations from one start.
    n_init : int
        How many starts to try. Those after the first are scattered at random.
    n_jobs : int, optional
        Threads; by default every allotted core. The result does not depend on it.

    Examples
    --------
    >>> model = nearer.RankPGD(2).fit(nearer.read("examples/colours.csv"))
    """

    n_components: int = 2
    _: KW_ONLY
    loss: str | Link | Loss = "logistic"
    verbose: bool = False
    random_state: Seed = None
    max_iter: int = 2000
    n_init: int = 1
    n_jobs: int | None = None

    title = "projected gradient descent on Gram matrices of fixed rank (Jain et al., 2016)"

    def recipe(self) -> Recipe:
        return Recipe(loss=resolve_loss(self.loss), solver=rank_descent)
