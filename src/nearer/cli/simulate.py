"""nearer simulate"""

from dataclasses import replace
from pathlib import Path

import numpy as np

from nearer.cli.inputs import read_aloud
from nearer.cli.terminal import note, write_tables
from nearer.io.options import ReadOptions
from nearer.io.outputs.atomic import check_outputs
from nearer.io.outputs.tidy import answers_table, points_table, read_points
from nearer.kinds import kind_named
from nearer.study.simulate import paper_observer, random_points, simulate


def run(
    source: Path | None,
    asked: Path | None,
    n_items: int,
    dimension: int,
    n_answers: int,
    kind_names: list[str],
    scale: float,
    noise_free: bool,
    seed: int,
    output: Path | None,
    truth_output: Path | None,
) -> None:
    check_outputs(filter(None, [output, truth_output]), filter(None, [source, asked]))
    kinds = list(dict.fromkeys(map(kind_named, kind_names)))
    random = np.random.default_rng(seed)
    items, points = read_points(source) if source else random_points(n_items, dimension, random)
    truth = paper_observer(items, points, scale)
    if asked:
        options = ReadOptions(may_be_unanswered=True, usual_kinds=kinds)
        questions = read_aloud([asked], options)[0].among(items)
        answers = truth.answer(replace(questions, side=None), None if noise_free else random)
    else:
        answers = simulate(truth, n_answers, random, noise_free=noise_free, kinds=kinds)
    tables = {output: answers_table(answers)}
    if truth_output:
        tables[truth_output] = points_table(truth.items, truth.points)
    write_tables(tables)
    note(
        f"Simulated {len(answers):,} answers about {len(items):,} items "
        f"({', '.join(map(str, answers.kinds))}). The true points predict "
        f"{truth.accuracy(answers):.1%} of them."
    )
