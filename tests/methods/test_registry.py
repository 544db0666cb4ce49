"""A method is one class and one line in the registry, and it records what it did."""

import json
import pickle
import subprocess
import sys

import pytest
from reference import ROOT, study

import nearer
from nearer.methods.registry import METHODS, method_named

NEW_METHOD = '''
from dataclasses import dataclass, replace

import numpy as np

from nearer.methods.minimisers.ste import STE


@dataclass(eq=False, repr=False)
class Tilted(STE):
    """A map that is not on its principal axes."""

    def solve(self, answers, start):
        fit = super().solve(answers, start)
        points = fit.map.points @ np.array([[0.6, 0.8], [-0.8, 0.6]])
        return replace(
            fit,
            map=replace(fit.map, points=points),
            steps=("The map was tilted.",),
            details={"angle": 53, "heights": points[:, 1:]},
        )
'''
USE = """
import importlib, sys
import numpy as np
from nearer.methods import registry
import nearer

registry.METHODS["tilted"] = registry.Entry("tilted", "Tilted")
nearer = importlib.reload(nearer)
from nearer.cli.app import app
from nearer.data.questions import in_canonical_order

app(["fit", sys.argv[1], "--method", "tilted", "-o", "out"], standalone_mode=False)
model = nearer.load("out")
assert type(model) is nearer.Tilted
assert abs(np.corrcoef(model.embedding_.T)[0, 1]) > 0.05
own = nearer.Tilted().fit_transform(in_canonical_order(nearer.read(sys.argv[1])))
assert np.array_equal(model.embedding_, own)
assert np.array_equal(model._fitted().details["heights"], model.embedding_[:, 1:])
"""


def test_a_new_method_reaches_the_command_the_library_the_model_and_the_report(tmp_path):
    (tmp_path / "tilted.py").write_text(NEW_METHOD)
    command = [sys.executable, "-c", USE, ROOT / "examples" / "colours.csv"]
    subprocess.run(command, cwd=tmp_path, check=True)
    assert json.loads((tmp_path / "out" / "summary.json").read_text())["angle"] == 53
    assert "The map was tilted." in (tmp_path / "out" / "report.html").read_text("utf-8")


@pytest.mark.parametrize("name", METHODS)
def test_each_method_knows_its_name_and_pickles_under_its_public_one(name):
    entry = METHODS[name]
    estimator = getattr(nearer, entry.class_name)(**entry.settings)
    assert estimator.name == method_named(name).name == name
    assert b"nearer.methods" not in (pickled := pickle.dumps(estimator))
    assert pickle.loads(pickled).get_params() == estimator.get_params()


def test_the_methods_paragraph_has_only_the_steps_that_were_taken():
    rows = study(20, 2, 400)[1]
    fixed = nearer.analyse(rows, nearer.OrdinalEmbedding(2)).html()
    assert "dimension was set to 2" in fixed
    assert "blended" not in fixed
    assert "was chosen by penalised likelihood" in nearer.analyse(rows).html()
