"""report.html: one file that needs nothing else."""

import base64
import io
from collections.abc import Mapping
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined, Template
from matplotlib.figure import Figure
from numpy.typing import NDArray

from nearer.analysis.groups.results import Contrast
from nearer.analysis.results import Curves, Findings
from nearer.analysis.uncertainty import Uncertainty
from nearer.data.labels import as_text, positions
from nearer.data.reading_log import Reason
from nearer.report import prose
from nearer.report.curves import CURVE_FIGURES
from nearer.report.group_figures import draw_clusters, draw_contrast, draw_weights
from nearer.report.groups import (
    comparison_headline,
    methods_of_comparison,
    p_in_words,
    shifts_table,
    summarize_contrast,
    what_was_compared,
)
from nearer.report.labels import pictures_among
from nearer.report.people import axis_ends, weights_table, whether_people_differ
from nearer.report.style import save_figure
from nearer.report.summary import how_far_to_trust, what_features_did
from nearer.report.wording import Summary

_MOST_ITEMS = 200_000
_MANY_ITEMS = 5000  # with more, regions are kept for fewer axes
_MOST_ROWS, _MOST_WEIGHTS = 200, 4


def render_page(
    findings: Findings,
    summary: Summary,
    curves: Curves,
    uncertainty: Uncertainty,
    pictures: Mapping[int, bytes],
) -> str:
    """Return the text of report.html."""
    people, data = findings.participants, _map_data(uncertainty, pictures)
    if people is not None:
        if (weights := weights_table(findings)) is not None:
            shown = weights.columns[2 : 3 + _MOST_WEIGHTS]
            people = people.join(weights.select("pseudonym", *shown), "pseudonym", how="left")
        people = people.sort(
            "flagged", "agreement", "pseudonym", descending=[True, False, False], nulls_last=True
        )
    figures = {name: draw(findings, curves) for name, draw in CURVE_FIGURES.items()}
    figures |= {"weights": draw_weights(findings), "clusters": draw_clusters(findings, pictures)}
    contrast = findings.contrast
    return _template("report.html").render(
        differences=" ".join(whether_people_differ(summary)),
        axis_ends=axis_ends(findings),
        comparison=contrast
        and _comparison(
            contrast, pictures_among(pictures, positions(contrast.items, findings.fit.map.items))
        ),
        summary=summary,
        headline=prose.headline(summary),
        finding=prose.finding(findings, summary, curves, uncertainty),
        captions=prose.captions(findings, curves),
        methods=prose.methods(findings, summary, uncertainty),
        features=" ".join(what_features_did(summary)),
        trust=" ".join(how_far_to_trust(summary)),
        figures={name: _as_address(figure) for name, figure in figures.items() if figure},
        people=None if people is None else people.head(_MOST_ROWS).drop("participant").to_dicts(),
        filled=[column.name for column in people.iter_columns() if column.count()]
        if people is not None
        else [],
        reasons={why.name.lower(): why.value for why in Reason},
        n_people=0 if people is None else len(people),
        n_shown=len(data["labels"]),
        data=data,
    )


def render_comparison(contrast: Contrast, summary: Summary, pictures: Mapping[int, bytes]) -> str:
    """Return the text of comparison.html."""
    methods = f"{methods_of_comparison(summary)} We used nearer {summary['nearer_version']}."
    return _template("comparison.html").render(
        summary=summary, comparison=_comparison(contrast, pictures), methods=methods
    )


def _template(name: str) -> Template:
    templates = Environment(
        loader=PackageLoader("nearer.report", "assets"), autoescape=True, undefined=StrictUndefined
    )
    templates.filters["p"] = p_in_words
    return templates.get_template(name)


def _comparison(contrast: Contrast, pictures: Mapping[int, bytes]) -> dict[str, Any]:
    found = summarize_contrast(contrast)
    return found | {
        "headline": comparison_headline(found),
        "finding": " ".join(what_was_compared(found)),
        "figure": _as_address(draw_contrast(contrast, pictures)),
        "shifts": shifts_table(contrast).head(_MOST_ROWS).to_dicts(),
    }


def _map_data(uncertainty: Uncertainty, pictures: Mapping[int, bytes]) -> dict[str, Any]:
    shown, width = np.flatnonzero(~np.isnan(uncertainty.points[:, 0])), uncertainty.points.shape[1]
    shown = np.random.default_rng(0).permutation(shown)  # labels are tried in turn
    shown = shown[np.argsort(uncertainty.predicted[shown], kind="stable")][:_MOST_ITEMS]
    n_axes = min(width, 3 if len(shown) > _MANY_ITEMS else 12)
    regions = uncertainty.second_moments(tuple(range(n_axes)))[shown] * uncertainty.reach(
        min(width, 2)
    )
    return {
        "labels": list(map(as_text, uncertainty.items[shown].tolist())),
        "judged": int(np.count_nonzero(~uncertainty.predicted[shown])),  # those come first
        "width": width,
        "points": _packed(uncertainty.points[shown] / uncertainty.unit),
        "regionWidth": n_axes,
        "regions": _packed(regions / uncertainty.unit**2),
        "pictures": {at: _base64(own) for at, own in pictures_among(pictures, shown).items()},
    }


def _packed(values: NDArray[np.float64]) -> str:
    return _base64(values.astype("<f4").tobytes())


def _as_address(figure: Figure) -> str:
    save_figure(figure, "svg", file := io.BytesIO())
    return f"data:image/svg+xml;base64,{_base64(file.getvalue())}"


def _base64(content: bytes) -> str:
    return base64.b64encode(content).decode()
