"""Draw 24 shapes that differ in spikiness and in colour.

python examples/draw_shapes.py examples/shapes
"""

import sys
from itertools import product
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

COLOURS = {"blue": "#2f6fc1", "teal": "#1f9e9a", "green": "#6fb13c", "gold": "#e0a92a"}

folder, angles = Path(sys.argv[1]), np.linspace(0, 2 * np.pi, 720)
folder.mkdir(exist_ok=True)
for (name, colour), step in product(COLOURS.items(), range(6)):
    radii = 560 - 70 * step * np.abs(np.sin(3.5 * angles)) ** (1.6 - 0.2 * step)
    image = Image.new("RGB", (1200, 1200), "white")
    corners = 600 + radii[:, None] * np.column_stack([np.sin(angles), -np.cos(angles)])
    ImageDraw.Draw(image).polygon(corners.ravel().tolist(), colour)
    image.reduce(3).quantize(16).save(folder / f"{name}-{step}.png", optimize=True)
