"""Starting the background processes, and starting them again if they end."""

import logging
import os
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from nearer.server.study import Study

_MODULE, _SECONDS_BEFORE_A_RESTART = "nearer.server.background", 5
_THREAD_COUNTS = "NUMBA_NUM_THREADS", "POLARS_MAX_THREADS", "OPENBLAS_NUM_THREADS"


@contextmanager
def fitting_beside(study: Study, name: str) -> Iterator[None]:
    """Keep the processes running. `name` tells this server from others of the study."""
    cores = str(max((os.process_cpu_count() or 1) - 1, 1))  # one is left to the requests
    environment = dict.fromkeys(_THREAD_COUNTS, cores) | dict(os.environ)
    stopped, running = threading.Event(), dict[str, subprocess.Popen[bytes]]()

    def supervise(role: str) -> None:
        command = [sys.executable, "-P", "-m", _MODULE, role, str(study.folder.resolve()), name]
        while not stopped.is_set():
            # In a group of its own, so that Ctrl-C goes to the server alone.
            with subprocess.Popen(
                command, stdin=subprocess.PIPE, env=environment, process_group=0
            ) as process:
                running[role] = process
                assert process.stdin is not None
                with suppress(BrokenPipeError):  # it gets the settings that the server has
                    process.stdin.write(study.settings.model_dump_json().encode() + b"\n")
                    process.stdin.flush()
                process.wait()
            if not stopped.wait(_SECONDS_BEFORE_A_RESTART):
                logging.getLogger("nearer").warning("A fitting process ended, and starts again.")

    for role in ("choose", "assess"):
        threading.Thread(target=supervise, args=[role], daemon=True).start()
    try:
        yield
    finally:
        stopped.set()
        for process in list(running.values()):
            process.kill()
            process.wait()
