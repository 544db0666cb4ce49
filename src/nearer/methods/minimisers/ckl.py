"""Crowd kernel learning."""

from dataclasses import KW_ONLY, dataclass

from nearer.methods.base import Seed
from nearer.methods.minimisers.base import Minimiser, Recipe
from nearer.model import transforms


@dataclass(eq=False, repr=False)
class CKL(Minimiser):
    """Crowd kernel learning (Tamuz et al., 2011), in which ratios of distances count.

    Parameters
    ----------
    n_components : int, default=2
        The dimension of the map.
    mu : float, default=0
        Added to every squared distance. At 0 the size of the map means nothing, and its mean
        squared norm is set to 1.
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
    >>> model = nearer.CKL(2, mu=0.1).fit(nearer.read("examples/colours.csv"))
    """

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
