"""Running a whole process, for its time and its peak memory."""

import os
import subprocess
import time


def run(*command, **environment):
    """Seconds and peak memory in GB (on Linux)."""
    began = time.perf_counter()
    process = subprocess.Popen(command, env=os.environ | environment, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    return time.perf_counter() - began, usage.ru_maxrss / 1e6
