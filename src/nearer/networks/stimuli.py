"""The pictures or texts to describe, and the label of each."""

from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from nearer.errors import InputError
from nearer.io.images import image_files, read_image
from nearer.io.item_list import as_items

_SIDE = 512  # above what the usual networks take


def pictures_in(folder: Path) -> dict[str, Path]:
    """Return each picture by its file's name, with the folder or the ending only where needed."""
    if not (files := image_files(folder)):
        raise InputError(f"The folder {folder} has no pictures.")
    paths = [file.relative_to(folder) for file in files]
    for labels in (
        [path.stem for path in paths],
        [path.with_suffix("").as_posix() for path in paths],
        [path.as_posix() for path in paths],
    ):
        if len(set(labels)) == len(labels):
            break
    return dict(zip(labels, files, strict=True))


def texts_in(source: Any) -> dict[str, str]:
    """Return each text by its label, which is the text as it was written."""
    # Labels such as ice_cream stand for words with spaces.
    return {
        label: label if " " in label else label.replace("_", " ")
        for label in map(str, as_items(source))
    }


def squared(path: Path) -> Image.Image:
    """Return a picture on white, padded with the colour of its rim so that no part is cropped."""
    image = read_image(path, _SIDE)
    image.thumbnail((_SIDE, _SIDE))
    image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB")
    pixels = np.asarray(image)
    rim = np.vstack([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])
    colour = tuple(np.median(rim, axis=0).astype(int).tolist())
    return ImageOps.pad(image, (max(image.size),) * 2, color=colour)
