"""The files in a folder that can be stimuli: pictures, sounds and videos."""

from collections.abc import Container
from pathlib import Path

MEDIA_TYPES = {
    **{f".{own}": f"image/{own}" for own in ("png", "jpeg", "gif", "webp", "bmp", "avif")},
    **{f".{own}": f"audio/{own}" for own in ("wav", "ogg", "flac")},
    **{f".{own}": f"video/{own}" for own in ("mp4", "webm")},
    ".jpg": "image/jpeg",
    ".svg": "image/svg+xml",
    ".mp3": "audio/mpeg",
    ".m4a": "audio/mp4",
    ".opus": "audio/ogg",
}
NOT_IN_BROWSERS = ".tif", ".tiff", ".mov", ".avi", ".mkv", ".wmv", ".heic", ".aif", ".aiff", ".wma"


def files_in(folder: Path, suffixes: Container[str]) -> list[Path]:
    """Return the files with these endings in a folder and those within it, less hidden ones."""
    found = (path for path in sorted(folder.rglob("*")) if path.suffix.lower() in suffixes)
    return [
        path
        for path in found
        if "/." not in f"/{path.relative_to(folder).as_posix()}" and path.is_file()
    ]
