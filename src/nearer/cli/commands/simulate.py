"""nearer simulate"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Option

from nearer.cli.options import OutputFile, RandomSeed, Scale, named, number
from nearer.errors import InputError
from nearer.io.options import ReadOptions

_KINDS = (
    "triplet, quadruplet, odd-one-out, most-central, or as in rank-2-of-8 and pick-1-of-4; "
    "may be repeated. [default: triplet]"
)


def command(
    items: Annotated[int | None, number("Number of random points. [default: 64]", least=3)] = None,
    dim: Annotated[int | None, number("Their dimension. [default: 2]")] = None,
    points: Annotated[
        Path | None, named("FILE", "Use these points instead: a table like embedding.csv.")
    ] = None,
    answers: Annotated[int, number("Number of answers.")] = 10_000,
    questions: Annotated[
        Path | None, named("FILE", "Answer these, as `nearer ask` writes them, from --points.")
    ] = None,
    kind: Annotated[list[str] | None, Option("--kind", metavar="KIND", help=_KINDS)] = None,
    scale: Scale = 1.0,
    noise_free: Annotated[bool, Option("--noise-free", help="Always pick the nearer one.")] = False,
    seed: RandomSeed = 0,
    output: OutputFile = None,
    truth: Annotated[Path | None, named("FILE", "Also write the true points here.")] = None,
) -> None:
    """Simulate answers to random questions, under the model of Jain et al. (2016)."""
    import numpy as np

    from nearer.cli.inputs import read_aloud
    from nearer.cli.terminal import note, write_tables
    from nearer.data.kinds import kind_named
    from nearer.design.simulation import paper_observer, random_points, simulate
    from nearer.io.item_list import read_points
    from nearer.io.write.atomic import check_outputs
    from nearer.io.write.tidy import answers_table, points_table

    if points and (items or dim):
        raise InputError("--points sets the items and the dimension. Leave out --items and --dim.")
    if questions and not points:
        raise InputError("--questions needs --points, from which to answer them.")
    check_outputs([output, truth], [points, questions])
    kinds = list(dict.fromkeys(map(kind_named, kind or ["triplet"])))
    random = np.random.default_rng(seed)
    labels, true = read_points(points) if points else random_points(items or 64, dim or 2, random)
    observer = paper_observer(labels, true, scale)
    if questions:
        options = ReadOptions(may_be_unanswered=True, usual_kinds=kinds)
        asked = replace(read_aloud([questions], options).among(observer.items), side=None)
        study = observer.answer(asked, None if noise_free else random)
    else:
        study = simulate(observer, answers, random, noise_free=noise_free, kinds=kinds)
    tables = {output: answers_table(study)}
    write_tables(
        tables | {truth: points_table(observer.items, observer.points)} if truth else tables
    )
    note(
        f"Simulated {len(study):,} answers about {len(observer.items):,} items "
        f"({', '.join(map(str, study.kinds))}). The true points predict "
        f"{observer.accuracy(study):.1%} of them."
    )
