"""The first step: from a user's sources to answers. It loads no compiler."""

from collections.abc import Iterable
from dataclasses import replace
from os import PathLike
from typing import Any

from nearer.data.answers import Answers
from nearer.engine.workers import THIS_PROCESS, Workers, workers_of
from nearer.io.options import USERS_OPTIONS, ReadOptions
from nearer.io.reading import warn_of


def read(source: Any, *, client: Any = None, **options: Any) -> Answers:
    """Read answers from files, data frames or arrays.

    Exports of Salmon, NEXT, tripletTools, jsPsych and MLDS, nearer's own layouts, and three
    columns without a header need no options. Columns are given by name, by number from 1, or by
    a pattern such as "stim*".

    Parameters
    ----------
    source : path, data frame, array or Answers, or a list of them
        A path may be a file, an archive or a folder. Several sources are pooled.
    client : distributed.Client, optional
        Its workers then read and keep the rows, and run what is fitted to them.
    kind : str, optional
        "triplet", "quadruplet", "odd-one-out", "most-central", "rank" or "pick".
    columns : str or list, optional
        The columns of the items. Without `choice`, their order is the answer.
    choice : str or list, optional
        The column that says which option was chosen, or which ones in turn.
    choice_values : str or list, optional
        What `choice` holds for each option, such as the keys ["f", "j"].
    participant, question, sampler, response_time, query_id : str or int, optional
        Their columns, if the names are not the usual ones. "" leaves one out.
    where : mapping, str or list, optional
        The rows to read, as {"stage": "main"}, {"block": [1, 2]} or "participant!=p7".
    votes : str or list, optional
        The columns that count each option's votes, with "-" for one that `total` gives. A single
        column counts how often its row's answer was given.
    total : str or int, optional
        The column of all the votes.
    raters : str or list, optional
        The columns of a table that has one for each participant's choices.
    question_columns : str or list, optional
        The columns of a table that has one for each question, named like "a_b_c".
    ranks : str or list, optional
        The columns that hold each option's rank, where the lowest is the nearest.
    missing : str or list, optional
        Codes that stand for no answer, such as 999. "" says that there are none.
    separate_participants : bool, optional
        Take the same label in two tables for two people.
    keep : str or list, optional
        Further columns to keep, for `Answers.column`. "group" and "condition" always are.
    header : bool, optional
        Whether the first row names the columns, where that cannot be told.
    sheet : str, optional
        The sheets of a workbook or the variables of a MATLAB file, by name or pattern.
    labels : path, list or mapping, optional
        Names for numbered items.
    swap : bool, optional
        True reads near as far and far as near. False confirms the order as it is.

    Returns
    -------
    Answers
        Printing `answers.account` says how the source was read, and what was set aside.

    Examples
    --------
    >>> answers = nearer.read("examples/colours.csv")
    >>> answers = nearer.read("trials.csv", columns="ref,a,b", choice="key", keep=["age"])
    """
    if unknown := sorted(set(options) - set(USERS_OPTIONS)):
        raise TypeError(f"read() has no option {unknown[0]!r}. It has {', '.join(USERS_OPTIONS)}.")
    answers, notes = read_answers(source, ReadOptions(**options), workers_of(client))
    warn_of(answers, notes)
    return answers


def read_answers(
    source: Any, options: ReadOptions, workers: Workers = THIS_PROCESS
) -> tuple[Answers, tuple[str, ...]]:
    """Read one source or several. Return the answers, and the notes that their account has too."""
    is_one = isinstance(source, str | PathLike) or hasattr(source, "shape")
    sources = list(source) if isinstance(source, Iterable) and not is_one else [source]
    answers, found = workers.read(sources, options)
    notes = tuple(dict.fromkeys(found))
    if log := answers.account:
        log = replace(
            log,
            notes=tuple(dict.fromkeys((*log.notes, *notes))),
            is_choice_named=log.is_choice_named or options.choice is not None,
        )
    orders: set[Any] = {
        "unconfirmed" if isinstance(each, str | PathLike) else getattr(each, "column_order", None)
        for each in sources
    }
    is_confirmed = options.swap is not None or orders == {"confirmed"}
    order: Any = "confirmed" if is_confirmed else "unconfirmed" if "unconfirmed" in orders else None
    return replace(answers, account=log, column_order=order, is_checked=True), notes
