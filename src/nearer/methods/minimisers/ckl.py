"""Crowd kernel learning."""

from dataclasses import KW_ONLY, dataclass

from nearer.methods.base import Seed
from nearer.methods.minimisers.base import Minimiser, Recipe
from nearer.model import transforms


@dataclass(eq=False, repr=False)
class CKL(Minimiser):
    n_components: int = 2
    mu: float = 0.0
    verbose: bool = False
    random_state: Seed = None
    max_iter: int = 2000
    _: KW_ONLY
    n_init: int = 1
    n_jobs: int | None = None

    title = "crowd kernel learning (Tamuz et al., 2011)"

    def recipe(self) -> Recipe:
        return Recipe(transforms.log_distance(self.mu))
