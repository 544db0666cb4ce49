"""Files, on disk or out of an archive."""

import gzip
import io
import mmap
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import BinaryIO, NamedTuple, cast

from bs4.dammit import UnicodeDammit

from nearer.errors import InputError

MAX_FILE_BYTES = 8 << 30
MAX_UNPACKED_BYTES = 4 << 30
# Answers shrink some 3 to 30 times. Small archives may shrink more.
MAX_COMPRESSION, ALWAYS_UNPACKED_BYTES = 200, 256 << 20

_ENCODINGS = ["utf-8", "windows-1252", "latin-1"]
_BYTES_PER_READ = 1 << 24


class File(NamedTuple):
    """A file's content, with the name by which messages call it."""

    source: str  # what messages call it
    name: str
    content: Path | bytes

    @classmethod
    def at(cls, path: Path) -> File:
        """Return the file at a path, or refuse one past the limit of size."""
        if not path.stat().st_size or not path.is_file():  # a pipe can be read only once
            return cls(str(path), path.name, path.read_bytes())
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(
                f"{path} is larger than the limit of {MAX_FILE_BYTES >> 30} GiB a file."
            )
        return cls(str(path), path.name, path)

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix.lower()

    def open(self) -> BinaryIO:
        return (
            self.content.open("rb") if isinstance(self.content, Path) else io.BytesIO(self.content)
        )

    def view(self) -> bytes:
        """The bytes, read only as far as they are looked at."""
        if isinstance(self.content, bytes):
            return self.content
        with self.open() as file:
            return cast(bytes, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))

    def text(self) -> str:
        return decoded(self.source, self.view()[:])

    def for_polars(self) -> Path | bytes:
        """Polars would take a relative path that starts with ~ for one in the home folder."""
        return self.content.absolute() if isinstance(self.content, Path) else self.content


def decoded(source: str, data: bytes) -> str:
    """Return the bytes as text, or raise `InputError` that names the source."""
    # A byte-order mark decides. Without one, the first of the encodings that fits.
    text = UnicodeDammit(data, user_encodings=_ENCODINGS).unicode_markup if data else ""
    if text is None or "\0" in text:
        raise InputError(
            f"{source} is not a text file. If it has another format that nearer reads, give it "
            "that format's ending, such as .xlsx or .zip."
        )
    return text


@contextmanager
def opening(file: File, what: str, *faults: type[Exception]) -> Iterator[None]:
    """Put a library's complaint about the file into one line that names it."""
    expected: tuple[type[Exception], ...] = (
        *faults,
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        ValueError,
    )
    try:
        yield
    except InputError:
        raise
    except expected as error:
        reason = str(error).partition("\n")[0][:200].rstrip(". ")
        raise InputError(
            f"{file.source} is cut short, damaged, or not {what}: {reason}."
        ) from error


def gunzipped(file: File) -> File:
    """Return the content of a gzip file, in memory."""
    parts, size = [], 0
    with opening(file, "a gzip file", gzip.BadGzipFile), file.open() as packed:
        unpacking = gzip.GzipFile(fileobj=packed)
        while part := unpacking.read(_BYTES_PER_READ):
            parts.append(part)
            size += len(part)
            refuse_oversized(file, size, packed.tell())
    return File(file.source, file.name[: -len(".gz")], b"".join(parts))


def unzipped(file: File, suffixes: set[str]) -> list[File]:
    """The members with these endings. Nothing is written to disk."""
    # An encrypted member is a RuntimeError, and so is an unknown compression.
    with (
        opening(file, "a zip file without a password", RuntimeError, OSError),
        file.open() as packed,
        zipfile.ZipFile(packed) as archive,
    ):
        members = [
            member
            for member in archive.infolist()
            if is_table(PurePosixPath(member.filename), suffixes) and not member.is_dir()
        ]
        _refuse_oversized_members(file, members)
        return [
            File(f"{member.filename} in {file.source}", member.filename, archive.read(member))
            for member in members
        ]


def refuse_oversized_zip(file: File) -> None:
    """Raise `InputError` if a format that is a zip file inside would unpack past the limit."""
    with file.open() as packed:
        if zipfile.is_zipfile(packed):
            _refuse_oversized_members(file, zipfile.ZipFile(packed).infolist())


def _refuse_oversized_members(file: File, members: list[zipfile.ZipInfo]) -> None:
    # zipfile reads no more of a member than the size that it declares.
    refuse_oversized(file, sum(member.file_size for member in members), len(file.view()))


def refuse_oversized(file: File, unpacked: int, packed: int) -> None:
    """Raise `InputError` if these sizes in bytes are past the limit for an archive."""
    if unpacked > min(max(MAX_COMPRESSION * packed, ALWAYS_UNPACKED_BYTES), MAX_UNPACKED_BYTES):
        raise InputError(
            f"{file.source} unpacks past the limit for an archive: {MAX_UNPACKED_BYTES >> 30} GiB, "
            f"and above {ALWAYS_UNPACKED_BYTES >> 20} MiB, {MAX_COMPRESSION} times its own size. "
            "If you trust it, unpack it first."
        )


def is_table(path: PurePosixPath, suffixes: set[str]) -> bool:
    """Whether the path has one of the endings, and is no hidden file of macOS or Excel."""
    is_hidden = any(part.startswith((".", "~$", "__MACOSX")) for part in path.parts)
    return path.suffix.lower() in suffixes and not is_hidden
