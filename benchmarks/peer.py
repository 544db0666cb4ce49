"""cblearn and Salmon, in an environment of their own: cblearn pins NumPy 1, up to Python 3.12."""

import hashlib
import os
import subprocess
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
from studies import Study

HERE = Path(__file__).resolve().parent
CAP_SECONDS = 900
EVERY_FIT = [
    f"{method}-{d}" for method in ("STE", "TSTE", "CKL", "GNMDS", "SOE") for d in (2, 4, 8)
]


@cache
def peer_python() -> str:
    """The interpreter named by CBLEARN_PYTHON, or one set up in benchmarks/.peer."""
    if given := os.environ.get("CBLEARN_PYTHON"):
        return given
    python = HERE / ".peer" / "bin" / "python"
    if not python.exists():
        subprocess.run(["python3.12", "-m", "venv", HERE / ".peer"], check=True)
    peers = ["cblearn==0.4.0", "salmon-triplets==1.0.3", "pydantic<2"]
    subprocess.run([python, "-m", "pip", "install", "-q", *peers], check=True)
    return str(python)


def fit_peer(method: str, study: Study, seed: int) -> tuple[float, np.ndarray | None]:
    """Seconds and the embedding, or the cap and None."""
    with tempfile.TemporaryDirectory() as folder:
        rows, result = Path(folder, "rows.npy"), Path(folder, "result.npz")
        np.save(rows, study.training)
        arguments = [method, str(study.dimension), str(seed), rows, result]
        command = [peer_python(), HERE / "peer_fit.py", *arguments]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
            process.stdout.readline()  # the cap starts once it is ready to fit
            try:
                process.wait(CAP_SECONDS)
            except subprocess.TimeoutExpired:
                process.kill()
                return CAP_SECONDS, None
        with np.load(result) as saved:
            return float(saved["seconds"]), saved["embedding"]


def peer_maps(rows: np.ndarray, n_items: int, seed: int, names=EVERY_FIT) -> dict[str, np.ndarray]:
    """cblearn's map for each "METHOD-DIMENSION", with NaN for items that are in no row.

    They take long and do not change, so they are kept in benchmarks/.maps.
    """
    rows = np.ascontiguousarray(rows, np.int64)
    key = hashlib.sha256(rows.tobytes() + repr((n_items, seed, list(names))).encode()).hexdigest()
    kept = HERE / ".maps" / f"{key[:20]}.npz"
    if not kept.exists():
        kept.parent.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=kept.parent) as folder:
            given, result = Path(folder, "rows.npy"), Path(folder, "result.npz")
            np.save(given, rows)
            arguments = [given, str(n_items), str(seed), result, *names]
            subprocess.run([peer_python(), HERE / "peer_maps.py", *arguments], check=True)
            result.replace(kept)
    is_seen = np.isin(np.arange(n_items), rows)[:, None]
    with np.load(kept) as maps:
        return {name: np.where(is_seen, points, np.nan) for name, points in maps.items()}
