"""The default beside Salmon's OfflineEmbedding, which is told the dimension. Prints Markdown."""

import subprocess
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from against_cblearn import table_head, table_row
from peer import HERE, peer_python
from studies import TIDY, real, simulated
from timing import timed

import nearer

SECONDS = 40


def fit_salmon(study):
    """The seconds until it was nearly at its best, and that accuracy."""
    with tempfile.TemporaryDirectory() as folder:
        files = Path(folder, "training.npy"), Path(folder, "test.npy")
        np.save(files[0], study.training)
        np.save(files[1], study.held_out)
        command = [peer_python(), HERE / "peer_salmon.py", str(study.dimension), str(SECONDS)]
        said = subprocess.run([*command, *files], check=True, stdout=subprocess.PIPE).stdout
    return map(float, said.split()[-2:])


def main():
    studies = [simulated(1, 0), simulated(2, 0)]
    if TIDY.exists():
        studies += [real(name, 0)._replace(dimension=4) for name in ("faces36", "materials100")]
    table_head("Study", "Salmon", "Its accuracy", "`CKL`", "The default")
    for study in studies:
        their_time, their_accuracy = fit_salmon(study)
        cells = []
        for model in nearer.CKL(study.dimension), nearer.OrdinalEmbedding():
            model.fit(study.training)  # loads the kernels
            ratio = their_time / timed(partial(model.fit, study.training))[0]
            cells.append(
                f"{ratio:,.0f}×, {100 * (model.score(study.held_out) - their_accuracy):+.1f}"
            )
        table_row(study.name, f"{their_time:.1f} s", f"{100 * their_accuracy:.1f}", *cells)


if __name__ == "__main__":
    main()
