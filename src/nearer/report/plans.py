"""A plan as a table to read."""

from typing import TYPE_CHECKING

import polars as pl

from nearer.design.costs import MINUTES_OF_READING, Terms

if TYPE_CHECKING:
    from nearer.design.planning import Design

_HEADS = (
    "Answers",
    "Per item",
    "People",
    "Cost",
    "Accuracy",
    "Map error",
    "Excess log-loss",
    "Paper's bound",
)


def plan_in_words(table: pl.DataFrame, design: Design | None, terms: Terms) -> str:
    """Return a plan's table as text, with what it assumes.

    Without a `design`, it came from a pilot.
    """
    basis = "Simulated from plausible maps of the pilot, with questions and people like its own."
    if design:
        basis = (
            f"Simulated for {design.n_items:,} items in {design.dimension} dimensions, with "
            f"random {design.kind} questions.\nThe observer is '{design.observer}', and disagrees "
            f"with the true map on {design.noise:.0%} of triplets."
        )
    rows = [
        (
            f"{row['answers']:,}",
            f"{row['answers_per_item']:,.0f}",
            f"{row['people']:,}",
            f"{row['cost']:,.0f}",
            f"{row['accuracy']:.1%}",
            f"{row['map_error']:.0%}",
            f"{row['excess_loss']:.4f}",
            "" if row["paper_bound"] is None else f"{row['paper_bound']:.3g}",
        )
        for row in table.iter_rows(named=True)
    ]
    lines = [
        "  ".join(cell.rjust(max(len(head), 9)) for cell, head in zip(row, _HEADS, strict=True))
        for row in (_HEADS, *rows)
    ]
    return "\n".join(
        [
            basis,
            "",
            *lines,
            "",
            f"Each person takes {terms.minutes:.1f} minutes: {terms.per_person:,} questions of "
            f"{terms.seconds:.1f} s, {terms.checks} of them checks, and {MINUTES_OF_READING} "
            "minutes for the instructions.",
            f"The cost is their pay at {terms.hourly_pay:g} an hour, without any platform's fee.",
            "Accuracy is on further answers. Even the true map would score only about "
            f"{table['best_accuracy'][0]:.1%}.",
            "Map error is how far an item lies from its true place, as a share of the map's "
            "radius.",
            "Excess log-loss is over the true map's. Theorem 1 of Jain et al. (2016) bounds it "
            "in the worst",
            "case, with 95% confidence, for triplets under their model. A bound above 0.69 says "
            "nothing.",
        ]
    )
