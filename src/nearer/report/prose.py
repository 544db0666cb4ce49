"""The report's paragraphs: the finding in plain words, the captions and the methods."""

import platform
from importlib.metadata import version

import numpy as np

from nearer.analysis.results import Curves, Findings
from nearer.analysis.uncertainty import Uncertainty
from nearer.report.groups import comparison_headline, methods_of_comparison
from nearer.report.people import methods_of_agreement, whether_people_differ
from nearer.report.summary import (
    dimensions_supported,
    rounded_down,
    scope_of_accuracy,
    verdict,
    warning_of_chance,
)
from nearer.report.wording import Summary, counted

_GAIN_THAT_MATTERS = 0.01


def headline(summary: Summary) -> str:
    """Return the report's title."""
    if verdict(summary) == "chance":
        return f"No reliable map of these {summary['n_items']:,} items"
    dimensions = counted(summary["supported_dimensions"][0], "dimension")
    return f"A map of {summary['n_items']:,} items in {dimensions}"


def finding(
    findings: Findings, summary: Summary, curves: Curves, uncertainty: Uncertainty
) -> list[str]:
    """Return the sentences under the title."""
    if verdict(summary) == "chance":
        return warning_of_chance(summary)
    if summary["holdout_accuracy"] is None:
        accuracy = [f"How well the map predicts is not known, as {summary['why_no_holdout']}."]
    else:
        accuracy = warning_of_chance(summary) or [
            f"The map predicts {summary['holdout_accuracy']:.1%} of the answers to questions that "
            f"it has not seen, where guessing scores {summary['chance_accuracy']:.1%}."
        ]
        accuracy += scope_of_accuracy(summary)
    others = _share_shown(findings), _precision(uncertainty), _enough_data(curves), _flags(findings)
    do_differ = summary["differences"] and summary["differences"]["in_view"] == "differ"
    people = whether_people_differ(summary) if do_differ else []
    groups = [f"{comparison_headline(own)}."] if (own := summary["comparison"]) else []
    return [*accuracy, *dimensions_supported(summary), *people, *groups, *filter(None, others)]


