"""Running the chain, and averaging the maps that it visits."""

import numpy as np
from numpy.typing import NDArray

from nearer.data.answers import Answers
from nearer.data.study_size import AMPLE_PER_ITEM
from nearer.methods.bayesian.calibration import PredictedAnswers
from nearer.model.geometry import centred, standard_pose
from nearer.solvers.sampler import Chain
from nearer.solvers.subspace import Matrix, orthonormal

# The more answers per item, the narrower the posterior, and the less there is to gain by
# exploring it. Small studies cost so little that they get more, and large ones get less.
_MOST_STRETCHES, _LEAST_STRETCHES = 64, 7
_STRETCHES_TIMES_ANSWERS_PER_ITEM, _ITEMS_THAT_COUNT = 1500, (1000, 25_000)
_VERY_MANY_ANSWERS = 4_000_000
_BRIEF, _LEAST_IF_BRIEF = 0.25, 2.6  # the least leaves two stretches to compare
STRETCH = 15  # steps, too few for the map to turn much
WARM_UP, SETTLING = 0.15, 0.05  # shares of the stretches
_MOST_DRIFT = 0.25  # nats per coordinate. In equilibrium the loss lies half a nat above its least


def count_stretches(answers: Answers, *, is_warm: bool, is_brief: bool, is_sparse: bool) -> float:
    """Return the length of the run.

    A start from an earlier map halves it, as do a huge study and ample answers. `is_sparse` says
    that those tell little about each item, however many they are.
    """
    per_item = len(answers) / np.clip(len(answers.items), *_ITEMS_THAT_COUNT)
    is_ample = per_item >= AMPLE_PER_ITEM and not is_sparse
    is_halved = is_warm or is_ample or len(answers) > _VERY_MANY_ANSWERS
    wanted = _STRETCHES_TIMES_ANSWERS_PER_ITEM / per_item
    usual = max(min(wanted, _MOST_STRETCHES), _LEAST_STRETCHES) / (1 + is_halved)
    return max(_BRIEF * usual, _LEAST_IF_BRIEF) if is_brief else usual


def sample(chain: Chain, predicted: PredictedAnswers) -> tuple[list[Matrix], bool]:
    """Return the mean map of each stretch, and whether the chain had settled.

    It had not if its loss still drifted between the two halves. Then it gets one more run. After
    each stretch, the chain answers its share of the `predicted` questions.
    """
    n_stretches = predicted.n_draws
    for _ in range(2):
        predicted.begin()
        means = []
        for _ in range(n_stretches):
            stretch = chain.run(STRETCH)
            means.append(centred(stretch["points"]))
            predicted.ask(chain.parameters, stretch)
        losses = chain.engine.n_answers * np.array(chain.losses[-n_stretches * STRETCH :])
        first, second = np.array_split(losses, 2)
        size = sum(own.size for own in chain.parameters.values())
        leeway = _MOST_DRIFT * size + 3 * min(first.std(), second.std())
        if is_settled := bool(abs(first.mean() - second.mean()) < leeway):
            break
    return means, is_settled


def mean_map(maps: list[Matrix], extras: list[Matrix], width: int) -> NDArray[np.float64]:
    """Return the leading axes of the mean Gram matrix, which ignores how each map is turned.

    The Gram matrices of `extras` are added to it.
    """
    factors = [(1 / len(maps), each) for each in maps] + [(1.0, each) for each in extras]
    guess = np.hstack([*(maps[at] for at in sorted({0, len(maps) // 2, len(maps) - 1})), *extras])

    def overlaps(basis: Matrix) -> Matrix:
        return np.hstack(
            [weight**0.5 * (basis.T @ each) for weight, each in factors], dtype=np.float64
        )

    # One round of subspace iteration. In float32 the strongest axis would drown the weakest.
    mixes = orthonormal(overlaps(orthonormal(guess.astype(np.float64)).astype(np.float32)).T)
    basis: Matrix = np.zeros((len(guess), mixes.shape[1]))
    begin = 0
    for weight, each in factors:
        basis += each @ (weight**0.5 * mixes[begin : (begin := begin + each.shape[1])])
    inside = overlaps(basis := orthonormal(basis))
    variances, axes = np.linalg.eigh(inside @ inside.T)
    points = standard_pose(basis @ (axes * np.sqrt(variances.clip(0)))[:, -width:])
    return np.pad(points, ((0, 0), (0, max(min(width, len(points) - 1) - points.shape[1], 0))))[
        :, : len(points) - 1
    ]
