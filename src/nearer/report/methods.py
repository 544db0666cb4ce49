"""The methods paragraph, written to be pasted into a paper."""

import platform
from importlib.metadata import version

from nearer.analysis.results import Findings
from nearer.analysis.uncertainty import Uncertainty
from nearer.report.groups import methods_of_comparison
from nearer.report.meaning import methods_of_meaning
from nearer.report.people import methods_of_agreement
from nearer.report.summary import rounded_down
from nearer.report.wording import Summary, counted, listed

_ROWS_SET_ASIDE = {
    "excluded": "outside the selected conditions",
    "other_screen": "from screens that were not trials",
    "missing_item": "with a missing stimulus",
    "attention_check": "from attention checks",
    "repeated_item": "that showed a stimulus twice",
    "unanswered": "without a response",
    "tied": "with a tie",
    "no_option": "whose response was not one of the options",
    "resent": "that duplicated a submission",
}


def methods(findings: Findings, summary: Summary, uncertainty: Uncertainty) -> str:
    """Return the methods paragraph of a map, from the steps that the fit recorded."""
    sentences = [
        what_was_analysed(summary, summary["n_items"] - summary["n_predicted_items"]),
        *_design(findings, summary),
        *rows_excluded(summary),
        *_people_excluded(findings, summary),
        *findings.fit.steps,
    ]
    if summary["holdout_accuracy"] is not None:
        n_folds = summary["n_holdout_folds"]
        sentences.append(
            f"For cross-validation, we held out {counted(n_folds, 'set')} of at most a fifth of "
            f"the distinct {'randomly drawn ' * (summary['holdout_questions'] == 'random')}"
            "questions, and refitted the model to the rest. It predicted "
            f"{summary['holdout_accuracy']:.1%} of the responses to {summary['n_holdout']:,} "
            f"held-out questions (chance: {summary['chance_accuracy']:.1%}), with a one-sided 95% "
            f"lower bound of {rounded_down(summary['holdout_accuracy_lower_bound']):.1%} (Clopper "
            "and Pearson, 1934)"
            + ", adjusted for the dependence between folds" * (n_folds > 1)
            + "."
        )
    if ceiling := findings.ceiling:
        sentences.append(
            "The noise ceiling was estimated from the agreement among responses to "
            f"{ceiling.n_questions:,} repeated questions, assuming Dirichlet-distributed choice "
            "probabilities."
        )
    model = (
        "the spatial model"
        if summary["method"] in ("auto", "sparse")
        else "a Bayesian choice model (Luce, 1959) with one map for all participants"
    )
    sentences.append(
        f"The 95% credible regions and intervals come from {len(uncertainty.draws)} posterior "
        f"draws of {model}, aligned to the map by Procrustes analysis (Gower, 1975)."
    )
    if (summary["n_participants"] or 0) > 1:
        sentences.append(
            "To the extent that a participant's responses were correlated, the draws also "
            "reweighted participants at random, as in a Bayesian bootstrap."
        )
    sentences += methods_of_agreement(summary) + methods_of_meaning(summary)
    if summary["comparison"]:
        sentences.append(methods_of_comparison(summary["comparison"]))
    return " ".join(sentences)


def what_was_analysed(summary: Summary, n_items: int) -> str:
    """Return the paragraph's first sentence: the answers, and the software."""
    kinds = listed([f"{count:,} {kind}" for kind, count in summary["kinds"].items()])
    people, seed = summary["n_participants"], summary.get("seed")
    return (
        f"We analysed {kinds} judgments of {n_items:,} items"
        + (f" by {counted(people, 'participant')}" if people else "")
        + f" with nearer {summary['nearer_version']} (Python {platform.python_version()}, NumPy "
        f"{version('numpy')}"
        + f", Numba {version('numba')}; random seed {seed}" * (seed is not None)
        + ")."
    )


def rows_excluded(summary: Summary) -> list[str]:
    """Return a sentence on the rows of the source that were no answers, if that is known."""
    if not (reading := summary["reading"]):
        return []
    rows = [f"{count:,} {_ROWS_SET_ASIDE[why]}" for why, count in reading["set_aside"].items()]
    if not rows:
        return ["No judgments were excluded when the data were read."]
    return [f"Of {reading['n_rows']:,} records, we first excluded {listed(rows)}."]


def _design(findings: Findings, summary: Summary) -> list[str]:
    sentences = []
    if count := summary["n_chosen"]:
        sentences.append(
            f"Of these, {count:,} ({count / summary['n_answers']:.0%}) answered questions that "
            "were selected adaptively, from a model of the earlier judgments."
        )
    is_among_excluded = summary["reading"] and "attention_check" in summary["reading"]["set_aside"]
    table = None if is_among_excluded else findings.participants
    if table is not None and (count := table["attention_checks"].sum()):
        sentences.append(f"A further {count:,} trials were attention checks, and were not fitted.")
    return sentences


def _people_excluded(findings: Findings, summary: Summary) -> list[str]:
    if (table := findings.participants) is None or len(table) < 2:
        return []
    signs = {
        "agreement": (
            "guessing (agreement with a map of the others 1.5 standard errors below the median, "
            "with a posterior probability of guessing above 0.25; or a weight under 0.1 in the fit)"
        ),
        "attention_checks": f"failing more than {100 * summary['max_failed_checks']:.3g}% of "
        "attention checks",
        "side_share": "a strong bias towards one response position (p < 0.001)",
        "median_seconds": "a median response time under 0.3 s or under a quarter of the sample's",
    }
    used = [text for column, text in signs.items() if table[column].count()]
    if not used:
        return ["No participant was excluded."]
    screening, count = f"Participants were screened for {listed(used)}.", len(findings.flagged())
    if not count:
        return [screening, "None met a criterion, and none was excluded."]
    n_answers = table.filter("flagged")["answers"].sum()
    verb = "was" if count == 1 else "were"
    found = (
        f"Of {len(table):,}, {count:,} (with {n_answers:,} judgments) met a criterion and {verb}"
    )
    if not findings.are_flagged_dropped:
        return [screening, f"{found} retained."]
    return [
        screening,
        f"{found} excluded, and the numbers above are of those who remained. As the screening used "
        "all responses, the cross-validated accuracy is slightly optimistic.",
    ]
