"""A fit's summary, as data and in words."""

import math
from collections.abc import Sequence
from typing import Any, Literal

from nearer.analysis.results import Findings
from nearer.data.conventions import CONFIDENCE
from nearer.data.labels import as_text
from nearer.data.pseudonyms import scrubber
from nearer.data.splits import chosen_rows
from nearer.report.groups import summarize_contrast, what_was_compared
from nearer.report.meaning import (
    how_sparse,
    summarize_attributes,
    summarize_sparse,
    what_it_reflects,
)
from nearer.report.people import how_reliable, summarize_differences, whether_people_differ
from nearer.report.wording import Summary, counted
from nearer.runtime.version import __version__

_LITTLE_BETTER = 0.2  # than guessing, as a share of the way from there to always being right

# Details of a fit that are null, rather than absent, where the method has none.
_ALWAYS_LISTED = (
    *("dimension_curve", "power", "lapse", "participant_weights", "radius", "duality_gap"),
    *("feature_share", "feature_weights"),
)


def summarize(findings: Findings, files: Sequence[str]) -> Summary:
    """Return the contents of summary.json, which hold no participant's id."""
    answers, fit, assessment = findings.answers, findings.fit, findings.assessment
    people = None if answers.participant is None else len(answers.participant.in_use())
    new_people, fisher, worth = assessment.new_people, assessment.fisher, findings.feature_worth
    accuracy, at_least, at_most, n_held_out, chance = assessment.new_questions or (
        None,
        None,
        None,
        0,
        None,
    )
    ids: Any = [] if findings.participants is None else findings.participants["participant"]
    scrub, flagged = scrubber(ids), sorted(findings.flagged("pseudonym"))
    notes = [*map(scrub, findings.account.notes if findings.account else ()), *findings.notes]
    return {
        "n_items": len(fit.map.items),
        "n_predicted_items": int(fit.is_predicted.sum()),
        "n_answers": answers.n_votes,
        "n_participants": people,
        "kinds": {str(kind): count for kind, count in answers.kind_counts().items()},
        "n_chosen": int(chosen_rows(answers).sum()),
        "reading": findings.account and findings.account.as_data(),
        "method": findings.method,
        "dimension": fit.dimension,
        "supported_dimensions": [findings.least_dimension, fit.dimension],
        "holdout_accuracy_by_dimension": findings.accuracy_by_dimension,
        "distance_unit": fit.distance_unit,
        "reliability": findings.reliability and findings.reliability._asdict(),
        "differences": summarize_differences(findings),
        "comparison": findings.contrast and summarize_contrast(findings.contrast),
        "attributes": summarize_attributes(findings),
        "sparse_dimensions": summarize_sparse(findings),
        "open_parts": [list(map(as_text, part.tolist())) for part in findings.open_parts],
        "n_columns": fit.map.embedding.shape[1],
        **dict.fromkeys(_ALWAYS_LISTED),
        **fit.without_ids().plain_details,
        "flagged_participants": flagged,
        "dropped_participants": flagged if findings.are_flagged_dropped else [],
        "max_failed_checks": findings.max_failed_checks,
        "noise_ceiling": findings.ceiling and findings.ceiling._asdict(),
        "holdout_accuracy": accuracy,
        "holdout_accuracy_lower_bound": at_least,
        "holdout_accuracy_upper_bound": at_most,
        "holdout_accuracy_without_features": worth and worth.accuracy_without,
        "answers_needed": worth
        and worth.answers_needed
        and {
            "with_features": worth.answers_needed,
            "without": worth.learning[-1].n_answers,
            "or_fewer": worth.is_at_most,
        },
        "chance_accuracy": chance or float(answers.chance.mean()),
        "n_holdout": n_held_out,
        "holdout_questions": assessment.questions,
        "holdout_scope": assessment.scope,
        "n_holdout_folds": len(assessment.folds),
        "holdout_counts_questions_once": sum(own.scored.n_votes for own in assessment.folds)
        > n_held_out,
        "why_no_holdout": assessment.why_untested,
        "confidence": CONFIDENCE,
        "new_people_accuracy": new_people and new_people.estimate,
        "new_people_accuracy_lower_bound": new_people and new_people.at_least,
        "n_new_people": new_people.sample_size if new_people else 0,
        "fisher_excess_loss": fisher and fisher.excess_loss,
        "fisher_gram_error": fisher and fisher.gram_error,
        "fisher_is_reliable": fisher and fisher.is_reliable,
        "training_accuracy": fit.map.accuracy(answers),
        "training_loss": fit.loss,
        "converged": fit.converged,
        "n_iterations": fit.n_iterations,
        "notes": notes,
        "files": list(map(scrub, files)),
        "seed": findings.seed,
        "nearer_version": __version__,
    }


