"""Runs in cblearn's environment: peer_maps.py ROWS.npy N_ITEMS SEED RESULT.npz METHOD-DIM..."""

import sys
import warnings

import numpy as np
from cblearn import embedding

warnings.simplefilter("ignore")
rows_path, n_items, seed, result_path, *names = sys.argv[1:]
rows, maps = np.load(rows_path), {}
for name in names:
    method, dimension = name.split("-")
    estimator = getattr(embedding, method)(int(dimension), random_state=int(seed))
    maps[name] = estimator.fit(rows, n_objects=int(n_items)).embedding_
np.savez(result_path, **maps)
