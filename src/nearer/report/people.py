"""How participants differ and how far halves of a study agree: as data, words and tables."""

from collections import Counter
from typing import Any, cast

import polars as pl

from nearer.analysis.results import Findings
from nearer.io.write.tidy import as_cells, maps_table, points_table
from nearer.model.people import People
from nearer.report.wording import Summary, counted, listed

AXIS_WEIGHTS, WEIGHTED_AXES, CLUSTER_MAPS = TABLES = (
    "axis_weights.csv",
    "weighted_axes.csv",
    "cluster_maps.csv",
)


def summarize_differences(findings: Findings) -> dict[str, Any] | None:
    """Return the entry "differences" of summary.json."""
    if (found := findings.differences) is None:
        return None
    details = found.fit.details if found.fit else {}
    sizes = Counter(
        details["participant_clusters"].values()
        if details
        else [1] * len(cast(Any, findings.answers.people).in_use())
    )
    return {
        "in_view": found.in_view,
        "in_consistency": found.in_consistency,
        "accuracy_gain": found.accuracy_gain,
        "accuracy_gain_error": found.accuracy_gain_error,
        "log_loss_gain": found.log_loss_gain,
        "n_holdout": found.n_questions,
        "n_clusters": len(sizes),
        "cluster_sizes": [sizes[own] for own in sorted(sizes)],
        "clusters_have_gaps": details.get("clusters_have_gaps", False),
        "cluster_correlation": found.cluster_correlation,
    }


def whether_people_differ(summary: Summary) -> list[str]:
    """Return sentences on whether the participants differ, and on any clusters of them."""
    if (found := summary["differences"]) is None:
        is_several = (summary["n_participants"] or 0) > 1
        return [
            "Whether the participants differ is not known, as no questions could be held out."
        ] * is_several
    consistency = ["Some answer more consistently than others."] * (
        found["in_consistency"] == "differ"
    )
    if found["in_view"] == "unknown":
        return [
            "The answers are too few to tell whether the participants see the items differently.",
            *consistency,
        ]
    if found["in_view"] == "one axis":
        return [
            "On a single axis there are no weights to tell whether the participants see the "
            "items differently. “nearer compare” can still test groups of them.",
            *consistency,
        ]
    if found["in_view"] == "alike":
        return [
            "The participants show no clear differences in how they see the items: their own "
            "weights on the axes do not help to predict held-out answers.",
            *consistency,
        ]
    points, leeway = 100 * found["accuracy_gain"], 196 * found["accuracy_gain_error"]
    effect = (
        f"raise held-out accuracy by {points:.1f} ± {leeway:.1f} points"
        if points > leeway
        else "give better probabilities for held-out answers"
    )
    first = f"The participants see the items differently: their own weights and sharpness {effect}."
    if found["n_clusters"] == 1:
        return [first, "No clusters of them can be told apart."]
    sizes, agreement = (
        listed([f"{own:,}" for own in found["cluster_sizes"]]),
        found["cluster_correlation"],
    )
    clusters = f"They fall into {found['n_clusters']} clusters of {sizes} people"
    clusters += "." if agreement is None else f", whose distances correlate at {agreement:.2f}."
    no_gap = "No gap parts the two, so read them as the ends of a continuum."
    return [first, clusters, *[no_gap] * (not found["clusters_have_gaps"])]


def how_reliable(summary: Summary) -> list[str]:
    """Return a sentence on the split-half reliability, if it was measured."""
    if (found := summary["reliability"]) is None:
        return []
    without = ", fitted without features," * bool(summary["feature_weights"])
    return [
        f"Reliability: the distances from two random halves of the {found['halves_of']}{without} "
        f"correlate at {found['split_half']:.2f}, which suggests {found['spearman_brown']:.2f} for "
        "the whole study."
    ]


def methods_of_agreement(summary: Summary) -> list[str]:
    """Return the sentences of the methods paragraph on differences and reliability."""
    sentences = []
    if (found := summary["differences"]) and found["in_view"] != "one axis":
        sentences.append(
            "To test for individual differences, each participant was given hierarchically shrunk "
            "weights on the axes of a shared map (Carroll and Chang, 1970), judged by log-loss "
            f"on {found['n_holdout']:,} held-out questions."
        )
        if found["in_view"] == "differ":
            sentences.append("Clusters were sought by k-means on those weights.")
    if found := summary["reliability"]:
        sentences.append(
            "Split-half reliability (Pearson's r of the distances, over "
            f"{counted(found['n_splits'], 'random split')} of the {found['halves_of']}) was "
            f"{found['split_half']:.2f}, or "
            f"{found['spearman_brown']:.2f} with the Spearman-Brown correction."
        )
    return sentences


def weights_table(findings: Findings) -> pl.DataFrame | None:
    """Return each participant's cluster, sharpness and weights, under their pseudonym."""
    if not (fit := findings.differences and findings.differences.fit):
        return None
    people = cast(People, fit.map.people)
    columns = {
        "pseudonym": [findings.fit.pseudonyms[own] for own in people.names],
        "cluster": [fit.details["participant_clusters"][own] for own in people.names],
        "sharpness": people.sharpness.round(4),
        **{f"dim{axis + 1}": people.weights[:, axis].round(4) for axis in range(fit.dimension)},
    }
    return pl.DataFrame(columns).sort("cluster", "pseudonym")


def people_tables(findings: Findings) -> dict[str, pl.DataFrame]:
    """Return the tables about people's weights and clusters, by the name of their file."""
    found, weights = findings.differences, weights_table(findings)
    if weights is None or not found or not found.fit:
        return {}
    axes, maps = found.fit.leading_map, found.cluster_maps
    tables = {AXIS_WEIGHTS: as_cells(weights), WEIGHTED_AXES: points_table(axes.items, axes.points)}
    if maps:
        tables[CLUSTER_MAPS] = maps_table(
            "cluster", range(1, len(maps) + 1), findings.answers.items, maps
        )
    return tables
