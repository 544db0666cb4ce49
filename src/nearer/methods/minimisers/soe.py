"""Soft ordinal embedding."""

from dataclasses import KW_ONLY, dataclass

from nearer.data.kinds import QUADRUPLET
from nearer.methods.base import Seed
from nearer.methods.minimisers.base import Minimiser, Recipe
from nearer.model import losses, transforms


@dataclass(eq=False, repr=False)
class SOE(Minimiser):
    """Soft ordinal embedding (Terada and von Luxburg, 2014).

    Parameters
    ----------
    n_components : int, default=2
        The dimension of the map.
    margin : float, default=0.1
        By how much the far item should be further than the near one.
    n_init : int
        How many starts to try. Those after the first are scattered at random.
    verbose : bool, default=False
        Print the loss at each step to standard error.
    random_state : int or numpy.random.Generator, optional
        Seeds any held-out split, and `nearer.analyse`. No start depends on it.
    max_iter : int
        The most iterations from one start.
    restart_optim : int
        Has no effect, as in cblearn.
    n_jobs : int, optional
        Threads; by default every allotted core. The result does not depend on it.

    Examples
    --------
    >>> model = nearer.SOE(2).fit(nearer.read("examples/colours.csv"))
    """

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
    array_kinds = (QUADRUPLET,)  # as in cblearn

    def recipe(self) -> Recipe:
        return Recipe(transforms.DISTANCE, losses.squared_hinge(self.margin), stress_is_mean=True)