def verdict(summary: Summary) -> Literal["better", "chance", "unknown"]:
    """Return how the held-out questions compare the map with guessing."""
    bound, chance = summary["holdout_accuracy_lower_bound"], summary["chance_accuracy"]
    if bound is None or bound > chance:
        return "unknown" if bound is None else "better"
    is_ruled_out = summary["holdout_accuracy_upper_bound"] < chance + _LITTLE_BETTER * (1 - chance)
    return "chance" if is_ruled_out else "unknown"


def warning_of_chance(summary: Summary) -> list[str]:
    """Return a sentence if the held-out questions cannot tell the map from guessing."""
    if summary["holdout_accuracy"] is None or verdict(summary) == "better":
        return []
    count, accuracy = f"{summary['n_holdout']:,} held-out questions", summary["holdout_accuracy"]
    scores = f"{accuracy:.1%}, where guessing scores {summary['chance_accuracy']:.1%}"
    if verdict(summary) == "chance":
        return [
            f"This map predicts no better than chance, as far as {count} can tell: {scores}. "
            "Do not interpret it. Check how the answers were read, or collect more."
        ]
    return [
        f"{count} are too few to tell how well this map predicts: {scores}. The true figure may be "
        f"anywhere from {rounded_down(summary['holdout_accuracy_lower_bound']):.1%} to "
        f"{summary['holdout_accuracy_upper_bound']:.1%}. More different questions would settle it."
    ]


def dimensions_supported(summary: Summary) -> list[str]:
    """Return a sentence if fewer dimensions than were found do nearly as well."""
    least, most = summary["supported_dimensions"]
    if least == most:
        return []
    return [
        f"The answers support {least} to {most} dimensions: they show {most}, and the first "
        f"{'predicts' if least == 1 else f'{least} predict'} held-out questions nearly as well."
    ]


def scope_of_accuracy(summary: Summary) -> list[str]:
    """Return a sentence on which questions the accuracy covers, if those were not random."""
    if scope := summary["holdout_scope"]:
        return [f"The questions were far from random, so the accuracy covers only {scope}."]
    if summary["holdout_questions"] == "adaptive":
        return [
            "No question is marked as random, so the accuracy is approximate, and covers only "
            "questions chosen as these were."
        ]
    return []


def what_was_fitted(summary: Summary) -> str:
    """Return the sentence that says what was mapped, and from what."""
    people, sparse = summary["n_participants"], summary["sparse_dimensions"]
    width = (
        counted(len(sparse), "sparse dimension")
        if sparse
        else counted(summary["dimension"], "dimension")
    )
    return (
        f"Mapped {summary['n_items']:,} items in {width} "
        f"from {counted(summary['n_answers'], 'answer')}"
        + (f" by {counted(people, 'participant')}" if people else "")
        + f" (method {summary['method']})."
    )


