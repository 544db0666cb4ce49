"""The scores of embeddings as a table to read."""

from typing import Any

import polars as pl

_HEADS = {"accuracy": "As it is", "cosine": "By cosine", "learned": "Learned transform"}
_ON_REPEATS = {"repeats": "As it is", "learned_repeats": "Learned transform"}


def scores_in_words(table: pl.DataFrame) -> str:
    """Return the table of `nearer.score_features` as text, with what its columns mean."""
    first, repeats = table.row(0, named=True), ["Too few questions recur to give a noise ceiling."]
    if "repeats" in first:
        repeats = [
            f"On the {first['repeated_questions']:,} of those questions that were asked more than "
            "once, people's disagreement sets a ceiling.",
            "Its range is the least and the most that their agreement allows.",
            "",
            *_lines(table, _ON_REPEATS),
        ]
    return "\n".join(
        [
            *_lines(table.drop_nulls("accuracy"), _HEADS),
            "",
            f"Each is the percentage of answers predicted, with a 95% interval, on the same "
            f"{first['questions']:,} questions.",
            f"Guessing scores {100 * first['chance']:.1f}. The transform was learned without "
            "those questions' items, and nearer's map",
            "without the questions. An embedding that was fitted to these answers has seen them, "
            "and scores too high.",
            "",
            *repeats,
        ]
    )


def _lines(table: pl.DataFrame, heads: dict[str, str]) -> list[str]:
    rows = [["Embedding", *heads.values()]] + [
        [row["embedding"], *(_cell(row, name) for name in heads)]
        for row in table.iter_rows(named=True)
    ]
    width = max(len(row[0]) for row in rows)
    return [
        (f"{name:<{width}}" + "".join(f"  {cell:>19}" for cell in cells)).rstrip()
        for name, *cells in rows
    ]


def _cell(row: dict[str, Any], name: str) -> str:
    if row[name] is None:
        return ""
    return "{:.1f} ({:.1f} to {:.1f})".format(
        *(100 * row[name + end] for end in ("", "_low", "_high"))
    )
