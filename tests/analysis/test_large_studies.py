"""Above half a million answers the analysis takes short cuts. They must tell the same truth."""

import numpy as np
import pytest
from differing_people import answers_of, population
from known_truth import unit_distances
from reference import slow_but_first

import nearer
from nearer.data.study_size import MANY_ANSWERS


@pytest.mark.parametrize("spread", slow_but_first(0, 0.6))
def test_the_findings_of_a_large_study_are_true(spread):
    random = np.random.default_rng(3)
    points = random.standard_normal((400, 3))
    maps = population(points, 600, spread, random)
    sharpness = np.where(np.arange(600) < 20, 1e-9, 3.5)  # the first guess
    answers = answers_of(maps[:400], 1300, random, sharpness[:400])
    assert len(answers) > MANY_ANSWERS
    analysis = nearer.analyse(answers)
    findings = analysis.findings

    assert findings.fit.dimension == 3
    assert findings.differences.in_view == ("differ" if spread else "alike")
    assert sorted(findings.flagged()) == sorted(f"s{at}" for at in range(20))
    assert len(findings.assessment.halves) == 2
    assert findings.reliability.split_half > 0.98
    # A twentieth of the new people would guess too.
    on_strangers = 0.95 * analysis.model.score(answers_of(maps[400:], 500, random)) + 0.025
    new_people = findings.assessment.new_people
    assert new_people.at_least < on_strangers == pytest.approx(new_people.estimate, abs=0.01)
    if not spread:
        low, high = analysis.distances().select("low", "high").to_numpy().T
        true = unit_distances(points)
        assert 0.88 < np.mean((low <= true) & (true <= high)) < 0.99
