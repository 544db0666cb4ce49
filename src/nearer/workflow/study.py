"""The steps after reading: check, fit and analyse."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, cast

import polars as pl

from nearer.analysis.attributes import find_relations
from nearer.analysis.differences import find_differences
from nearer.analysis.feature_worth import feature_worth
from nearer.analysis.findings import find, find_curves, without_flagged
from nearer.analysis.groups.comparison import compare_groups
from nearer.analysis.groups.grouping import Grouping, group_answers
from nearer.analysis.reliability import find_reliability
from nearer.analysis.results import Findings
from nearer.data.answers import Answers
from nearer.data.conventions import MAX_FAILED_CHECKS
from nearer.data.features import described
from nearer.data.labels import Labels, as_text, united
from nearer.data.pseudonyms import pseudonyms_of, scrubber
from nearer.data.questions import in_canonical_order
from nearer.errors import InputError
from nearer.io.features.attributes import read_attributes
from nearer.io.write.result_folder import Origin, files_used
from nearer.methods.base import Method
from nearer.methods.bayesian.method import OrdinalEmbedding, default_like
from nearer.methods.settings import generator, whole_seed
from nearer.model.fit import Fit
from nearer.runtime import progress
from nearer.runtime.validation import enforce, is_whole, number, whole
from nearer.workflow.choices import LEAST_PERMUTATIONS, MAX_PERMUTATIONS, N_PERMUTATIONS
from nearer.workflow.comparison import Comparison
from nearer.workflow.results import Analysis
from nearer.workflow.swap_check import stop_if_swapped


def run_study(
    answers: Answers,
    method: Method,
    init: Fit | None,
    drop_flagged: bool,
    pictures: Mapping[str, bytes],
    origin: Origin | None = None,
    fit: Fit | None = None,
    max_failed_checks: float = MAX_FAILED_CHECKS,
    *,
    measures_saving: bool = True,
    for_report: bool = False,
    by: str | None = None,
    attributes: Any = None,
) -> Analysis:
    """Return the analysis of a study, ready to be shown or saved.

    A `fit` of these answers is used as it is. Without one they are fitted, from `init` if given.
    `pictures` are thumbnails by label, and `origin` says what was read. Someone who
    fails more than the share `max_failed_checks` of their attention checks is flagged.
    `measures_saving` compares a fit that has features with fits that lack them. `for_report`
    finds the plausible maps and the curves beside the rest, and not when they are first needed.
    `by` names a column whose groups are compared. `attributes` is a table of what is known about
    the items.
    """
    enforce({"max_failed_checks": number(0, 1)}, {"max_failed_checks": max_failed_checks})
    # A seed that is drawn here did not make a map that was fitted before.
    is_seed_true = fit is None or is_whole(method.random_state)
    method = method.copy(random_state=whole_seed(method.random_state))
    stop_if_swapped(answers, method.n_jobs)
    answers = in_canonical_order(answers)
    grouping = None if by is None else group_answers(answers, by)  # to refuse before any long fit
    known, notes = (
        ([], [])
        if attributes is None
        else read_attributes(attributes, _all_items(answers.items, method))
    )
    if fit and fit.map.people and not fit.knows_participants:
        fit = None  # nobody can tell whose its weights are
    findings = find(
        answers, method, max_failed_checks, init, fit, draws=for_report and not drop_flagged
    )
    findings = without_flagged(findings, method) if drop_flagged else findings
    if measures_saving:
        with progress.doing("Measuring what the features add"):
            worth = feature_worth(findings.answers, method, findings.fit, findings.assessment.folds)
        findings = replace(findings, feature_worth=worth)
    jobs: list[Callable[[], Any]] = [
        partial(_with_people, findings, method),
        partial(find_curves, findings, method),
    ]
    findings, *curves = findings.answers.side_by_side(jobs[: 1 + for_report], method.n_jobs)
    findings = replace(findings, curves=curves[0]) if curves else findings
    findings = _with_contrast(findings, method, grouping) if grouping else findings
    if known:
        relations = find_relations(findings.fit, known, generator(method.random_state))
        findings = replace(findings, relations=relations, notes=(*findings.notes, *notes))
    findings = replace(findings, seed=cast(int, method.random_state) if is_seed_true else None)
    origin = origin or Origin()
    return Analysis(findings, method, pictures, origin, files_used(origin, findings.account))


def run_comparison(
    answers: Answers,
    by: str,
    method: Method,
    n_permutations: int,
    pictures: Mapping[str, bytes],
    origin: Origin | None = None,
) -> Comparison:
    """Return the comparison of the groups in a column, without the rest of an analysis."""
    enforce(
        {"n_permutations": whole(LEAST_PERMUTATIONS, MAX_PERMUTATIONS)},
        {"n_permutations": n_permutations},
    )
    stop_if_swapped(answers, method.n_jobs)
    contrast = compare_groups(
        group_answers(in_canonical_order(answers), by), method, n_permutations
    )
    origin, account, scrub = origin or Origin(), answers.account, scrubber(pseudonyms_of(answers))
    files, notes = files_used(origin, account), account.notes if account else ()
    return Comparison(contrast, pictures, origin, list(map(scrub, files)), list(map(scrub, notes)))


def _all_items(asked: Labels, method: Method) -> Labels:
    """Return the items that the map will have."""
    return united(asked, described(method.features.given)) if method.features else asked


def _with_contrast(findings: Findings, method: Method, grouping: Grouping) -> Findings:
    """Add the comparison. A fault that only the fits showed must not cost their results."""
    try:
        if findings.are_flagged_dropped:
            grouping = group_answers(findings.answers, grouping.by)
        is_reusable = isinstance(method, OrdinalEmbedding) and grouping.answers is findings.answers
        fit = replace(findings.fit, map=findings.fit.map.spatial) if is_reusable else None
        contrast = compare_groups(grouping, default_like(method), N_PERMUTATIONS, fit)
    except InputError as error:
        when = " once the flagged participants were dropped" * findings.are_flagged_dropped
        return replace(
            findings, notes=(*findings.notes, f"The groups could not be compared{when}. {error}")
        )
    return replace(findings, contrast=contrast, notes=(*findings.notes, *contrast.notes))


def _with_people(findings: Findings, method: Method) -> Findings:
    """Add how far the participants agree with one another, and two halves of the study."""
    answers, fit = findings.answers, findings.fit
    with progress.doing("Giving each participant their own weights"):
        found = find_differences(answers, method, fit, findings.assessment.folds)
    with progress.doing("Fitting halves of the study"):
        do_differ = found is not None and found.in_view == "differ"
        halves = findings.assessment.halves
        reliability = find_reliability(answers, method, fit, halves, do_people_differ=do_differ)
    table = findings.participants
    if table is not None:
        numbers = found.fit.details["participant_clusters"] if found and found.fit else {}
        own = pl.col("participant").replace_strict(numbers, default=None, return_dtype=pl.Int64)
        table = table.with_columns(cluster=own)
    return replace(findings, differences=found, reliability=reliability, participants=table)


def item_pictures(
    folder: str | PathLike[str] | None, items: Labels, method: Method
) -> dict[str, bytes]:
    """Return a thumbnail for each item, by its label, that has a picture in the folder.

    Items that only the method's features describe get one too, unless they are too many.
    """
    if folder is None:
        return {}
    from nearer.io.images import MAX_IMAGES, thumbnails  # Pillow loads only for pictures

    if len(everything := _all_items(items, method)) <= MAX_IMAGES:
        items = everything
    return {as_text(items[at]): own for at, own in thumbnails(Path(folder), items).items()}
