"""Difference scales as data, words and tables."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from nearer.analysis.results import Scale, Scales
from nearer.data.labels import as_text
from nearer.data.pseudonyms import scrubber
from nearer.report.methods import rows_excluded, what_was_analysed
from nearer.report.wording import Summary, counted
from nearer.runtime.version import __version__


def rows_of(scale: Scale) -> pl.DataFrame:
    """Return a scale's item, level, value, low and high, from the lowest level up."""
    fit = scale.fit
    low, high = fit.details["intervals"].T
    columns = {
        "item": list(map(as_text, fit.map.items.tolist())),
        "level": fit.details["levels"][:, 0],
        "value": fit.map.points[:, 0],
    }
    return pl.DataFrame(columns | {"low": low, "high": high}).drop_nans("level").sort("level")


def scales_table(scales: Sequence[Scale]) -> pl.DataFrame:
    """Return the rows of several scales, with the observer and the group of any that have one."""
    return pl.concat(
        rows_of(own).with_columns(
            pl.lit(name).alias(column)
            for column, name in (("pseudonym", own.observer), ("group", own.group))
            if name
        )
        for own in scales
    )


def summarize_scales(found: Scales, files: Sequence[str], *, is_normalized: bool) -> Summary:
    """Return the contents of summary.json, which hold no participant's id."""
    answers, account, scrub = found.answers, found.answers.account, scrubber(found.pseudonyms)
    return {
        "n_items": len(answers.items),
        "n_answers": answers.n_votes,
        "n_participants": len(found.pseudonyms) or None,
        "kinds": {str(kind): count for kind, count in answers.kind_counts().items()},
        "reading": account and account.as_data(),
        "by": found.by,
        "normalized": is_normalized,
        "scales": [
            {
                "name": own.name,
                "group": own.group,
                "observer": own.observer,
                "n_answers": own.n_answers,
                "range": rows_of(own)["value"][-1] / own.fit.details["sigma"],
                "sigma": own.fit.details["sigma"],
                "log_likelihood": -own.fit.stress,
                "accuracy": own.fit.details["agreement"],
                "is_penalised": own.fit.details["is_penalised"],
                "is_jackknifed": own.fit.details["is_jackknifed"],
                "do_observers_differ": own.fit.details["do_observers_differ"],
            }
            for own in (*found.pooled, *found.observers)
        ],
        "notes": [*map(scrub, account.notes if account else ()), *found.notes],
        "files": list(map(scrub, files)),
        "nearer_version": __version__,
    }


def what_was_scaled(summary: Summary) -> list[str]:
    """Return sentences on the scales' range and noise, and on whether observers differ."""
    pooled, people = (
        [own for own in summary["scales"] if not own["observer"]],
        summary["n_participants"],
    )
    sentences = [
        f"Scaled {summary['n_items']:,} levels from {counted(summary['n_answers'], 'answer')}"
        + (f" by {counted(people, 'observer')}" if people else "")
        + (
            f", once for each of {len(pooled):,} values of “{summary['by']}”."
            if summary["by"]
            else "."
        )
    ]
    ranges = np.array([own["range"] for own in pooled])
    if len(pooled) > 1:
        sentences.append(f"The scales span {ranges.min():.2f} to {ranges.max():.2f} d′.")
    elif ranges[0] > 0:
        sentences.append(
            f"The scale spans {ranges[0]:.2f} d′, so the noise of a decision is σ = "
            f"{1 / ranges[0]:.3f} of its range."
        )
    if differing := [own for own in pooled if own["do_observers_differ"]]:
        sentences.append(
            "The observers' scales differ, and in a pooled scale that counts as noise."
        )
        sentences.append(
            "Its intervals speak of the population that they came from."
            if all(own["is_jackknifed"] for own in differing)
            else "As they are few, its intervals speak only of them, not of their population."
        )
    return sentences


def methods_of_scales(found: Scales, summary: Summary) -> str:
    """Return the methods paragraph."""
    scales, first = [*found.pooled, *found.observers], found.pooled[0].fit
    sentences = [
        what_was_analysed(summary, summary["n_items"]),
        *rows_excluded(summary),
        first.steps[0],
    ]
    if found.by:
        sentences.append(f"A scale was fitted for each value of “{found.by}”.")
    if found.observers:
        sentences.append(
            "Scales were fitted to the observers' pooled responses, and to each observer's."
        )
    if found.n_left_out:
        n_answers = sum(own.n_answers for own in found.pooled)
        sentences.append(
            f"Of those, {counted(found.n_left_out, 'scale')} could not be estimated, as the "
            "responses did not determine them"
            + " or did not rise with the level" * summary["normalized"]
            + f"; the others rest on {n_answers:,} judgments."
        )
    if count := sum(own.fit.details["is_penalised"] for own in scales):
        sentences.append(
            f"For {counted(count, 'scale')} with separable responses, the likelihood was "
            "penalised (Firth, 1993)."
        )
    sentences.append(
        "The 95% confidence intervals are Wald intervals"
        + " (by the delta method)" * summary["normalized"]
        + " around the bias-reduced estimate (Firth, 1993)."
    )
    if any(own.fit.details["is_jackknifed"] for own in scales):
        sentences.append(
            "Where a score test showed that observers differed (p < 0.05), those of the pooled "
            "scale were widened to Student's t intervals from a jackknife over observers."
        )
    return " ".join(sentences)
