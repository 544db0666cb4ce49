"""The difference scales of a study: of everyone or of each group, and of each observer."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from nearer.analysis.groups.grouping import labels_in_column
from nearer.analysis.results import Scale, Scales
from nearer.data.answers import Answers
from nearer.data.categorical import Categorical
from nearer.data.labels import Labels, as_text
from nearer.data.pseudonyms import pseudonyms_of, scrubber
from nearer.data.splits import Mask
from nearer.errors import InputError, UndeterminedError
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
    names, notes, labels = pseudonyms_of(answers), list[str](), dict[str, str]()
    parts: list[tuple[str | None, str | None, Answers]] = []
    for group, label, part in _groups(answers, by, names, notes):
        labels |= {group: label} if group and label else {}
        parts.append((group, None, part))
        if people := part.people:
            for rows in people.rows_by_label():
                if (label := people[rows[0]]) is not None:
                    parts.append((group, names[as_text(label)], part[rows]))
    if len(parts) > MAX_SCALES:
        raise InputError(f"That would be {len(parts):,} scales. The limit is {MAX_SCALES:,}.")
    found, failures = list[Scale](), defaultdict(list)
    for group, observer, part in parts:
        if not (name := ", ".join(filter(None, [group, observer]))):
            found.append(
                Scale(fitting.fit(part, own, must_connect=False), part.n_votes, None, None)
            )
            continue
        try:  # that one part falls is no reason to read the file another way
            part = replace(part, column_order="confirmed", is_checked=True)
            found.append(
                Scale(fitting.fit(part, own, must_connect=False), part.n_votes, group, observer)
            )
        except UndeterminedError as error:
            failures[str(error)].append(name)
    notes += [f"There is no scale for {_some(each)}. {why}" for why, each in failures.items()]
    if not (pooled := [scale for scale in found if not scale.observer]):
        raise InputError(" ".join(notes))
    observers = sorted((scale for scale in found if scale.observer), key=lambda scale: scale.name)
    notes += _doubts(found, levels.min())
    if any(scale.fit.notes and not scale.fit.details["is_penalised"] for scale in observers):
        notes.append(
            'Pooled scales include every observer. --where "participant!=ID" leaves one out.'
        )
    return Scales(answers, by, pooled, observers, names, labels, len(parts) - len(found), notes)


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
    scrub = scrubber(pseudonyms)
    are_ids = answers.participant is not None and _name_participants(
        labels[groups], groups >= 0, answers.participant
    )
    for number, label in enumerate(labels.tolist()):
        shared = label if scrub(label) == label else f"{by} {number + 1}"
        yield pseudonyms[label] if are_ids else shared, label, answers[groups == number]


def _name_participants(cells: Labels, is_filled: Mask, people: Categorical) -> bool:
    """Whether a column has each row's participant, and not merely values like theirs."""
    ids = np.array([*map(as_text, people.labels.tolist()), None], object)[people.codes]
    return bool((cells == ids)[is_filled].all())


def _doubts(scales: list[Scale], lowest: float) -> list[str]:
    """Return notes on the scales that should not be taken at face value."""
    from scipy.special import chdtrc

    names = defaultdict(list)
    for scale in scales:
        levels, texts = scale.fit.details["levels"], list(scale.fit.notes)
        deviance = 2 * (scale.n_answers * np.log(2) - scale.fit.stress)
        if not texts and chdtrc(np.isfinite(levels).sum() - 1, max(deviance, 0)) > _NO_BETTER:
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
