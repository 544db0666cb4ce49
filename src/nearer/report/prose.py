"""The report's paragraphs: the finding in plain words, the captions and the methods."""

import platform
from importlib.metadata import version

import numpy as np

from nearer.analysis.results import Curves, Findings
from nearer.analysis.uncertainty import Uncertainty
from nearer.report.summary import Summary, counted, rounded_down, warning_of_chance

_GAIN_THAT_MATTERS = 0.01


def headline(summary: Summary) -> str:
    if warning_of_chance(summary):
        return f"No reliable map of these {summary['n_items']:,} items"
    return f"A map of {summary['n_items']:,} items in {counted(summary['dimension'], 'dimension')}"


def finding(
    findings: Findings, summary: Summary, curves: Curves, uncertainty: Uncertainty
) -> list[str]:
    if warning := warning_of_chance(summary):
        return warning
    if summary["holdout_accuracy"] is None:
        accuracy = f"How well the map predicts is not known, as {summary['why_no_holdout']}."
    else:
        accuracy = (
            f"The map predicts {summary['holdout_accuracy']:.1%} of answers that it has not seen, "
            f"where guessing scores {summary['chance_accuracy']:.1%}."
        )
    errors = np.square(uncertainty.draws[:40] - uncertainty.points).sum(axis=2).mean(axis=0)
    typical_distance = np.sqrt(2 * np.nanvar(uncertainty.points, axis=0).sum())
    share = np.sqrt(np.nanmedian(errors)) / max(typical_distance, 1e-12)
    precision = (
        f"A typical item's position is uncertain by {share:.0%} of the typical distance between "
        "two."
    )
    return [
        text
        for text in (
            accuracy,
            _share_shown(findings),
            precision,
            _enough_data(curves),
            _flags(findings),
        )
        if text
    ]


def _share_shown(findings: Findings) -> str:
    curve = findings.fit.dimension_curve
    if (
        not curve
        or findings.fit.dimension <= 2
        or min(curve.log_losses) >= curve.log_loss_at_chance
    ):
        return ""
    gains = curve.log_loss_at_chance - np.array(curve.log_losses)
    return (
        f"The two dimensions shown carry {max(gains[1], 0) / gains.max():.0%} of that information."
    )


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
    everyone, n_flagged = counted(len(findings.participants), "participant"), len(findings.flagged)
    if not n_flagged:
        return f"Of {everyone}, none is flagged as careless."
    fate = "left out of this fit" if findings.are_flagged_dropped else "still in this fit"
    return (
        f"Of {everyone}, {n_flagged:,} {'is' if n_flagged == 1 else 'are'} flagged as careless, "
        f"and {fate}."
    )


def captions(findings: Findings, curves: Curves) -> dict[str, str]:
    curve, ceiling = curves.dimension, findings.ceiling
    judged = (
        "held-out answers"
        if curve.is_held_out
        else "random triplets, as answered by plausible maps"
    )
    enough = (
        f"{counted(curve.dimension, 'dimension')} predict{'s' * (curve.dimension == 1)} about as "
        "well as any number"
    )
    if not curve.is_binding:
        enough += f" up to the {findings.fit.dimension} that were fitted"
    elif findings.fit.dimension_curve != curve:
        enough += f" under the default method, and this map was fitted in {findings.fit.dimension}"
    learning = (
        "Fits to parts of the study, scored on the same held-out answers, with 95% intervals."
    )
    if ceiling:
        learning += (
            f" On the {ceiling.n_questions:,} questions that were asked more than once, no map "
            f"could score above about {ceiling.estimate:.0%} (between {ceiling.at_least:.0%} and "
            f"{ceiling.at_most:.0%}), because the answers themselves disagree."
        )
        overall = findings.assessment.further_answers
        if overall and overall.estimate > ceiling.estimate + 0.02:
            learning += " Those questions seem harder than the held-out ones."
    return {
        "dimension": f"{enough}. The curve shows how well the strongest axes predict {judged}.",
        "learning": (
            f"{learning} The command “nearer plan” estimates what further answers would add."
        ),
        "calibration": (
            "Held-out answers, grouped by how sure the map was. Its probabilities can be taken "
            "at face value where the bars, which show chance variation, reach the line."
        ),
        "participants": (
            "How often each participant's answers agree with a map that was fitted without them."
        ),
    }


def methods(findings: Findings, summary: Summary, uncertainty: Uncertainty) -> str:
    kinds = ", ".join(f"{count:,} {kind}" for kind, count in summary["kinds"].items())
    people = summary["n_participants"]
    sentences = [
        f"We analysed {kinds} judgments of {summary['n_items']:,} items"
        + (f" by {counted(people, 'participant')}" if people else "")
        + f" with nearer {summary['nearer_version']} (Python {platform.python_version()}, NumPy "
        f"{version('numpy')}, Numba {version('numba')}; seed {summary['seed']})."
    ]
    if dropped := summary["dropped_participants"]:
        sentences.append(
            f"This excludes {counted(len(dropped), 'participant')} flagged for guessing, failed "
            "attention checks, side bias or speed, by nearer's fixed criteria. As those use all "
            "the answers, the accuracy below is slightly optimistic."
        )
    sentences += findings.fit.steps
    if summary["holdout_accuracy"] is not None:
        sentences.append(
            f"A second fit predicted {summary['holdout_accuracy']:.1%} of "
            f"{summary['n_holdout']:,} held-out answers (one-sided 95% Clopper-Pearson bound, "
            f"{rounded_down(summary['holdout_accuracy_lower_bound']):.1%})."
        )
    sentences.append(
        f"Regions and intervals come from {len(uncertainty.draws)} posterior draws under "
        "nearer's default model, aligned to the map by Procrustes analysis and widened by 5%"
        + (", with participants resampled as far as they differed." if (people or 0) > 1 else ".")
    )
    return " ".join(sentences)