def what_features_did(summary: Summary) -> list[str]:
    """Return sentences on how much any features explain, what they saved, and what they placed."""
    if not (weights := summary["feature_weights"]):
        return []
    if not any(weights.values()):
        return ["The features are not clearly related to the answers, so the map ignores them."]
    sentences = [
        f"The features explain {summary['feature_share']:.0%} of the map's variance, for items "
        "that are left out in turn."
    ]
    if (without := summary["holdout_accuracy_without_features"]) is not None:
        sentences.append(
            f"Held-out accuracy is {summary['holdout_accuracy']:.1%} with them and {without:.1%} "
            "without."
        )
    if needed := summary["answers_needed"]:
        few, many, is_limit = needed["with_features"], needed["without"], needed["or_fewer"]
        sentences.append(
            f"In those tests, {'at most' if is_limit else 'roughly'} {few:,} answers with them "
            f"predicted as well as {many:,} without: a saving of "
            f"{'at least' if is_limit else 'about'} {1 - few / many:.0%}."
        )
    elif without is not None:
        sentences.append("The held-out questions cannot tell how many answers they saved.")
    if count := summary["n_predicted_items"]:
        sentences.append(
            f"They alone place {counted(count, 'item')} that nobody judged, marked as predicted. "
            "The accuracy does not cover those."
        )
    return sentences


def what_was_learned(summary: Summary) -> list[str]:
    """Return sentences on the dimension, any features, and the participants and their groups."""
    sentences, spare = dimensions_supported(summary), summary["n_columns"] - summary["dimension"]
    if summary["sparse_dimensions"]:
        sentences = how_sparse(summary)
    elif spare:
        sentences.append(
            f"embedding.csv has {counted(spare, 'more dimension')} after that, of little "
            "help to prediction."
        )
    sentences += (
        what_it_reflects(summary) + what_features_did(summary) + whether_people_differ(summary)
    )
    sentences += what_was_compared(summary["comparison"]) if summary["comparison"] else []
    if flagged := summary["flagged_participants"]:
        fate = (
            "left out"
            if summary["dropped_participants"]
            else "kept (--drop-flagged leaves them out)"
        )
        sentences.append(
            f"Flagged as careless, and {fate}: {counted(len(flagged), 'participant')}. "
            "participants.csv says why."
        )
    return sentences


def how_far_to_trust(summary: Summary) -> list[str]:
    """Return the statements of accuracy, from the roughest to the surest."""
    sentences, confidence = how_reliable(summary), f"{summary['confidence']:.0%} confidence"
    chance = summary["chance_accuracy"]
    if summary["fisher_gram_error"] is not None:
        sentences.append(
            f"For random questions under this model, large-sample theory expects a relative "
            f"error of {summary['fisher_gram_error']:.2g} in the Gram matrix"
            + ("." if summary["fisher_is_reliable"] else ", which here is optimistic.")
        )
    if summary["new_people_accuracy"] is not None:
        sentences.append(
            f"New people (approximate): {summary['new_people_accuracy']:.1%} of their answers are "
            "predicted, on average; "
            + _at_least(summary["new_people_accuracy_lower_bound"], f"about {confidence}", chance)
        )
    if summary["holdout_accuracy"] is None:
        return [*sentences, f"Held-out accuracy: not measured, as {summary['why_no_holdout']}."]
    n_folds, is_random = summary["n_holdout_folds"], summary["holdout_questions"] == "random"
    fits = "a second fit" if n_folds == 1 else f"{n_folds} further fits"
    once = ", counting each question once" if summary["holdout_counts_questions_once"] else ""
    return [
        *sentences,
        *scope_of_accuracy(summary),
        f"Held-out accuracy: judged by {fits} on {summary['n_holdout']:,} {'random ' * is_random}"
        f"questions that were left out{once}, the map",
        f"predicts {summary['holdout_accuracy']:.1%} of these participants' answers to new "
        f"questions; {_at_least(summary['holdout_accuracy_lower_bound'], confidence, chance)}",
    ]


def rounded_down(bound: float) -> float:
    """Return a lower bound to a tenth of a percent, never rounded up."""
    return math.floor(1000 * bound) / 1000


def _at_least(bound: float, confidence: str, chance: float) -> str:
    guessing = "" if chance == 0.5 and bound > chance else f" Guessing scores {chance:.1%}."
    return f"at least {rounded_down(bound):.1%}, with {confidence}.{guessing}"
