"""What a container or a batch system such as Slurm allots, through Linux's control groups."""

import math
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

_GROUPS, _MEMBERSHIP = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")


@cache
def cpu_quota() -> float:
    """Return how many cores' worth of time the tightest quota allows, or infinity."""
    quotas = [math.inf]
    for folder, is_unified in _folders("cpu"):
        names = ["cpu.max"] if is_unified else ["cpu.cfs_quota_us", "cpu.cfs_period_us"]
        with suppress(OSError, ValueError):  # no such group here, or "max"
            quota, period = map(int, " ".join((folder / own).read_text() for own in names).split())
            quotas += [quota / period] if quota > 0 else []
    return min(quotas)


def free_memory() -> float:
    """Return the bytes that the tightest limit leaves, after all the processes that share it."""
    room = [math.inf]
    for folder, is_unified in _folders("memory"):
        names = ("max", "current") if is_unified else ("limit_in_bytes", "usage_in_bytes")
        with suppress(OSError, ValueError):
            limit, used = (int((folder / f"memory.{own}").read_text()) for own in names)
            room.append(limit - used + _cached(folder, "" if is_unified else "total_"))
    return min(room)


def _cached(folder: Path, prefix: str) -> int:
    """Return the bytes of files that count as used, but that the system gives up on demand."""
    with suppress(OSError):
        counts = dict(line.split() for line in (folder / "memory.stat").read_text().splitlines())
        return sum(int(counts.get(f"{prefix}{age}_file", 0)) for age in ("active", "inactive"))
    return 0


def _folders(controller: str) -> Iterator[tuple[Path, bool]]:
    """Yield this process's groups and those around them, each with whether it is of version 2."""
    with suppress(OSError):
        for line in _MEMBERSHIP.read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if not controllers or controller in controllers.split(","):
                for group in (own := Path(path.lstrip("/")), *own.parents):
                    yield _GROUPS / (controllers and controller) / group, not controllers
