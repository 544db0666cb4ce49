"""A comparison of groups or of maps: as data, words and tables."""

from typing import Any

import numpy as np
import polars as pl

from nearer.analysis.groups.results import LEVEL, Contrast
from nearer.data.labels import as_text, name_some
from nearer.io.write.tidy import as_cells, maps_table
from nearer.report.wording import Summary, counted, listed

SHIFTS, GROUP_MAPS = TABLES = "shifts.csv", "group_maps.csv"

_AMPLE_PERMUTATIONS = 1000
_MOSTLY = 0.6
_DESIGNS = {
    "between": ("between people", "moved whole participants between the groups"),
    "within": ("within people", "exchanged the conditions within each participant"),
    "mixed": (
        "partly within people",
        "exchanged the conditions within each participant who had several, and moved the other "
        "participants whole",
    ),
}


def summarize_contrast(contrast: Contrast) -> Summary:
    """Return a comparison as JSON can hold it. For saved maps, what needs a test is null."""
    test, order = contrast.test, contrast.order
    by_shift = np.argsort(-contrast.shifts)[: np.count_nonzero(contrast.shifts >= 0)]
    chance = test.chance_correlations if test else []
    fields = (
        "by",
        "design",
        "n_participants",
        "n_answers",
        "p_value",
        "n_permutations",
        "is_exact",
    )
    return {
        "groups": contrast.names,
        "n_items": len(contrast.items),
        "dimension": contrast.maps.shape[2],
        **{name: test and getattr(test, name) for name in fields},
        "correlation": contrast.correlation,
        "chance_correlation": float(np.mean(chance)) if chance else None,
        "chance_correlations": chance,
        "pairs": [own._asdict() for own in contrast.pairs],
        "moved_items": test
        and list(map(as_text, contrast.items[order[test.is_moved[order]]].tolist())),
        "largest_shifts": list(map(as_text, contrast.items[by_shift[:5]].tolist())),
        "stretch_share": contrast.stretch_share,
    }


def comparison_headline(found: Summary) -> str:
    """Return the title of a comparison."""
    if found["p_value"] is None:
        return f"Two maps of {found['n_items']:,} items"
    return (
        f"The map {'differs' if found['p_value'] <= LEVEL else 'shows no clear difference'} by "
        f"“{found['by']}”"
    )


def what_was_compared(found: Summary) -> list[str]:
    """Return sentences on the test, the size of the difference, and the items that move."""
    agreement = [] if found["correlation"] is None else [_agreement(found)]
    if found["p_value"] is None:
        return [
            f"Aligned {listed(list(map(repr, found['groups'])))} on the {found['n_items']:,} "
            "items that they share.",
            *agreement,
            f"The largest shifts are those of {_some(found['largest_shifts'])}. Only the answers "
            "could tell whether those are more than chance.",
        ]
    groups = listed(
        [
            f"{name!r} ({size:,} people)"
            for name, size in zip(found["groups"], found["n_participants"], strict=True)
        ]
    )
    do_differ, count = found["p_value"] <= LEVEL, found["n_permutations"]
    sentences = [
        f"Compared {groups}, {_DESIGNS[found['design']][0]}.",
        f"Their maps {'differ' if do_differ else 'show no clear difference'}: p = "
        f"{p_in_words(found['p_value'])}, from "
        f"{'all ' * found['is_exact']}{count:,} permutations.",
        *agreement,
    ]
    if clear := [
        own for own in found["pairs"] if len(found["pairs"]) > 1 and (own["p_value"] or 1) <= LEVEL
    ]:
        sentences.append(
            "These pairs differ: "
            f"{'; '.join(f'{own["first"]!r} and {own["second"]!r}' for own in clear)}."
        )
    elif do_differ and len(found["pairs"]) > 1:
        sentences.append(
            "Which pairs of them differ cannot be told; that takes more "
            + "permutations, more " * (not found["is_exact"] and count < _AMPLE_PERMUTATIONS)
            + "people or fewer groups."
        )
    if do_differ and found["stretch_share"] > _MOSTLY:
        sentences.append(
            f"Most of the difference ({found['stretch_share']:.0%}) is a stretch of the whole "
            "map, as when people weigh its axes differently. That moves many items a little, "
            "and the test of single items may miss those."
        )
    if moved := found["moved_items"]:
        sentences.append(
            f"At a false discovery rate of {LEVEL:.0%}, {counted(len(moved), 'item')} "
            f"move{'s' * (len(moved) == 1)}: {_some(moved)}."
        )
    elif do_differ:
        sentences.append("No single item clearly moves: the difference is spread over the map.")
    return sentences


def _agreement(found: Summary) -> str:
    sentence = f"Their distances correlate at {found['correlation']:.2f}" + " on average" * (
        len(found["pairs"]) > 1
    )
    if (chance := found["chance_correlation"]) is None:
        return f"{sentence}."
    return f"{sentence}, where chance splits of the same sizes give about {chance:.2f}."


def _some(labels: list[str]) -> str:
    return name_some(np.array(labels, object), 10)


def p_in_words(p_value: float) -> str:
    """Return a p-value to two digits, but to more if that would round it across the level."""
    return f"{p_value:.{4 if (float(f'{p_value:.2g}') <= LEVEL) != (p_value <= LEVEL) else 2}g}"


def methods_of_comparison(found: Summary) -> str:
    """Return the sentences of a methods paragraph."""
    aligned = (
        "scaled to a root mean square distance of 1 and aligned by Procrustes analysis "
        "(Gower, 1975)"
    )
    if found["p_value"] is None:
        return f"The two maps were {aligned} on their {found['n_items']:,} shared items."
    return (
        f"The values of “{found['by']}” were compared by a permutation test that "
        f"{_DESIGNS[found['design']][1]} ({found['n_permutations']:,} permutations). Its "
        "statistic was the studentised "
        "difference between the groups' scores (gradients of the log-likelihood) at the pooled "
        "map, combined over items. Items "
        f"were named at a false discovery rate of {LEVEL:.0%} (Benjamini and Hochberg, 1995). "
        "Each group's map was fitted to its own "
        f"answers, {aligned}. Agreement by chance is the mean over "
        f"{counted(len(found['chance_correlations']), 'refit')} with permuted labels."
    )


def shifts_table(contrast: Contrast) -> pl.DataFrame:
    """Return a row for each item, those that moved first."""
    columns: dict[str, Any] = {
        "item": list(map(as_text, contrast.items.tolist())),
        "shift": contrast.shifts,
    }
    if test := contrast.test:
        columns |= {"q_value": test.q_values, "moved": test.is_moved}
    return pl.DataFrame(columns, nan_to_null=True)[contrast.order]


def contrast_tables(contrast: Contrast) -> dict[str, pl.DataFrame]:
    """Return the tables of a comparison, by the name of their file."""
    return {
        SHIFTS: as_cells(shifts_table(contrast)),
        GROUP_MAPS: maps_table("group", contrast.names, contrast.items, list(contrast.maps)),
    }
