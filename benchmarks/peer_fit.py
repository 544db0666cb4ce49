"""Runs in cblearn's environment: peer_fit.py METHOD DIMENSION SEED ROWS.npy RESULT.npz"""

import sys
import warnings

import numpy as np
from cblearn import embedding
from timing import timed

warnings.simplefilter("ignore")
method, dimension, seed, rows_path, result_path = sys.argv[1:]
rows = np.load(rows_path)
estimator = getattr(embedding, method)
estimator(max_iter=1).fit(np.array([[0, 1, 2], [1, 2, 3]]))  # lazy imports are not part of a fit
print("ready", flush=True)
seconds, model = timed(lambda: estimator(int(dimension), random_state=int(seed)).fit(rows))
np.savez(result_path, seconds=seconds, embedding=model.embedding_)
