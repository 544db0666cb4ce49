"""The figure of the paper's experiment."""

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

# Okabe and Ito's colours, and markers that stay visible where the curves coincide.
_STYLES = {
    "rank-pgd": ("Rank-d PGD", "#0072B2", "o", 9),
    "nuclear": ("Nuclear norm", "#D55E00", "s", 5),
    "nuclear-debiased": ("Nuclear norm, debiased", "#009E73", "^", 5),
    "ste": ("Factored", "#E69F00", "x", 5),
}


def draw_experiment(table: pl.DataFrame, n_items: int) -> Figure:
    """A column for each dimension: held-out error above, Frobenius error below."""
    parts = table.partition_by("dimension")
    figure = Figure(figsize=(max(4.4 * len(parts), 6.4), 7), layout="constrained")
    grid = figure.subplots(2, len(parts), sharex=True, squeeze=False)
    for (above, below), part in zip(grid.T, parts, strict=True):
        _draw_methods(above, part, "holdout_error")
        _draw_methods(below, part, "gram_error")
        shared = part.unique("answers", maintain_order=True)
        above.axhline(shared["bayes_error"][0], color="black", ls="--", lw=1, label="Bayes error")
        below.plot(shared["answers"], shared["fisher_gram_error"], "k.:", label="Fisher prediction")
        above.set(title=f"{n_items:,} items, d = {part['dimension'][0]}", xscale="log")
        below.set(xlabel="Simulated answers", yscale="log")
        _limit_to_converged(below, part)
        budgets = shared["answers"].to_numpy()
        if (budgets[1:] / budgets[:-1] > (budgets[-1] / budgets[0]) ** 0.18).all():  # room for each
            below.set_xticks(budgets, [f"{count:,}" for count in budgets])
        below.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        below.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
        for axis in (below.xaxis, below.yaxis):
            axis.set_minor_formatter(NullFormatter())
    grid[0, 0].set_ylabel("Held-out error")
    grid[1, 0].set_ylabel("Relative Frobenius error of G")
    legend = {line.get_label(): line for axes in grid.flat for line in axes.get_lines()}
    figure.legend(
        legend.values(),
        list(map(str, legend)),
        loc="outside lower center",
        ncols=3,
        frameon=False,
        title=f"Medians and quartiles (trials: {table['trials'][0]})",
    )
    return figure


def _limit_to_converged(axes: Axes, table: pl.DataFrame) -> None:
    """Fits without a minimum have arbitrary errors, which would flatten the rest. Mark them."""
    is_settled = 2 * table["converged"] >= table["trials"]
    shown = table.filter(is_settled) if is_settled.any() else table
    errors = shown.select("gram_error_q25", "gram_error_q75", "fisher_gram_error").to_numpy()
    errors = errors[np.isfinite(errors)]
    axes.set_ylim(errors.min() / 1.2, errors.max() * 1.4)
    if not is_settled.all():
        budgets = table.filter(~is_settled)["answers"]
        axes.plot(
            budgets,
            np.ones(len(budgets)),
            "k*",
            transform=axes.get_xaxis_transform(),
            clip_on=False,
            label="A method mostly did not converge",
        )


def _draw_methods(axes: Axes, table: pl.DataFrame, error: str) -> None:
    for method, (label, colour, marker, size) in _STYLES.items():
        rows = table.filter(method=method)
        quartiles = rows[f"{error}_q25"], rows[f"{error}_q75"]
        axes.fill_between(rows["answers"], *quartiles, color=colour, alpha=0.13, lw=0)
        axes.plot(
            rows["answers"],
            rows[error],
            color=colour,
            marker=marker,
            ms=size,
            mfc="none",
            label=label,
        )
    axes.grid(alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)
