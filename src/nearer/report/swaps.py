"""What to say when answers fit better read another way."""

from nearer.answers import Answers
from nearer.study.orientation import Rival


def describe_rival(answers: Answers, rival: Rival, source: str | None) -> str:
    """`source` names the part of a study that these answers are, unless they are all of it."""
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
        f"  If it says that {answers.in_words(0)}, add --no-swap."
    )
