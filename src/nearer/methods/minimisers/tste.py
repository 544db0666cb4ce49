"""The t-distributed stochastic triplet embedding."""

from dataclasses import KW_ONLY, dataclass

from nearer.methods.base import Seed
from nearer.methods.minimisers.base import Minimiser, Recipe
from nearer.model import transforms


@dataclass(eq=False, repr=False)
class TSTE(Minimiser):
    """Stochastic triplet embedding with a Student-t kernel (van der Maaten and Weinberger, 2012).

    Parameters
    ----------
    n_components : int, default=2
        The dimension of the map.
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
    >>> model = nearer.TSTE(2).fit(nearer.read("examples/colours.csv"))
    """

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
