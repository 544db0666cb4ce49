"""One participant's session: which questions are checks or for validation, and their sides."""

from collections.abc import Sequence
from random import Random

from nearer.data.kinds import QUADRUPLET, Kind
from nearer.errors import InputError

Question = list[int]  # its items: any anchor, and then the options

PRACTICE, ORDINARY, CHECK, VALIDATION = "pocv"  # a plan has a letter for each question
PER_PERSON, MAX_PER_PERSON = 100, 10_000


def extras_for(per_person: int, checks: int | None, validation: int | None) -> tuple[int, int]:
    """Return how many of a person's questions are checks, and how many for validation.

    Unless given, each is one in 25, up to 10 checks and 20 for validation.
    """
    usual = per_person // 25 or int(per_person >= 10)
    checks = min(usual, 10) if checks is None else checks
    validation = min(usual, 20) if validation is None else validation
    if checks + validation > per_person:
        raise InputError(
            f"{checks:,} attention checks and {validation:,} validation questions are more than "
            f"the {per_person:,} questions that each person gets."
        )
    return checks, validation


def session_plan(per_person: int, checks: int, validation: int, random: Random) -> str:
    """Return a letter for each question. The checks are spread out, since attention fades."""
    plan = list(VALIDATION * validation + ORDINARY * (per_person - checks - validation))
    random.shuffle(plan)
    for number in range(checks):
        begin, end = (own * per_person // checks for own in (number, number + 1))
        plan.insert(random.randrange(begin, end), CHECK)
    return "".join(plan)


def check_question(kind: Kind, items: Sequence[int], random: Random) -> Question:
    """Return a question whose first item comes twice, as `are_passed` expects."""
    first, *others = random.sample(items, kind.width - 1)
    return [first, first, *others]


def on_random_sides(kind: Kind, question: Question, random: Random) -> Question:
    """Return the same question with its options in random order."""
    if kind == QUADRUPLET:
        pairs = random.sample([question[:2], question[2:]], 2)
        return [item for pair in pairs for item in random.sample(pair, 2)]
    first = int(kind.has_anchor)
    return question[:first] + random.sample(question[first:], len(question) - first)


def in_fixed_order(kind: Kind, question: Question) -> Question:
    """Return what all the arrangements of a question have in common."""
    if kind == QUADRUPLET:
        return [
            item for pair in sorted([sorted(question[:2]), sorted(question[2:])]) for item in pair
        ]
    first = int(kind.has_anchor)
    return question[:first] + sorted(question[first:])
