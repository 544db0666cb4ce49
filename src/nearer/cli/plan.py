"""nearer plan"""

from pathlib import Path

import numpy as np

from nearer.cli.inputs import files_read, read_aloud
from nearer.cli.terminal import showing_progress, write_tables
from nearer.io.options import ReadOptions
from nearer.io.outputs.atomic import check_outputs
from nearer.report.plans import plan_in_words
from nearer.study.planning import Design, basis_of, plan
from nearer.workers import Workers


def run(
    sources: list[Path],
    options: ReadOptions,
    items: int | None,
    dimension: int | None,
    noise: float | None,
    observer: str | None,
    budgets: list[int] | None,
    seed: int,
    output: Path | None,
    workers: Workers,
) -> None:
    check_outputs([output] if output else [], files_read(sources, options) if sources else [])
    pilot = read_aloud(sources, options)[0] if sources else None
    kind = None if sources else options.kind
    basis = basis_of(
        pilot, n_items=items, dimension=dimension, noise=noise, observer=observer, kind=kind
    )
    with showing_progress("Simulating"):
        table = plan(basis, budgets, np.random.default_rng(seed), workers)
    if output:
        write_tables({output: table})
    print(plan_in_words(table, basis if isinstance(basis, Design) else None))
