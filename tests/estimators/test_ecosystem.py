"""What scikit-learn expects of an estimator, and what programs written for cblearn pass to one."""

import enum

import numpy as np
import pandas as pd
import pytest
from reference import study
from sklearn.utils import estimator_checks

import nearer
from nearer.methods.registry import METHODS

ROWS = study(15, 2, 600)[1]
# The others fit to matrices of random features, which are no answers.
WITHOUT_DATA = """check_estimator_cloneable check_estimator_repr check_estimator_tags_renamed
check_valid_tag_types check_no_attributes_set_in_init check_parameters_default_constructible
check_get_params_invariance check_set_params check_do_not_raise_errors_in_init_or_set_params
check_mixin_order check_estimators_unfitted"""


@pytest.mark.parametrize("name", sorted({entry.class_name for entry in METHODS.values()}))
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_scikit_learns_checks(name):
    results = estimator_checks.check_estimator(getattr(nearer, name)())
    assert {result["status"] for result in results} == {"passed"}
    for check in WITHOUT_DATA.split():
        getattr(estimator_checks, check)(name, getattr(nearer, name)())


def test_soe_takes_quadruplets():
    quadruplets = ROWS[:, [0, 1, 0, 2]]
    assert nearer.SOE(2).fit(quadruplets).score(quadruplets) == pytest.approx(
        nearer.SOE(2).fit(ROWS).score(ROWS), abs=0.01
    )


def test_a_frame_with_the_columns_i_j_k():
    frame = pd.DataFrame(ROWS, columns=list("ijk"))
    model = nearer.STE().fit(frame)
    np.testing.assert_allclose(model.embedding_, nearer.STE().fit_transform(ROWS), atol=1e-4)
    assert model.score(frame) == model.score(ROWS)


def test_a_result_format_may_be_a_tuple():
    model, form = nearer.STE().fit(ROWS), enum.Enum("Form", {"LIST": "list", "COUNT": "count"})
    for given in (("list", "count"), (form.LIST, form.COUNT)):
        assert (model.predict(ROWS, given) == model.predict(ROWS, "list-count")).all()
