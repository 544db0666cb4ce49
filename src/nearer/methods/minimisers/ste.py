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
