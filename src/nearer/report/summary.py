"""A fit's summary, as data and in words."""

import math
from typing import Any

from nearer.answers import Answers
from nearer.model.fitted import Fit
from nearer.study.assessment import CONFIDENCE, Assessment
from nearer.study.holdout import why_too_few

Summary = dict[str, Any]


def summarize(answers: Answers, fit: Fit, assessment: Assessment, method: str) -> Summary:
    people = None if answers.participant is None else len(set(answers.participant) - {None})
    further, new_people, fisher = assessment
    accuracy, at_least, n_held_out = further or (None, None, 0)
    return {
        "n_items": len(answers.items),
        "n_answers": len(answers),
        "n_participants": people,
        "method": method,
        "dimension": fit.map.points.shape[1],
        "holdout_accuracy": accuracy,
        "holdout_accuracy_lower_bound": at_least,
        "n_holdout": n_held_out,
        "holdout_random_only": answers.sampler is not None and "random" in answers.sampler,
        "why_no_holdout": None if further else why_too_few(answers),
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
        "radius": fit.radius,
        "duality_gap": fit.duality_gap,
    }


def what_was_fitted(summary: Summary) -> str:
    people = summary["n_participants"]
    return (
        f"Mapped {summary['n_items']:,} items in {_counted(summary['dimension'], 'dimension')} "
        f"from {_counted(summary['n_answers'], 'answer')}"
        + (f" by {_counted(people, 'participant')}" if people else "")
        + f" (method {summary['method']})."
    )


def how_far_to_trust(summary: Summary) -> list[str]:
    """Sentences, from the roughest to the exact one."""
    sentences, confidence = [], f"{summary['confidence']:.0%} confidence"
    if summary["fisher_gram_error"] is not None:
        sentences.append(
            f"If the model is right, large-sample theory expects a relative error of "
            f"{summary['fisher_gram_error']:.2g} in the Gram matrix"
            + ("." if summary["fisher_is_reliable"] else ", which at this size is optimistic.")
        )
    if summary["new_people_accuracy"] is not None:
        sentences.append(
            f"New people (approximate): {summary['new_people_accuracy']:.1%} on average; "
            + _at_least(summary["new_people_accuracy_lower_bound"], f"about {confidence}")
        )
    if summary["holdout_accuracy"] is None:
        return [*sentences, f"Held-out accuracy: not measured, as {summary['why_no_holdout']}."]
    kind = " to random questions" if summary["holdout_random_only"] else ""
    count, accuracy = summary["n_holdout"], summary["holdout_accuracy"]
    return [
        *sentences,
        f"Held-out accuracy, of a second fit that never saw {count:,} answers{kind}:",
        f"It predicts {accuracy:.1%} of further answers from these participants; "
        + _at_least(summary["holdout_accuracy_lower_bound"], confidence),
    ]


def _at_least(bound: float, confidence: str) -> str:
    rounded_down = math.floor(1000 * bound) / 1000
    verdict = " That bound is no better than guessing." if rounded_down <= 0.5 else ""
    return f"at least {rounded_down:.1%}, with {confidence}.{verdict}"


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
