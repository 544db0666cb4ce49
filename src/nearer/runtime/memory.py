"""Refusing work that memory cannot hold, before the system kills it."""

from contextlib import suppress
from pathlib import Path

from nearer.errors import InputError

_SURELY_FITS = 100e6
_GROUPS = Path("/sys/fs/cgroup")


def refuse_beyond_memory(n_bytes: float, work: str, advice: str = "") -> None:
    """Raise `InputError`, naming the `work` and giving the `advice`, unless this much
    memory is free.
    """
    if n_bytes > _SURELY_FITS and n_bytes > (free := free_bytes()):
        raise InputError(
            f"{work} would need about {n_bytes / 1e9:,.1f} GB of memory, and {free / 1e9:,.1f} GB "
            f"is free. {advice}".rstrip()
        )


def free_bytes() -> float:
    """Return how much more memory this process may take, under the tightest of its limits."""
    import psutil

    process = psutil.Process()
    used = process.memory_info()
    room = [psutil.virtual_memory().available, *(limit - used.rss for limit in _group_limits())]
    if psutil.LINUX and (limit := process.rlimit(psutil.RLIMIT_AS)[0]) > 0:
        room.append(limit - used.vms)
    return max(min(room), 0)


def _group_limits() -> list[int]:
    """Containers and batch systems such as Slurm allot memory through Linux's control groups."""
    files = []
    with suppress(OSError):
        for line in Path("/proc/self/cgroup").read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            for group in (own := Path(path.lstrip("/")), *own.parents):
                if "memory" in controllers:
                    files.append(_GROUPS / "memory" / group / "memory.limit_in_bytes")
                elif not controllers:
                    files.append(_GROUPS / group / "memory.max")
    limits = []
    for file in files:
        with suppress(OSError, ValueError):  # no such group here, or "max"
            limits.append(int(file.read_text()))
    return limits
