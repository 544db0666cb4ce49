"""Projected gradient descent on Gram matrices of fixed rank."""

from dataclasses import KW_ONLY, dataclass

from nearer.methods.base import Seed
from nearer.methods.minimisers.base import GramMinimiser, Recipe
from nearer.model.links import Link, resolve_loss
from nearer.model.losses import Loss
from nearer.solvers.rank_pgd import rank_descent


@dataclass(eq=False, repr=False)
class RankPGD(GramMinimiser):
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
