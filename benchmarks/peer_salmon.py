"""Runs in the peers' environment: peer_salmon.py DIMENSION SECONDS TRAINING.npy TEST.npy

Salmon's OfflineEmbedding has no rule for stopping but its 400,000 epochs. So it runs for this long,
and prints its best accuracy on the test answers, and when it first came within 0.2 points of that.
"""

import sys
import time
import warnings

import numpy as np
from salmon.triplets.offline import OfflineEmbedding

warnings.simplefilter("ignore")
dimension, limit = int(sys.argv[1]), float(sys.argv[2])
training, test = map(np.load, sys.argv[3:])
n_items = int(max(training.max(), test.max())) + 1
model = OfflineEmbedding(n=n_items, d=dimension, random_state=0).initialize(training)
seconds, history = 0.0, []
while seconds < limit:
    began = time.perf_counter()
    model.partial_fit(training)
    seconds += time.perf_counter() - began
    if not history or seconds > 1.05 * history[-1][0]:  # scoring is not timed
        history.append((seconds, model.score(test)))
best = max(accuracy for _, accuracy in history)
print(next(when for when, accuracy in history if accuracy >= best - 0.002), best)
