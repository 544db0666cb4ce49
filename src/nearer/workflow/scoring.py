"""From tables and answers to the scores of `nearer score`."""

from typing import Any

import numpy as np
import polars as pl

from nearer.analysis.embedding_scores import score_embeddings
from nearer.data.answers import Answers
from nearer.workflow.features import tables_for
from nearer.workflow.swap_check import stop_if_swapped


def score_tables(
    given: Any, answers: Answers, random: np.random.Generator
) -> tuple[pl.DataFrame, list[str]]:
    """Return the scores of each table, and of each block where it has several, and any notes."""
    stop_if_swapped(answers)
    tables, embeddings = tables_for(given, answers), {}
    for table in tables:
        embeddings[table.name] = table.blocks
        if len(layers := [own for own in table.blocks if not own.are_categories]) > 1:
            embeddings |= {own.name: [own] for own in layers if own.name != table.name}
    notes = [note for table in tables for note in table.notes]
    return score_embeddings(embeddings, answers, random), notes
