"""Refusing work that memory cannot hold, before the system kills it."""

from nearer.errors import InputError
from nearer.runtime import control_groups

_SURELY_FITS = 100e6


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
    room = [psutil.virtual_memory().available, control_groups.free_memory()]
    if psutil.LINUX and (limit := process.rlimit(psutil.RLIMIT_AS)[0]) > 0:
        room.append(limit - used.vms)
    return max(min(room), 0)
