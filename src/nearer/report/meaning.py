"""What a map's axes mean: ends, attributes and sparse dimensions, as data, words and tables."""

from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from nearer.analysis.attributes import N_SHUFFLES, Relation
from nearer.analysis.groups.results import LEVEL
from nearer.analysis.results import Findings
from nearer.analysis.uncertainty import Uncertainty
from nearer.data.labels import as_text
from nearer.model.fit import Fit
from nearer.report.wording import Summary, counted, listed

ATTRIBUTES, DIRECTIONS, SPARSE_DIMENSIONS, SPATIAL_MAP, POSITIONS = TABLES = (
    "attributes.csv",
    "attribute_directions.csv",
    "sparse_dimensions.csv",
    "spatial_map.csv",
    "positions.csv",
)
SHORTEST_ARROW = 0.4  # a correlation
MOST_AXES_SHOWN = 8

_ITEMS_AT_EACH_END, _STRONGEST_ITEMS, _MOST_NAMED, _REPRODUCIBLE = 4, 8, 6, 0.7


class AxisEnds(NamedTuple):
    """An axis, and the positions among the map's items of those at its ends, the furthest first."""

    share: float  # of the variance
    low: list[int]
    high: list[int]


class SparseDimension(NamedTuple):
    """A sparse dimension, and the positions among the map's items of its strongest."""

    reproducibility: float | None
    n_items: int  # whose weight is not zero
    top: list[int]


