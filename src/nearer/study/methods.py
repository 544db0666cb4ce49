"""The methods: each is a few settings, and the recipe that they make for the one engine.

The estimators inherit their parameters from these classes, and the command line uses them as
they are, which spares it importing scikit-learn.
"""

from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, Literal

import numpy as np

from nearer.errors import InputError
from nearer.model import losses, transforms
from nearer.model.links import Link, resolve_loss
from nearer.model.losses import Loss
from nearer.model.transforms import Transform
from nearer.study.settings import settings_of

Seed = int | np.random.RandomState | np.random.Generator | None


@dataclass(frozen=True)
class Recipe:
    transform: Transform = transforms.SQUARED_DISTANCE
    loss: Loss = losses.LOGISTIC
    ridge: float = 0.0
    solver: Literal["factored", "rank"] = "factored"  # NuclearPGD has a path of its own
    stress_is_mean: bool = False

    @property
    def is_papers_likelihood(self) -> bool:
        return self.transform.is_linear and self.loss.is_likelihood

    @property
    def tolerance(self) -> float:
        """The gain per iteration at which to stop, as a share of the loss at chance.

        The paper's likelihood is smooth and converges fast. The others have corners or long flat
        valleys, where the last digits cost many iterations and change no prediction.
        """
        return 1e-7 if self.is_papers_likelihood else 2e-6


class Method:
    """What all methods have. Each declares these itself, in the order that cblearn uses."""

    name: ClassVar[str]
    n_components: Any
    verbose: bool
    random_state: Seed
    n_jobs: int | None


class Minimiser(Method):
    """A method that minimises a loss in a given dimension."""

    n_components: int
    max_iter: int

    def recipe(self) -> Recipe:
        raise NotImplementedError


@dataclass(eq=False, repr=False)
class Auto(Method):
    name = "auto"
    n_components: int | None = None
    _: KW_ONLY
    warm_start: bool = False
    verbose: bool = False
    random_state: Seed = None
    n_jobs: int | None = None


@dataclass(eq=False, repr=False)
class Sketch(Minimiser):
    """A quick map that always has a minimum, for nearer's own use."""

    name = "sketch"
    n_components: int = 2
    max_iter: int = 2000
    n_jobs: int | None = None

    def recipe(self) -> Recipe:
        return Recipe(transforms.log_distance(0.05), ridge=1.0)

    @classmethod
    def of(cls, dimension: int, n_answers: int) -> "Sketch":
        """In a large study, later iterations only move a few stragglers."""
        return cls(dimension, max_iter=min(max(40_000_000 // n_answers, 24), 2000))


@dataclass(eq=False, repr=False)
class RankPGD(Minimiser):
    name = "rank-pgd"
    n_components: int = 2
    _: KW_ONLY
    loss: str | Link | Loss = "logistic"
    verbose: bool = False
    random_state: Seed = None
    max_iter: int = 2000
    n_init: int = 1
    n_jobs: int | None = None

    def recipe(self) -> Recipe:
        return Recipe(loss=resolve_loss(self.loss), solver="rank")


@dataclass(eq=False, repr=False)
class NuclearPGD(Minimiser):
    name = "nuclear"
    n_components: int = 2
    _: KW_ONLY
    radius: float | Literal["auto"] = "auto"
    max_diagonal: float | None = None
    debias: bool = False
    loss: str | Link | Loss = "logistic"
    tol: float | None = None
    verbose: bool = False
    random_state: Seed = None
    max_iter: int = 10_000
    n_jobs: int | None = None

    def recipe(self) -> Recipe:
        return Recipe(loss=resolve_loss(self.loss))


@dataclass(eq=False, repr=False)
class STE(Minimiser):
    name = "ste"
    n_components: int = 2
    heavy_tailed: bool = False
    verbose: bool = False
    random_state: Seed = None
    max_iter: int = 1000
    _: KW_ONLY
    loss: str | Link | Loss = "logistic"
    n_init: int = 1
    n_jobs: int | None = None

    def recipe(self) -> Recipe:
        if self.heavy_tailed:
            if self.loss != "logistic":
                raise InputError("With heavy_tailed=True, the loss must be 'logistic'.")
            return Recipe(transforms.student_t(self.n_components))
        return Recipe(loss=resolve_loss(self.loss))


@dataclass(eq=False, repr=False)
class TSTE(Minimiser):
    name = "tste"
    n_components: int = 2
    verbose: bool = False
    random_state: Seed = None
    max_iter: int = 1000
    _: KW_ONLY
    n_init: int = 1
    n_jobs: int | None = None

    def recipe(self) -> Recipe:
        return Recipe(transforms.student_t(self.n_components))


@dataclass(eq=False, repr=False)
class CKL(Minimiser):
    name = "ckl"
    n_components: int = 2
    mu: float = 0.0
    verbose: bool = False
    random_state: Seed = None
    max_iter: int = 2000
    _: KW_ONLY
    n_init: int = 1
    n_jobs: int | None = None

    def recipe(self) -> Recipe:
        return Recipe(transforms.log_distance(self.mu))


@dataclass(eq=False, repr=False)
class GNMDS(Minimiser):
    name = "gnmds"
    n_components: int = 2
    lambd: float = 0.0
    verbose: bool = False
    random_state: Seed = None
    max_iter: int = 2000
    _: KW_ONLY
    n_init: int = 1
    n_jobs: int | None = None

    def recipe(self) -> Recipe:
        return Recipe(loss=losses.HINGE, ridge=self.lambd)


@dataclass(eq=False, repr=False)
class SOE(Minimiser):
    name = "soe"
    n_components: int = 2
    margin: float = 0.1
    n_init: int = 10
    verbose: bool = False
    random_state: Seed = None
    max_iter: int = 1000
    restart_optim: int = 10  # cblearn accepts it and never reads it
    _: KW_ONLY
    n_jobs: int | None = None

    def recipe(self) -> Recipe:
        return Recipe(transforms.DISTANCE, losses.squared_hinge(self.margin), stress_is_mean=True)


def method_named(name: str, **settings: Any) -> Method:
    """The method for a name on the command line."""
    if name == "nuclear-debiased":
        return NuclearPGD(debias=True, **settings)
    methods = (Auto, Sketch, RankPGD, NuclearPGD, STE, TSTE, CKL, GNMDS, SOE)
    return next(method(**settings) for method in methods if method.name == name)


def detached(method: Method, n_jobs: int | None) -> Method:
    """To send to a worker. An estimator would bring its fit along, and scikit-learn."""
    return method_named(method.name, **settings_of(method) | {"n_jobs": n_jobs or method.n_jobs})
