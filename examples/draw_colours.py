"""Fit the colour answers from Python and draw the map.

python examples/draw_colours.py docs/colours.png
"""

import sys
from pathlib import Path

import matplotlib.pyplot as plt

import nearer

answers = nearer.read(Path(__file__).with_name("colours.csv"))
model = nearer.OrdinalEmbedding().fit(answers)

figure, axes = plt.subplots(figsize=(8, 6.6))
axes.scatter(*model.embedding_[:, :2].T, c=model.items_.tolist(), s=320)
for name, point in zip(model.items_, model.embedding_[:, :2], strict=True):
    drop = -13 if name == "green" else 19  # above it, clear of its neighbour's label
    axes.annotate(name, point, xytext=(0, -drop), textcoords="offset points", ha="center", size=8)
axes.set_aspect("equal")
axes.set_axis_off()
figure.savefig(sys.argv[1], dpi=100, bbox_inches="tight")
