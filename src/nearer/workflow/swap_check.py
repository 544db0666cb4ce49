"""Stopping at answers that fit a map better when they are read another way."""

from nearer.analysis.swapped_columns import Rival, better_reading, parts_to_check
from nearer.data.answers import Answers
from nearer.errors import InputError
from nearer.runtime import progress


def stop_if_swapped(answers: Answers, n_jobs: int | None = None) -> None:
    """Raise `InputError` if answers fit decisively better another way round.

    Even a known tool's export is checked, as people may have been told to pick the least alike.
    """
    if answers.column_order == "confirmed":
        return
    may_rotate = not (answers.account and answers.account.is_choice_named)
    with progress.doing("Checking the order of the columns"):
        suspects = [
            (source, part, rival)
            for source, part in parts_to_check(answers)
            if (rival := better_reading(part, n_jobs, may_rotate=may_rotate))
        ]
    n_swapped = sum(len(part) for source, part, _ in suspects if source)
    if suspects:
        # Where only some of the tables are swapped, --swap would spoil the others.
        is_partial = 0 < n_swapped < 0.9 * len(answers)
        source, part, rival = next(each for each in suspects if each[0] or not is_partial)
        raise InputError(_describe_rival(part, rival, source))


def _describe_rival(answers: Answers, rival: Rival, source: str | None) -> str:
    """Return the message. `source` names these answers' table, unless they are the whole study."""
    kind = answers.kinds[0]
    if rival.chosen_column is not None:
        chosen = kind.columns[kind.winners][0]
        reading = f"with the {chosen} item in place {rival.chosen_column + 1} of the three"
        remedy = f"list the columns with --columns in the order {','.join(kind.columns)}"
    else:
        is_other_kind = rival.answers.kinds != answers.kinds
        reading = f"as {rival.answers.kinds[0]}" if is_other_kind else "with near and far swapped"
        remedy = (
            "replace it by what `nearer convert --swap` makes of it" if source else "add --swap"
        )
    return (
        f"The columns{f' of {source}' if source else ''} look swapped: the answers fit a map "
        f"decisively better {reading}. It then "
        f"agrees with {rival.accuracy:.0%} of them, against {rival.accuracy_as_read:.0%} as read.\n"
        f"  If the first answer says that {rival.answers.in_words(0)}, {remedy}.\n"
        f"  If it says that {answers.in_words(0)}, add --no-swap.\n"
        "  In Python, pass swap=True or swap=False to nearer.read, which also takes arrays."
    )
