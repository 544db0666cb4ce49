"""nearer plan"""

from pathlib import Path

import numpy as np

from nearer.cli.inputs import files_read, read_aloud
from nearer.cli.terminal import showing_progress, write_tables
from nearer.io.atomic import check_outputs
from nearer.io.options import ReadOptions
from nearer.report.plans import plan_in_words
from nearer.study.planning import Design, plan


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
) -> None:
    check_outputs([output] if output else [], files_read(sources, options) if sources else [])
    pilot = read_aloud(sources, options)[0] if sources else None
    design = Design(items, dimension, noise, observer, None if sources else options.kind)
    with showing_progress("Simulating"):
        table = plan(pilot, design, budgets, np.random.default_rng(seed))
    if output:
        write_tables({output: table})
    print(plan_in_words(table, None if pilot else design.filled()))
