"""Setting answers aside, to judge a fit on answers that it has not seen."""

from dataclasses import replace
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nearer.data.answers import Answers

Mask = NDArray[np.bool_]

_SHARE = 0.2
_MOST_ANSWERS = 50_000  # enough for a standard error of 0.2 points
_MOST_ANSWERS_FOR_TRIAL = 20_000
_LOTS_AT_ONCE = 1 << 20


def choose_held_out(answers: Answers, random: np.random.Generator) -> Mask:
    """A mask of about a fifth of the answers, or of none if there are too few.

    Rows that share a `question` stay together, or the fit would see the answer to a question
    that it is tested on. At most half of the `testable` questions are taken.
    """
    if answers.question is None and answers.sampler is None:  # the same, without a list of all rows
        held = np.zeros(len(answers), bool)
        held[
            random.choice(len(held), int(min(_SHARE * len(held), _MOST_ANSWERS)), replace=False)
        ] = True
        return held
    questions = question_numbers(answers)
    sizes = np.bincount(questions)
    candidates = np.flatnonzero(np.bincount(questions, testable(answers)))
    # A number of questions, so that a large one is as likely to be taken as a small one.
    wanted = min(_SHARE * len(answers), _MOST_ANSWERS) / sizes[candidates].mean()
    held = np.zeros(len(sizes), bool)
    held[random.choice(candidates, min(int(wanted), len(candidates) // 2), replace=False)] = True
    return held[questions]


def why_too_few(answers: Answers) -> str:
    is_testable = testable(answers)
    n_questions = len(np.unique(question_numbers(answers)[is_testable]))
    if n_questions < is_testable.sum():
        return (
            f"the `question` column ties the answers into too few groups ({n_questions:,}). "
            "It should name each question, not the prompt or the block"
        )
    if not is_testable.all():
        return f"the `sampler` column marks too few answers as random ({n_questions:,})"
    return "too few answers can be set aside"


def split_for_selection(
    answers: Answers, random: np.random.Generator
) -> tuple[Answers, Answers] | None:
    """Training and test answers for choosing a setting, where no exact bound is at stake."""
    if answers.counts is not None:  # the repeats within a row are answers like any other
        held = random.binomial(answers.counts.astype(np.int64), _SHARE).astype(np.float32)
        shares = (answers.counts - held, held)
        if not all(share.any() for share in shares):
            return None
        training, testing = (
            replace(answers[share > 0], counts=share[share > 0]) for share in shares
        )
        return training, testing
    for question in (answers.question, None):
        is_held = choose_held_out(replace(answers, question=question, sampler=None), random)
        if is_held.any():
            return answers[~is_held], answers[is_held]
    return None


class Split(NamedTuple):
    """Answers that are held out, and the share of each row that is left to fit."""

    left: NDArray[Any] | None  # a mask, unless the rows have counts; None if all are left
    held_out: Answers | None

    def training(self, answers: Answers) -> Answers:
        """Return what is left of the answers."""
        if self.left is None or answers.counts is None:
            return answers if self.left is None else answers[self.left]
        is_left = self.left > 0
        return replace(answers[is_left], counts=(answers.counts * self.left)[is_left])


def split_for_trial(answers: Answers) -> Split:
    """A fixed split, in which the answers to fit mention every item."""
    random = np.random.default_rng(0)
    if answers.counts is None:
        is_held = random_questions(
            answers, min(_SHARE, _MOST_ANSWERS_FOR_TRIAL / len(answers)), random
        )
        counts = None
    else:  # to hold out whole rows would leave only the opposite answers to learn from
        share = min(_SHARE, _MOST_ANSWERS_FOR_TRIAL / answers.counts.sum())
        counts = random.binomial(answers.counts.astype(np.int64), share).astype(np.float32)
        is_held = counts > 0
    if not is_held.any():
        return Split(None, None)
    held = answers[is_held].in_memory()
    can_be_spared = (answers.uses() > held.uses())[held.rows].all(axis=1)
    if counts is not None and held.counts is not None:
        can_be_spared |= counts[is_held] < held.counts
    if not can_be_spared.any():
        return Split(None, None)
    is_held[is_held], held = can_be_spared, held[can_be_spared]
    if counts is None or answers.counts is None:
        return Split(~is_held, held)
    return Split(1 - is_held * counts / answers.counts, replace(held, counts=counts[is_held]))


def own_stream(random: np.random.Generator) -> np.random.Generator:
    """For a lot per row. The questions may stem from the same seed, and lots would follow them."""
    return np.random.default_rng(random.integers(2**63))


def random_questions(answers: Answers, share: float, random: np.random.Generator) -> Mask:
    """Each question is taken with this probability."""
    random = own_stream(random)
    groups = None if answers.question is None else answers.question.groups()
    is_taken = np.empty(len(answers) if groups is None else groups.max() + 1, bool)
    for block in np.array_split(is_taken, 1 + len(is_taken) // _LOTS_AT_ONCE):
        block[:] = random.random(len(block), np.float32) < share
    return is_taken if groups is None else is_taken[groups]


def testable(answers: Answers) -> Mask:
    """The rows that `sampler` marks as random, or else all.

    Adaptively chosen questions are harder than the ones that a figure should speak of.
    """
    if how_chosen(answers) == "random":
        return np.asarray(answers.sampler == "random")
    return np.ones(len(answers), bool)


def how_chosen(answers: Answers) -> Literal["unmarked", "random", "adaptive"]:
    """What `sampler` says: that some questions were random, or that none was."""
    if answers.sampler is None:
        return "unmarked"
    return "random" if (answers.sampler == "random").any() else "adaptive"


def one_row_per_question(
    answers: Answers, among: Mask, random: np.random.Generator
) -> NDArray[np.intp]:
    """Rows that are independent of one another, as an exact bound needs."""
    rows = random.permutation(np.flatnonzero(among))
    if answers.question is None:
        return rows
    return rows[np.unique(answers.question[rows].groups(), return_index=True)[1]]


def count_questions(answers: Answers) -> int:
    tags = answers.question
    return len(answers) if tags is None else len(tags.in_use()) + int((tags.codes < 0).sum())


def question_numbers(answers: Answers) -> NDArray[np.intp]:
    """A number for each question. A row without one is its own question."""
    return np.arange(len(answers)) if answers.question is None else answers.question.groups()
