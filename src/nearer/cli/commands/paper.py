"""nearer paper"""

from functools import partial
from itertools import chain, product
from pathlib import Path
from typing import Annotated, Any

from nearer.cli.options import RandomSeed, Scale, Scheduler, number, output_to
from nearer.engine.workers import workers_at


def command(
    output: Annotated[Path, output_to("DIR", "Folder for the figure and tables.")] = Path(
        "paper-experiment"
    ),
    items: Annotated[int, number("Number of random points.", least=3)] = 64,
    dim: Annotated[
        list[int] | None, number("Their dimension; may be repeated. [default: 2 and 8]")
    ] = None,
    scale: Scale = 1.0,
    answers: Annotated[
        list[int] | None, number("Answers to fit; may be repeated. [default: 1,000 to 100,000]", 10)
    ] = None,
    trials: Annotated[int, number("Simulated studies for each.")] = 36,
    seed: RandomSeed = 0,
    scheduler: Scheduler = None,
) -> None:
    """Rerun the experiment of Jain et al. (2016). Writes its figure and the table behind it."""
    import polars as pl

    from nearer.cli.terminal import showing_status
    from nearer.design.paper_experiment import medians_of, run_trial
    from nearer.io.write.atomic import check_outputs, write_atomically
    from nearer.report.figures.experiment import draw_experiment

    outputs = [output / name for name in ("figure.png", "figure.pdf", "table.csv", "trials.csv")]
    check_outputs(outputs)
    budgets = sorted(set(answers or (1000, 3000, 10_000, 30_000, 100_000)))
    results: list[Any] = []
    with workers_at(scheduler) as workers, showing_status() as show:
        # Trials outermost, so that a dimension that cannot be fitted is refused at once.
        jobs, batch = list(product(range(trials), sorted(set(dim or (2, 8))))), workers.batch_size
        work = partial(run_trial, items, scale, budgets, seed, workers.threads_for(len(jobs)))
        for begin in range(0, len(jobs), batch):
            results += chain(*workers.run(work, *zip(*jobs[begin : begin + batch], strict=True)))
            show(f"Trial {jobs[begin][0] + 1} of {trials}")
    fits = pl.DataFrame(results, orient="row").sort("dimension", "answers", maintain_order=True)
    figure = draw_experiment(table := medians_of(fits), items)
    pictures = partial(figure.savefig, format="png", dpi=110), partial(figure.savefig, format="pdf")
    write_atomically(dict(zip(outputs, (*pictures, table.write_csv, fits.write_csv), strict=True)))
    for part in table.partition_by("dimension"):
        _print_medians(part, items)
    print(f"Wrote {', '.join(map(str, outputs))}")


def _print_medians(table: Any, n_items: int) -> None:
    import polars as pl

    from nearer.design.paper_experiment import COMPARED
    from nearer.theory import describe_bound

    last = table.row(-1, named=True)
    print(
        f"{n_items:,} items, d = {last['dimension']}, Bayes error {last['bayes_error']:.3f}. "
        f"Median held-out error / relative Frobenius error (trials: {last['trials']}):"
    )
    print(f"{'answers':>10}", *(f"{method:>17}" for method in COMPARED))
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
