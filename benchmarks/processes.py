"""Whole processes: the command beside a cblearn script, the first run ever, and peak memory."""

import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from peer import peer_python
from studies import TIDY, simulated
from timing import timed

PEER_SCRIPT = """
import csv, sys
import numpy as np
from cblearn.embedding import STE
rows = [row[:3] for row in csv.reader(open(sys.argv[1]))][1:]
STE(random_state=0).fit(np.unique(rows, return_inverse=True)[1].reshape(-1, 3))
"""
LARGE_FIT = """
import sys, numpy as np, nearer
model = nearer.{}.fit(np.load(sys.argv[1]))
assert model.converged_
"""


def run(*command, **environment):
    """Seconds and peak memory in GB (on Linux)."""
    began = time.perf_counter()
    process = subprocess.Popen(command, env=os.environ | environment, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    return time.perf_counter() - began, usage.ru_maxrss / 1e6


def main(folder):
    command = [sys.executable, "-m", "nearer"]
    faces = TIDY / "faces36.csv"
    if faces.exists():
        ours = [*command, "fit", faces, "-o", folder / "map"]
        print(f"First run ever: {run(*ours, NUMBA_CACHE_DIR=str(folder / 'cache'))[0]:.1f} s")
        for name, process in (
            ("nearer fit", ours),
            ("With STE and no report", [*ours, "--method", "ste", "--no-report"]),
            ("cblearn script", [peer_python(), "-c", PEER_SCRIPT, faces]),
        ):
            print(f"{name} on faces36: {timed(partial(run, *process), patience=8)[0]:.2f} s")

    if "--quick" in sys.argv:  # the nuclear norm below takes minutes
        return
    study = simulated(4, seed=0)
    np.save(folder / "rows.npy", study.training)
    for estimator in ("STE(4)", "RankPGD(4)", f"NuclearPGD(4, radius={study.true_trace:.0f})"):
        seconds, peak = run(sys.executable, "-c", LARGE_FIT.format(estimator), folder / "rows.npy")
        print(f"{estimator} on {study.name}: {seconds:.1f} s, {peak:.2f} GB", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
