"""Simulate three observers who compare intervals among nine greys, named by their luminance.

python examples/simulate_greys.py examples/greys.csv
"""

import sys
from itertools import combinations

import numpy as np
import polars as pl

LUMINANCES = np.array([2, 8, 16, 26, 38, 52, 66, 82, 100])

random, rows = np.random.default_rng(0), []
for observer, exponent in {"s1": 0.35, "s2": 0.45, "s3": 0.6}.items():
    scale = 9 * (LUMINANCES / 100) ** exponent
    for low, middle, high in 3 * list(combinations(range(len(LUMINANCES)), 3)):
        margin = scale[high] - 2 * scale[middle] + scale[low] + random.standard_normal()
        near, far = (low, high) if margin > 0 else (high, low)
        rows.append((*LUMINANCES[[middle, near, far]].tolist(), observer))
pl.DataFrame(rows, ["anchor", "near", "far", "participant"], orient="row").write_csv(sys.argv[1])
