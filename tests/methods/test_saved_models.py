"""Models in format 1, which nearer 0.1.0 fitted to simulated answers, and what it said of them."""

import json
from pathlib import Path

import numpy as np
import pytest
from reference import ROOT

import nearer

FOLDER = Path(__file__).parent / "released_models"
EXPECTED = json.loads((FOLDER / "expected.json").read_text())


def test_there_is_one_for_each_released_method():
    methods = "auto rank-pgd nuclear nuclear-debiased ste tste ckl gnmds soe"
    assert {nearer.load(path).name for path in FOLDER.glob("*.npz")} == set(methods.split())


@pytest.mark.parametrize("name", EXPECTED["models"])
def test_a_released_model_opens_whole_and_can_be_saved_again(name, tmp_path):
    expected, opened = EXPECTED["models"][name], nearer.load(FOLDER / f"{name}.npz")
    opened.save(tmp_path / "again.npz")
    for model in (opened, nearer.load(tmp_path / "again.npz")):
        assert type(model) is getattr(nearer, expected["estimator"])
        assert model.get_params().items() >= expected["settings"].items()
        probabilities = model.choice_probabilities(EXPECTED["questions"])[:, 0]
        np.testing.assert_allclose(probabilities, expected["probabilities"], rtol=1e-12)
        attributes = dict(expected["attributes"])
        if model is not opened and (weights := attributes.pop("participant_weights_", None)):
            with pytest.warns(nearer.FitWarning, match="pseudonyms"):  # a new file holds no ids
                assert sorted(model.participant_weights_.values()) == sorted(weights.values())
        for attribute, value in attributes.items():
            assert json.loads(json.dumps(getattr(model, attribute))) == value
        if "trace" in expected:
            assert np.trace(model.gram_) == pytest.approx(expected["trace"], rel=1e-12)


def test_a_released_model_serves_as_a_start_and_for_a_report():
    answers, model = (
        nearer.read(ROOT / "examples" / "colours.csv"),
        nearer.load(FOLDER / "auto.npz"),
    )
    assert nearer.OrdinalEmbedding().fit(answers, init=model).score(answers) >= model.score(answers)
    assert "of nearer 0.1.0" in nearer.analyse(answers[:600], model).html()
