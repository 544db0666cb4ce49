"""Runs in cblearn's environment: peer_search.py ROWS.npy. Prints the seconds of a 5-fold search."""

import sys
import time
import warnings

import numpy as np
from cblearn.embedding import CKL, STE, TSTE
from sklearn.model_selection import KFold

warnings.simplefilter("ignore")
rows = np.load(sys.argv[1])
n_items = int(rows.max()) + 1
STE(max_iter=1).fit(rows[:10])  # lazy imports are not part of a fit
began, scores = time.perf_counter(), {}
for method in (STE, TSTE, CKL):
    for dimension in (2, 4, 8):
        scores[method, dimension] = sum(
            method(dimension, random_state=0).fit(rows[kept], n_objects=n_items).score(rows[held])
            for kept, held in KFold(5).split(rows)
        )
method, dimension = max(scores, key=scores.get)
method(dimension, random_state=0).fit(rows)
print(time.perf_counter() - began)
