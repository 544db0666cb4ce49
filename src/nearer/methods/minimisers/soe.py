"""Soft ordinal embedding."""

from dataclasses import KW_ONLY, dataclass

from nearer.methods.base import Seed
from nearer.methods.minimisers.base import Minimiser, Recipe
from nearer.model import losses, transforms


@dataclass(eq=False, repr=False)
class SOE(Minimiser):
    n_components: int = 2
    margin: float = 0.1
    n_init: int = 10
    verbose: bool = False
    random_state: Seed = None
    max_iter: int = 1000
    restart_optim: int = 10  # cblearn accepts it and never reads it
    _: KW_ONLY
    n_jobs: int | None = None

    title = "soft ordinal embedding (Terada and von Luxburg, 2014)"

    def recipe(self) -> Recipe:
        return Recipe(transforms.DISTANCE, losses.squared_hinge(self.margin), stress_is_mean=True)
