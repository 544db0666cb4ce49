"""Every public function and class documents each of its parameters, in NumPy's style."""

import inspect

import pytest

import nearer
from nearer.estimators.base import Estimator
from nearer.workflow.results import Analysis

PUBLIC = {
    **{name: getattr(nearer, name) for name in nearer.__all__ if name not in ("theory", "Answers")},
    **{name: getattr(nearer.theory, name) for name in nearer.theory.__all__},
    **{
        f"{owner.__name__}.{name}": member
        for owner in (Estimator, Analysis)
        for name, member in vars(owner).items()
        if inspect.isfunction(member) and name[0] != "_" and not name.endswith("_request")
    },
}
del PUBLIC["InputError"], PUBLIC["FitWarning"]


@pytest.mark.parametrize("name", PUBLIC)
def test_each_parameter_and_the_result_are_described(name):
    text, signature = inspect.getdoc(PUBLIC[name]), inspect.signature(PUBLIC[name])
    for parameter in signature.parameters.values():
        if parameter.name != "self" and parameter.kind != parameter.VAR_KEYWORD:
            assert f"\n{parameter.name} : " in text
    assert ("Returns\n-------" in text) == (signature.return_annotation is not None)
