"""The difference scales of a study: of everyone or of each group, and of each observer."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from nearer.analysis.groups.grouping import labels_in_column
from nearer.analysis.results import Scale, Scales
from nearer.data.answers import Answers
from nearer.data.labels import as_text
from nearer.data.pseudonyms import pseudonyms_of
from nearer.errors import InputError
from nearer.methods import fitting
from nearer.methods.scaling.levels import levels_for
from nearer.methods.scaling.method import MLDS

MAX_SCALES = 5000

_NO_BETTER = 0.01  # the p-value above which a scale does not clearly beat guessing


def find_scales(answers: Answers, method: MLDS, by: str | None) -> Scales:
    """Fit the scales. A group or observer whose answers give none is left out with a note."""
    answers = answers.in_memory()
    used = answers.items[answers.uses() > 0]
    answers = answers.among(used)
    levels = levels_for(answers, method.levels)
    own = method.copy(levels=dict(zip(used.tolist(), levels.tolist(), strict=True)))
    names, notes, found, labels = (
        pseudonyms_of(answers),
        list[str](),
        list[Scale](),
        dict[str, str](),
    )
    groups = list(_groups(answers, by, names, notes))
    parts: list[tuple[str | None, str | None, Answers]] = [
        (group, None, part) for group, _, part in groups
    ]
    for group, label, part in groups:
        labels |= {group: label} if group and label else {}
        if people := part.people:
            order = np.argsort(people.codes, kind="stable")
            for rows in np.split(order, 1 + np.flatnonzero(np.diff(people.codes[order]))):
                if (label := people[rows[0]]) is not None:
                    whose = replace(part[rows], column_order="confirmed", is_checked=True)
                    parts.append((group, names[as_text(label)], whose))
    if len(parts) > MAX_SCALES:
        raise InputError(f"That would be {len(parts):,} scales. The limit is {MAX_SCALES:,}.")
    failures = []
    for group, observer, part in parts:
        try:
            fit = fitting.fit(part, own, must_connect=False)
        except InputError as error:
            if by is None and observer is None:
                raise
            failures.append((", ".join(filter(None, [group, observer])), error))
            continue
        found.append(Scale(fit, part.n_votes, fit.map.accuracy(part), group, observer))
    if not (pooled := [scale for scale in found if not scale.observer]):
        raise failures[0][1]
    if failures:
        notes.append(
            f"There is no scale for {_some([name for name, _ in failures])}. {failures[0][1]}"
        )
    observers = sorted((scale for scale in found if scale.observer), key=lambda scale: scale.name)
    return Scales(
        answers, by, pooled, observers, names, labels, notes + _doubts(found, levels.min())
    )


def _groups(
    answers: Answers, by: str | None, pseudonyms: dict[str, str], notes: list[str]
) -> Iterator[tuple[str | None, str | None, Answers]]:
    """Yield each group's name for sharing, its label and its answers."""
    if by is None:
        yield None, None, answers
        return
    labels, groups, remarks = labels_in_column(answers, by)
    notes += remarks
    if count := np.count_nonzero(groups < 0):
        notes.append(f"The scales leave out {count:,} of the rows, which lack a {by!r}.")
    if len(labels) > MAX_SCALES:
        raise InputError(f"{by!r} has {len(labels):,} values. The limit is {MAX_SCALES:,}.")
    are_ids = set(labels) <= set(pseudonyms)
    for number, label in enumerate(labels.tolist()):
        yield pseudonyms[label] if are_ids else label, label, answers[groups == number]


def _doubts(scales: list[Scale], lowest: float) -> list[str]:
    """Return notes on the scales that should not be taken at face value."""
    from scipy.special import chdtrc

    names = defaultdict(list)
    for scale in scales:
        levels, texts = scale.fit.details["levels"], list(scale.fit.notes)
        deviance = 2 * (scale.n_answers * np.log(2) - scale.fit.stress)
        if chdtrc(np.isfinite(levels).sum() - 1, max(deviance, 0)) > _NO_BETTER:
            texts.append(
                "The scale explains the answers no better than guessing. Do not interpret it."
            )
        if np.nanmin(levels) > lowest:
            texts.append("The lowest level was not shown, so the scale starts at a higher one.")
        for text in texts:
            names[text].append(scale.name)
    return [f"For {_some(own)}: " * (len(scales) > 1) + text for text, own in names.items()]


def _some(names: list[str]) -> str:
    more = f" and {len(names) - 6:,} more" * (len(names) > 6)
    return "; ".join(f"“{name}”" for name in names[:6]) + more
