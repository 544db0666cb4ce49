"""The report's paragraphs: the finding in plain words, and the captions."""

import numpy as np

from nearer.analysis.results import Curves, Findings
from nearer.analysis.uncertainty import Uncertainty
from nearer.data.conventions import Z_ONE_SIDED
from nearer.report.groups import comparison_headline
from nearer.report.meaning import how_sparse, what_it_reflects
from nearer.report.people import whether_people_differ
from nearer.report.summary import (
    dimensions_supported,
    scope_of_accuracy,
    verdict,
    warning_of_chance,
)
from nearer.report.wording import Summary, counted

_GAIN_THAT_MATTERS = 0.01
_MANY_REPEATED = 200  # a ceiling from fewer questions is too rough for the opening


def headline(summary: Summary) -> str:
    """Return the report's title."""
    if verdict(summary) == "chance":
        return f"No reliable map of these {summary['n_items']:,} items"
    if sparse := summary["sparse_dimensions"]:
        return f"{summary['n_items']:,} items on {counted(len(sparse), 'sparse dimension')}"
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
        if findings.ceiling and findings.ceiling.n_questions >= _MANY_REPEATED:
            accuracy += noise_ceiling(findings)
    others = _precision(uncertainty), _enough_data(curves), _flags(findings)
    do_differ = summary["differences"] and summary["differences"]["in_view"] == "differ"
    people = whether_people_differ(summary) if do_differ else []
    groups = [f"{comparison_headline(own)}."] if (own := summary["comparison"]) else []
    meaning = how_sparse(summary) or dimensions_supported(summary)
    meaning += what_it_reflects(summary)[:1]
    return [*accuracy, *meaning, *people, *groups, *filter(None, others)]


def noise_ceiling(findings: Findings) -> list[str]:
    """Return sentences on the noise ceiling, and the map's score on the same questions."""
    if not (ceiling := findings.ceiling):
        return []
    count = f"{ceiling.n_questions:,} {'held-out ' * (ceiling.score is not None)}questions"
    if ceiling.at_least > 0.9995:
        return [f"All answers agree on the {count} that were asked more than once."]
    best = (
        f"about {ceiling.estimate:.1%} (between {ceiling.at_least:.1%} and {ceiling.at_most:.1%})"
    )
    if ceiling.score is None:
        return [
            f"On the {count} that were asked more than once, the best that one map for everyone "
            f"could score is {best}. Too few of them were held out to score this map on them."
        ]
    first = (
        f"On the {count} that were asked more than once, the map predicts {ceiling.score:.1%} of "
        "the answers."
    )
    limit = "As those disagree, the best that one map for everyone could score there is"
    if ceiling.score < ceiling.estimate:
        return [first, f"{limit} {best}."]
    if findings.fit.map.people:
        return [first, f"{limit} {best}. People's own weights can do better than that."]
    bound = f" The limit is at most {ceiling.at_most:.1%}." * (ceiling.at_most > ceiling.score)
    return [
        first,
        "Their disagreement limits what one map for everyone could score there, and an estimate "
        f"of that limit is no higher than this score.{bound}",
    ]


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


def _enough_data(curves: Curves) -> str:
    if len(stages := curves.learning) < 2:
        return ""
    gain = stages[-1].accuracy - stages[-2].accuracy
    low, high = gain + np.array([-1, 1]) * Z_ONE_SIDED * stages[-1].gain_error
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
    enough = f"{counted(curves.enough, 'dimension')} predict{'s' * (curves.enough == 1)}"
    enough += " nearly as well as any number"
    if curves.dimension != findings.accuracy_by_dimension:
        enough += f" under the default method, and this map was fitted in {findings.fit.dimension}"
    elif curves.enough < findings.fit.dimension:
        enough += f" up to the {findings.fit.dimension} of this map"
    else:
        enough = f"The answers show {counted(curves.enough, 'dimension')}"
    return {
        "dimension": (
            f"{enough}. The curve shows how often the strongest axes tell which of two pairs "
            "was judged more alike, in held-out questions."
        ),
        "learning": (
            "Fits to parts of the study, scored on the same held-out questions, with 95% "
            "intervals. The command “nearer plan” estimates what further answers would add."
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