def _precision(uncertainty: Uncertainty) -> str:
    draws, is_predicted = (
        uncertainty.draws[:: max(len(uncertainty.draws) // 40, 1)],
        uncertainty.predicted,
    )
    errors = np.square(draws - uncertainty.points).sum(axis=2).mean(axis=0)
    shares = np.sqrt(errors) / uncertainty.unit
    return (
        f"A typical item's position is uncertain by {np.nanmedian(shares[~is_predicted]):.0%} of "
        "the typical distance between two"
        + (
            f", and a predicted one's by {np.median(shares[is_predicted]):.0%}."
            if is_predicted.any()
            else "."
        )
    )


def _share_shown(findings: Findings) -> str:
    gains = np.array(findings.accuracy_by_dimension) - 0.5
    if findings.fit.dimension <= 2 or not len(gains) or gains.max() <= 0:
        return ""
    share = max(gains[1], 0) / gains.max()
    return f"The first two dimensions give {share:.0%} of what the map gains over guessing."


def _enough_data(curves: Curves) -> str:
    if len(stages := curves.learning) < 2:
        return ""
    gain = stages[-1].accuracy - stages[-2].accuracy
    low, high = gain + np.array([-1.64, 1.64]) * stages[-1].gain_error
    if high < _GAIN_THAT_MATTERS:
        return "The last doubling of the answers gained less than a point of accuracy."
    if low <= 0:
        return "The held-out answers are too few to tell how much more answers would help."
    return (
        f"The last doubling of the answers gained {100 * low:.1f} to {100 * high:.1f} points; the "
        "next will gain less."
    )


def _flags(findings: Findings) -> str:
    if findings.participants is None or len(findings.participants) < 2:
        return ""
    everyone, n_flagged = (
        counted(len(findings.participants), "participant"),
        len(findings.flagged()),
    )
    if not n_flagged:
        return f"Of {everyone}, none is flagged as careless."
    fate = "left out of this fit" if findings.are_flagged_dropped else "still in this fit"
    return (
        f"Of {everyone}, {n_flagged:,} {'is' if n_flagged == 1 else 'are'} flagged as careless, "
        f"and {fate}."
    )


def captions(findings: Findings, curves: Curves) -> dict[str, str]:
    """Return the caption of each figure, by its name."""
    ceiling = findings.ceiling
    enough = f"{counted(curves.enough, 'dimension')} predict{'s' * (curves.enough == 1)}"
    enough += " nearly as well as any number"
    if curves.dimension != findings.accuracy_by_dimension:
        enough += f" under the default method, and this map was fitted in {findings.fit.dimension}"
    elif curves.enough < findings.fit.dimension:
        enough += f" up to the {findings.fit.dimension} of this map"
    else:
        enough = f"The answers show {counted(curves.enough, 'dimension')}"
    learning = (
        "Fits to parts of the study, scored on the same held-out questions, with 95% intervals."
    )
    if ceiling and ceiling.at_least > 0.9995:
        learning += f" All answers agree on the {ceiling.n_questions:,} repeated questions."
    elif ceiling:
        learning += (
            f" On the {ceiling.n_questions:,} questions that were asked more than once, no map "
            f"could score above about {ceiling.estimate:.0%} (between {ceiling.at_least:.0%} and "
            f"{ceiling.at_most:.0%}), because the answers themselves disagree."
        )
        overall = findings.assessment.new_questions
        if overall and overall.estimate > ceiling.estimate + 0.02:
            learning += " Those questions seem harder than the held-out ones."
    return {
        "dimension": (
            f"{enough}. The curve shows how often the strongest axes tell which of two pairs "
            "was judged more alike, in held-out questions."
        ),
        "learning": (
            f"{learning} The command “nearer plan” estimates what further answers would add."
        ),
        "calibration": (
            "Held-out answers, grouped by how sure the map was. Its probabilities can be taken "
            "at face value where the bars, which show chance variation, reach the line."
        ),
        "participants": (
            "How often each participant's answers agree with a map that was fitted without them. "
            "If others answered the same questions, that is easier than predicting new ones."
        ),
    }


def methods(findings: Findings, summary: Summary, uncertainty: Uncertainty) -> str:
    """Return the methods paragraph, from the steps that the fit recorded."""
    kinds = ", ".join(f"{count:,} {kind}" for kind, count in summary["kinds"].items())
    people, n_judged = summary["n_participants"], summary["n_items"] - summary["n_predicted_items"]
    sentences = [
        f"We analysed {kinds} judgments of {n_judged:,} items"
        + (f" by {counted(people, 'participant')}" if people else "")
        + f" with nearer {summary['nearer_version']} (Python {platform.python_version()}, NumPy "
        f"{version('numpy')}, Numba {version('numba')}; seed {summary['seed']})."
    ]
    if dropped := summary["dropped_participants"]:
        sentences.append(
            f"This excludes {counted(len(dropped), 'participant')} flagged for failing more than "
            f"{100 * summary['max_failed_checks']:.3g}% of attention checks, or by nearer's fixed "
            "criteria for guessing, side bias or speed. As those use all "
            "the answers, the accuracy below is slightly optimistic."
        )
    sentences += findings.fit.steps
    if summary["holdout_accuracy"] is not None:
        sentences.append(
            f"Fits that had not seen them predicted {summary['holdout_accuracy']:.1%} of the "
            f"answers to {summary['n_holdout']:,} held-out questions, in "
            f"{counted(summary['n_holdout_folds'], 'fold')} of at most a fifth (one-sided 95% "
            "Clopper-Pearson bound"
            + ", allowing for the correlation of folds" * (summary["n_holdout_folds"] > 1)
            + f": {rounded_down(summary['holdout_accuracy_lower_bound']):.1%})."
        )
    sentences.append(
        f"Regions and intervals come from {len(uncertainty.draws)} posterior draws under "
        "nearer's default model, aligned to the map by Procrustes analysis"
        + (", with participants resampled as far as they differed." if (people or 0) > 1 else ".")
    )
    sentences += methods_of_agreement(summary)
    if summary["comparison"]:
        sentences.append(methods_of_comparison(summary["comparison"]))
    return " ".join(sentences)
