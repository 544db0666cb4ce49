"""What the page's script needs to draw the map, as JSON can hold it."""

import base64
from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.colors import to_hex
from numpy.typing import NDArray

from nearer.analysis.results import Findings
from nearer.analysis.uncertainty import Uncertainty
from nearer.data.labels import as_text
from nearer.report.figures import style
from nearer.report.figures.labels import ALL_LABELLED, pictures_among
from nearer.report.meaning import SHORTEST_ARROW, directions_of, variance_shares
from nearer.report.short_labels import short_labels

_MOST_ITEMS = 200_000
_MANY_ITEMS = 5000  # with more, regions are kept for fewer axes
_MOST_COLOURED_VALUES = 2_000_000


def map_data(
    findings: Findings, uncertainty: Uncertainty, names: list[str], pictures: Mapping[int, str]
) -> dict[str, Any]:
    """Return the items' places, regions and colours. `names` are their short labels."""
    shown, width = np.flatnonzero(~np.isnan(uncertainty.points[:, 0])), uncertainty.points.shape[1]
    shown = np.random.default_rng(0).permutation(shown)  # in a crowd, labels are tried in turn
    shown = shown[np.argsort(uncertainty.predicted[shown], kind="stable")][:_MOST_ITEMS]
    n_axes = min(width, 3 if len(shown) > _MANY_ITEMS else 12)
    regions = uncertainty.second_moments(tuple(range(n_axes)))[shown]
    labels, short = (
        list(map(as_text, uncertainty.items[shown].tolist())),
        [names[at] for at in shown],
    )
    return {
        "labels": labels,
        "shortLabels": None if short == labels else short,
        "judged": int(np.count_nonzero(~uncertainty.predicted[shown])),  # those come first
        "width": width,
        "isLine": findings.least_dimension == 1,
        "shares": variance_shares(uncertainty.points[~uncertainty.predicted]).tolist(),
        "points": _packed(uncertainty.points[shown] / uncertainty.unit),
        "regionWidth": n_axes,
        "regions": _packed(regions * uncertainty.reach(min(width, 2)) / uncertainty.unit**2),
        "pictures": pictures_among(pictures, shown),
        "colourings": _colourings(findings, shown, names),
        "allLabelled": ALL_LABELLED,
        "shortestArrow": SHORTEST_ARROW,
        "colours": {
            "ink": style.INK,
            "muted": style.MUTED,
            "accent": style.ACCENT,
            "warning": style.WARNING,
            "noValue": style.NO_VALUE,
            "kinds": style.GROUP_COLOURS,
            "markers": list(style.GROUP_MARKERS.values()),
            "shades": [to_hex(style.SHADES(step)) for step in range(style.SHADES.N)],
        },
    }


def _colourings(
    findings: Findings, shown: NDArray[np.intp], names: list[str]
) -> list[dict[str, Any]]:
    fitted, most = findings.fit.map, _MOST_COLOURED_VALUES // len(shown)
    found: list[dict[str, Any]] = [
        {
            "name": own.attribute.name,
            "values": _packed(own.attribute.of(fitted.items[shown])),
            "categories": (
                own.attribute.categories
                and short_labels(np.array(own.attribute.categories, object))
            )
            or None,
            "range": style.colour_range(own.attribute.of(fitted.items)),
            "isRelated": own.is_clear,
            "directions": [
                {"name": name, "correlations": each.tolist()}
                for name, each in directions_of(own).items()
            ],
        }
        for own in findings.relations[:most]
    ]
    for number, weights in enumerate(fitted.embedding.T[:most] if fitted.sparse else (), 1):
        name = f"Sparse {number}: {names[np.nanargmax(weights)]}…"
        found.append({"name": name, "values": _packed(weights[shown])})
    return found


def _packed(values: NDArray[np.float64]) -> str:
    return base64.b64encode(values.clip(-1e38, 1e38).astype("<f4").tobytes()).decode()
