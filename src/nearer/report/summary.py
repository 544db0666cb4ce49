"""A fit's summary, as data and in words."""

import math
from collections.abc import Sequence
from typing import Any

from nearer.analysis.results import CONFIDENCE, Findings
from nearer.runtime.version import __version__

Summary = dict[str, Any]

# Details of a fit that are null, rather than absent, where the method has none.
_ALWAYS_LISTED = "dimension_curve", "power", "lapse", "participant_weights", "radius", "duality_gap"


def summarize(findings: Findings, files: Sequence[str]) -> Summary:
    answers, fit, assessment = findings.answers, findings.fit, findings.assessment
    people = None if answers.participant is None else len(answers.participant.in_use())
    new_people, fisher = assessment.new_people, assessment.fisher
    accuracy, at_least, n_held_out, chance = assessment.further_answers or (None, None, 0, None)
    return {
        "n_items": len(answers.items),
        "n_answers": len(answers),
        "n_participants": people,
        "kinds": {str(kind): count for kind, count in answers.kind_counts().items()},
        "reading": findings.account and findings.account.as_data(),
        "method": findings.method,
        "dimension": fit.dimension,
        "n_columns": fit.map.points.shape[1],
        **dict.fromkeys(_ALWAYS_LISTED),
        **fit.plain_details,
        "flagged_participants": findings.flagged,
        "dropped_participants": findings.flagged if findings.are_flagged_dropped else [],
        "noise_ceiling": findings.ceiling and findings.ceiling._asdict(),
        "holdout_accuracy": accuracy,
        "holdout_accuracy_lower_bound": at_least,
        "chance_accuracy": chance or float(answers.chance.mean()),
        "n_holdout": n_held_out,
        "holdout_questions": assessment.questions,
        "holdout_counts_questions_once": assessment.has_repeats,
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
        "notes": [*(findings.account.notes if findings.account else ()), *fit.notes],
        "files": list(files),
        "seed": findings.seed,
        "nearer_version": __version__,
    }


def warning_of_chance(summary: Summary) -> list[str]:
    """A sentence, if the held-out answers cannot tell the map from guessing."""
    bound, chance = summary["holdout_accuracy_lower_bound"], summary["chance_accuracy"]
    if bound is None or bound > chance:
        return []
    return [
        f"This map predicts no better than chance, as far as {summary['n_holdout']:,} held-out "
        f"answers can tell: {summary['holdout_accuracy']:.1%}, where guessing scores {chance:.1%}. "
        "Do not interpret it. Check how the file was read, or collect more answers."
    ]


def what_was_fitted(summary: Summary) -> str:
    people = summary["n_participants"]
    return (
        f"Mapped {summary['n_items']:,} items in {counted(summary['dimension'], 'dimension')} "
        f"from {counted(summary['n_answers'], 'answer')}"
        + (f" by {counted(people, 'participant')}" if people else "")
        + f" (method {summary['method']})."
    )


def what_was_learned(summary: Summary) -> list[str]:
    sentences, spare = [], summary["n_columns"] - summary["dimension"]
    if spare:
        sentences.append(
            f"embedding.csv has {counted(spare, 'more dimension')} after that, of little "
            "help to prediction."
        )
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
    """Sentences, from the roughest to the exact one."""
    sentences, confidence = [], f"{summary['confidence']:.0%} confidence"
    chance = summary["chance_accuracy"]
    if summary["fisher_gram_error"] is not None:
        sentences.append(
            f"For random questions under this model, large-sample theory expects a relative "
            f"error of {summary['fisher_gram_error']:.2g} in the Gram matrix"
            + ("." if summary["fisher_is_reliable"] else ", which here is optimistic.")
        )
    if summary["new_people_accuracy"] is not None:
        sentences.append(
            f"New people (approximate): {summary['new_people_accuracy']:.1%} on average; "
            + _at_least(summary["new_people_accuracy_lower_bound"], f"about {confidence}", chance)
        )
    if summary["holdout_accuracy"] is None:
        return [*sentences, f"Held-out accuracy: not measured, as {summary['why_no_holdout']}."]
    if summary["holdout_questions"] == "adaptive":
        sentences.append(
            "No question is marked as random, so what follows is approximate, and speaks only of "
            "questions chosen as these were."
        )
    scored = f"{summary['n_holdout']:,} held-out answers"
    scored += " to random questions" if summary["holdout_questions"] == "random" else ""
    once = ", counting each question once" if summary["holdout_counts_questions_once"] else ""
    return [
        *sentences,
        f"Held-out accuracy: a second fit, scored on {scored},",
        f"predicts {summary['holdout_accuracy']:.1%} of further answers from these participants"
        f"{once}; {_at_least(summary['holdout_accuracy_lower_bound'], confidence, chance)}",
    ]


def rounded_down(bound: float) -> float:
    return math.floor(1000 * bound) / 1000


def _at_least(bound: float, confidence: str, chance: float) -> str:
    verdict = "" if chance == 0.5 else f" Guessing scores {chance:.1%}."
    verdict += " That bound is no better than guessing." if bound <= chance else ""
    return f"at least {rounded_down(bound):.1%}, with {confidence}.{verdict}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
