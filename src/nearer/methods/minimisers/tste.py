"""The t-distributed stochastic triplet embedding."""

from dataclasses import KW_ONLY, dataclass

from nearer.methods.base import Seed
from nearer.methods.minimisers.base import Minimiser, Recipe
from nearer.model import transforms


@dataclass(eq=False, repr=False)
class TSTE(Minimiser):
    n_components: int = 2
    verbose: bool = False
    random_state: Seed = None
    max_iter: int = 1000
    _: KW_ONLY
    n_init: int = 1
    n_jobs: int | None = None

    title = "t-distributed stochastic triplet embedding (van der Maaten and Weinberger, 2012)"

    def recipe(self) -> Recipe:
        return Recipe(transforms.student_t(self.n_components))
