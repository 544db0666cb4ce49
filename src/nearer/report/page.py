"""The pages. Each is one file that needs nothing else."""

import base64
import io
from collections.abc import Callable, Mapping
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, Template
from matplotlib.figure import Figure

from nearer.analysis.groups.results import Contrast
from nearer.analysis.results import Curves, Findings, Scales
from nearer.analysis.uncertainty import Uncertainty
from nearer.data.labels import Labels, as_text, positions
from nearer.data.reading_log import Reason
from nearer.model.fit import Fit
from nearer.report import meaning, prose, scales
from nearer.report.figures.contrasts import draw_clusters, draw_contrast, draw_weights
from nearer.report.figures.curves import CURVE_FIGURES
from nearer.report.figures.labels import ALL_LABELLED, pictures_among
from nearer.report.figures.style import save_figure
from nearer.report.groups import (
    comparison_headline,
    methods_of_comparison,
    p_in_words,
    shifts_table,
    summarize_contrast,
    what_was_compared,
)
from nearer.report.map_data import map_data
from nearer.report.methods import methods
from nearer.report.people import weights_table, whether_people_differ
from nearer.report.references import references
from nearer.report.short_labels import short_labels
from nearer.report.summary import how_far_to_trust, what_features_did
from nearer.report.wording import Summary

_MOST_ROWS, _MOST_POSITIONS, _MOST_WEIGHTS = 200, 2000, 4


def render_page(
    findings: Findings,
    summary: Summary,
    curves: Curves,
    uncertainty: Uncertainty,
    pictures: Mapping[int, bytes],
) -> str:
    """Return the text of report.html."""
    names, people = short_labels(findings.fit.map.items), findings.participants
    addresses = {at: _address("webp", own) for at, own in pictures.items()}
    data = map_data(findings, uncertainty, names, addresses)

    def entry(at: int, items: Labels = findings.fit.map.items) -> dict[str, Any]:
        return {"label": as_text(items[at]), "short": names[at], "picture": addresses.get(at)}

    if people is not None:
        if (weights := weights_table(findings)) is not None:
            shown = weights.columns[2 : 3 + _MOST_WEIGHTS]
            people = people.join(weights.select("pseudonym", *shown), "pseudonym", how="left")
        people = people.sort(
            "flagged", "agreement", "pseudonym", descending=[True, False, False], nulls_last=True
        )
    figures = {name: draw(findings, curves) for name, draw in CURVE_FIGURES.items()}
    figures |= {"weights": draw_weights(findings), "clusters": draw_clusters(findings, pictures)}
    contrast, weighed = findings.contrast, findings.differences and findings.differences.fit
    own_names = short_labels(weighed.map.items) if weighed else []
    return _template("report.html").render(
        differences=" ".join(whether_people_differ(summary)),
        axis_ends=weighed and _axes(weighed, lambda at: {"short": own_names[at]}),
        axes=[
            axis | {"follows": meaning.followed_by(findings, number)}
            for number, axis in enumerate(_axes(findings.fit, entry))
        ],
        sparse=[
            own._asdict() | {"top": list(map(entry, own.top))}
            for own in meaning.sparse_dimensions(findings)
        ],
        sparse_finding=" ".join(meaning.how_sparse(summary)),
        attributes_finding=" ".join(meaning.what_it_reflects(summary)),
        positions=data["isLine"]
        and meaning.positions_table(uncertainty).head(_MOST_POSITIONS).to_dicts(),
        bokeh=_bokeh(),
        comparison=contrast
        and _comparison(
            contrast, pictures_among(pictures, positions(contrast.items, findings.fit.map.items))
        ),
        summary=summary,
        headline=prose.headline(summary),
        finding=prose.finding(findings, summary, curves, uncertainty),
        captions=prose.captions(findings, curves),
        methods=methods(findings, summary, uncertainty),
        features=" ".join(what_features_did(summary)),
        trust=" ".join(how_far_to_trust(summary) + prose.noise_ceiling(findings)),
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
    paragraph = f"{methods_of_comparison(summary)} We used nearer {summary['nearer_version']}."
    return _template("comparison.html").render(
        summary=summary, comparison=_comparison(contrast, pictures), methods=paragraph
    )


def render_scales(found: Scales, summary: Summary, figures: Mapping[str, Figure]) -> str:
    """Return the text of scale.html."""
    return _template("scale.html").render(
        summary=summary,
        headline=f"A difference scale of {summary['n_items']:,} levels",
        finding=" ".join(scales.what_was_scaled(summary)),
        figures={name: _as_address(figure) for name, figure in figures.items()},
        rows=scales.scales_table(found.pooled).head(_MOST_POSITIONS).to_dicts(),
        methods=scales.methods_of_scales(found, summary),
    )


def _template(name: str) -> Template:
    templates = Environment(
        loader=PackageLoader("nearer.report", "assets"), autoescape=True, undefined=StrictUndefined
    )
    templates.filters |= {"p": p_in_words, "references": references}
    templates.globals["all_labelled"] = ALL_LABELLED
    return templates.get_template(name)


def _comparison(contrast: Contrast, pictures: Mapping[int, bytes]) -> dict[str, Any]:
    found = summarize_contrast(contrast)
    return found | {
        "headline": comparison_headline(found),
        "finding": " ".join(what_was_compared(found)),
        "figure": _as_address(draw_contrast(contrast, pictures)),
        "shifts": shifts_table(contrast).head(_MOST_ROWS).to_dicts(),
    }


def _axes(fit: Fit, entry: Callable[[int], Any]) -> list[dict[str, Any]]:
    return [
        {"share": own.share, "low": list(map(entry, own.low)), "high": list(map(entry, own.high))}
        for own in meaning.axis_ends(fit)
    ]


def _bokeh() -> str:
    """Return BokehJS. Importing its package would take longer than drawing the report does."""
    scripts = Path(str(distribution("bokeh").locate_file("bokeh/server/static/js")))
    return "\n".join(
        (scripts / f"{name}.min.js").read_text("utf-8") for name in ("bokeh", "bokeh-api")
    )


def _as_address(figure: Figure) -> str:
    save_figure(figure, "svg", file := io.BytesIO())
    return _address("svg+xml", file.getvalue())


def _address(kind: str, image: bytes) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(image).decode()}"
