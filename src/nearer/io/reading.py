"""`nearer.read`: from files, frames and arrays to answers, with an account of every row."""

import warnings
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import accumulate
from os import PathLike
from pathlib import Path
from typing import Any

from nearer.answers import Answers
from nearer.cluster import workers_of
from nearer.errors import FitWarning, InputError
from nearer.io import accounting
from nearer.io.attention import add_attention_checks
from nearer.io.cells import Cells
from nearer.io.choices import best_coding
from nearer.io.cluster_reading import read_on
from nearer.io.duplicates import refuse_copies, set_aside_resent
from nearer.io.gathering import gather
from nearer.io.headers import Recognised
from nearer.io.item_names import with_names
from nearer.io.options import USERS_OPTIONS, ReadOptions
from nearer.io.pooling import as_numbers, pooled
from nearer.io.spelling import is_missing_word, warn_of_lookalikes
from nearer.io.triage import ANSWER, Triage
from nearer.kinds import parse_kind
from nearer.workers import THIS_PROCESS, Workers


def read(source: Any, *, client: Any = None, **options: Any) -> Answers:
    """Read answers from a file, a folder, a data frame, an array or `Answers`, or a list of them.

    Exports of Salmon, NEXT, tripletTools, jsPsych and MLDS, nearer's own layouts, and three
    columns without a header need no options. `answers.account` says how the source was read.
    Columns are given by name, by number from 1, or by a pattern such as "stim*".

    Args:
        kind: "triplet", "quadruplet", "odd-one-out", "most-central", "rank" or "pick".
        columns: Those of the items. Without `choice`, their order is the answer.
        choice: The column that says which option was chosen, or which ones in turn.
        choice_values: What it holds for each option, such as the keys ["f", "j"].
        participant, question, sampler, response_time, query_id: Their columns, if the names are
            not the usual ones. "" leaves one out.
        header: Whether the first row names the columns, where that cannot be told.
        sheet: The sheets of a workbook or the variables of a MATLAB file, by name or pattern.
        labels: Names for numbered items: a file, a list or a mapping.
        client: A Dask client, whose workers then read and keep the rows, and run what is fitted.
        swap: Whether to read near as far and far as near.
    """
    if unknown := sorted(set(options) - set(USERS_OPTIONS)):
        raise TypeError(f"read() has no option {unknown[0]!r}. It has {', '.join(USERS_OPTIONS)}.")
    answers = read_with(source, ReadOptions(**options), workers_of(client))
    aside = answers.account.set_aside if answers.account else {}
    if faults := [
        f"{aside[why].count:,} where {why.value}" for why in accounting.FAULTS if why in aside
    ]:
        message = (
            f"Rows were set aside: {'; '.join(faults)}. Print `answers.account` for the places."
        )
        warnings.warn(message, FitWarning, stacklevel=2)
    return answers


def read_with(source: Any, options: ReadOptions, workers: Workers = THIS_PROCESS) -> Answers:
    if options.kind is not None:
        parse_kind(options.kind)  # a misspelt one is refused before anything is read
    sources = list(source) if isinstance(source, Iterable) and not _is_one(source) else [source]
    if workers is THIS_PROCESS:
        return _read_here(sources, options)
    if sources and all(isinstance(each, str | PathLike) for each in sources):
        return read_on(workers, _read_here, list(map(Path, sources)), options)
    return _read_here(sources, options).spread_over(workers)


def _read_here(sources: Sequence[Any], options: ReadOptions) -> Answers:
    entries = gather(sources, options)
    triages = triaged([entry for entry in entries if isinstance(entry, Recognised)])
    set_aside_resent(triages)
    refuse_copies(triages)
    accounting.refuse_wrong_reading(triages)
    add_attention_checks(triages)
    _check_labels(triages)

    in_turn = iter(triages)
    parts = [next(in_turn).answers if isinstance(entry, Recognised) else entry for entry in entries]
    answers = pooled([part for part in parts if part is not None])
    if options.labels is not None:
        answers = with_names(answers, options.labels)
    if options.swap:
        if not any(kind.opposite for kind in answers.kinds):
            raise InputError(f"Answers of the kind {answers.kinds[0]} cannot be swapped.")
        answers = answers.swapped()
    if not triages:
        return answers
    if not all(triage.cells.table.is_from_memory for triage in triages):
        warn_of_lookalikes(answers.items)
    starts = accumulate((len(part or ()) for part in parts), initial=0)
    own = [
        start
        for start, entry in zip(starts, entries, strict=False)
        if isinstance(entry, Recognised)
    ]
    account = accounting.account_of(answers, triages, own, is_swapped=bool(options.swap))
    return replace(answers, account=account, is_checked=True)


def _is_one(source: Any) -> bool:
    return isinstance(source, str | PathLike) or hasattr(source, "shape")


def triaged(tables: Sequence[Recognised]) -> list[Triage]:
    """Tables with the same layout are taken to code their choices alike."""
    triages = [Triage(Cells.of(*table)) for table in tables]
    alike = defaultdict(list)
    for triage in triages:
        alike[triage.cells.layout.choice and triage.cells.layout.title].append(triage)
    for title, group in alike.items():
        asked = (triage.fates == ANSWER for triage in group)
        coding = best_coding([triage.cells for triage in group], list(asked)) if title else None
        for triage in group:
            triage.settle(coding)
            _keep_numbers(triage)
    return triages


def _keep_numbers(triage: Triage) -> None:
    answers, cells = triage.answers, triage.cells
    if answers is not None and cells.table.is_from_memory and not cells.names:
        types = cells.table.select(list(cells.layout.items)).collect_schema().dtypes()
        if all(dtype.is_numeric() for dtype in types):
            numbers = as_numbers(answers.items.tolist())
            triage.answers = replace(answers, items=numbers, is_checked=True)


def _check_labels(triages: Sequence[Triage]) -> None:
    exports = [t.cells for t in triages if t.answers is not None and t.cells.layout.item_names]
    if len(named := {bool(cells.names): cells.table.source for cells in exports}) > 1:
        raise InputError(
            f"{named[True]} names its items and {named[False]} only numbers them, so they cannot "
            "be matched. Name the ids of both with --labels."
        )
    for triage in triages:
        cells = triage.cells
        if triage.answers is not None and not cells.table.is_from_memory:
            for label in set(filter(is_missing_word, triage.answers.items)) & set(cells.labels):
                place = cells.first_use(cells.labels.index(label))
                message = f"{label!r} in {place} is read as an item, not as a missing value."
                warnings.warn(message, FitWarning, stacklevel=4)
