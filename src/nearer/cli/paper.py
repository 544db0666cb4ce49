"""nearer paper"""

from functools import partial
from itertools import chain, product
from pathlib import Path

import polars as pl

from nearer.cli.terminal import showing_status
from nearer.io.outputs.atomic import Writer, check_outputs, write_atomically
from nearer.report.experiment_figure import draw_experiment
from nearer.study.experiment import METHODS, Trial, run_trial, summarize
from nearer.theory import describe_bound
from nearer.workers import Workers


def run(
    folder: Path,
    n_items: int,
    dimensions: list[int],
    scale: float,
    budgets: list[int],
    n_trials: int,
    seed: int,
    workers: Workers,
) -> None:
    outputs = [folder / name for name in ("figure.png", "figure.pdf", "table.csv", "trials.csv")]
    check_outputs(outputs)
    results: list[Trial] = []
    with showing_status() as show:
        # Trials outermost, so that a dimension that cannot be fitted is refused at once.
        jobs = list(product(range(n_trials), dimensions))
        work = partial(run_trial, n_items, scale, budgets, seed, workers.threads_for(len(jobs)))
        batch = workers.count * (workers.n_threads or 1)
        for begin in range(0, len(jobs), batch):
            results += chain(*workers.run(work, *zip(*jobs[begin : begin + batch], strict=True)))
            show(f"Trial {jobs[begin][0] + 1} of {n_trials}")
    trials = pl.DataFrame(results, orient="row").sort("dimension", "answers", maintain_order=True)
    table = summarize(trials)
    figure = draw_experiment(table, n_items)
    writers: list[Writer] = [
        partial(figure.savefig, format="png", dpi=110),
        partial(figure.savefig, format="pdf"),
        table.write_csv,
        trials.write_csv,
    ]
    write_atomically(dict(zip(outputs, writers, strict=True)))
    for part in table.partition_by("dimension"):
        _print_medians(part, n_items)
    print(f"Wrote {', '.join(map(str, outputs))}")


def _print_medians(table: pl.DataFrame, n_items: int) -> None:
    last = table.row(-1, named=True)
    print(
        f"{n_items:,} items, d = {last['dimension']}, Bayes error {last['bayes_error']:.3f}. "
        f"Median held-out error / relative Frobenius error (trials: {last['trials']}):"
    )
    print(f"{'answers':>10}", *(f"{method:>17}" for method in METHODS))
    mostly_failed = pl.col("converged") < pl.col("trials") / 2
    for rows in table.with_columns(failed=mostly_failed).partition_by("answers"):
        cells = rows.select("holdout_error", "gram_error", "failed").iter_rows()
        print(
            f"{rows['answers'][0]:>10,}",
            *(
                f"{'*' * failed}{error:.3f} / {gram:<#5.3g}".rjust(17)
                for error, gram, failed in cells
            ),
        )
    if table.select(mostly_failed.any()).item():
        print(
            "* Most of these fits did not converge: with so few answers there is often no minimum."
        )
    bound = describe_bound(last["prediction_bound"], last["excess_risk_of_guessing"])
    print(
        f"Theorem 1, for the nuclear-norm fit with its diagonal bounded too: at "
        f"{last['answers']:,} answers\nthe excess log-loss is {bound}.\n"
    )
