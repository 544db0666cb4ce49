"""The scores of embeddings as a table to read."""

from typing import Any

import polars as pl

_HEADS = {"accuracy": "As it is", "cosine": "By cosine", "learned": "Learned transform"}


def scores_in_words(table: pl.DataFrame) -> str:
    """Return the table of `nearer.score_features` as text, with what its columns mean."""
    rows = [["Embedding", *_HEADS.values()]] + [
        [row["embedding"], *(_cell(row, name) for name in _HEADS)]
        for row in table.iter_rows(named=True)
    ]
    width = max(len(row[0]) for row in rows)
    lines = [
        f"{name:<{width}}" + "".join(f"  {cell:>19}" for cell in cells) for name, *cells in rows
    ]
    return "\n".join(
        [
            *map(str.rstrip, lines),
            "",
            f"Each is the percentage of answers predicted, with a 95% interval, on the same "
            f"{table['questions'][0]:,} questions.",
            f"Guessing scores {100 * table['chance'][0]:.1f}. The transform was learned without "
            "those questions' items, and nearer's map",
            "without the questions. An embedding that was fitted to these answers has seen them, "
            "and scores too high.",
        ]
        + ["Too few of the questions were repeated to give a noise ceiling."]
        * ("noise ceiling" not in table["embedding"])
    )


def _cell(row: dict[str, Any], name: str) -> str:
    if row[name] is None:
        return ""
    return "{:.1f} ({:.1f} to {:.1f})".format(
        *(100 * row[name + end] for end in ("", "_low", "_high"))
    )
