"""The manual's Python examples run."""

import re

import pytest
from reference import ROOT

EXAMPLES = [
    pytest.param(block, id=f"{page.name}-{number}")
    for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
    for number, block in enumerate(
        re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.S)
    )
]


@pytest.mark.parametrize("example", EXAMPLES)
def test_example(example, monkeypatch):
    monkeypatch.chdir(ROOT)
    names = {}
    exec(example, names)
    assert "nearer" in names
