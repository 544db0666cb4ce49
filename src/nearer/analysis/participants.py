"""Who answered carelessly: four signs for each participant, and a flag with its reasons."""

from collections.abc import Mapping

import numpy as np
import polars as pl
from scipy.special import bdtrc

from nearer.analysis.cross_validation import Verdicts
from nearer.data.answers import Answers
from nearer.data.labels import as_text, sort_naturally
from nearer.methods.bayesian.guessers import GUESSERS_WEIGHT, attention_types
from nearer.methods.bayesian.own_views import have_own_views
from nearer.model.fit import Fit

_CHANCE_OF_GUESSING, _ERRORS_BELOW_THE_REST = 0.25, 1.5  # standard errors
_SIDE_CHANCE, _SIDE_EXCESS = 0.001, 0.6  # a share of the way from the usual rate to always
_FASTEST_SECONDS, _FASTEST_SHARE, _LEAST_TIMED = 0.3, 0.25, 5


def participant_table(
    answers: Answers,
    verdicts: Verdicts | None,
    fit: Fit,
    pseudonyms: Mapping[str, str],
    max_failed_checks: float,
) -> pl.DataFrame | None:
    """Return the rows of participants.csv. `verdicts` come from maps fitted without each person."""
    people = answers.participant
    if people is None or not len(people.in_use()):
        return None
    names, nothing = list(map(as_text, people.labels.tolist())), np.full(len(answers), np.nan)
    measures = {
        "credit": np.where(verdicts.is_judged, verdicts.credit, np.nan) if verdicts else nothing,
        "ease": verdicts and verdicts.ease,
        "chance": answers.chance,
        "seconds": answers.response_time,
        "attention_checks": answers.attention_checks,
        "failed_checks": answers.failed_checks,
    }
    rows = (
        pl.DataFrame(
            {name: nothing if values is None else values for name, values in measures.items()},
            nan_to_null=True,
        )
        .with_columns(
            code=people.codes,
            side=pl.lit(None, pl.Int32) if answers.side is None else answers.side.codes,
            count=pl.lit(1.0) if answers.counts is None else answers.counts.astype(float),
        )
        .filter(pl.col("code") >= 0)
    )
    judged = pl.col("count").filter(pl.col("credit").is_not_null()).sum()
    table = rows.group_by("code").agg(
        pl.col("attention_checks", "failed_checks").max().cast(pl.Int64),
        pl.col("chance", "ease").mean(),
        answers=pl.col("count").sum().cast(pl.Int64),
        n_judged=judged,
        agreement=((pl.col("credit") * pl.col("count")).sum() / judged).fill_nan(None),
        median_seconds=pl.col("seconds").median(),
        n_timed=pl.col("seconds").count(),
    )
    table = table.join(_side_bias(rows, answers), "code", how="left")
    guessing = (
        attention_types(answers, people, verdicts.likelihoods)[:, 0]
        if verdicts
        else np.zeros(len(names))
    )
    codes, weights = table["code"].to_numpy(), fit.details.get("participant_weights")
    has_own_view = np.isin(names, list(fit.details.get("participant_own_views", ())))
    has_own_view |= have_own_views(
        answers, (guessing > _CHANCE_OF_GUESSING) & ~has_own_view, fit.map
    )
    table = table.with_columns(
        participant=pl.Series(names, dtype=pl.String)[codes],
        guessing=(guessing * ~has_own_view)[codes],
        own_view=has_own_view[codes],
        weight=pl.Series(
            [weights and weights.get(names[code]) for code in codes], dtype=pl.Float64
        ),
    )
    order = {
        name: place for place, name in enumerate(sort_naturally(table["participant"].to_list()))
    }
    reason = pl.concat_str(_reasons(max_failed_checks), separator="; ", ignore_nulls=True)
    return table.sort(pl.col("participant").replace_strict(order)).select(
        "participant",
        "answers",
        pl.col("agreement").round(4),
        (reason != "").alias("flagged"),
        reason.replace("", None).alias("reason"),
        pl.col("weight").round(4),
        "attention_checks",
        "failed_checks",
        "favourite_side",
        pl.col("side_share", "median_seconds").round(4),
        pl.col("participant").replace_strict(pseudonyms).alias("pseudonym"),
        "own_view",
    )


def _side_bias(rows: pl.DataFrame, answers: Answers) -> pl.DataFrame:
    """Return each one's favourite side.

    It is tested against the others' rate, as a design may favour a side.
    """
    sides = [] if answers.side is None else list(map(str, answers.side.labels))
    n_picks, n_sided = pl.col("n_picks"), pl.col("n_picks").sum().over("code")
    others = (n_picks.sum().over("side") - n_picks) / (n_picks.sum() - n_sided)
    picks = (
        rows.filter(pl.col("side") >= 0)
        .group_by("code", "side")
        .agg(pl.col("chance").mean(), n_picks=pl.col("count").sum().cast(pl.Int64))
        .with_columns(n_sided=n_sided, usual=pl.max_horizontal("chance", others.fill_nan(0)))
        .sort("n_picks", "side")
        .unique("code", keep="last")
    )
    count, total, usual = (picks[name].to_numpy() for name in ("n_picks", "n_sided", "usual"))
    return picks.select(
        "code",
        favourite_side=pl.Series(sides, dtype=pl.String)[picks["side"]],
        side_share=count / total,
        is_one_sided=(bdtrc(count - 1, total, usual) < _SIDE_CHANCE)
        & (count / total >= usual + _SIDE_EXCESS * (1 - usual)),
    )


def _reasons(max_failed_checks: float) -> list[pl.Expr]:
    def percent(share: pl.Expr) -> pl.Expr:
        return pl.format("{}%", (100 * share).round().cast(pl.Int64))

    agreement, seconds = pl.col("agreement"), pl.col("median_seconds")
    # Those who come late get chosen questions, which are harder.
    ease = pl.col("ease") - pl.col("ease").median()
    usual = ((agreement - ease.fill_null(0)).median() + ease.fill_null(0)).clip(0, 1)
    error = (usual * (1 - usual) / pl.col("n_judged")).sqrt()
    is_guessing = (pl.col("guessing") > _CHANCE_OF_GUESSING) & (
        agreement < usual - _ERRORS_BELOW_THE_REST * error
    )
    is_guessing |= pl.col("weight") < GUESSERS_WEIGHT  # nobody loses their say unannounced
    is_opposite = agreement < pl.col("chance") - 3 * error
    failed, checks = pl.col("failed_checks"), pl.col("attention_checks")
    fastest = pl.max_horizontal(_FASTEST_SECONDS, _FASTEST_SHARE * seconds.median())
    signs = [
        (
            is_guessing,
            pl.format(
                "seems to {}: {} agreement, where {} is usual",
                pl.when(is_opposite).then(pl.lit("answer the opposite")).otherwise(pl.lit("guess")),
                percent(agreement),
                percent(usual),
            ),
        ),
        (
            failed > (max_failed_checks + 1e-9) * checks,
            pl.format("failed {} of {} attention checks", failed, checks),
        ),
        (
            pl.col("is_one_sided"),
            pl.format(
                "chose the side '{}' in {} of answers",
                "favourite_side",
                percent(pl.col("side_share")),
            ),
        ),
        (
            (seconds < fastest) & (pl.col("n_timed") >= _LEAST_TIMED),
            pl.format(
                "too fast: {} s an answer, where {} s is usual",
                seconds.round(2),
                seconds.median().round(2),
            ),
        ),
    ]
    return [pl.when(is_seen).then(words) for is_seen, words in signs]
