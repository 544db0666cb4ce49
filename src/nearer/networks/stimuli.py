"""The pictures or texts to describe, and the label of each."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from nearer.data.labels import name_some
from nearer.errors import InputError
from nearer.io.images import SUFFIXES, image_files, read_image
from nearer.io.item_list import as_items, notes_on_heading

_UNREAD = ".svg", ".heic", ".heif", ".avif", ".eps"
_SIDE = 512  # above what the usual networks take


def pictures_in(folder: Path, warn: Callable[[str], None]) -> dict[str, Path]:
    """Return each picture by its file's name, with the folder or the ending only where needed."""
    if not (files := image_files(folder)):
        raise InputError(f"The folder {folder} has no pictures.")
    others = (path.name for path in sorted(folder.rglob("*")) if path.suffix.lower() in _UNREAD)
    if len(unread := np.array(list(others), object)):
        warn(f"These pictures are left out. Save them as PNG or JPEG: {name_some(unread)}.")
    paths = [file.relative_to(folder) for file in files]
    for labels in (
        [path.stem for path in paths],
        [path.with_suffix("").as_posix() for path in paths],
        [path.as_posix() for path in paths],
    ):
        if len(set(labels)) == len(labels):
            break
    return dict(zip(labels, files, strict=True))


def texts_in(source: Any, warn: Callable[[str], None]) -> dict[str, str]:
    """Return each text by its label, which is the text as it was written."""
    labels = list(map(str, as_items(source)))
    if all(label.lower().endswith(SUFFIXES) for label in labels):
        raise InputError("These are names of pictures. Give the folder that holds them.")
    for note in notes_on_heading(source, labels):
        warn(note)
    # Labels such as ice_cream stand for words with spaces.
    return {label: label if " " in label else label.replace("_", " ") for label in labels}


def squared(path: Path) -> Image.Image:
    """Return a picture on white, padded with the colour of its rim so that no part is cropped."""
    image = read_image(path, _SIDE)
    scale = min(_SIDE / max(image.size), 1)
    image = image.resize((math.ceil(scale * image.width), math.ceil(scale * image.height)))
    image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB")
    pixels = np.asarray(image)
    rim = np.vstack([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])
    colour = tuple(np.median(rim, axis=0).astype(int).tolist())
    return ImageOps.pad(image, (max(image.size),) * 2, color=colour)