def variance_shares(points: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return each axis's share of the points' variance."""
    variances = np.nanvar(points, axis=0)
    return variances / max(variances.sum(), 1e-300)


def axis_ends(fit: Fit) -> list[AxisEnds]:
    """Return the ends of the first axes, among the items that were judged."""
    judged = np.flatnonzero(~np.isnan(fit.map.points[:, 0]) & ~fit.is_predicted)
    points, count = fit.leading_map.points[judged], min(_ITEMS_AT_EACH_END, len(judged) // 2)
    orders = judged[points[:, :MOST_AXES_SHOWN].argsort(axis=0).T].tolist()
    return [
        AxisEnds(share, own[:count], own[: -count - 1 : -1])
        for share, own in zip(variance_shares(points).tolist(), orders, strict=False)
    ]


def sparse_dimensions(findings: Findings) -> list[SparseDimension]:
    """Return the fit's sparse dimensions, if it has any."""
    if not findings.fit.map.sparse:
        return []
    weights = np.nan_to_num(findings.fit.map.embedding) * ~findings.fit.is_predicted[:, None]
    scores = findings.reliability and findings.reliability.of_sparse_dimensions
    found = []
    for at, own in enumerate(weights.T):
        top = np.argsort(-own, kind="stable")[
            : min(_STRONGEST_ITEMS, count := np.count_nonzero(own))
        ]
        found.append(SparseDimension(scores[at] if scores else None, int(count), top.tolist()))
    return found


def directions_of(relation: Relation) -> dict[str, NDArray[np.float64]]:
    """Return the correlations with the axes for each arrow, by name. Two categories need one."""
    attribute = relation.attribute
    names = [f"{attribute.name}: {own}" for own in attribute.categories] or [attribute.name]
    arrows = [own for own in zip(names, relation.correlations, strict=False) if own[1].any()]
    return dict(arrows[len(arrows) == 2 :])


def followed_by(findings: Findings, axis: int) -> list[str]:
    """Return the related attributes that rise or fall along an axis, each with its correlation."""
    found = [
        (abs(own[axis]), f"{name} ({own[axis]:+.2f})".replace("(-", "(−"))
        for relation in findings.relations
        for name, own in directions_of(relation).items()
        if relation.is_clear and abs(own[axis]) >= SHORTEST_ARROW
    ]
    return [text for _, text in sorted(found, reverse=True)[:3]]


def summarize_attributes(findings: Findings) -> list[dict[str, Any]] | None:
    """Return the entry "attributes" of summary.json, which is also attributes.csv."""
    return [
        {
            "attribute": own.attribute.name,
            "n_categories": len(own.attribute.categories) or None,
            "n_items": own.n_items,
            "r_squared": own.r_squared,
            "accuracy": own.accuracy,
            "commonest_share": own.commonest_share,
            "p_value": own.p_value,
            "q_value": own.q_value,
            "related": own.is_related,
            "clear": own.is_clear,
            "dimension": own.axes[0] + 1 if own.is_related else None,
        }
        for own in findings.relations
    ] or None


def summarize_sparse(findings: Findings) -> list[dict[str, Any]] | None:
    """Return the entry "sparse_dimensions" of summary.json."""
    items = findings.fit.map.items
    return [
        {
            "dimension": number,
            "reproducibility": own.reproducibility,
            "n_items": own.n_items,
            "top_items": list(map(as_text, items[own.top].tolist())),
        }
        for number, own in enumerate(sparse_dimensions(findings), 1)
    ] or None


def what_it_reflects(summary: Summary) -> list[str]:
    """Return sentences on which attributes the map predicts."""
    if not (rows := summary["attributes"]):
        return []
    related = [own for own in rows if own["clear"]]
    others = [own for own in rows if own["p_value"] and not own["related"]]
    sentences = []
    if related:
        scores = [f"“{own['attribute']}” (R² = {own['r_squared']:.2f})" for own in related]
        sentences.append(
            f"The map is related to {_some(scores)}, scored on items that were left out."
        )
    if doubtful := [own for own in rows if own["related"] and not own["clear"]]:
        sentences.append(
            f"Any relation to {_names(doubtful)} is doubtful. Though p ≤ {LEVEL}, it either fails "
            "the correction for the number of attributes, or predicts nothing of items that are "
            "left out."
        )
    if others:
        sentences.append(f"It shows no clear relation to {_names(others)}.")
    if untested := [own for own in rows if not own["p_value"]]:
        sentences.append(f"Too few items have a value to test {_names(untested)}.")
    if related and any((summary["feature_weights"] or {}).values()):
        sentences.append(
            "The map was fitted with features, so an attribute that those hold or predict may be "
            "on it for that reason. Fit without them to ask the answers alone."
        )
    return sentences


def how_sparse(summary: Summary) -> list[str]:
    """Return sentences on any sparse dimensions."""
    if not (rows := summary["sparse_dimensions"]):
        return []
    n_judged = summary["n_items"] - summary["n_predicted_items"]
    zeros = 1 - sum(own["n_items"] for own in rows) / (len(rows) * n_judged)
    sentences = [
        f"Of the weights on the {counted(len(rows), 'sparse dimension')}, {zeros:.0%} are zero."
    ]
    if rows[0]["reproducibility"] is not None:
        count = sum(own["reproducibility"] >= _REPRODUCIBLE for own in rows)
        sentences.append(
            f"Dimensions that recur in both halves of the study, at r ≥ {_REPRODUCIBLE}: {count} "
            f"of {len(rows)}." + " Be wary of naming the others." * (count < len(rows))
        )
    return sentences


def methods_of_meaning(summary: Summary) -> list[str]:
    """Return the sentences of the methods paragraph on sparse dimensions and attributes."""
    sentences = []
    if (rows := summary["sparse_dimensions"]) and rows[0]["reproducibility"] is not None:
        sentences.append(
            "The reproducibility of a sparse dimension is the correlation between its "
            "counterparts, matched one to one, in independent fits to those halves."
        )
    if rows := summary["attributes"]:
        sentences.append(
            f"Each of {counted(len(rows), 'item attribute')} was regressed on the map's "
            "coordinates (ridge regression, with categories as indicator variables), scored by "
            f"leave-one-out R², and tested against {N_SHUFFLES} permutations of the items. The "
            "q-values control the false discovery rate (Benjamini and Hochberg, 1995)."
        )
        if any(own["accuracy"] is not None for own in rows):
            sentences.append(
                "Categories were also classified by cross-validated linear discriminant analysis."
            )
    return sentences


def positions_table(uncertainty: Uncertainty) -> pl.DataFrame:
    """Return the items in their order on the first axis, with their positions and 95% intervals."""
    position = uncertainty.points[:, 0] / uncertainty.unit
    reach = np.sqrt(uncertainty.regions([0])[:, 0, 0]) / uncertainty.unit
    labels = list(map(as_text, uncertainty.items.tolist()))
    columns = {
        "item": labels,
        "position": position,
        "low": position - reach,
        "high": position + reach,
    }
    return pl.DataFrame(columns).drop_nans("position").sort("position", maintain_order=True)


def meaning_tables(findings: Findings) -> dict[str, pl.DataFrame]:
    """Return the tables of attributes and sparse dimensions, by the name of their file."""
    tables = {}
    if rows := summarize_attributes(findings):
        tables[ATTRIBUTES] = pl.DataFrame(rows, infer_schema_length=None)
        arrows = [
            {"attribute": relation.attribute.name, "category": category}
            | {f"dim{axis}": value for axis, value in enumerate(own.tolist(), 1)}
            for relation in findings.relations
            for category, own in zip(
                relation.attribute.categories or [None], relation.correlations, strict=False
            )
        ]
        tables |= {DIRECTIONS: pl.DataFrame(arrows, infer_schema_length=None)} if arrows else {}
    if rows := summarize_sparse(findings):
        lists = pl.DataFrame(rows, schema_overrides={"top_items": pl.List(pl.String)})
        tables[SPARSE_DIMENSIONS] = lists.with_columns(pl.col("top_items").list.join("; "))
    return tables


def _names(rows: list[dict[str, Any]]) -> str:
    return _some([f"“{own['attribute']}”" for own in rows])


def _some(texts: list[str]) -> str:
    rest = len(texts) - _MOST_NAMED
    return listed([*texts[:_MOST_NAMED], *[f"{rest:,} more"] * (rest > 0)])
