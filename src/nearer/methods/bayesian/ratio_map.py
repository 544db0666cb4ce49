"""A second opinion for sparse studies: the likeliest map under pure ratios of distances.

The posterior mean is best if the model is right. Real answers also reward what a mean blurs, such
as tight groups and items that lie far from all others, and a share of this map brings that back.
"""

import numpy as np

from nearer.engine.objective import Objective
from nearer.engine.protocol import Engine
from nearer.model.geometry import centred, principal_axes, resized, squared_norms
from nearer.model.losses import LOGISTIC
from nearer.model.transforms import log_distance
from nearer.solvers.descent import Descent
from nearer.solvers.factored import factored_descent
from nearer.solvers.subspace import Matrix

_WEIGHT = 0.25  # its median squared norm, beside the posterior mean's mean of about 1
SPARSE = 80  # answers per item. At twice as many, the weight is zero
_WIDTH, _OFFSET, _RIDGE = 8, 0.01, 0.05


def ratio_map(engine: Engine, start: Matrix, power: float) -> list[Matrix]:
    """The weighted map, or none. It fades as the answers speak for squared distances."""
    sparseness = 2 - engine.n_answers / engine.n_items / SPARSE
    weight = _WEIGHT * np.clip([sparseness, 2 - 2 * power], 0, 1).prod()
    if not weight:
        return []
    objective = Objective(engine, log_distance(_OFFSET), LOGISTIC, _RIDGE)
    start = resized(principal_axes(start)[:, :_WIDTH], 1.0)
    points = centred(factored_descent(objective, start, Descent(1e-5, 200)))
    norms = squared_norms(points)
    size = max(np.median(norms), 0.05 * norms.mean())  # this model lets a few items fly far
    return [points * float(np.sqrt(weight / size))] if size else []
