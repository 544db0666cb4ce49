"""Generalised non-metric multidimensional scaling."""

from dataclasses import KW_ONLY, dataclass

from nearer.methods.base import Seed
from nearer.methods.minimisers.base import Minimiser, Recipe
from nearer.model import losses


@dataclass(eq=False, repr=False)
class GNMDS(Minimiser):
    n_components: int = 2
    lambd: float = 0.0
    verbose: bool = False
    random_state: Seed = None
    max_iter: int = 2000
    _: KW_ONLY
    n_init: int = 1
    n_jobs: int | None = None

    title = "generalised non-metric multidimensional scaling (Agarwal et al., 2007)"

    def recipe(self) -> Recipe:
        return Recipe(loss=losses.HINGE, ridge=self.lambd)
