"""Findings from studies with chosen questions, conditions, and kinds that change midway."""

import re
from dataclasses import replace

import numpy as np
from known_truth import observer

import nearer
from nearer.analysis.cross_validation import by_other_people, within_conditions
from nearer.analysis.noise_ceiling import noise_ceiling
from nearer.data.kinds import QUADRUPLET, TRIPLET
from nearer.data.splits import chosen_rows
from nearer.design.simulation import simulate
from nearer.io.pooling import pooled
from nearer.methods.bayesian.method import OrdinalEmbedding


def test_hard_questions_lower_no_ceiling_and_excuse_lower_agreement():
    random = np.random.default_rng(0)
    truth = observer("ratio", 12, 2, random)
    drawn, many = simulate(truth, 1500, random), simulate(truth, 8000, random)
    hard = many[np.flatnonzero(truth.probabilities(many).max(axis=1) < 0.7)[:600]]
    answers = replace(
        pooled([drawn, hard[:500], truth.answer(hard[500:]).swapped()]),
        participant=np.arange(2100) // 100,
        sampler=np.repeat(["random", "adaptive"], [1500, 600]),
    )
    assert noise_ceiling(answers, []) == noise_ceiling(drawn, [])
    analysis = nearer.analyse(answers)
    # The last one contradicts the truth, on questions on which 50 to 70% of answers follow it.
    assert analysis.participants["agreement"].median() > 0.75
    assert re.search(r"where (5\d|6\d)% is usual", analysis.participants["reason"][-1])
    assert "600 (29%) answered questions that were selected adaptively" in analysis.html()


def test_people_are_judged_by_their_own_condition():
    random, method = np.random.default_rng(0), OrdinalEmbedding()
    parts = [simulate(observer("ratio", 12, 1, random), 300, random, noise_free=True) for _ in "ab"]
    whose = np.arange(600) // 50
    answers = replace(pooled(parts), participant=whose, kept={"condition": whose // 6})
    together, _ = by_other_people(answers, method, np.zeros(600, bool), random)
    apart = within_conditions(answers, method, together, random)
    assert apart.credit.mean() > max(0.9, together.credit.mean() + 0.1)


def test_people_may_have_had_different_kinds():
    random = np.random.default_rng(0)
    truth = observer("ratio", 8, 2, random)
    guesses = simulate(observer("ratio", 8, 2, random), 100, random, kinds=[TRIPLET])
    answers = pooled([guesses, simulate(truth, 500, random, kinds=[QUADRUPLET])])
    assert (
        len(nearer.analyse(replace(answers, participant=np.arange(600) // 100)).participants) == 6
    )


def test_other_tools_adaptive_samplers_count_as_choosing():
    names = ["random", "validation", "adaptive", "tste", "arr-2", "crowdkernel", "steady", None]
    rows = np.tile(np.arange(3, dtype=np.int32), (len(names), 1))
    answers = nearer.Answers(np.arange(3), rows, sampler=np.array(names, object))
    assert chosen_rows(answers).tolist() == [False] * 2 + [True] * 4 + [False] * 2
