"""The steps after reading: check, fit and analyse."""

from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path

from nearer.analysis.feature_worth import feature_worth
from nearer.analysis.findings import find, without_flagged
from nearer.analysis.results import MAX_FAILED_CHECKS
from nearer.data.answers import Answers
from nearer.data.features import described
from nearer.data.labels import Labels, as_text, united
from nearer.data.questions import in_canonical_order
from nearer.data.reading_log import ReadingLog
from nearer.io.formats.sources import input_files
from nearer.io.write.result_folder import Origin
from nearer.methods import fitting
from nearer.methods.base import Method
from nearer.model.fit import Fit
from nearer.runtime import progress
from nearer.runtime.validation import enforce, number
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
) -> Analysis:
    """Return the analysis of a study, ready to be shown or saved.

    A `fit` of these answers is used as it is. Without one they are fitted, from `init` if given.
    `pictures` are thumbnails by label, and `origin` says what was read. Someone who
    fails more than the share `max_failed_checks` of their attention checks is flagged.
    `measures_saving` compares a fit that has features with fits that lack them.
    """
    enforce({"max_failed_checks": number(0, 1)}, {"max_failed_checks": max_failed_checks})
    stop_if_swapped(answers)
    answers = in_canonical_order(answers)
    with progress.doing("Fitting all answers"):
        fit = fit or fitting.fit(answers, method, init)
    with progress.doing("Fitting parts of them, to judge the map"):
        findings = find(answers, method, fit, max_failed_checks)
        findings = without_flagged(findings, method) if drop_flagged else findings
    if measures_saving:
        with progress.doing("Measuring what the features add"):
            worth = feature_worth(findings.answers, method, findings.fit, findings.assessment.folds)
        findings = replace(findings, feature_worth=worth)
    origin = origin or Origin()
    return Analysis(findings, method, pictures, origin, _files_used(origin, findings.account))


def _files_used(origin: Origin, account: ReadingLog | None) -> list[str]:
    """Return the names of the inputs that gave answers. Others may name someone who is left out."""
    parts = account.parts if account else ()
    unused = {Path(own.source).name for own in parts if own.answers.start == own.answers.stop}
    return [path.name for path in input_files(origin.paths) if path.name not in unused]


def item_pictures(
    folder: str | PathLike[str] | None, items: Labels, method: Method
) -> dict[str, bytes]:
    """Return a thumbnail for each item, by its label, that has a picture in the folder.

    Items that only the method's features describe get one too, unless they are too many.
    """
    if folder is None:
        return {}
    from nearer.io.images import MAX_IMAGES, thumbnails  # Pillow loads only for pictures

    if (
        method.features
        and len(everything := united(items, described(method.features.given))) <= MAX_IMAGES
    ):
        items = everything
    return {as_text(items[at]): own for at, own in thumbnails(Path(folder), items).items()}
