"""nearer ask"""

from pathlib import Path

import numpy as np

from nearer.cli.inputs import files_read, read_aloud
from nearer.cli.terminal import note, showing_progress, write_tables
from nearer.errors import InputError
from nearer.io.item_list import as_items
from nearer.io.options import ReadOptions
from nearer.io.outputs.atomic import check_outputs
from nearer.io.outputs.tidy import as_cells, questions_table
from nearer.kinds import TRIPLET, kind_named
from nearer.model.threads import thread_count
from nearer.study import asking


def run(
    sources: list[Path],
    options: ReadOptions,
    items: str | None,
    count: int,
    kind: str | None,
    random_share: float,
    seed: int | None,
    output: Path | None,
) -> None:
    inputs = [*(files_read(sources, options) if sources else []), *([Path(items)] if items else [])]
    check_outputs([output] if output else [], inputs)
    labels = None if items is None else as_items(int(items) if items.isdecimal() else items)
    random = np.random.default_rng(seed)
    if sources:
        answers = read_aloud(sources, options)[0]
        with showing_progress("Choosing questions"):
            questions = asking.next_questions(
                None,
                answers,
                count,
                random,
                items=labels,
                kind=kind,
                random_share=random_share,
                n_threads=thread_count(None),
            )
    elif labels is not None:
        questions = asking.first_questions(
            labels, kind_named(kind or options.kind or "triplet"), count, random
        )
    else:
        raise InputError("Name the answers so far, or --items for a first design.")
    write_tables({output: as_cells(table := questions_table(questions))})
    note(
        f"Chose {count:,} questions about {len(questions.items):,} items, "
        f"{np.count_nonzero(questions.sampler == 'random'):,} of them at random. "
        "Keep the columns, and add `choice`."
    )
    if questions.kinds != (TRIPLET,):
        columns = ",".join(table.columns[:-1])
        note(f"To read that, pass --kind {questions.kinds[0]} --columns {columns} --choice choice")
