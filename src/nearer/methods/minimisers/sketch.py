"""A quick fit under ratios of distances."""

from dataclasses import dataclass

from nearer.methods.minimisers.base import Minimiser, Recipe
from nearer.model import transforms


@dataclass(eq=False, repr=False)
class Sketch(Minimiser):
    """A quick map that always has a minimum, for nearer's own use."""

    n_components: int = 2
    max_iter: int = 2000
    n_jobs: int | None = None

    title = "a quick fit under ratios of distances"

    def recipe(self) -> Recipe:
        return Recipe(transforms.log_distance(0.05), ridge=1.0)

    @classmethod
    def of(cls, dimension: int, n_answers: int) -> Sketch:
        """In a large study, later iterations only move a few stragglers."""
        return cls(dimension, max_iter=min(max(40_000_000 // n_answers, 24), 2000))
