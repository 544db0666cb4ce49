"""The features and the pictures that belong to a served study."""

from pathlib import Path

from nearer.io.store.location import STIMULI_NAME, written_settings


def features_of(folder: Path) -> list[Path]:
    """Return the study's tables of features."""
    names = written_settings(folder).get("features", [])
    return [folder / own for own in ([names] if isinstance(names, str) else names)]


def pictures_of(folder: Path) -> Path | None:
    """Return the folder of the study's pictures, if it has any and a report can hold them."""
    from nearer.io.images import MAX_IMAGES, image_files

    copies = folder / STIMULI_NAME
    return copies if copies.is_dir() and 0 < len(image_files(copies)) <= MAX_IMAGES else None
