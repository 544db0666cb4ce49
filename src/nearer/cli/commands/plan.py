"""nearer plan"""

from pathlib import Path
from typing import Annotated

from typer import Argument

from nearer.cli.options import Features, PerPerson, RandomSeed, Scheduler, named, number, output_to
from nearer.cli.read_options import with_read_options
from nearer.engine.workers import workers_at
from nearer.io.options import ReadOptions


@with_read_options
def command(
    reading: ReadOptions,
    files: Annotated[
        list[Path] | None, Argument(metavar="[PILOT]...", help="Answers from a pilot study.")
    ] = None,
    features: Features = None,
    items: Annotated[int | None, number("Number of items, if there is no pilot.", least=3)] = None,
    dim: Annotated[int | None, number("Their dimension. [default: 3]")] = None,
    noise: Annotated[
        float | None,
        named("SHARE", "Triplet answers that disagree with the true map. [default: 0.2]"),
    ] = None,
    observer: Annotated[
        str | None, named("NAME", "ratio, as most people judge, or paper. [default: ratio]")
    ] = None,
    answers: Annotated[list[int] | None, number("A total to consider; may be repeated.")] = None,
    per_person: PerPerson = None,
    seconds: Annotated[
        float | None, named("X", "Time for one answer. [default: the pilot's, or 4]")
    ] = None,
    hourly_pay: Annotated[float | None, named("X", "In any currency. [default: 12]")] = None,
    seed: RandomSeed = 0,
    output: Annotated[Path | None, output_to("FILE", "Also write the table as CSV.")] = None,
    scheduler: Scheduler = None,
) -> None:
    """Estimate what each number of answers would give, and what it takes in people and pay."""
    import numpy as np

    from nearer.cli.inputs import files_read, materials, read_aloud
    from nearer.cli.terminal import note, showing_progress, write_tables
    from nearer.design.costs import Terms
    from nearer.design.planning import Design, basis_of, plan
    from nearer.io.write.atomic import check_outputs
    from nearer.methods.bayesian.precompiling import compiling_on_a_spare_core
    from nearer.report.plans import plan_in_words
    from nearer.workflow.features import features_of_pilot

    check_outputs([output], [*files_read(files or [], reading), *(features or ())])
    pilot = read_aloud(files, reading) if files else None
    kind = None if files else reading.kind
    basis = basis_of(pilot, n_items=items, dimension=dim, noise=noise, observer=observer, kind=kind)
    terms = Terms(pilot, per_person, seconds, hourly_pay)
    space = features_of_pilot(materials(files, features)[0] or None, pilot)
    for text in space.notes if space else ():
        note(f"Note: {text}")
    with (
        workers_at(scheduler) as workers,
        showing_progress("Simulating"),
        compiling_on_a_spare_core(),
    ):
        table = terms.added_to(plan(basis, answers, np.random.default_rng(seed), workers, space))
    if output:
        write_tables({output: table})
    print(plan_in_words(table, basis if isinstance(basis, Design) else None, terms))
