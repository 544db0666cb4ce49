"""Pictures of the items, from a folder."""

import io
from collections import Counter, defaultdict
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from nearer.data.labels import Labels, as_text, name_some
from nearer.errors import InputError
from nearer.io.media import files_in
from nearer.io.spelling import unified

MAX_IMAGES = 5000

SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp", ".tif", ".tiff")
_MOST_PIXELS_IN_ALL, _LARGEST, _SMALLEST = 5_000_000, 160, 48


def image_files(folder: Path) -> list[Path]:
    """Return the pictures in a folder and those within it, less hidden ones."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder of images.")
    return files_in(folder, SUFFIXES)


def thumbnails(folder: Path, items: Labels) -> dict[int, bytes]:
    """Return small WebP pictures by the item's position.

    An item is named by a file's path, name or stem.
    """
    files = _matched(folder, list(map(as_text, items.tolist())))
    if not files:
        raise InputError(f"No image in {folder} is named after an item: {name_some(items)}.")
    if len(files) > MAX_IMAGES:
        raise InputError(f"{len(files):,} images are too many. The limit is {MAX_IMAGES:,}.")
    side = max(min(int((_MOST_PIXELS_IN_ALL / len(files)) ** 0.5), _LARGEST), _SMALLEST)
    return {item: _thumbnail(path, side) for item, path in files.items()}


def _matched(folder: Path, labels: list[str]) -> dict[int, Path]:
    files = image_files(folder)
    named: defaultdict[tuple[bool, str], list[Path]] = defaultdict(list)
    for path, text in zip(
        files, unified([file.relative_to(folder).as_posix() for file in files]), strict=True
    ):
        own = PurePosixPath(text)
        for name in {text, text.strip(), own.name, own.stem, str(own.with_suffix(""))}:
            named[True, name].append(path)
            named[False, name.casefold()].append(path)
    matched, ends = {}, [label.replace("\\", "/").rpartition("/")[2] for label in labels]
    lasts = Counter(ends)  # the experiment had its own folders
    for item, (label, last) in enumerate(zip(labels, ends, strict=True)):
        keys = [(True, label), (True, last), (False, label.casefold()), (False, last.casefold())]
        paths = next((named[key] for key in keys if key in named), [])
        paths = [path for path in paths if path == folder / label] or paths
        if paths and last != label and (True, label) not in named and lasts[last] > 1:
            continue  # the name alone does not tell this item from another
        if len({path.with_suffix("") for path in paths}) > 1:
            raise InputError(f"Both {paths[0]} and {paths[-1]} could be the image of {label!r}.")
        if paths:
            matched[item] = paths[0]
    return matched


def read_image(path: Path, side: int) -> Image.Image:
    """Return a picture upright and in RGBA. A large one may be reduced, but not below this side."""
    try:
        with Image.open(path) as whole:
            whole.draft(None, (side, side))
            image = ImageOps.exif_transpose(whole)
            if image.mode.startswith(("I", "F")):  # converting would clip it
                image = _in_eight_bits(np.asarray(image))
            return image.convert("RGBA")
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise InputError(f"Cannot read the image {path}: {error}") from error


def _thumbnail(path: Path, side: int) -> bytes:
    image = read_image(path, 2 * side)
    image.thumbnail((side, side))
    image.save(encoded := io.BytesIO(), "WEBP", quality=80, method=0, exif=b"", xmp=b"")
    return encoded.getvalue()


def _in_eight_bits(values: NDArray[Any]) -> Image.Image:
    """Scale grey levels by the usual range that holds them, so that dark pictures stay dark."""
    if values.dtype == np.int32 and values.min() < -(2**30):  # Pillow wraps unsigned ones around
        values = values.view(np.uint32)
    levels = np.nan_to_num(values.astype(float), posinf=0, neginf=0)
    peak, usual = np.abs(levels).max(), [255, 4095, 65535]
    usual = [1, *usual] if values.dtype.kind == "f" else usual
    white = next((own for own in usual if peak <= own), peak)
    if values.dtype.kind == "f" and 0 < peak < white / 20:  # in some other unit
        white = peak
    black = -white if levels.min() < -white / 20 else 0
    return Image.fromarray((255 * (levels - black) / (white - black)).clip(0).astype(np.uint8))
