"""Giving a method the features of a study's items, with an account of what they lack."""

from typing import Any

import numpy as np
import polars as pl

from nearer.analysis.embedding_scores import score_embeddings
from nearer.data.answers import Answers
from nearer.data.labels import name_some, positions
from nearer.errors import InputError
from nearer.io.features.reading import FeatureTable, read_features
from nearer.methods.base import Method
from nearer.methods.bayesian.features.space import FeatureSpace
from nearer.methods.bayesian.method import OrdinalEmbedding
from nearer.workflow.swap_check import stop_if_swapped


def with_features(method: Method, given: Any, answers: Answers) -> Method:
    """Return a copy of the method that uses these features, or none if `given` is None."""
    if given is None:
        return method.guided_by(None)
    if not method.takes_features:
        raise InputError(f"Only the default method can use features, and {method.name} cannot.")
    tables = tables_for(given, answers)
    blocks = [block for table in tables for block in table.blocks]
    notes = [note for table in tables for note in table.notes]
    return method.guided_by(FeatureSpace.of(blocks, answers, notes))


def tables_for(given: Any, answers: Answers) -> list[FeatureTable]:
    """Read features, and note the judged items that a table lacks. One that has none is refused."""
    tables, judged = read_features(given, answers.items), answers.items[answers.uses() > 0]
    for table in tables:
        described = table.blocks[0].items
        if len(lacking := judged[positions(judged, described) < 0]) == len(judged):
            raise InputError(
                f"The first column of {table.name} must name the items. It has "
                f"{name_some(described, 3)}, and the answers have {name_some(judged, 3)}."
            )
        if len(lacking):
            table.notes.append(
                f"{table.name} has no row for {len(lacking):,} of the {len(judged):,} items: "
                f"{name_some(lacking)}."
            )
    return tables


def features_of_pilot(given: Any, pilot: Answers | None) -> FeatureSpace | None:
    """Return the features for a plan, which needs a pilot to tell what they are worth."""
    if given is None:
        return None
    if pilot is None:
        raise InputError("Only a pilot's answers can show what features are worth. Give some.")
    return with_features(OrdinalEmbedding(), given, pilot).features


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
    return score_embeddings(embeddings, answers, random), [
        note for table in tables for note in table.notes
    ]
