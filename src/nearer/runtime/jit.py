"""How kernels are compiled: lazily, without the GIL, and cached on disk."""

import logging
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numba
import numpy as np
from llvmlite import binding as llvm
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.codegen import get_host_cpu_features
from numba.core.runtime import rtsys
from numba.extending import register_jitable
from numpy.typing import NDArray

Floats = NDArray[np.float32]

# Everything in LLVM's "fast" set except the promise that no value is NaN or infinite:
# a line search must be able to see that a step overflowed.
FAST_MATH = {"nsz", "arcp", "contract", "reassoc"}
_OPTIONS = {"nogil": True, "fastmath": FAST_MATH, "error_model": "numpy", "no_cfunc_wrapper": True}
INLINED = {**_OPTIONS, "forceinline": True, "_nrt": False}

# Numba checks a cached kernel against its own file only. Naming it after every file that holds
# compiled code makes an edit to a function that it calls miss the cache too.
_SOURCES = map(Path.read_bytes, sorted(Path(__file__).parents[1].rglob("*.py")))
_DIGEST = zlib.crc32(b"".join(source for source in _SOURCES if __name__.encode() in source))
# Numba tells CPUs apart within a kernel's index. But two nodes that fill it at once could each list
# the other's code, so the name has the CPU too. With the version, no upgrade meets old files.
_PLATFORM = f"{llvm.get_host_cpu_name()} {get_host_cpu_features()} {numba.__version__}"
_DIGEST = zlib.crc32(_PLATFORM.encode(), _DIGEST)


class _Cache(FunctionCache):
    """A cache whose faults, such as a file cut short or a full disk, only cost a compilation."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Numba's version refreshes the context, which imports the whole compiler. Cached code
        # needs only the runtime.
        rtsys.initialize(context)
        try:
            found = self._load_overload(signature, context)
        except PermissionError:  # on Windows, another process is replacing the file
            return None
        except Exception:  # unpickling a damaged file can raise anything
            with suppress(OSError):
                self.flush()
            return None
        # Two processes that save two versions of a kernel at once may pick the same file for them.
        return found if found and found.signature.args == tuple(signature) else None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(Exception):  # it reads the index again
            super().save_overload(signature, compiled)


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that Python calls."""
    function.__qualname__ += f"_{_DIGEST:08x}"
    compiled = numba.njit(**_OPTIONS)(function)
    with suppress(RuntimeError):  # no writable cache folder: compile in every process
        compiled._cache = _Cache(function)
    return compiled


def stage[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that only kernels call. In Python it stays a plain function.

    It is always inlined, so that the loop around it can vectorise. Otherwise a fresh kernel would
    also call another copy of it than a cached one does, and round differently. It cannot allocate,
    which spares compiling reference counts.
    """
    return register_jitable(**INLINED)(function)


def allocating_stage[Function: Callable[..., Any]](function: Function) -> Function:
    """Do as `stage`, for a function that makes arrays."""
    return register_jitable(**INLINED | {"_nrt": True})(function)


def read_only(array: NDArray[Any]) -> NDArray[Any]:
    """Return a read-only view.

    Numba compiles anew for those, so any array that may be one passes as one.
    """
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view


class _FirstCompilation(event.Listener):
    """Acts once, when one of our kernels is not in the cache."""

    def __init__(self, act: Callable[[], None]) -> None:
        self._act, self._is_due = act, True

    def on_start(self, compilation: Any) -> None:
        if self._is_due and compilation.data["dispatcher"].__module__.startswith("nearer."):
            self._is_due = False
            self._act()

    def on_end(self, compilation: Any) -> None:
        pass


@contextmanager
def at_first_compilation(act: Callable[[], None]) -> Iterator[None]:
    """Call `act` if a kernel has to be compiled meanwhile."""
    with event.install_listener("numba:compile", _FirstCompilation(act)):
        yield


def _explain_the_pause() -> None:
    logging.getLogger("nearer").warning(
        "Compiling the code that this task needs. That takes 5 to 20 s, once for each kind of task "
        "on this machine."
    )


event.register("numba:compile", _FirstCompilation(_explain_the_pause))
