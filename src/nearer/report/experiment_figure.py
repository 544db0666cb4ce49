"""The figure of the paper's experiment."""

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
_LARGEST_GRAM_ERROR_SHOWN = 5.0  # fits without a minimum would otherwise flatten the rest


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
        below.plot(shared["answers"], shared["fisher_gram_error"], "k:", label="Fisher prediction")
        above.set(title=f"{n_items:,} items, d = {part['dimension'][0]}", xscale="log")
        below.set(xlabel="Simulated answers", yscale="log")
        lowest = min(
            part["gram_error_q25"].to_numpy().min(), part["fisher_gram_error"].to_numpy().min()
        )
        highest = min(
            part["gram_error_q75"].to_numpy().max(), max(_LARGEST_GRAM_ERROR_SHOWN, 10 * lowest)
        )
        below.set_ylim(lowest / 1.2, highest * 1.2)
        below.set_xticks(shared["answers"], [f"{count:,}" for count in shared["answers"]])
        below.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        below.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
        for axis in (below.xaxis, below.yaxis):
            axis.set_minor_formatter(NullFormatter())
    grid[0, 0].set_ylabel("Held-out error")
    grid[1, 0].set_ylabel("Relative Frobenius error of G")
    legend = {line.get_label(): line for axes in grid[:, 0] for line in axes.get_lines()}
    figure.legend(
        legend.values(),
        list(map(str, legend)),
        loc="outside lower center",
        ncols=3,
        frameon=False,
        title=f"Medians of {table['trials'][0]} trials; bands span the quartiles",
    )
    return figure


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
