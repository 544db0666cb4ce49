"""Simulate two groups who judge the same squares: one more by size, and one more by shade.

python examples/simulate_squares.py examples/squares.csv examples/squares_export.csv

The second file has the same answers as an experiment might save them, with practice trials.
"""

import sys
from itertools import product

import numpy as np
import polars as pl

SIZES, SHADES = ["tiny", "small", "big", "huge"], ["white", "pale", "dark", "black"]
WEIGHTS = {"size": [1.0, 0.2], "shade": [0.2, 1.0]}

random = np.random.default_rng(0)
names = [f"{size} {shade}" for size, shade in product(SIZES, SHADES)]
points, rows = np.array(list(product(range(4), range(4)))), []
for number, group in enumerate(["size"] * 12 + ["shade"] * 8, 1):
    own = points * np.sqrt(WEIGHTS[group] * random.lognormal(0, 0.2, 2))
    for _ in range(100):
        anchor, *options = random.choice(len(names), 3, replace=False)
        costs = 3 * np.linalg.norm(own[options] - own[anchor], axis=1) - random.gumbel(size=2)
        near, far = np.array(options)[costs.argsort()]
        rows.append((names[anchor], names[near], names[far], f"s{number}", group))
columns = ["anchor", "near", "far", "participant", "group"]
pl.DataFrame(rows, columns, orient="row").write_csv(sys.argv[1])

trials = []
for at, (anchor, near, far, participant, group) in enumerate(rows):
    for phase in ["practice"] * 2 * (at % 100 == 0) + ["main"]:
        key = random.choice(["f", "j"])
        # In practice, people press either key.
        is_near_left = (key == "f") if phase == "main" else random.random() < 0.5
        sides = (near, far) if is_near_left else (far, near)
        milliseconds = round(random.lognormal(7.5, 0.4))
        trials.append((participant, group, phase, anchor, *sides, key, milliseconds))
columns = ["subject", "task", "phase", "top", "left_square", "right_square", "key", "rt"]
pl.DataFrame(trials, columns, orient="row").write_csv(sys.argv[2])
